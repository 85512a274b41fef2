"""The shortest way between two places."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.ground import Distances
from fishbone.geo.plane import Plane
from fishbone.geo.roads import Roads, connect

FAR_FROM_ROADS = 200  # metres
OFF_THE_NET = 20_000


@dataclass(frozen=True)
class Route:
    line: Features
    metres: float
    straight: float
    method: str
    approach: tuple[float, ...] = ()  # metres from each end to the road
    islands: int = 1
    tolerance: float = 0


def warn_far_off(roads: Roads, names: list[str]) -> None:
    far = np.flatnonzero(roads.approach > FAR_FROM_ROADS)
    if len(far):
        places = listing(f"{names[place]}（{roads.approach[place]:,.0f} 米）" for place in far)
        warn("far_from_roads", f"这些地点离「{roads.features.name}」较远：{places}。请核对位置，以及道路是否齐全。")


def _line(roads: Features, names: list[str], shape: shapely.Geometry, metres: float) -> Features:
    columns = {Field("起点", "TEXT"): names[:1], Field("终点", "TEXT"): names[1:], Field("长度_米", "DOUBLE"): [metres]}
    return Features.build(roads.name, columns, [shape], "line", roads.crs)


def straight_line(roads: Features, ends: np.ndarray, names: list[str]) -> Route:
    """`ends` are two points in the coordinates of `roads`."""
    both = Features.build(roads.name, {}, ends, "point", roads.crs)
    distances = Distances(both, both)
    metres = float(distances.between(np.array([0]), np.array([1]))[0])
    if not metres:
        raise FishBoneError("bad_argument", f"「{names[0]}」和「{names[1]}」是同一个位置。请换一个终点。")
    plane = Plane(both)
    shape = plane.restore(shapely.linestrings([shapely.get_coordinates(plane.flatten(ends))]), keep_course=True)[0]
    return Route(_line(roads, names, shape, metres), metres, metres, distances.label)


def along_roads(features: Features, ends: np.ndarray, names: list[str], tolerance: float | None) -> Route:
    """From the point of the roads that is nearest to the start, to that nearest to the end."""
    roads = connect(features, ends, tolerance, lambda net: net.distances(net.doors[0], np.inf)[net.doors[1]])
    if roads.approach.max() > OFF_THE_NET:
        raise FishBoneError(
            "bad_argument",
            f"「{names[roads.approach.argmax()]}」离「{features.name}」有 {roads.approach.max() / 1000:,.0f} 公里，"
            "不在这个路网里。请核对地点、坐标的写法和道路图层。",
        )
    straight = straight_line(features, ends, names)
    warn_far_off(roads, names)
    start, end = roads.doors
    if roads.island[start] != roads.island[end]:
        gap, place = roads.gap(start, end)
        raise FishBoneError(
            "not_found",
            f"「{names[0]}」和「{names[1]}」之间没有连通的路："
            f"「{features.name}」断成 {roads.island_count} 片，两地各在一片上，"
            f"最近处在 ({place.x:.10g}, {place.y:.10g})，相隔 {gap:,.2f} 米。"
            f"如果那里本该相连，请补上道路，或加大连通容差（tolerance）。",
        )
    points, metres = roads.path(start, end)
    if len(points) < 2:
        raise FishBoneError(
            "bad_argument", f"「{names[0]}」和「{names[1]}」在同一处上路，其间没有路可走。请改量直线距离。"
        )
    line = _line(features, names, roads.plane.restore(shapely.linestrings([points]))[0], metres)
    approach = tuple(roads.approach.tolist())
    return replace(
        straight,
        line=line,
        metres=metres,
        method=roads.plane.label,
        approach=approach,
        islands=roads.island_count,
        tolerance=roads.tolerance,
    )
