"""Very many features as one picture. Those a few pixels wide are painted as their boxes, without being read."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import shapely
from PIL import Image, ImageDraw

from fishbone.maps.colors import blend, rgb
from fishbone.maps.document import Extent
from fishbone.maps.symbols import Symbol
from fishbone.survey.area import single_parts

_OUTLINES = 128  # the palette: 0 is clear, then the fills, then from here the outlines
_CHUNK = 20_000
_MANY = 12_000  # shapes that can be read and painted in a few tenths of a second


@dataclass(frozen=True)
class Sheet:
    """The picture's bounds and pixels. `ratio` is its pixels for each of the screen's."""

    bounds: Extent
    width: int
    height: int
    ratio: float = 1

    def pixels(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        west, south, east, north = self.bounds
        return (x - west) * (self.width / (east - west)), (north - y) * (self.height / (north - south))

    def widened(self, screen_pixels: float) -> Extent:
        west, south, east, north = self.bounds
        room = screen_pixels * self.ratio * (east - west) / self.width
        return west - room, south - room, east + room, north + room


def paint(
    sheet: Sheet,
    boxes: np.ndarray,
    classes: np.ndarray,
    symbols: Sequence[Symbol],
    geometry: str,
    read: Callable[[np.ndarray], np.ndarray],
) -> Image.Image:
    """`boxes` has a row for each side. `read` gives the shapes at some of these positions."""
    left, bottom = sheet.pixels(boxes[0], boxes[1])
    right, top = sheet.pixels(boxes[2], boxes[3])
    sizes = np.maximum(right - left, bottom - top) / sheet.ratio
    fills = np.array([at + 1 if one.fill else _OUTLINES + at if one.outline else 0 for at, one in enumerate(symbols)])
    smallest = -1.0 if len(sizes) <= _MANY else 2.0
    if geometry == "polygon" and symbols[0].fill and np.count_nonzero(sizes > smallest) > _MANY:
        smallest = 6.0
    is_small = sizes <= smallest
    large = np.flatnonzero(~is_small)
    large = large[np.argsort(-sizes[large], kind="stable")]

    picture = Image.new("P", (sheet.width, sheet.height))
    for first in range(0, len(large), _CHUNK):
        rows = large[first : first + _CHUNK]
        _draw_shapes(picture, sheet, read(rows), classes[rows], symbols)
    if is_small.any():
        pad = min(symbols[0].diameter, 8) * sheet.ratio * 0.3 if "point" in geometry else 0
        sides = (side[is_small] if len(large) else side for side in (left - pad, top - pad, right + pad, bottom + pad))
        picture = Image.fromarray(_stamped(np.asarray(picture), *sides, fills.astype("uint8")[classes[is_small]]))
    palette = np.zeros((256, 3), "uint8")
    for at, symbol in enumerate(symbols):
        palette[[at + 1, _OUTLINES + at]] = rgb(symbol.fill or "#000000"), rgb(symbol.outline or "#000000")
    picture.putpalette(palette.tobytes())
    picture.info["transparency"] = 0
    return picture


def heat(sheet: Sheet, points: np.ndarray, weights: np.ndarray, radius: float, ramp: Sequence[str]) -> Image.Image:
    """The density of the points, from nothing to the densest place in the picture. `radius` is in screen pixels."""
    cell = 3 * sheet.ratio
    reach = radius / 3  # in cells
    edge = int(np.ceil(1.5 * reach))
    wide, high = (max(1, round(side / cell)) for side in (sheet.width, sheet.height))
    across, down = Sheet(sheet.bounds, wide, high).pixels(*points)
    ranges = (-edge, high + edge), (-edge, wide + edge)
    grid = np.histogram2d(down, across, (high + 2 * edge, wide + 2 * edge), ranges, weights=weights)[0]

    def blur(count: int) -> np.ndarray:
        return np.exp(-2 * ((np.arange(count)[:, None] - np.arange(-edge, count + edge)) / reach) ** 2)

    density = blur(high) @ grid @ blur(wide).T
    # One far-off point's faint rim must not pass for the hottest place.
    levels = (255 * density / max(density.max(), weights.max(initial=0), 1e-300)).astype("uint8")
    picture = Image.fromarray(levels).resize((sheet.width, sheet.height), Image.Resampling.BICUBIC)
    picture.putpalette([part for color in blend(ramp, 256) for part in rgb(color)])
    picture.info["transparency"] = np.interp(range(256), (2, 60, 255), (0, 170, 225)).astype("uint8").tobytes()
    return picture


def _stamped(under: np.ndarray, *sides_and_inks: np.ndarray) -> np.ndarray:
    """The pixels with small boxes (left, top, right, bottom, ink) filled in; each covers one pixel at least."""
    *sides, inks = sides_and_inks
    height, width = under.shape
    left, top, right, bottom = ((side + 0.5).astype("int32") for side in sides)
    wide, high = np.maximum(right - left, 1), np.maximum(bottom - top, 1)
    edge = int(max(wide.max(), high.max()))
    pixels = np.pad(under, (edge, 2 * edge))
    starts = (np.clip(top, -edge, height) + edge) * pixels.shape[1] + np.clip(left, -edge, width) + edge
    flat = pixels.ravel()
    flat[starts] = inks
    more = np.flatnonzero(wide * high > 1)
    starts, wide, high, inks = starts[more], wide[more], high[more], inks[more]
    for down, across in product(range(high.max(initial=0)), range(wide.max(initial=0))):
        covers = (high > down) & (wide > across)
        flat[starts[covers] + (down * pixels.shape[1] + across)] = inks[covers]
    return pixels[edge : edge + height, edge : edge + width]


def _draw_shapes(
    picture: Image.Image, sheet: Sheet, shapes: np.ndarray, classes: np.ndarray, symbols: Sequence[Symbol]
) -> None:
    parts, owners = single_parts(clipped(shapes, sheet.widened(40)))
    kinds, draw = shapely.get_dimensions(parts), ImageDraw.Draw(picture)
    numbers = classes[owners].tolist()
    widths = [max(1, round(symbol.width * sheet.ratio)) if symbol.outline else 0 for symbol in symbols]
    rings, ring_parts = shapely.get_rings(parts, return_index=True)
    ring_paths = _paths(sheet, rings)
    firsts = np.searchsorted(ring_parts, np.arange(len(parts) + 1)).tolist()
    for at, (first, end) in zip(numbers, pairwise(firsts), strict=True):
        if symbols[at].fill and end - first == 1:
            draw.polygon(ring_paths[first], at + 1)
        elif symbols[at].fill and end > first:
            _fill_with_holes(picture, ring_paths[first:end], at + 1)
    lines = np.flatnonzero(kinds == 1)
    for part, path in zip([*ring_parts.tolist(), *lines], ring_paths + _paths(sheet, parts[lines]), strict=True):
        if width := widths[numbers[part]]:
            draw.line(path, _OUTLINES + numbers[part], width, "curve" if width > 3 else None)
    for part, centre in zip(np.flatnonzero(kinds == 0), _paths(sheet, parts[kinds == 0]), strict=True):
        at = numbers[part]
        fill, outline = at + 1 if symbols[at].fill else None, _OUTLINES + at if widths[at] else None
        draw.circle(centre, symbols[at].diameter * sheet.ratio / 2, fill, outline, widths[at])


def clipped(shapes: np.ndarray, bounds: Extent) -> np.ndarray:
    """The shapes, with those that reach out of the bounds cut at them."""
    boxes, shapes = shapely.bounds(shapes), shapes.copy()
    for at in np.flatnonzero((boxes[:, :2] < bounds[:2]).any(axis=1) | (boxes[:, 2:] > bounds[2:]).any(axis=1)):
        with suppress(shapely.errors.GEOSException):  # an invalid shape stays whole
            shapes[at] = shapely.clip_by_rect(shapes[at], *bounds)
    return shapes


def _paths(sheet: Sheet, shapes: np.ndarray) -> list[list[float]]:
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    flat = np.column_stack(sheet.pixels(points[:, 0], points[:, 1])).clip(-1e6, 1e6).ravel().tolist()
    cuts = (2 * np.searchsorted(owners, np.arange(len(shapes) + 1))).tolist()
    return [flat[start:end] for start, end in pairwise(cuts)]


def _fill_with_holes(picture: Image.Image, rings: list[list[float]], ink: int) -> None:
    """Through a stencil, so that what lies in a hole stays."""
    outer = np.reshape(rings[0], (-1, 2)).clip(0, picture.size)
    corner = outer.min(axis=0).astype(int)
    stencil = Image.new("1", tuple((outer.max(axis=0).astype(int) - corner + 1).tolist()))
    draw = ImageDraw.Draw(stencil)
    for at, ring in enumerate(rings):
        draw.polygon((np.reshape(ring, (-1, 2)) - corner).ravel().tolist(), int(at == 0))
    picture.paste(ink, tuple(corner.tolist()), stencil)
