import pytest
from shapely import Polygon, box

from fishbone.geo.measure import areas
from tests.geo.layers import geodesic_areas, in_crs, layer

PARCEL = box(39448000, 4418000, 39448100, 4418060)


@pytest.mark.parametrize(
    ("shape", "code", "expected"),
    [
        (PARCEL, 4527, 5999.60),
        (PARCEL - box(39448040, 4418020, 39448060, 4418040), 4527, 5599.63),
        (box(39500000, 4400000, 39501000, 4401000), 4527, 999999.99),
        (box(39620000, 4400000, 39621000, 4401000), 4527, 999642.70),
        # Without the 70 m rule this triangle comes out 1032 m² smaller.
        (Polygon([(38640000, 2560000), (38643000, 2564000), (38645000, 2559000)]), 4526, 11494220.84),
    ],
)
def test_survey_areas(shape, code, expected):
    one_way, other_way = areas(layer([shape, shape.reverse()], f"EPSG:{code}"), "survey").values
    assert one_way == other_way == round(one_way, 2) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("code", [4490, 3857])
def test_other_systems_go_through_each_shape_s_own_zone(code):
    parcels = layer([box(lon, 35, lon + 0.002, 35.002) for lon in (80, 115.499, 130)], 4490)
    assert areas(in_crs(parcels, code), "survey").values == pytest.approx(geodesic_areas(parcels), abs=0.05)
