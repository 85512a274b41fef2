"""A new shapefile that ArcGIS reads whole."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from fishbone.data.shapefile import cells
from fishbone.data.shapefile.dbf import NAME_BYTES, Table, check_field_count, short_names
from fishbone.data.shapefile.files import sidecar
from fishbone.data.shapefile.schema import GBK_LANGUAGE
from fishbone.data.shapefile.shapes import SHAPE_TYPES, Shapes
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.crs_names import esri_wkt
from fishbone.geo.features import GEOMETRY_LABELS, Features
from fishbone.geo.fields import INTEGERS, Field

_DEFAULT_TEXT_BYTES = 80


def write_shapefile(path: Path, features: Features, dimensions: str = "") -> dict[str, str]:
    """Write into an empty folder. Returns the new name of each field whose name had to change."""
    if features.geometry not in SHAPE_TYPES:
        cause = f"「{features.name}」是{GEOMETRY_LABELS[features.geometry]}，而一个 Shapefile 须是点、线、面中的一种。"
        raise FishBoneError("unsupported", cause + "请改存为 GeoPackage（.gpkg）。")
    columns = _storable(features)
    check_field_count(len(columns))
    encoding = "GBK" if all(_fits_gbk(field, values) for field, values in columns.items()) else "UTF-8"
    names = short_names((field.name for field in columns), encoding)
    shortened = {old: new for old, new in names.items() if old != new}
    if changed := [f"{old} → {new}" for old, new in shortened.items()]:
        warn("names_shortened", f"Shapefile 的字段名最长 {NAME_BYTES} 字节，已改名：{listing(changed, len(changed))}。")
    table = _table(columns, names, encoding, len(features))
    set_crs(path, features.crs)
    _shapes(features, dimensions).write(path)
    table.write(path.with_suffix(".dbf"))
    write_cpg(path, encoding)
    return shortened


def set_crs(shp: Path, crs: CRS | None) -> None:
    sidecar(shp, ".qpj").unlink(missing_ok=True)  # older versions of QGIS believe it before the .prj
    if crs is None:
        sidecar(shp, ".prj").unlink(missing_ok=True)
    else:
        sidecar(shp, ".prj").write_text(esri_wkt(crs), encoding="utf-8")


def write_cpg(shp: Path, encoding: str) -> None:
    sidecar(shp, ".cpg").write_text("936" if encoding == "GBK" else encoding, encoding="ascii")


def _storable(features: Features) -> dict[Field, pd.Series]:
    """The columns in types that a .dbf has."""
    columns = {}
    for field in features.fields:
        values = features.table[field.name]
        if field.type == "BLOB":
            warn("field_dropped", f"Shapefile 不能存二进制字段，「{field.name}」未写入。需要它时请改存到地理数据库。")
            continue
        if field.type == "DATE" and cells.has_time_of_day(values):
            warn("stored_as_text", f"Shapefile 的日期不能带时分秒，「{field.name}」已存为文本。")
            field, values = Field(field.name, "TEXT", 23), values.astype("str")
        elif field.type in INTEGERS and _has_too_many_digits(values):
            warn("stored_as_text", f"Shapefile 存不下这么长的整数，「{field.name}」已存为文本。")
            field, values = Field(field.name, "TEXT", 20), values.astype("str")
        columns[field] = values
    return columns


def _has_too_many_digits(values: pd.Series) -> bool:
    # ArcGIS reads a wide integer as a double, which is exact up to 2**53.
    return not values.dropna().astype("int64").between(-(2**53), 2**53).all()


def _fits_gbk(field: Field, values: pd.Series) -> bool:
    texts = values.dropna().tolist() if values.dtype == "str" else []
    try:
        "".join([field.name, *texts]).encode("gbk")
    except UnicodeEncodeError:
        return False
    return True


def _table(columns: dict[Field, pd.Series], names: dict[str, str], encoding: str, rows: int) -> Table:
    table = Table.new(rows, GBK_LANGUAGE if encoding == "GBK" else 0)
    # A .dbf needs a field.
    for field, values in (columns or {Field("Id", "LONG"): pd.Series(np.arange(rows))}).items():
        name = names.get(field.name, field.name).encode(encoding)
        column = cells.new_column(name, replace(field, length=field.length or _DEFAULT_TEXT_BYTES))
        column, encoded = cells.encode(column, field.name, values, encoding)
        table.columns.append(column)
        table.cells.append(encoded)
    return table


def _shapes(features: Features, declared: str) -> Shapes:
    found = "Z" * bool(shapely.has_z(features.shapes).any()) + "M" * bool(shapely.has_m(features.shapes).any())
    geometry = features.geometry
    if geometry == "point" and (shapely.get_type_id(features.shapes) == shapely.GeometryType.MULTIPOINT).any():
        geometry = "multipoint"
    return Shapes.encode(features.shapes, SHAPE_TYPES[geometry], declared or found)
