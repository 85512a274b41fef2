"""Where the map looks, its base map, and its bookmarks."""

from typing import Annotated, Any

import numpy as np
from pyproj import CRS

from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.crs import crs_label
from fishbone.maps import mercator, store, views
from fishbone.maps.basemaps import BASE_MAPS
from fishbone.maps.document import Extent, View
from fishbone.toolkit import Choice, Crs, Outcome, tool
from fishbone.toolkit.map_names import Amount, MapLayerName, Name, OnMap

_SIDES = {"west": "西", "south": "南", "east": "东", "north": "北"}
_SCALES = (100, 10**8)
_OTHER_WORDS = {
    "vector": "vec 街道 电子地图 天地图 天地图矢量",
    "imagery": "img satellite 卫星 卫星图 卫星影像 影像图 遥感 天地图影像",
    "terrain": "ter 地形图 晕渲 天地图地形",
    "amap": "高德地图 gaode",
    "amap_imagery": "高德卫星",
    "osm": "openstreetmap",
}
_BASEMAP = Choice(
    "底图",
    {name: f"{base.label} {_OTHER_WORDS[name]}" for name, base in BASE_MAPS.items()} | {"none": "无 不要 关闭 空白"},
)


@tool("地图范围", "read", keywords="比例尺是 四至 视野 中心点 地图范围", example=("现在的地图范围是多少？", {}))
def get_map_extent(workspace: Workspace) -> Outcome:
    """地图当前的经纬度范围和比例尺。要拿这个范围做分析，把图层写成 当前范围。"""
    return _seen("地图", views.current(workspace, store.load(workspace)))


@tool(
    "设置地图范围",
    "map",
    keywords="移到 平移 定位到坐标 范围设",
    example=("把地图范围设为114.26,33.93,114.3,33.96", {"extent": [114.26, 33.93, 114.3, 33.96]}),
)
def set_map_extent(
    workspace: Workspace,
    extent: Annotated[
        list[float], Amount("范围", -1e8, 1e8, "°", hint="西,南,东,北；只给两个数则移到这个点", many=True)
    ],
    crs: Annotated[CRS | None, Crs("坐标系", hint="不是经纬度时才填")] = None,
) -> Outcome:
    """把地图移到给定的范围。"""
    if len(extent) not in (2, 4):
        raise FishBoneError(
            "bad_argument", f"范围应是 4 个数（西,南,东,北）或 2 个数（一个点），收到 {len(extent)} 个。"
        )
    corners = np.reshape(extent, (-1, 2))
    box = np.concatenate([corners.min(axis=0), corners.max(axis=0)])
    if crs is None and np.abs(box).max() > 360 and (crs := views.usual_crs(workspace)):
        warn("crs_assumed", f"这些数不是经纬度，已按地图上图层的坐标系 {crs_label(crs)} 理解。")
    placement = mercator.Placement.of(crs or CRS.from_epsg(4326), box[None])
    if placement.unplaced or not (bounds := placement.bounds(box.tolist())):
        raise FishBoneError(
            "bad_argument", "这个范围不在地球上。请写经度在前的经纬度；平面坐标要东坐标在前，并写明坐标系。"
        )
    with store.editing(workspace) as document:
        if bounds[0] == bounds[2] or bounds[1] == bounds[3]:
            views.show_bounds(document, bounds)
        else:
            store.look_at(document, mercator.in_degrees(bounds))
        return _seen("已移动，地图", views.current(workspace, document))


@tool("缩放到图层", "map", keywords="缩放 定位到 放大到 居中 移到", example=("缩放到河流", {"layer": "河流"}))
def zoom_to_layer(workspace: Workspace, layer: Annotated[OnMap, MapLayerName()]) -> Outcome:
    """把地图移到一个图层上。"""
    bounds, unplaced = views.place_of(workspace, layer.stored)
    if bounds is None:
        raise FishBoneError("not_found", f"「{layer.name}」没有可显示的图形。请检查它的记录数和过滤条件。")
    with layer.editing() as shown:
        shown.visible = True
    with store.editing(workspace) as document:
        views.show_bounds(document, bounds, shown.name if unplaced else "")
    if unplaced:
        return Outcome(f"「{shown.name}」{unplaced}，无法确定位置，地图单独显示它的形状。", {"name": shown.name})
    return _seen(f"已缩放到「{shown.name}」，地图", views.current(workspace, document))


@tool("缩放到全图", "map", keywords="全图 全部图层 全貌 整个地图", example=("显示全图", {}))
def zoom_to_full_extent(workspace: Workspace) -> Outcome:
    """把地图缩放到能看见所有显示着的图层。"""
    bounds, alone = views.full_bounds(workspace, [layer for layer in store.load(workspace).layers if layer.visible])
    with store.editing(workspace) as document:
        views.show_bounds(document, bounds or mercator.in_metres(views.CHINA), alone)
    return (
        Outcome(f"地图单独显示位置不明的「{alone}」。")
        if alone
        else _seen("已缩放到全图，地图", views.current(workspace, document))
    )


