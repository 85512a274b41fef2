"""What a GeoPackage says about one of its tables."""

import re
from dataclasses import dataclass
from pathlib import Path

from fishbone.data.geopackage.database import Database, Row, has_table, insert, reading, select, update
from fishbone.errors import FishBoneError
from fishbone.geo.fields import INTEGERS, NUMBERS, Domain, Field, FieldType

_SQL_TYPES: dict[FieldType, str] = {
    "BOOLEAN": "BOOLEAN",
    "SHORT": "SMALLINT",
    "LONG": "MEDIUMINT",
    "BIGINTEGER": "INTEGER",
    "FLOAT": "FLOAT",
    "DOUBLE": "REAL",
    "BLOB": "BLOB",
    "DATEONLY": "DATE",
    "DATE": "DATETIME",
}
_FIELD_TYPES: dict[str, FieldType] = {
    **{sql: kind for kind, sql in _SQL_TYPES.items()},
    "TINYINT": "SHORT",
    "INT": "BIGINTEGER",
    "BIGINT": "BIGINTEGER",
    "DOUBLE": "DOUBLE",
    "NUMERIC": "DOUBLE",
}
# As the standard defines them.
_SCHEMA_TABLES = {
    "gpkg_data_columns": """table_name TEXT NOT NULL, column_name TEXT NOT NULL, name TEXT, title TEXT,
        description TEXT, mime_type TEXT, constraint_name TEXT,
        CONSTRAINT pk_gdc PRIMARY KEY (table_name, column_name), CONSTRAINT gdc_tn UNIQUE (table_name, name)""",
    "gpkg_data_column_constraints": """constraint_name TEXT NOT NULL, constraint_type TEXT NOT NULL, value TEXT,
        min NUMERIC, min_is_inclusive BOOLEAN, max NUMERIC, max_is_inclusive BOOLEAN, description TEXT,
        CONSTRAINT gdcc_ntv UNIQUE (constraint_name, constraint_type, value)""",
}
_EXTENSIONS = """table_name TEXT, column_name TEXT, extension_name TEXT NOT NULL, definition TEXT NOT NULL,
    scope TEXT NOT NULL, CONSTRAINT ge_tce UNIQUE (table_name, column_name, extension_name)"""


@dataclass(frozen=True)
class Layer:
    name: str
    is_view: bool
    key: str | None  # the integer primary key, whose values are the row ids
    geometry: Row | None  # its row of gpkg_geometry_columns

    @property
    def rtree(self) -> str:
        """The name that its spatial index has, if it has one."""
        return f"rtree_{self.name}_{self.geometry['column_name'] if self.geometry else ''}"


def find_layer(db: Database, name: str) -> Layer:
    found = [row for row in select(db, "sqlite_master", name=name) if row["type"] in ("table", "view")]
    if not found:
        raise FishBoneError("not_found", f"GeoPackage 里没有图层「{name}」。请先查看其中有哪些图层。")
    keys = db.execute("SELECT name, upper(type) FROM pragma_table_info(?) WHERE pk", (name,)).fetchall()
    key = keys[0][0] if len(keys) == 1 and keys[0][1] == "INTEGER" else None
    geometry = next(iter(select(db, "gpkg_geometry_columns", table_name=name)), None)
    return Layer(found[0]["name"], found[0]["type"] == "view", key, geometry)


def shape_field(gpkg: Path, name: str) -> str | None:
    with reading(gpkg) as db:
        geometry = find_layer(db, name).geometry
    return geometry["column_name"] if geometry else None


def table_fields(gpkg: Path, name: str) -> tuple[Field, ...]:
    """The row id, then the other fields without the geometry."""
    with reading(gpkg) as db:
        return layer_fields(db, find_layer(db, name))


def layer_fields(db: Database, layer: Layer) -> tuple[Field, ...]:
    described = {row["column_name"].lower(): row for row in select(db, "gpkg_data_columns", table_name=layer.name)}
    shape = layer.geometry["column_name"].lower() if layer.geometry else None
    fields = [Field(layer.key, "OID", nullable=False, editable=False)] if layer.key else []
    columns = db.execute('SELECT name, type, "notnull", hidden FROM pragma_table_xinfo(?)', (layer.name,)).fetchall()
    for name, declared, is_required, is_generated in columns:
        if name == layer.key or name.lower() == shape:
            continue
        sql_type, _, size = re.sub(r"[\s)]", "", declared.upper()).partition("(")
        kind = _FIELD_TYPES.get(sql_type, "TEXT")
        about = described.get(name.lower(), {})
        alias = about.get("name") or ""
        length = int(size) if kind == "TEXT" and size.isdecimal() else 0
        domain = _domain(db, about.get("constraint_name"), kind)
        fields.append(Field(name, kind, length, alias * (alias != name), not is_required, not is_generated, domain))
    return tuple(fields)


def sql_type(field: Field) -> str:
    text = f"TEXT({field.length})" if field.length else "TEXT"
    return "INTEGER" if field.type == "OID" else _SQL_TYPES.get(field.type, text)


def set_alias(db: Database, table: str, column: str, alias: str) -> None:
    """An empty alias removes it."""
    if select(db, "gpkg_data_columns", table_name=table, column_name=column):
        update(db, "gpkg_data_columns", {"name": alias or None}, table_name=table, column_name=column)
    elif alias:
        for name, definition in _SCHEMA_TABLES.items():
            if not has_table(db, name):
                db.execute(f"CREATE TABLE {name} ({definition})")
            register_extension(db, name, None, "gpkg_schema", "extension_schema")
        insert(db, "gpkg_data_columns", {"table_name": table, "column_name": column, "name": alias})


def register_extension(db: Database, table: str, column: str | None, extension: str, section: str) -> None:
    db.execute(f"CREATE TABLE IF NOT EXISTS gpkg_extensions ({_EXTENSIONS})")
    if not select(db, "gpkg_extensions", table_name=table, column_name=column):
        row = (table, column, extension, f"http://www.geopackage.org/spec/#{section}")
        db.execute("INSERT INTO gpkg_extensions VALUES (?, ?, ?, ?, 'read-write')", row)


def _domain(db: Database, name: str | None, kind: FieldType) -> Domain | None:
    rows = select(db, "gpkg_data_column_constraints", constraint_name=name) if name else []
    if not name or not rows:
        return None
    if rows[0]["constraint_type"] == "range":
        return Domain(name, low=rows[0]["min"], high=rows[0]["max"])
    convert = int if kind in INTEGERS else float if kind in NUMBERS else str
    try:
        codes = [(convert(row["value"]), row["description"] or "") for row in rows if row["constraint_type"] == "enum"]
    except (TypeError, ValueError):  # codes of another type than the field's can allow no value
        return None
    return Domain(name, tuple(codes)) if codes else None
