"""The four-parameter (plane) and seven-parameter (Bursa, geocentric) transformations, and fitting them.

Points are rows of east and north, or of geocentric X, Y and Z, in metres.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fishbone.errors import FishBoneError

SECOND = np.pi / 180 / 3600
_BLUNDER = 0.05  # metres: a smaller misfit is never called an outlier
_CHANCE = 0.02  # of calling a point of a sound table an outlier


@dataclass(frozen=True)
class Four:
    east: float
    north: float
    rotation: float  # seconds of arc, anticlockwise
    ppm: float

    def apply(self, points: np.ndarray) -> np.ndarray:
        turn = (1 + self.ppm / 1e6) * np.exp(1j * self.rotation * SECOND)
        moved = complex(self.east, self.north) + turn * (points @ [1, 1j])
        return np.column_stack([moved.real, moved.imag])


@dataclass(frozen=True)
class Seven:
    dx: float
    dy: float
    dz: float
    rx: float  # seconds of arc, in the coordinate frame convention
    ry: float
    rz: float
    ppm: float

    def apply(self, points: np.ndarray) -> np.ndarray:
        turned = points + np.cross(points, np.array([self.rx, self.ry, self.rz]) * SECOND)
        return np.array([self.dx, self.dy, self.dz]) + (1 + self.ppm / 1e6) * turned


Fitter = Callable[[np.ndarray, np.ndarray], Four | Seven]


def fit_four(source: np.ndarray, target: np.ndarray) -> Four:
    """Least squares about the centroids. As complex numbers, scale and rotation are one factor."""
    old, new = source @ [1, 1j], target @ [1, 1j]
    arms = old - old.mean()
    if min(np.abs(arms).max(), np.abs(new - new.mean()).max()) < 0.001:
        raise FishBoneError("bad_argument", "公共点都在同一个位置，求不出四参数。请补充分布在测区四周的点。")
    turn = np.vdot(arms, new - new.mean()) / np.vdot(arms, arms)
    shift = new.mean() - turn * old.mean()
    return Four(float(shift.real), float(shift.imag), float(np.angle(turn) / SECOND), float(abs(turn) - 1) * 1e6)


def fit_seven(source: np.ndarray, target: np.ndarray) -> Seven:
    """Least squares about the centroids. The model is linear in the scale and in the rotations times the scale."""
    middle, moves = source.mean(axis=0), target - source
    arms = source - middle
    length, breadth, _ = np.linalg.svd(arms, compute_uv=False)
    if breadth <= 0.005 * length:
        raise FishBoneError("bad_argument", "公共点几乎在一条直线上，求不出七参数。请补充两侧的点，或改用四参数。")
    design = np.column_stack([arms.ravel(), *(np.cross(arms, axis).ravel() for axis in np.eye(3))])
    stretch, *turn = np.linalg.lstsq(design, (moves - moves.mean(axis=0)).ravel(), rcond=None)[0]
    shift = moves.mean(axis=0) - stretch * middle - np.cross(middle, turn)
    return Seven(*map(float, (*shift, *np.divide(turn, (1 + stretch) * SECOND), stretch * 1e6)))


def misfit(fit: Fitter, source: np.ndarray, target: np.ndarray) -> float:
    """The sum of squared residuals; infinite if these points settle nothing."""
    try:
        return float(((fit(source, target).apply(source) - target) ** 2).sum())
    except FishBoneError:
        return np.inf


def outliers(fit: Fitter, source: np.ndarray, target: np.ndarray) -> list[int]:
    """The points without which the rest agree far better than chance allows (an F test on the misfit).

    Least squares spreads a blunder over all points, and two blunders hide each other. So the worst point is set
    aside several times over, and all are named up to the last one that made such a difference.
    """
    kept, proven = np.arange(len(source)), 0
    aside: list[int] = []
    while len(kept) > source.shape[1] + 1 and len(aside) < min(10, len(source) // 3):
        squares = ((fit(source[kept], target[kept]).apply(source[kept]) - target[kept]) ** 2).sum(axis=1)
        trials = {int(one): kept[kept != one] for one in kept[np.argsort(squares)[-8:]]}
        rest, worst = min((misfit(fit, source[others], target[others]), one) for one, others in trials.items())
        if not squares.sum() - rest > _BLUNDER**2:
            break
        aside.append(worst)
        if len(kept) * (rest / squares.sum()) ** (len(kept) - 3) < _CHANCE:
            proven = len(aside)
        kept = trials[worst]
    return sorted(aside[:proven])
