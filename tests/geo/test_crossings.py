import numpy as np
import shapely
from pytest import approx

from fishbone.geo.crossings import split_at_crossings
from fishbone.geo.overlay import intersect
from tests.geo.layers import EAST, NORTH, column, layer


def test_lines_break_where_they_cross_or_are_touched_and_keep_their_fields():
    roads = ["LINESTRING (0 0, 30 0, 100 0)", "LINESTRING (30 -10, 30 20)", None, "LINESTRING (80 0.0005, 80 5)"]
    made = split_at_crossings(layer(roads, 名称=list("甲乙丙丁")))
    assert column(made, "名称") == list("甲甲甲乙乙丙丁")
    assert shapely.length(made.shapes) == approx([30, 50, 20, 10, 20, np.nan, 5], abs=0.001, nan_ok=True)
    assert shapely.get_num_coordinates(made.shapes).max() == 2


def test_a_doubled_stretch_breaks_only_at_its_ends_and_heights_run_on():
    made = split_at_crossings(
        layer(["LINESTRING Z (0 0 0, 50 0 5, 100 0 10)", "LINESTRING Z (20 0 7, 50 0 7, 70 0 7)"])
    )
    assert shapely.length(made.shapes) == approx([20, 50, 30, 50])
    assert shapely.get_coordinates(made.shapes[1], include_z=True)[:, 2] == approx([2, 5, 7])


def test_random_lines_break_as_geos_nodes_them():
    lines = shapely.linestrings(np.random.default_rng(3).random((12, 4, 2)) * 1000)
    made = split_at_crossings(layer(list(lines)))
    expected = shapely.length(shapely.get_parts(shapely.line_merge(shapely.union_all(lines))))
    assert np.sort(shapely.length(made.shapes)) == approx(np.sort(expected), abs=1e-5)


def test_one_layer_alone_gives_its_crossings_and_shared_edges_once():
    roads = layer(["LINESTRING (0 0, 10 0)", "LINESTRING (4 -1, 4 1)", "LINESTRING (0 5, 9 5)"], 名称=list("甲乙丙"))
    made = intersect([roads], geometry="point")
    assert (column(made, "名称"), column(made, "名称_1")) == (["甲"], ["乙"])
    assert shapely.get_coordinates(made.shapes).tolist() == [[EAST + 4, NORTH]]
    edges = intersect([layer([shapely.box(0, 0, 10, 10), shapely.box(10, 3, 20, 20)])], geometry="line")
    assert shapely.length(edges.shapes) == approx([7])
