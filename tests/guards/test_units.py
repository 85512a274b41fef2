"""Silent errors of units and measures: each trap, then its clean twin."""

import pytest
import shapely
from pytest import approx
from shapely import box

from fishbone.geo.measure import lengths
from fishbone.geo.points import table_to_points
from fishbone.geo.units import find_unit, parse_area, parse_distance, warn_if_named_otherwise
from tests.geo.layers import in_crs, layer, refused
from tests.guards.inputs import area, heard
from tests.support import codes, done, parcels, read, write

HECTARE = layer([box(0, 0, 100, 100)])


def test_degrees_are_never_taken_for_metres():
    with refused("missing_crs", "经纬度"):
        area(layer([box(117, 0, 117.01, 0.01)], None))
    with refused("bad_argument", "角度"):
        parse_distance("0.01度")
    assert heard(area, layer([box(117, 0, 117.01, 0.01)], 4490)) == (approx(1113.19 * 1105.74, rel=1e-4), {})


def test_a_bare_distance_that_was_meant_in_degrees(session, tmp_path):
    write(tmp_path, "井.shp", [shapely.Point(117, 40)], 4490, 名=["甲"])
    assert codes(done(session, "buffer", layer="井", distance=0.005)) == ["distance_in_metres"]
    assert codes(done(session, "buffer", layer="井", distance="0.005米")) == []


def test_feet_are_converted():
    in_feet = layer([box(990_000, 200_000, 990_100, 200_100)], 2263)
    assert heard(area, in_feet) == (approx((100 * 1200 / 3937) ** 2), {})
    assert heard(area, HECTARE) == (10_000, {})


def test_a_distorting_projection():
    mercator = in_crs(layer([box(117, 60, 117.01, 60.01)], 4326), 3857)
    ground = 558.0 * 1114.1  # a hundredth of a degree each way, at latitude 60°
    assert heard(area, mercator) == (approx(ground, rel=0.001), {})
    size, said = heard(area, mercator, "plane")
    assert (size, list(said)) == (approx(4 * ground, rel=0.01), ["distorted"])
    assert heard(area, HECTARE, "plane") == (10_000, {})


def test_map_ground_and_slope():
    steep = layer(["LINESTRING Z (0 0 0, 40 0 30)"])
    flat, said = heard(lengths, steep)
    assert (flat.values[0], flat.label) == (40, "平面长度") and "25.0%" in said["slope_ignored"]
    along, said = heard(lengths, steep, "auto", True)
    assert (along.values[0], along.label, said) == (50, "平面长度（含高差）", {})
    assert heard(lengths, layer(["LINESTRING Z (0 0 0, 40 0 1)"]))[1] == {}


def test_mu_hectares_and_square_metres(session, tmp_path):
    assert [parse_area(text) for text in ("15亩", "1公顷", "一万平方米", 10_000)] == approx([10_000] * 4)
    for parse, text in ((parse_area, "5米"), (parse_distance, "5亩")):
        with refused("bad_argument"):
            parse(text)
    ref = parcels(tmp_path)
    assert codes(done(session, "calculate_geometry", layer=ref, field="面积_亩", unit="公顷")) == ["unit_mismatch"]
    assert codes(done(session, "calculate_geometry", layer=ref, field="面积_亩", unit="亩")) == []
    assert list(read(tmp_path, ref)["面积_亩"]) == approx([0.15, 0.3, 0.45, 0.6])


@pytest.mark.parametrize(("name", "warns"), [("AREA_KM2", True), ("面积公顷", True), ("TBMJ", False), ("Shape", False)])
def test_units_in_field_names(name, warns):
    assert bool(heard(warn_if_named_otherwise, name, find_unit("亩", "area"))[1]) == warns


def test_angle_notations():
    def first_longitude(longitudes):
        table = layer([None] * len(longitudes), None, kind="none", 经度=longitudes, 纬度=[31.0] * len(longitudes))
        return table_to_points(table)[0].shapes[0].x

    assert heard(first_longitude, ["121°30′36″"]) == (approx(121.51), {})
    packed = [121.3036 + second / 10_000 for second in range(20)]
    assert list(heard(first_longitude, packed)[1]) == ["maybe_dms"]
    assert heard(first_longitude, [121.51 + step * 0.0037 for step in range(20)]) == (approx(121.51), {})
