"""Every format, written by FishBone and read back by it and by another program (GDAL, or GeoPandas for Parquet)."""

import zipfile

import geopandas
import openpyxl
import pandas as pd
import pyogrio
import pytest
import shapely
from pytest import approx

from fishbone.data.formats import FORMATS
from fishbone.data.formats.fitting import fit
from fishbone.data.layer import open_layer
from fishbone.data.workspace import Workspace
from fishbone.errors import collect_warnings
from fishbone.geo.features import Features
from tests.support import X, Y, box, codes, done, files, line, parcels, point, read, refused, write

HOLED = box(0, 0, 10, 10) - box(2, 2, 4, 4)
SHAPES = {
    "point": [point(5, 5), point(0, 0), point(3, 9)],
    "line": [line((0, 0), (3, 4)), line((0, 0), (5, 0), (5, 5), (0, 0)), line((9, 0), (9, 1)) | line((8, 0), (8, 1))],
    "polygon": [box(50, 0, 60, 10), HOLED, box(20, 0, 21, 1) | box(30, 0, 32, 1)],
}
COLUMNS = {
    "名称": ["甲 <&>", '乙"', None],
    "代码": ["0101", "1001", "0203"],
    "人口": [1, 2, 3],
    "单价": [0.1, None, 1 / 3],
}


def opened(folder, ref):
    workspace = Workspace(folder)
    item = workspace.find(ref)
    layers = [item] if item.kind == "feature_class" else [i for i in workspace.walk(item) if i.kind == "feature_class"]
    return open_layer(layers[0]).read()


def by_another_program(folder, name, geometry):
    if name.endswith(".parquet"):
        return geopandas.read_parquet(folder / name)
    layer = {"point": "waypoints", "line": "tracks"}[geometry] if name.endswith(".gpx") else None
    return pyogrio.read_dataframe(folder / name, layer=layer).rename(columns=lambda one: one.removeprefix("ogr_"))


def assert_same_shapes(found, expected):
    for one, other in zip(shapely.force_2d(list(found)), expected, strict=True):
        assert shapely.hausdorff_distance(one, other) < 1e-4
        assert (one.area, one.length) == approx((other.area, other.length), abs=1e-3)


def in_metres(features):
    return geopandas.GeoSeries(features.shapes, crs=features.crs or 4547).to_crs(4547)


@pytest.mark.parametrize(
    ("name", "geometry"),
    [(f"出.{suffix}", geometry) for suffix in ("fgb", "parquet", "kml") for geometry in SHAPES]
    + [(f"出.{suffix}", "polygon") for suffix in ("kmz", "zip", "gdb.zip", "geojson")]
    + [("出.gpx", "point"), ("出.gpx", "line")],
)
def test_rows_come_back_in_order_with_their_values_and_shapes(session, tmp_path, name, geometry):
    ref = write(tmp_path, "源.gpkg/源", SHAPES[geometry], **COLUMNS)
    result = done(session, "export", layer=ref, output=name)
    is_wgs84 = name[-3:] in ("kml", "kmz", "gpx")
    assert codes(result) == ["datum_assumed", "crs_differs"] * is_wgs84
    ours, theirs = opened(tmp_path, result.outputs[0]["path"]), by_another_program(tmp_path, name, geometry)
    assert (ours.geometry, ours.crs.to_epsg(), theirs.crs.to_epsg()) == (geometry, *[4326 if is_wgs84 else 4547] * 2)
    assert_same_shapes(in_metres(ours), SHAPES[geometry])
    assert_same_shapes(theirs.to_crs(4547).geometry, SHAPES[geometry])
    assert [ours.field(column).type for column in COLUMNS] == ["TEXT", "TEXT", "LONG", "DOUBLE"]
    for table in (ours.table, theirs):
        assert list(table["名称"].fillna("")) == ["甲 <&>", '乙"', ""]
        assert list(table["人口"]) == [1, 2, 3]
        assert list(table["单价"].fillna(-1)) == approx([0.1, -1, 1 / 3], rel=1e-12)
    assert list(ours.table["代码"]) == COLUMNS["代码"]


