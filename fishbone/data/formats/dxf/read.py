"""One CAD layer as features, with a warning for whatever could mislead."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from fishbone.data.formats.dxf.entities import ALIASES, Row, read_drawing
from fishbone.data.formats.text import from_records, warn_unread
from fishbone.errors import listing, warn
from fishbone.geo.features import Features
from fishbone.geo.shapes import gather, is_polygon

_UNITS = {1: "英寸", 2: "英尺", 4: "毫米", 5: "厘米", 7: "千米", 14: "分米"}


def layer_names(path: Path) -> list[str]:
    return list({row.record["Layer"].casefold(): row.record["Layer"] for row in read_drawing(path).rows}.values())


def read_layer(path: Path, layer: str) -> Features:
    drawing, name = read_drawing(path), f"{path.name}/{layer}"
    rows = [row for row in drawing.rows if row.record["Layer"].casefold() == layer.casefold()]
    rows = _without_repeated_fills(name, rows)
    if skipped := drawing.skipped.get(layer.casefold()):
        kinds = listing(f"{kind} {count} 个" for kind, count in skipped.items())
        warn(
            "entities_skipped", f"「{name}」里有些实体不是点、线、面，没有读入：{kinds}。需要它们时请先在 CAD 里分解。"
        )
    if unit := _UNITS.get(drawing.unit):
        warn(
            "drawing_units", f"「{path.name}」标注的单位是{unit}。坐标按原样读入，量算时当作米；请核对图纸实际的单位。"
        )
    if inserts := {row.record["Handle"] for row in rows if "Block" in row.record and row.record["Entity"] != "INSERT"}:
        warn("blocks_expanded", f"「{name}」的 {len(inserts)} 个块已分解，其中每个实体算一条记录，块名见字段 Block。")
    warn_unread(name, [number for number, row in enumerate(rows) if not row.parts])
    features = _features(layer, rows)
    if len(nested := _nested(features.shapes)):
        warn(
            "nested_outlines",
            f"「{name}」中编号为 {listing(nested)} 的闭合线落在同层别的闭合线里，已各算一个面。"
            "如果它们是洞或重复的线，面积相加时会多算。",
        )
    return features


def read_written(path: Path) -> Features:
    """The features of a drawing that FishBone has written."""
    return _features(path.stem, [row for row in read_drawing(path).rows if not row.is_label])


def _features(name: str, rows: list[Row]) -> Features:
    parts = np.array([part for row in rows for part in row.parts], dtype=object)
    shapes = gather(parts, np.repeat(np.arange(len(rows)), [len(row.parts) for row in rows]), len(rows))
    present = {"Layer", "Entity"}.union(*(row.record for row in rows))
    types = {key: "double" if key == "Elevation" else "string" for key in ALIASES if key in present}
    features = from_records(name, [row.record for row in rows], types, list(shapes), None)
    return replace(features, fields=tuple(replace(one, alias=ALIASES.get(one.name, "")) for one in features.fields))


def _without_repeated_fills(name: str, rows: list[Row]) -> list[Row]:
    """A hatch inside an outline of the same layer would count its area twice."""
    fills = [row for row in rows if row.parts and row.record["Entity"] == "HATCH"]
    outlines = [one for row in rows if row.record["Entity"] != "HATCH" for one in row.parts] if fills else []
    tree = shapely.STRtree(outlines)
    repeated = set()
    for row in fills:
        box = np.array(row.parts[0].bounds)
        near = tree.geometries[tree.query(row.parts[0])]
        if (np.abs(shapely.bounds(near[is_polygon(near)]) - box).max(axis=1) < 1e-3 * (box[2] - box[0])).any():
            repeated.add(id(row))
    if repeated:
        warn(
            "fills_skipped", f"「{name}」有 {len(repeated)} 个填充与同层的闭合线重合，只读入了闭合线，以免面积算两遍。"
        )
    return [row for row in rows if id(row) not in repeated]


def _nested(shapes: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(is_polygon(shapes) & shapely.is_valid(shapes))
    outer, inner = shapely.STRtree(shapes[rows]).query(shapes[rows], "covers")
    return rows[np.unique(inner[inner != outer])]
