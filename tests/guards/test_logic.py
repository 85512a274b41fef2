"""Silent errors of spatial logic. Each trap has an answer known by arithmetic, and a twin that raises no warning."""

import pytest
import shapely
from pytest import approx

from tests.support import box, codes, done, line, point, read, refused, write

WEST, EAST = box(0, 0, 100, 100), box(100, 0, 200, 100)
trap_and_twin = pytest.mark.parametrize("is_trap", [True, False], ids=["trap", "twin"])


@pytest.fixture
def put(tmp_path):
    return lambda name, shapes, **columns: write(tmp_path, f"{name}.shp", shapes, **columns)


@pytest.fixture
def run(session, tmp_path):
    """The rows that a tool wrote, and the codes of its warnings."""

    def call(tool, **args):
        result = done(session, tool, **args, output=f"{tool}.gpkg/结果")
        return read(tmp_path, result.outputs[0]["path"]), codes(result)

    return call


@trap_and_twin
def test_a_neighbour_that_only_touches(put, run, is_trap):
    pair = {
        "layer": put("地", [box(10, 0, 20, 10), box(100 if is_trap else 101, 0, 110, 10)]),
        "overlay": put("区", [WEST]),
    }
    made, warnings = run("spatial_join", **pair)
    assert (list(made["Join_Count"]), warnings) == ([1, int(is_trap)], ["only_touching"] * is_trap)
    made, warnings = run("summarize_within", layer="区", overlay="地")
    assert (made["Polygon_Count"][0], made["SUM_area"][0], warnings) == (1, 100, [])


@trap_and_twin
def test_a_point_or_road_on_the_edge_between_two_zones(put, run, is_trap):
    x, zones = 100 if is_trap else 99, put("区", [WEST, EAST])
    made, warnings = run("summarize_within", layer=zones, overlay=put("井", [point(x, 50), point(200, 50)]))
    assert (list(made["Point_Count"]), warnings) == ([1, 1], ["on_shared_edge"] * is_trap)
    made, warnings = run("summarize_within", layer=zones, overlay=put("路", [line((x, 0), (x, 60), (x + 31, 60))]))
    assert (list(made["SUM_length"]), warnings) == ([160 - x, x - 69], ["on_shared_edge"] * is_trap)
    made, warnings = run("spatial_join", layer=zones, overlay="井", statistics="count")
    assert (list(made["Join_Count"]), warnings) == ([1, 1 + is_trap], ["counted_twice"] * is_trap)


@trap_and_twin
def test_a_tie_for_the_largest_overlap(put, run, is_trap):
    parcel = put("地", [box(90, 0, 110 if is_trap else 130, 10)])
    made, warnings = run("spatial_join", layer=parcel, overlay=put("区", [WEST, EAST], n=[1, 2]), match="重叠最大")
    assert (made["n"][0], made["OVERLAP_PCT"][0], warnings) == ((1, 50, ["tied"]) if is_trap else (2, 75, []))


@trap_and_twin
def test_a_feature_of_which_only_part_is_inside(put, run, is_trap):
    left = 90 if is_trap else 0
    estate, zone = put("小区", [box(left, 0, left + 40, 10)], n=[80]), put("区", [WEST])
    made, warnings = run("spatial_join", layer=zone, overlay=estate, statistics="n:sum")
    assert (made["SUM_n"][0], warnings) == (80, ["partly_inside"] * is_trap)
    assert run("spatial_join", layer=estate, overlay=zone, keep_all=False)[1] == ["partly_inside"] * is_trap
    made, warnings = run("summarize_within", layer=zone, overlay=estate, statistics="n:sum")
    assert (made["SUM_n"][0], made["SUM_area"][0], warnings) == ((20, 100, []) if is_trap else (80, 400, []))


@trap_and_twin
def test_overlap_is_not_added_up_in_silence(session, put, run, is_trap):
    left, expected = 50 if is_trap else 100, ["overlap_counted_twice"] * is_trap
    sheets = put("面", [WEST, box(left, 0, left + 100, 100)])
    roads = put("线", [line((0, 0), (100, 0)), line((left, 0), (left + 100, 0))])
    for name in (sheets, roads):
        result = done(session, "summarize", layer=name)
        assert codes(result) == expected and all("约有 25%" in warning.message for warning in result.warnings)
    whole = put("全", [box(0, 0, 200, 100)])
    assert run("intersect", layers=[whole, sheets])[1] == expected
    assert run("summarize_within", layer=whole, overlay=sheets)[1] == expected
    made, warnings = run("clip", layer=whole, overlay=sheets)
    assert (made.area.sum(), warnings) == ((left + 100) * 100, [])


@trap_and_twin
def test_a_point_in_two_overlapping_zones(put, run, is_trap):
    zones, well = put("圈", [WEST, box(40 if is_trap else 100, 0, 200, 100)]), put("井", [point(50, 50)])
    made, warnings = run("summarize_within", layer=zones, overlay=well)
    assert (list(made["Point_Count"]), warnings) == ([1, int(is_trap)], ["counted_twice"] * is_trap)
    assert run("identity", layer=well, overlay=zones)[1] == ["counted_twice"] * is_trap


@trap_and_twin
def test_inputs_in_the_wrong_order(put, run, is_trap):
    names = [put("地", [box(x, 10, x + 10, 20) for x in (10, 30, 50)]), put("界", [WEST])]
    pair = dict(zip(("layer", "overlay"), names[::-1] if is_trap else names, strict=True))
    made, warnings = run("clip", **pair)
    assert (len(made), made.area.sum(), warnings) == ((1, 300, ["maybe_swapped"]) if is_trap else (3, 300, []))
    made, warnings = run("spatial_join", **pair, match="within")
    assert (made["Join_Count"].sum(), warnings) == ((0, ["maybe_swapped", "no_overlap"]) if is_trap else (3, []))


@pytest.mark.parametrize("tool", ["clip", "erase", "identity"])
def test_a_line_cuts_no_polygon(session, tmp_path, put, tool):
    zone, road = put("区", [WEST]), put("路", [line((50, 50), (150, 50))])
    assert "写反" in refused(session, tmp_path, "bad_argument", tool, layer=zone, overlay=road)
    result = done(session, tool, layer=road, overlay=zone)
    assert (result.data["length"], codes(result)) == (100 if tool == "identity" else 50, [])


@trap_and_twin
def test_values_stay_with_their_shapes_when_rows_drop_out(put, run, is_trap):
    shapes = [box(0, 0, 1, 1), shapely.Polygon() if is_trap else box(5, 5, 6, 6), box(0, 7, 3, 8), box(0, 9, 4, 10)]
    made, warnings = run("erase", layer=put("地", shapes, n=[1, 1, 3, 4]), overlay=put("区", [box(-1, -1, 2, 2)]))
    assert list(made["n"]) == list(made.area) == [1, 3, 4][is_trap:]
    assert warnings == ["empty_geometry"] * is_trap


@trap_and_twin
@pytest.mark.parametrize(
    ("tool", "code"),
    [
        ("clip", "empty_result"),
        ("erase", "no_overlap"),
        ("spatial_join", "no_overlap"),
        ("summarize_within", "no_overlap"),
    ],
)
def test_finding_nothing_is_said_with_its_reason(session, put, tool, code, is_trap):
    left = 5000 if is_trap else 50
    result = done(session, tool, layer=put("地", [WEST]), overlay=put("区", [box(left, 0, left + 100, 100)]))
    assert codes(result) == [code] * is_trap
    assert all("范围互不相交" in warning.message for warning in result.warnings)
    if tool == "erase":
        assert result.data["area"] == approx(10_000 if is_trap else 5000)
