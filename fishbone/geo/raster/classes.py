"""Sorting values into classes, and giving classes their colours."""

import colorsys
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from fishbone.errors import FishBoneError
from fishbone.geo.raster.band import Band, Class, Read, computed
from fishbone.geo.raster.grid import Window

MAX_CODE = 65_534  # a GeoTIFF's colour table ends at 65,535, which is kept for NoData
_GREEN_TO_RED = ((26, 152, 80), (166, 217, 106), (254, 224, 139), (244, 109, 67), (165, 0, 38))


def reclassify(band: Band, breaks: Sequence[float], codes: Sequence[int] | None = None) -> Band:
    """A class includes its upper limit. Classes are numbered from 1 unless `codes` are given."""
    if any(low >= high for low, high in pairwise(breaks)):
        raise FishBoneError("bad_argument", "分界值须从小到大排列，不能重复，如 2,6,15,25。请改正后重试。")
    codes = codes or range(1, len(breaks) + 2)
    if len(codes) != len(breaks) + 1:
        raise FishBoneError(
            "bad_argument", f"{len(breaks)} 个分界值分出 {len(breaks) + 1} 级，而新值有 {len(codes)} 个。请每级给一个。"
        )
    limits, lookup = as_stored(np.array(breaks, float), band), np.array(codes, float)

    def compute(window: Window, read: Read) -> np.ndarray:
        values = read(window)
        return np.where(np.isnan(values), np.nan, lookup[np.searchsorted(limits, values)])

    texts = [f"{limit:.12g}" for limit in breaks]
    ranges = [f"≤{texts[0]}", *(f"{low}～{high}" for low, high in pairwise(texts)), f">{texts[-1]}"]
    distinct = sorted(set(codes))
    classes = {
        code: Class("、".join(text for text, its in zip(ranges, codes, strict=True) if its == code), color)
        for code, color in zip(distinct, ramp(len(distinct)), strict=True)
    }
    return Band(band.name, band.grid, computed(compute, [band]), "uint8", classes=classes)


def as_stored(numbers: np.ndarray, band: Band) -> np.ndarray:
    """Numbers to compare with the band's cells. A stored 0.1 in single precision is a little more than 0.1."""
    with np.errstate(over="ignore"):
        return numbers.astype("float32").astype(float) if band.dtype == "float32" else numbers


def ramp(count: int, stops: Sequence[Sequence[int]] = _GREEN_TO_RED) -> list[tuple[int, ...]]:
    """Colours for classes that have an order."""
    places = np.linspace(0, len(stops) - 1, count)
    channels = [np.interp(places, range(len(stops)), channel).round().astype(int) for channel in np.transpose(stops)]
    return [tuple(color) for color in np.transpose(channels).tolist()]


def distinct_classes(names: Mapping[int, str]) -> dict[int, Class]:
    """Classes that have no order: each hue is far from the one before."""
    colors = (colorsys.hsv_to_rgb((0.3 + 0.618 * n) % 1, 0.55, 0.9 - 0.12 * (n % 3)) for n in range(len(names)))
    return {
        code: Class(name, tuple(round(255 * channel) for channel in color))
        for (code, name), color in zip(names.items(), colors, strict=True)
    }
