"""Selections and definition queries. Other tools honour both when given the map layer's name."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.crs import check_crs
from fishbone.geo.features import Features
from fishbone.geo.predicates import find_matches
from fishbone.geo.where import Filter
from fishbone.maps import mercator, selection, store, views
from fishbone.toolkit import Choice, Distance, FieldName, Integer, Outcome, Shapes, Where, tool
from fishbone.toolkit.map_names import MapLayerName, OnMap
from fishbone.toolkit.names import SPATIAL
from fishbone.tools.analysis import MATCH
from fishbone.tools.common import records
from fishbone.tools.reading import MAX_ROWS

_FEATURES = MapLayerName(geometry=SPATIAL)
_LISTED = replace(_FEATURES, may_add=False)
_ANY = replace(_LISTED, hint="不填则是有选择的图层")
_MODE = Choice(
    "选择方式",
    {
        "new": "新建选择 新建 new_selection",
        "add": "加入选择 添加 追加 add_to_selection",
        "remove": "从选择中去掉 移除 去掉 remove_from_selection",
        "subset": "在选择中再选 子集 subset_selection",
        "switch": "反选 切换 switch_selection invert",
    },
)
_MATCH = replace(
    MATCH, options={name: words for name, words in MATCH.options.items() if name not in ("closest", "largest_overlap")}
)


@tool(
    "按属性选择",
    "map",
    aliases="SelectLayerByAttribute",
    keywords="选中 选择 选出 高亮 反选 全选",
    example=("选中人口超过3000的小区", {"layer": "小区", "where": "人口 > 3000"}),
)
def select_by_attribute(
    layer: Annotated[OnMap, _FEATURES],
    where: Annotated[Filter | None, Where()] = None,
    mode: Annotated[str, _MODE] = "new",
) -> Outcome:
    """在地图上选中满足条件的要素，不给条件就是全部。之后对这个图层的操作只针对选中的。"""
    found = layer.data.read([], shapes=False, where=where).table.index.to_numpy()
    return _select(layer, found, mode, "请核对条件里的值，文字比较区分大小写和空格")


@tool(
    "按位置选择",
    "map",
    aliases="SelectLayerByLocation",
    keywords="选中 选择 选出 高亮 框选",
    example=("选中洪涝范围里的学校", {"layer": "学校", "overlay": "洪涝范围"}),
)
def select_by_location(
    layer: Annotated[OnMap, _FEATURES],
    overlay: Annotated[Features, Shapes("参照图层")],
    match: Annotated[str | None, _MATCH] = None,
    distance: Annotated[float | None, Distance("距离", hint="如 500米")] = None,
    mode: Annotated[str, _MODE] = "new",
) -> Outcome:
    """在地图上选中与另一个图层相交、在其内或在其附近的要素。之后对这个图层的操作只针对选中的。"""
    features = layer.data.read([])
    check_crs(features)
    matches = find_matches(
        features, overlay, match or ("intersects" if distance is None else "within_distance"), distance
    )
    found = features.table.index.to_numpy()[np.unique(matches.ours)]
    return _select(layer, found, mode, "请核对距离、范围和坐标系", f"（{matches.label}）" if matches.label else "")


@tool("查看选中的要素", "read", keywords="选中了 选了 选中的 已选", example=("选中了哪些？", {}))
def get_selected_features(
    workspace: Workspace,
    layer: Annotated[OnMap | None, _ANY] = None,
    fields: Annotated[list[str] | None, FieldName("要看的字段", many=True)] = None,
    limit: Annotated[int, Integer("最多几条", maximum=MAX_ROWS)] = 100,
) -> Outcome:
    """列出地图上选中的要素。"""
    chosen = _selected(workspace, layer)
    if not chosen:
        return Outcome(f"{f'「{layer.name}」' if layer else '地图上'}没有选中的要素。", {"count": 0})
    if len(chosen) > 1:
        counts = listing(f"「{one.name}」{len(ids)} 个" for one, ids in chosen)
        return Outcome(f"选中了{counts}。要看记录，请指明图层。", {"count": sum(len(ids) for _, ids in chosen)})
    [(layer, ids)] = chosen
    rows = records(layer.data.read(fields, shapes=False, ids=ids[:limit]), layer.data.id_name)
    message = f"「{layer.name}」选中了 {len(ids)} 个要素" + (f"，列出前 {limit} 个。" if len(ids) > limit else "。")
    return Outcome(message, {"name": layer.name, "count": len(ids)}, rows)


@tool("清除选择", "map", keywords="取消选择 取消选中 清空选择 不选 取消高亮", example=("取消选择", {}))
def clear_selection(
    workspace: Workspace, layer: Annotated[OnMap | None, replace(_LISTED, hint="不填则是全部图层")] = None
) -> Outcome:
    """取消地图上的选择。"""
    with store.editing(workspace) as document:
        cleared = [one for one in document.layers if one.selection and (layer is None or one.name == layer.name)]
        for one in cleared:
            one.selection = None
    names = listing(f"「{one.name}」" for one in cleared)
    return Outcome(f"已清除{names}的选择。" if cleared else "本来就没有选中的要素。", {"count": 0})


@tool("缩放到选中", "map", keywords="定位到选中 放大到选中 缩放到所选 缩放到选择", example=("缩放到选中的要素", {}))
def zoom_to_selected(workspace: Workspace, layer: Annotated[OnMap | None, _ANY] = None) -> Outcome:
    """把地图移到选中的要素上。"""
    from fishbone.maps import drawing

    drawn = {one.name: drawing.marks(one.item, ids) for one, ids in _selected(workspace, layer)}
    drawn = {name: marks for name, marks in drawn.items() if marks.extent}
    if not drawn:
        raise FishBoneError("not_found", "地图上没有选中的图形。请先用「按属性选择」或「按位置选择」。")
    placed = [marks.extent for marks in drawn.values() if not marks.unplaced]
    with store.editing(workspace) as document:
        views.show_bounds(
            document, mercator.enclosing(np.array(placed).reshape(-1, 4)), "" if placed else next(iter(drawn))
        )
    count = sum(marks.count for marks in drawn.values())
    return Outcome(f"已缩放到选中的 {count} 个要素。", {"count": count})


@tool(
    "过滤图层",
    "map",
    keywords="只显示 只看 过滤 定义查询 仅显示",
    example=("地块只显示耕地", {"layer": "地块", "where": "地类 = '耕地'"}),
)
def set_definition_query(layer: Annotated[OnMap, _FEATURES], where: Annotated[Filter, Where()]) -> Outcome:
    """让图层只显示满足条件的要素，数据不变。之后对这个图层的操作只针对显示的。"""
    ids = layer.data.read([], shapes=False, where=where).table.index.to_numpy()
    if not len(ids):
        warn("empty_result", "没有要素满足条件，图层是空的。请核对条件里的值，文字比较区分大小写和空格。")
    with layer.editing() as shown:
        shown.where, shown.visible = where.text, True
        if (old := selection.ids_of(layer.item, shown.selection)) is not None:
            kept = np.intersect1d(old, ids)
            shown.selection = selection.make(layer.item, kept)
            if len(kept) < len(old):
                warn("selection_reduced", f"原先选中的 {len(old)} 个要素里，还有 {len(kept)} 个显示并保持选中。")
    message = (
        f"「{shown.name}」现在只显示满足「{where.text}」的 {len(ids)} 个要素（共 {layer.data.count} 个），数据未改动。"
    )
    return Outcome(message, {"name": shown.name, "count": len(ids), "total": layer.data.count})


@tool(
    "清除过滤",
    "map",
    keywords="取消过滤 全部显示 显示全部 去掉过滤 取消定义查询",
    example=("地块取消过滤", {"layer": "地块"}),
)
def clear_definition_query(layer: Annotated[OnMap, _LISTED]) -> Outcome:
    """让图层重新显示全部要素。"""
    count = layer.data.count
    with layer.editing() as shown:
        shown.where = ""
    return Outcome(f"「{layer.name}」不再过滤，显示全部 {count} 个要素。", {"name": layer.name, "count": count})


def _select(layer: OnMap, found: np.ndarray, mode: str, advice: str, method: str = "") -> Outcome:
    """A selection of nothing is kept as one. Were it dropped, the next step would take every row."""
    ids = selection.combined(layer.item, layer.stored, found, mode)
    made = selection.make(layer.item, ids)
    with layer.editing() as shown:
        shown.selection, shown.visible = made, True
    if not len(ids):
        warn("empty_result", f"没有选中任何要素。{advice}；在清除选择之前，对这个图层的操作都会得到空结果。")
    among = f"，只在过滤「{shown.where}」后的要素里选" if shown.where else ""
    message = f"「{shown.name}」现在选中 {len(ids)} 个要素{method}，共 {layer.data.count} 个{among}。"
    return Outcome(message, {"name": shown.name, "count": len(ids), "total": layer.data.count})


def _selected(workspace: Workspace, only: OnMap | None) -> list[tuple[OnMap, np.ndarray]]:
    layers = [only] if only else [OnMap(workspace, one) for one in store.load(workspace).layers[::-1]]
    having = [one for one in layers if one.stored.selection and store.source_of(workspace, one.stored)]
    found = [(one, selection.ids_of(one.item, one.stored.selection)) for one in having]
    if lapsed := [
        f"「{one.name}」" for one, ids in found if ids is None and not getattr(one.stored.selection, "is_spent", False)
    ]:
        warn("selection_lapsed", f"{listing(lapsed)}的数据改动过，原先的选择已失效。")
    return [(one, ids) for one, ids in found if ids is not None and len(ids)]
