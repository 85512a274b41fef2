"""A layer cut down to what a format can hold. Whatever it gives up is said."""

from dataclasses import replace

import numpy as np
import shapely
from pyproj import CRS

from fishbone.data.formats.base import Format
from fishbone.data.formats.text import texts_of
from fishbone.data.write import without_kept_measures
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.crs import check_crs, crs_code, crs_label, project
from fishbone.geo.features import Features
from fishbone.geo.fields import DTYPES, Field
from fishbone.geo.shapes import is_blank


def fit(features: Features, format: Format) -> Features:
    keeps = format.keeps
    if features.geometry == "none" and keeps.crs in ("wgs84", "none"):
        cause = f"「{features.name}」是没有图形的表，不能存成 {format.label}。"
        raise FishBoneError("unsupported", cause + "有坐标列的话，请先用「表格转点」；否则请改存为 .xlsx。")
    if not keeps.measures and (measured := shapely.has_m(features.shapes)).any():
        warn("m_dropped", f"{format.label} 存不下 M 值，已略去。需要它时请改存到地理数据库。")
        shapes = features.shapes.copy()
        shapes[measured] = _without_m(shapes[measured])
        features = replace(features, shapes=shapes)
    if not keeps.rows_without_shape and (blank := is_blank(features.shapes)).any():
        ids = listing(features.table.index[blank], 30)
        warn("rows_dropped", f"{format.label} 存不下没有图形的记录，有 {blank.sum()} 条未写入，编号：{ids}。")
        features = features.take(~blank)
    if features.geometry != "none" and keeps.crs != "any":
        features = {"epsg": _with_code, "wgs84": _in_wgs84, "none": _without_crs}[keeps.crs](features, format.label)
    if keeps.types is not None:
        features = _with_types(features, format)
    return format.prepare(features) if format.prepare else features


def _without_m(shapes: np.ndarray) -> np.ndarray:
    flat = shapely.to_wkb(shapes, output_dimension=2)
    flat[shapely.has_z(shapes)] = shapely.to_wkb(shapes[shapely.has_z(shapes)], output_dimension=3)
    return shapely.from_wkb(flat)


def _with_code(features: Features, label: str) -> Features:
    if features.crs is None:
        warn("missing_crs", f"数据没有坐标系，而别的软件会把 {label} 的坐标当作经纬度。")
        return features
    if code := crs_code(features.crs):
        return replace(features, crs=CRS.from_epsg(code))
    problem = f"{label} 记不下坐标系「{crs_label(features.crs)}」"
    if not features.crs.geodetic_crs or not (code := crs_code(features.crs.geodetic_crs)):
        raise FishBoneError("unsupported", f"{problem}。请改存为 .gpkg、.shp 或地理数据库。")
    warn("crs_differs", f"{problem}，已转成同一基准的经纬度（EPSG:{code}）。")
    return without_kept_measures(project(features, CRS.from_epsg(code)))


def _in_wgs84(features: Features, label: str) -> Features:
    if features.crs is None:
        cause = f"{label} 只能存 WGS84 经纬度，而「{features.name}」没有坐标系，无法换算。"
        raise FishBoneError("missing_crs", cause + "请先为它定义坐标系，或改存为 .dxf、.shp。")
    check_crs(features)
    projected = project(features, CRS.from_epsg(4326))
    if features.crs.is_geographic:
        return projected
    warn("crs_differs", f"{label} 只能存 WGS84 经纬度，已从 {crs_label(features.crs)} 换算。")
    return without_kept_measures(projected)


def _without_crs(features: Features, label: str) -> Features:
    if features.crs is not None:
        check_crs(features)
        degrees = "坐标是经纬度，在 CAD 里量不出米；要用米，请在导出时指定投影坐标系。" * features.crs.is_geographic
        warn("crs_dropped", f"{label} 不记录坐标系，交付时请说明它是 {crs_label(features.crs)}。{degrees}")
    return replace(features, crs=None)


def _with_types(features: Features, format: Format) -> Features:
    fields, table = [], features.table.copy(deep=False)
    as_text, dropped = [], []
    for field in features.fields:
        if field.type == "BIGINTEGER" and table[field.name].dropna().between(-(2**31), 2**31 - 1).all():
            field, table[field.name] = replace(field, type="LONG"), table[field.name].astype(DTYPES["LONG"])
        if field.type in (format.keeps.types or ()) or DTYPES[field.type] == "str":
            fields.append(field)
        elif field.type == "BLOB":
            dropped.append(field.name)
        else:
            table[field.name] = texts_of(features, field)
            table[field.name] = table[field.name].astype("str")
            fields.append(Field(field.name, "TEXT", alias=field.alias))
            as_text.append(field.name)
    if as_text:
        warn("stored_as_text", f"{format.label} 没有相应的字段类型，{listing(as_text, 50)} 已存为文本。")
    if dropped:
        warn("field_dropped", f"{format.label} 不能存二进制字段，{listing(dropped)} 未写入。需要时请改存到地理数据库。")
    return replace(features, fields=tuple(fields), table=table[[field.name for field in fields]])
