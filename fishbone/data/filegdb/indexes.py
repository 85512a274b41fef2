"""Indexes of a table."""

from collections.abc import Sequence

from fishbone.data.filegdb.table import Table


def rebuild(table: Table, names: Sequence[str] | None = None) -> None:
    for path in table.path.parent.glob(f"{table.path.stem}.*.atx"):
        path.unlink()
