"""A table's indexes, listed in its `.gdbindexes`. A stale index gives wrong query results, so they are made anew."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fishbone.data.filegdb import grid
from fishbone.data.filegdb.btree import write_tree
from fishbone.data.filegdb.catalog import WORK_ON_A_COPY
from fishbone.data.filegdb.columns import Column, Kind, Stream
from fishbone.data.filegdb.rows import buffers, sizes_of
from fishbone.data.filegdb.table import Table
from fishbone.data.filegdb.values import NUMBER_DTYPES, decode
from fishbone.errors import FishBoneError, warn

_KEY_CHARACTERS = 80
_KEY_DTYPES = NUMBER_DTYPES | dict.fromkeys((Kind.DATE, Kind.DATEONLY, Kind.TIMEONLY), "<f8")
_TEXT_KINDS = (Kind.TEXT, Kind.GUID, Kind.GLOBALID)
_LOWER = re.compile(r"LOWER\((.*)\)", re.IGNORECASE)


@dataclass(frozen=True)
class Index:
    name: str
    flags: bytes
    terms: tuple[tuple[str, int], ...]  # a field's name or LOWER(name), and the flags stored with it

    def uses(self, names: Sequence[str]) -> bool:
        return bool({_field_of(term).casefold() for term, _ in self.terms} & {name.casefold() for name in names})


def listed(table: Table) -> list[Index]:
    path = table.sibling("gdbindexes")
    if not path.exists():
        return []
    stream = Stream(path.read_bytes())
    try:
        found = [_read_index(stream) for _ in range(stream.unpack("I")[0])]
        if any(re.search(r"[/\\\0]", index.name) for index in found):
            raise ValueError("an index's name is part of a file name")
    except (struct.error, ValueError) as error:
        message = f"「{path.parent.name}」的索引目录 {path.name} 已损坏或是旧版格式，修改后无法更新索引。"
        raise FishBoneError("unsupported", message + WORK_ON_A_COPY) from error
    return found


def rebuild(table: Table, names: Sequence[str] | None = None) -> None:
    """Bring up to date the indexes on these fields, or all of them."""
    lost = []
    for index in listed(table):
        if names is not None and not index.uses(names):
            continue
        term = index.terms[0][0]
        column = table.layout.find(_field_of(term)) if len(index.terms) == 1 else None
        if column and column.space and column.space.grids:
            grid.rebuild(table, column, column.space)
        elif column and column.kind in _TEXT_KINDS:
            _write_texts(table, index, column, lower=bool(_LOWER.fullmatch(term)))
        elif column and (column.kind in _KEY_DTYPES or column.kind == Kind.TIMESTAMPOFFSET):
            _write_numbers(table, index, column)
        elif not column or column.kind not in (Kind.OID, Kind.GEOMETRY):
            lost.append(index)
    _remove(table, lost)
    for index in lost:
        warn("index_dropped", f"索引「{index.name}」无法自动更新，已去掉。数据不受影响；需要时可在 ArcGIS 中重建。")


def forget_fields(table: Table, names: Sequence[str]) -> None:
    _remove(table, [index for index in listed(table) if index.uses(names)])


def rename_field(table: Table, name: str, new_name: str) -> None:
    def renamed(term: str) -> str:
        if _field_of(term).casefold() != name.casefold():
            return term
        return f"LOWER({new_name})" if _LOWER.fullmatch(term) else new_name

    old = listed(table)
    new = [replace(index, terms=tuple((renamed(term), flags) for term, flags in index.terms)) for index in old]
    if new != old:
        _write_list(table, new)


def _write_numbers(table: Table, index: Index, column: Column) -> None:
    ids, stored = [np.empty(0, np.int64)], []
    for block_ids, cells in table.cells():
        data, bounds = buffers(cells[column.name])
        ids.append(block_ids[sizes_of(cells[column.name]) > 0])
        stored.append(data[bounds[0] : bounds[-1]].tobytes())
    if column.kind == Kind.TIMESTAMPOFFSET:
        moments = np.frombuffer(b"".join(stored), [("days", "<f8"), ("minutes", "<i2")])
        keys = moments["days"] - moments["minutes"] / 1440
    else:
        keys = np.frombuffer(b"".join(stored), _KEY_DTYPES[column.kind])
    order = np.argsort(keys, kind="stable")
    key_type = 0x40 if keys.dtype.kind == "i" else 0x60
    write_tree(table.sibling(f"{index.name}.atx"), keys[order], np.concatenate(ids)[order], key_type)


def _write_texts(table: Table, index: Index, column: Column, lower: bool) -> None:
    is_text = column.kind == Kind.TEXT
    encoding, unit = ("utf-16-be", "u2") if is_text else ("ascii", "u1")
    count = min(column.length or _KEY_CHARACTERS, _KEY_CHARACTERS) if is_text else 38
    width = count * np.dtype(unit).itemsize
    ids, stored = [], bytearray()
    for block_ids, cells in table.cells():
        for row, cell in zip(block_ids.tolist(), cells[column.name].to_pylist(), strict=True):
            if cell:
                text = decode(cell, column.kind, table.layout.encoding)
                ids.append(row)
                stored += (text.lower() if lower else text).ljust(count).encode(encoding)[:width]
    # Big-endian bytes sort as their characters do.
    order = np.argsort(np.frombuffer(stored, f"S{width}"), kind="stable")
    keys = np.frombuffer(stored, f">{unit}").reshape(len(ids), count)[order].astype(f"<{unit}")
    write_tree(table.sibling(f"{index.name}.atx"), keys, np.array(ids, np.int64)[order], 0x20 if is_text else 0)


def _field_of(term: str) -> str:
    return match[1] if (match := _LOWER.fullmatch(term)) else term


def _read_index(stream: Stream) -> Index:
    name, (flags, count) = stream.text("I"), stream.unpack("8sI")
    if not count:
        raise ValueError("an index has no field")
    return Index(name, flags, tuple((stream.text("I"), stream.unpack("H")[0]) for _ in range(count)))


def _remove(table: Table, unwanted: Sequence[Index]) -> None:
    if unwanted:
        _write_list(table, [index for index in listed(table) if index not in unwanted])
    for index in unwanted:
        table.sibling(f"{index.name}.atx").unlink(missing_ok=True)


def _write_list(table: Table, found: Sequence[Index]) -> None:
    def text(value: str) -> bytes:
        raw = value.encode("utf-16-le", "surrogatepass")
        return struct.pack("<I", len(raw) // 2) + raw

    parts = [struct.pack("<I", len(found))]
    for index in found:
        parts += [text(index.name), index.flags, struct.pack("<I", len(index.terms))]
        parts += [text(term) + struct.pack("<H", flags) for term, flags in index.terms]
    table.sibling("gdbindexes").write_bytes(b"".join(parts))
