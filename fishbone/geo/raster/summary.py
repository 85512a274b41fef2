"""What one pass over a band finds."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fishbone.geo.raster.band import Band
from fishbone.geo.raster.grid import Window
from fishbone.geo.raster.ground import Ground

MAX_CLASSES = 64  # a band of more whole numbers than this, with no colour table, is taken for a measure
_FEWEST_HEIGHTS = 16


@dataclass
class Summary:
    count: int = 0
    mean: float = 0
    squares: float = 0  # of the differences from the mean
    low: tuple[float, int, int] = (np.inf, 0, 0)  # value, row, column: of equal values, the first from the north-west
    high: tuple[float, int, int] = (-np.inf, 0, 0)
    covered: Window | None = None
    area: float = 0
    is_whole: bool = True
    has_classes: bool = True
    cells: Counter[int] = field(default_factory=Counter)  # by class
    areas: dict[int, float] = field(default_factory=dict)

    @property
    def std(self) -> float:
        return float(np.sqrt(self.squares / self.count))


def summarize(band: Band, ground: Ground | None = None, doing: str = "正在统计栅格") -> Summary:
    """Areas are measured if `ground` is given."""
    summary = Summary()
    for window, cells in band.windows(doing):
        valid = ~np.isnan(cells)
        values = cells[valid]
        if not len(values):
            continue
        _add_moments(summary, values)
        _add_places(summary, window, cells, valid)
        areas = ground.areas(window)[valid] if ground else np.zeros(len(values))
        summary.area += areas.sum()
        summary.is_whole = summary.is_whole and _is_whole(values)
        if summary.has_classes:
            _add_classes(summary, values, areas, np.inf if band.classes else MAX_CLASSES)
    return summary


def has_classes(band: Band) -> bool:
    """Whether its values are codes: it has a colour table, or a few whole numbers that do not rise smoothly."""
    if band.classes:
        return True
    seen: set[float] = set()
    climbed = steps = 0
    for _, cells in band.windows("正在检查栅格"):
        values = pd.unique(cells[~np.isnan(cells)])
        seen.update(values[: MAX_CLASSES + 1])
        if len(seen) > MAX_CLASSES or not _is_whole(values):
            return False
        for changes in (np.abs(np.diff(cells, axis=axis)) for axis in (0, 1)):
            climbed, steps = climbed + np.nansum(changes), steps + int((changes > 0).sum())
    # A plain's DEM in whole metres has few values too, but it passes through them one by one.
    is_ladder = len(seen) >= _FEWEST_HEIGHTS and max(seen) - min(seen) < 1.5 * len(seen)
    return not (is_ladder and climbed < steps * len(seen) / 8)


def _is_whole(values: np.ndarray) -> bool:
    return bool((values == np.rint(values)).all())


def _add_moments(summary: Summary, values: np.ndarray) -> None:
    mean, total = values.mean(), summary.count + len(values)
    shift = mean - summary.mean
    summary.squares += np.square(values - mean).sum() + shift**2 * summary.count * len(values) / total
    summary.mean += shift * (len(values) / total)
    summary.count = total


def _add_places(summary: Summary, window: Window, cells: np.ndarray, valid: np.ndarray) -> None:
    def first(value: float) -> tuple[float, int, int]:
        row, column = divmod(int((cells == value).argmax()), cells.shape[1])
        return float(value), window.top + row, window.left + column

    summary.low = min(summary.low, first(np.nanmin(cells)))
    summary.high = min(summary.high, first(np.nanmax(cells)), key=lambda found: (-found[0], found[1:]))
    rows, columns = (np.flatnonzero(valid.any(axis=axis)).tolist() for axis in (1, 0))
    ours = Window(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1).shifted(window.top, window.left)
    known = summary.covered or ours
    summary.covered = Window(*map(min, known[:2], ours[:2]), *map(max, known[2:], ours[2:]))


def _add_classes(summary: Summary, values: np.ndarray, areas: np.ndarray, limit: float) -> None:
    if summary.is_whole:
        codes, found = pd.factorize(values)
        if len(found) <= limit:
            for value, cells, area in zip(map(int, found), np.bincount(codes), np.bincount(codes, areas), strict=True):
                summary.cells[value] += int(cells)
                summary.areas[value] = summary.areas.get(value, 0) + float(area)
            if len(summary.cells) <= limit:
                return
    summary.has_classes, summary.cells, summary.areas = False, Counter(), {}
