"""Labels on the page. Each takes the first free position, or is left out."""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from matplotlib.colors import to_rgb
from shapely import affinity

from fishbone.maps.labelling import Label
from fishbone.maps.printing.frame import Frame
from fishbone.maps.printing.lettering import one_line, width_of, wrapped
from fishbone.maps.printing.pen import LINE_SPACING, Pen

_HALO = 0.35  # millimetres
_BESIDE = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))


class Labeller:
    """Remembers which parts of the frame are taken."""

    def __init__(self, pen: Pen, frame: Frame) -> None:
        self._pen, self._frame, self._edge = pen, frame, shapely.box(*frame.box)
        self._taken: list[shapely.Geometry] = []
        self._boxes = np.empty((0, 4))
        self.count = 0

    def keep_clear(self, labels: Sequence[Label], radius: float) -> None:
        """Of the symbols of these points."""
        for x, y in self._anchors([label for label in labels if not label.room]):
            self._take(shapely.box(x - radius, y - radius, x + radius, y + radius))

    def write(self, labels: Sequence[Label], size: float, color: str, radius: float) -> None:
        """`radius` is that of a point's symbol."""
        halo = ("#222222" if np.dot(to_rgb(color), (0.3, 0.59, 0.11)) > 0.7 else "#ffffff", _HALO)
        per_metre = self._frame.size[0] / (self._frame.bounds[2] - self._frame.bounds[0])
        for label, (x, y) in zip(labels, self._anchors(labels), strict=True):
            text, angle = _fitted(label, size, label.room * per_metre)
            half_width = width_of(text, size) / 2 + _HALO
            half_height = size * (1 + text.count("\n") * LINE_SPACING) / 2 + _HALO
            outline = shapely.box(-half_width, -half_height, half_width, half_height)
            outline = affinity.rotate(outline, angle) if angle else outline
            for across, up in _shifts(label, half_width + radius + 0.1, half_height + radius + 0.1) if text else ():
                moved = affinity.translate(outline, x + across, y + up)
                if self._is_free(moved):
                    self._take(moved)
                    self._pen.text(x + across, y + up, text, size, color=color, angle=angle, halo=halo)
                    self.count += 1
                    break

    def _anchors(self, labels: Sequence[Label]) -> list[list[float]]:
        return list(self._frame.on_paper(np.reshape([(label.x, label.y) for label in labels], (-1, 2))).tolist())

    def _is_free(self, outline: shapely.Geometry) -> bool:
        box = outline.bounds
        near = np.flatnonzero((self._boxes[:, :2] < box[2:]).all(axis=1) & (self._boxes[:, 2:] > box[:2]).all(axis=1))
        return self._edge.contains(outline) and not any(outline.intersects(self._taken[at]) for at in near)

    def _take(self, outline: shapely.Geometry) -> None:
        self._taken.append(outline)
        self._boxes = np.vstack([self._boxes, outline.bounds])


def _fitted(label: Label, size: float, room: float) -> tuple[str, float]:
    """Its lines and their angle. No text if it would reach so far over its own shape as to seem a neighbour's."""
    text, room = one_line(label.text), 1.15 * room or np.inf
    is_chinese = not any(character.isascii() for character in text)  # a number is never broken
    if is_chinese and abs(label.angle) > 55 and len(text) * size * LINE_SPACING <= room:
        return "\n".join(text), label.angle - 90 * np.sign(label.angle)  # upright, and read downwards
    if is_chinese and len(text) > 3 and width_of(text, size) > room:
        text = wrapped(text, size, size * ((len(text) + 1) // 2), 3)
    return text if width_of(text, size) <= room else "", label.angle


def _shifts(label: Label, across: float, up: float) -> Iterator[tuple[float, float]]:
    if label.room:
        yield 0, 0
    else:
        yield from ((east * across, north * up) for east, north in _BESIDE)
