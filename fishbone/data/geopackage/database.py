"""The SQLite file under a GeoPackage."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fishbone.errors import FishBoneError, excerpt


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def has_table(db: sqlite3.Connection, name: str) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master WHERE name = ? COLLATE NOCASE", (name,)).fetchone() is not None


@contextmanager
def reading(gpkg: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(gpkg.resolve().as_uri() + "?mode=ro", uri=True)) as db:
            yield db
    except sqlite3.Error as error:
        raise FishBoneError("bad_file", f"无法读取「{gpkg.name}」（SQLite：{excerpt(error)}）。请重新拷贝。") from error