@pytest.mark.parametrize("geometry", SHAPES)
def test_a_drawing_keeps_shapes_and_labels(session, tmp_path, geometry):
    ref = write(tmp_path, "源.gpkg/源", SHAPES[geometry], **COLUMNS)
    result = done(session, "export", layer=ref, output="图.dxf/宗地", fields="名称:注记;人口")
    assert codes(result) == ["crs_dropped", "attributes_dropped"] + ["parts_split"] * (geometry != "point")
    assert_same_shapes(opened(tmp_path, "图.dxf/宗地").shapes, SHAPES[geometry])
    theirs = read(tmp_path, "图.dxf")
    assert list(theirs[theirs["Layer"] == "宗地_注记"]["Text"]) == ["甲 <&>", '乙"']
    assert theirs[theirs["Layer"] == "宗地"].length.sum() == approx(shapely.length(SHAPES[geometry]).sum())


@pytest.mark.parametrize("suffix", ["fgb", "parquet", "kmz", "gpx", "dxf", "zip"])
def test_heights_rows_without_a_shape_and_no_rows(session, tmp_path, suffix):
    shapes = [shapely.Point(X, Y, 12.5), None, shapely.Point(X + 1, Y, 0)]
    ref = write(tmp_path, "源.gpkg/源", shapes, 号=[1, 2, 3])
    result = done(session, "export", layer=ref, output=f"高.{suffix}")
    drops = suffix in ("gpx", "dxf")
    heights = [shape and shape.z for shape in opened(tmp_path, f"高.{suffix}").shapes]
    assert heights == ([12.5, 0] if drops else [12.5, None, 0])
    assert ("rows_dropped" in codes(result), f"共 {len(heights)} 个点" in result.message) == (drops, True)
    empty = done(session, "export", layer=ref, output=f"空.{suffix}", where="号 > 9")
    assert (empty.outputs[0]["count"], "empty_result" in codes(empty)) == (0, True)


@pytest.mark.parametrize(("suffix", "kept"), [("parquet", True), ("fgb", True), ("kml", False), ("geojson", False)])
def test_dates_and_long_integers(session, tmp_path, suffix, kept):
    moment, code = pd.Timestamp("2024-01-31 08:30"), 2**60 + 1
    ref = write(tmp_path, "源.gpkg/源", [shapely.Point(114, 30)], 4326, 日期=[moment], 码=pd.array([code], "Int64"))
    assert codes(done(session, "export", layer=ref, output=f"出.{suffix}")) == ["stored_as_text"] * (not kept)
    table = opened(tmp_path, f"出.{suffix}").table
    assert (table["日期"].iloc[0], int(table["码"].iloc[0])) == (moment if kept else "2024-01-31 08:30:00", code)


def test_measures_are_dropped_with_a_warning_and_heights_stay():
    shapes = shapely.from_wkt(["POINT ZM (1 2 3 4)", "POINT M (1 2 4)"])
    with collect_warnings() as warnings:
        fitted = fit(Features.build("桩", {}, shapes, "point"), FORMATS["parquet"])
    assert list(shapely.to_wkt(fitted.shapes)) == ["POINT Z (1 2 3)", "POINT (1 2)"]
    assert [warning["code"] for warning in warnings] == ["m_dropped"]


def test_files_of_other_programs(session, tmp_path):
    frame = geopandas.GeoDataFrame(COLUMNS | {"组": [[1], [], None]}, geometry=SHAPES["polygon"], crs=4547)
    frame.astype({"代码": "category"}).to_parquet(tmp_path / "甲.parquet", write_covering_bbox=True)
    frame[[*COLUMNS, "geometry"]].to_file(tmp_path / "乙.fgb")
    frame[[*COLUMNS, "geometry"]].to_file(tmp_path / "丙.kmz", driver="LIBKML")
    for name in ("甲", "乙", "丙"):
        result = done(session, "query_features", layer=name, fields="代码;@area", sort="人口")
        assert [(row["代码"], round(row["@area"], 2)) for row in result.rows] == [
            ("0101", 100),
            ("1001", 96),
            ("0203", 3),
        ]
        assert codes(result) == []
    assert list(opened(tmp_path, "甲").table) == [*COLUMNS, "组"]


