"""Naming the features that a raster tool could not treat like the rest."""

import numpy as np

from fishbone.errors import listing, warn
from fishbone.geo.features import Features


def warn_of_rows(features: Features, rows: np.ndarray, code: str, problem: str) -> None:
    if rows.any():
        warn(code, f"「{features.name}」有 {rows.sum()} 个要素{problem}，编号：{listing(features.table.index[rows])}。")
