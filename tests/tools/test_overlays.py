import geopandas
import numpy as np
import pytest
import shapely
from pytest import approx

from fishbone import Session
from fishbone.geo.combine import identity, symmetric_difference, union
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.merge import merge
from fishbone.geo.near import near
from fishbone.geo.overlay import erase
from fishbone.geo.statistics import Statistic
from fishbone.geo.within import summarize_within
from tests.geo import layers as memory
from tests.geo.layers import GEOD, column, layer
from tests.support import CRS, PLACES, box, codes, done, line, parcels, point, read, refused, write


def rows(frame, *names):
    return frame[list(names)].astype(object).where(frame[list(names)].notna(), None).to_numpy().tolist()


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        ("union", [[1, "甲", 1, "洪", 40], [1, "甲", -1, None, 60], [-1, None, 1, "洪", 100]]),
        ("identity", [[1, "甲", 1, "洪", 40], [1, "甲", -1, None, 60]]),
        ("symmetric_difference", [[1, "甲", -1, None, 60], [-1, None, 1, "洪", 100]]),
    ],
)
def test_pieces_carry_the_ids_and_fields_of_their_layers(session, tmp_path, tool, expected):
    write(tmp_path, "库.gdb/地", [box(0, 0, 10, 10)], 名=["甲"])
    write(tmp_path, "库.gdb/水", [box(6, 0, 20, 10)], 名=["洪"])
    result = done(session, tool, **({"layers": "地、水"} if tool == "union" else {"layer": "地", "overlay": "水"}))
    made = read(tmp_path, result.outputs[0]["path"])
    assert rows(made.assign(a=made.area.round(3)), "FID_地", "名", "FID_水", "名_1", "a") == expected
    assert (result.data["area"], codes(result)) == (approx(sum(row[-1] for row in expected)), [])


@pytest.mark.parametrize(("kind", "crs"), [("gdb", 4526), ("shp", 4490), ("gpkg", 3857), ("geojson", 4326)])
def test_the_same_data_in_another_format_and_system_gives_the_same_answer(tmp_path, kind, crs):
    random = np.random.default_rng(5)
    centres = [point(*xy) for xy in random.uniform(0, 900, (12, 2))]
    cells = shapely.intersection(shapely.voronoi_polygons(shapely.MultiPoint(centres)).geoms, box(0, 0, 900, 900))
    zone = point(800, 400).buffer(300) - point(800, 400).buffer(80)
    for name, shapes in (("地", cells), ("区", [zone])):
        write(
            tmp_path,
            PLACES[kind].format(name),
            geopandas.GeoSeries(shapes, crs=CRS).to_crs(crs),
            crs,
            n=range(len(shapes)),
        )
    session, pair, both = Session(tmp_path), {"layer": "地", "overlay": "区"}, shapely.union_all(cells)
    pieces = done(session, "union", layers=["地", "区"], output="联.shp")
    assert pieces.data["area"] == approx((both | zone).area, rel=1e-5)
    inside = [row["SUM_area"] for row in done(session, "summarize_within", **pair, output="表.csv").rows]
    assert inside == approx(shapely.area(shapely.intersection(cells, zone)), abs=1)


def test_a_zone_summary_by_class_keeps_empty_zones(session, tmp_path):
    parcels(tmp_path)
    zones = [box(0, 0, 20, 10), box(20, 0, 70, 10), box(0, 50, 9, 59)]
    write(tmp_path, "库.gdb/村", zones, 村名=list("东西北"), 镇=list("甲甲乙"))
    args = {"layer": "村", "overlay": "地块"}
    table = read(tmp_path, done(session, "summarize_within", **args, by="地类").outputs[0]["path"])
    assert rows(table.round(3), "村名", "地类", "SUM_area") == [
        *[["东", "林地", 100], ["东", "耕地", 100]],
        *[["西", "林地", 100], ["西", "耕地", 300], ["西", None, 100]],
        ["北", None, 0],
    ]
    towns = done(session, "summarize_within", **args, by="镇", unit="亩", output="镇.csv").rows
    assert {row["镇"]: row["SUM_area"] for row in towns} == approx({"甲": 700 * 15 / 10_000, "乙": 0})
    refused(session, tmp_path, "bad_argument", "summarize_within", **args, unit="公里")
    refused(session, tmp_path, "bad_argument", "summarize_within", **args, by="地类", output="表.shp")
    refused(session, tmp_path, "not_found", "summarize_within", **args, by="没有")


@pytest.mark.parametrize("is_same", [False, True])
def test_the_nearest_few_agree_with_geographiclib(is_same):
    ours, theirs = np.random.default_rng(3).uniform((100, 50), (102, 51), (2, 25, 2))
    theirs = ours if is_same else theirs
    truth = np.array([[GEOD.inv(*a, *b)[2] or np.inf for b in theirs] for a in ours])
    a, b = layer(shapely.points(ours), 4490), layer(shapely.points(theirs), 4490)
    made, _ = near(a, b, count=3, is_same_layer=is_same)
    assert column(made, "NEAR_DIST") == approx(np.sort(truth)[:, :3].ravel())
    assert column(made, "NEAR_FID") == list(np.argsort(truth)[:, :3].ravel() + 1)
    assert (column(made, "NEAR_RANK"), column(made, "IN_FID")[:4]) == ([1, 2, 3] * 25, [1, 1, 1, 2])


