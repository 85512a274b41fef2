"""The cells of appended rows: the values given, the fields' defaults, and what the geodatabase keeps up itself."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from fishbone.data.filegdb.catalog import Item
from fishbone.data.filegdb.columns import Column, Kind, Layout
from fishbone.data.filegdb.new_shapes import encode_shapes
from fishbone.data.filegdb.rows import Cells, as_cells
from fishbone.data.filegdb.values import NUMBER_DTYPES, encode, new_guid, with_length
from fishbone.geo.features import Features


def cells_for(rows: Features, item: Item, layout: Layout) -> tuple[Layout, dict[str, Cells]]:
    """The layout with its extent grown, and the cells by column."""
    cells = {column.name: as_cells([_default(item, column)] * len(rows)) for column in layout.columns}
    values = {field.name: rows.table[field.name] for field in rows.fields} | _tracking(item, len(rows))
    for column in layout.columns:
        if column.kind == Kind.GLOBALID:
            values[column.name] = pd.Series([new_guid() for _ in range(len(rows))])
    if (shape := layout.shape) and shape.space:
        encoded = encode_shapes(rows.shapes, layout, shape.space)
        cells[shape.name] = encoded.cells
        layout = layout.replacing(shape.name, shape.with_space(replace(shape.space, extent=encoded.extent)))
        for role, measure in (("AreaFieldName", shapely.area), ("LengthFieldName", shapely.length)):
            values[item.text(role)] = pd.Series(np.nan_to_num(measure(encoded.snapped)))
    for name, series in values.items():
        if target := layout.find(name):
            cells[target.name] = encode(series, target, layout.encoding)
    return layout, cells


def _tracking(item: Item, count: int) -> dict[str, pd.Series]:
    if item.text("EditorTrackingEnabled") != "true":
        return {}
    now = pd.Timestamp.now("UTC" if item.text("IsTimeInUTC") == "true" else None).tz_localize(None).floor("s")
    roles = {"Creator": "FishBone", "CreatedAt": now, "Editor": "FishBone", "EditedAt": now}
    return {item.text(f"{role}FieldName"): pd.Series([value] * count) for role, value in roles.items()}


def _default(item: Item, column: Column) -> bytes:
    if column.kind not in NUMBER_DTYPES:
        return with_length(column.default) if column.default and column.cell_size is None else column.default
    # For numbers ArcGIS goes by the definition; the copy in the descriptor can be rubbish.
    text = next((part.text for part in item.field_info(column.name) if part.tag.startswith("DefaultValue")), None)
    return np.array(pd.to_numeric(text)).astype(NUMBER_DTYPES[column.kind]).tobytes() if text else b""
