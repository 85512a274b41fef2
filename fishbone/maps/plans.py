"""A drawing as a browser takes it: JSON in degrees, and PNG."""

import io
from dataclasses import asdict
from typing import Any

import numpy as np
import shapely

from fishbone.geo.crs import moved
from fishbone.maps import mercator
from fishbone.maps.document import Extent
from fishbone.maps.drawing import AnyDrawing, Drawing
from fishbone.maps.labelling import Label

_DECIMALS = 8  # about a millimetre


def plan(drawn: AnyDrawing) -> dict[str, Any]:
    """`shapes` is GeoJSON text for each feature, and `classes` each one's symbol. A picture has neither."""
    shapes = classes = None
    if isinstance(drawn, Drawing) and not drawn.is_picture:
        on_plane, numbers = drawn.shapes()
        in_degrees = moved(on_plane, lambda x, y: tuple(np.round(mercator.to_lonlat(x, y), _DECIMALS)))
        shapes, classes = shapely.to_geojson(in_degrees).tolist(), numbers.tolist()
    return {
        "geometry": drawn.layer.geometry,
        "count": drawn.count,
        "extent": drawn.extent and mercator.in_degrees(drawn.extent),
        "unplaced": drawn.unplaced,
        "notice": drawn.notice,
        "opacity": drawn.opacity,
        "isThemed": drawn.layer.theme is not None,
        "symbols": [asdict(symbol) for symbol in drawn.symbols],
        "legend": [asdict(symbol) for symbol in drawn.legend()],
        "ramp": drawn.ramp and asdict(drawn.ramp),
        "shapes": shapes,
        "classes": classes,
    }


def png(drawn: AnyDrawing, bounds: Extent, width: int, height: int, ratio: float, packing: int = 1) -> bytes:
    content = io.BytesIO()
    drawn.picture(bounds, width, height, ratio).save(content, "PNG", compress_level=packing)
    return content.getvalue()


def labels(found: list[Label]) -> list[list[Any]]:
    """Text, x and y on the plane, angle and room."""
    return [[label.text, round(label.x, 2), round(label.y, 2), label.angle, round(label.room, 2)] for label in found]
