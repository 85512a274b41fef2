"""Drawing on a page in millimetres from its lower left. What is drawn later lies on top."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.path import Path
from matplotlib.patheffects import Stroke
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from PIL.Image import Image, Resampling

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
        picture = picture.convert("RGBA")
        picture.putalpha(picture.getchannel("A").point(lambda alpha: round(alpha * opacity)))
        self._add(_Picture(picture, box))

    def _add(self, artist: Artist) -> None:
        artist.set_zorder(1)
        self._axes.add_artist(artist)
        if self.within:
            artist.set_clip_box(TransformedBbox(Bbox.from_extents(*self.within), self._axes.transData))


class _Picture(Artist):
    """Matplotlib's own images are resampled as floats, which takes gigabytes for an A3 page."""

    def __init__(self, picture: Image, box: Extent) -> None:
        super().__init__()
        self._picture, self._box = picture, Bbox.from_extents(*box)

    def draw(self, renderer: RendererBase) -> None:
        box, context = self._box.transformed(self.get_transform()), renderer.new_gc()
        if renderer.option_scale_image():
            stretch: Any = Affine2D().scale(box.width, box.height)
            renderer.draw_image(context, box.x0, box.y0, np.array(self._picture)[::-1], stretch)
        else:
            left, bottom, right, top = map(round, box.extents)
            resized = self._picture.resize((right - left, top - bottom), Resampling.BILINEAR)
            renderer.draw_image(context, left, bottom, np.array(resized)[::-1])
        context.restore()


def corners(box: Extent) -> list[tuple[float, float]]:
    """Anticlockwise from the lower left."""
    left, bottom, right, top = box
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def inset(box: Extent, by: float) -> Extent:
    return box[0] + by, box[1] + by, box[2] - by, box[3] - by
