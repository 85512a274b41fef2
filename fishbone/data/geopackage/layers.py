"""Deleting and renaming a whole layer, with all that the GeoPackage keeps about it."""

import sqlite3
from pathlib import Path
from uuid import uuid4

from fishbone.data.geopackage import triggers
from fishbone.data.geopackage.database import Database, changing, delete, has_table, quoted, reading, select, update
from fishbone.data.geopackage.schema import Layer, find_layer
from fishbone.errors import FishBoneError, listing

# The tables that speak of a layer, and their column that names it. QGIS keeps its symbols in layer_styles.
_MENTIONS = {
    "gpkg_contents": "table_name",
    "gpkg_geometry_columns": "table_name",
    "gpkg_extensions": "table_name",
    "gpkg_data_columns": "table_name",
    "gpkg_metadata_reference": "table_name",
    "gpkg_ogr_contents": "table_name",
    "layer_styles": "f_table_name",
}
_RELATION_ROLES = ("base_table_name", "related_table_name", "mapping_table_name")


def has_no_layers(gpkg: Path) -> bool:
    """Whether its last layer was deleted. GDAL takes such a file for a broken one."""
    with reading(gpkg) as db:
        return has_table(db, "gpkg_contents") and not select(db, "gpkg_contents")


def delete_layer(gpkg: Path, name: str) -> None:
    with changing(gpkg) as db:
        layer = find_layer(db, name)
        check_unrelated(db, layer)
        working = _working_views(db) - {layer.name}
        db.execute(f"DROP {'VIEW' if layer.is_view else 'TABLE'} {quoted(layer.name)}")
        if broken := working - _working_views(db):
            raise FishBoneError("unsupported", f"视图「{listing(sorted(broken))}」要用到「{name}」。请先删除视图。")
        if layer.geometry:
            db.execute(f"DROP TABLE IF EXISTS {quoted(layer.rtree)}")
        references = select(db, "gpkg_metadata_reference", table_name=name)
        for table, column in _MENTIONS.items():
            delete(db, table, **{column: name})
        for reference in references:
            if not select(db, "gpkg_metadata_reference", md_file_id=reference["md_file_id"]):
                delete(db, "gpkg_metadata", id=reference["md_file_id"])


def rename_layer(gpkg: Path, name: str, new_name: str) -> None:
    with changing(gpkg) as db:
        layer = find_layer(db, name)
        check_is_table(layer)
        if new_name.lower() != name.lower():
            check_free(db, new_name)
        triggers.drop(db, layer)
        _rename_table(db, layer.name, new_name)
        if not select(db, "gpkg_contents", identifier=new_name) or new_name.lower() == name.lower():
            update(db, "gpkg_contents", {"identifier": new_name}, table_name=name, identifier=name)
        for table, column in [*_MENTIONS.items(), *(("gpkgext_relations", role) for role in _RELATION_ROLES)]:
            update(db, table, {column: new_name}, **{column: name})
        renamed = find_layer(db, new_name)
        if layer.geometry and has_table(db, layer.rtree):
            _rename_table(db, layer.rtree, renamed.rtree)
        triggers.create(db, renamed)


def check_free(db: Database, name: str) -> None:
    if has_table(db, name):
        raise FishBoneError("bad_argument", f"GeoPackage 里已经有「{name}」。请换一个名称。")


def check_is_table(layer: Layer) -> None:
    if layer.is_view:
        raise FishBoneError(
            "unsupported", f"「{layer.name}」是视图，本身不存数据。请先把它导出成新图层，再处理那一份。"
        )


def check_unrelated(db: Database, layer: Layer) -> None:
    """Refuse to take rows away from under other tables that point at them."""
    others = [
        row["mapping_table_name"]
        for role in _RELATION_ROLES[:2]
        for row in select(db, "gpkgext_relations", **{role: layer.name})
    ]
    pointing = """SELECT m.name FROM sqlite_master m, pragma_foreign_key_list(m.name) k
        WHERE m.type = 'table' AND k."table" = ?1 COLLATE NOCASE AND m.name != ?1"""
    if others := others + [name for (name,) in db.execute(pointing, (layer.name,))]:
        cause = f"「{listing(sorted(set(others)))}」与「{layer.name}」有关联，删除会留下对不上的记录。"
        raise FishBoneError("unsupported", cause + "请先导出一份副本再修改，或在 QGIS 中解除关联。")


def _rename_table(db: Database, name: str, new_name: str) -> None:
    # In two steps, because SQLite refuses a change of letter case alone.
    between = f"t{uuid4().hex}"
    db.execute(f"ALTER TABLE {quoted(name)} RENAME TO {between}")
    db.execute(f"ALTER TABLE {between} RENAME TO {quoted(new_name)}")


def _working_views(db: Database) -> set[str]:
    working = set()
    for view in select(db, "sqlite_master", type="view"):
        try:
            db.execute(f"SELECT * FROM {quoted(view['name'])} LIMIT 0")
        except sqlite3.OperationalError:
            continue
        working.add(view["name"])
    return working
