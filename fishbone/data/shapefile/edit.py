"""Editing a shapefile as bytes: what is not changed is copied, never decoded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from fishbone.data.shapefile import cells, schema
from fishbone.data.shapefile.dbf import NAME_BYTES, Column, Table, blanks, check_field_count, short_names
from fishbone.data.shapefile.files import ATTRIBUTE_INDEXES, SPATIAL_INDEXES, check_whole, parts, sidecar
from fishbone.data.shapefile.shapes import SHAPE_TYPES, Shapes, stored_type
from fishbone.data.shapefile.write import write_cpg
from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

_USE_GDB = "请先导出到地理数据库（.gdb），再修改那一份。"
_MULTIPATCH = 31


def fit_field(shp: Path, field: Field) -> Field:
    """A new field as this shapefile will store it. A text length is in bytes."""
    return schema.column_field(field.name, _new_column(shp, field, schema.encoding(shp)))


class ShapefileEditor:
    """The `Editor` of a shapefile. Ids are positions from 0, so deleting rows renumbers those that follow."""

    def __init__(self, shp: Path) -> None:
        check_whole(shp)
        self._shp = shp
        self._dbf = sidecar(shp, ".dbf")
        self._encoding = schema.encoding(shp)

    def check_can(
        self, action: str, field_names: Sequence[str] = (), *, new_name: str | None = None, alias: str | None = None
    ) -> None:
        """Refuse now what the method called `action` would refuse for these fields. Nothing is written.

        `alter_field` without a field name asks about setting an alias alone.
        """
        schema.check_encoding(self._shp, self._encoding)
        fields = self._fields()
        stored = [field.name for field in fields]
        if twice := [name for name in field_names if stored.count(name) > 1]:
            raise FishBoneError("ambiguous", f"「{self._shp.name}」有多个字段都叫「{twice[0]}」。{_USE_GDB}")
        if alias or (action == "alter_field" and not field_names):
            raise FishBoneError("unsupported", f"Shapefile「{self._shp.name}」存不了字段别名。{_USE_GDB}")
        if new_name is not None:
            _name_bytes(self._shp, new_name, self._encoding)
        if "FID" in field_names and "FID" not in stored:
            raise FishBoneError("unsupported", "「FID」是 Shapefile 的行号，不能修改或删除。请改用别的字段。")
        if action in ("add_fields", "write_field"):
            new = [name for name in field_names if name not in stored]
            for name in new:
                _name_bytes(self._shp, name, self._encoding)
            check_field_count(len(stored) + len(new) if new else 0)
        if action in ("write_field", "append_rows") and (
            fixed := [field.name for field in fields if field.name in field_names and not field.editable]
        ):
            raise FishBoneError("unsupported", f"字段「{listing(fixed)}」是 dBase 的特殊类型，无法写入。{_USE_GDB}")
        if action == "delete_fields" and set(stored) <= set(field_names):
            raise FishBoneError("unsupported", "Shapefile 至少要保留一个字段。请先添加别的字段，再删除。")
        if action == "append_rows":
            kind = stored_type(self._shp)
            if kind >= _MULTIPATCH or kind % 10 not in SHAPE_TYPES.values():
                raise FishBoneError("unsupported", f"「{self._shp.name}」不是点、线或面图层，无法追加。{_USE_GDB}")

    def add_fields(self, fields: Sequence[Field]) -> None:
        self.check_can("add_fields", [field.name for field in fields])
        with self._table() as table:
            for field in fields:
                self._add(table, field)

    def delete_fields(self, names: Sequence[str]) -> None:
        self.check_can("delete_fields", names)
        with self._table() as table:
            for position in sorted({self._position(name) for name in names}, reverse=True):
                del table.columns[position], table.cells[position]
        self._drop_field_indexes(names)

    def alter_field(self, name: str, *, new_name: str | None = None, alias: str | None = None) -> None:
        self.check_can("alter_field", [name], new_name=new_name, alias=alias)
        if new_name is None:
            return
        position = self._position(name)
        with self._table() as table:
            table.columns[position] = table.columns[position].renamed(new_name.encode(self._encoding))
        self._drop_field_indexes([name])

    def write_field(self, field: Field, values: pd.Series) -> None:
        self.check_can("write_field", [field.name])
        is_new = all(stored.name != field.name for stored in self._fields())
        with self._table() as table:
            if is_new:
                self._add(table, field)
            rows = self._rows(table, values.index.to_numpy())
            self._set(table, -1 if is_new else self._position(field.name), field.name, rows, values)
        self._drop_field_indexes([field.name])

    def delete_rows(self, ids: np.ndarray) -> None:
        if not len(ids):
            return
        shapes = Shapes.read(self._shp)
        with self._table() as table:
            kept = np.delete(np.arange(len(table)), self._rows(table, ids))
            table.keep(kept)
        shapes.records = [shapes.records[row] for row in kept]
        self._write_shapes(shapes)

    def append_rows(self, rows: Features) -> None:
        self.check_can("append_rows", [field.name for field in rows.fields])
        if not len(rows):
            return
        shapes = Shapes.read(self._shp)
        shapes.extend(self._encode_shapes(rows.shapes))
        with self._table() as table:
            added = np.arange(len(table), len(table) + len(rows))
            table.grow(len(rows))
            for field in rows.fields:
                self._set(table, self._position(field.name), field.name, added, rows.table[field.name])
        self._write_shapes(shapes)

    @contextmanager
    def _table(self) -> Iterator[Table]:
        was_ascii = not schema.foreign_cells(self._dbf)
        table = Table.read(self._dbf)
        yield table
        table.write(self._dbf)
        # Declare the encoding only where readers could not tell it from the text as they did before.
        is_unlabelled = not schema.declared_encoding(self._shp) and schema.foreign_cells(self._dbf)
        if is_unlabelled and (was_ascii or schema.encoding(self._shp) != self._encoding):
            write_cpg(self._shp, self._encoding)

    def _fields(self) -> tuple[Field, ...]:
        return schema.stored_fields(self._shp, self._encoding)

    def _position(self, name: str) -> int:
        return [field.name for field in self._fields()].index(name)

    def _rows(self, table: Table, ids: np.ndarray) -> np.ndarray:
        rows = np.asarray(ids, dtype=np.int64)
        if len(strays := rows[(rows < 0) | (rows >= len(table))]):
            raise FishBoneError("not_found", f"「{self._shp.name}」没有 FID 为 {listing(strays)} 的记录。请重新查询。")
        return rows

    def _add(self, table: Table, field: Field) -> None:
        column = _new_column(self._shp, field, self._encoding)
        table.columns.append(column)
        table.cells.append(column.nulls(len(table)))

    def _set(self, table: Table, position: int, name: str, rows: np.ndarray, values: pd.Series) -> None:
        before = table.columns[position]
        column, encoded = cells.encode(before, name, values, self._encoding)
        if column.kind == "C" and column.width > before.width:
            warn(
                "field_widened",
                f"字段「{name}」原长 {before.width} 字节，存不下新的文字，已加长到 {column.width} 字节。",
            )
        blocks = [table.cells[position], blanks(len(table), column.width - before.width)]
        block = np.hstack(blocks[::-1] if column.kind in "NF" else blocks)
        block[rows] = encoded
        table.columns[position], table.cells[position] = column, block

    def _encode_shapes(self, shapes: np.ndarray) -> Shapes:
        kind = stored_type(self._shp)
        has_z, has_m = shapely.has_z(shapes), shapely.has_m(shapes)
        holds_z, holds_m = kind // 10 == 1, kind > 10
        if (has_z.any() and not holds_z) or (has_m.any() and not holds_m):
            warn("dimension_dropped", f"「{self._shp.name}」不存 Z 值或 M 值，追加的图形中多出的这些值未写入。")
        if holds_z and (~has_z & ~shapely.is_missing(shapes)).any():
            warn("z_filled", f"「{self._shp.name}」带 Z 值，追加的图形中没有 Z 值的已记为 0。")
        return Shapes.encode(shapes, kind, ("ZM" if has_m.any() else "Z") if holds_z else "M" * holds_m)

    def _write_shapes(self, shapes: Shapes) -> None:
        shapes.write(self._shp)
        for part in parts(self._shp):
            if part.suffix.lower() in SPATIAL_INDEXES + ATTRIBUTE_INDEXES:
                part.unlink()

    def _drop_field_indexes(self, names: Sequence[str]) -> None:
        """A stale index makes ArcGIS select the wrong rows. An .atx covers one field; the other kinds cover any."""
        stale = tuple(f".{name}.atx".lower() for name in names)
        for part in parts(self._shp):
            suffix = part.suffix.lower()
            if part.name.lower().endswith(stale) or (suffix in ATTRIBUTE_INDEXES and suffix != ".atx"):
                part.unlink()


def _new_column(shp: Path, field: Field, encoding: str) -> Column:
    if field.type == "BLOB":
        raise FishBoneError("unsupported", f"Shapefile 存不了二进制字段「{field.name}」。{_USE_GDB}")
    name = _name_bytes(shp, field.name, encoding)
    if field.alias and field.alias != field.name:
        warn("alias_dropped", f"Shapefile 存不了字段别名，「{field.name}」的别名未写入。")
    if field.type == "TEXT" and field.length > cells.TEXT_BYTES:
        warn("length_capped", f"Shapefile 的文本最长 {cells.TEXT_BYTES} 字节，「{field.name}」已按这个长度建立。")
    return cells.new_column(name, field)


def _name_bytes(shp: Path, name: str, encoding: str) -> bytes:
    if short_names([name], encoding)[name] == name:
        return name.encode(encoding)
    taken = [field.name for field in schema.stored_fields(shp, encoding)]
    suggestion = short_names([*taken, name], encoding)[name]
    chinese = NAME_BYTES // size if (size := len("字".encode(encoding, "ignore"))) else 0
    cause = f"「{shp.name}」是 {encoding} 编码，字段名最长 {NAME_BYTES} 字节（{chinese} 个汉字）"
    raise FishBoneError("bad_argument", f"{cause}，存不下「{excerpt(name)}」。请改用短一些的名称，如「{suggestion}」。")
