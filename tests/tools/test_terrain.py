import math

import numpy as np
import pytest
import shapely
from pytest import approx

from tests.rasters import cells_of, plane, write_raster
from tests.support import X, Y, codes, done, point, read, refused, write


def test_slope_leaves_out_the_rim_and_the_neighbours_of_a_gap(session, tmp_path):
    heights = plane(3, 4, (7, 7))
    heights[2, 2] = -1
    write_raster(tmp_path, "a.tif", heights, nodata=-1)
    expected = np.pad(np.full((5, 5), 50.0), 1, constant_values=np.nan)
    expected[1:4, 1:4] = np.nan
    np.testing.assert_allclose(cells_of(tmp_path, done(session, "slope", raster="a", unit="百分比")), expected)
    assert done(session, "slope", raster="a").data["max"] == approx(math.degrees(math.atan(0.5)))


@pytest.mark.parametrize(("east", "north", "faces"), [(0, -1, 0), (-1, 0, 90), (1, 1, 225), (1, 0, 270), (0, 0, -1)])
def test_aspect_is_the_way_downhill(session, tmp_path, east, north, faces):
    assert done(session, "aspect", raster=write_raster(tmp_path, "a.tif", plane(east, north))).data["mean"] == faces


@pytest.mark.parametrize(("east", "light"), [(10, 255), (0, round(1 + 254 * math.sqrt(0.5))), (-20, 1)])
def test_a_slope_that_faces_the_sun_is_brightest(session, tmp_path, east, light):
    result = done(session, "hillshade", raster=write_raster(tmp_path, "a.tif", plane(east)), azimuth=270)
    assert (result.data["min"], result.data["max"]) == (light, light)


def test_contours_of_a_cone_are_circles(session, tmp_path):
    rows, columns = np.indices((41, 41))
    write_raster(tmp_path, "a.tif", np.maximum(100 - 5 * np.hypot(rows - 20, columns - 20), 5))
    lines = read(tmp_path, done(session, "contour", raster="a", interval="25米").outputs[0]["path"])
    assert lines["Contour"].tolist() == [25, 50, 75] and lines.crs.to_epsg() == 4547  # the peak alone is no line
    assert lines.length.tolist() == approx([2 * math.pi * radius for radius in (150, 100, 50)], rel=0.005)
    assert shapely.get_coordinates(lines.centroid) == approx(np.array([[X + 205, Y + 205]] * 3), abs=1e-3)


def test_contours_in_a_drawing_lie_at_their_heights(session, tmp_path):
    done(session, "contour", raster=write_raster(tmp_path, "a.tif", plane(1)), interval=3, output="线.dxf")
    assert set(shapely.get_coordinates(read(tmp_path, "线.dxf").geometry, include_z=True)[:, 2]) == {102}


def test_too_many_contours_are_refused_and_none_are_reported(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1, base=101))
    refused(session, tmp_path, "too_large", "contour", raster="a", interval="0.0001")
    refused(session, tmp_path, "bad_argument", "contour", raster="a", interval=0)
    assert codes(done(session, "contour", raster="a", interval=50)) == ["empty_result"]


def test_a_wall_hides_the_ground_as_far_as_similar_triangles_say(session, tmp_path):
    """From 10 m up, a wall 4.9 m high and 100 m away hides the ground out to 100 × 10 / 5.1 = 196 m."""
    heights = np.full((5, 30), 100.0)
    heights[:, 10] += 4.9
    write_raster(tmp_path, "a.tif", heights)
    write(tmp_path, "p.shp", [point(5, 25), point(-500, 0)])
    result = done(session, "viewshed", raster="a", layer="p", height="10米")
    assert (cells_of(tmp_path, result) == [1] * 11 + [0] * 9 + [1] * 10).all()
    assert result.data["visible_area"] == 21 * 5 * 100 and codes(result) == ["outside_raster"]
    assert done(session, "viewshed", raster="a", layer="p", height=10, target_height=5).data["min"] == 1
    assert done(session, "viewshed", raster="a", layer="p", distance=10).data["count"] == 4


def test_the_horizon_of_a_plain_is_where_the_earth_curves_away(session, tmp_path):
    write_raster(tmp_path, "a.tif", np.full((1, 100), 100), size=100)
    result = done(session, "viewshed", raster="a", layer=write(tmp_path, "p.shp", [point(50, 50)]), height=2)
    assert cells_of(tmp_path, result).sum() * 100 == approx(math.sqrt(2 * 6_371_000 * 2 / 0.87), abs=150)
