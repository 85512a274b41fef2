"""Silent errors of reference systems: each trap, then its clean twin."""

import pytest
import shapely
from pytest import approx
from shapely import box

from fishbone.geo.crs import align
from tests.geo.layers import in_crs, layer, refused
from tests.guards.inputs import area, clipped_area, heard, taken
from tests.support import codes, done, write
from tests.support import refused as call_refused


def hectare(east, crs, name="地块"):
    return layer([box(east, 4_418_000, east + 100, 4_418_100)], crs and f"EPSG:{crs}", name)


def test_missing_system():
    with refused("missing_crs", "定义坐标系"):
        clipped_area(hectare(448_000, 4548), hectare(448_050, None))
    assert heard(clipped_area, hectare(448_000, 4548), hectare(448_050, 4548)) == (5000, {})


def test_mislabelled_system():
    with refused("suspect_crs", "诊断坐标系"):
        area(layer([box(116, 39, 117, 40)], 4548))  # it would be 1 m²
    assert heard(area, hectare(448_000, 4548)) == (10_000, {})


def test_differing_systems_are_aligned():
    size, said = heard(clipped_area, hectare(448_000, 4548), hectare(39_448_050, 4527))
    assert (size, list(said)) == (approx(5000), ["crs_differs"])
    assert heard(clipped_area, hectare(39_448_000, 4527), hectare(39_448_050, 4527)) == (5000, {})


def test_assigning_instead_of_transforming(session, tmp_path):
    write(tmp_path, "甲.shp", hectare(448_000, 4548).shapes, 4548, 名=["甲"])
    assert "请用「投影」" in call_refused(session, tmp_path, "suspect_crs", "define_crs", layer="甲", crs=4490)
    # Three degrees at latitude 39.9° are 3 × 111.32 × cos 39.9° km.
    (warning,) = done(session, "define_crs", layer="甲", crs=4547).warnings
    assert warning.code == "relabelled" and "移动约 257 千米" in warning.message
    write(tmp_path, "乙.shp", hectare(39_448_000, 4527).shapes, 4548, 名=["乙"])
    assert codes(done(session, "define_crs", layer="乙", crs=4527)) == []


def test_swapped_axes():
    with refused("suspect_crs", "写反"):
        taken(layer([shapely.Point(4_418_000, 448_000)], 4548))
    # In the far west both numbers could be latitudes, so only a second layer shows it.
    county = layer([box(75, 39, 77, 40)], 4326)
    assert "对调" in heard(align, layer([shapely.Point(39.5, 76)], 4326), county)[1]["wrong_zone"]
    assert heard(align, layer([shapely.Point(76, 39.5)], 4326), county)[1] == {}


def test_approximate_datum_shift():
    with refused("unsafe_datum"):
        clipped_area(hectare(39_448_000, 4527), hectare(39_448_050, 2363))
    assert heard(clipped_area, hectare(39_448_000, 2363), hectare(39_448_050, 2363)) == (5000, {})


@pytest.mark.parametrize("crs", [4526, 4528])
def test_the_prefix_of_the_next_zone(crs):
    with refused("suspect_crs", "带号是 39"):
        area(hectare(39_448_000, crs))
    assert heard(area, hectare(39_448_000, 4527)) == (10_000, {})


def test_the_wrong_meridian_between_two_layers():
    size, said = heard(clipped_area, hectare(448_000, 4547), hectare(448_050, 4548, "红线"))
    assert size == 0 and "中央经线是 114° 而不是 117°" in said["wrong_zone"]
    true = in_crs(hectare(448_050, 4548), 4547)
    assert heard(clipped_area, in_crs(hectare(448_000, 4548), 4547), true) == (approx(5000, rel=0.002), {})
    assert heard(clipped_area, hectare(448_000, 4548), hectare(570_000, 4548)) == (0, {})


def test_prefixes_that_differ_between_unlabelled_layers():
    with refused("suspect_crs", "39带.*不带带号"):
        clipped_area(hectare(448_000, None), hectare(39_448_050, None))
    assert heard(clipped_area, hectare(448_000, None), hectare(448_050, None)) == (5000, {})


def test_two_zones_in_one_layer():
    def wells(*eastings):
        return layer(shapely.points([(east, 4_418_000) for east in eastings]), "EPSG:4527")

    assert "编号为 3 " in heard(taken, wells(39_620_000, 39_625_000, 40_375_000))[1]["mixed_zones"]
    assert heard(taken, wells(39_370_000, 39_625_000, 39_640_000))[1] == {}


def test_web_map_offsets():
    true, shifted = shapely.Point(116.3975, 39.9087), shapely.Point(116.4037436, 39.9101035)
    for trap in (layer([shifted], 4326, "学校_GCJ02"), layer([shifted], 4326, gcj_lng=[shifted.x])):
        assert list(heard(taken, trap)[1]) == ["shifted_datum"]
    for twin in (layer([true], 4326, "高德转WGS84"), layer([true], 4326, gcj_lng=[shifted.x], GCJD=[true.x])):
        assert heard(taken, twin)[1] == {}


def test_extents_that_wrap_the_globe():
    size, said = heard(area, layer([box(179.5, 0, -179.5, 1)], 4326))
    assert (size, list(said)) == (approx(111_319 * 110_574, rel=0.001), ["wraps_globe"])
    assert list(heard(taken, layer(shapely.points([(179, 0), (-179, 0)]), 4326))[1]) == ["wraps_globe"]
    assert heard(area, layer([box(178.5, 0, 179.5, 1)], 4326)) == (approx(size), {})
    assert (
        heard(
            taken,
            layer([shapely.MultiPolygon([box(30, 50, 180, 70), box(-180, 60, -170, 70)]), box(-60, 0, 0, 9)], 4326),
        )[1]
        == {}
    )
