import numpy as np
import pytest
import shapely
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo.join import spatial_join
from fishbone.geo.statistics import Statistic
from tests.geo.layers import GEOD, codes, column, in_crs, layer, read, refused

ZONES = layer([box(0, 0, 10, 10), box(50, 0, 60, 10), box(10, 0, 20, 10), None], NAME=list("abcd"))
HOMES = layer(["POINT (5 5)", None, "POINT (10 5)", "POINT (23 5)"], name="户", name_=[1, 2, 3, 4], 人=[2, 9, 3, 4])
PEOPLE = [Statistic("人", "sum"), Statistic("人", "count")]


@pytest.mark.parametrize("crs", [4326, 3857])
def test_schools_near_national_roads(real, crs):
    folder = real("nanjing")
    schools, roads = in_crs(read(folder / "小学.shp"), crs), read(folder / "国道_polyline.shp")
    result, label = spatial_join(schools, roads, match="within_distance", distance=500, keep_all=False)
    assert (len(result), label) == (33, "椭球面距离")
    assert {"NAME", "NAME_1"} <= set(result.table)
    nearest = spatial_join(schools, roads, match="closest")[0].table["NEAR_DIST"]
    assert ((nearest <= 500).sum(), (abs(nearest - 500) < 2).sum()) == (33, 3)


@pytest.mark.parametrize("extent", [(118, 31, 119, 32), (75, 18, 135, 53), (-180, -85, 180, 85)])
def test_distances_agree_with_geographiclib(extent):
    ours, theirs = np.random.default_rng(1).uniform(extent[:2], extent[2:], (2, 60, 2))
    truth = np.array([[GEOD.inv(*a, *b)[2] for b in theirs] for a in ours])
    a, b = layer(shapely.points(ours), 4490), layer(shapely.points(theirs), 4490)
    assert column(spatial_join(a, b, match="closest")[0], "NEAR_DIST") == pytest.approx(truth.min(axis=1))
    limit = np.quantile(truth, 0.1)
    assert column(spatial_join(a, b, distance=limit)[0], "Join_Count") == list((truth <= limit).sum(axis=1))


def test_one_to_one():
    with collect_warnings() as warnings:
        result, label = spatial_join(ZONES, HOMES, fields=["人"], statistics=PEOPLE)
    assert {name: column(result, name) for name in result.table} == {
        "Join_Count": [2, 0, 1, 0],
        "TARGET_FID": [1, 2, 3, 4],
        "NAME": list("abcd"),
        "人": [2, None, 3, None],
        "SUM_人": [5, None, 3, None],
        "COUNT_人": [2, 0, 1, 0],
    }
    assert (label, codes(warnings), list(result.shapes)) == (
        "",
        ["counted_twice", "several_matches"],
        list(ZONES.shapes),
    )
    assert column(spatial_join(ZONES, HOMES, keep_all=False, statistics=PEOPLE)[0], "SUM_人") == [5, 3]


def test_one_to_many():
    result, _ = spatial_join(ZONES, HOMES, one_to_many=True, statistics=PEOPLE)
    assert column(result, "TARGET_FID") == [1, 1, 2, 3, 4]
    assert column(result, "JOIN_FID") == [1, 3, -1, 3, -1]
    assert column(result, "Join_Count") == [1, 1, 0, 1, 0]
    assert column(result, "SUM_人") == column(result, "人") == [2, 3, None, 3, None]


def test_closest_takes_the_first_of_equals_and_respects_a_limit():
    result, label = spatial_join(HOMES, ZONES, match="closest")
    assert (column(result, "NAME"), column(result, "NEAR_DIST")) == (["a", None, "a", "c"], [0, -1, 0, 3])
    assert label == "平面距离"
    for limit, last in ((3, 1), (2.99, 0)):
        for match in ("closest", "within_distance"):
            assert column(spatial_join(HOMES, ZONES, match=match, distance=limit)[0], "Join_Count")[-1] == last


def test_within_includes_the_edge_and_the_tolerance():
    parcels = layer([box(0, 0, 5, 5), box(5, 5, 10.0005, 8), box(5, 5, 10.01, 8), box(12, 2, 13, 3)])
    assert column(spatial_join(parcels, ZONES, match="within")[0], "NAME") == ["a", "a", None, "c"]
    assert column(spatial_join(ZONES, parcels, match="contains")[0], "Join_Count") == [2, 0, 1, 0]


def test_largest_overlap_adds_up_each_class():
    parcels = layer([box(0, 0, 10, 10), box(10, 0, 20, 10)])
    old = layer([box(0, 0, 3, 10), box(3, 0, 7, 10), box(7, 0, 10, 10)], 类=list("aba"), 号=[1, 2, 3])
    with collect_warnings() as warnings:
        result, _ = spatial_join(parcels, old, match="largest_overlap", fields=["类"])
    assert (column(result, "类"), column(result, "OVERLAP_PCT")) == (["a", None], [60, None])
    assert codes(warnings) == ["unmatched"]
    assert column(spatial_join(parcels, old, match="largest_overlap")[0], "号") == [2, None]


def test_land_classes_of_an_earlier_year(real):
    folder = real("landuse")
    table = spatial_join(read(folder / "2018.shp"), read(folder / "2015.shp"), match="largest_overlap")[0].table
    assert (len(table), (table["DLMC_1"].notna() & (table["DLMC"] != table["DLMC_1"])).sum()) == (120, 71)


@pytest.mark.parametrize("match", ["intersects", "within", "contains", "within_distance", "closest", "largest_overlap"])
@pytest.mark.parametrize("crs", [4527, 4490])
@pytest.mark.parametrize("shapes", [[], [None, "POLYGON EMPTY"]])
def test_nothing_to_join(match, crs, shapes):
    some, none = in_crs(ZONES, crs), layer(shapes, crs, kind="polygon", 人=[1.0] * len(shapes))
    options = {"match": match, "distance": 5 if match == "within_distance" else None}
    assert column(spatial_join(some, none, statistics=PEOPLE, **options)[0], "Join_Count") == [0] * 4
    assert len(spatial_join(none, some, **options)[0]) == len(shapes)


@pytest.mark.parametrize(
    ("match", "distance"), [("within_distance", None), ("within", 5), ("closest", -1), ("largest_overlap", None)]
)
def test_refusals(match, distance):
    with refused("bad_argument"):
        spatial_join(HOMES, ZONES, match=match, distance=distance)


@pytest.mark.parametrize("crs", [4527, 4490])
def test_distances_between_shapes_agree_with_plain_geos(crs):
    random = np.random.default_rng(2)
    lines = layer(shapely.linestrings(random.uniform(0, 3000, (40, 1, 2)) + random.uniform(0, 300, (40, 3, 2))))
    discs = layer(shapely.buffer(shapely.points(random.uniform(0, 3000, (15, 2))), random.uniform(10, 400, 15)))
    for a, b in ((lines, discs), (discs, lines)):
        truth = shapely.distance(a.shapes[:, None], b.shapes)
        a, b = in_crs(a, crs), in_crs(b, crs)
        assert column(spatial_join(a, b, match="closest")[0], "NEAR_DIST") == pytest.approx(truth.min(axis=1), abs=0.01)
        assert column(spatial_join(a, b, distance=250)[0], "Join_Count") == list((truth <= 250).sum(axis=1))
