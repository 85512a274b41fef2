"""A layer's shapes in longitude and latitude, few and simple enough for a browser."""

import json
from collections.abc import Sequence

import numpy as np
import shapely

from fishbone.data.layer import Layer
from fishbone.errors import FishBoneError
from fishbone.geo.crs import check_crs, is_local, lonlat_transformer, moved
from fishbone.geo.features import Features

MAX_FEATURES = 30_000
MAX_VERTICES = 600_000
_DECIMALS = 7  # about a centimetre
_SKETCH_DEGREES = 0.05
_TOLERANCES = (1e-5, 1e-4, 1e-3)  # as parts of the layer's width


def draw(layer: Layer, ids: Sequence[int] | None = None) -> str:
    """JSON of `features` (GeoJSON with ids only), `notice` (what was left out) and `unplaced`.

    `unplaced` says why the layer has no known place on the earth. Its shapes then lie near 0°, 0°, to be seen alone.
    """
    wanted = layer.count if ids is None else len(ids)
    features = layer.read(fields=[], ids=None if ids is None else list(ids[:MAX_FEATURES]), limit=MAX_FEATURES)
    features = features.take(~shapely.is_missing(features.shapes) & ~shapely.is_empty(features.shapes))
    unplaced = _why_unplaced(features)
    shapes = shapely.force_2d(features.shapes)
    if len(shapes):
        crs = None if unplaced else features.crs
        shapes = moved(shapes, lonlat_transformer(crs).transform) if crs else _sketch(shapes, layer.extent)

    notices = []
    is_real = _on_earth(shapes)
    shapes, kept = shapes[is_real], features.table.index[is_real]
    if not is_real.all():
        notices.append(f"{(~is_real).sum():,} 个要素的坐标不合理，没有画出")
    if shapely.get_num_coordinates(shapes).sum() > MAX_VERTICES:
        shapes = _simplified(shapes)
        notices.append("图形已简化显示")
    fitting = max(1, int((shapely.get_num_coordinates(shapes).cumsum() <= MAX_VERTICES).sum()))
    if wanted > MAX_FEATURES or fitting < len(shapes):
        notices.append(f"共 {wanted:,} 个，只画出前 {fitting:,} 个")

    rounded = moved(shapes[:fitting], lambda x, y: (x.round(_DECIMALS), y.round(_DECIMALS)))
    drawn = ",".join(
        f'{{"type":"Feature","id":{int(number)},"geometry":{text}}}'
        for number, text in zip(kept[:fitting], shapely.to_geojson(rounded), strict=True)
    )
    notice = "；".join(notices) + "。分析仍用完整数据。" if notices else ""
    return f'{{"features":[{drawn}],"notice":{json.dumps(notice)},"unplaced":{json.dumps(unplaced)}}}'


def _why_unplaced(features: Features) -> str:
    if features.crs is None or is_local(features.crs):
        return "没有坐标系" if features.crs is None else "独立坐标系"
    try:
        check_crs(features)
        lonlat_transformer(features.crs)
    except FishBoneError:
        return "坐标与标注的坐标系不符"
    return ""


def _sketch(shapes: np.ndarray, extent: Sequence[float] | None) -> np.ndarray:
    """The layer's extent is the frame, so that a few of its rows land on the drawing of all."""
    west, south, east, north = extent or shapely.total_bounds(shapes)
    scale = _SKETCH_DEGREES / (max(east - west, north - south) or 1)
    return moved(shapes, lambda x, y: ((x - west) * scale, (y - south) * scale))


def _on_earth(shapes: np.ndarray) -> np.ndarray:
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    is_real = np.ones(len(shapes), dtype=bool)
    is_real[owners[~(np.abs(points) <= (360, 90)).all(axis=1)]] = False
    return is_real


def _simplified(shapes: np.ndarray) -> np.ndarray:
    west, south, east, north = shapely.total_bounds(shapes)
    for tolerance in _TOLERANCES:
        simpler = shapely.simplify(shapes, max(east - west, north - south) * tolerance, preserve_topology=False)
        # A shape smaller than the tolerance collapses; its box still shows that it is there.
        simpler = np.where(shapely.is_empty(simpler), shapely.envelope(shapes), simpler)
        if shapely.get_num_coordinates(simpler).sum() <= MAX_VERTICES:
            break
    return simpler
