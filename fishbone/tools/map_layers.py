"""The layers on the map, and drawing new ones."""

import re
from typing import Annotated

import numpy as np
import shapely

from fishbone.data.items import Item
from fishbone.data.layer import open_layer
from fishbone.data.targets import Target
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.crs import crs_label
from fishbone.geo.features import Features, Geometry
from fishbone.geo.fields import Field
from fishbone.geo.measure import areas, lengths
from fishbone.geo.shapes import make_usable
from fishbone.maps import scene, store, views
from fishbone.toolkit import Choice, Flag, Outcome, Output, Text, tool
from fishbone.toolkit.map_names import Drawable, MapLayerName, Name, OnMap
from fishbone.toolkit.values import plain
from fishbone.tools.common import counted, number, saved

_LISTED = MapLayerName(may_add=False)
_PLACES = {
    "top": "top 最上 置顶 顶层 顶部",
    "bottom": "bottom 最下 最底 置底 底层 底部",
    "up": "up 上移",
    "down": "down 下移",
}
_DRAWN = Choice("图形", {"polygon": "面 范围", "line": "线", "track": "轨迹", "point": "点"})


@tool(
    "添加图层",
    "map",
    aliases="add_shapefile",
    keywords="地图 加载 显示 打开 上图 展示",
    example=("把小区加到地图上", {"layer": "小区"}),
)
def add_layer(
    workspace: Workspace,
    layer: Annotated[tuple[Item, str], Drawable("图层")],
    name: Annotated[str | None, Name("地图上的名称")] = None,
) -> Outcome:
    """把图层或栅格显示在地图上。"""
    item, geometry = layer
    shown = views.add(workspace, item, geometry, name)
    if unplaced := views.place_of(workspace, shown)[1]:
        code = "suspect_crs" if "不符" in unplaced else "missing_crs"
        warn(code, f"「{shown.name}」{unplaced}，无法确定它的位置，只能单独查看形状。可以用「诊断坐标系」查原因。")
    count = None if geometry == "raster" else open_layer(item).count
    message = f"已把「{shown.name}」加到地图上" + ("。" if count is None else f"，共 {counted(count, geometry)}。")
    return Outcome(message, {"name": shown.name, "path": shown.source, "count": count})


@tool(
    "地图图层",
    "read",
    keywords="地图上有 图层列表 当前图层",
    example=("地图上有哪些图层？", {}),
    headings={"name": "名称", "geometry": "图形", "visible": "显示", "state": "状态", "path": "数据"},
)
def list_layers(workspace: Workspace) -> Outcome:
    """列出地图上的图层，从上到下。"""
    rows = [
        {"name": layer["name"], "path": layer["source"]}
        | {key: layer[key] for key in ("geometry", "visible", "where", "selected")}
        | {"state": layer["missing"] or scene.state(layer)}
        for layer in scene.layers(workspace, store.load(workspace))[::-1]
    ]
    message = f"地图上有 {len(rows)} 个图层：{listing(row['name'] for row in rows)}。" if rows else "地图上还没有图层。"
    return Outcome(message, {"count": len(rows)}, rows)


@tool("移除图层", "map", keywords="移除 从地图 拿掉 撤下", example=("把河流从地图上移除", {"layer": "河流"}))
def remove_layer(workspace: Workspace, layer: Annotated[OnMap, _LISTED]) -> Outcome:
    """把图层从地图上拿掉，不删除数据。"""
    with store.editing(workspace) as document:
        document.layers = [other for other in document.layers if other.name != layer.name]
        if document.view and document.view.alone == layer.name:
            store.look_at(document, document.view.extent)
    return Outcome(f"已把「{layer.name}」从地图上移除，数据 {layer.stored.source} 没有删除。", {"name": layer.name})


@tool(
    "图层改名",
    "map",
    keywords="图层名 显示名称 图例名",
    example=("把地图上的道路图层改名为路网", {"layer": "道路", "name": "路网"}),
)
def rename_layer(
    workspace: Workspace, layer: Annotated[OnMap, _LISTED], name: Annotated[str, Name("新名称")]
) -> Outcome:
    """改图层在地图和图例上的名称，数据的名称不变。"""
    with store.editing(workspace) as document:
        if (other := document.named(name)) and other.name != layer.name:
            if store.source_of(workspace, other):
                raise FishBoneError("bad_argument", f"地图上已经有「{other.name}」。请换一个名称。")
            document.layers.remove(other)
        document.rename(layer.name, name)
    return Outcome(f"地图上的「{layer.name}」已改名为「{name}」，数据的名称不变。", {"name": name})


