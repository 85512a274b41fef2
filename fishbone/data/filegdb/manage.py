"""Creating, renaming and deleting whole items."""

from pathlib import Path

import pyarrow as pa

from fishbone.data.filegdb import system
from fishbone.data.filegdb.catalog import Catalog, Item
from fishbone.data.filegdb.guards import check_can_remove
from fishbone.errors import FishBoneError


def create_gdb(path: Path) -> None:
    """An empty geodatabase. GDAL only makes one along with a table, which is then deleted."""
    import pyogrio

    if path.exists():
        raise FishBoneError("bad_argument", f"「{path.name}」已经存在。请换一个名称。")
    path.parent.mkdir(parents=True, exist_ok=True)
    pyogrio.write_arrow(pa.table({"n": pa.array([], pa.int32())}), str(path), layer="first", driver="OpenFileGDB")
    delete_item(path, "first")


def delete_item(gdb: Path, name: str) -> None:
    """Delete a class, a table, or a feature dataset with its classes."""
    check_can_remove(gdb, name)
    catalog = Catalog(gdb)
    _remove(catalog, catalog.with_members(catalog.find(name)))


def _remove(catalog: Catalog, items: list[Item]) -> None:
    uuids = {item.uuid for item in items}
    tables = [item.name for item in items if item.kind != "dataset"]
    links = [row for row, link in catalog.links.items() if uuids & {link["OriginID"], link["DestID"]}]
    system.delete(catalog.table("GDB_ItemRelationships"), links)
    system.delete(catalog.table("GDB_Items"), [item.row for item in items])
    system.delete(catalog.table("GDB_SystemCatalog"), [catalog.numbers.get(name.casefold(), 0) for name in tables])
    for path in [path for name in tables for path in catalog.files(name)]:
        path.unlink()
