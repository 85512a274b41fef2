"""Simplifying, smoothing, aggregating and eliminating."""

import numpy as np
import pytest
import shapely
from pytest import approx
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo import aggregating
from fishbone.geo.reshaping import reshape_edges, simplified, smoothed
from tests.geo.layers import codes, column, in_crs, layer

SYSTEMS = pytest.mark.parametrize("crs", [4527, 4490, 3857])
METHODS = pytest.mark.parametrize("method", [simplified, smoothed])


def reshaped(features, metres, method, crs=4527):
    shapes = reshape_edges(in_crs(features, crs), metres, method)[0]
    return in_crs(features.build("", {}, shapes, features.geometry, crs), 4527).shapes


@SYSTEMS
def test_a_bend_goes_only_within_the_ground_distance(crs):
    roads = layer(["LINESTRING (0 0, 50 4.9, 100 0)", "LINESTRING (0 20, 50 25.1, 100 20)", None])
    assert shapely.get_num_coordinates(reshaped(roads, 5, simplified, crs)).tolist() == [2, 3, 0]


@SYSTEMS
def test_a_rounded_square_loses_a_third_of_each_corner_triangle(crs):
    # Legs of 10 m: a parabola leaves 2/3 of the 50 m² triangle, and four chords leave 15/16 of that.
    (rounded,) = reshaped(layer([box(0, 0, 100, 100)]), 5, smoothed, crs)
    assert rounded.area == approx(10_000 - 4 * 50 * (1 - 2 / 3 * 15 / 16), abs=0.01)


@METHODS
def test_neighbours_with_different_vertices_stay_joined(method):
    west = "POLYGON ((0 0, 100 0, 102 50, 100 100, 0 100, 0 0))"
    east = ["POLYGON ((100 0, 200 0, 200 25, 101 25, 100 0))"]
    east.append("POLYGON ((101 25, 200 25, 200 100, 100 100, 102.0003 50, 101 25))")
    made = reshaped(layer([west, *east]), 3, method)
    assert shapely.coverage_is_valid(made) and shapely.get_num_interior_rings(shapely.union_all(made)) == 0


@METHODS
@pytest.mark.parametrize("metres", [2, 500])
@pytest.mark.parametrize("seed", range(2))
def test_a_wiggly_coverage_stays_one_and_moves_no_farther_than_allowed(method, metres, seed):
    random = np.random.default_rng(seed)
    rings = shapely.boundary(shapely.buffer(shapely.points(random.uniform(0, 200, (12, 2))), random.uniform(2, 70, 12)))
    rough = shapely.transform(rings, lambda points: points + np.sin(points[:, ::-1] / 4))
    plots = layer(shapely.get_parts(shapely.polygonize([shapely.union_all(rough, grid_size=0.01)])))
    made = reshaped(plots, metres, method)
    assert shapely.is_valid(made).all() and (shapely.area(made) > 0).all() and shapely.coverage_is_valid(made)
    assert shapely.hausdorff_distance(shapely.boundary(made), shapely.boundary(plots.shapes)).max() <= metres + 0.002
    assert (shapely.touches(made[:, None], made) == shapely.touches(plots.shapes[:, None], plots.shapes)).all()
    assert not shapely.equals(made, plots.shapes).all()


def test_an_edge_does_not_pass_over_an_island():
    bay = "POLYGON ((0 0, 100 0, 100 100, 50 91, 0 100, 0 0))"
    assert reshaped(layer([bay]), 10, simplified)[0].area == 10_000
    mainland, island = reshaped(layer([bay, box(49, 95, 51, 97)]), 10, simplified)
    assert mainland.area == 9550 and not mainland.intersects(island)


@METHODS
def test_heights_and_junctions_of_lines_stay(method):
    roads = layer(["LINESTRING Z (0 0 5, 50 1 5, 100 0 5)", "LINESTRING Z (50 1 5, 51 50 5, 50 90 5)"])
    main, side = reshaped(roads, 5, method)
    assert main.touches(side) and set(shapely.get_coordinates([main, side], include_z=True)[:, 2]) == {5}


@SYSTEMS
def test_near_polygons_are_joined_across_the_gap(crs):
    houses = in_crs(layer([box(0, 0, 10, 10), box(14.9, 0, 25, 10), box(30.1, 0, 40, 10)]), crs)
    made, lost = aggregating.aggregate(houses, 5, 0, ())
    assert (column(made, "COUNT"), lost) == ([2, 1], [])
    assert shapely.area(in_crs(made, 4527).shapes) == approx([250, 99], abs=0.05)


@SYSTEMS
def test_a_sliver_joins_the_neighbour_with_the_longest_edge(crs):
    # In degrees the 10 m edge would seem longer than the 11 m one.
    plots = [box(0, 0, 10, 11), box(0, 11, 10, 500), box(10, 0, 40, 11), box(-4, 0, 0, 5), box(90, 0, 91, 1)]
    with collect_warnings() as warnings:
        made, lost = aggregating.eliminate(in_crs(layer(plots, 名称=list("甲乙丙丁戊")), crs), 200, ())
    assert lost == [{"id": 1, "area": 110, "into": 3}, {"id": 4, "area": 20, "into": 3}]
    assert column(made, "名称") == list("乙丙戊") and codes(warnings) == ["not_eliminated"]
    assert shapely.area(in_crs(made, 4527).shapes) == approx([4890, 460, 1], abs=0.01)


def test_nothing_merges_across_groups_or_at_a_corner():
    plots = layer(
        [box(0, 0, 10, 11), box(0, 11, 10, 500), box(10, 0, 40, 11), box(40, 11, 41, 12)], 村=list("甲甲乙乙")
    )
    assert aggregating.eliminate(plots, 200, ["村"])[1] == [{"id": 1, "area": 110, "into": 2}]
    assert column(aggregating.aggregate(plots, 1, 0, ["村"])[0], "村") == ["甲", "乙"]
