"""The piece of the map's plane that a box on the paper shows, and its true scale."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from fishbone.geo.series import round_steps
from fishbone.maps.document import Extent
from fishbone.maps.mercator import ground_per_metre, latitude_at

MM_PER_PIXEL = 25.4 / 96  # symbols are sized for a screen
_USUAL_SCALES = (1, 1.2, 1.4, 1.5, 1.6, 1.8, 2, 2.2, 2.5, 2.8, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9)
_LARGEST_UNASKED_SCALE = 100


@dataclass(frozen=True)
class Frame:
    box: Extent  # millimetres from the page's lower left
    bounds: Extent
    scale: int | None  # the N of 1:N at the centre; None for data with no place on the earth

    @classmethod
    def around(cls, wanted: Extent, box: Extent, is_placed: bool, scale: int | None = None) -> Self:
        """Centred on `wanted`; unless a scale is given, at the largest round one that shows all of it."""
        centre, paper = np.add(wanted[:2], wanted[2:]) / 2, np.subtract(box[2:], box[:2]) / 1000
        ground = np.array(ground_per_metre(centre[1]) if is_placed else (1, 1))
        needed = float((np.subtract(wanted[2:], wanted[:2]) * ground / paper).max())
        if is_placed and not scale:
            needed = max(needed, _LARGEST_UNASKED_SCALE)
            scale = int(next(step for step in round_steps(needed, needed, _USUAL_SCALES) if step >= needed))
        scale = scale if is_placed else None
        reach = paper * (scale or needed) / ground / 2
        (west, south), (east, north) = (centre - reach).tolist(), (centre + reach).tolist()
        return cls(box, (west, south, east, north), scale)

    @property
    def size(self) -> tuple[float, float]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]

    @property
    def latitude(self) -> float:
        return math.degrees(latitude_at((self.bounds[1] + self.bounds[3]) / 2))

    @property
    def scale_error(self) -> float:
        """How far, as a fraction, the scale anywhere in the frame is from the stated one."""
        _, south, _, north = self.bounds
        centre = ground_per_metre((south + north) / 2)[0]
        return max(abs(ground_per_metre(y)[0] / centre - 1) for y in (south, north, min(max(south, 0), north)))

    def on_paper(self, points: np.ndarray) -> np.ndarray:
        return (points - self.bounds[:2]) * self.size / np.subtract(self.bounds[2:], self.bounds[:2]) + self.box[:2]

    def on_plane(self, points: np.ndarray) -> np.ndarray:
        return (points - self.box[:2]) / self.size * np.subtract(self.bounds[2:], self.bounds[:2]) + self.bounds[:2]

    def widened(self, millimetres: float) -> Extent:
        corners = self.on_plane(np.reshape(self.box, (2, 2)) + np.array([[-millimetres], [millimetres]]))
        west, south, east, north = corners.ravel().tolist()
        return west, south, east, north


def meet(one: Extent, other: Extent) -> bool:
    return one[0] <= other[2] and one[2] >= other[0] and one[1] <= other[3] and one[3] >= other[1]
