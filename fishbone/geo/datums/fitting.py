"""Parameters from common points, with how well they fit."""

from dataclasses import dataclass

import numpy as np
from pyproj import CRS, Transformer

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.crs_checks import contradiction
from fishbone.geo.crs_names import DATUMS, crs_label, datum_name, datums_agree, gauss_crs, gauss_kruger
from fishbone.geo.datums.common_points import CommonPoints, Side
from fishbone.geo.transforms import is_local, own_lonlat, transformer
from fishbone.geo.zones import extent_of, meridian_of, readings
from fishbone.survey.helmert import fit_four, fit_seven, outliers
from fishbone.survey.parameters import Parameters

_POOR_FIT = 0.1  # metres
_WIDE = 100_000  # metres: one plane similarity no longer describes a change of datum


@dataclass(frozen=True)
class Fit:
    parameters: Parameters
    residuals: np.ndarray  # computed less known, in metres: east, north and, for seven parameters, up
    rms: float | None  # of a point's position; None if there are no more points than the parameters need
    outliers: list[int]

    def __str__(self) -> str:
        if self.rms is None:
            return f"用了 {len(self.residuals)} 个公共点。"
        largest = np.linalg.norm(self.residuals, axis=1).max()
        return f"用了 {len(self.residuals)} 个公共点，点位中误差 {self.rms:.4f} 米，最大残差 {largest:.4f} 米。"


