"""Drawing on a page in millimetres from its lower left. What is drawn later lies on top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Polygon
from matplotlib.path import Path
from matplotlib.patheffects import Stroke
from matplotlib.text import Text
from matplotlib.transforms import Bbox, TransformedBbox
from PIL.Image import Image

from fishbone.maps.document import Extent
from fishbone.maps.printing.paper import INK, MM_PER_INCH

_POINTS = 72 / MM_PER_INCH  # in a millimetre
LINE_SPACING = 1.35
_BASELINE = 0.38  # how far below the middle of a Chinese character it lies, as a part of the size


class Pen:
    """Sizes and widths are millimetres too. A colour is "" where nothing is drawn; `name` is an id in an SVG."""

    def __init__(self, figure: Figure) -> None:
        width, height = figure.get_size_inches() * MM_PER_INCH
        self._axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        self._axes.set_axis_off()
        self.within: Extent | None = None  # what is drawn is cut at this box

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        align: str = "center",
        *,
        color: str = INK,
        angle: float = 0,
        halo: tuple[str, float] | None = None,
    ) -> None:
        """The middle of its lines is at `y`. The halo is a second copy, so that a PDF can be searched for the text."""
        lines, upward = text.split("\n"), np.array([-np.sin(np.radians(angle)), np.cos(np.radians(angle))])
        style: dict[str, Any] = {"size": size * _POINTS, "ha": align, "rotation": angle, "rotation_mode": "anchor"}
        edges = [[Stroke(linewidth=2 * halo[1] * _POINTS, foreground=halo[0], joinstyle="round")]] if halo else []
        for effects in (*edges, []):
            for number, line in enumerate(lines):
                at = (x, y) + upward * size * (((len(lines) - 1) / 2 - number) * LINE_SPACING - _BASELINE)
                self._add(Text(at[0], at[1], line, color=color, path_effects=effects, **style))

    def line(self, points: Sequence[Sequence[float]], width: float, color: str = INK) -> None:
        self._add(Polygon(points, closed=False, fill=False, edgecolor=color, linewidth=width * _POINTS))

    def polygon(self, points: Sequence[Sequence[float]], fill: str, width: float, name: str | None = None) -> None:
        self._add(Polygon(points, facecolor=fill or "none", edgecolor=INK, linewidth=width * _POINTS, gid=name))

    def box(self, box: Extent, width: float, fill: str = "", name: str | None = None) -> None:
        self.polygon(corners(box), fill, width, name)

    def paths(
        self, paths: list[Path], fills: list[str], outlines: list[str], widths: list[float], opacity: float = 1
    ) -> None:
        collection = PathCollection(
            paths,
            facecolors=[(fill, opacity) if fill else "none" for fill in fills],
            edgecolors=[(outline, opacity) if outline else "none" for outline in outlines],
            linewidths=np.multiply(widths, _POINTS),
            joinstyle="round",
            capstyle="round",
            snap=False,
        )
        self._add(collection)

    def picture(self, picture: Image, box: Extent, opacity: float = 1) -> None:
        pixels = np.array(picture.convert("RGBA"))
        pixels[..., 3] = pixels[..., 3] * np.float32(opacity)
        image = AxesImage(self._axes, interpolation="none", extent=(box[0], box[2], box[1], box[3]))
        image.set_data(pixels)
        self._add(image)

    def _add(self, artist: Artist) -> None:
        artist.set_zorder(1)
        self._axes.add_artist(artist)
        if self.within:
            artist.set_clip_box(TransformedBbox(Bbox.from_extents(*self.within), self._axes.transData))


def corners(box: Extent) -> list[tuple[float, float]]:
    """Anticlockwise from the lower left."""
    left, bottom, right, top = box
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def inset(box: Extent, by: float) -> Extent:
    return box[0] + by, box[1] + by, box[2] - by, box[3] - by
