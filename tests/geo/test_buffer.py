from math import pi

import numpy as np
import pytest
import shapely
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo.buffer import buffer
from tests.geo.layers import EAST, GEOD, NORTH, codes, column, geodesic_areas, in_crs, layer, refused

SQUARE = box(0, 0, 100, 100)
ROAD = "LINESTRING Z (0 0 1, 0 0 1, 1000 0 2)"
everywhere = pytest.mark.parametrize("crs", [4527, 4490, 3857, "+proj=tmerc +lon_0=117 +ellps=GRS80 +units=us-ft"])


def sizes(features, distances, **options):
    return geodesic_areas(buffer(features, distances, **options)[0])


@everywhere
@pytest.mark.parametrize(
    ("shape", "distances", "options", "expected"),
    [
        ("POINT (0 0)", [500], {"end": "flat"}, [pi * 500**2]),
        ("POINT (0 0)", [200, 100, 100], {}, [pi * 100**2, pi * (200**2 - 100**2)]),
        (ROAD, [50], {}, [100_000 + pi * 2500]),
        (ROAD, [50], {"end": "flat"}, [100_000]),
        (ROAD, [50], {"side": "left", "end": "flat"}, [50_000]),
        (ROAD, [50], {"side": "right"}, [50_000 + pi * 1250]),
        ("MULTILINESTRING ((0 0, 100 0), (0 500, 100 500))", [10], {"side": "left", "end": "flat"}, [2000]),
        (SQUARE, [10], {}, [14_000 + pi * 100]),
        (SQUARE, [10], {"side": "outside"}, [4000 + pi * 100]),
        (SQUARE, [-10], {}, [6400]),
        (SQUARE, [-10, -20, -60], {}, [3600, 2800]),
        (SQUARE, [-10, -20], {"side": "outside"}, [2800, 3600]),
    ],
)
def test_ground_areas(crs, shape, distances, options, expected):
    assert sizes(in_crs(layer([shape, None]), crs), distances, **options) == pytest.approx(expected, rel=0.001)


@everywhere
@pytest.mark.parametrize(("side", "low", "high"), [("left", 0, 50), ("right", -50, 0)])
def test_sides(crs, side, low, high):
    (shape,) = in_crs(buffer(in_crs(layer([ROAD]), crs), [50], side=side)[0], 4527).shapes
    assert shape.geom_type == "Polygon"
    assert shape.bounds == pytest.approx((EAST - 50, NORTH + low, EAST + 1050, NORTH + high), abs=0.05)


@pytest.mark.parametrize("metres", [1, 500_000])
def test_points_far_apart_each_get_a_true_circle(metres):
    centres = [(75, 39), (135, 48), (179.9999999, -60)]
    result, label = buffer(layer(shapely.points(centres), 4326), [metres])
    assert label == "椭球面距离"
    for centre, shape in zip(centres, result.shapes, strict=True):
        radii = [GEOD.inv(*centre, *corner)[2] for corner in shape.exterior.coords]
        assert radii == pytest.approx([metres] * len(radii), rel=4e-4)


def test_shapes_as_wide_as_the_country():
    line = shapely.LineString([(80, 40), (130, 40)])
    length = GEOD.geometry_length(line.segmentize(0.01))
    assert sizes(layer([line], 4490), [5000]) == pytest.approx([length * 10_000 + pi * 5000**2], rel=0.001)
    south = buffer(layer([box(80, 20, 130, 45)], 4490), [-10_000])[0].shapes[0].bounds[1]
    assert GEOD.inv(100, 20, 100, south)[2] == pytest.approx(10_000, rel=0.001)


def test_fields_and_vanished_rows():
    parcels = layer([box(0, 0, 5, 5), SQUARE, None], 名=["a", "b", "c"], buff_dist=[1, 1, 1], 面积=[25, 10000, 0])
    with collect_warnings() as warnings:
        result, label = buffer(parcels, [-10])
    assert result.table.to_dict("records") == [{"名": "b", "面积": 10000, "BUFF_DIST": -10, "ORIG_FID": 2}]
    assert (label, codes(warnings)) == ("平面距离", ["no_buffer", "stale_measure"])
    assert "1、3" in warnings[0]["message"]


def test_dissolved_rings_do_not_overlap():
    wells = layer(["POINT (0 0)", "POINT (150 0)", "POINT (0 0)"], 村=["a", "a", None])
    result, _ = buffer(wells, [100, 200], by=["村"])
    assert (column(result, "村"), column(result, "BUFF_DIST")) == (["a", "a", None, None], [100, 200, 100, 200])
    lens = 2 * 100**2 * np.arccos(0.75) - 75 * np.sqrt(200**2 - 150**2)
    assert result.shapes[0].area == pytest.approx(2 * pi * 100**2 - lens, rel=0.001)
    assert (result.shapes[0] & result.shapes[1]).area == 0
    assert buffer(wells, [100], dissolve=True)[0].table.shape == (1, 0)


def test_a_dissolved_outside_buffer_covers_no_neighbour():
    pair = layer([SQUARE, box(100, 0, 200, 100)])
    assert sizes(pair, [10], side="outside", dissolve=True) == pytest.approx([6000 + pi * 100], rel=0.001)


@pytest.mark.parametrize("crs", [4527, 4490])
@pytest.mark.parametrize("options", [{}, {"dissolve": True}, {"side": "left"}])
@pytest.mark.parametrize("shapes", [[], [None, "LINESTRING EMPTY"]])
def test_nothing_to_buffer(crs, options, shapes):
    result, _ = buffer(layer(shapes, crs, kind="line"), [10, 20], **options)
    assert (len(result), result.geometry) == (0, "polygon")


@pytest.mark.parametrize(
    ("code", "distances", "side"),
    [
        ("bad_argument", [0], "full"),
        ("bad_argument", [], "full"),
        ("bad_argument", [-5], "full"),
        ("bad_argument", [5], "left"),
        ("bad_argument", [5], "outside"),
        ("too_large", [1e9], "full"),
    ],
)
def test_refusals(code, distances, side):
    with refused(code):
        buffer(layer(["POINT (0 0)"]), distances, side=side)
