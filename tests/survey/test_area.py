import pytest
from shapely import Polygon, box

from fishbone.geo.measure import areas
from fishbone.survey import area
from tests.geo.layers import geodesic_areas, in_crs, layer

PARCEL = box(39448000, 4418000, 39448100, 4418060)
TRIANGLE = Polygon([(38640000, 2560000), (38643000, 2564000), (38645000, 2559000)])


@pytest.mark.parametrize(
    ("shape", "code", "expected"),
    [
        (PARCEL, 4527, 5999.60),
        (PARCEL - box(39448040, 4418020, 39448060, 4418040), 4527, 5599.63),
        (box(39500000, 4400000, 39501000, 4401000), 4527, 999999.99),
        (box(39620000, 4400000, 39621000, 4401000), 4527, 999642.70),
        # Without the 70 m rule this triangle comes out 1032 m² smaller.
        (TRIANGLE, 4526, 11494220.84),
    ],
)
def test_survey_areas(shape, code, expected):
    one_way, other_way = areas(layer([shape, shape.reverse()], f"EPSG:{code}"), "survey").values
    assert one_way == other_way == round(one_way, 2) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(
    ("shape", "code", "plane", "uncut", "geodesic"),
    [
        (PARCEL, 4527, 6000, 5999.60, 5999.60),
        (box(39500000, 4400000, 39501000, 4401000), 4527, 1e6, 999999.99, 999999.99),
        (box(39620000, 4400000, 39621000, 4401000), 4527, 1e6, 999642.71, 999642.71),
        (TRIANGLE, 4526, 11.5e6, 11493188.82, 11494227.25),
    ],
)
def test_the_other_kinds_of_area(monkeypatch, shape, code, plane, uncut, geodesic):
    monkeypatch.setattr(area, "LONGEST_EDGE", 10**6)
    found = [areas(layer([shape], f"EPSG:{code}"), method).values[0] for method in ("plane", "survey", "ellipsoid")]
    assert found == pytest.approx([plane, uncut, geodesic], abs=0.05)


def test_web_mercator_is_not_measured_on_its_plane():
    square = in_crs(layer([box(39620000, 4400000, 39621000, 4401000)], "EPSG:4527"), 3857)
    assert [areas(square, method).values[0] for method in ("plane", "auto")] == pytest.approx(
        [1692223, 999642.7], abs=1
    )


def test_the_theoretical_area_of_a_sheet():
    west, north = 114 + 9 * 3.75 / 60, 40 - 14 * 2.5 / 60  # J50G015010
    sheet = box(west, north - 2.5 / 60, west + 3.75 / 60, north).segmentize(0.0005)
    assert areas(layer([sheet], 4490), "survey").values[0] == pytest.approx(24905495.14, abs=0.05)


@pytest.mark.parametrize("code", [4490, 3857])
def test_other_systems_go_through_each_shape_s_own_zone(code):
    parcels = layer([box(lon, 35, lon + 0.002, 35.002) for lon in (80, 115.499, 130)], 4490)
    assert areas(in_crs(parcels, code), "survey").values == pytest.approx(geodesic_areas(parcels), abs=0.05)
