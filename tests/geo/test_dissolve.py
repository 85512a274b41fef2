import geopandas
import pytest
import shapely
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo.dissolve import dissolve
from fishbone.geo.statistics import Statistic
from tests.geo.layers import codes, column, layer, read, refused

TOTAL = [Statistic("人", "sum")]
PARCELS = layer(
    [box(0, 0, 10, 10), box(10, 0, 20, 10), box(50, 0, 55, 10), box(0, 0, 1, 1), None],
    村=["a", "a", "a", None, "a"],
    人=[1, 2, 4, 8, 16],
)


def test_groups():
    result = dissolve(PARCELS, by=["村", "村"], statistics=[*TOTAL, Statistic("@area", "sum")])
    assert list(result.table) == ["村", "SUM_人", "SUM_area"]
    assert (column(result, "村"), column(result, "SUM_人")) == (["a", None], [23, 8])
    assert list(shapely.area(result.shapes)) == column(result, "SUM_area") == [250, 1]
    assert [len(shape.geoms) for shape in dissolve(PARCELS).shapes] == [2]


def test_totals_are_not_copied_onto_every_part():
    result = dissolve(PARCELS, by=["村"], statistics=TOTAL, multipart=False)
    found = {total: shape and shape.area for total, shape in zip(column(result, "SUM_人"), result.shapes, strict=True)}
    assert found == {3: 200, 4: 50, 8: 1, 16: None}


def test_a_row_in_two_pieces_is_reported():
    islands = layer([box(0, 0, 1, 1) | box(5, 0, 6, 1)], 人=[3])
    with collect_warnings() as warnings:
        assert column(dissolve(islands, statistics=TOTAL, multipart=False), "SUM_人") == [3, 3]
    assert codes(warnings) == ["counted_twice"]


def test_unsplit_joins_ends_only():
    lines = ["LINESTRING Z (0 0 1, 10 0 2)", "LINESTRING Z (20 0 3, 10 0 2)", "LINESTRING Z (5 -4 0, 5 4 0)"]
    result = dissolve(layer(lines, 人=[1, 2, 4]), statistics=TOTAL, unsplit=True)
    assert dict(zip(column(result, "SUM_人"), shapely.length(result.shapes), strict=True)) == {3: 20, 4: 8}
    assert shapely.has_z(result.shapes).all()
    with refused("bad_argument"):
        dissolve(PARCELS, unsplit=True)


def test_overlapping_lines_and_points_count_once():
    assert dissolve(layer(["LINESTRING (0 0, 10 0)", "LINESTRING (5 0, 15 0)"])).shapes[0].length == 15
    points = layer(["POINT (0 0)", "POINT (0 0)", "POINT (1 0)"], 人=[1, 2, 4])
    assert dissolve(points).geometry == "multipoint"
    assert column(dissolve(points, statistics=TOTAL, multipart=False), "SUM_人") == [3, 4]


def test_against_geopandas(real):
    path = real("landuse") / "2018.shp"
    expected, result = geopandas.read_file(path).dissolve("DLMC"), dissolve(read(path), by=["DLMC"])
    assert column(result, "DLMC") == list(expected.index)
    assert shapely.area(shapely.symmetric_difference(result.shapes, expected.geometry.to_numpy())).max() < 1e-3


@pytest.mark.parametrize("options", [{}, {"multipart": False}, {"unsplit": True}])
@pytest.mark.parametrize("count", [0, 2])
def test_no_shapes(options, count):
    result = dissolve(layer([None] * count, kind="line", 人=[1.0] * count), statistics=TOTAL, **options)
    assert column(result, "SUM_人") == ([2] if count else [])
