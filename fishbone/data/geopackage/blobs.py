"""GeoPackage's geometry blob: a short header with a bounding box, then WKB."""

import math
import sqlite3
import struct
from functools import partial

import numpy as np
import shapely

from fishbone.errors import FishBoneError, warn

Envelope = tuple[float, float, float, float]  # min x, max x, min y, max y
_EMPTY = 0b10000
_HEADER_BYTES = 8
# A declared type → the Shapely type that it holds. Any other declared type takes straight shapes as they are.
_SINGLE = {"POINT": 0, "LINESTRING": 1, "CURVE": 1, "POLYGON": 3, "CURVEPOLYGON": 3, "SURFACE": 3}
_MULTI = {
    "MULTIPOINT": (0, shapely.multipoints),
    "MULTILINESTRING": (1, shapely.multilinestrings),
    "MULTICURVE": (1, shapely.multilinestrings),
    "MULTIPOLYGON": (3, shapely.multipolygons),
    "MULTISURFACE": (3, shapely.multipolygons),
}
_MULTI_OF = {0: 4, 1: 5, 3: 6}
_PROHIBITED, _MANDATORY = 0, 1


def register_functions(db: sqlite3.Connection) -> None:
    """The SQL functions that the triggers of a spatial index call."""
    db.create_function("ST_IsEmpty", 1, lambda blob: envelope(blob) is None, deterministic=True)
    for position, name in enumerate(("ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")):
        db.create_function(name, 1, partial(_side, position), deterministic=True)


def envelope(blob: bytes | None) -> Envelope | None:
    if not blob or blob[3] & _EMPTY:
        return None
    try:
        if blob[3] & 0b1110:
            box = struct.unpack_from(_byte_order(blob) + "4d", blob, _HEADER_BYTES)
        else:
            west, south, east, north = shapely.from_wkb(blob[_HEADER_BYTES:]).bounds
            box = (west, east, south, north)
    except (struct.error, shapely.errors.ShapelyError, NotImplementedError) as error:
        raise FishBoneError("bad_file", "GeoPackage 中有读不出范围的图形。请先导出一份副本再修改。") from error
    return None if math.isnan(box[0]) else box


def with_srs(blob: bytes | None, srs_id: int) -> bytes | None:
    return blob and blob[:4] + struct.pack(_byte_order(blob) + "i", srs_id) + blob[_HEADER_BYTES:]


def encode(shapes: np.ndarray, declared: str, srs_id: int, z: int, m: int) -> list[bytes | None]:
    """Blobs for a column of this type. `z` and `m` are 0 for prohibited, 1 for mandatory and 2 for optional."""
    blobs: list[bytes | None] = [None] * len(shapes)
    rows = np.flatnonzero(~shapely.is_missing(shapes) & ~shapely.is_empty(shapes))
    drawn = _with_dimensions(_with_type(shapes[rows], declared.upper()), z, m)
    boxes = shapely.bounds(drawn)[:, [0, 2, 1, 3]].tolist()
    for row, box, wkb in zip(rows, boxes, shapely.to_wkb(drawn, flavor="iso"), strict=True):
        blobs[row] = struct.pack("<2sBBi4d", b"GP", 0, 0b11, srs_id, *box) + wkb
    return blobs


def _side(position: int, blob: bytes | None) -> float | None:
    box = envelope(blob)
    return box[position] if box else None


def _byte_order(blob: bytes) -> str:
    return "<" if blob[3] & 1 else ">"


def _with_type(shapes: np.ndarray, declared: str) -> np.ndarray:
    if declared == "GEOMETRY":
        return shapes
    types = shapely.get_type_id(shapes)
    if declared in _MULTI:
        single, collect = _MULTI[declared]
        wanted = _MULTI_OF[single]
        if (rows := types == single).any():
            shapes[rows] = collect(shapes[rows].reshape(-1, 1))
    else:
        wanted = _SINGLE.get(declared, shapely.GeometryType.GEOMETRYCOLLECTION)
        rows = (types == _MULTI_OF.get(wanted)) & (shapely.get_num_geometries(shapes) == 1)
        shapes[rows] = shapely.get_geometry(shapes[rows], 0)
    if len(strays := shapes[shapely.get_type_id(shapes) != wanted]):
        cause = f"目标图层只能存 {declared}，有 {len(strays)} 个图形（如 {strays[0].geom_type}）与之不符。"
        raise FishBoneError("unsupported", cause + "请先转换图形（如拆成单部件），或合并成一个新图层。")
    return shapes


def _with_dimensions(shapes: np.ndarray, z: int, m: int) -> np.ndarray:
    has_z, has_m = shapely.has_z(shapes), shapely.has_m(shapes)
    wants_z = has_z if z not in (_PROHIBITED, _MANDATORY) else np.full(len(shapes), z == _MANDATORY)
    wants_m = has_m if m not in (_PROHIBITED, _MANDATORY) else np.full(len(shapes), m == _MANDATORY)
    differs = (has_z != wants_z) | (has_m != wants_m)
    if (differs & wants_m).any():
        raise FishBoneError("unsupported", "目标图层带 M 值，追加的图形的 Z 值、M 值与它不一致。请合并成一个新图层。")
    if (has_z & ~wants_z).any() or (has_m & ~wants_m).any():
        warn("dimension_dropped", "目标图层不存 Z 值或 M 值，追加的图形中多出的这些值未写入。")
    if (wants_z & ~has_z).any():
        warn("z_filled", "目标图层带 Z 值，追加的图形中没有 Z 值的已记为 0。")
    shapes[differs & wants_z] = shapely.force_3d(shapes[differs & wants_z])
    shapes[differs & ~wants_z] = shapely.force_2d(shapes[differs & ~wants_z])
    return shapes
