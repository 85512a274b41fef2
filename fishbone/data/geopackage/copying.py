"""Copying a layer with its ids, blobs, indexes, aliases, domains and metadata."""

import re
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

from fishbone.data.geopackage import blobs, triggers
from fishbone.data.geopackage.database import (
    Database,
    Row,
    changing,
    column_names,
    has_table,
    insert,
    quoted,
    reading,
    select,
    update,
)
from fishbone.data.geopackage.layers import check_free, check_is_table
from fishbone.data.geopackage.schema import Layer, find_layer, register_extension
from fishbone.errors import listing, warn
from fishbone.geo.fields import free_name

_SRS = "gpkg_spatial_ref_sys"
_WKT2 = "definition_12_063"
_REQUIRED_SRS = (-1, 0, 4326)
FIRST_CUSTOM_SRS = 100000


def copy_layer(source: Path, name: str, target: Path, new_name: str) -> None:
    """`target` may be `source`, and is created if it is missing."""
    if target.exists() and target.samefile(source):
        with changing(target) as db:
            _copy(db, name, db, new_name)
        return
    with reading(source) as origin:
        check_is_table(find_layer(origin, name))
        with changing(target, create=True) as db:
            if not has_table(db, _SRS):
                _start_like(origin, db)
            _copy(origin, name, db, new_name)


def _copy(origin: Database, name: str, db: Database, new_name: str) -> None:
    layer = find_layer(origin, name)
    check_is_table(layer)
    check_free(db, new_name)
    srs_id = _copy_srs(origin, db, layer.geometry["srs_id"]) if layer.geometry else 0
    for statement in _definitions(origin, layer, db, new_name):
        db.execute(statement)
    _copy_rows(origin, layer, db, new_name, srs_id)
    _copy_descriptions(origin, layer, db, new_name, srs_id)
    copied = find_layer(db, new_name)
    if layer.geometry and has_table(origin, layer.rtree):
        db.execute(f"CREATE VIRTUAL TABLE {quoted(copied.rtree)} USING rtree(id, minx, maxx, miny, maxy)")
        boxes = origin.execute(f"SELECT * FROM {quoted(layer.rtree)}").fetchall()
        db.executemany(f"INSERT INTO {quoted(copied.rtree)} VALUES (?, ?, ?, ?, ?)", boxes)
    triggers.create(db, copied)
    found = (row["name"] for row in select(origin, "sqlite_master", type="trigger", tbl_name=layer.name))
    if custom := [trigger for trigger in found if not triggers.is_housekeeping(trigger)]:
        warn("triggers_not_copied", f"「{name}」的自定义触发器（{listing(custom)}）没有复制到「{new_name}」。")


def _start_like(origin: Database, db: Database) -> None:
    for pragma in ("application_id", "user_version"):
        db.execute(f"PRAGMA {pragma} = {origin.execute(f'PRAGMA {pragma}').fetchone()[0]}")
    for table in (_SRS, "gpkg_contents", "gpkg_geometry_columns"):
        _ensure_table(origin, db, table)
    for srs_id in _REQUIRED_SRS:
        for row in select(origin, _SRS, srs_id=srs_id):
            insert(db, _SRS, row)


def _ensure_table(origin: Database, db: Database, table: str) -> None:
    if has_table(db, table) or not has_table(origin, table):
        return
    db.execute(select(origin, "sqlite_master", name=table)[0]["sql"])
    for extension in select(origin, "gpkg_extensions", table_name=table):
        _add(origin, db, "gpkg_extensions", extension)


def _add(origin: Database, db: Database, table: str, row: Row) -> int | None:
    _ensure_table(origin, db, table)
    return insert(db, table, {name: row[name] for name in column_names(db, table) if name in row})


def _definitions(origin: Database, layer: Layer, db: Database, new_name: str) -> list[str]:
    """The statements that make the table and its indexes under the new name. SQLite itself rewrites them."""
    with closing(sqlite3.connect(":memory:")) as scratch:
        for kind in ("table", "index"):
            for row in select(origin, "sqlite_master", type=kind, tbl_name=layer.name):
                scratch.execute(row["sql"] or "")  # an index that a constraint made has no statement
        between = quoted(f"{layer.name}_{new_name}")
        scratch.execute(f"ALTER TABLE {quoted(layer.name)} RENAME TO {between}")
        scratch.execute(f"ALTER TABLE {between} RENAME TO {quoted(new_name)}")
        statements = [select(scratch, "sqlite_master", type="table", name=new_name)[0]["sql"]]
        taken = [new_name, *(row["name"] for row in select(db, "sqlite_master"))]
        for index in select(scratch, "sqlite_master", type="index"):
            if parts := re.match(rf"(?is)(.*?INDEX)\s.*?(\bON\s*{re.escape(quoted(new_name))}.*)", index["sql"] or ""):
                taken.append(free_name(index["name"], taken))
                statements.append(f"{parts[1]} {quoted(taken[-1])} {parts[2]}")
    return statements


