"""平差 and the 田坎 deduction. Areas are whole hundredths of a square metre, so that sums are exact."""

import numpy as np


def hundredths(areas: np.ndarray) -> np.ndarray:
    """Square metres as hundredths, rounded half up. A missing area is 0."""
    return _half_up(np.nan_to_num(areas) * 100)


def _half_up(values: np.ndarray) -> np.ndarray:
    return np.floor(values.round(5) + 0.5).astype(np.int64)  # 1.005 is stored a hair below the half


def adjusted(areas: np.ndarray, groups: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """The areas scaled to add up to each group's control area. No group may have an area of 0.

    Each is rounded down. The units left go to the largest remainders, then the larger parcels, then the earlier.
    """
    products = areas.astype(object) * controls.astype(object)[groups]  # these pass 64 bits
    measured = group_sums(areas, groups, len(controls)).astype(object)[groups]
    shares, remainders = (products // measured).astype(np.int64), (products % measured).astype(np.int64)
    left = controls - group_sums(shares, groups, len(controls))
    order = np.lexsort((-areas, -remainders, groups))
    place = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    shares[order[place < left[groups[order]]]] += 1
    return shares


def group_sums(areas: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros(count, np.int64)
    np.add.at(sums, groups, areas)
    return sums


def deducted(areas: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """KCMJ = TBMJ × KCXS."""
    return _half_up(areas * factors)
