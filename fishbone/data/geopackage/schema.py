"""What a GeoPackage says about one of its tables."""

import re
from pathlib import Path

from fishbone.data.geopackage.database import has_table, reading
from fishbone.geo.fields import Field, FieldType

_TYPES: dict[str, FieldType] = {
    "BOOLEAN": "BOOLEAN",
    "TINYINT": "SHORT",
    "SMALLINT": "SHORT",
    "MEDIUMINT": "LONG",
    "INT": "BIGINTEGER",
    "INTEGER": "BIGINTEGER",
    "FLOAT": "FLOAT",
    "DOUBLE": "DOUBLE",
    "REAL": "DOUBLE",
    "BLOB": "BLOB",
    "DATE": "DATEONLY",
    "DATETIME": "DATE",
}


def table_fields(gpkg: Path, name: str) -> tuple[Field, ...]:
    with reading(gpkg) as db:
        shapes, aliases = [], {}
        if has_table(db, "gpkg_geometry_columns"):
            shapes = [
                row[0]
                for row in db.execute("SELECT column_name FROM gpkg_geometry_columns WHERE table_name = ?", (name,))
            ]
        if has_table(db, "gpkg_data_columns"):
            aliases = dict(db.execute("SELECT column_name, name FROM gpkg_data_columns WHERE table_name = ?", (name,)))
        fields = []
        for column, declared, required, key in db.execute(
            'SELECT name, type, "notnull", pk FROM pragma_table_info(?) ORDER BY pk DESC, cid', (name,)
        ):
            kind, _, size = re.sub(r"[\s)]", "", declared.upper()).partition("(")
            if key:
                fields.append(Field(column, "OID", editable=False))
            elif column not in shapes:
                fields.append(
                    Field(
                        column,
                        _TYPES.get(kind, "TEXT"),
                        int(size) if size.isdigit() else 0,
                        aliases.get(column) or "",
                        not required,
                    )
                )
    return tuple(fields)
