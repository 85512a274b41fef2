"""Writing the system tables, in which a geodatabase lists what it holds."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fishbone.data.filegdb import changes
from fishbone.data.filegdb.rows import Cells
from fishbone.data.filegdb.table import Table
from fishbone.data.filegdb.values import encode


def insert(table: Table, values: Mapping[str, Any]) -> int:
    """Add a row and return its id."""
    return int(changes.append_rows(table, table.layout, 1, _cells(table, values))[0])


def update(table: Table, row: int, values: Mapping[str, Any]) -> None:
    changes.set_cells(table, table.layout, np.array([row]), _cells(table, values))


def delete(table: Table, rows: Iterable[int]) -> None:
    changes.delete_rows(table, np.fromiter(rows, np.int64))


def _cells(table: Table, values: Mapping[str, Any]) -> dict[str, Cells]:
    columns = {name: table.layout[name] for name in values}
    return {
        column.name: encode(pd.Series([values[name]], dtype=object), column, table.layout.encoding)
        for name, column in columns.items()
    }
