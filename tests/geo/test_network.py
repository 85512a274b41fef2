"""Routes and reach on small nets whose answers can be added up."""

import numpy as np
import pytest
import shapely
from pytest import approx

from fishbone.errors import collect_warnings
from fishbone.geo import reach, routes, spots
from tests.geo.layers import EAST, NORTH, codes, column, geodesic_areas, in_crs, layer, refused

SYSTEMS = pytest.mark.parametrize("crs", [4527, 4490, 3857])
# Streets every 200 m that cross with no vertex in common.
GRID = layer(
    [shapely.LineString(ends) for at in range(0, 1001, 200) for ends in ([(at, 0), (at, 1000)], [(0, at), (1000, at)])]
)


def route(roads, start, end, tolerance=None, crs=4527):
    ends = in_crs(layer(shapely.points([start, end])), crs).shapes
    return routes.along_roads(in_crs(roads, crs), ends, ["甲", "乙"], tolerance)


def reached(roads, starts, *metres, crs=4527):
    return reach.along_roads(in_crs(layer(shapely.points(starts)), crs), roads, dict.fromkeys(metres, 1), None)


@SYSTEMS
def test_a_route_through_a_grid_is_as_long_as_its_two_sides(crs):
    found = route(GRID, (50, -30), (600, 730), crs=crs)
    assert (found.metres, found.straight, *found.approach) == approx((550 + 730, np.hypot(550, 760), 30, 0), abs=0.03)
    line = in_crs(found.line, 4527).shapes[0]
    assert line.length == approx(1280, abs=0.03) and line.coords[0] == approx((EAST + 50, NORTH), abs=0.03)


def test_two_places_on_one_stretch():
    assert route(GRID, (130, 5), (20, -5)).metres == approx(110)


@SYSTEMS
def test_a_gap_is_crossed_only_within_the_tolerance(crs):
    roads = layer(["LINESTRING (0 0, 300 400)", "LINESTRING (151.6 198.8, 230 140)"])  # 2 m short of the middle
    assert route(roads, (0, 0), (230, 140), 2.05, crs).metres == approx(350, abs=0.01)
    with refused("not_found", "断成 2 片.*相隔 2.00 米"):
        route(roads, (0, 0), (230, 140), 1.95, crs)


@pytest.mark.parametrize(("detour", "metres", "tolerance"), [(100, 400, 1), (2, 404, 0.1)])
def test_a_small_gap_is_closed_unasked_where_it_matters(detour, metres, tolerance):
    around = f"LINESTRING (100 0, 100 {detour}, 300 {detour}, 300 0)"
    found = route(layer(["LINESTRING (0 0, 200 0)", "LINESTRING (200.5 0, 400 0)", around]), (0, 0), (400, 0))
    assert (found.metres, found.tolerance) == approx((metres, tolerance))


def test_a_tolerance_cuts_no_corners():
    roads = layer(["LINESTRING (0 0, 100 0)", "LINESTRING (100 0, 100 3)", "LINESTRING (100 3, 0 103)"])
    assert route(roads, (0, 0), (0, 103), 5).metres == approx(103 + 100 * 2**0.5)


def test_far_off_places_are_said():
    with collect_warnings() as warnings:
        route(GRID, (0, -150), (1000, 1300))
    assert codes(warnings) == ["far_from_roads"] and "乙（300 米）。" in warnings[0]["message"]
    with refused("bad_argument", "「乙」.* 49 公里"):
        route(GRID, (0, 0), (0, 50_000))


@SYSTEMS
def test_the_reach_in_a_grid(crs):
    # From a crossing: four streets for 200 m, then three ways on from each of their ends.
    found = reached(GRID, [(400, 400)], 150, 250, 400, crs=crs)
    assert column(found.areas, "路长_米") == approx([600, 800 + 12 * 50, 800 + 12 * 200], abs=0.2)
    assert found.metres == approx(3200, abs=0.2)
    assert shapely.length(in_crs(found.roads, 4527).shapes).sum() == approx(600 + 1400 + 3200, abs=0.4)
    area = in_crs(found.areas, 4527).shapes[2]
    probes = layer(shapely.points([(500, 500), (400, 795), (400, 805), (660, 660)])).shapes
    assert shapely.contains(area, probes).tolist() == [True, True, False, False]


def test_the_way_to_the_road_counts_and_shared_roads_count_once():
    road = layer(["LINESTRING (0 0, 2000 0)", "LINESTRING (500 0.0004, 700 0.0004)"])
    with collect_warnings() as warnings:
        found = reached(road, [(500, 40), (600, 0), (900, 150)], 100)
    assert (column(found.areas, "路长_米"), found.metres) == (approx([120, 200], abs=0.01), approx(260, abs=0.01))
    assert codes(warnings) == ["out_of_reach"]


def test_the_far_bank_is_not_reached_and_that_is_said():
    with collect_warnings() as warnings:
        found = reached(layer(["LINESTRING (0 0, 900 0)", "LINESTRING (0 90, 900 90)"]), [(450, 0)], 400)
    assert codes(warnings) == ["disconnected"]
    assert found.areas.shapes[0].area == approx(700 * 100 + np.pi * 50**2, rel=1e-3)


def test_the_inside_of_a_wide_ring_road_is_not_reached():
    (area,) = reached(layer([shapely.box(0, 0, 1000, 1000).exterior]), [(0, 0)], 3000).areas.shapes
    assert shapely.Polygon(area.interiors[0]).area == approx(900**2)


@SYSTEMS
def test_straight_reach_is_a_circle_on_the_ground(crs):
    made, _ = reach.circles(in_crs(layer(["POINT (0 0)", None]), crs), {400: 5, 800: 10})
    assert geodesic_areas(made) == approx([np.pi * 400**2, np.pi * 800**2], rel=5e-4)
    assert column(made, "分钟") == [5, 10]


def test_a_whole_name_beats_a_part_and_numbers_are_not_split():
    places = {"点": layer(shapely.points([(x, 0) for x in range(4)]), 名称=["老８舍", "8舍", "17舍", "校区北门"])}
    assert [spots.find_point(places, name)[1:] for name in ("8 舍", "北门")] == [(2, "8舍"), (4, "校区北门")]
    for name in ("7舍", ".*", ""):
        with refused("not_found"):
            spots.find_point(places, name)


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize("crs", [4527, 4490])
def test_coordinates_are_read_in_whichever_way_fits_the_roads(crs, swapped):
    given = in_crs(layer(["POINT (300 700)"]), crs).shapes[0].coords[0]
    with collect_warnings() as warnings:
        point = spots.from_coordinates(*given[:: -1 if swapped else 1], GRID)
    assert point.coords[0] == approx((EAST + 300, NORTH + 700), abs=1e-3)
    assert codes(warnings) == ["coordinates_assumed"] * swapped
