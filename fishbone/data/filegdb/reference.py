"""Changing the coordinate system that a class declares. Its shapes keep their bytes and their lattice."""

from pathlib import Path

from pyproj import CRS

from fishbone.data.filegdb import changes, definition, system
from fishbone.data.filegdb.catalog import Catalog
from fishbone.data.filegdb.copying import register_reference
from fishbone.data.filegdb.guards import check_can_relabel
from fishbone.geo.crs_names import crs_code, esri_wkt

_UNKNOWN = "{B286C06B-0879-11D2-AACA-00C04FA33C20}"


def set_crs(gdb: Path, name: str, crs: CRS | None) -> None:
    """Relabel a class outside any feature dataset, or a feature dataset with all its classes."""
    check_can_relabel(gdb, name)
    catalog = Catalog(gdb)
    wkt = esri_wkt(crs) if crs else ""
    kind = "Unknown" if crs is None else "Geographic" if crs.is_geographic else "Projected"
    for item in catalog.with_members(catalog.find(name)):
        if item.kind == "relationship":
            continue
        xml = definition.with_reference(item.definition, f"{kind}CoordinateSystem", wkt, crs_code(crs))
        # "Shape" is a footprint in degrees for ArcGIS's search, which the old label placed.
        system.update(catalog.table("GDB_Items"), item.row, {"Definition": xml, "Shape": None})
        if item.kind == "feature_class" and (old := (table := catalog.table(item.name)).layout.shape):
            column = old.with_wkt(wkt or _UNKNOWN)
            changes.set_layout(table, table.layout.replacing(old.name, column))
            assert column.space is not None
            register_reference(catalog, column.space)


def resolution(gdb: Path, name: str) -> float:
    """The step, in the class's own units, to which its coordinates are rounded."""
    column = Catalog(gdb).table(name).layout.shape
    return 1 / column.space.lattice["XYSCALE"] if column and column.space else 0
