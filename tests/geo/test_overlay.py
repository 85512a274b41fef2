from dataclasses import replace

import geopandas
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo.fields import Field
from fishbone.geo.measure import areas, lengths
from fishbone.geo.overlay import clip, intersect
from tests.geo.layers import codes, column, in_crs, layer, read, refused

corner, side = st.integers(0, 12), st.integers(1, 8)
boxes = st.lists(
    st.builds(lambda x, y, w, h: box(x, y, x + w, y + h), corner, corner, side, side), min_size=1, max_size=5
)


@given(boxes, boxes)
def test_against_geopandas(ours, theirs):
    a, b = (geopandas.GeoDataFrame({"n": range(1, len(each) + 1)}, geometry=each) for each in (ours, theirs))
    expected = geopandas.clip(a, b).sort_index().loc[lambda frame: frame.area > 0]
    clipped = clip(layer(ours), layer(theirs))
    assert (list(clipped.table.index), list(shapely.area(clipped.shapes))) == (list(expected["n"]), list(expected.area))
    pieces = geopandas.overlay(a, b, keep_geom_type=False).loc[lambda frame: frame.area > 0]
    result = intersect([layer(ours, name="a"), layer(theirs, name="b")])
    found = zip(result.table["FID_a"], result.table["FID_b"], shapely.area(result.shapes), strict=True)
    assert list(found) == sorted(zip(pieces["n_1"], pieces["n_2"], pieces.area, strict=True))
    assert {shape.geom_type for shape in (*clipped.shapes, *result.shapes)} <= {"Polygon", "MultiPolygon"}


def test_land_use_change(real):
    folder = real("landuse")
    old, new, zone = (read(folder / f"{name}.shp") for name in ("2015", "2018", "restrictedArea"))
    change = intersect([old, new])
    assert list(change.table) == ["FID_2015", "DLMC", "FID_2018", "DLMC_1"]
    sums = change.table.assign(area=areas(change).values).groupby(["DLMC", "DLMC_1"])["area"].sum()
    assert (sums.sum(), sums["farmland", "water"]) == pytest.approx((2_817_745, 78_057), rel=1e-4)
    assert areas(clip(new, zone)).values.sum() == pytest.approx(326_875, rel=1e-4)


def test_roads_by_district_in_another_system(real):
    folder = real("nanjing")
    with collect_warnings() as warnings:
        roads = intersect([in_crs(read(folder / "行政区划.shp"), 4528), read(folder / "国道_polyline.shp")])
    assert (roads.geometry, roads.crs.to_epsg(), "crs_differs" in codes(warnings)) == ("line", 4528, True)
    km = lengths(roads, "ellipsoid").values / 1000
    assert (round(km.sum(), 2), round(km[roads.table["NAME"] == "江宁区"].sum(), 2)) == (252.52, 76.72)


def test_stored_measures():
    parcels = layer([box(0, 0, 10, 10), box(50, 0, 60, 10)], TBMJ=[100.0, 100.0], SUBAREA_NO=[1, 2])
    parcels = parcels.with_column(Field("Shape_Area", "DOUBLE", editable=False), [100, 100])
    for run in (clip, lambda a, b: intersect([a, b], attributes="no_fid")):
        with collect_warnings() as warnings:
            assert list(run(parcels, layer([box(0, 0, 20, 20)])).table) == ["TBMJ", "SUBAREA_NO"]
            assert warnings == []
            run(parcels, layer([box(0, 0, 5, 20)]))
        assert codes(warnings) == ["stale_measure"]
        assert "字段 TBMJ 仍" in warnings[0]["message"]


def test_slivers_go_but_small_parcels_stay():
    parcels = layer([box(9.9999, 0, 20, 10), box(1, 1, 1.0005, 1.0005), box(9.99, 0, 20, 10)])
    assert list(clip(parcels, layer([box(0, 0, 10, 10)])).table.index) == [2, 3]


def test_heights_come_from_the_layer_that_is_cut():
    zone = layer([shapely.force_3d(box(0, -5, 5, 5), 99), shapely.force_3d(box(5, -5, 8, 5), 99)])
    (line,) = clip(layer(["LINESTRING Z (-2 0 0, 18 0 20)"]), zone).shapes
    assert [z for *_, z in line.coords] == [2, 10]
    assert not shapely.has_z(intersect([zone, layer(["LINESTRING (-2 0, 18 0)"])]).shapes).any()


def test_points_and_mixed_layers():
    zone = layer([box(0, 0, 10, 10), box(0, 0, 5, 5)])
    assert list(clip(layer(["POINT (1 1)", "POINT (10 5)", "POINT (11 5)", None]), zone).table.index) == [1, 2]
    mixed = layer(["GEOMETRYCOLLECTION (POINT (1 1), LINESTRING (5 8, 15 8))", box(8, 8, 12, 12)], kind="mixed")
    both, square = clip(mixed, zone).shapes
    assert (len(both.geoms), both.length, square.area) == (2, 5, 4)


def test_three_layers_and_their_fields():
    layers = [layer([box(x, 0, 10, 10)], name="地 块", NAME=[x], name_1=[x]) for x in (0, 2)]
    layers.append(layer(["POLYGON ((0 0, 10 10, 10 0, 0 10, 0 0))"], name="c"))
    result = intersect(layers)
    assert list(result.table) == ["FID_地_块", "NAME", "name_1", "FID_地_块_1", "NAME_2", "name_1_1", "FID_c"]
    assert (column(result, "NAME_2"), result.shapes[0].area) == ([2], 25 + 9)
    assert list(intersect(layers, attributes="only_fid").table) == ["FID_地_块", "FID_地_块_1", "FID_c"]


def test_shared_edges_and_crossings():
    left, right = layer([box(0, 0, 10, 10)]), layer([box(10, 5, 20, 20)])
    with collect_warnings() as warnings:
        assert len(intersect([left, right])) == 0
    assert codes(warnings) == ["only_touching"]
    assert intersect([left, right], geometry="line").shapes[0].length == 5
    crossings = intersect([layer(["LINESTRING (-5 1, 15 1)"]), left], geometry="point")
    assert (crossings.geometry, len(crossings.shapes[0].geoms)) == ("multipoint", 2)


@pytest.mark.parametrize("shapes", [[], [None, "POLYGON EMPTY"], [box(50, 50, 60, 60)]])
def test_nothing_in_common(shapes):
    some, none = layer([box(0, 0, 1, 1)], a=[1]), layer(shapes, kind="polygon")
    for pair in ((some, none), (none, some)):
        assert len(clip(*pair)) == len(intersect(pair)) == len(intersect(pair, geometry="line")) == 0


def test_refusals():
    square, point = layer([box(0, 0, 1, 1)]), layer(["POINT (0 0)"])
    with refused("bad_argument", "写反"):
        clip(square, point)
    with refused("bad_argument"):
        intersect([square])
    with refused("bad_argument"):
        intersect([square, point], geometry="line")
    with refused("bad_argument", "没有图形"):
        clip(replace(square, geometry="none"), square)
