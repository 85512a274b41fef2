"""Points joined in order, into lines or rings."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from fishbone.geo.columns import Column, carried
from fishbone.geo.derived import from_groups, warn_rows
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.noding import points_of
from fishbone.geo.shapes import is_blank, repaired
from fishbone.geo.statistics import group_rows

Sort = Sequence[tuple[str, bool]]  # each field, and whether upwards


def _ranks(values: pd.Series) -> np.ndarray:
    """Each value's place in order, -1 for a blank. Digits in text count as numbers: J2 comes before J10."""
    if values.dtype == "str":
        text = values.str.normalize("NFKC").str.strip().replace("", None)
        values = pd.to_numeric(text, errors="coerce")
        if values.count() < text.count():
            values = text.str.replace(re.compile(r"(?<![\d.])\d+"), lambda digits: digits[0].zfill(20), regex=True)
    return pd.factorize(values, sort=True)[0]


def _in_order(features: Features, groups: np.ndarray, sort: Sort) -> np.ndarray:
    """The positions of the rows that have a shape and a place in the order, group after group."""
    ranks = [_ranks(features.table[name]) for name, _ in sort]
    unplaced = np.zeros(len(features), dtype=bool) if not sort else ranks[0] < 0
    warn_rows("no_order", features, unplaced, "的排序字段是空的，没有连进去")
    keys = np.array([groups, *(rank if upwards else -rank for rank, (_, upwards) in zip(ranks, sort, strict=True))])
    order = np.lexsort(keys[::-1])
    order = order[~(unplaced | is_blank(features.shapes))[order]]
    if sort:
        is_tied = (np.diff(keys[:, order]) == 0).all(axis=0)
        is_tied &= ~shapely.equals_exact(features.shapes[order[1:]], features.shapes[order[:-1]])
        problem = "与前一个点的排序值相同，已按表中的先后连接。如果它们属于不同的线或地块，请给出分组字段（by）"
        warn_rows("order_tied", features, order[1:][is_tied], problem)
    return order


def join_points(features: Features, by: Sequence[str], sort: Sort, *, closed: bool = False) -> Features:
    """A line through the points of each group; or, if `closed`, the polygon that they go round."""
    groups, firsts = group_rows(features, by)
    order = _in_order(features, groups, sort)
    points, position = points_of(features.shapes[order])
    rows = order[position]
    group = groups[rows]
    is_new = (np.diff(group, prepend=-1) != 0) | (np.diff(points[:, :2], axis=0, prepend=np.nan) != 0).any(axis=1)
    drawn = is_new & (np.bincount(group[is_new], minlength=len(firsts))[group] >= 2 + closed)

    shapes = np.full(len(firsts), None, dtype=object)
    if drawn.any():
        (shapely.linearrings if closed else shapely.linestrings)(points[drawn], indices=group[drawn], out=shapes)
    if closed:
        shapes = shapely.polygons(shapes) if len(shapes) else shapes
        crossed = ~shapely.is_valid(shapes) & ~is_blank(shapes)
        shapes[crossed] = repaired(shapes[crossed])
        problem = "所在的一组点连起来自相交，已修复，但面积多半不对。请核对点的顺序（sort）和分组（by）"
        warn_rows("invalid_geometry", features, firsts[crossed & ~is_blank(shapes)], problem)
    made = np.flatnonzero(~is_blank(shapes))
    problem = f"所在的组点太少，连不成{'面' if closed else '线'}，结果中没有它们"
    warn_rows("too_few_points", features, rows[~np.isin(group, made)], problem)

    starts, stops = np.searchsorted(group, made), np.searchsorted(group, made, side="right")
    added: list[Column] = [(Field("POINT_COUNT", "LONG"), stops - starts)]
    if sort and not closed:
        field = features.field(sort[0][0])
        for prefix, ends in (("START", rows[starts]), ("END", rows[stops - 1])):
            ((copy, values),) = carried(features, ends, [field])
            added.append((replace(copy, name=f"{prefix}_{field.name}", alias=""), values))
    return from_groups(features, by, firsts[made], shapes[made], "polygon" if closed else "line", added)
