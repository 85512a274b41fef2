"""Parts of a layer, read quickly for display: all boxes, one column, or a few rows. Analysis uses `Layer.read`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
import shapely

from fishbone.data import ogr
from fishbone.data.filegdb import scan
from fishbone.data.layer import Layer
from fishbone.data.source import Source
from fishbone.geo.cells import widen
from fishbone.geo.fields import INTEGERS
from fishbone.result import jsonable

FEW_ROWS = 10_000  # up to here, reading a whole layer takes no time


def boxes(layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    """Every row's id, ascending, and its box: NaN where it has no shape."""
    item, source = layer.item, layer.source
    if item.format == "gdb" and (found := scan.boxes(item.file, item.member)):
        return found
    if source is None or not layer.count or layer.geometry == "none":
        features = layer.read([])
        ids, bounds = features.table.index.to_numpy(), shapely.bounds(features.shapes)
    else:
        with ogr.reading(layer.name):
            ids, across = pyogrio.read_bounds(source.data, layer=source.layer)
        bounds = across.T
    order = np.argsort(ids, kind="stable")
    return ids[order], bounds[order]


def shapes(layer: Layer, ids: np.ndarray) -> np.ndarray:
    """The flat shapes of these rows, in this order."""
    if layer.source is None or not len(ids):
        features = layer.read([], limit=None if len(ids) else 0)
        return shapely.force_2d(features.shapes[features.table.index.get_indexer(ids)])
    stored = _read(layer.source, ids, columns=[], force_2d=True)[2]
    return shapely.from_wkb(stored, on_invalid="ignore")


def column(layer: Layer, name: str) -> pd.Series:
    """One field's values by row id."""
    if layer.item.format == "gdb" and (found := scan.values(layer.item.file, layer.item.member, name)) is not None:
        return found
    values = layer.read([name], shapes=False).table[name]
    return pd.Series(widen(values.to_numpy()), index=values.index) if values.dtype == "float32" else values


def rows(layer: Layer, ids: np.ndarray, names: Sequence[str]) -> list[list[Any]]:
    """These fields of these rows, in the order given, as JSON values."""
    # Read by id, a column with a null turns into floating point, which would round long integers.
    is_exact = all(layer.field(name).type not in ("BIGINTEGER", "BOOLEAN") for name in names)
    if layer.source and layer.count > FEW_ROWS and is_exact and len(ids) and names:
        meta, _, _, stored = _read(layer.source, ids, columns=list(names), read_geometry=False)
        held = dict(zip(meta["fields"], stored, strict=True))
        whole = [name for name in names if layer.field(name).type in INTEGERS]
        columns = [list(pd.Series(held[name], dtype="Int64" if name in whole else None).array) for name in names]
    else:
        table = layer.read(names, shapes=False, ids=ids).table.reindex(ids)
        columns = [list(table[name].array) for name in names]
    return [[_shown(values[at]) for values in columns] for at in range(len(ids))]


def _shown(value: object) -> Any:
    """A browser would round an 18-digit identifier that came as a number."""
    plain = jsonable(value)
    return str(plain) if isinstance(plain, int) and abs(plain) > 2**53 else plain


def _read(source: Source, ids: np.ndarray, **request: Any) -> Any:
    with ogr.reading(source.name):
        return pyogrio.raw.read(source.data, layer=source.layer, fids=ids, **request, **source.options)
