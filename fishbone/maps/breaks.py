"""Limits that part numbers into classes."""

import math

import numpy as np

_FINEST = 500  # natural breaks fall between so many groups of values at most


def class_limits(values: np.ndarray, count: int, method: str) -> list[float]:
    """The lowest limit, then each class's upper one. There are fewer classes if the values do not fill `count`."""
    values = np.sort(values)
    low, high = values[0], values[-1]
    if method == "equal_interval":
        inner = np.linspace(low, high, count + 1)[1:-1]
    elif method == "quantile":
        inner = values[-(-np.arange(1, count) * len(values) // count) - 1]
    elif method == "std":
        inner = values.mean() + values.std() * (np.arange(1, count) - count / 2)
    else:
        inner = _natural(values, count)
    return _readable([low, *np.unique(inner[(inner >= low) & (inner < high)]), high])


def _natural(values: np.ndarray, count: int) -> np.ndarray:
    """Jenks's classes: the least sum of squared differences from the classes' means, by Fisher's exact method."""
    ends = np.append(np.flatnonzero(np.diff(values)) + 1, len(values))  # where a class may end
    if len(ends) > _FINEST:  # evenly by rank and by value, so that neither the crowd nor the outliers are lumped
        steps = np.linspace(0, 1, _FINEST // 2)
        marks = np.append(values[(steps * (len(values) - 1)).astype(int)], values[0] + steps * np.ptp(values))
        ends = np.union1d(np.searchsorted(values, marks, "right"), len(values))
    cuts, centred = np.append(0, ends), values - values.mean()
    sums, squares = (np.append(0, np.cumsum(power))[cuts] for power in (centred, centred**2))
    sizes = cuts - cuts[:, None]
    spread = np.where(
        sizes > 0, squares - squares[:, None] - (sums - sums[:, None]) ** 2 / np.maximum(sizes, 1), np.inf
    )
    best, starts = spread[0], []
    for _ in range(min(count, len(ends)) - 1):
        total = best[:, None] + spread
        starts.append(total.argmin(axis=0))
        best = total.min(axis=0)
    chosen = [len(ends)]
    for start in reversed(starts):
        chosen.append(start[chosen[-1]])
    return values[cuts[chosen[1:]] - 1]


def _readable(limits: list[float]) -> list[float]:
    """Rounded outwards to the digits that a legend shows, so that the legend says exactly what is drawn."""
    gaps = [gap for gap in np.diff(limits) if gap > 0]
    if not gaps:
        return [float(limit) for limit in limits]
    scale = 10 ** min(12, max(0, 2 - math.floor(math.log10(min(gaps)))))

    def rounded(limit: float, way: int) -> float:
        nearest = round(limit * scale)
        return (nearest + way * ((limit - nearest / scale) * way > 1e-13 * abs(limit))) / scale

    return [rounded(limits[0], -1), *(rounded(limit, 1) for limit in limits[1:])]