def test_near_within_one_layer_and_a_limit(session, tmp_path):
    write(tmp_path, "井.shp", [point(0, 0), point(3, 4), point(100, 0), None], 名=list("甲乙丙丁"))
    result = done(session, "near", layer="井", overlay="井", distance="5米", fields="名", output="近")
    found = rows(read(tmp_path, "结果.gdb/近"), "NEAR_FID", "NEAR_DIST", "名_1")
    assert (found, result.data["unmatched"]) == ([[1, 5, "乙"], [0, 5, "甲"], [-1, -1, None], [-1, -1, None]], 2)
    assert "fields_replaced" in codes(done(session, "near", layer="近", overlay="井", output="再.csv"))
    refused(session, tmp_path, "bad_argument", "near", layer="井", overlay="井", distance=-1)


def test_merge_aligns_systems_and_records_sources(session, tmp_path):
    write(tmp_path, "东.shp", [shapely.force_3d(point(0, 0), 7)], 名=["甲"], 高=[7])
    write(tmp_path, "库.gpkg/西", [shapely.MultiPoint([(114, 30), (114, 31)])], 4490, 高=[1.5])
    result = done(session, "merge", layers="东、西", add_source="ADD_SOURCE_INFO", output="全")
    made = read(tmp_path, "结果.gdb/全")
    assert rows(made, "名", "高", "MERGE_SRC") == [["甲", 7, "东.shp"], [None, 1.5, "库.gpkg/西"]]
    assert (list(made.bounds["minx"]), made.geometry[0].geoms[0].z) == (approx([500_000] * 2), approx(7))
    assert codes(result) == ["crs_differs", "missing_z"] and "字段 名 只有部分图层有" in result.message
    assert codes(done(session, "merge", layers="东、东", output="双.csv")) == ["counted_twice"]
    write(tmp_path, "路.shp", [line((0, 0), (1, 1))])
    refused(session, tmp_path, "bad_argument", "merge", layers="东、路")
    refused(session, tmp_path, "bad_argument", "merge", layers="东")


@pytest.mark.parametrize(
    ("first", "second", "field", "values"),
    [
        ((Field("a", "SHORT"), 1), (Field("A", "LONG"), 70_000), Field("a", "LONG"), [1, 70_000]),
        ((Field("a", "FLOAT"), 0.1), (Field("a", "LONG"), 2**24 + 1), Field("a", "DOUBLE"), [0.1, 2**24 + 1]),
        ((Field("a", "TEXT", 1), "甲"), (Field("a", "TEXT", 9), "乙丙"), Field("a", "TEXT", 9), ["甲", "乙丙"]),
        ((Field("a", "TEXT", 1), None), (Field("a", "DOUBLE"), 1.5), Field("a", "DOUBLE"), [None, 1.5]),
        ((Field("a", "DOUBLE"), 2.0), (Field("a", "BIGINTEGER"), 2**60), Field("a", "TEXT"), ["2", str(2**60)]),
    ],
)
def test_merged_fields_are_widened(first, second, field, values):
    made, _ = merge([Features.build("", {each: [value]}) for each, value in (first, second)])
    assert (made.fields, column(made, "a")) == ((field,), values)


@pytest.mark.parametrize("crs", [4527, 4490])
@pytest.mark.parametrize("shapes", [[], [None, "POLYGON EMPTY"]])
def test_layers_without_shapes(crs, shapes):
    some = memory.in_crs(layer([shapely.box(0, 0, 1, 1)], a=[1.0]), crs)
    none = layer(shapes, crs, kind="polygon", a=[1.0] * len(shapes))
    assert [len(run(some, none)) for run in (erase, identity, symmetric_difference)] == [1, 1, 1]
    assert [len(run(none, some)) for run in (erase, identity, symmetric_difference)] == [0, 0, 1]
    assert [len(union(layers)) for layers in ([some, none], [none, some], [none])] == [1, 1, 0]
    assert column(summarize_within(some, none, [Statistic("a", "sum")]).table, "SUM_a") == [0]
    assert summarize_within(none, some, by=["a"]).outside == 1
    for count in (1, 2):
        assert column(near(some, none, count=count)[0], "NEAR_DIST") == [-1]
        assert column(near(none, some, count=count)[0], "NEAR_FID") == [-1] * len(shapes)


def test_a_multipoint_counts_each_of_its_points_in_its_own_zone():
    zones = layer([shapely.box(0, 0, 9, 9), shapely.box(9, 0, 20, 9)])
    trees = layer(["MULTIPOINT (1 1, 2 2, 9 5, 15 5)"], kind="multipoint", n=[8])
    found = summarize_within(zones, trees, [Statistic("n", "sum")]).table
    assert (column(found, "Point_Count"), column(found, "SUM_n")) == ([3, 1], [6, 2])


def test_erase_keeps_heights_and_joins_what_it_only_touched():
    road = layer(["LINESTRING Z (0 0 0, 20 0 20)"])
    (left,) = erase(road, layer([shapely.box(15, -1, 30, 1), "POLYGON ((5 0, 6 5, 4 5, 5 0))"])).shapes
    assert (left.geom_type, left.length, left.coords[-1][2]) == ("LineString", 15, 15)
