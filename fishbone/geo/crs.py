"""Coordinate systems: checking them against the data, and moving between them. x is always east, y north."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.crs_names import DATUMS, crs_code, crs_label, datum_name, horizontal, parse_crs, same_crs
from fishbone.geo.features import Features

__all__ = [
    "align",
    "check_crs",
    "crs_code",
    "crs_label",
    "lonlat_transformer",
    "parse_crs",
    "project",
    "same_crs",
]

Move = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_OLD_DATUMS = {"北京54", "西安80"}
_CHINESE_DATUMS = {"CGCS2000", *_OLD_DATUMS}
# West, south, east, north, with room to spare: the mainland, then the South China Sea.
_CHINA = ((70, 15, 140, 56), (105, 2, 123, 15))


def is_local(crs: CRS | None) -> bool:
    """Whether the coordinates have no known place on the earth."""
    return crs is None or not (crs.is_geographic or crs.is_projected)


@lru_cache(maxsize=128)
def transformer(source: CRS, target: CRS) -> Transformer:
    """PROJ's own choice of transformation, with no check of the datums."""
    try:
        return Transformer.from_crs(horizontal(source), horizontal(target), always_xy=True)
    except ProjError:
        raise FishBoneError(
            "unsupported", f"无法从 {crs_label(source)} 换算到 {crs_label(target)}。请用公共点求出转换参数。"
        ) from None


@lru_cache(maxsize=128)
def own_lonlat(crs: CRS) -> CRS:
    """Longitude and latitude in degrees on the system's own datum."""
    base = horizontal(crs).geodetic_crs or crs
    if base.axis_info[0].unit_name.casefold() == "degree":
        return base
    from pyproj.crs import GeographicCRS

    return GeographicCRS(datum=base.datum)


def lonlat_transformer(crs: CRS) -> Transformer:
    """To WGS 84 for display only: Beijing 54 and Xi'an 80 may land 100 m off."""
    return transformer(crs, CRS.from_epsg(4326))


def moved(shapes: np.ndarray, move: Move) -> np.ndarray:
    """New shapes with `move` applied to all x and y at once. Heights stay; M values do not."""
    points = shapely.get_coordinates(shapes, include_z=bool(shapely.has_z(shapes).any()))
    if len(points):
        points[:, 0], points[:, 1] = move(points[:, 0].copy(), points[:, 1].copy())
    shapes, both = shapes.copy(), shapely.has_z(shapes) & shapely.has_m(shapes)
    shapes[both] = shapely.force_3d(shapely.force_2d(shapes[both]))  # Shapely would blank their heights
    return shapely.set_coordinates(shapes, points)


def _inside(x: float, y: float, *boxes: tuple[float, float, float, float]) -> bool:
    return any(west <= x <= east and south <= y <= north for west, south, east, north in boxes)


def _contradiction(crs: CRS, x: float, y: float) -> str:
    """Why this point cannot be in this system; empty if it can."""
    chinese = datum_name(crs) in _CHINESE_DATUMS
    if crs.is_geographic:
        if _inside(y, x, *_CHINA) and (chinese or y > 90):
            return "经度和纬度像是写反了"
        return "" if _inside(x, y, (-180, -90, 360, 90)) else "这超出了经纬度的范围，像是平面坐标"
    to_lonlat = transformer(crs, own_lonlat(crs))
    lon, lat = to_lonlat.transform(x, y)
    back = to_lonlat.transform(lon, lat, direction="INVERSE")
    # A city grid may truly have its origin in town; a national or world grid has it far from China.
    if _inside(x, y, *_CHINA) and not _inside(lon, lat, *_CHINA):
        return "这像是经纬度或图纸坐标，而不是该投影的坐标"
    if not np.hypot(back[0] - x, back[1] - y) < 1000:
        return "这在该投影中不存在，可能是带号不符，或东、北坐标写反了"
    if chinese:
        plausible = _inside(lon, lat, *_CHINA)
    else:
        code = crs_code(crs)
        area = CRS.from_epsg(code).area_of_use if code else None
        plausible = not area or area.west > area.east
        if area and not plausible:
            plausible = _inside(lon, lat, (area.west - 30, area.south - 15, area.east + 30, area.north + 15))
    return "" if plausible else f"照此它位于经度 {lon:.2f}°、纬度 {lat:.2f}°，远在该坐标系的适用范围之外"


