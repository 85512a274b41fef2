"""Making shapes from shapes."""

import re
from dataclasses import replace
from typing import Annotated

import numpy as np
import shapely

from fishbone.data.targets import Target
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo import aggregating, bounding, convert, crossings, faces, reshaping, tiling, tracks
from fishbone.geo.columns import warn_stale_measures
from fishbone.geo.derived import from_rows
from fishbone.geo.features import GEOMETRY_LABELS, Features
from fishbone.geo.measure import areas, lengths
from fishbone.toolkit import Choice, Distance, FieldName, Flag, Outcome, Output, Shapes, tool
from fishbone.toolkit.values import Area
from fishbone.tools.common import number, saved

_NO_SHAPES = "输入没有图形"
_TO = Choice(
    "转成",
    {
        "centroid": "质心 中心点 几何中心 重心 center centre",
        "inside_point": "内部点 内点 点 标注点 中点 inside point points",
        "vertices": "节点 折点 顶点 拐点 vertex",
        "lines": "线 边界线 边线 line polyline boundary",
        "polygons": "面 polygon",
        "singlepart": "单部件 打散 炸开 explode",
        "track": "轨迹 连线",
        "split_lines": "交点处打断 打断 打断线 打断相交线 planarize",
    },
)

_SHAPE = Choice(
    "形状",
    {
        "envelope": "正向矩形 外包矩形 外包框 包络矩形 范围框 bbox",
        "rectangle": "最小面积矩形 最小外接矩形 外接矩形 最小矩形 矩形 rectangle_by_area",
        "circle": "最小外接圆 外接圆 圆",
        "hull": "凸包 convex_hull",
    },
)
_GENERALIZE = Choice(
    "方法",
    {"simplify": "简化 抽稀 化简", "smooth": "平滑 光滑", "aggregate": "聚合", "eliminate": "消除 消除碎面"},
)


def _sort_key(layer: Features, text: str) -> tuple[str, bool]:
    name, direction = re.fullmatch(r"(?is)(.+?)(?:[:：\s]\s*(asc|desc|升序|降序))?", text).groups("")  # type: ignore[union-attr]
    return layer.field(name).name, direction.lower() not in ("desc", "降序")


def _check_positive(label: str, value: float | None) -> None:
    if value is not None and value <= 0:
        raise FishBoneError("bad_argument", f"「{label}」须大于 0。请改正后重试。")


def _warn_unused(**is_unused: object) -> None:
    if names := [name for name, unused in is_unused.items() if unused]:
        warn("unused_argument", f"这种做法用不到 {listing(names)}，已忽略。")


def _converted(layer: Features, to: str, by: list[str], sort: list[str], gap: float | None) -> tuple[Features, str]:
    """The new layer, and a sentence on how it was made."""
    is_points = layer.geometry in ("point", "multipoint")
    joins = is_points and to in ("track", "lines", "polygons")
    encloses = to == "polygons" and layer.geometry in ("line", "mixed")
    groups = joins or encloses or to in ("centroid", "inside_point")
    _warn_unused(by=by and not groups, sort=sort and not joins, distance=gap and not encloses)
    if joins:
        keys = [_sort_key(layer, text) for text in sort]
        order = f"「{listing(name for name, _ in keys)}」的顺序" if keys else "表中的先后"
        return tracks.join_points(layer, by, keys, closed=to == "polygons"), f"各点按{order}连接。"
    if encloses:
        closed = f"{number(gap)} 米以内的缺口已接上。" if gap else ""
        return faces.enclose(layer, by, gap), f"由 {len(layer)} 条线围成。{closed}"
    if to in ("centroid", "inside_point"):
        return convert.to_points(layer, by, inside=to == "inside_point"), f"取的是{_TO.labels[to]}。"
    if to == "vertices":
        return convert.to_vertices(layer), "闭合处的点不重复。"
    if to == "singlepart":
        return convert.to_single_parts(layer), f"原有 {len(layer)} 个要素。"
    if to == "split_lines" and layer.geometry in ("line", "polygon"):
        return crossings.split_at_crossings(layer), f"原有的 {len(layer)} 个要素已在相交、相接处打断。"
    if to == "lines" and layer.geometry != "line":
        return convert.to_outlines(layer), "每个面的边界（含内洞）是一条线。"
    kind = GEOMETRY_LABELS[layer.geometry]
    problem = {
        "track": f"是{kind}，只有点能连成轨迹",
        "split_lines": f"是{kind}，只有线和面的边界能打断",
        "lines": "已经是线；要在交点处打断是 split_lines",
    }.get(to, f"已经是{kind}")
    raise FishBoneError("bad_argument", f"「{layer.name}」{problem}。请换一个图层，或改选要转成的类型。")


