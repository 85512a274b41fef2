"""Clip and intersect. Both work in the first layer's coordinate system."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from fishbone.errors import FishBoneError, warn
from fishbone.geo.columns import Column, carried, id_column, named_apart, warn_stale_measures
from fishbone.geo.crs import align
from fishbone.geo.features import GEOMETRY_LABELS, Features, Geometry
from fishbone.geo.shapes import (
    dimension_of,
    is_blank,
    is_polygon,
    keep_dimension,
    make_usable,
    meeting_pairs,
    require_shapes,
    tolerance,
    union_by_group,
)


def flat_overlay(overlay: Features, features: Features) -> Features:
    """`overlay` ready to lay over `features`: in its system, valid, and with no heights to lend it."""
    overlay = make_usable(align(overlay, features))
    return replace(overlay, shapes=shapely.force_2d(overlay.shapes)) if shapely.has_z(overlay.shapes).any() else overlay


def well_inside(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """For each pair, whether `inner` is inside the polygon `outer` and clear of its edge. Far cheaper than cutting."""
    a, b = shapely.bounds(inner), shapely.bounds(outer)
    inside = (a[:, :2] > b[:, :2]).all(axis=1) & (a[:, 2:] < b[:, 2:]).all(axis=1) & is_polygon(outer)
    shapely.prepare(outer[inside])
    inside[inside] = shapely.contains_properly(outer[inside], inner[inside])
    shapely.destroy_prepared(outer)
    return inside


def common_parts(ours: np.ndarray, theirs: np.ndarray, dimension: int | None, thinnest: float) -> np.ndarray:
    """What each pair has in common, in `dimension` (None: that of ours) and without slivers; None if nothing."""
    wanted = shapely.get_dimensions(ours) if dimension is None else np.full(len(ours), dimension)
    ours_whole = well_inside(ours, theirs)
    theirs_whole = well_inside(theirs, ours) & ~shapely.has_z(ours)
    pieces = np.where(ours_whole, ours, theirs)
    cut = ~(ours_whole | theirs_whole)
    pieces[cut] = keep_dimension(shapely.intersection(ours[cut], theirs[cut]), wanted[cut], thinnest)
    # GEOS breaks a line wherever it touches the other shape.
    broken = cut & (shapely.get_type_id(pieces) == shapely.GeometryType.MULTILINESTRING)
    pieces[broken] = shapely.line_merge(pieces[broken], directed=True)
    return pieces


def _warn_if_cut(features: Features, rows: np.ndarray, pieces: np.ndarray) -> None:
    whole = features.shapes[rows]
    if any(not np.allclose(size(pieces), size(whole), rtol=1e-6, atol=0) for size in (shapely.area, shapely.length)):
        warn_stale_measures(features)


def clip(features: Features, overlay: Features) -> Features:
    """What lies inside `overlay`: one row, with its id, for each feature of which anything is left."""
    require_shapes(features)
    if dimension_of(overlay) < (2 if features.geometry == "mixed" else dimension_of(features)):
        raise FishBoneError(
            "bad_argument",
            f"不能用{GEOMETRY_LABELS[overlay.geometry]}「{overlay.name}」裁剪{GEOMETRY_LABELS[features.geometry]}"
            f"「{features.name}」。请改用面图层作为裁剪范围，或检查两个图层是否写反。",
        )
    features, overlay = make_usable(features), flat_overlay(overlay, features)
    ours, theirs = meeting_pairs(features.shapes, overlay.shapes)
    whole = ours[well_inside(features.shapes[ours], overlay.shapes[theirs])]
    edge = ~np.isin(ours, whole)
    rows, starts = np.unique(ours[edge], return_index=True)

    # Neighbouring features meet the same few overlay shapes, so each such set is merged only once.
    sets: dict[tuple[int, ...], int] = {}
    numbers = [sets.setdefault(tuple(met), len(sets)) for met in np.split(theirs[edge], starts)[1:]]
    members = np.array([(member, number) for met, number in sets.items() for member in met], dtype=int).reshape(-1, 2)
    masks = union_by_group(overlay.shapes[members[:, 0]], members[:, 1], len(sets))[numbers]

    shapes = np.full(len(features), None, dtype=object)
    shapes[whole] = features.shapes[whole]
    shapes[rows] = common_parts(features.shapes[rows], masks, None, tolerance(features))
    collections = shapely.get_type_id(features.shapes[rows]) == shapely.GeometryType.GEOMETRYCOLLECTION
    shapes[rows[collections]] = shapely.intersection(features.shapes[rows[collections]], masks[collections])
    kept = np.flatnonzero(~is_blank(shapes))
    _warn_if_cut(features, kept, shapes[kept])
    result = Features.build(features.name, dict(carried(features, kept)), shapes[kept], features.geometry, features.crs)
    return replace(result, table=result.table.set_axis(features.table.index[kept]))


def _result_dimension(layers: Sequence[Features], geometry: str) -> int:
    if len(layers) < 2:
        raise FishBoneError("bad_argument", "相交至少需要两个图层。请再给一个图层。")
    lowest = min(dimension_of(layer) for layer in layers)
    wanted = {"auto": lowest, "line": 1, "point": 0}[geometry]
    if wanted > lowest:
        raise FishBoneError("bad_argument", "输入中有点图层，相交的结果不可能是线。请把输出类型改为点。")
    return wanted


def intersect(layers: Sequence[Features], *, attributes: str = "all", geometry: str = "auto") -> Features:
    """A row for each combination of features, one from every layer, that have ground in common.

    Asked for lines or points, polygons give the places where their outlines coincide or cross.
    """
    dimension, first = _result_dimension(layers, geometry), layers[0]
    lowest = min(layers, key=dimension_of)
    outlines = dimension < dimension_of(lowest)
    # Heights come from the layer whose shapes survive.
    ready = [make_usable(align(each, first)) if each is lowest else flat_overlay(each, first) for each in layers]
    inputs = [
        shapely.boundary(each.shapes) if outlines and each.geometry == "polygon" else each.shapes for each in ready
    ]

    start = layers.index(lowest)
    pieces, sources = inputs[start], {start: np.arange(len(lowest))}
    for number in (number for number in range(len(layers)) if number != start):
        ours, theirs = meeting_pairs(pieces, inputs[number])
        if outlines:
            pieces = shapely.intersection(pieces[ours], inputs[number][theirs])
        else:
            pieces = common_parts(pieces[ours], inputs[number][theirs], dimension, tolerance(first))
        sources = {other: rows[ours] for other, rows in sources.items()} | {number: theirs}
    if outlines:
        pieces = keep_dimension(pieces, dimension, tolerance(first))
        pieces = shapely.line_merge(pieces) if dimension == 1 else pieces

    order = np.lexsort([sources[number] for number in reversed(range(len(layers)))])
    kept = order[~is_blank(pieces[order])]
    if len(pieces) and not len(kept) and dimension > 0:
        warn("only_touching", "这些图层只在边界或交点处相接。要得到公共边或交点，请把输出类型设为线或点。")
    columns: list[Column] = []
    for number, layer in enumerate(ready):
        rows = sources[number][kept]
        if attributes != "no_fid":
            columns.append(id_column("FID_" + re.sub(r"\W", "_", layer.name), layer, rows))
        if attributes != "only_fid":
            columns += carried(layer, rows)
            if dimension_of(layer) == dimension > 0:
                _warn_if_cut(layer, rows, pieces[kept])
    kinds: tuple[Geometry, ...] = ("point" if lowest.geometry == "point" else "multipoint", "line", "polygon")
    return Features.build(first.name, named_apart(columns), pieces[kept], kinds[dimension], first.crs)
