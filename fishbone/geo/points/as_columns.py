"""The reverse of `table_to_points`: shapes as columns of a table."""

from contextlib import suppress

import numpy as np
import shapely

from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.crs_names import crs_label
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, free_name
from fishbone.geo.points.columns import HEIGHT_NAMES, is_named, pair_by_name, read_coordinates
from fishbone.geo.shapes import is_blank


def with_coordinates(features: Features) -> tuple[Features, str]:
    """Points with their coordinates as columns, unless they have them already, and a sentence that names these."""
    if features.geometry != "point":
        raise FishBoneError("bad_argument", f"「{features.name}」不是点图层，写不成两列坐标。请改选 WKT。")
    present = ~is_blank(features.shapes)
    values = np.full((len(features), 3), np.nan)
    values[present] = shapely.get_coordinates(features.shapes[present], include_z=True)
    is_degrees = features.crs is not None and features.crs.is_geographic
    columns = dict(zip(("经度", "纬度") if is_degrees else ("东坐标", "北坐标"), values.T, strict=False))
    names = _columns_holding(features, values[:, :2])
    if names:
        columns = {}
    has_heights = any(field.is_number and is_named(field, HEIGHT_NAMES) for field in features.fields)
    if np.isfinite(values[:, 2]).any() and not has_heights:
        columns["高程"] = values[:, 2]
    for name, column in columns.items():
        names.append(free_name(name, features.table.columns))
        features = features.with_column(Field(names[-1], "DOUBLE"), column)
    return features, f"坐标在「{'」「'.join(names)}」列，{_system(features)}"


def with_wkt(features: Features) -> tuple[Features, str]:
    name = free_name("WKT", features.table.columns)
    texts = shapely.to_wkt(features.shapes, rounding_precision=-1)
    texts[is_blank(features.shapes)] = None
    return features.with_column(Field(name, "TEXT"), texts), f"图形以 WKT 文本存在「{name}」列，{_system(features)}"


def _system(features: Features) -> str:
    return f"坐标系是 {crs_label(features.crs)}，表格本身不记录它。" if features.crs else "没有坐标系。"


def _columns_holding(features: Features, points: np.ndarray) -> list[str]:
    with suppress(FishBoneError), collect_warnings():
        if pair := pair_by_name(features, features.crs):
            stored = np.column_stack([read_coordinates(features, field) for field in pair])
            if any(
                np.allclose(one, points, rtol=1e-10, atol=1e-8, equal_nan=True) for one in (stored, stored[:, ::-1])
            ):
                return [field.name for field in pair]
    return []
