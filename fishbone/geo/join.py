"""Joining attributes by location."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.columns import Column, carried, id_column, named_apart, own_fields
from fishbone.geo.crs import is_local
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.ground import Distances
from fishbone.geo.measure import areas, lengths
from fishbone.geo.overlay import common_parts, flat_overlay, well_inside
from fishbone.geo.shapes import dimension_of, make_usable, meeting_pairs, require_shapes, tolerance, union_by_group
from fishbone.geo.statistics import Statistic, aggregate, group_rows


@dataclass(frozen=True, eq=False)
class Matches:
    """Pairs of positions, sorted, with each pair's distance or share of overlap where the match has one."""

    ours: np.ndarray
    theirs: np.ndarray
    values: np.ndarray | None = None
    label: str = ""


def _covered(inner: np.ndarray, outer: np.ndarray, margin: float) -> np.ndarray:
    """Positions (inner, outer) where inner is inside outer, its edge and the XY tolerance included."""
    pairs = meeting_pairs(inner, outer)
    a, b = shapely.bounds(inner)[pairs[0]], shapely.bounds(outer)[pairs[1]]
    fits = (a[:, :2] >= b[:, :2] - margin).all(axis=1) & (a[:, 2:] <= b[:, 2:] + margin).all(axis=1)
    pairs = pairs[:, fits]
    inside = well_inside(inner[pairs[0]], outer[pairs[1]])
    # A piece that was cut along an edge misses that edge by rounding.
    edges, number = np.unique(pairs[1, ~inside], return_inverse=True)
    grown = shapely.buffer(outer[edges], margin, quad_segs=2)
    shapely.prepare(grown)
    inside[~inside] = shapely.covers(grown[number], inner[pairs[0, ~inside]])
    return pairs[:, inside]


def _largest_overlap(features: Features, overlay: Features, by: Sequence[str]) -> Matches:
    dimension = dimension_of(features)
    if dimension == 0 or dimension_of(overlay) < dimension:
        raise FishBoneError(
            "bad_argument",
            f"「{features.name}」与「{overlay.name}」没有重叠的面积或长度。请改用 intersects，或对调图层。",
        )
    ours, theirs = meeting_pairs(features.shapes, overlay.shapes)
    pieces = common_parts(features.shapes[ours], overlay.shapes[theirs], dimension, tolerance(features))
    real = ~shapely.is_missing(pieces)
    ours, theirs = ours[real], theirs[real]
    classes = group_rows(overlay, by)[0] if by else np.arange(len(overlay))
    _, firsts, numbers = np.unique(ours * len(overlay) + classes[theirs], return_index=True, return_inverse=True)
    ours, theirs = ours[firsts], theirs[firsts]

    shapes = np.concatenate([features.shapes, union_by_group(pieces[real], numbers, len(firsts))])
    if is_local(features.crs):  # a share needs no unit
        sizes, label = (shapely.area if dimension == 2 else shapely.length)(shapes), ""
    else:
        measure = areas if dimension == 2 else lengths
        measured = measure(Features.build(features.name, {}, shapes, features.geometry, features.crs))
        sizes, label = measured.values, measured.label
    shares = np.minimum(100 * sizes[len(features) :] / sizes[ours], 100).round(6)
    order = np.lexsort((theirs, -shares, ours))
    best = order[np.unique(ours[order], return_index=True)[1]]
    return Matches(ours[best], theirs[best], shares[best], label)


def _check_distance(match: str, distance: float | None) -> None:
    if distance is None and match == "within_distance":
        raise FishBoneError("bad_argument", "按距离匹配需要一个距离。请写明，如 500米。")
    if distance is not None and match not in ("intersects", "within_distance", "closest"):
        raise FishBoneError("bad_argument", f"匹配方式 {match} 不使用距离。请去掉距离，或改用 within_distance。")
    if distance is not None and not 0 <= distance < np.inf:
        raise FishBoneError("bad_argument", "匹配的距离不能是负数。请写一个正的距离，如 500米。")


def find_matches(
    features: Features, overlay: Features, match: str, distance: float | None = None, by: Sequence[str] = ()
) -> Matches:
    """Which features match which of `overlay`. For largest_overlap, overlay rows alike in `by` count together."""
    require_shapes(features)
    require_shapes(overlay)
    _check_distance(match, distance)
    features, overlay = make_usable(features), flat_overlay(overlay, features)
    if match == "largest_overlap":
        return _largest_overlap(features, overlay, by)
    if match == "closest" or distance:
        ground = Distances(features, overlay)
        found = ground.closest(distance) if match == "closest" else ground.within(distance or 0)
        return Matches(*found, ground.label)
    if match == "within":
        return Matches(*_covered(features.shapes, overlay.shapes, tolerance(features)))
    if match == "contains":
        theirs, ours = _covered(overlay.shapes, features.shapes, tolerance(features))
        order = np.lexsort((theirs, ours))
        return Matches(ours[order], theirs[order])
    return Matches(*meeting_pairs(features.shapes, overlay.shapes))


def spatial_join(
    features: Features,
    overlay: Features,
    *,
    match: str = "intersects",
    distance: float | None = None,
    one_to_many: bool = False,
    keep_all: bool = True,
    fields: Sequence[str] | None = None,
    statistics: Sequence[Statistic] = (),
) -> tuple[Features, str]:
    """The features, uncut, with `fields` (None: all) of their matches; and the label of the measure used, if any."""
    joined = own_fields(overlay) if fields is None else list(dict.fromkeys(map(overlay.field, fields)))
    matches = find_matches(features, overlay, match, distance, [field.name for field in joined])
    counts = np.bincount(matches.ours, minlength=len(features))

    # For each result row: its feature, and the match that it shows (-1 for none).
    copies = np.maximum(counts if one_to_many else np.minimum(counts, 1), int(keep_all))
    rows = np.repeat(np.arange(len(features)), copies)
    first_row, first_match = np.cumsum(copies) - copies, np.cumsum(counts) - counts
    shown = np.where(counts[rows] > 0, first_match[rows] + np.arange(len(rows)) - first_row[rows], -1)
    theirs = np.append(matches.theirs, -1)[shown]

    columns: list[Column] = [
        (Field("Join_Count", "LONG"), np.minimum(counts[rows], 1) if one_to_many else counts[rows]),
        id_column("TARGET_FID", features, rows),
    ]
    if one_to_many:
        columns.append(id_column("JOIN_FID", overlay, theirs))
    if matches.values is not None and match in ("closest", "largest_overlap"):
        name, missing = ("NEAR_DIST", -1) if match == "closest" else ("OVERLAP_PCT", np.nan)
        columns.append((Field(name, "DOUBLE"), np.append(matches.values, missing)[shown]))
    columns += carried(features, rows) + carried(overlay, theirs, joined)
    groups = np.flatnonzero(shown >= 0) if one_to_many else first_row[matches.ours]
    columns += aggregate(overlay, groups, len(rows), statistics, rows=matches.theirs).items()

    if joined and not one_to_many and (several := int((counts > 1).sum())):
        names = listing((field.name for field in joined), 5)
        warn("several_matches", f"有 {several} 个要素匹配到「{overlay.name}」的多个要素，字段 {names} 取自其中第一个。")
    if match == "largest_overlap" and (alone := int((counts == 0).sum())):
        warn("unmatched", f"有 {alone} 个要素与「{overlay.name}」没有重叠。")
    result = Features.build(features.name, named_apart(columns), features.shapes[rows], features.geometry, features.crs)
    return result, matches.label
