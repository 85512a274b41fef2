"""Each silent raster error: a trap whose answer is known by arithmetic, and a clean twin that passes unremarked."""

import math

import numpy as np
import pytest
import rasterio
from pytest import approx
from rasterio import Affine

from tests.rasters import cells_of, plane, write_raster
from tests.support import X, Y, box, codes, done, point, read, refused, write

A, E2 = 6378137, 0.00669438  # the ellipsoid of CGCS2000 and, to this precision, of WGS 84


@pytest.fixture
def run(session, tmp_path):
    """run("slope", cells, {how it is stored}, other arguments) gives the result."""

    def on(tool, cells, stored=None, **args):
        raster = write_raster(tmp_path, "a.tif", cells, **(stored or {}))
        return done(session, tool, **{"rasters" if tool == "raster_calculator" else "raster": raster}, **args)

    return on


def metres_per_degree(latitude):
    """East and north."""
    w = math.sqrt(1 - E2 * math.sin(math.radians(latitude)) ** 2)
    return math.radians(A / w) * math.cos(math.radians(latitude)), math.radians(A * (1 - E2) / w**3)


@pytest.mark.parametrize(
    ("gap", "nodata", "warned"),
    [(-9999, -9999, False), (np.nan, None, False), (-9999, None, True), (-32768, -9999, True), (-3.4e38, None, True)],
)
def test_nodata_is_not_counted_declared_or_not(run, gap, nodata, warned):
    result = run("raster_statistics", [[10, 20], [60, gap]], {"nodata": nodata})
    assert [result.data[key] for key in ("count", "mean", "min", "area")] == [3, 30, 10, 300]
    assert codes(result) == ["undeclared_nodata"] * warned


@pytest.mark.parametrize("gap", [-999, 32767, 65535, 1e20, 9.96921e36])
def test_other_usual_fills_are_left_out(run, gap):
    result = run("raster_statistics", [[10, 20], [60, gap]])
    assert (result.data["mean"], codes(result)) == (30, ["undeclared_nodata"])


@pytest.mark.parametrize(
    ("cells", "warned"),
    [
        ([[1, 2, 255]], True),
        ([[0, 0, 255]], False),
        ([[1, 200, 255]], False),
        ([[10, 20, 9999]], True),
        ([[0, *range(300, 310)]], True),
        ([[0, 60, 70, 80]], False),
    ],
)
def test_what_may_be_a_fill_is_counted_and_pointed_out(run, cells, warned):
    result = run("raster_statistics", cells)
    assert (result.data["mean"], codes(result)) == (approx(np.mean(cells)), ["undeclared_nodata"] * warned)


def test_tags_from_netcdf_give_the_scale_the_fill_and_the_unit(session, tmp_path):
    write_raster(tmp_path, "a.tif", np.vstack([plane(100), [[7] * 5]]), dtype="int16")
    with rasterio.open(tmp_path / "a.tif", "r+") as file:
        file.update_tags(1, scale_factor="0.1", _FillValue="7", units="feet")
    assert done(session, "raster_statistics", raster="a.tif").data["mean"] == approx(30)
    assert done(session, "slope", raster="a.tif", unit="percent").data["mean"] == approx(30.48)


@pytest.mark.parametrize(("fourth", "bands", "count"), [([200, 180, 0], 4, 3), ([255, 255, 0], 3, 2)])
def test_near_infrared_that_is_marked_as_alpha_is_kept(run, session, fourth, bands, count):
    copy = run("project_raster", [[[9] * 3]] * 3 + [[fourth]], {"dtype": "uint8"}, cell_size=10).outputs[0]["path"]
    data = done(session, "raster_statistics", raster=copy).data
    assert (data["bands"], data["count"]) == (bands, count)


def test_a_plain_in_whole_metres_is_blended_on_request(run, tmp_path):
    result = run("project_raster", plane(1, shape=(4, 20), base=0), {"dtype": "int16"}, cell_size=20, resampling="平均")
    assert (cells_of(tmp_path, result)[0, :2].tolist(), codes(result)) == ([0.5, 2.5], [])


