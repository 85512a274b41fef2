"""The field descriptors at the head of a `.gdbtable`. Each keeps its stored bytes, so none is ever re-encoded."""

import io
import struct
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from typing import Any, Self

NULLABLE, REQUIRED, EDITABLE = 1, 2, 4
_UTF8, _HAS_M, _HAS_Z = 1 << 8, 1 << 30, 1 << 31


class Kind(IntEnum):
    """Stored type codes, named like FishBone's field types."""

    SHORT = 0
    LONG = 1
    FLOAT = 2
    DOUBLE = 3
    TEXT = 4
    DATE = 5
    OID = 6
    GEOMETRY = 7
    BLOB = 8
    RASTER = 9
    GUID = 10
    GLOBALID = 11
    XML = 12
    BIGINTEGER = 13
    DATEONLY = 14
    TIMEONLY = 15
    TIMESTAMPOFFSET = 16


# Cells of the other kinds are a varint length and that many bytes.
_CELL_SIZES = {
    Kind.OID: 0,
    Kind.SHORT: 2,
    Kind.LONG: 4,
    Kind.FLOAT: 4,
    Kind.DOUBLE: 8,
    Kind.BIGINTEGER: 8,
    Kind.DATE: 8,
    Kind.DATEONLY: 8,
    Kind.TIMEONLY: 8,
    Kind.TIMESTAMPOFFSET: 10,
    Kind.GUID: 16,
    Kind.GLOBALID: 16,
}
_WITHOUT_DEFAULT = (Kind.OID, Kind.BLOB, Kind.GUID, Kind.GLOBALID, Kind.XML)


@dataclass(frozen=True)
class Space:
    """Where a geometry column's shapes lie, and the lattice that their coordinates snap to."""

    wkt: str
    lattice: dict[str, float]  # under the names of GDAL's layer options: XORIGIN, XYSCALE…
    extent: tuple[float, ...]  # xmin, ymin, xmax, ymax, then the ranges of Z and M if the table has them
    grids: tuple[float, ...]  # cell sizes of the spatial index

    def tail(self) -> bytes:
        return struct.pack(f"<{len(self.extent)}dxI{len(self.grids)}d", *self.extent, len(self.grids), *self.grids)


@dataclass(frozen=True)
class Column:
    name: str
    alias: str
    kind: Kind
    details: bytes  # all that is stored after the type code
    flags: int
    cell_size: int | None
    length: int = 0
    default: bytes = b""
    space: Space | None = None

    @classmethod
    def new(cls, name: str, alias: str, kind: Kind, length: int, nullable: bool) -> Self:
        flags = EDITABLE | (NULLABLE if nullable else 0)
        size = _CELL_SIZES.get(kind)
        if kind == Kind.TEXT:
            details = struct.pack("<IBx", length, flags)
        elif kind in _WITHOUT_DEFAULT:
            details = bytes([38 if kind == Kind.GUID else 0, flags])
        else:
            details = bytes([_CELL_SIZES[kind], flags, 0])
        return cls(name, alias, kind, details, flags, size, length)

    @property
    def nullable(self) -> bool:
        return bool(self.flags & NULLABLE)

    def with_space(self, space: Space) -> Self:
        """This geometry column with another extent or other index grids, of the same number."""
        tail = space.tail()
        return replace(self, space=space, details=self.details[: -len(tail)] + tail)

    def with_wkt(self, wkt: str) -> Self:
        """This geometry column in another coordinate system, on the same lattice."""
        assert self.space is not None
        raw, (old_size,) = wkt.encode("utf-16-le"), struct.unpack_from("<H", self.details, 2)
        details = self.details[:2] + struct.pack("<H", len(raw)) + raw + self.details[4 + old_size :]
        return replace(self, space=replace(self.space, wkt=wkt), details=details)

    def to_bytes(self) -> bytes:
        return _pack_name(self.name) + _pack_name(self.alias) + bytes([self.kind]) + self.details


