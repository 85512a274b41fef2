"""The triggers that keep a layer's spatial index and GDAL's row count up to date. They carry the layer's name."""

from fishbone.data.geopackage.database import Database, has_table, quoted, select
from fishbone.data.geopackage.schema import Layer

_VERSION_1_4 = 10400


def is_housekeeping(trigger: str) -> bool:
    return trigger.startswith(("rtree_", "trigger_insert_feature_count_", "trigger_delete_feature_count_"))


def drop(db: Database, layer: Layer) -> None:
    for trigger in select(db, "sqlite_master", type="trigger", tbl_name=layer.name):
        if is_housekeeping(trigger["name"]):
            db.execute(f"DROP TRIGGER {quoted(trigger['name'])}")


def create(db: Database, layer: Layer) -> None:
    table = quoted(layer.name)
    if layer.geometry and has_table(db, layer.rtree):
        for suffix, (event, condition, action) in _index_rules(db, layer, layer.geometry["column_name"]).items():
            name = quoted(f"{layer.rtree}_{suffix}")
            db.execute(f"CREATE TRIGGER {name} AFTER {event} ON {table} WHEN {condition} BEGIN {action} END")
    if select(db, "gpkg_ogr_contents", table_name=layer.name):
        (literal,) = db.execute("SELECT quote(?)", (layer.name,)).fetchone()
        for event, sign in (("insert", "+"), ("delete", "-")):
            db.execute(
                f"CREATE TRIGGER {quoted(f'trigger_{event}_feature_count_{layer.name}')} AFTER {event} ON {table} "
                f"BEGIN UPDATE gpkg_ogr_contents SET feature_count = feature_count {sign} 1 "
                f"WHERE lower(table_name) = lower({literal}); END"
            )


def _index_rules(db: Database, layer: Layer, column: str) -> dict[str, tuple[str, str, str]]:
    """The event, condition and action of each trigger of the standard's R-tree extension."""
    index, key, shape = quoted(layer.rtree), quoted(layer.key or "rowid"), quoted(column)
    box = ", ".join(f"ST_{side}(NEW.{shape})" for side in ("MinX", "MaxX", "MinY", "MaxY"))
    drawn, was_drawn = (f"({row}.{shape} NOT NULL AND NOT ST_IsEmpty({row}.{shape}))" for row in ("NEW", "OLD"))
    same, renumbered, reshaped = f"OLD.{key} = NEW.{key}", f"OLD.{key} != NEW.{key}", f"UPDATE OF {shape}"
    put = f"INSERT OR REPLACE INTO {index} VALUES (NEW.{key}, {box});"
    remove = f"DELETE FROM {index} WHERE id = OLD.{key};"
    rules = {
        "insert": ("INSERT", drawn, put),
        "delete": ("DELETE", f"OLD.{shape} NOT NULL", remove),
        "update2": (reshaped, f"{same} AND NOT {drawn}", remove),
        "update4": (
            "UPDATE",
            f"{renumbered} AND NOT {drawn}",
            f"DELETE FROM {index} WHERE id IN (OLD.{key}, NEW.{key});",
        ),
    }
    move = ("UPDATE", f"{renumbered} AND {drawn}", remove + put)
    if db.execute("PRAGMA user_version").fetchone()[0] < _VERSION_1_4:
        return {**rules, "update1": (reshaped, f"{same} AND {drawn}", put), "update3": move}
    resize = f"UPDATE {index} SET (minx, maxx, miny, maxy) = ({box}) WHERE id = NEW.{key};"
    return {
        **rules,
        "update5": move,
        "update6": (reshaped, f"{same} AND {drawn} AND {was_drawn}", resize),
        "update7": (reshaped, f"{same} AND {drawn} AND NOT {was_drawn}", put.replace(" OR REPLACE", "", 1)),
    }
