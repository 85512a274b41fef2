"""A layer on the page, in the symbols that it has on screen."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely
from matplotlib.path import Path

from fishbone.maps.drawing import AnyDrawing, Drawing
from fishbone.maps.painting import clipped
from fishbone.maps.printing.frame import MM_PER_PIXEL, Frame
from fishbone.maps.printing.paper import MM_PER_INCH
from fishbone.maps.printing.pen import Pen
from fishbone.maps.symbols import Symbol
from fishbone.survey.area import single_parts

MAX_PICTURE_DPI = 300
_OVERHANG = 10  # millimetres beyond the frame, where a cut edge cannot be seen


def draw_layer(pen: Pen, frame: Frame, drawing: AnyDrawing, dpi: int) -> None:
    """As shapes if those in the frame are few enough, however large the layer; else as a picture."""
    bounds = frame.widened(_OVERHANG)
    if isinstance(drawing, Drawing) and not drawing.ramp and drawing.data.is_light(len(drawing.rows(bounds))):
        shapes, classes = drawing.shapes(bounds)
        on_paper = shapely.transform(clipped(shapes, bounds), frame.on_paper)
        draw_shapes(pen, on_paper, [drawing.symbols[at] for at in classes], drawing.opacity)
        return
    dpi = min(dpi, MAX_PICTURE_DPI)
    width, height = (round(side / MM_PER_INCH * dpi) for side in frame.size)
    # Crowded parcels have hairline edges anyway, and on paper the small ones must not turn into their boxes.
    is_fine = drawing.layer.geometry == "polygon" and not drawing.layer.size and not drawing.ramp
    pen.picture(drawing.picture(frame.bounds, width, height, 1 if is_fine else dpi / 96), frame.box, drawing.opacity)


def draw_shapes(pen: Pen, shapes: np.ndarray, symbols: Sequence[Symbol], opacity: float = 1) -> None:
    """Shapes in millimetres, each with its symbol. Large areas go first, so that they hide no small one."""
    parts, owners = single_parts(shapes)
    order = np.lexsort((-shapely.area(parts), -shapely.get_dimensions(parts)))
    order = order[~shapely.is_empty(parts[order])]
    parts, owned = parts[order], [symbols[at] for at in owners[order]]
    kinds = shapely.get_dimensions(parts)
    lines = [Path(shapely.get_coordinates(line)) for line in parts[kinds == 1]]
    dots = zip(shapely.get_coordinates(parts[kinds == 0]).tolist(), owned[np.count_nonzero(kinds) :], strict=True)
    circles = [Path.circle(centre, symbol.diameter * MM_PER_PIXEL / 2) for centre, symbol in dots]
    pen.paths(
        _areas(parts[kinds == 2]) + lines + circles,
        ["" if kind == 1 else symbol.fill for kind, symbol in zip(kinds, owned, strict=True)],
        [symbol.outline for symbol in owned],
        [symbol.width * MM_PER_PIXEL for symbol in owned],
        opacity,
    )


def _areas(polygons: np.ndarray) -> list[Path]:
    """A hole stays empty only if its ring runs the other way round."""
    rings, polygon_of = shapely.get_rings(shapely.orient_polygons(polygons), return_index=True)
    points, ring_of = shapely.get_coordinates(rings, return_index=True)
    codes = np.full(len(points), Path.LINETO)
    codes[np.diff(ring_of, prepend=-1) != 0] = Path.MOVETO
    codes[np.diff(ring_of, append=-1) != 0] = Path.CLOSEPOLY
    cuts = np.searchsorted(polygon_of[ring_of], np.arange(len(polygons) + 1))
    return [Path(points[start:end], codes[start:end]) for start, end in pairwise(cuts)]
