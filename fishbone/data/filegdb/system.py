"""Writing the system tables, in which a geodatabase lists what it holds."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fishbone.data.filegdb import changes
from fishbone.data.filegdb.catalog import USES_DOMAIN, Catalog, Item
from fishbone.data.filegdb.rows import Cells
from fishbone.data.filegdb.table import Table
from fishbone.data.filegdb.values import encode, new_guid


def insert(table: Table, values: Mapping[str, Any]) -> int:
    """Add a row and return its id."""
    return int(changes.append_rows(table, table.layout, 1, _cells(table, values))[0])


def update(table: Table, row: int, values: Mapping[str, Any]) -> None:
    changes.set_cells(table, table.layout, np.array([row]), _cells(table, values))


def delete(table: Table, rows: Iterable[int]) -> None:
    changes.delete_rows(table, np.fromiter(rows, np.int64))


def link(catalog: Catalog, origin: str, destination: str, kind: str) -> None:
    row = {"UUID": new_guid(), "OriginID": origin, "DestID": destination, "Type": kind, "Properties": 1}
    insert(catalog.table("GDB_ItemRelationships"), row)


def location(name: str, dataset: str) -> dict[str, str]:
    """The columns of GDB_Items that say where an item is."""
    return {"Name": name, "PhysicalName": name.upper(), "Path": f"\\{dataset}\\{name}" if dataset else f"\\{name}"}


def redefine(catalog: Catalog, item: Item, xml: str) -> None:
    """Store a class's new definition, and tie it to just the domains that this names."""
    before, after = item.domain_names, replace(item, definition=xml).domain_names
    update(catalog.table("GDB_Items"), item.row, {"Definition": xml})
    for name in sorted(before ^ after):
        if not (domain := catalog.get(name, "domain")):
            continue
        if name in after:
            link(catalog, item.uuid, domain.uuid, USES_DOMAIN)
        else:
            ties = [
                row
                for row, tie in catalog.links.items()
                if {tie["OriginID"], tie["DestID"]} == {item.uuid, domain.uuid}
            ]
            delete(catalog.table("GDB_ItemRelationships"), ties)


def _cells(table: Table, values: Mapping[str, Any]) -> dict[str, Cells]:
    """Versions of ArcGIS differ in the columns of system tables; those that this table lacks are left out."""
    return {
        column.name: encode(pd.Series([value], dtype=object), column, table.layout.encoding)
        for name, value in values.items()
        if (column := table.layout.find(name))
    }
