from itertools import combinations

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import box

from fishbone.geo.quality import together
from fishbone.geo.quality.checks import CHECKS, run_checks
from fishbone.geo.quality.subject import Limits, Subject
from tests import support
from tests.geo import layers
from tests.geo.layers import EAST, NORTH, in_crs, layer
from tests.support import codes, done, read, refused, write

BOW_TIE = "POLYGON ((0 0, 10 10, 10 0, 0 10, 0 0))"
RING = [box(x, y, x + 10, y + 10) for x in (0, 10, 20) for y in (0, 10, 20) if (x, y) != (10, 10)]


def faults(shapes, check, crs=None, **limits):
    features = in_crs(layer(shapes), crs) if crs else layer(shapes)
    return run_checks(Subject(features), [check], Limits(**limits))[check]


def places(found):
    return (found[["x", "y"]].to_numpy() - [EAST, NORTH]).round(6).tolist()


@pytest.mark.parametrize("crs", [None, 4490, 3857])
def test_sizes_are_on_the_ground_in_any_system(crs):
    overlap = faults([box(0, 0, 100, 100), box(99.5, 0, 200, 100)], "overlaps", crs)
    assert overlap[["id", "other", "size"]].to_numpy().tolist() == [[1, 2, approx(50, abs=0.05)]]
    assert list(faults(RING, "gaps", crs)["size"]) == approx([100])
    assert "0.1496" in faults([box(0, 0, 100, 0.3), box(0, 5, 100, 5.5)], "slivers", crs)["detail"].item()
    assert faults(["POLYGON ((0 0, 100 0, 100 10, 0 0))"], "spikes", crs, angle=6)["detail"].item()[:6] == "夹角 5.7"
    assert list(faults([box(0, 0, 5, 5), box(9, 0, 15, 6)], "small", crs)["id"]) == [1]


def test_touching_is_no_overlap_and_an_angle_is_given_to_the_hundredth():
    assert faults([box(0, 0, 100, 100), box(100, 0, 200, 100)], "overlaps").empty
    assert faults(["POLYGON ((0 0, 100 0, 100 10, 0 0))"], "spikes")["detail"].item() == "夹角 5.71°"


@pytest.mark.parametrize("check", CHECKS)
def test_sound_parcels_pass(check):
    parcels = [*RING, shapely.MultiPolygon([box(10, 10, 20, 20)]), box(30, 5, 40, 25)]
    assert faults(parcels, check).empty
    for nothing in (layer([], kind="polygon"), layer([None], kind="polygon")):
        assert len(run_checks(Subject(nothing), [check], Limits())[check]) == len(nothing) * (check == "empty")


def test_what_is_under_the_tolerances_passes():
    assert faults([box(0, 0, 1000, 1000), box(999.9999, 0, 2000, 1000)], "overlaps").empty
    corner = [box(0, 0, 10, 10), box(9.95, 9.95, 20, 20)]
    assert (len(faults(corner, "overlaps")), len(faults(corner, "overlaps", area=0.001))) == (0, 1)


def test_overlaps_agree_with_trying_every_pair():
    for seed in range(15):
        corners = np.random.default_rng(seed).integers([0, 0, 1, 1], [8, 8, 4, 4], (14, 4)).tolist()
        shapes = [box(x, y, x + w, y + h) for x, y, w, h in [*corners, corners[0]]]
        truth = [[i, j, (a & b).area] for (i, a), (j, b) in combinations(enumerate(shapes, 1), 2) if (a & b).area]
        assert faults(shapes, "overlaps")[["id", "other", "size"]].to_numpy().tolist() == truth


@pytest.mark.parametrize("extra", [RING[0], box(2, 2, 4, 4), box(0, 0, 10, 20), box(-5, -5, 35, 35)])
def test_a_parcel_that_lies_exactly_on_others_or_within_them_overlaps(extra):
    assert faults([*RING, extra], "overlaps")["size"].sum() == sum((extra & one).area for one in RING)


def test_a_pile_of_shapes_is_refused(monkeypatch):
    monkeypatch.setattr(together, "_MOST_PAIRS", 100)
    with layers.refused("too_large"):
        faults([box(n, 0, 100, 10) for n in range(60)], "overlaps")


def test_gaps_leave_out_islands_and_count_corners_as_closed():
    assert list(faults([*RING, box(12, 12, 14, 14)], "gaps")["size"]) == [96]
    cross = faults([box(10, 0, 20, 10), box(0, 10, 10, 20), box(20, 10, 30, 20), box(10, 20, 20, 30)], "gaps")
    assert (list(cross["size"]), places(cross)) == ([100], [[15, 15]])
    assert faults(RING[1:4], "gaps").empty


