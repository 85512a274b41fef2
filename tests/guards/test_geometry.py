"""Silent errors of shapes: each trap, then its clean twin."""

import shapely
from pytest import approx
from shapely import box

from fishbone.geo.convert import to_points
from fishbone.geo.measure import lengths
from fishbone.geo.overlay import clip, intersect
from tests.geo.layers import layer, refused
from tests.guards.inputs import area, clipped_area, heard
from tests.support import box as placed_box
from tests.support import codes, done, write

SQUARE, NEXT = box(0, 0, 10, 10), box(10, 0, 20, 10)


def test_invalid():
    size, said = heard(area, layer(["POLYGON ((0 0, 10 10, 10 0, 0 10, 0 0))"]))  # 0 m² as it is stored
    assert size == 50 and "修复几何" in said["invalid_geometry"]
    assert heard(area, layer([SQUARE])) == (100, {})


def test_empty():
    size, said = heard(area, layer([SQUARE, None, "POLYGON EMPTY"]))
    assert size == 100 and "编号：2、3" in said["empty_geometry"]
    assert heard(area, layer([SQUARE, NEXT])) == (200, {})


def test_duplicate():
    size, said = heard(area, layer([SQUARE, NEXT, SQUARE.reverse()]))
    assert size == 300 and "编号：3。" in said["duplicate_geometry"]
    halves = ["POLYGON ((0 0, 10 0, 10 10, 0 0))", "POLYGON ((0 0, 10 10, 0 10, 0 0))"]
    assert heard(area, layer(halves)) == (100, {})


def test_a_summary_meets_the_same_guards(session, tmp_path):
    write(tmp_path, "地块.shp", [placed_box(0, 0, 10, 10)] * 2 + [None], 名=list("甲乙丙"))
    assert codes(done(session, "summarize", layer="地块")) == [
        "empty_geometry",
        "duplicate_geometry",
        "overlap_counted_twice",
    ]


def test_multipart():
    # Parts that overlap would count their common ground twice: 200 m².
    size, said = heard(area, layer([shapely.MultiPolygon([SQUARE, box(5, 0, 15, 10)])]))
    assert (size, list(said)) == (150, ["invalid_geometry"])
    assert heard(area, layer([SQUARE | box(20, 0, 25, 10)])) == (150, {})


def test_mixed():
    mixed = layer([SQUARE, "LINESTRING (0 0, 7 0)"], kind="mixed")
    measured, said = heard(lengths, mixed)
    assert list(measured.values) == [40, 7] and "周长" in said["mixed_geometry"]
    with refused("unsupported", "混有"):
        intersect([mixed, layer([SQUARE])])
    assert heard(area, layer([SQUARE, NEXT], kind="mixed")) == (200, {})


def test_holes():
    # A hole that reaches past the edge would be taken off whole: 100 − 16 m².
    size, said = heard(area, layer([shapely.Polygon(SQUARE.exterior, [box(8, 2, 12, 6).exterior])]))
    assert (size, list(said)) == (92, ["invalid_geometry"])
    holed = layer([SQUARE - box(2, 2, 6, 6)])
    assert heard(area, holed) == (84, {})
    assert heard(clipped_area, layer([box(3, 3, 5, 5)]), holed) == (0, {})


def test_slivers_of_an_overlay():
    parcels = layer([SQUARE, NEXT])
    assert [shape.area for shape in clip(parcels, layer([box(0, 0, 10.0004, 10)])).shapes] == [100]
    assert heard(clipped_area, parcels, layer([box(0, 0, 10.1, 10)])) == (approx(101), {})


def test_a_centroid_off_its_feature():
    def is_on(shape, inside=False):
        features = layer([shape])
        return to_points(features, [], inside=inside).shapes[0].within(features.shapes[0])

    courtyard = SQUARE - box(2, 2, 8, 8)
    found, said = heard(is_on, courtyard)
    assert (found, list(said)) == (False, ["off_feature"])
    assert heard(is_on, courtyard, True) == heard(is_on, SQUARE) == (True, {})


def test_parts_lost_in_repair():
    size, said = heard(area, layer(["MULTIPOLYGON (((0 0, 10 0, 10 10, 0 0)), ((20 0, 25 0, 30 0, 20 0)))"]))
    assert size == 50 and "1 有缩成线或点的部件" in said["invalid_geometry"]
    assert heard(area, layer(["MULTIPOLYGON (((0 0, 10 0, 10 10, 0 0)), ((20 0, 30 0, 30 1, 20 0)))"])) == (55, {})


def test_parts_lost_in_overlay():
    made, said = heard(intersect, [layer([SQUARE]), layer([NEXT])])
    assert (len(made), list(said)) == (0, ["only_touching"])
    made, said = heard(intersect, [layer([SQUARE]), layer([box(5, 0, 15, 10)])])
    assert ([shape.area for shape in made.shapes], said) == ([50], {})
