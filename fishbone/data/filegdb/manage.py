"""Creating, renaming and deleting whole items."""

import uuid
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyproj import CRS

from fishbone.data.filegdb import definition, indexes, system
from fishbone.data.filegdb.catalog import Catalog, Item
from fishbone.data.filegdb.guards import check_can_remove, check_name_is_free, check_writable
from fishbone.errors import FishBoneError


def create_gdb(path: Path) -> None:
    if path.is_dir() and not any(path.iterdir()):
        path.rmdir()
    if path.exists():
        raise FishBoneError("bad_argument", f"「{path.name}」已经存在。请换一个名称。")
    path.parent.mkdir(parents=True, exist_ok=True)
    _write_and_delete_a_class(path)


def create_dataset(gdb: Path, name: str, crs: CRS | None) -> None:
    catalog = Catalog(gdb)
    check_writable(catalog)
    check_name_is_free(catalog, name, "dataset")
    _write_and_delete_a_class(gdb, append=True, crs=crs and crs.to_wkt(), layer_options={"FEATURE_DATASET": name})


def rename_item(gdb: Path, name: str, new_name: str) -> None:
    """Rename a class, table or feature dataset. Only the system tables change."""
    check_can_remove(gdb, name)
    catalog = Catalog(gdb)
    item, *members = catalog.with_members(catalog.find(name))
    check_name_is_free(catalog, new_name, "dataset" if item.kind == "dataset" else "class", besides=item)
    _move(catalog, item, new_name, item.dataset)
    for member in members:
        _move(catalog, member, member.name, new_name)
    if item.kind != "dataset":
        system.update(catalog.table("GDB_SystemCatalog"), catalog.number(item.name), {"Name": new_name})


def delete_item(gdb: Path, name: str) -> None:
    """Delete a class, a table, or a feature dataset with its classes."""
    check_can_remove(gdb, name)
    catalog = Catalog(gdb)
    items = catalog.with_members(catalog.find(name))
    uuids = {item.uuid for item in items}
    tables = [item.name for item in items if item.kind != "dataset"]
    links = [row for row, link in catalog.links.items() if uuids & {link["OriginID"], link["DestID"]}]
    system.delete(catalog.table("GDB_ItemRelationships"), links)
    system.delete(catalog.table("GDB_Items"), [item.row for item in items])
    system.delete(catalog.table("GDB_SystemCatalog"), [catalog.numbers.get(table.casefold(), 0) for table in tables])
    for path in [path for table in tables for path in catalog.files(table)]:
        path.unlink()


def reindex_catalog(gdb: Path) -> None:
    """Call after GDAL has added a class: it deletes the GUID indexes of the system tables, yet leaves them listed."""
    catalog = Catalog(gdb)
    for name in ("GDB_Items", "GDB_ItemRelationships"):
        indexes.rebuild(catalog.table(name))


def _move(catalog: Catalog, item: Item, name: str, dataset: str) -> None:
    place = system.location(name, dataset)
    xml = definition.with_location(item.definition, name, place["Path"])
    system.update(catalog.table("GDB_Items"), item.row, {**place, "Definition": xml})


def _write_and_delete_a_class(gdb: Path, **options: Any) -> None:
    """GDAL makes a geodatabase or a feature dataset only along with a class."""
    import pyogrio

    from fishbone.data import ogr

    name, empty = f"T{uuid.uuid4().hex}", pa.table({"SHAPE": pa.array([], pa.binary())})
    with ogr.writing(gdb.name):
        pyogrio.write_arrow(
            empty, ogr.gdal_path(gdb), name, "OpenFileGDB", geometry_name="SHAPE", geometry_type="Point", **options
        )
    delete_item(gdb, name)
