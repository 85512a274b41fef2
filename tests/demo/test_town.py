import numpy as np
import pytest
import shapely
from pyproj import Transformer

from fishbone.demo.town import build


@pytest.fixture(scope="module")
def town():
    return build()


def only(town, name):
    (shape,) = town[name].shapes
    return shape


def overlap(shapes):
    return shapely.area(shapes).sum() - shapely.union_all(shapes).area


def test_it_is_the_same_every_time(town):
    for name, again in build().items():
        assert again.table.equals(town[name].table)
        assert shapely.equals_exact(again.shapes, town[name].shapes).all()


def test_every_row_is_complete_valid_named_once_and_in_town(town):
    boundary = only(town, "边界").buffer(0.02)
    for features in town.values():
        assert features.table["名称"].is_unique
        assert features.table.notna().all().all()
        assert (shapely.is_valid(features.shapes) & shapely.contains(boundary, features.shapes)).all()


def test_it_is_five_kilometres_across_in_its_own_zone(town):
    crs, (west, south, east, north) = town["边界"].crs, only(town, "边界").bounds
    assert "CGCS2000 / 3-degree Gauss-Kruger" in crs.name
    assert (east - west, north - south) == pytest.approx((5000, 5000), abs=700)
    lon, lat = Transformer.from_crs(crs, 4490, always_xy=True).transform(west, south)
    assert shapely.box(*crs.area_of_use.bounds).contains(shapely.Point(lon, lat))


def test_roads_form_one_network_through_shared_vertices(town):
    roads = [set(line.coords) for line in town["道路"].shapes]
    reached = roads.pop()
    while joined := [road for road in roads if road & reached]:
        reached = reached.union(*joined)
        roads = [road for road in roads if road not in joined]
    assert roads == []
    assert 3 <= shapely.crosses(town["道路"].shapes, only(town, "河流")).sum() <= 10


def test_parcels_keep_clear_of_each_other_the_roads_and_the_river(town):
    parcels = town["地块"]
    assert overlap(parcels.shapes) == pytest.approx(0, abs=0.01)
    assert not shapely.intersects(parcels.shapes, shapely.union_all([*town["道路"].shapes, only(town, "河流")])).any()
    assert parcels.table["地块编号"].is_unique


def test_some_parcels_are_over_twenty_hectares_however_they_are_measured(town):
    areas = shapely.area(town["地块"].shapes)
    assert 5 <= (areas > 200_000).sum() < 30 < 100 < len(areas) < 400
    assert np.abs(areas - 200_000).min() > 200
    assert not any(field.is_number for field in town["地块"].fields)


def test_districts_tile_the_boundary(town):
    districts = town["分区"].shapes
    assert 4 <= len(districts) <= 6
    assert {district.geom_type for district in districts} == {"Polygon"}
    assert shapely.coverage_is_valid(districts)
    assert shapely.union_all(districts).boundary.hausdorff_distance(only(town, "边界").boundary) < 0.02


@pytest.mark.parametrize(("name", "use"), [("小区", "住宅用地"), ("学校", "教育用地")])
def test_estates_and_schools_stand_on_their_parcels_and_some_flood(town, name, use):
    features, parcels = town[name], town["地块"]
    grounds = parcels.take((parcels.table["地类"] == use).to_numpy())
    assert list(features.table["名称"]) == list(grounds.table["名称"])
    assert shapely.contains(grounds.shapes, features.shapes).all()
    assert 2 <= shapely.intersects(features.shapes, only(town, "洪涝范围")).sum() < len(features) / 2
