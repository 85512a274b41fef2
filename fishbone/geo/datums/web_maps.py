"""Layers to and from GCJ-02 and BD-09."""

from dataclasses import replace
from functools import partial

import shapely
from pyproj import CRS

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.crs import crs_label, moved_to, project
from fishbone.geo.crs_checks import check_label
from fishbone.geo.crs_names import datum_name
from fishbone.geo.features import Features
from fishbone.survey.shifts import SHIFTS, is_shifted, unshifted

ACCURACY = "用的是公开的近似公式，误差可达几米，不能作为测绘成果。"


def corrected(features: Features, system: str) -> Features:
    """True longitudes and latitudes of a layer whose coordinates are in this shifted system, whatever its label."""
    crs = features.crs
    # Baidu's metres are in a projection of its own.
    if crs is not None and system == "BD-09" and not crs.is_geographic:
        raise FishBoneError(
            "unsupported", f"BD-09 只支持经纬度，而「{features.name}」是 {crs_label(crs)}。请换原始数据。"
        )
    degrees = _in_degrees(features if crs else replace(features, crs=CRS.from_epsg(4490)))
    return moved_to(degrees, partial(unshifted, SHIFTS[system]), CRS.from_epsg(4490))


def shifted(features: Features, system: str) -> Features:
    made = moved_to(_in_degrees(features), SHIFTS[system], CRS.from_epsg(4326))
    warn(
        "shifted_datum",
        f"结果是 {system} 加偏坐标，只用于对应的互联网地图。它没有标准代码，文件里标作 WGS84 经纬度，"
        f"与别的图层叠加会偏几百米；请在名称里写上 {system.replace('-', '')}，以免误用。",
    )
    return made


def _in_degrees(features: Features) -> Features:
    check_label(features)
    # Next to the formulas' own error, WGS 84 and CGCS2000 are one.
    degrees = project(features, CRS.from_epsg(4326 if features.crs and datum_name(features.crs) == "WGS84" else 4490))
    points, rows = shapely.get_coordinates(degrees.shapes, return_index=True)
    if (abroad := ~is_shifted(*points.T)).any():
        lon, lat = points[abroad][0]
        problem = (
            f"编号为 {listing(features.table.index[rows[abroad]].unique())} 的要素不在我国（如 {lon:.4f}, {lat:.4f}）"
        )
        if abroad.all():
            raise FishBoneError("suspect_crs", f"{problem}，那里没有加偏。请核对坐标系，以及经纬度是否写反。")
        warn("abroad", f"{problem}，那里没有 GCJ-02 加偏。请核对它们的坐标。")
    return degrees