def _copy_rows(origin: Database, layer: Layer, db: Database, new_name: str, srs_id: int) -> None:
    columns = column_names(origin, layer.name)
    names, marks = ", ".join(map(quoted, columns)), ", ".join("?" * len(columns))
    rows = origin.execute(f"SELECT {names} FROM {quoted(layer.name)}")
    db.executemany(f"INSERT INTO {quoted(new_name)} ({names}) VALUES ({marks})", rows)
    for sequence in select(origin, "sqlite_sequence", name=layer.name):
        update(db, "sqlite_sequence", {"seq": sequence["seq"]}, name=new_name)
    if layer.geometry and layer.geometry["srs_id"] != srs_id:
        stamp_srs(db, new_name, layer.geometry["column_name"], srs_id)


def stamp_srs(db: Database, table: str, column: str, srs_id: int) -> None:
    """Each blob repeats the id of its CRS in its header."""
    db.create_function("with_srs", 2, blobs.with_srs)
    db.execute(f"UPDATE {quoted(table)} SET {quoted(column)} = with_srs({quoted(column)}, ?)", (srs_id,))


def _copy_descriptions(origin: Database, layer: Layer, db: Database, new_name: str, srs_id: int) -> None:
    def rows_of(table: str) -> list[Row]:
        return [{**row, "table_name": new_name} for row in select(origin, table, table_name=layer.name)]

    srs = {"srs_id": srs_id} if layer.geometry else {}
    for row in rows_of("gpkg_contents"):
        title = new_name if row["identifier"] in (None, layer.name) else row["identifier"]
        taken = [other["identifier"] or "" for other in select(db, "gpkg_contents")]
        _add(origin, db, "gpkg_contents", {**row, **srs, "identifier": free_name(title, taken)})
    for table in ("gpkg_geometry_columns", "gpkg_extensions", "gpkg_ogr_contents"):
        for row in rows_of(table):
            _add(origin, db, table, {**row, **srs})
    for row in rows_of("gpkg_data_columns"):
        _ensure_table(origin, db, "gpkg_data_column_constraints")
        domain = row["constraint_name"] and _copy_domain(origin, db, row["constraint_name"])
        _add(origin, db, "gpkg_data_columns", {**row, "constraint_name": domain})
    for row in rows_of("gpkg_metadata_reference"):
        for document in select(origin, "gpkg_metadata", id=row["md_file_id"]):
            new_id = _add(origin, db, "gpkg_metadata", {**document, "id": None})
            _add(origin, db, "gpkg_metadata_reference", {**row, "md_file_id": new_id, "md_parent_id": None})


def _copy_domain(origin: Database, db: Database, name: str) -> str:
    """The domain's name in the target, which may have another domain of the same name."""
    table = "gpkg_data_column_constraints"
    rows = select(origin, table, constraint_name=name)
    if select(db, table, constraint_name=name) == rows:
        return name
    name = free_name(name, (row["constraint_name"] for row in select(db, table)))
    for row in rows:
        _add(origin, db, table, {**row, "constraint_name": name})
    return name


def _copy_srs(origin: Database, db: Database, srs_id: int) -> int:
    """The id that this CRS has in the target. Each file numbers its custom ones from the same start."""
    row = next(iter(select(origin, _SRS, srs_id=srs_id)), None)
    return srs_id if row is None or srs_id <= 0 else add_srs(db, row)


def add_srs(db: Database, row: Row) -> int:
    """The id under which the GeoPackage holds this CRS, which is added if it is new there."""
    srs_id = row["srs_id"]
    known = {other["srs_id"]: other for other in select(db, _SRS)}
    same = [number for number, other in known.items() if _identity(other) == _identity(row)]
    if same:
        return srs_id if srs_id in same else same[0]
    if row["definition"] == "undefined" and _WKT2 in row and _WKT2 not in column_names(db, _SRS):
        db.execute(f"ALTER TABLE {_SRS} ADD COLUMN {_WKT2} TEXT NOT NULL DEFAULT 'undefined'")
        register_extension(db, _SRS, _WKT2, "gpkg_crs_wkt", "extension_crs_wkt")
    if srs_id in known:
        srs_id = next(number for number in count(FIRST_CUSTOM_SRS) if number not in known)
    code = {"organization_coordsys_id": srs_id} if row["organization"].upper() == "NONE" else {}
    row = {_WKT2: "undefined", **row, **code, "srs_id": srs_id}
    insert(db, _SRS, {name: row[name] for name in column_names(db, _SRS) if name in row})
    return srs_id


def _identity(srs: Row) -> tuple[object, ...]:
    if srs["organization"].upper() == "EPSG":
        return ("EPSG", srs["organization_coordsys_id"], srs.get("epoch"))
    return (
        srs["definition"] if srs["definition"] != "undefined" else srs.get(_WKT2, srs["srs_name"]),
        srs.get("epoch"),
    )
