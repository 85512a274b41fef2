import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo.measure import areas, lengths
from tests.geo.layers import GEOD, codes, geodesic_areas, in_crs, layer, read, refused

HOLED = box(0, 0, 100, 60) - box(40, 20, 60, 40)
ALBERS = "+proj=aea +lat_1=25 +lat_2=47 +lon_0=105 +ellps=GRS80"


def test_far_from_the_meridian_the_ellipsoid_is_chosen(real):
    parcels = read(real("landuse") / "2018.shp")
    measured = areas(parcels)
    assert (measured.method, measured.label, round(measured.values.sum())) == ("ellipsoid", "椭球面积", 2_827_299)
    with collect_warnings() as warnings:
        assert round(areas(parcels, "plane").values.sum()) == 2_936_463
    assert "3.9%" in warnings[0]["message"]


def test_districts_and_roads_in_degrees(real):
    folder = real("nanjing")
    districts = read(folder / "行政区划.shp")
    km2 = areas(districts).values / 1e6
    assert (round(km2.sum(), 2), round(km2.max(), 2)) == (6602.09, 1623.40)
    assert areas(in_crs(districts, 3857)).values / 1e6 == pytest.approx(km2)
    assert round(lengths(read(folder / "国道_polyline.shp")).values.sum() / 1000, 2) == 252.52


@pytest.mark.parametrize("method", ["auto", "plane", "ellipsoid", "survey"])
def test_holes_parts_and_blanks(method):
    shapes = [None, HOLED, "POLYGON EMPTY", shapely.force_3d(HOLED | box(200, 0, 210, 10), 5)]
    with collect_warnings() as warnings:
        assert areas(layer(shapes), method).values == pytest.approx([np.nan, 5600, np.nan, 5700], abs=0.01, nan_ok=True)
        assert lengths(layer(shapes), method).values == pytest.approx([np.nan, 400, np.nan, 440], nan_ok=True)
        for measure in (areas, lengths):
            assert len(measure(layer([], kind="polygon"), method).values) == 0
            assert np.isnan(
                measure(layer([None], 4490 if method == "auto" else 4527, kind="polygon"), method).values[0]
            )
    assert warnings == []


@given(st.floats(-179, 179), st.floats(-80, 80), st.floats(-5, 0.5), st.integers(1, 9))
def test_ellipsoid_agrees_with_geographiclib(lon, lat, power, corners):
    shapes = layer([shapely.Point(lon, lat).buffer(10**power, quad_segs=corners)], 4490)
    assert areas(shapes).values == pytest.approx(geodesic_areas(shapes), rel=1e-7, abs=1e-3)
    assert lengths(shapes).values[0] == pytest.approx(GEOD.geometry_length(shapes.shapes[0]))


def test_the_plane_is_left_at_three_in_a_thousand():
    # Area grows by (distance from the meridian / 6371 km)², which is 0.3% at 349 km.
    assert [areas(layer([box(x, 0, x + 100, 100)])).method for x in (340_000, 360_000)] == ["plane", "ellipsoid"]


def test_an_equal_area_projection_is_not_trusted_for_lengths():
    square = in_crs(layer([box(105, 36, 105.1, 36.1)], 4490), ALBERS)
    assert (areas(square).method, lengths(square).method) == ("plane", "ellipsoid")


def test_web_mercator_is_wrong_even_on_the_equator():
    assert areas(layer([box(0, 0, 1000, 1000)], 3857)).values[0] == pytest.approx(1e6 * (1 - GEOD.es))


def test_feet():
    square = layer([box(990_000, 200_000, 990_100, 200_100)], 2263)
    assert areas(square).values[0] == pytest.approx((100 * 1200 / 3937) ** 2)
    assert lengths(square).values[0] == pytest.approx(400 * 1200 / 3937)


def test_without_a_crs():
    with refused("missing_crs", "经纬度"):
        areas(layer([box(118, 32, 119, 33)], None))
    drawing = layer([box(100, 100, 300, 200)], None)
    with collect_warnings() as warnings:
        assert areas(drawing).values[0] == 20_000
    assert codes(warnings) == ["missing_crs"]
    with refused("missing_crs"):
        areas(drawing, "ellipsoid")
    local = layer([box(0, 0, 10, 10)], 'LOCAL_CS["site",LOCAL_DATUM["site",0],UNIT["metre",1]]')
    assert areas(local).values[0] == 100


@pytest.mark.parametrize("method", ["plane", "ellipsoid"])
def test_length_along_the_slope(method):
    lines = layer(["MULTILINESTRING Z ((0 0 0, 30 0 40), (90 0 500, 90 10 500))"])
    assert lengths(lines, method).values[0] == pytest.approx(40)
    assert lengths(lines, method, with_z=True).values[0] == pytest.approx(60)
    with refused("bad_argument", "没有高程"):
        lengths(layer(["LINESTRING (0 0, 1 1)"]), method, with_z=True)


def test_what_cannot_be_measured_is_refused():
    with refused("bad_argument", "没有面积"):
        areas(layer(["LINESTRING (0 0, 1 1)"]))
    with refused("bad_argument", "经纬度"):
        areas(layer([box(118, 32, 119, 33)], 4490), "plane")
    with refused("suspect_crs", "编号为 3 "):
        areas(layer([box(118, 32, 119, 33)] * 2 + [box(5e5, 3e6, 6e5, 4e6)], 4490))
