"""Conversions, cuts and bounding shapes, against arithmetic."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo import bounding, convert, faces, tracks
from tests.geo.layers import EAST, NORTH, codes, column, geodesic_areas, in_crs, layer

SYSTEMS = pytest.mark.parametrize("crs", [4527, 4490, 3857])
DONUT = box(0, 0, 100, 100) - box(40, 40, 60, 60)


def local(features):
    return shapely.get_coordinates(in_crs(features, 4527).shapes) - (EAST, NORTH)


def areas(features):
    return sorted(shapely.area(in_crs(features, 4527).shapes))


@SYSTEMS
def test_a_centroid_is_the_same_place_in_every_system(crs):
    # Taken in degrees, the centre of this triangle would be about ten metres off.
    triangle = layer([shapely.segmentize(shapely.Polygon([(0, 0), (60_000, 0), (0, 60_000)]), 500)], 名称=["甲"])
    made = convert.to_points(in_crs(triangle, crs), (), inside=False)
    assert local(made)[0] == approx([20_000, 20_000], abs=0.5)
    assert (column(made, "名称"), column(made, "ORIG_FID")) == (["甲"], [1])


@SYSTEMS
def test_the_inside_point_of_a_line_is_halfway_on_the_ground(crs):
    bent = in_crs(layer(["LINESTRING (0 0, 300 0, 300 100)"]), crs)
    assert local(convert.to_points(bent, (), inside=True))[0] == approx([200, 0], abs=0.01)


def test_the_centre_of_a_group_weighs_each_point_and_overlaps_once():
    points = layer(["POINT (0 0)", "POINT (0 0)", "POINT (30 0)", "POINT (5 5)"], 村=["甲", "甲", "甲", None])
    assert local(convert.to_points(points, ["村"], inside=False)).tolist() == [[10, 0], [5, 5]]
    plots = layer([box(0, 0, 10, 10), box(0, 0, 20, 10)], 村=["甲", "甲"])
    assert local(convert.to_points(plots, ["村"], inside=False)).tolist() == [[10, 5]]


def test_vertices_are_numbered_and_keep_their_heights():
    made = convert.to_vertices(layer([None, shapely.force_3d(DONUT | box(200, 0, 210, 10), 7)]))
    assert set(column(made, "ORIG_FID")) == {2} and set(shapely.get_z(made.shapes)) == {7}
    assert column(made, "节点号") == [1, 2, 3, 4] * 3
    assert sorted(set(zip(column(made, "部件号"), column(made, "环号"), strict=True))) == [(1, 1), (1, 2), (2, 1)]


def test_single_parts_keep_a_row_with_no_shape():
    made = convert.to_single_parts(layer([box(0, 0, 1, 1) | box(2, 0, 4, 1), None, DONUT], 名称=list("甲乙丙")))
    assert column(made, "名称") == list("甲甲乙丙")
    assert sorted(np.nan_to_num(shapely.area(made.shapes))) == [0, 1, 2, 9600]


def test_outlines_close_into_the_polygons_that_they_came_from():
    outlines = convert.to_outlines(layer([DONUT, box(100, 0, 150, 100)], 名称=["甲", "乙"]))
    assert shapely.length(outlines.shapes).tolist() == [480, 300]
    made = faces.enclose(outlines)
    assert dict(zip(shapely.area(made.shapes), column(made, "名称"), strict=True)) == {
        9600: "甲",
        5000: "乙",
        400: None,
    }


@SYSTEMS
def test_crossing_lines_enclose_and_a_stray_one_is_named(crs):
    lines = [f"LINESTRING (-5 {y}, 35 {y})" for y in (0, 10)] + [f"LINESTRING ({x} -5, {x} 15)" for x in (0, 10, 30)]
    with collect_warnings() as warnings:
        made = faces.enclose(in_crs(layer([*lines, "LINESTRING (50 0, 60 0)"]), crs))
    assert areas(made) == approx([100, 200], rel=1e-4)
    assert codes(warnings) == ["open_lines"] and "编号为 6 的" in warnings[0]["message"]


@SYSTEMS
def test_a_gap_closes_only_within_the_ground_distance(crs):
    ring = in_crs(layer(["LINESTRING (0.5 0, 100 0, 100 100, 0 100, 0 0)"]), crs)
    assert [len(faces.enclose(ring, gap=gap)) for gap in (None, 0.49)] == [0, 0]
    assert areas(faces.enclose(ring, gap=0.51)) == approx([10_000], abs=0.01)


def test_groups_of_lines_enclose_apart():
    rings = layer([box(0, 0, 10, 10).exterior, box(5, 0, 25, 10).exterior], 图层=["A", "B"])
    made = faces.enclose(rings, ["图层"])
    assert (column(made, "图层"), areas(made), areas(faces.enclose(rings))) == (["A", "B"], [100, 200], [50, 50, 150])


def test_points_are_joined_in_the_order_that_people_number_them():
    points = layer(["POINT (30 40)", "POINT (0 0)", "POINT (30 0)"], 点号=["J10", "J1", "J２"])
    line = tracks.join_points(points, (), [("点号", True)])
    assert local(line).tolist() == [[0, 0], [30, 0], [30, 40]]
    assert (column(line, "POINT_COUNT"), column(line, "START_点号"), column(line, "END_点号")) == ([3], ["J1"], ["J10"])
    assert local(tracks.join_points(points, (), [("点号", False)]))[0].tolist() == [30, 40]
    assert areas(tracks.join_points(points, (), [("点号", True)], closed=True)) == [600]


@pytest.mark.parametrize(
    ("order", "groups", "closed", "code"),
    [
        ([1, 2, 3, None], "aaaa", False, "no_order"),
        ([1, 2, 1, 2], "aaaa", False, "order_tied"),
        ([1, 2, 3, 4], "aaab", False, "too_few_points"),
        ([1, 3, 2, 4], "aaaa", True, "invalid_geometry"),
    ],
)
def test_points_that_do_not_join_well_are_named(order, groups, closed, code):
    corners = layer(shapely.points(box(0, 0, 9, 9).exterior.coords[:4]), 序=order, 组=list(groups))
    with collect_warnings() as warnings:
        assert len(tracks.join_points(corners, ["组"], [("序", True)], closed=closed)) == 1
    assert codes(warnings) == [code]


@SYSTEMS
def test_a_cut_leaves_holes_open_and_uncut_parts_together(crs):
    islands = box(200, 0, 210, 10) | box(220, 0, 230, 10)
    plots = in_crs(layer([DONUT | islands, box(0, 200, 10, 210), None], 名称=list("甲乙丙")), crs)
    made, count = faces.cut(plots, layer(["LINESTRING (45 -10, 45 110)"]))
    assert (count, column(made, "名称")) == (1, list("甲甲甲乙丙"))
    assert areas(made.take(np.arange(4))) == approx([100, 200, 4400, 5200], abs=0.1)


def test_a_line_that_stops_short_cuts_only_within_a_millimetre():
    wedge = layer(["POLYGON ((0 0, 90 0, 0 30, 0 0))"])
    assert areas(faces.cut(wedge, layer(["LINESTRING (30 0.0004, 30 19.9996)"]))[0]) == approx([600, 750], abs=0.01)
    with collect_warnings() as warnings:
        assert faces.cut(wedge, layer(["LINESTRING (30 -5, 30 19)"]))[1] == 0
    assert codes(warnings) == ["not_cut"]


POINT = st.tuples(st.integers(-20, 120), st.integers(-20, 120))


@settings(max_examples=20)
@given(st.lists(st.lists(POINT, min_size=2, max_size=4, unique=True), min_size=1, max_size=4))
def test_the_pieces_of_any_cut_make_up_the_polygon(paths):
    plot = layer([DONUT])
    pieces = faces.cut(plot, layer([shapely.LineString(path) for path in paths]))[0].shapes
    assert shapely.is_valid(pieces).all() and shapely.area(pieces).sum() == approx(9600, abs=1e-3)
    assert shapely.union_all(pieces).symmetric_difference(plot.shapes[0]).area < 1e-3


@SYSTEMS
def test_bounding_shapes_of_a_slanting_rectangle(crs):
    slanting = in_crs(layer(["POLYGON ((0 0, 80 60, 50 100, -30 40, 0 0))"]), crs)
    rectangle, circle = (bounding.bound(slanting, shape) for shape in ("rectangle", "circle"))
    assert rectangle.table.iloc[0, 1:].tolist() == approx([50, 100, np.degrees(np.arctan2(80, 60))], abs=1e-3)
    assert column(circle, "MBG_Diameter") == approx([np.hypot(50, 100)], abs=1e-3)
    assert geodesic_areas(circle) == approx([np.pi * 3125], rel=1e-4)
    assert circle.shapes[0].covers(shapely.buffer(slanting.shapes[0], -slanting.shapes[0].length / 1e7))
    for shape, area in (("envelope", 11_000), ("hull", 5000), ("rectangle", 5000)):
        assert areas(bounding.bound(slanting, shape)) == approx([area], rel=1e-4)


@pytest.mark.parametrize("shape", ["envelope", "rectangle", "circle", "hull"])
def test_a_group_with_no_extent_is_named(shape):
    points = layer(["POINT (0 0)", "POINT (4 0)", "POINT (0 3)", "POINT (9 9)"], 组=list("甲甲甲乙"))
    with collect_warnings() as warnings:
        assert column(bounding.bound(points, shape, ["组"]), "组") == ["甲"]
    assert codes(warnings) == ["no_extent"]