@tool(
    "图形转换",
    "create",
    keywords="质心 中心点 内部点 面转点 要素转点 折点 节点 顶点 拐点 面转线 边界线 线转面 围成面 构面 点转线 点转面 "
    "连成线 连成面 轨迹 多部件 单部件 打散 炸开 打断",
    example=("提取每个小区的中心点", {"layer": "小区", "to": "centroid"}),
    aliases="FeatureToPoint FeatureVerticesToPoints PolygonToLine FeatureToPolygon MultipartToSinglepart PointsToLine",
)
def convert_geometry(
    layer: Annotated[Features, Shapes("输入图层")],
    to: Annotated[str, _TO],
    output: Annotated[Target, Output(suffix="转换")],
    by: Annotated[list[str] | None, FieldName("分组字段", hint="每组各成一个点、一条线或面", many=True)] = None,
    sort: Annotated[list[str] | None, FieldName("连点的顺序", hint="如 点号", many=True, may_be_new=True)] = None,
    distance: Annotated[float | None, Distance("允许的缺口", hint="只用于线围成面，如 5厘米")] = None,
) -> Outcome:
    """点、线、面互转：取质心、内部点或节点，面转线，线围成面，点连成线或面，多部件拆成单部件，线在交点处打断。"""
    _check_positive("允许的缺口", distance)
    made, note = _converted(layer, to, by or [], sort or [], distance)
    joins = to in ("polygons", "track", "lines") and len(layer)
    return saved(made, output, note, if_empty="线没有闭合，或点太少" if joins else _NO_SHAPES)


@tool(
    "用线分割面",
    "create",
    keywords="切开 切割 分割 切分 切成 劈开 分宗 线切面",
    example=("用道路把分区切开", {"layer": "分区", "overlay": "道路"}),
)
def cut_polygons(
    layer: Annotated[Features, Shapes("被分割的面", geometry=("polygon",))],
    overlay: Annotated[Features, Shapes("分割线", hint="面则用它的边界", geometry=("line", "polygon", "mixed"))],
    output: Annotated[Target, Output(suffix="分割")],
) -> Outcome:
    """沿线把面切成几块，每块带着原来的字段，总面积不变。"""
    made, count = faces.cut(layer, overlay)
    if len(layer) and not count:
        warn("nothing_cut", f"「{overlay.name}」没有穿过任何一个面，结果与原图层相同。请核对位置和坐标系。")
    return saved(made, output, f"原有的 {len(layer)} 个面中有 {count} 个被切开。", if_empty=_NO_SHAPES, cut=count)


@tool(
    "最小外包图形",
    "create",
    keywords="外接矩形 外包矩形 外包框 包络 外接圆 外包圆 最小圆 凸包 最小边界 四至框",
    example=("求每个小区的最小外接矩形", {"layer": "小区", "shape": "rectangle"}),
    aliases="MinimumBoundingGeometry",
)
def bounding_geometry(
    layer: Annotated[Features, Shapes("输入图层")],
    shape: Annotated[str, _SHAPE],
    output: Annotated[Target, Output(suffix="外包")],
    by: Annotated[list[str] | None, FieldName("分组字段", hint="每组一个", many=True)] = None,
    dissolve: Annotated[bool, Flag("整个图层一个", hint="点图层总是如此", yes="all list", no="none")] = False,
) -> Outcome:
    """求包住要素的矩形、圆或凸包：每个要素一个，每组一个，或整个图层一个。"""
    together = dissolve or layer.geometry == "point"
    made = bounding.bound(layer, shape, by or (), together=together)
    note = f"{'每组' if by else '整个图层' if together else '每个要素'}一个{_SHAPE.labels[shape]}。"
    note += "MBG 字段里的尺寸是地面上的米。" if shape in ("rectangle", "circle") else ""
    return saved(made, output, note, if_empty="输入没有图形，或围不出面")


@tool(
    "渔网",
    "create",
    keywords="网格 格网 方格 格子 公里网",
    example=("按边界的范围生成500米的网格", {"layer": "边界", "size": "500米"}),
    aliases="CreateFishnet",
)
def fishnet(
    layer: Annotated[Features, Shapes("范围图层")],
    output: Annotated[Target, Output(suffix="网格")],
    size: Annotated[list[float] | None, Distance("网格边长", hint="如 500米；长方形写 200米;100米", many=True)] = None,
    touching: Annotated[bool, Flag("只留压到要素的格子")] = False,
) -> Outcome:
    """生成盖满图层范围的方格网，带行号和列号。"""
    grid = tiling.fishnet(layer, size or [], touching=touching)
    note = "" if size else "边长是自动选的，"
    note += f"每格 {number(grid.width)} × {number(grid.height)} 米（{grid.method}），"
    note += f"从西南角铺起，{grid.rows} 行 {grid.columns} 列，行号自北向南。"
    figures = {"width": grid.width, "height": grid.height, "rows": grid.rows, "columns": grid.columns}
    return saved(grid.cells, output, note, if_empty="没有格子压到要素", **figures)