def test_a_true_value_that_looks_like_a_fill_is_kept(run):
    result = run("raster_statistics", [[-9998, -9999], [-10000, -10001]])
    assert (result.data["mean"], codes(result)) == (-9999.5, [])


@pytest.mark.parametrize(("base", "rim", "warned"), [(300, 0, True), (300, 32767, True), (1, 0, False)])
def test_a_doubtful_fill_is_pointed_out(run, base, rim, warned):
    result = run("slope", np.pad(plane(1, base=base), 1, constant_values=rim))
    assert codes(result) == ["undeclared_nodata"] * warned


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(("asked", "warned"), [("bilinear", True), ("average", True), (None, False)])
def test_classes_are_never_blended(run, tmp_path, dtype, asked, warned):
    result = run("project_raster", np.tile([1, 9], (6, 3)), {"dtype": dtype}, cell_size=4, resampling=asked)
    assert set(cells_of(tmp_path, result).ravel()) == {1, 9}
    assert codes(result) == ["classes_not_blended"] * warned


def test_a_measure_is_blended(run, tmp_path):
    result = run("project_raster", plane(1, base=0.5), cell_size=5)
    assert (cells_of(tmp_path, result)[4, 1:4].tolist(), codes(result)) == ([0.75, 1.25, 1.75], [])


def test_directions_are_never_blended(run, session, tmp_path):
    ridge = plane(0, -20, (6, 6)) + np.array([0, 1, 2, 2, 1, 0])  # faces just west of north, then just east
    aspect = run("aspect", ridge).outputs[0]["path"]
    result = done(session, "project_raster", raster=aspect, cell_size=3, resampling="bilinear")
    assert np.nanmin(np.abs(cells_of(tmp_path, result) - 180)) > 170 and codes(result) == ["classes_not_blended"]


@pytest.mark.parametrize(("scale", "offset", "mean"), [(0.02, -273.15, 26.85), (1, 0, 15000)])
def test_stored_values_become_physical_ones(run, scale, offset, mean):
    stored = {"dtype": "uint16", "nodata": 0, "scales": [scale], "offsets": [offset]}
    result = run("raster_statistics", [[14000, 16000, 0]], stored)
    assert result.data["mean"] == approx(mean) and codes(result) == ["scaled_values"] * (scale != 1)


