"""The layers on the map."""

from typing import Annotated

from fishbone.data.layer import Layer
from fishbone.data.workspace import Workspace
from fishbone.errors import listing, warn
from fishbone.maps import store
from fishbone.toolkit import LayerName, Outcome, Text, tool
from fishbone.toolkit.names import SPATIAL
from fishbone.tools.common import counted


@tool(
    "添加图层",
    "map",
    aliases="add_shapefile",
    keywords="地图 加载 显示 打开 上图 展示",
    example=("把小区加到地图上", {"layer": "小区"}),
)
def add_layer(
    workspace: Workspace,
    layer: Annotated[Layer, LayerName("图层", SPATIAL)],
    name: Annotated[str | None, Text("地图上的名称")] = None,
) -> Outcome:
    """把图层显示在地图上。"""
    if layer.crs is None:
        warn("missing_crs", f"「{layer.name}」没有坐标系，无法确定它在底图上的位置。")
    shown = store.show(workspace, layer.item, layer.geometry, name)
    message = f"已把「{shown.name}」加到地图上，共 {counted(layer.count, layer.geometry)}。"
    return Outcome(message, {"name": shown.name, "path": shown.source, "count": layer.count})


@tool(
    "地图图层",
    "read",
    keywords="地图上有 图层列表 当前图层",
    example=("地图上有哪些图层？", {}),
    headings={"name": "名称", "geometry": "图形", "visible": "显示", "path": "数据"},
)
def list_layers(workspace: Workspace) -> Outcome:
    """列出地图上的图层，从上到下。"""
    layers = [layer for layer in store.load(workspace).layers[::-1] if store.source_of(workspace, layer)]
    rows = [{"name": one.name, "path": one.source, "geometry": one.geometry, "visible": one.visible} for one in layers]
    message = f"地图上有 {len(rows)} 个图层：{listing(one.name for one in layers)}。" if rows else "地图上还没有图层。"
    return Outcome(message, {"count": len(rows)}, rows)
