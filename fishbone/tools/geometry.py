"""Making shapes from shapes."""

import re
from typing import Annotated

from fishbone.data.targets import Target
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo import convert, faces, tracks
from fishbone.geo.features import GEOMETRY_LABELS, Features
from fishbone.toolkit import Choice, Distance, FieldName, Outcome, Output, Shapes, tool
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
    },
)


def _sort_key(layer: Features, text: str) -> tuple[str, bool]:
    name, direction = re.fullmatch(r"(?is)(.+?)(?:[:：\s]\s*(asc|desc|升序|降序))?", text).groups("")  # type: ignore[union-attr]
    return layer.field(name).name, direction.lower() not in ("desc", "降序")


def _check_positive(label: str, value: float | None) -> None:
    if value is not None and value <= 0:
        raise FishBoneError("bad_argument", f"「{label}」须大于 0。请改正后重试。")


def _converted(layer: Features, to: str, by: list[str], sort: list[str], gap: float | None) -> tuple[Features, str]:
    """The new layer, and a sentence on how it was made."""
    is_points = layer.geometry in ("point", "multipoint")
    joins = is_points and to in ("track", "lines", "polygons")
    encloses = to == "polygons" and layer.geometry in ("line", "mixed")
    used = {"by": joins or encloses or to in ("centroid", "inside_point"), "sort": joins, "distance": encloses}
    if unused := [
        name for name, value in {"by": by, "sort": sort, "distance": gap}.items() if value and not used[name]
    ]:
        warn("unused_argument", f"这种转换用不到 {listing(unused)}，已忽略。")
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
    if to == "lines" and layer.geometry != "line":
        return convert.to_outlines(layer), "每个面的边界（含内洞）是一条线。"
    kind = GEOMETRY_LABELS[layer.geometry]
    problem = f"是{kind}，只有点能连成轨迹" if to == "track" else f"已经是{kind}"
    raise FishBoneError("bad_argument", f"「{layer.name}」{problem}。请换一个图层，或改选要转成的类型。")


@tool(
    "图形转换",
    "create",
    keywords="质心 中心点 内部点 面转点 要素转点 折点 节点 顶点 拐点 面转线 边界线 线转面 围成面 构面 点转线 点转面 "
    "连成线 连成面 轨迹 多部件 单部件 打散 炸开",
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
    """点、线、面互转：取质心、内部点或节点，面转线，线围成面，点连成线或面，多部件拆成单部件。"""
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
