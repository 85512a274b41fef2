"""The entities of a drawing's model space as rows, with its blocks expanded."""

import io
import logging
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import ezdxf
import shapely
from ezdxf.filemanagement import read, readfile
from shapely.errors import GEOSException

from fishbone.data.formats.dxf.outline import (
    BINARY_START,
    CASS,
    XREF,
    damaged,
    drawing_text,
    external,
    member_name,
    unescaped,
)
from fishbone.data.formats.dxf.shapes import shape_of
from fishbone.data.formats.dxf.write import APP, HOLE, LABEL, LINE
from fishbone.data.formats.text import Record, check_size
from fishbone.errors import FishBoneError
from fishbone.progress import tracked

logging.getLogger("ezdxf").addHandler(logging.NullHandler())  # or its English remarks reach the terminal

MAX_EXPANDED = 1_000_000
_MAX_NESTING = 30
_DAMAGE = (ezdxf.DXFError, ValueError, TypeError, LookupError, ArithmeticError, AttributeError, StopIteration)
ALIASES = {
    "Layer": "图层",
    "Entity": "实体类型",
    "Handle": "句柄",
    "Text": "注记",
    "Block": "块名",
    "Code": "编码",
    "XData": "扩展数据",
    "Elevation": "标高",
}


@dataclass
class Row:
    record: Record
    parts: list[shapely.Geometry]  # none if its shape could not be made
    is_label: bool = False  # that FishBone wrote beside a feature


@dataclass
class Drawing:
    unit: int
    rows: list[Row] = field(default_factory=list)
    skipped: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by layer and kind


def read_drawing(path: Path) -> Drawing:
    stat = path.stat()
    check_size(path.name, stat.st_size)
    return _parsed(path, stat.st_size, stat.st_mtime_ns, stat.st_ino)


@lru_cache(maxsize=1)  # the layers of one drawing are mostly opened in turn
def _parsed(path: Path, *_version: int) -> Drawing:
    with path.open("rb") as file:
        is_binary = file.read(len(BINARY_START)) == BINARY_START
    try:
        document = readfile(path) if is_binary else read(io.StringIO(drawing_text(path)))
        for block in document.blocks:
            if block.block is not None and block.block.dxf.flags & XREF:
                raise external(path, block.block.dxf.xref_path or block.name)
        entities = list(document.modelspace())
        if _expanded_count(path, entities, {}, 0) > len(entities) + MAX_EXPANDED:
            cause = f"「{path.name}」的块分解后超过 {MAX_EXPANDED // 10000} 万个实体。"
            raise FishBoneError("too_large", cause + "请在 CAD 里只把要用的图层另存为 DXF。")
        drawing = Drawing(document.header.get("$INSUNITS", 0))
        groups: dict[str, Row] = {}
        for entity in tracked(entities, "正在读 DXF"):
            for one, record in _leaves(entity, {"Layer": "0", "Handle": entity.dxf.handle}, drawing):
                _add(drawing, one, record, groups)
    except (*_DAMAGE, struct.error) as error:
        raise damaged(path) from error
    return drawing


def _is_expanded(entity: Any) -> bool:
    """A block with attributes or a CASS code is a symbol, and stands for one point."""
    if entity.dxftype() != "INSERT" or entity.attribs or entity.has_xdata(CASS):
        return False
    return bool(len(entity.block() or ()))


def _expanded_count(path: Path, entities: Any, known: dict[str, int], depth: int) -> int:
    if depth > _MAX_NESTING:
        raise FishBoneError("bad_file", f"「{path.name}」的块引用了自己，或套得太深。请在 CAD 里修复后另存为 DXF。")
    count = 0
    for entity in entities:
        if _is_expanded(entity):
            if entity.dxf.name not in known:
                known[entity.dxf.name] = _expanded_count(path, entity.block(), known, depth + 1)
            count += known[entity.dxf.name] * entity.mcount
        else:
            count += 1
    return count


def _leaves(entity: Any, outer: Record, drawing: Drawing) -> Iterator[tuple[Any, Record]]:
    """The entity, or what its block holds, each with its layer, and the handle and name of the outermost block."""
    layer = member_name(entity.dxf.get("layer", "0") if entity.dxf.is_supported("layer") else _foreign_layer(entity))
    record = outer if layer == "0" else outer | {"Layer": layer}
    if entity.dxftype() == "INSERT":
        record = {"Block": unescaped(entity.dxf.name)} | record
    if not _is_expanded(entity):
        yield entity, record
        return

    def note_skipped(inner: Any, _reason: str) -> None:
        drawing.skipped[record["Layer"].casefold()][inner.dxftype()] += 1

    for copy in entity.multi_insert() if entity.mcount > 1 else [entity]:
        for inner in copy.virtual_entities(skipped_entity_callback=note_skipped):
            yield from _leaves(inner, record, drawing)


def _foreign_layer(entity: Any) -> str:
    """Of an entity that only a CAD plug-in understands."""
    return str(entity.graphic_properties().get("layer", "0"))


def _add(drawing: Drawing, entity: Any, record: Record, groups: dict[str, Row]) -> None:
    role, group, *_ = *_xdata(entity, APP), "", ""
    try:
        if (shape := shape_of(entity, stays_a_line=role == LINE)) is None:
            drawing.skipped[record["Layer"].casefold()][entity.dxftype()] += 1
            return
        parts = [shape]
    except (*_DAMAGE, GEOSException):
        parts = []
    row = Row(record | _attributes(entity, parts), parts, role == LABEL)
    # The pieces that FishBone wrote for one feature point at the first of them.
    first = groups.setdefault(f"{group}/{record['Layer']}", row) if group.strip("0") and "Block" not in record else row
    if first is row or not first.parts or not parts:
        drawing.rows.append(row)
    elif role == HOLE and _is_hole(parts[0], first.parts[-1]):
        first.parts[-1] = shapely.Polygon(first.parts[-1].exterior, [*first.parts[-1].interiors, parts[0].exterior])
    else:
        first.parts += parts


def _is_hole(ring: shapely.Geometry, shell: shapely.Geometry) -> bool:
    """It may have been moved in CAD since."""
    return ring.geom_type == shell.geom_type == "Polygon" and shell.envelope.covers(ring.envelope)


def _xdata(entity: Any, app: str) -> list[str]:
    return [unescaped(str(tag.value)) for tag in entity.get_xdata(app)] if entity.has_xdata(app) else []


def _attributes(entity: Any, parts: list[shapely.Geometry]) -> Record:
    kind = entity.dxftype()
    record = {"Entity": kind}
    if kind in ("TEXT", "MTEXT"):
        record["Text"] = unescaped(entity.plain_text())
    for attribute in entity.attribs if kind == "INSERT" else ():
        tag = unescaped(attribute.dxf.tag)
        record[tag + "_1" * (tag in ALIASES)] = unescaped(attribute.dxf.text)
    if cass := _xdata(entity, CASS):
        record |= {"Code": cass[0]} | ({"XData": "；".join(cass[1:])} if cass[1:] else {})
    heights = shapely.get_coordinates(parts, include_z=True)[:, 2]
    if len(heights) and heights[0] and (heights == heights[0]).all():
        record["Elevation"] = repr(float(heights[0]))
    return record
