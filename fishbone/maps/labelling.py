"""Where labels could stand. Whoever draws them takes them in order and leaves out those that would collide."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from fishbone.errors import excerpt
from fishbone.geo.cells import as_text
from fishbone.maps.document import Extent
from fishbone.maps.located import Located
from fishbone.maps.painting import clipped
from fishbone.maps.symbols import plain_number
from fishbone.survey.area import single_parts

SMALLEST_PIXELS = 16  # a line or area smaller than this on screen gets no label
_CELL_PIXELS = 14


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    angle: float  # degrees anticlockwise, along a line
    room: float  # metres across its line or area; 0 for a point, whose label stands beside it


def candidates(data: Located, rows: np.ndarray, field: str, bounds: Extent, width: float, most: int) -> list[Label]:
    """For these rows within `bounds`, which are `width` pixels across. The larger shapes come first."""
    pixel, values = (bounds[2] - bounds[0]) / width, data.column(field)
    boxes = data.boxes[rows]
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
    fits = values.iloc[rows].notna().to_numpy() & (
        (sizes >= SMALLEST_PIXELS * pixel) | ("point" in data.layer.geometry) | (sizes == 0)
    )
    order = np.flatnonzero(fits)[np.argsort(-sizes[fits], kind="stable")]
    if len(order) > most:  # spread over the view, and not only where the first rows lie
        side = max(_CELL_PIXELS * pixel, np.sqrt((bounds[2] - bounds[0]) * (bounds[3] - bounds[1]) / most))
        cells = np.floor((boxes[order, :2] + boxes[order, 2:]) / 2 / side)
        order = order[~pd.DataFrame(cells).duplicated().to_numpy()][:most]
    rows = rows[order]
    parts, owners = single_parts(clipped(data.shapes(rows), bounds))
    weights = np.where(shapely.get_dimensions(parts) == 2, np.sqrt(shapely.area(parts)), shapely.length(parts))
    largest = np.argsort(-weights, kind="stable")
    largest = largest[~pd.Series(owners[largest]).duplicated().to_numpy()]
    parts, texts = parts[largest], map(_text, values.iloc[rows[owners[largest]]].tolist())
    boxes = shapely.bounds(parts)
    rooms = (boxes[:, 2:] - boxes[:, :2]).max(axis=1, initial=0).tolist()
    found = map(Label, texts, *_anchors(parts), rooms)
    return [one for one in found if one.text and np.isfinite(one.x) and not 0 < one.room < SMALLEST_PIXELS * pixel]


def _anchors(parts: np.ndarray) -> tuple[list[float], list[float], list[float]]:
    points, angles = shapely.centroid(parts), np.zeros(len(parts))
    kinds = shapely.get_dimensions(parts)
    is_sound = (kinds == 2) & shapely.is_valid(parts)
    outside = np.flatnonzero(is_sound)[~shapely.contains(parts[is_sound], points[is_sound])]
    points[outside] = shapely.point_on_surface(parts[outside])
    lines = kinds == 1
    # Short of the middle, where a street of a regular grid tends to cross another.
    before, points[lines], after = (
        shapely.line_interpolate_point(parts[lines], at, normalized=True) for at in (0.41, 0.44, 0.47)
    )
    rise, run = shapely.get_y(after) - shapely.get_y(before), shapely.get_x(after) - shapely.get_x(before)
    angles[lines] = (np.degrees(np.arctan2(rise, run)) + 100) % 180 - 100
    points[shapely.is_empty(points)] = None
    return shapely.get_x(points).tolist(), shapely.get_y(points).tolist(), angles.round(1).tolist()


def _text(value: object) -> str:
    if isinstance(value, float):
        return plain_number(round(value, 2) if abs(value) >= 1 else float(f"{value:.3g}"))
    return excerpt(" ".join(as_text(value).split()), 30)
