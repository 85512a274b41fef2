"""The SQLite file under a GeoPackage."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fishbone.data.geopackage.blobs import register_functions
from fishbone.errors import FishBoneError, excerpt

Database = sqlite3.Connection
Row = dict[str, Any]


def check_idle(gpkg: Path) -> None:
    """Refuse while part of the data may lie in another program's log beside the file."""
    if log := _log(gpkg):
        raise FishBoneError(
            "locked",
            f"「{gpkg.name}」正被 QGIS、ArcGIS 等程序打开（旁边有「{log.name}」）。请在那个程序中关闭它后重试；"
            "如果已经关闭，请用那个程序再打开并正常关闭一次。不要删除这个文件，其中可能有尚未存入的修改。",
        )


@contextmanager
def reading(gpkg: Path) -> Iterator[Database]:
    # Without `immutable`, reading a file in WAL mode would leave a log behind, which looks like a lock.
    with _connection(gpkg, "mode=ro" if _log(gpkg) else "mode=ro&immutable=1") as db:
        yield db


@contextmanager
def changing(gpkg: Path, *, create: bool = False) -> Iterator[Database]:
    """One transaction."""
    with _connection(gpkg, "mode=rwc" if create else "mode=rw") as db:
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT")


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def has_table(db: Database, name: str) -> bool:
    return bool(select(db, "sqlite_master", name=name))


def column_names(db: Database, table: str) -> list[str]:
    """The columns that can be written: all but generated ones."""
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def select(db: Database, table: str, /, **where: object) -> list[Row]:
    """The rows of a metadata table with these values, in any letter case; none if there is no such table."""
    if table != "sqlite_master" and not has_table(db, table):
        return []
    cursor = db.execute(f"SELECT * FROM {quoted(table)} WHERE {_matching(where)}", tuple(where.values()))
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def insert(db: Database, table: str, row: Mapping[str, object]) -> int | None:
    """Add a row, and return its rowid."""
    names, marks = ", ".join(map(quoted, row)), ", ".join("?" * len(row))
    return db.execute(f"INSERT INTO {quoted(table)} ({names}) VALUES ({marks})", tuple(row.values())).lastrowid


def update(db: Database, table: str, values: Mapping[str, object], /, **where: object) -> None:
    if has_table(db, table):
        settings = ", ".join(f"{quoted(name)} = ?" for name in values)
        statement = f"UPDATE {quoted(table)} SET {settings} WHERE {_matching(where)}"
        db.execute(statement, (*values.values(), *where.values()))


def delete(db: Database, table: str, /, **where: object) -> None:
    if has_table(db, table):
        db.execute(f"DELETE FROM {quoted(table)} WHERE {_matching(where)}", tuple(where.values()))


def _matching(where: Mapping[str, object]) -> str:
    return " AND ".join(f"{name} IS ? COLLATE NOCASE" for name in where) or "1"


def _log(gpkg: Path) -> Path | None:
    wal, journal = (gpkg.with_name(gpkg.name + ending) for ending in ("-wal", "-journal"))
    if wal.exists():
        return wal
    # Some programs empty a finished journal instead of deleting it.
    return journal if journal.exists() and journal.stat().st_size else None


@contextmanager
def _connection(gpkg: Path, options: str) -> Iterator[Database]:
    # Path.as_uri would put a network share's server where SQLite allows none.
    path = gpkg.absolute().as_posix()
    uri = f"file://{'' if path.startswith('/') else '/'}{quote(path, safe='/:')}?{options}"
    try:
        with closing(sqlite3.connect(uri, uri=True, isolation_level=None, timeout=1)) as db:
            register_functions(db)
            yield db
    except sqlite3.Error as error:
        raise _refusal(gpkg, error) from error


def _refusal(gpkg: Path, error: sqlite3.Error) -> FishBoneError:
    kind, detail = getattr(error, "sqlite_errorname", ""), f"（SQLite：{excerpt(error, 120)}）"
    if isinstance(error, sqlite3.IntegrityError):
        return FishBoneError("bad_argument", f"这些值违反了「{gpkg.name}」的唯一、非空等约束{detail}。请改正后重试。")
    if kind.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return FishBoneError("locked", f"「{gpkg.name}」正被别的程序修改。请在那个程序中关闭它后重试。")
    if kind.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_CANTOPEN")):
        return FishBoneError(
            "bad_file", f"「{gpkg.name}」打不开或不是完整的 GeoPackage{detail}。请重新拷贝或重新导出。"
        )
    return FishBoneError("engine", f"无法处理「{gpkg.name}」{detail}。请检查磁盘空间，或导出一份副本再修改。")
