"""The town's feature classes."""

from collections.abc import Mapping, Sequence
from random import Random

import numpy as np
import shapely
from pyproj import CRS
from shapely import Point, Polygon

from fishbone.demo import names
from fishbone.demo.land import GRID, Land, shape_land
from fishbone.demo.parcels import Parcel, cut_parcels
from fishbone.demo.streets import WIDTHS, avenues, lay_roads
from fishbone.geo.features import Features, Geometry
from fishbone.geo.fields import Field

# Farmland on the plain of eastern Henan, in CGCS2000 / 3-degree Gauss-Krüger CM 114E.
EPSG = 4547
ORIGIN = (526_000, 3_758_000)
_SEED = 7
_NAME = Field("名称", "TEXT", 50)
_PUPILS = {"幼儿园": (180, 360), "小学": (600, 1150), "初中": (1000, 1800), "高中": (1800, 3000)}
_DISTRICTS = {
    "城北区": Point(-500, 1500),
    "城东区": Point(1000, 1200),
    "滨河区": Point(1800, -300),
    "城南区": Point(700, -1500),
    "河西区": Point(-1500, -500),
}


def build() -> dict[str, Features]:
    random = Random(_SEED)
    land = shape_land()
    roads = lay_roads(land)
    parcels = cut_parcels(land, roads, random)
    road_columns = {
        _NAME: [road.name for road in roads],
        Field("等级", "TEXT", 10): [road.grade for road in roads],
        Field("宽度", "DOUBLE", alias="宽度（米）"): [WIDTHS[road.grade] for road in roads],
    }
    classes = [
        _features("道路", road_columns, [road.line for road in roads], "line"),
        _parcels(parcels),
        _estates(parcels, random),
        _schools(parcels, random),
        _features("分区", {_NAME: list(_DISTRICTS)}, _districts(land)),
        _features("边界", {_NAME: ["清沙城区"]}, [land.boundary]),
        _features("洪涝范围", {_NAME: ["清沙河五十年一遇淹没区"]}, [land.flood]),
        _features("河流", {_NAME: ["清沙河"]}, [land.river]),
    ]
    return {features.name: features for features in classes}


def _parcels(parcels: list[Parcel]) -> Features:
    columns = {
        Field("地块编号", "TEXT", 10): [f"DK{number:03}" for number in range(1, len(parcels) + 1)],
        _NAME: [parcel.name for parcel in parcels],
        Field("地类", "TEXT", 20): [parcel.use for parcel in parcels],
        Field("权属", "TEXT", 10): ["集体" if parcel.use in ("耕地", "园地", "林地") else "国有" for parcel in parcels],
    }
    return _features("地块", columns, [parcel.shape for parcel in parcels])


def _estates(parcels: list[Parcel], random: Random) -> Features:
    homes = [parcel for parcel in parcels if parcel.use == "住宅用地"]
    shapes = [shapely.set_precision(parcel.shape.buffer(-6).simplify(0.5), GRID) for parcel in homes]
    households = [round(shape.area / random.uniform(90, 170)) for shape in shapes]
    columns = {
        _NAME: [parcel.name for parcel in homes],
        Field("户数", "LONG"): households,
        Field("人口", "LONG"): [round(count * random.uniform(2.4, 3.2)) for count in households],
    }
    return _features("小区", columns, shapes)


def _schools(parcels: list[Parcel], random: Random) -> Features:
    grounds = {parcel.name: parcel.shape for parcel in parcels}
    columns = {
        _NAME: [name for name, _ in names.SCHOOLS],
        Field("类型", "TEXT", 10): [kind for _, kind in names.SCHOOLS],
        Field("学生数", "LONG"): [round(random.uniform(*_PUPILS[kind])) for _, kind in names.SCHOOLS],
    }
    places = [shapely.set_precision(grounds[name].point_on_surface(), GRID) for name, _ in names.SCHOOLS]
    return _features("学校", columns, places, "point")


def _districts(land: Land) -> list[Polygon]:
    """The river and two avenues divide the town; a piece with no district's seat in it joins the nearest."""
    lines = avenues()
    edges = shapely.union_all(
        [land.boundary.exterior, land.course, lines["中山大道"], lines["人民大道"]], grid_size=GRID
    )
    pieces = shapely.get_parts(shapely.polygonize(edges.geoms))
    pieces = pieces[shapely.contains(land.boundary, shapely.point_on_surface(pieces))]
    seats = np.array([shapely.distance(piece, list(_DISTRICTS.values())).argmin() for piece in pieces])
    return [shapely.union_all(pieces[seats == number]) for number in range(len(_DISTRICTS))]


def _features(
    name: str, columns: Mapping[Field, object], shapes: Sequence[object], geometry: Geometry = "polygon"
) -> Features:
    placed = shapely.transform(shapes, lambda points: points + ORIGIN)
    return Features.build(name, columns, placed, geometry, CRS.from_epsg(EPSG))