@tool(
    "缩放到比例尺",
    "map",
    keywords="比例尺 比例 1: 1比 放大 缩小 拉近 拉远",
    example=("把比例尺调到1:5000", {"scale": 5000}),
)
def zoom_to_scale(
    workspace: Workspace,
    scale: Annotated[float | None, Amount("比例尺", *_SCALES, r"^1\s*[:比/]", hint="1:5000 写 5000")] = None,
    times: Annotated[float | None, Amount("放大倍数", 0.001, 1000, "倍", hint="不给比例尺时用；缩小一半写 0.5")] = None,
) -> Outcome:
    """保持中心不动，把地图缩放到给定的比例尺，或放大、缩小几倍。"""
    if not (scale or times):
        raise FishBoneError("bad_argument", "还缺少参数 scale（比例尺）或 times（放大倍数）。请给出其中一个。")
    with store.editing(workspace) as document:
        view = views.current(workspace, document)
        wanted = scale or float(np.clip(views.scale_of(view) / (times or 1), *_SCALES))
        store.look_at(document, views.at_scale(view, wanted))
        return _seen("已缩放，地图", views.current(workspace, document))


@tool("刷新地图", "map", keywords="刷新 重画 重绘", example=("刷新一下地图", {}))
def refresh_view(workspace: Workspace) -> Outcome:
    """重新读取数据和底图，再画一遍。"""
    with store.editing(workspace) as document:
        document.refreshed += 1
    return Outcome("地图已刷新。")


@tool("切换底图", "map", keywords="底图 影像 卫星 地形图 天地图 高德", example=("底图换成影像", {"basemap": "imagery"}))
def set_basemap(workspace: Workspace, basemap: Annotated[str, _BASEMAP]) -> Outcome:
    """换地图的底图。"""
    if basemap != "none" and (reason := BASE_MAPS[basemap].why_unavailable()):
        if BASE_MAPS[basemap].provider != "tianditu":
            raise FishBoneError("unsupported", reason)
        warn("no_key", reason)
    with store.editing(workspace) as document:
        document.basemap = basemap
    return Outcome(
        "已关闭底图。" if basemap == "none" else f"底图已设为「{_BASEMAP.labels[basemap]}」。", {"basemap": basemap}
    )


@tool(
    "添加书签",
    "map",
    keywords="书签 记住这 收藏 保存视图 保存位置",
    example=("把这里存成书签，叫城东", {"name": "城东"}),
)
def add_bookmark(workspace: Workspace, name: Annotated[str, Name("书签名称")]) -> Outcome:
    """把地图当前的范围记成书签。"""
    with store.editing(workspace) as document:
        verb = "更新" if name in document.bookmarks else "添加"
        document.bookmarks[name] = extent = views.current(workspace, document).extent
    return Outcome(f"已{verb}书签「{name}」。", {"name": name, "extent": extent})


@tool("转到书签", "map", keywords="书签 回到 跳到 跳转", example=("回到书签城东", {"name": "城东"}))
def goto_bookmark(workspace: Workspace, name: Annotated[str, Name("书签名称")]) -> Outcome:
    """把地图移到一个书签的范围。"""
    with store.editing(workspace) as document:
        store.look_at(document, document.bookmarks[name := _bookmark(document.bookmarks, name)])
        return _seen(f"已转到书签「{name}」，地图", views.current(workspace, document))


@tool(
    "书签列表", "read", keywords="哪些书签 所有书签", example=("有哪些书签？", {}), headings={"name": "名称", **_SIDES}
)
def list_bookmarks(workspace: Workspace) -> Outcome:
    """列出这张地图的书签。"""
    bookmarks = store.load(workspace).bookmarks
    rows = [{"name": name, **_sides(extent)} for name, extent in bookmarks.items()]
    return Outcome(
        f"有 {len(rows)} 个书签：{listing(bookmarks)}。" if rows else "还没有书签。", {"count": len(rows)}, rows
    )


@tool("移除书签", "map", keywords="删除书签 删掉书签 去掉书签", example=("删除书签城东", {"name": "城东"}))
def remove_bookmark(workspace: Workspace, name: Annotated[str, Name("书签名称")]) -> Outcome:
    """去掉一个书签。"""
    with store.editing(workspace) as document:
        extent = document.bookmarks.pop(name := _bookmark(document.bookmarks, name))
    return Outcome(f"已移除书签「{name}」。", {"name": name, "extent": extent})


def _bookmark(bookmarks: dict[str, Extent], name: str) -> str:
    if found := [known for known in (name, *bookmarks) if known in bookmarks and known.casefold() == name.casefold()]:
        return found[0]
    raise FishBoneError("not_found", f"没有书签「{excerpt(name)}」。现有的书签：{listing(bookmarks) or '（无）'}。")


def _sides(extent: Extent) -> dict[str, Any]:
    return {side: round(degrees, 6) for side, degrees in zip(_SIDES, extent, strict=True)}


def _seen(subject: str, view: View) -> Outcome:
    (west, south, east, north), scale = view.extent, round(views.scale_of(view))
    message = (
        f"{subject}范围是经度 {west:.5f}° 至 {east:.5f}°、纬度 {south:.5f}° 至 {north:.5f}°，屏幕比例尺约 1:{scale:,}。"
    )
    return Outcome(message, {"extent": list(view.extent), **_sides(view.extent), "scale": scale})
