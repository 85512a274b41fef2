"""Editing one table of a GeoPackage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from fishbone.data.geopackage import blobs
from fishbone.data.geopackage.database import Database, changing, delete, has_table, quoted, reading, select, update
from fishbone.data.geopackage.layers import check_is_table, check_unrelated
from fishbone.data.geopackage.schema import Layer, find_layer, layer_fields, set_alias, sql_type
from fishbone.errors import FishBoneError, listing
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

_COLUMN_MENTIONS = ("gpkg_data_columns", "gpkg_extensions", "gpkg_metadata_reference")
_USE_COPY = "请先导出一份副本，再修改那一份。"


class GeoPackageEditor:
    """The `Editor` of a GeoPackage table. Ids are its primary keys, and are never renumbered."""

    def __init__(self, gpkg: Path, name: str) -> None:
        self._gpkg = gpkg
        self._name = name
        self._table = quoted(name)

    def check_can(
        self, action: str, field_names: Sequence[str] = (), *, new_name: str | None = None, alias: str | None = None
    ) -> None:
        """Refuse now what the method called `action` would refuse for these fields. Nothing is written."""
        with reading(self._gpkg) as db:
            layer = find_layer(db, self._name)
            check_is_table(layer)
            if layer.key is None:
                raise FishBoneError("unsupported", f"「{layer.name}」没有整数主键，无法确定每一行。{_USE_COPY}")
            fields = layer_fields(db, layer)
            fixed = [field.name for field in fields if not field.editable]
            fixed += [layer.geometry["column_name"]] if layer.geometry else []
            named = {name.lower() for name in (*field_names, new_name or "")}
            if touched := [name for name in fixed if name.lower() in named]:
                cause = f"「{listing(touched)}」是「{layer.name}」的主键、图形或自动计算的字段，不能修改。"
                raise FishBoneError("unsupported", cause + "请改用别的字段名。")
            if alias and (twins := [f.name for f in fields if f.alias == alias and f.name not in field_names]):
                raise FishBoneError("bad_argument", f"字段「{twins[0]}」的别名已经是「{alias}」。请换一个别名。")
            if action == "delete_rows":
                check_unrelated(db, layer)
            if action == "delete_fields":
                for name in field_names:
                    if any(origin != "c" for _, origin in _indexes_on(db, layer, name)):
                        raise FishBoneError("unsupported", f"字段「{name}」带有唯一约束，不能删除。{_USE_COPY}")

    def add_fields(self, fields: Sequence[Field]) -> None:
        self.check_can("add_fields", [field.name for field in fields])
        with self._editing() as (db, layer):
            for field in fields:
                self._add(db, layer, field)

    def delete_fields(self, names: Sequence[str]) -> None:
        self.check_can("delete_fields", names)
        with self._editing() as (db, layer):
            for name in names:
                for index, _ in _indexes_on(db, layer, name):
                    db.execute(f"DROP INDEX {quoted(index)}")
                db.execute(f"ALTER TABLE {self._table} DROP COLUMN {quoted(name)}")
                for table in _COLUMN_MENTIONS:
                    delete(db, table, table_name=layer.name, column_name=name)

    def alter_field(self, name: str, *, new_name: str | None = None, alias: str | None = None) -> None:
        self.check_can("alter_field", [name], new_name=new_name, alias=alias)
        with self._editing() as (db, layer):
            if alias is not None:
                set_alias(db, layer.name, name, alias)
            if new_name is not None:
                db.execute(f"ALTER TABLE {self._table} RENAME COLUMN {quoted(name)} TO {quoted(new_name)}")
                for table in _COLUMN_MENTIONS:
                    update(db, table, {"column_name": new_name}, table_name=layer.name, column_name=name)
                for role in ("base", "related"):
                    where = {f"{role}_table_name": layer.name, f"{role}_primary_column": name}
                    update(db, "gpkgext_relations", {f"{role}_primary_column": new_name}, **where)

    def write_field(self, field: Field, values: pd.Series) -> None:
        self.check_can("write_field", [field.name])
        with self._editing() as (db, layer):
            if all(stored.name != field.name for stored in layer_fields(db, layer)):
                self._add(db, layer, field)
            rows = zip(_stored(field, values), values.index.tolist(), strict=True)
            cursor = db.executemany(f"UPDATE {self._table} SET {quoted(field.name)} = ? WHERE {_key(layer)} = ?", rows)
            self._check_found(cursor.rowcount, len(values))

    def delete_rows(self, ids: np.ndarray) -> None:
        self.check_can("delete_rows")
        keys = [(key,) for key in np.unique(ids).tolist()]
        with self._editing() as (db, layer):
            cursor = db.executemany(f"DELETE FROM {self._table} WHERE {_key(layer)} = ?", keys)
            self._check_found(cursor.rowcount, len(keys))
            if has_table(db, "gpkg_metadata_reference"):
                db.execute(
                    "DELETE FROM gpkg_metadata_reference WHERE table_name = ? AND row_id_value NOT NULL "
                    f"AND row_id_value NOT IN (SELECT {_key(layer)} FROM {self._table})",
                    (layer.name,),
                )
            self._recount(db, layer)

    def append_rows(self, rows: Features) -> None:
        self.check_can("append_rows", [field.name for field in rows.fields])
        with self._editing() as (db, layer):
            stored = {field.name: field for field in layer_fields(db, layer)}
            columns: dict[str, Sequence[object]] = {_key(layer): [None] * len(rows)}
            columns |= {quoted(name): _stored(stored[name], values) for name, values in rows.table.items()}
            if shape := layer.geometry:
                layout = (shape[key] for key in ("geometry_type_name", "srs_id", "z", "m"))
                columns[quoted(shape["column_name"])] = blobs.encode(rows.shapes, *layout)
            statement = f"INSERT INTO {self._table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
            db.executemany(statement, zip(*columns.values(), strict=True))
            self._recount(db, layer)

    @contextmanager
    def _editing(self) -> Iterator[tuple[Database, Layer]]:
        with changing(self._gpkg) as db:
            yield db, find_layer(db, self._name)
            now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            update(db, "gpkg_contents", {"last_change": now}, table_name=self._name)

    def _add(self, db: Database, layer: Layer, field: Field) -> None:
        db.execute(f"ALTER TABLE {self._table} ADD COLUMN {quoted(field.name)} {sql_type(field)}")
        if field.alias and select(db, "gpkg_data_columns", table_name=layer.name, name=field.alias):
            raise FishBoneError("bad_argument", f"已有字段的别名是「{field.alias}」。请给「{field.name}」换一个别名。")
        set_alias(db, layer.name, field.name, field.alias)

    def _check_found(self, found: int, wanted: int) -> None:
        if found < wanted:
            raise FishBoneError("not_found", f"有 {wanted - found} 条记录已不在「{self._name}」中。请重新查询。")

    def _recount(self, db: Database, layer: Layer) -> None:
        """Bring the stored row count and extent up to date. The file's own triggers keep its spatial index."""
        (count,) = db.execute(f"SELECT count(*) FROM {self._table}").fetchone()
        update(db, "gpkg_ogr_contents", {"feature_count": count}, table_name=layer.name)
        if not layer.geometry:
            return
        shapes = db.execute(f"SELECT {quoted(layer.geometry['column_name'])} FROM {self._table}")
        boxes = np.array([box for (blob,) in shapes if (box := blobs.envelope(blob))])
        extent = [*boxes[:, ::2].min(axis=0), *boxes[:, 1::2].max(axis=0)] if len(boxes) else [None] * 4
        sides = dict(zip(("min_x", "min_y", "max_x", "max_y"), extent, strict=True))
        update(db, "gpkg_contents", sides, table_name=layer.name)


def _key(layer: Layer) -> str:
    return quoted(layer.key or "rowid")


def _indexes_on(db: Database, layer: Layer, column: str) -> list[tuple[str, str]]:
    """Each index's name and origin: "c" if it was created by itself, and not by a constraint."""
    query = "SELECT i.name, i.origin FROM pragma_index_list(?) i, pragma_index_info(i.name) c WHERE c.name = ?"
    return db.execute(query, (layer.name, column)).fetchall()


def _stored(field: Field, values: pd.Series) -> list[object]:
    """The values as SQLite holds them."""
    cells = values.astype(object).to_numpy()
    if values.dtype.kind == "M":
        cells = np.datetime_as_string(values.to_numpy(), unit="D" if field.type == "DATEONLY" else "ms")
    return [cell if present else None for cell, present in zip(cells.tolist(), values.notna().tolist(), strict=True)]