def test_invalid_shapes_are_located():
    found = faults(
        [box(0, 0, 1, 1), BOW_TIE, "POLYGON ((0 0, 9 0, 9 9, 0 0), (20 20, 21 20, 21 21, 20 20))"], "invalid"
    )
    assert (list(found["problem"]), places(found)) == (["自相交", "洞在面外"], [[5, 5], [20, 20]])


def test_lines():
    loop, crossing = "LINESTRING (0 0, 9 0, 9 9, 0 0)", "LINESTRING (0 20, 10 30, 10 20, 0 30)"
    assert places(faults([loop, crossing], "invalid")) == [[5, 25]]
    assert list(faults([loop, "LINESTRING (2 0, 5 0)", "LINESTRING (7 -1, 7 1)"], "overlaps")["size"]) == [3]
    assert places(faults(["LINESTRING (0 0, 50 0, 50 0, 0 1)"], "spikes")) == [[50, 0]]


def test_spikes_point_in_or_out_and_may_start_the_ring():
    notch = "POLYGON ((0 0, 50 0, 50.5 40, 51 0, 100 0, 100 50, 0 50, 0 0))"
    assert places(faults([notch, "POLYGON ((0 0, 0 0, 100 0, 100 10, 0 0))"], "spikes")) == [[50.5, 40], [0, 0]]


def test_duplicates_and_parts():
    square = box(0, 0, 1, 1)
    same = [square, "POLYGON ((0 0, 1 0, 1 1, 0 0))", shapely.MultiPolygon([square.reverse()]), None, None]
    assert faults(same, "duplicates")[["id", "other"]].to_numpy().tolist() == [[3, 1]]
    assert list(faults([*same, square | box(5, 5, 6, 6)], "multipart")["id"]) == [6]


def test_checks_that_do_not_apply_are_named(session, tmp_path):
    write(tmp_path, "井.shp", [support.point(0, 0)] * 2, 名=["甲", "乙"])
    assert done(session, "check_geometry", layer="井").data["counts"] == {"empty": 0, "invalid": 0, "duplicates": 1}
    assert codes(done(session, "check_geometry", layer="井", checks="重复、缝隙")) == ["not_checked"]
    refused(session, tmp_path, "bad_argument", "check_geometry", layer="井", checks="缝隙")


@pytest.mark.parametrize("output", ["问题", "问题.shp"])
def test_a_clean_layer_gives_an_empty_list(session, tmp_path, output):
    support.parcels(tmp_path)
    result = done(session, "check_geometry", layer="地块", output=output)
    assert (result.rows, result.outputs[0]["count"], len(result.data["clean"]), codes(result)) == ([], 0, 8, [])
    assert [row["id"] for row in done(session, "check_geometry", layer="地块", area="0.2亩").rows] == [1]


def test_repair_lists_every_row_that_it_changes_or_drops(session, tmp_path):
    shapes = [BOW_TIE, "POLYGON ((0 0, 5 0, 9 0, 0 0))", None, *[box(20, 0, 30, 10)] * 3, RING[0] | RING[-1]]
    write(tmp_path, "库.gpkg/地块", layer(shapes).shapes, 4527, 名=list("甲乙丙丁丁戊己"))
    kept = done(session, "repair_geometry", layer="地块", output="留")
    assert list(read(tmp_path, "结果.gdb/留").area.fillna(-1)) == approx([50, -1, -1, 100, 100, 100, 200])
    assert (kept.data["area_before"], kept.data["area_after"], kept.data["empty"]) == (500, 550, [2, 3])

    cut = done(session, "repair_geometry", layer="地块", checks="empty,duplicates,multipart,overlaps", output="删")
    assert list(read(tmp_path, "结果.gdb/删")["名"]) == list("甲甲丁戊己己")
    assert (cut.data["dropped"], cut.data["area_after"], codes(cut)) == ([2, 3, 5], 450, ["not_repaired"])
    assert sorted(row["id"] for row in cut.rows if "已删除" in row["detail"]) == [2, 3, 5]


def test_a_line_that_crosses_itself_is_left_for_a_person(session, tmp_path):
    write(tmp_path, "路.shp", [support.line((0, 0), (10, 10), (10, 0), (0, 10))], 名=["甲"])
    result = done(session, "repair_geometry", layer="路")
    assert (codes(result), result.data["repaired"], "area_after" in result.data) == (["not_repaired"], [], False)


def test_classes_are_not_remarked_on_by_checks_that_do_not_use_them(session, tmp_path):
    write(tmp_path, "田.shp", [box(0, 0, 50, 50), box(50, 0, 99, 50)], DLBM=["0101", "203"])
    for check, is_remarked in (("overlaps", False), ("slivers", True)):
        assert ("unknown_class" in codes(done(session, "check_geometry", layer="田", checks=check))) == is_remarked