def check_crs(features: Features) -> None:
    """Refuse a layer whose coordinates contradict its system. The median feature decides, not a stray one."""
    if features.crs is None or is_local(features.crs):
        return
    bounds = shapely.bounds(features.shapes)
    bounds = bounds[np.isfinite(bounds).all(axis=1)]
    if not len(bounds):
        return
    x, y = np.median((bounds[:, :2] + bounds[:, 2:]) / 2, axis=0)
    if reason := _contradiction(features.crs, x, y):
        low, high = bounds.min(axis=0), bounds.max(axis=0)
        raise FishBoneError(
            "suspect_crs",
            f"「{features.name}」标注的坐标系是 {crs_label(features.crs)}，但 x 在 {low[0]:.2f} 至 {high[2]:.2f}、"
            f"y 在 {low[1]:.2f} 至 {high[3]:.2f} 之间，{reason}。请向数据提供方核实，再在 ArcGIS 或 QGIS 中改正标注。",
        )


def refuse_strays(features: Features, stray: np.ndarray) -> None:
    """Refuse if this mask marks any row as having coordinates that its system cannot hold."""
    if stray.any():
        raise FishBoneError(
            "suspect_crs",
            f"「{features.name}」中编号为 {listing(features.table.index[stray])} 的要素，坐标超出了 "
            f"{crs_label(features.crs)} 能换算的范围。请检查这些要素的坐标和所用的坐标系。",
        )


def _check_datums(name: str, source: CRS, target: CRS, approximate: bool) -> None:
    ours, theirs = datum_name(source), datum_name(target)
    ellipsoids = [crs.ellipsoid.semi_major_metre if crs.ellipsoid else 0 for crs in (source, target)]
    if ours == theirs and ellipsoids[0] == ellipsoids[1]:
        return
    if {ours, theirs} == {"WGS84", "CGCS2000"}:
        warn("datum_assumed", "WGS84 按与 CGCS2000 相同处理，两者的实际差异一般在 1 至 2 米以内。")
        return
    if not {ours, theirs} & _OLD_DATUMS:
        if ellipsoids == [DATUMS["WGS84"].semi_major] * 2:
            return
        try:
            Transformer.from_crs(horizontal(source), horizontal(target), allow_ballpark=False)
            return
        except ProjError:
            pass
    problem = f"「{name}」的基准是 {ours}，与 {theirs} 之间没有通用的转换参数，直接换算会偏差几十米到一百多米。"
    if not approximate:
        raise FishBoneError("unsafe_datum", f"{problem}请先在别的软件里用当地的四参数或七参数转换。")
    warn("unsafe_datum", f"{problem}结果只能用于示意。")


def project(features: Features, crs: CRS, *, approximate: bool = False) -> Features:
    """The features in another system. A change of datum that needs local parameters is refused unless `approximate`."""
    if features.crs is None:
        raise FishBoneError(
            "missing_crs", f"「{features.name}」没有坐标系，无法换算。请先在 ArcGIS 或 QGIS 中为它定义坐标系。"
        )
    if same_crs(features.crs, crs):
        return replace(features, crs=crs)
    check_crs(features)
    move = transformer(features.crs, crs).transform
    _check_datums(features.name, features.crs, crs, approximate)
    if shapely.has_m(features.shapes).any():
        warn("m_dropped", f"「{features.name}」的 M 值在换算坐标系时没有保留。")
    projected = replace(features, shapes=moved(features.shapes, move), crs=crs)
    refuse_strays(projected, np.isinf(shapely.bounds(projected.shapes)).any(axis=1))
    return projected


def align(features: Features, to: Features) -> Features:
    """`features` in the system of `to`, so that the two can be compared."""
    if same_crs(features.crs, to.crs):
        return features
    if features.crs is None or to.crs is None:
        bare, other = (features, to) if features.crs is None else (to, features)
        raise FishBoneError(
            "missing_crs",
            f"「{bare.name}」没有坐标系，而「{other.name}」是 {crs_label(other.crs)}，无法确定两者的相对位置。"
            f"请先在 ArcGIS 或 QGIS 中为「{bare.name}」定义坐标系。",
        )
    check_crs(to)
    aligned = project(features, to.crs)
    warn(
        "crs_differs",
        f"「{features.name}」是 {crs_label(features.crs)}，已换算到「{to.name}」的 {crs_label(to.crs)} 再计算。",
    )
    return aligned
