"""Silent errors of spatial logic. Each trap has an answer known by arithmetic, and a twin that raises no warning."""

import pytest
import shapely
from shapely import LineString, Point, box

from fishbone.geo.combine import identity
from fishbone.geo.dissolve import dissolve
from fishbone.geo.join import spatial_join
from fishbone.geo.overlay import clip, erase
from fishbone.geo.statistics import Statistic
from fishbone.geo.within import summarize_within
from tests import support
from tests.geo.layers import column, layer, refused
from tests.guards.traps import trap_and_twin, warned

WEST, EAST = box(0, 0, 100, 100), box(100, 0, 200, 100)
ZONE, ZONES = layer([WEST]), layer([WEST, EAST], n=[1, 2])
TOTAL = [Statistic("n", "sum")]


@trap_and_twin
def test_a_neighbour_that_only_touches(is_trap):
    parcels = layer([box(10, 0, 20, 10), box(100 if is_trap else 101, 0, 110, 10)])
    with warned("only_touching", when=is_trap):
        assert column(spatial_join(parcels, ZONE)[0], "Join_Count") == [1, int(is_trap)]
    with warned():
        assert summarize_within(ZONE, parcels).totals == {"Polygon_Count": 1, "SUM_area": 100}


@trap_and_twin
def test_a_point_or_road_on_the_edge_between_two_zones(is_trap):
    x = 100 if is_trap else 99
    wells, road = layer([Point(x, 50), Point(200, 50)]), layer([LineString([(x, 0), (x, 60), (x + 31, 60)])])
    with warned("on_shared_edge", when=is_trap):
        assert column(summarize_within(ZONES, wells).table, "Point_Count") == [1, 1]
    with warned("on_shared_edge", when=is_trap):
        assert column(summarize_within(ZONES, road).table, "SUM_length") == [160 - x, x - 69]
    with warned("counted_twice", when=is_trap):
        assert column(spatial_join(ZONES, wells)[0], "Join_Count") == [1, 1 + is_trap]


@trap_and_twin
def test_a_tie_for_the_largest_overlap(is_trap):
    with warned("tied", when=is_trap):
        made, _ = spatial_join(layer([box(90, 0, 110 if is_trap else 130, 10)]), ZONES, match="largest_overlap")
    assert column(made, "n") + column(made, "OVERLAP_PCT") == ([1, 50] if is_trap else [2, 75])


@trap_and_twin
def test_of_several_within_a_distance_the_nearest_is_shown(is_trap):
    with warned("several_matches", when=is_trap):
        assert column(spatial_join(layer([Point(130, 110)]), ZONES, distance=50 if is_trap else 20)[0], "n") == [2]


@trap_and_twin
def test_a_feature_of_which_only_part_is_inside(is_trap):
    left = 90 if is_trap else 0
    estate = layer([box(left, 0, left + 40, 10)], n=[80])
    with warned("partly_inside", when=is_trap):
        assert column(spatial_join(ZONE, estate, statistics=TOTAL)[0], "SUM_n") == [80]
    with warned("partly_inside", when=is_trap):
        assert spatial_join(estate, ZONE, keep_all=False)[0].shapes[0].area == 400
    with warned():
        totals = summarize_within(ZONE, estate, TOTAL).totals
    assert (totals["SUM_n"], totals["SUM_area"]) == ((20, 100) if is_trap else (80, 400))


@trap_and_twin
def test_overlap_is_not_added_up_in_silence(is_trap):
    left, whole = 50 if is_trap else 100, layer([WEST | EAST])
    sheets = layer([WEST, box(left, 0, left + 100, 100)])
    roads = layer([LineString([(0, 5), (100, 5)]), LineString([(left, 5), (left + 100, 5)])])
    for features, name, total in ((sheets, "area", 20_000), (roads, "length", 200)):
        with warned("overlap_counted_twice", when=is_trap, saying="约有 25%"):
            assert column(dissolve(features, statistics=[Statistic(f"@{name}", "sum")]), f"SUM_{name}") == [total]
        with warned("overlap_counted_twice", when=is_trap, saying="约有 25%"):
            assert summarize_within(whole, features).totals[f"SUM_{name}"] == total
    with warned():
        assert clip(whole, sheets).shapes[0].area == (left + 100) * 100


