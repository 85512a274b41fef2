"""The ways in which a stored table changes. Each leaves the table's indexes true."""

from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np
import pyarrow as pa

from fishbone.data.filegdb import indexes
from fishbone.data.filegdb.columns import Layout
from fishbone.data.filegdb.rows import Cells, Rows, as_cells, join
from fishbone.data.filegdb.table import Table


def set_cells(table: Table, layout: Layout, ids: np.ndarray, new: Mapping[str, Cells]) -> None:
    """Give the table the columns of `layout`, and its rows `ids` the cells `new`. Other cells keep their bytes."""
    order = np.argsort(ids, kind="stable")
    sorted_ids = ids[order]

    def blocks() -> Iterator[Rows]:
        for block_ids, cells in table.cells(exact=True):
            first, last = np.searchsorted(sorted_ids, [block_ids[0], block_ids[-1] + 1])
            picks = np.arange(len(block_ids))
            picks[np.searchsorted(block_ids, sorted_ids[first:last])] = len(block_ids) + np.arange(last - first)
            for name, column in new.items():
                old = cells[name] if name in cells else as_cells([b""] * len(block_ids))
                cells[name] = pa.concat_arrays([old, column.take(order[first:last])]).take(picks)
            yield join(block_ids, cells, layout.columns)

    table.rewrite(layout, blocks())
    indexes.rebuild(table, list(new))


def set_layout(table: Table, layout: Layout) -> None:
    """Change descriptors in a way that does not alter how rows are stored."""
    table.rewrite(layout, table.blocks())


def delete_rows(table: Table, ids: np.ndarray) -> None:
    kept = np.isin(all_ids := table.ids(), ids, invert=True)
    if kept.all():
        return

    def blocks() -> Iterator[Rows]:
        for rows in table.blocks():
            keep = kept[np.searchsorted(all_ids, rows.ids)]
            yield Rows(rows.ids[keep], rows.records.filter(keep))

    table.rewrite(table.layout, blocks())
    indexes.rebuild(table)


def append_rows(table: Table, layout: Layout, count: int, cells: Mapping[str, Cells]) -> np.ndarray:
    """Returns the ids of the new rows."""
    ids = table.last_id() + 1 + np.arange(count)
    table.rewrite(layout, chain(table.blocks(), [join(ids, cells, layout.columns)]))
    indexes.rebuild(table)
    return ids
