"""What the formats that are text have in common: their limit, safe XML, and attributes that arrive as text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from fishbone import storage
from fishbone.data.source import geometry_of
from fishbone.data.tables.columns import typed_column
from fishbone.data.tables.grid import entities_refused
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.cells import as_text, parse_number, widen
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, free_name
from fishbone.geo.shapes import is_blank

MAX_BYTES = 2**30
LARGE_XML_BYTES = 5 * 2**20  # about a second's parsing
Record = dict[str, str]  # one row's attributes
_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAME_FIELD = re.compile(r"name|名称|点名|点号|.+名称|.*mc", re.IGNORECASE)
_TRUTHS = {"1": True, "true": True, "0": False, "false": False}


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise FishBoneError("too_large", f"「{name}」的内容超过 1 GB。请先转成地理数据库或 GeoPackage。")


def read_text(path: Path) -> str:
    check_size(path.name, path.stat().st_size)
    return storage.decode(path.read_bytes(), path.name)


def parse_xml(text: str, name: str, root: str) -> Element:
    """The tree, with tags stripped of their prefixes, which many programs fail to declare."""

    def refuse_entity(*_: object) -> None:
        raise entities_refused(name)

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.EntityDeclHandler = refuse_entity
    parser.StartElementHandler = lambda tag, attributes: builder.start(tag.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    problem = f"「{name}」不是 {root.upper()} 文件"
    try:
        parser.Parse(text.strip().rstrip("\0\x1a"), True)
    except expat.ExpatError as error:
        cause = f"{problem}，或者不完整（读到第 {error.lineno} 行出错）。"
        raise FishBoneError("bad_file", cause + "请核对扩展名，或重新导出。") from error
    tree = builder.close()
    if tree.tag != root:
        raise FishBoneError("bad_file", f"{problem}。请核对扩展名，或重新导出。")
    return tree


def xml_text(text: str) -> str:
    """Fit for an element or a quoted attribute."""
    return escape(_FORBIDDEN_IN_XML.sub("", text), {'"': "&quot;", "\r": "&#13;"})


def xml_type(field: Field) -> str:
    """KML's word for the field's type."""
    words = {"SHORT": "short", "LONG": "int", "FLOAT": "float", "DOUBLE": "double", "BOOLEAN": "bool"}
    return words.get(field.type, "string")


def texts_of(features: Features, field: Field) -> list[str | None]:
    values = features.table[field.name]
    values = pd.Series(widen(values.to_numpy())) if field.type == "FLOAT" else values
    return [None if is_null else as_text(one) for one, is_null in zip(values.tolist(), values.isna(), strict=True)]


def name_field(features: Features) -> Field | None:
    """The field that names the rows in a viewer."""
    named = [field for field in features.fields if _NAME_FIELD.fullmatch(field.name)]
    return min(named, key=lambda field: field.name.casefold() not in ("name", "名称"), default=None)


def from_records(
    name: str, records: Sequence[Record], types: Mapping[str, str], shapes: Sequence[object], crs: CRS | None
) -> Features:
    """Rows numbered from 0. `types` has KML's words for the declared columns; the rest are typed as in a table."""
    present = dict.fromkeys(key for record in records for key in record)
    if len(present) * len(records) > 10**8:
        raise FishBoneError("too_large", f"「{name}」有 {len(records)} 行、{len(present)} 个字段，太多了。请先拆分。")
    columns: dict[Field, object] = {}
    taken: set[str] = set()
    for key in {**types, **present}:
        label = key if key and key.casefold() not in taken else free_name(key or "字段", taken)
        taken.add(label.casefold())
        field, values = _typed(name, label, [record.get(key, "") for record in records], types.get(key))
        columns[field] = values
    features = Features.build(name, columns, shapes, crs=crs)
    held = features.shapes
    # Programs write a height of 0 where they have none.
    if not shapely.get_coordinates(held[shapely.has_z(held)], include_z=True)[:, 2].any():
        held = shapely.force_2d(held)
    geometry = "point" if is_blank(held).all() else geometry_of(held)
    return replace(features, table=features.table.reset_index(drop=True), shapes=held, geometry=geometry)


def _typed(table: str, name: str, cells: list[str], declared: str | None) -> tuple[Field, Sequence[object]]:
    if declared is None:
        return typed_column(table, name, [cell.strip() for cell in cells], range(1, len(cells) + 1))
    filled = {cell for cell in cells if cell.strip()}
    if declared == "bool" and all(cell.lower() in _TRUTHS for cell in filled):
        return Field(name, "BOOLEAN"), [_TRUTHS.get(cell.lower()) for cell in cells]
    numbers = {} if declared == "string" else {cell: parse_number(cell) for cell in filled}
    if declared == "string" or None in numbers.values():
        return Field(name, "TEXT"), [cell or None for cell in cells]
    is_whole = declared not in ("float", "double") and all(
        abs(n or 0) < 2**31 and n == int(n or 0) for n in numbers.values()
    )
    return Field(name, "LONG" if is_whole else "DOUBLE"), [numbers.get(cell) for cell in cells]


def warn_unread(name: str, rows: Sequence[int]) -> None:
    if rows:
        warn(
            "shapes_unread",
            f"「{name}」中编号为 {listing(rows)} 的图形无法读取（坐标有误或点数不足），已按空图形对待。",
        )


def finite(rows: Sequence[Sequence[object]] | np.ndarray) -> np.ndarray:
    """Coordinates as numbers; a ValueError if any is none."""
    points = np.array(rows, dtype=float)
    if not points.size or not np.isfinite(points).all():
        raise ValueError("not coordinates")
    return points