def test_the_tools_that_state_a_total_pass_the_guard_on_overlap(session, tmp_path):
    sheets = support.write(tmp_path, "面.shp", [support.box(0, 0, 100, 100), support.box(50, 0, 150, 100)])
    whole = support.write(tmp_path, "全.shp", [support.box(0, 0, 200, 100)])
    assert support.codes(support.done(session, "summarize", layer=sheets)) == ["overlap_counted_twice"]
    result = support.done(session, "intersect", layers=[whole, sheets], output="交.shp")
    assert support.codes(result) == ["overlap_counted_twice"] and "area" not in result.data


@trap_and_twin
def test_a_point_in_two_overlapping_zones(is_trap):
    zones, well = layer([WEST, box(40 if is_trap else 100, 0, 200, 100)]), layer([Point(50, 50)])
    with warned("counted_twice", when=is_trap):
        assert column(summarize_within(zones, well).table, "Point_Count") == [1, int(is_trap)]
    with warned("counted_twice", when=is_trap):
        assert len(identity(well, zones)) == 1 + is_trap


@trap_and_twin
def test_inputs_in_the_wrong_order(is_trap):
    pair = [layer([box(x, 10, x + 10, 20) for x in (10, 30, 50)]), ZONE][:: -1 if is_trap else 1]
    with warned("maybe_swapped", when=is_trap):
        assert list(shapely.area(clip(*pair).shapes)) == ([300] if is_trap else [100] * 3)
    with warned("maybe_swapped", when=is_trap):
        assert column(spatial_join(*pair, match="within")[0], "Join_Count") == ([0] if is_trap else [1] * 3)


@pytest.mark.parametrize(("cut", "lengths"), [(clip, [30]), (erase, [70]), (identity, [30, 70])])
def test_a_line_cuts_no_polygon(cut, lengths):
    road = layer([LineString([(70, 50), (170, 50)])])
    with refused("bad_argument", "写反"):
        cut(ZONE, road)
    with warned():
        assert list(shapely.length(cut(road, ZONE).shapes)) == lengths


@trap_and_twin
def test_values_stay_with_their_shapes_when_rows_are_out_of_order_or_drop_out(is_trap):
    parcels = layer([box(110, n, 110 + n, n + 1) for n in (1, 2, 3)] + [box(1, 1, 5, 2)], n=[1, 2, 3, 4])
    parcels = parcels.take([2, 3, 0] if is_trap else [0, 1, 2])
    with warned():
        left, marked = erase(parcels, ZONE), identity(parcels, ZONE)
    assert column(left, "n") == list(shapely.area(left.shapes)) == ([3, 1] if is_trap else [1, 2, 3])
    assert column(marked, "n") == column(marked, "FID_图层") == list(shapely.area(marked.shapes))


@trap_and_twin
def test_finding_nothing_is_said_with_its_reason(session, tmp_path, is_trap):
    left = 5000 if is_trap else 50
    support.write(tmp_path, "地.shp", [support.box(0, 0, 100, 100)])
    support.write(tmp_path, "区.shp", [support.box(left, 0, left + 100, 100)])
    for tool, figure, trap, twin in (
        ("clip", "count", 0, 1),
        ("erase", "area", 10_000, 5000),
        ("spatial_join", "matched", 0, 1),
        ("summarize_within", "outside", 1, 0),
    ):
        result = support.done(session, tool, layer="地", overlay="区", output=f"{tool}.shp")
        assert result.data[figure] == (trap if is_trap else twin)
        found = [warning for warning in result.warnings if warning.code in ("empty_result", "no_overlap")]
        assert ["范围互不相交" in warning.message for warning in found] == [True] * is_trap