@dataclass(frozen=True)
class Layout:
    version: int
    flags: int
    columns: tuple[Column, ...]
    padding: bytes

    @classmethod
    @lru_cache(maxsize=64)  # the system tables' are wanted several times in every call
    def parse(cls, raw: bytes) -> Self:
        stream = Stream(raw)
        version, flags, count = stream.unpack("IIH")
        columns = tuple(_read_column(stream, flags) for _ in range(count))
        return cls(version, flags, columns, stream.read())

    @property
    def encoding(self) -> str:
        return "utf-8" if self.flags & _UTF8 else "utf-16-le"

    @property
    def shape_type(self) -> int:
        return self.flags & 0xFF

    @property
    def has_z(self) -> bool:
        return bool(self.flags & _HAS_Z)

    @property
    def has_m(self) -> bool:
        return bool(self.flags & _HAS_M)

    @property
    def shape(self) -> Column | None:
        return next((column for column in self.columns if column.kind == Kind.GEOMETRY), None)

    def find(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name.casefold() == name.casefold()), None)

    def __getitem__(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise KeyError(name)

    def replacing(self, name: str, new: Column) -> Self:
        return replace(self, columns=tuple(new if column.name == name else column for column in self.columns))

    def to_bytes(self) -> bytes:
        head = struct.pack("<IIH", self.version, self.flags, len(self.columns))
        return head + b"".join(column.to_bytes() for column in self.columns) + self.padding


class Stream(io.BytesIO):
    """Little-endian values, one after another. Running out of bytes raises struct.error."""

    def unpack(self, codes: str) -> tuple[Any, ...]:
        return struct.unpack("<" + codes, self.read(struct.calcsize("<" + codes)))

    def text(self, count_code: str, bytes_per_count: int = 2) -> str:
        (count,) = self.unpack(count_code)
        if count > 0xFFFF:
            raise ValueError("a name is too long")
        return self.unpack(f"{count * bytes_per_count}s")[0].decode("utf-16-le", "surrogatepass")

    def varint(self) -> int:
        value = shift = 0
        while (byte := self.unpack("B")[0]) & 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift


def _pack_name(name: str) -> bytes:
    raw = name.encode("utf-16-le", "surrogatepass")
    return bytes([len(raw) // 2]) + raw


def _read_column(stream: Stream, table_flags: int) -> Column:
    name, alias, kind = stream.text("B"), stream.text("B"), Kind(stream.unpack("B")[0])
    start = stream.tell()
    width, flags = stream.unpack("IB" if kind == Kind.TEXT else "BB")
    cell_size, default, space = _CELL_SIZES.get(kind), b"", None
    if kind == Kind.GEOMETRY:
        space = _read_space(stream, table_flags)
    elif kind == Kind.RASTER:
        stream.text("B")
        _read_reference(stream)
        is_managed = stream.unpack("B")[0] == 1
        cell_size = 4 if is_managed else None
    elif kind not in _WITHOUT_DEFAULT:
        size = stream.varint()
        default = stream.read(size) if flags & EDITABLE else b""
    details = stream.getvalue()[start : stream.tell()]
    return Column(name, alias, kind, details, flags, cell_size, width if kind == Kind.TEXT else 0, default, space)


def _read_reference(stream: Stream) -> tuple[str, dict[str, float]]:
    wkt = stream.text("H", bytes_per_count=1)
    (present,) = stream.unpack("B")
    axes = [axis for axis, bit in (("M", 2), ("Z", 4)) if present & bit]
    names = ["XORIGIN", "YORIGIN", "XYSCALE", *(axis + part for axis in axes for part in ("ORIGIN", "SCALE"))]
    names += [axis + "TOLERANCE" for axis in ("XY", *axes)]
    return wkt, dict(zip(names, stream.unpack(f"{len(names)}d"), strict=True)) if present else {}


def _read_space(stream: Stream, table_flags: int) -> Space:
    wkt, lattice = _read_reference(stream)
    extent = stream.unpack(f"{4 + 2 * (table_flags & (_HAS_Z | _HAS_M)).bit_count()}d")
    (count,) = stream.unpack("xI")
    return Space(wkt, lattice, extent, stream.unpack(f"{count}d"))