@tool(
    "显示或隐藏",
    "map",
    keywords="隐藏 关掉 关闭 不显示 重新显示 可见",
    example=("隐藏地块", {"layer": "地块", "visible": False}),
)
def set_layer_visibility(
    layer: Annotated[OnMap, MapLayerName()],
    visible: Annotated[bool, Flag("显示", yes="显示 打开 show visible", no="隐藏 关闭 hide hidden")] = True,
) -> Outcome:
    """显示或隐藏地图上的一个图层。"""
    with layer.editing() as shown:
        shown.visible = visible
    return Outcome(f"已{'显示' if visible else '隐藏'}「{shown.name}」。", {"name": shown.name, "visible": visible})


@tool(
    "调整图层顺序",
    "map",
    keywords="顺序 置顶 置底 上移 下移 最上 最下 上面 下面 挡住 盖住",
    example=("把河流移到最上面", {"layer": "河流", "position": "top"}),
)
def move_layer(
    workspace: Workspace,
    layer: Annotated[OnMap, _LISTED],
    position: Annotated[
        str, Text("位置", hint="最上、最下、上移、下移、从上数的序号（1 是最上），或 道路上面、道路下面")
    ],
) -> Outcome:
    """改变图层的上下顺序。"""
    with store.editing(workspace) as document:
        names = [one["name"] for one in scene.layers(workspace, document)[::-1]]
        others = [name for name in names if name != layer.name]
        others.insert(_rank(position, names.index(layer.name) if layer.name in names else 0, others), layer.name)
        document.layers.sort(key=lambda one: -others.index(one.name) if one.name in others else -len(others))
    return Outcome(f"图层从上到下依次是：{listing(others, 30)}。", {"layers": others})


@tool(
    "绘制图形",
    "create",
    keywords="画一个 画一条 画个 绘制 勾画 手绘",
    example=("画一条线，从114.27,33.94到114.28,33.95", {"shape": "line", "coordinates": "114.27,33.94; 114.28,33.95"}),
)
def draw_shape(
    workspace: Workspace,
    shape: Annotated[str, _DRAWN],
    coordinates: Annotated[str, Text("各点的经纬度", hint="经度,纬度; 经度,纬度…")],
    output: Annotated[Target, Output(suffix="手绘")],
) -> Outcome:
    """按经纬度生成点、线或面图层。在页面的地图上画图也是用它。"""
    points = _points(coordinates, {"polygon": 3, "point": 1}.get(shape, 2))
    make = {"polygon": shapely.Polygon, "point": shapely.MultiPoint}.get(shape, shapely.LineString)
    drawn, crs = views.as_seen(make(points), views.usual_crs(workspace))
    shapes = shapely.get_parts(drawn)
    geometry: Geometry = "polygon" if shape == "polygon" else "point" if shape == "point" else "line"
    columns = {Field("序号", "LONG"): range(1, len(shapes) + 1)}
    made = make_usable(Features.build(output.item.name, columns, shapes, geometry, crs))
    if made.shapes[0] is None:
        raise FishBoneError("bad_argument", "这些点在一条直线上，围不成面。请重新画。")
    note = f"坐标系 {crs_label(crs)}。"
    if geometry != "point":
        measured, unit = (areas(made), "平方米") if geometry == "polygon" else (lengths(made), "米")
        note = f"{measured.label} {number(measured.values[0])} {unit}，{note}"
    return saved(made, output, note, if_empty="没有点", shape=shape)


def _rank(position: str, now: int, others: list[str]) -> int:
    """The place from the top, among the other layers."""
    word = plain(position)
    beside = re.fullmatch(r"(above|below)[:：]?(.+)|(.+?)(?:图层)?[的之]?([上下])[面方边]?", word)
    if beside and (name := beside[2] or beside[3]) in (names := list(map(plain, others))):
        return names.index(name) + ((beside[1] or beside[4]) in ("below", "下"))
    for place, rank in {"top": 0, "bottom": len(others), "up": max(now - 1, 0), "down": now + 1}.items():
        if word.startswith(tuple(_PLACES[place].split())):
            return rank
    if counted_from_top := re.fullmatch(r"第?(\d{1,4})[层个位]?", word):
        return max(int(counted_from_top[1]) - 1, 0)
    raise FishBoneError(
        "bad_argument",
        f"看不懂位置「{excerpt(position)}」。请写 最上、最下、上移、下移、序号，或另一个图层的名称加 上面、下面。",
    )


def _points(text: str, least: int) -> np.ndarray:
    numbers = [float(word) for word in re.findall(r"-?\d+(?:\.\d+)?(?:[eE]-\d+)?", text)]
    points = np.reshape(numbers[: len(numbers) // 2 * 2], (-1, 2))
    if len(numbers) % 2 or (np.abs(points) > (180, 85)).any():
        raise FishBoneError("bad_argument", "坐标应是成对的度数，经度在前，如 114.07,32.12; 114.08,32.13。请改正。")
    if len(np.unique(points, axis=0)) < least:
        raise FishBoneError("bad_argument", f"这种图形至少要 {least} 个不同的点。请补上。")
    return points
