"""Changing the coordinate system that a layer declares. Of its shapes only the headers change."""

from pathlib import Path

from pyproj import CRS

from fishbone.data.geopackage.copying import FIRST_CUSTOM_SRS, add_srs, stamp_srs
from fishbone.data.geopackage.database import Row, changing, quoted, select, update
from fishbone.data.geopackage.schema import find_layer
from fishbone.geo.crs_names import crs_code

_UNDEFINED = -1  # the standard's id for plane coordinates in no known system


def set_crs(gpkg: Path, name: str, crs: CRS | None) -> None:
    with changing(gpkg) as db:
        layer = find_layer(db, name)
        assert layer.geometry is not None
        srs_id = add_srs(db, _row_for(crs)) if crs else _UNDEFINED
        # No row changes its meaning, so no trigger may take this for an edit.
        triggers = select(db, "sqlite_master", type="trigger", tbl_name=layer.name)
        for trigger in triggers:
            db.execute(f"DROP TRIGGER {quoted(trigger['name'])}")
        stamp_srs(db, layer.name, layer.geometry["column_name"], srs_id)
        for trigger in triggers:
            db.execute(trigger["sql"])
        for table in ("gpkg_contents", "gpkg_geometry_columns"):
            update(db, table, {"srs_id": srs_id}, table_name=layer.name)


def _row_for(crs: CRS) -> Row:
    code = None if crs.is_compound else crs_code(crs)
    crs = CRS.from_epsg(code) if code else crs
    return {
        "srs_name": crs.name,
        "srs_id": code or FIRST_CUSTOM_SRS,
        "organization": "EPSG" if code else "NONE",
        "organization_coordsys_id": code,
        "definition": crs.to_wkt("WKT1_GDAL", output_axis_rule=True),
    }