def to_geocentric(crs: CRS, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Of places on the surface of this system's ellipsoid."""
    return np.column_stack(_cartesian(crs).transform(lon, lat, np.zeros_like(lon)))


def from_geocentric(crs: CRS, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y, z = points.T
    return _cartesian(crs).transform(x, y, z, direction="INVERSE")[:2]


def _cartesian(crs: CRS) -> Transformer:
    assert crs.ellipsoid is not None
    return Transformer.from_pipeline(
        f"+proj=cart +a={crs.ellipsoid.semi_major_metre} +b={crs.ellipsoid.semi_minor_metre}"
    )


def fit(points: CommonPoints, model: str, source: CRS | None = None, target: CRS | None = None) -> Fit:
    """`source` and `target` are the systems to go between, where they are known."""
    wanted = [name if crs and (name := datum_name(crs)) in DATUMS else "" for crs in (source, target)]
    datums = [want or side.datum for want, side in zip(wanted, (points.source, points.target), strict=True)]
    for side, datum in zip((points.source, points.target), datums, strict=True):
        if side.datum and not datums_agree(side.datum, datum):
            raise FishBoneError(
                "bad_argument", f"从列名看「{side.columns[0]}」是{side.datum}的坐标，而这里要的是{datum}。请核对。"
            )
    if model == "four":
        old, new = _plane(points.source), _plane(points.target)
        places = old
    else:
        if len(points.names) < 3:
            raise FishBoneError("bad_argument", "七参数至少要 3 个公共点，现在只有 2 个。请补充，或改用四参数。")
        (old, places), (new, _) = _in_space(points.source, source), _in_space(points.target, target)
    fitter = fit_four if model == "four" else fit_seven
    found = fitter(old, new)
    residuals = found.apply(old) - new
    spare = residuals.size - (4 if model == "four" else 7)
    rms = float(np.sqrt((residuals**2).sum() / spare * residuals.shape[1])) if spare else None
    parameters = Parameters(found, tuple(extent_of(np.c_[places, places]).tolist()), *datums)
    result = Fit(
        parameters, residuals if model == "four" else _levelled(residuals, places), rms, outliers(fitter, old, new)
    )
    _warn_of_weakness(result, points.names, old)
    return result


def facing(points: CommonPoints, source: CRS | None, target: CRS | None) -> CommonPoints:
    """Turned round if the headings name these systems' datums in the other order."""
    left, right = points.source.datum, points.target.datum
    old, new = (crs and datum_name(crs) for crs in (source, target))
    if not points.tells_direction:
        warn(
            "direction_assumed",
            "列名看不出哪组是原坐标，已按左边是原坐标、右边是新坐标计算，反了会差出上百米。"
            "如果相反，请在列名里加上“原”“新”后重做。",
        )
    return points.reversed() if left != right and old != new and (left == new or right == old) else points


def _plane(side: Side) -> np.ndarray:
    if side.kind in ("degrees", "geocentric"):
        raise FishBoneError(
            "bad_argument", f"四参数要用平面坐标，而「{'」「'.join(side.columns)}」是经纬度或地心坐标。请改用七参数。"
        )
    return side.points


def _in_space(side: Side, crs: CRS | None) -> tuple[np.ndarray, np.ndarray]:
    """Geocentric points, and their longitudes and latitudes. Heights are 0, as when the parameters are used."""
    if side.kind == "geocentric":
        return side.points, np.column_stack(from_geocentric(CRS.from_epsg(4490), side.points))
    crs = _system_of(side, crs)
    lon, lat = transformer(crs, own_lonlat(crs)).transform(*side.points.T)
    if (stray := ~((np.abs(lon) <= 180) & (np.abs(lat) <= 90))).any():
        raise FishBoneError(
            "suspect_crs", f"公共点 {side.points[stray][0].tolist()} 不是 {crs_label(crs)} 的坐标。请核对这一行。"
        )
    return to_geocentric(crs, lon, lat), np.c_[lon, lat]


def _system_of(side: Side, crs: CRS | None) -> CRS:
    """The datum is that of `crs` or of the headings. Degrees and a zone prefix speak for themselves."""
    names = "」「".join(side.columns)
    crs = crs or (CRS.from_epsg(DATUMS[side.datum].code) if side.datum else None)
    if crs is None or is_local(crs):
        raise FishBoneError(
            "missing_crs", f"七参数要知道「{names}」的坐标系。请填上「原坐标系」和「目标坐标系」，或改用四参数。"
        )
    seen = readings(*np.median(side.points, axis=0))[-1]
    if seen.kind == "degrees":
        return own_lonlat(crs)
    if seen.zone:
        return gauss_crs(crs, meridian_of(seen.zone), seen.zone)
    if seen.kind == "gauss" and (plane := gauss_kruger(crs)) and plane[1] > 1e6:
        return gauss_crs(crs, plane[0])
    if crs.is_geographic or contradiction(crs, np.c_[side.points, side.points]):
        raise FishBoneError(
            "missing_crs", f"「{names}」不是 {crs_label(crs)} 的坐标。请写明它的中央经线，如 西安80 中央经线117。"
        )
    return crs


def _levelled(vectors: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Geocentric vectors as east, north and up."""
    (x, y, z), (lon, lat) = vectors.T, np.radians(places).T
    outward = x * np.cos(lon) + y * np.sin(lon)
    east = y * np.cos(lon) - x * np.sin(lon)
    return np.c_[east, z * np.cos(lat) - outward * np.sin(lat), z * np.sin(lat) + outward * np.cos(lat)]


def _warn_of_weakness(result: Fit, names: list[str], old: np.ndarray) -> None:
    if result.rms is None:
        warn("no_check", "只有 2 个公共点，残差必然是 0，抄错了也发现不了。请再加至少 1 个点检核。")
    elif result.outliers:
        warn(
            "outliers",
            f"公共点 {listing(names[at] for at in result.outliers)} 与其余的点明显不符，像是粗差，参数已受它影响。"
            "请核对坐标，或在「求转换参数」的「不用的点」里写上它再求一次。",
        )
    elif result.rms > _POOR_FIT:
        warn("poor_fit", f"点位中误差 {result.rms:.3f} 米，超过了 {_POOR_FIT} 米。请核对公共点的坐标和带号。")
    if abs(ppm := result.parameters.model.ppm) > 1000:
        warn("odd_scale", f"尺度是 {1 + ppm / 1e6:.6f}，长度和面积会明显改变。请核对两套坐标的单位和点的对应关系。")
    if old.shape[1] == 2 and (span := np.ptp(old, axis=0).max()) > _WIDE:
        warn("wide_area", f"公共点相距 {span / 1000:.0f} 千米，四参数只适合小范围。请核对坐标，或改用七参数。")
