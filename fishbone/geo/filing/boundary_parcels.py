"""A boundary file's parcels as shapes, checked against what the file says of them."""

from itertools import groupby

import numpy as np
import shapely
from pyproj import CRS

from fishbone.errors import excerpt, listing, warn
from fishbone.geo.cells import HALF_WIDTH, parse_number
from fishbone.geo.crs_checks import check_label
from fishbone.geo.features import Features, Geometry
from fishbone.geo.fields import Field
from fishbone.geo.filing.boundary_system import locate
from fishbone.geo.filing.boundary_text import ATTRIBUTES, Corner, Document, Parcel, fault
from fishbone.geo.quality.singly import fault_of
from fishbone.geo.shapes import is_invalid

_UNITS = {"公顷": 10_000, "平方米": 1, "亩": 10_000 / 15}
_KINDS: dict[str, Geometry] = {"点": "multipoint", "线": "line"}
_ROUNDING = 0.001  # metres: how far the rounding of its coordinates may have moved an edge


def to_features(document: Document, given: CRS | None = None, swap: bool = False) -> tuple[Features, str]:
    """The parcels, with areas in m², and the unit in which the file states them ("" if it states none)."""
    name, parcels = document.name, document.parcels
    for parcel in parcels if swap else ():
        parcel.corners = [one._replace(east=one.north, north=one.east) for one in parcel.corners]
    crs, shift = locate(document, given)
    kinds = [_KINDS.get(parcel.stated["图形属性"], "polygon") for parcel in parcels]
    rings = [_rings(name, parcel, kind) for parcel, kind in zip(parcels, kinds, strict=True)]
    shapes = np.array([_shape(each, kind, shift) for each, kind in zip(rings, kinds, strict=True)], dtype=object)
    _warn_of_rings(name, parcels, rings, kinds)
    if (invalid := is_invalid(shapes)).any():
        faults = (f"{_label(parcels[i])}：{fault_of(shapes[i])}" for i in np.flatnonzero(invalid))
        warn("invalid_geometry", f"「{name}」有地块的界线自相交或各圈交叠，面积不可信，请核对点序：{listing(faults)}。")
    measured = shapely.area(shapes)
    stated, unit = _stated_areas(document, shapes)
    titles = [*ATTRIBUTES, *["其他"] * any(parcel.stated["其他"] for parcel in parcels)]
    columns: dict[Field, object] = {
        Field(title, "TEXT"): [parcel.stated[title] or None for parcel in parcels] for title in titles
    }
    sizes = {"文件面积": stated.round(4), "平面面积": measured, "面积差": (measured - stated).round(2) + 0.0}
    for title, values in sizes.items():
        columns[Field(title, "DOUBLE", alias=f"{title}（平方米）")] = values
    columns[Field("来源文件", "TEXT")] = [name] * len(parcels)
    features = Features.build(name, columns, shapes, kinds[0] if len(set(kinds)) == 1 else "mixed", crs)
    check_label(features)
    return features, unit


def _label(parcel: Parcel) -> str:
    return f"第 {parcel.line} 行的地块 {excerpt(parcel.stated['地块编号'], 30)}".strip()


def _is_closed(ring: list[Corner]) -> bool:
    return len(ring) > 3 and ring[0][2:] == ring[-1][2:]


def _rings(name: str, parcel: Parcel, kind: Geometry) -> list[list[Corner]]:
    """A ring ends where its number changes, or where it closes: some writers give every ring the number 1."""
    if not parcel.corners:
        raise fault(name, parcel.line, "这个地块没有界址点，文件可能不完整")
    rings: list[list[Corner]] = []
    for _, numbered in groupby(parcel.corners, lambda corner: corner.ring):
        rings.append([])
        for _, repeats in groupby(numbered, lambda corner: corner[2:]):
            if kind == "polygon" and _is_closed(rings[-1]):
                rings.append([])
            rings[-1].append(next(repeats))
    least = {"polygon": 3, "line": 2}.get(kind, 1)
    for ring in rings:
        if len({corner[2:] for corner in ring}) < least:
            raise fault(name, ring[0].line, f"从这一行起的第 {ring[0].ring} 圈不足 {least} 个不同的点")
    return rings