@pytest.mark.parametrize(
    ("shift", "warned"), [(0, []), (20, ["extents_differ"]), (5, ["extents_differ", "grids_differ"])]
)
def test_grids_are_matched_by_place_not_by_index(session, tmp_path, shift, warned):
    """Both rasters hold a tenth of each centre's easting, so they do not differ anywhere."""
    write_raster(tmp_path, "a.tif", plane(1, shape=(4, 8), base=0.25))
    write_raster(tmp_path, "b.tif", plane(1, shape=(4, 8), base=0.25 + shift / 10), corner=(X + shift, Y + 40))
    result = done(session, "raster_calculator", rasters="a,b", expression="a - b")
    cells = cells_of(tmp_path, result)
    assert cells[:, 2:] == approx(0) and np.isnan(cells[:, : shift // 10]).all() and codes(result) == warned


@pytest.mark.parametrize(
    ("cells", "transform"),
    [
        (plane(0, 20), Affine(10, 0, X, 0, -20, Y + 100)),
        (plane(0, 20)[::-1], Affine(10, 0, X, 0, 20, Y)),
        (plane(0, 20).copy(), Affine(-10, 0, X + 50, 0, -20, Y + 100)),
    ],
    ids=["oblong", "south up", "east first"],
)
def test_cells_may_be_oblong_and_stored_in_any_direction(run, session, tmp_path, cells, transform):
    slope, aspect = (run(tool, cells, {"transform": transform}) for tool in ("slope", "aspect"))
    assert (slope.data["mean"], aspect.data["mean"], codes(slope)) == (approx(45), approx(180), [])
    assert done(session, "raster_statistics", raster="a").data["max_at"] == [X + 5, Y + 90]  # a centre, not a corner
    sampled = done(
        session, "zonal_statistics", layer=write(tmp_path, "p.shp", [point(1, 19), point(1, 21)]), raster="a"
    )
    assert [row["RASTERVALU"] for row in sampled.rows] == [100, 120]


@pytest.mark.parametrize("crs", [4490, 3857])
def test_cells_in_degrees_or_web_mercator_are_measured_on_the_ground(run, crs):
    east, north = metres_per_degree(50)
    size, middle = 0.001, (120, 50)
    dx, dy = east * size, north * size
    if crs == 3857:
        size, middle = 100, (A * math.radians(120), A * math.log(math.tan(math.radians(45 + 50 / 2))))
        dx, dy = east * math.degrees(size / A), north * math.degrees(size / A) * math.cos(math.radians(50))
    stored = {"crs": crs, "size": size, "corner": (middle[0], middle[1] + 1.5 * size)}
    heights = plane(0.6 * dx, 0.8 * dy, (3, 3))
    slope = run("slope", heights, stored)
    assert slope.data["mean"] == approx(45, abs=1e-4) and "椭球面" in slope.message and codes(slope) == []
    assert run("raster_statistics", heights, stored).data["area"] == approx(9 * dx * dy, rel=1e-6)


def test_a_global_grid_has_the_area_of_the_earth(run):
    result = run("raster_statistics", np.ones((180, 360)), {"crs": 4326, "size": 1, "corner": (-180, 90)}, unit="km2")
    assert result.data["area"] == approx(510_065_622, rel=1e-4)


def test_a_tilted_grid_or_a_false_label_is_refused(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1), transform=Affine(10, 1, X, 1, -10, Y))
    assert "倾斜" in refused(session, tmp_path, "unsupported", "slope", raster="a")
    write_raster(tmp_path, "a.tif", plane(1), crs=4490)
    refused(session, tmp_path, "suspect_crs", "slope", raster="a")


@pytest.mark.parametrize(
    ("rise", "stored", "z_factor", "warned"),
    [
        (10, {"units": ["m"]}, None, False),
        (10 / 0.3048, {"units": ["ft"]}, None, True),
        (1000, {"units": ["cm"]}, 1, True),
        (1000, {}, 0.01, False),
        (10 / 0.3048006, {"crs": "EPSG:4547+6360"}, None, True),  # heights in US feet
        (3.048006, {"crs": 2263, "corner": (1e6, 2e5), "units": ["metre"]}, None, False),  # a plane in US feet
    ],
)
def test_heights_and_distances_are_brought_to_one_unit(run, rise, stored, z_factor, warned):
    result = run("slope", plane(rise), stored, z_factor=z_factor)
    assert result.data["mean"] == approx(45, abs=1e-3) and codes(result) == ["height_unit"] * warned


def test_degrees_are_not_converted_twice(run):
    stored = {"crs": 4490, "size": 0.001, "corner": (120, 30.0025)}
    result = run("slope", plane(metres_per_degree(30)[0] / 1000), stored, z_factor=0.00001036)
    assert result.data["mean"] == approx(45, abs=1e-3) and codes(result) == ["z_factor_ignored"]


@pytest.mark.parametrize(
    ("dtype", "cells", "expression", "expected"),
    [
        ("uint8", [200, 100], "a + a", [400, 200]),
        ("uint8", [200, 100], "a - 150", [50, -50]),
        ("uint8", [200, 100], "a + 55", [255, 155]),  # and 255 must not become NoData
        ("uint8", [5, 1], "a / 2", [2.5, 0.5]),
        ("int16", [30000, -30001], "a * a * 7", [6_300_000_000, 6_300_420_007]),
        ("uint8", [20, 10], "a + a", [40, 20]),
    ],
)
def test_integers_never_overflow(run, tmp_path, dtype, cells, expression, expected):
    result = run("raster_calculator", [cells], {"dtype": dtype}, expression=expression)
    assert (cells_of(tmp_path, result)[0].tolist(), codes(result)) == (expected, [])


def test_a_zone_s_sum_does_not_overflow(run, tmp_path):
    zone = write(tmp_path, "z.shp", [box(0, 0, 50, 50)])
    result = run("zonal_statistics", np.full((5, 5), 200), {"dtype": "uint8"}, layer=zone, statistics="sum")
    assert (read(tmp_path, result.outputs[0]["path"])["SUM"][0], codes(result)) == (5000, [])
