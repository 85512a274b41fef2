"""Moving layers between coordinate systems, with the checks that make it safe. x is always east, y north."""

from dataclasses import replace

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from fishbone.errors import FishBoneError, warn
from fishbone.geo.crs_checks import DEFINE_FIRST, check_crs, check_label, check_pair, refuse_strays
from fishbone.geo.crs_names import DATUMS, crs_code, crs_label, datum_name, horizontal, parse_crs, same_crs, same_datum
from fishbone.geo.features import Features
from fishbone.geo.transforms import Move, is_local, lonlat_transformer, moved, own_lonlat, transformer

__all__ = [
    "Move",
    "align",
    "check_crs",
    "crs_code",
    "crs_label",
    "is_local",
    "lonlat_transformer",
    "moved",
    "moved_to",
    "own_lonlat",
    "parse_crs",
    "project",
    "refuse_strays",
    "same_crs",
    "transformer",
]

_OLD_DATUMS = {"北京54", "西安80"}
_USE_PARAMETERS = (
    "请用「投影」（project），在「转换参数」里填当地的四参数、七参数或公共点表；"
    "参数可以用「求转换参数」（fit_transform）由公共点求出。"
)


def _check_datums(name: str, source: CRS, target: CRS, approximate: bool) -> None:
    if same_datum(source, target):
        return
    ours, theirs = datum_name(source), datum_name(target)
    ellipsoids = [crs.ellipsoid.semi_major_metre if crs.ellipsoid else 0 for crs in (source, target)]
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
        raise FishBoneError("unsafe_datum", f"{problem}{_USE_PARAMETERS}")
    warn("unsafe_datum", f"{problem}结果只能用于示意。")


def project(features: Features, crs: CRS, *, approximate: bool = False) -> Features:
    """The features in another system. A change of datum that needs local parameters is refused unless `approximate`."""
    if features.crs is None:
        raise FishBoneError("missing_crs", f"「{features.name}」没有坐标系，无法换算。{DEFINE_FIRST}")
    if same_crs(features.crs, crs):
        return replace(features, crs=crs)
    check_label(features)
    move = transformer(features.crs, crs).transform
    _check_datums(features.name, features.crs, crs, approximate)
    return moved_to(features, move, crs)


def moved_to(features: Features, move: Move, crs: CRS | None) -> Features:
    """The features after a move that takes them into `crs`."""
    if shapely.has_m(features.shapes).any():
        warn("m_dropped", f"「{features.name}」的 M 值在换算坐标系时没有保留。")
    projected = replace(features, shapes=moved(features.shapes, move), crs=crs)
    refuse_strays(projected, np.isinf(shapely.bounds(projected.shapes)).any(axis=1))
    return projected


def align(features: Features, to: Features) -> Features:
    """`features` in the system of `to`, so that the two can be compared."""
    if same_crs(features.crs, to.crs):
        check_pair(features, to)
        return features
    if features.crs is None or to.crs is None:
        bare, other = (features, to) if features.crs is None else (to, features)
        raise FishBoneError(
            "missing_crs",
            f"「{bare.name}」没有坐标系，而「{other.name}」是 {crs_label(other.crs)}，无法确定两者的相对位置。"
            + DEFINE_FIRST,
        )
    check_label(to)
    aligned = project(features, to.crs)
    warn(
        "crs_differs",
        f"「{features.name}」是 {crs_label(features.crs)}，已换算到「{to.name}」的 {crs_label(to.crs)} 再计算。",
    )
    check_pair(features, to)
    return aligned
