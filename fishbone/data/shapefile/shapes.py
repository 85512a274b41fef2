"""The .shp and .shx as records of bytes. GDAL encodes new shapes; stored ones are only ever copied."""

import struct
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyogrio.raw
import shapely
from shapely import GeometryType

from fishbone.data.shapefile.dbf import check_file_size
from fishbone.data.shapefile.files import HEADER_BYTES, sidecar
from fishbone.errors import FishBoneError

# A shape type is one of these, plus 10 with Z (and M) or plus 20 with M alone.
SHAPE_TYPES = {"point": 1, "line": 3, "polygon": 5, "multipoint": 8}
_GDAL_NAMES = {1: "POINT", 3: "ARC", 5: "POLYGON", 8: "MULTIPOINT"}
_ACCEPTED = {
    1: (GeometryType.POINT,),
    3: (GeometryType.LINESTRING, GeometryType.MULTILINESTRING),
    5: (GeometryType.POLYGON, GeometryType.MULTIPOLYGON),
    8: (GeometryType.POINT, GeometryType.MULTIPOINT),
}


@dataclass
class Shapes:
    header: bytes
    records: list[bytes]  # without their number and length

    @classmethod
    def read(cls, shp: Path) -> Self:
        content, index = shp.read_bytes(), sidecar(shp, ".shx").read_bytes()
        count = (2 * int.from_bytes(index[24:28], "big") - HEADER_BYTES) // 8
        entries = 2 * np.frombuffer(index, ">u4", 2 * count, HEADER_BYTES).astype(np.int64).reshape(-1, 2)
        if (entries.sum(axis=1) + 8 > len(content)).any() or entries[:, 1].sum() > len(content):
            raise FishBoneError("bad_file", f"「{shp.name}」与它的 .shx 文件对不上。请重新拷贝完整的一套文件后重试。")
        return cls(content[:HEADER_BYTES], [content[start + 8 : start + 8 + size] for start, size in entries.tolist()])

    @classmethod
    def encode(cls, shapes: np.ndarray, shape_type: int, dimensions: str) -> Self:
        """`dimensions` is "", "Z", "M" or "ZM"."""
        wkb = shapely.to_wkb(_conform(shapes, shape_type % 10), flavor="iso")
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            shp = Path(folder) / "shapes.shp"
            options = {"SHPT": _GDAL_NAMES[shape_type % 10] + dimensions}
            pyogrio.raw.write(shp, wkb, [], [], geometry_type="Unknown", layer_options=options)
            return cls.read(shp)

    def extend(self, other: Self) -> None:
        """Add the other's records, and stretch the Z and M ranges over them."""
        ours, theirs = (struct.unpack_from("<4d", shapes.header, 68) for shapes in (self, other))
        if not self._boxes():
            ours = theirs
        elif other._boxes():
            ours = tuple(pick(a, b) for pick, a, b in zip((min, max, min, max), ours, theirs, strict=True))
        self.header = self.header[:68] + struct.pack("<4d", *ours)
        self.records += other.records

    def write(self, shp: Path) -> None:
        words = np.array([len(record) // 2 for record in self.records], dtype=np.int64)
        size = HEADER_BYTES + 2 * int((words + 4).sum())
        check_file_size(shp, size)
        offsets = HEADER_BYTES // 2 + np.cumsum(words + 4) - (words + 4)
        extent = self._extent()
        with shp.open("wb") as file:
            file.write(self._header(size, extent))
            for number, record in enumerate(self.records, 1):
                file.write(struct.pack(">ii", number, len(record) // 2) + record)
        index = np.column_stack([offsets, words]).astype(">i4").tobytes()
        sidecar(shp, ".shx").write_bytes(self._header(HEADER_BYTES + len(index), extent) + index)

    def _header(self, size: int, extent: bytes) -> bytes:
        return self.header[:24] + struct.pack(">i", size // 2) + self.header[28:36] + extent + self.header[68:]

    def _boxes(self) -> bytes:
        """Four doubles for each record that is not a null shape."""
        drawn = (record for record in self.records if len(record) >= 20 and record[0])
        return b"".join(record[4:20] * 2 if record[0] in (1, 11, 21) else record[4:36] for record in drawn)

    def _extent(self) -> bytes:
        boxes = np.frombuffer(self._boxes(), "<f8").reshape(-1, 4)
        if not len(boxes):
            return bytes(32)
        return struct.pack("<4d", *np.fmin.reduce(boxes[:, :2]), *np.fmax.reduce(boxes[:, 2:]))


def stored_type(shp: Path) -> int:
    with shp.open("rb") as file:
        return int.from_bytes(file.read(36)[32:], "little")


def _conform(shapes: np.ndarray, shape_type: int) -> np.ndarray:
    shapes = np.where(shapely.is_empty(shapes), np.array(None), shapes)
    types = shapely.get_type_id(shapes)
    strays = np.flatnonzero(~np.isin(types, (GeometryType.MISSING, *_ACCEPTED[shape_type])))
    if len(strays):
        cause = f"一个 Shapefile 只能存一种图形，有 {len(strays)} 个图形（如 {shapes[strays[0]].geom_type}）与之不符。"
        raise FishBoneError("unsupported", cause + "请按点、线、面分开保存，或改存为 GeoPackage。")
    if shape_type == SHAPE_TYPES["multipoint"] and (single := types == GeometryType.POINT).any():
        shapes[single] = shapely.multipoints(shapes[single].reshape(-1, 1))
    return shapes