def _shape(rings: list[list[Corner]], kind: Geometry, shift: float) -> shapely.Geometry:
    paths = [[(corner.east + shift, corner.north) for corner in ring] for ring in rings]
    if kind == "multipoint":
        return shapely.MultiPoint([point for path in paths for point in path])
    if kind == "line":
        return shapely.MultiLineString(paths)
    return shapely.Polygon(paths[0]) if len(paths) == 1 else _nested([shapely.Polygon(path) for path in paths])


def _nested(faces: list[shapely.Polygon]) -> shapely.Geometry:
    """A ring inside an outline is a hole, and one inside a hole is an outline again."""
    faces = sorted(faces, key=lambda face: -face.area)
    usable = shapely.make_valid(faces)
    inner, outer = shapely.STRtree(usable).query(usable, predicate="covered_by")
    parents = np.full(len(faces), -1)
    np.maximum.at(parents, inner[outer < inner], outer[outer < inner])  # the smallest ring around each
    holes: dict[int, list[shapely.LinearRing]] = {}
    for position, parent in enumerate(parents):
        if parent in holes:
            holes[parent].append(faces[position].exterior)
        else:
            holes[position] = []
    return shapely.MultiPolygon([shapely.Polygon(faces[position].exterior, holes[position]) for position in holes])


def _warn_of_rings(name: str, parcels: list[Parcel], rings: list[list[list[Corner]]], kinds: list[Geometry]) -> None:
    unclosed, miscounted = [], []
    for parcel, own, kind in zip(parcels, rings, kinds, strict=True):
        unclosed += [f"第 {r[0].line} 至 {r[-1].line} 行" for r in own if kind == "polygon" and not _is_closed(r)]
        rows, closing, count = len(parcel.corners), sum(map(_is_closed, own)), parcel.stated["界址点数"]
        # Writers disagree on whether the closing rows count.
        if count and parse_number(count) not in (rows, rows - closing, rows - min(closing, 1)):
            miscounted.append(f"{_label(parcel)} 写的是 {excerpt(count)}，实有 {rows} 行")
    if unclosed:
        warn("ring_unclosed", f"「{name}」{listing(unclosed)}的圈没有闭合，已把末点连回起点。请核对是否漏了点。")
    if miscounted:
        warn("count_differs", f"「{name}」的界址点数与坐标不符，请核对是否漏了点：{listing(miscounted)}。")


def _stated_areas(document: Document, shapes: np.ndarray) -> tuple[np.ndarray, str]:
    """In m². The format asks for hectares, but the file does not say, and many writers use m²."""
    texts = [parcel.stated["地块面积"].translate(HALF_WIDTH) for parcel in document.parcels]
    numbers, measured = np.array([parse_number(text) for text in texts], dtype=float), shapely.area(shapes)
    if unread := [_label(p) for p, text, n in zip(document.parcels, texts, numbers, strict=True) if text and n != n]:
        warn("area_unread", f"「{document.name}」{listing(unread)} 的面积不是数字，没有核对。")
    known = np.flatnonzero(np.isfinite(numbers) & (measured > 0))
    if not len(known):
        return np.full(len(texts), np.nan), ""
    ratio = np.median(numbers[known] / measured[known])
    unit = "亩" if abs(ratio * _UNITS["亩"] - 1) < 0.05 else "平方米" if ratio > 0.01 else "公顷"
    stated, differing = numbers * _UNITS[unit], []
    for i in known:
        last_digit = 0.1 ** len(texts[i].partition(".")[2]) * _UNITS[unit]
        if abs(stated[i] - measured[i]) > last_digit / 2 + shapes[i].length * _ROUNDING:
            differing.append(f"{_label(document.parcels[i])} 写的是 {texts[i]} {unit}，算得 {measured[i]:.2f} 平方米")
    if differing:
        warn(
            "area_differs",
            f"「{document.name}」有 {len(differing)} 个地块的面积与坐标不符，超出了取整的误差：{listing(differing)}。"
            "请核对坐标，以及文件写的是不是椭球面积。",
        )
    return stated, unit