@tool(
    "泰森多边形",
    "create",
    keywords="泰森 voronoi 就近划分 就近划片 最近邻分区",
    example=("给学校做泰森多边形", {"layer": "学校"}),
    aliases="CreateThiessenPolygons",
)
def thiessen(
    layer: Annotated[Features, Shapes("点图层", geometry=("point", "multipoint"))],
    output: Annotated[Target, Output(suffix="泰森")],
    overlay: Annotated[Features | None, Shapes("范围", hint="结果裁到这个范围", geometry=("polygon",))] = None,
) -> Outcome:
    """按直线距离把地面分给最近的点，每个面带着那个点的字段。"""
    made, method = tiling.thiessen(layer, overlay)
    extent = "点的范围向外放宽 10%" if overlay is None else f"「{overlay.name}」"
    return saved(made, output, f"按{method}就近划分，外边界是{extent}。", if_empty=_NO_SHAPES)


def _totals(before: Features, after: Features) -> tuple[str, dict[str, float]]:
    """How much of the layer there was and is: its area, or the length of lines."""
    key, measure, unit = ("area", areas, "平方米") if before.geometry == "polygon" else ("length", lengths, "米")
    method = measure(before)
    old, new = np.nansum(method.values), np.nansum(measure(after, method.method).values)
    return f"{method.label}原为 {number(old)} {unit}，现为 {number(new)} {unit}。", {
        f"{key}_before": old,
        f"{key}_after": new,
    }


def _reshaped(layer: Features, method: str, distance: float) -> tuple[Features, str]:
    reshape = reshaping.simplified if method == "simplify" else reshaping.smoothed
    shapes, label = reshaping.reshape_edges(layer, distance, reshape)
    warn_stale_measures(layer)
    before, after = (shapely.get_num_coordinates(each).sum() for each in (layer.shapes, shapes))
    note = f"边线移动不超过 {number(distance)} 米（{label}），公共边仍然重合；节点由 {before:,} 个变为 {after:,} 个。"
    return from_rows(layer, np.arange(len(layer)), shapes, layer.geometry), note


@tool(
    "制图综合",
    "create",
    keywords="简化 抽稀 化简 减少节点 平滑 光滑 圆滑 锯齿 聚合 消除 碎图斑 碎面 小图斑 并入相邻 并到相邻 缩编",
    example=("把分区的边界简化，容差10米", {"layer": "分区", "method": "simplify", "distance": "10米"}),
    aliases="SimplifyPolygon SimplifyLine SmoothPolygon SmoothLine AggregatePolygons Eliminate",
    headings={"id": "编号", "area": "面积（平方米）", "into": "并入的编号"},
)
def generalize(
    layer: Annotated[Features, Shapes("输入图层", geometry=("line", "polygon"))],
    method: Annotated[str, _GENERALIZE],
    output: Annotated[Target, Output(suffix="综合")],
    distance: Annotated[float | None, Distance("距离", hint="简化、平滑时允许的偏移；聚合时的间距")] = None,
    area: Annotated[float | None, Area("最小面积", hint="消除、聚合时用，如 200平方米")] = None,
    by: Annotated[list[str] | None, FieldName("只在同组内合并", hint="消除、聚合时用", many=True)] = None,
) -> Outcome:
    """简化或平滑边线（公共边不裂开），把邻近的面聚合成片，或把碎图斑并入相邻的面。"""
    name, merges = _GENERALIZE.labels[method], method in ("aggregate", "eliminate")
    label, amount = ("最小面积（area）", area) if method == "eliminate" else ("距离（distance）", distance)
    if amount is None:
        raise FishBoneError("bad_argument", f"{name}需要{label}。请补上后重试。")
    _check_positive(label, amount)
    if merges and layer.geometry != "polygon":
        raise FishBoneError("bad_argument", f"「{layer.name}」是线，只有面能{name}。请改用简化或平滑。")
    _warn_unused(area=area and not merges, by=by and not merges, distance=distance and method == "eliminate")
    lost: aggregating.Lost = []
    if method == "eliminate":
        made, lost = aggregating.eliminate(layer, amount, by or ())
        small, ids = f"小于 {number(amount)} 平方米的面", listing(row["id"] for row in lost)
        note = f"{len(lost)} 个{small}已并入公共边最长的相邻面，编号：{ids}。" if lost else f"没有可以并掉的{small}。"
    elif method == "aggregate":
        made, lost = aggregating.aggregate(layer, amount, area or 0, by or ())
        note = f"相距 {number(amount)} 米以内的面已连成一片，COUNT 是每片原有的面数。"
    else:
        made, note = _reshaped(layer, method, amount)
    totals, figures = _totals(layer, made)
    outcome = saved(made, output, note + totals, if_empty="输入没有图形，或都小于最小面积", lost=len(lost), **figures)
    return replace(outcome, rows=lost)