@pytest.mark.parametrize(
    ("name", "geometry", "args", "added"),
    [
        ("表.csv", "point", {}, ["东坐标", "北坐标"]),
        ("表.xlsx", "point", {}, ["东坐标", "北坐标"]),
        ("表.csv", "polygon", {}, ["WKT"]),
        ("表.xlsx", "line", {"geometry": "wkt"}, ["WKT"]),
    ],
)
def test_a_table_carries_its_shapes_as_columns(session, tmp_path, name, geometry, args, added):
    ref = write(tmp_path, "源.gpkg/源", [*SHAPES[geometry], None], 号=[1, 2, 3, 4])
    assert "4547" in done(session, "export", layer=ref, output=name, **args).message
    assert list((pd.read_csv if name.endswith("csv") else pd.read_excel)(tmp_path / name)) == ["号", *added]
    done(session, "table_to_points", layer=name, crs=4547, output="回.gpkg")
    *shapes, last = read(tmp_path, "回.gpkg").geometry
    assert_same_shapes(shapes, SHAPES[geometry])
    assert last is None


def test_a_table_gets_no_columns_that_nobody_needs(session, tmp_path):
    write(tmp_path, "点.shp", [shapely.Point(114.5, 30.5)], 4490, lat=[30.5], lon=[114.5])
    done(session, "export", layer="点.shp", output="点.xlsx")
    assert "不含图形" in done(session, "export", layer=parcels(tmp_path, "shp"), output="面.xlsx").message
    headers = [next(openpyxl.load_workbook(tmp_path / f"{name}.xlsx").active.values) for name in "点面"]
    assert headers == [("lat", "lon"), ("名称", "地类", "人口", "单价")]


def test_a_zip_holds_only_the_data_and_replacing_it_is_undone(session, tmp_path):
    ref = parcels(tmp_path, "gpkg")
    done(session, "export", layer=ref, output="成果.zip")
    names = sorted(zipfile.ZipFile(tmp_path / "成果.zip").namelist())
    assert names == [f"成果.{suffix}" for suffix in ("cpg", "dbf", "prj", "shp", "shx")]
    before = files(tmp_path)
    assert set(before) == {"库.gpkg", "成果.zip"}
    done(session, "export", layer=ref, output="成果.zip", where="人口 > 10")
    assert done(session, "feature_count", layer="成果.zip").data["count"] == 3
    done(session, "undo")
    assert files(tmp_path) == before
    for output, inside in {"甲.csv.zip": "/甲.csv", "乙.dxf.zip": "/乙.dxf/乙", "丙.zip/库.gdb/宗地": ""}.items():
        done(session, "export", layer=ref, output=output)
        assert done(session, "feature_count", layer=output + inside).data["count"] == 4
    refused(session, tmp_path, "unsupported", "export", layer=ref, output="成果.zip/又一个.shp")


def test_whole_things_are_packed_as_they_are(session, tmp_path):
    parcels(tmp_path), parcels(tmp_path, "shp")
    (tmp_path / "影像.tif").write_bytes(b"II*\0")
    before = {name: digest for name, digest in files(tmp_path).items() if digest}
    done(session, "compress", paths=["库.gdb", "地块.shp", "影像.tif"], output="交付")
    zipfile.ZipFile(tmp_path / "交付.zip").extractall(tmp_path / "解开")
    assert {name: digest for name, digest in files(tmp_path / "解开").items() if digest} == before
    assert "导出" in refused(session, tmp_path, "bad_argument", "compress", paths="库.gdb/地块")


@pytest.mark.parametrize(
    ("crs", "output", "code"),
    [(None, "出.kml", "missing_crs"), (2435, "出.gpx", "unsafe_datum"), (4547, "出.xls.zip", "unsupported")],
)
def test_what_cannot_be_written_is_refused(session, tmp_path, crs, output, code):
    refused(
        session, tmp_path, code, "export", layer=write(tmp_path, "源.fgb", [point(0, 0)], crs, 号=[1]), output=output
    )
