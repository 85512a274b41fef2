"""The .dbf table as bytes, so that what is not changed stays as it was."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from fishbone.errors import FishBoneError

NAME_BYTES = 10
MAX_FIELDS = 255
MAX_FILE_BYTES = 2**31 - 1  # ArcGIS opens no larger part
SPACE = ord(" ")
_END_OF_FIELDS = b"\r"


@dataclass(frozen=True)
class Column:
    """A 32-byte field descriptor."""

    raw: bytes

    @classmethod
    def new(cls, name: bytes, kind: str, width: int, decimals: int = 0) -> Self:
        return cls(struct.pack("<11sc4xBB14x", name, kind.encode("ascii"), width, decimals))

    @property
    def name(self) -> bytes:
        return self.raw[:11].partition(b"\0")[0].rstrip(b" ")

    @property
    def kind(self) -> str:
        """C text, N or F number, D date, L logical."""
        return chr(self.raw[11])

    @property
    def width(self) -> int:
        return self.raw[16]

    @property
    def decimals(self) -> int:
        return self.raw[17]

    def nulls(self, rows: int) -> np.ndarray:
        return np.full((rows, self.width), ord("?") if self.kind == "L" else SPACE, np.uint8)

    def renamed(self, name: bytes) -> Self:
        return replace(self, raw=name.ljust(11, b"\0") + self.raw[11:])

    def widened(self, width: int) -> Self:
        return replace(self, raw=self.raw[:16] + bytes([width]) + self.raw[17:])


@dataclass(frozen=True)
class Header:
    raw: bytes
    columns: tuple[Column, ...]
    count: int
    record_size: int

    @property
    def size(self) -> int:
        return len(self.raw)

    @property
    def language(self) -> int:
        return self.raw[29]

    def spans(self) -> list[slice]:
        """Where each column lies in a record, whose first byte is the deleted flag."""
        ends = 1 + np.cumsum([column.width for column in self.columns], dtype=int)
        return [slice(end - column.width, end) for column, end in zip(self.columns, ends, strict=True)]


def read_header(dbf: Path) -> Header:
    with dbf.open("rb") as file:
        raw = file.read(32)
        rows, size, record_size = struct.unpack_from("<IHH", raw.ljust(32, b"\0"), 4)
        raw += file.read(max(size - 32, 0))
    columns = []
    for start in range(32, len(raw) - 31, 32):
        if raw.startswith(_END_OF_FIELDS, start):
            break
        columns.append(Column(raw[start : start + 32]))
    if len(raw) != size or size < 32 or record_size < 1 + sum(column.width for column in columns):
        raise FishBoneError("bad_file", f"属性表「{dbf.name}」的文件头不完整或已损坏。请重新拷贝这个文件后重试。")
    return Header(raw, tuple(columns), rows, record_size)


@dataclass
class Table:
    """A whole table. `flags`, `slack` and each of `cells` are byte matrices with one row per record."""

    start: bytes  # the 32 bytes before the descriptors
    columns: list[Column]
    padding: bytes  # between the descriptors and the first record
    flags: np.ndarray
    cells: list[np.ndarray]
    slack: np.ndarray  # what some programs leave after a record's last cell
    end: bytes

    @classmethod
    def new(cls, rows: int, language: int) -> Self:
        today = date.today()
        start = struct.pack("<4B25xB2x", 3, today.year - 1900, today.month, today.day, language)
        return cls(start, [], _END_OF_FIELDS, blanks(rows, 1), [], blanks(rows, 0), b"\x1a")

    @classmethod
    def read(cls, dbf: Path) -> Self:
        header = read_header(dbf)
        with dbf.open("rb") as file:
            file.seek(header.size)
            body, end = file.read(header.count * header.record_size), file.read()
        records = np.frombuffer(body, np.uint8).reshape(header.count, header.record_size)
        cells = [records[:, span] for span in header.spans()]
        slack = records[:, 1 + sum(column.width for column in header.columns) :]
        padding = header.raw[32 * (1 + len(cells)) :]
        return cls(header.raw[:32], list(header.columns), padding, records[:, :1], cells, slack, end)

    def __len__(self) -> int:
        return len(self.flags)

    def keep(self, rows: np.ndarray) -> None:
        self.flags, self.slack = self.flags[rows], self.slack[rows]
        self.cells = [cells[rows] for cells in self.cells]

    def grow(self, rows: int) -> None:
        """Add records of nulls at the end."""
        self.flags, self.slack = (np.vstack([old, blanks(rows, old.shape[1])]) for old in (self.flags, self.slack))
        self.cells = [
            np.vstack([old, column.nulls(rows)]) for column, old in zip(self.columns, self.cells, strict=True)
        ]

    def write(self, dbf: Path) -> None:
        blocks = [self.flags, *self.cells, self.slack]
        record_size = sum(block.shape[1] for block in blocks)
        descriptors = b"".join(column.raw for column in self.columns) + self.padding
        check_file_size(dbf, 32 + len(descriptors) + len(self) * record_size)
        sizes = struct.pack("<IHH", len(self), 32 + len(descriptors), record_size)
        with dbf.open("wb") as file:
            file.write(self.start[:4] + sizes + self.start[12:] + descriptors)
            file.write(np.ascontiguousarray(np.hstack(blocks)).ravel().data)
            file.write(self.end)


def blanks(rows: int, width: int) -> np.ndarray:
    return np.full((rows, width), SPACE, np.uint8)


def check_file_size(part: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FishBoneError("too_large", f"「{part.name}」将超过 Shapefile 的 2 GB 上限。请改存到地理数据库（.gdb）。")


def check_field_count(fields: int) -> None:
    if fields > MAX_FIELDS:
        cause = f"Shapefile 最多有 {MAX_FIELDS} 个字段，这里需要 {fields} 个。"
        raise FishBoneError("too_large", cause + "请减少字段，或改存到地理数据库（.gdb）。")


def short_names(names: Iterable[str], encoding: str) -> dict[str, str]:
    """Each name as a .dbf can hold it, distinct in any letter case. Names that fit already have first pick."""
    names = list(names)
    written: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(names, key=lambda name: _cut(name, NAME_BYTES, encoding) != name):
        suffixes = (f"_{number}" if number else "" for number in count())
        candidates = (_cut(name, NAME_BYTES - len(suffix), encoding) + suffix for suffix in suffixes)
        written[name] = next(candidate for candidate in candidates if candidate.casefold() not in taken)
        taken.add(written[name].casefold())
    return {name: written[name] for name in names}


def _cut(name: str, size: int, encoding: str) -> str:
    printable = "".join(letter if letter.isprintable() else "_" for letter in name[: 2 * NAME_BYTES])
    return printable.encode(encoding, "ignore")[:size].decode(encoding, "ignore").strip() or "F"
