"""Fishnets and Thiessen polygons."""

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo.tiling import fishnet, thiessen
from tests.geo.layers import EAST, NORTH, codes, column, geodesic_areas, in_crs, layer, refused

SYSTEMS = pytest.mark.parametrize("crs", [4527, 4490, 3857])


@SYSTEMS
def test_cells_have_their_size_on_the_ground_and_cover_the_layer(crs):
    extent = in_crs(layer([box(0, 0, 950, 290)]), crs)
    grid = fishnet(extent, [200, 100])
    assert (grid.columns, grid.rows) == (5, 3) and geodesic_areas(grid.cells) == approx([20_000] * 15, rel=1e-6)
    assert shapely.union_all(grid.cells.shapes).intersection(extent.shapes[0]).area == approx(
        extent.shapes[0].area, 1e-4
    )
    assert shapely.coverage_is_valid(grid.cells.shapes)


def test_cells_are_numbered_from_the_north_west_and_may_be_only_those_in_use():
    corner = layer([box(0, 0, 200, 200) - box(100, 100, 200, 200)])
    cells = fishnet(corner, [100], touching=True).cells
    assert cells.table.to_numpy().tolist() == [[1, 1, 1], [3, 2, 1], [4, 2, 2]]
    assert cells.shapes[0].bounds == (EAST, NORTH + 100, EAST + 100, NORTH + 200)
    assert fishnet(corner, []).width == 20


@pytest.mark.parametrize(
    ("size", "code"),
    [
        ([0.5], "too_large"),
        ([1e-300], "too_large"),
        ([1e9], "too_large"),
        ([0], "bad_argument"),
        ([-5], "bad_argument"),
    ],
)
def test_absurd_cells_are_refused(size, code):
    with refused(code):
        fishnet(layer([box(0, 0, 100_000, 100_000)]), size)


@SYSTEMS
def test_every_place_goes_to_the_point_that_is_nearest_on_the_ground(crs):
    random = np.random.default_rng(1)
    sites, probes = layer(shapely.points(random.uniform(0, 1000, (30, 2)))), random.uniform(100, 900, (300, 2))
    cells = in_crs(thiessen(in_crs(sites, crs))[0], 4527).shapes
    probes = layer(shapely.points(probes)).shapes
    assert shapely.contains(cells[shapely.distance(probes[:, None], sites.shapes).argmin(axis=1)], probes).all()


@SYSTEMS
def test_a_regular_grid_of_points_gives_equal_squares(crs):
    sites = layer([shapely.Point(x, y) for x in range(50, 500, 100) for y in range(50, 500, 100)])
    cells = thiessen(in_crs(sites, crs), layer([box(0, 0, 500, 500)]))[0]
    assert shapely.is_valid(cells.shapes).all() and geodesic_areas(cells) == approx([10_000] * 25, rel=1e-5)


def test_points_in_a_row_and_at_one_place():
    sites = layer(["POINT (0 0)", "POINT (100 0)", "POINT (0 0)", None, "POINT (40 0)"], 名称=list("甲乙丙丁戊"))
    with collect_warnings() as warnings:
        made = thiessen(sites)[0]
    assert (column(made, "名称"), codes(warnings)) == (list("甲乙戊"), ["same_place"])
    assert shapely.area(made.shapes) == approx([30 * 20, 40 * 20, 50 * 20])
