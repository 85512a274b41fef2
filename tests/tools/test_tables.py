import numpy as np
import openpyxl
import pandas as pd
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from fishbone.geo.summary import round_to_total
from tests.support import PLACES, X, Y, box, codes, done, parcels, point, read, refused, write


def test_summary_has_counts_shares_and_totals(session, tmp_path):
    result = done(session, "summarize", layer=parcels(tmp_path), by="地类", statistics="@area:sum;人口:mean", unit="亩")
    rows = {row.pop("地类"): row for row in result.rows}
    assert rows["耕地"] == approx({"COUNT": 2, "SUM_area": 0.6, "MEAN_人口": 20, "占比": 40})
    assert rows[None]["SUM_area"] == approx(0.6)
    assert result.data["totals"] == approx({"COUNT": 4, "SUM_area": 1.5, "MEAN_人口": 25, "占比": 100})


def test_a_unit_is_never_silently_ignored(session, tmp_path):
    refused(session, tmp_path, "bad_argument", "summarize", layer=parcels(tmp_path), statistics="人口:sum", unit="亩")


def test_a_summary_of_no_rows(session, tmp_path):
    assert done(session, "summarize", layer=parcels(tmp_path), by="地类", where="人口 < 0", output="空.xlsx").rows == []


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=40))
def test_rounded_rows_add_up_to_the_rounded_total(values):
    rounded = round_to_total(np.array(values), 2)
    assert abs(rounded.sum() - sum(values)) <= 0.005 + 1e-6
    assert np.abs(rounded - values).max() < 0.01 + 1e-6


@pytest.mark.parametrize(("widths", "is_adjusted"), [([1, 1, 1], True), ([1, 1, 2], False)])
def test_a_summary_says_when_it_moved_a_last_digit(session, tmp_path, widths, is_adjusted):
    ref = write(tmp_path, "地块.shp", [box(0, 0, width, 1) for width in widths], 名称=list("甲乙丙"))
    result = done(session, "summarize", layer=ref, by="名称", output="汇总.csv")  # thirds round to 99.99% in all
    assert ("末位" in result.message) == ("末位" in (tmp_path / "汇总.csv").read_text("utf-8")) == is_adjusted


def test_join_keeps_every_row_once(session, tmp_path):
    parcels(tmp_path)
    (tmp_path / "台账.csv").write_text("地块名,户主,补偿\n甲,张,1\n乙 ,李,2\n乙,王,3\n戊,赵,4\n", encoding="gbk")
    args = {"layer": "地块", "table": "台账", "field": "名称", "table_field": "地块名"}
    assert "乙" in refused(session, tmp_path, "ambiguous", "join_table", **args)
    result = done(session, "join_table", **args, statistics="补偿:sum;户主:concat")
    joined = read(tmp_path, result.outputs[0]["path"])
    assert list(joined["SUM_补偿"].fillna(-1)) == [1, 5, -1, -1]
    assert (joined["CONCAT_户主"][1], codes(result), result.data["matched"]) == ("李、王", ["unmatched"], 2)


def test_join_of_codes_with_numbers_says_so(session, tmp_path):
    write(tmp_path, "图斑.shp", [point(0, 0), point(1, 1), point(2, 2)], 代码=["0101", "0102", None])
    (tmp_path / "表.csv").write_text("代码,名称\n101,水田\n102,水浇地\n,无\n", encoding="utf-8")
    result = done(session, "join_table", layer="图斑", table="表", field="代码")
    assert list(read(tmp_path, result.outputs[0]["path"])["名称"].fillna("")) == ["水田", "水浇地", ""]
    assert "key_types_differ" in codes(result)


@pytest.mark.parametrize(
    ("args", "repeats"), [({}, [2, 3]), ({"fields": "名"}, [2, 4]), ({"fields": "名", "geometry": True}, [2])]
)
def test_duplicates(session, tmp_path, args, repeats):
    square = box(0, 0, 1, 1)
    write(
        tmp_path, "库.gpkg/面", [square, shapely.reverse(square), square, box(5, 5, 6, 6)], 名=["甲", "甲", "乙", "甲"]
    )
    result = done(session, "find_duplicates", layer="面", output="唯一", **args)
    assert [(row["fid"], row["重复于"]) for row in result.rows] == [(row, 1) for row in repeats]
    assert len(read(tmp_path, "结果.gdb/唯一")) == 4 - len(repeats)


@pytest.mark.parametrize("source", PLACES)
@pytest.mark.parametrize("kind", PLACES)
def test_export_between_formats(session, tmp_path, source, kind):
    args = {
        "where": "人口 >= 20",
        "fields": "名称:名,单价",
        "sort": "人口:desc",
        "output": "出/" + PLACES[kind].format("副本"),
    }
    result = done(session, "export", layer=parcels(tmp_path, source), **args)
    copy = read(tmp_path, args["output"])
    assert (list(copy["名"]), list(copy["单价"].fillna(-1)), codes(result)) == (["丁", "丙", "乙"], [4, 2.5, -1], [])
    assert (list(copy.area), copy.crs.to_epsg()) == (approx([400, 300, 200]), 4547)


def test_export_projects_and_refuses_an_unsafe_datum(session, tmp_path):
    write(tmp_path, "井.shp", [point(0, 0)])
    done(session, "export", layer="井", output="经纬.shp", crs=4490)
    assert read(tmp_path, "经纬.shp").geometry.x[0] == approx(114)
    refused(session, tmp_path, "unsafe_datum", "export", layer="井", output="旧.shp", crs="西安80")


def test_geojson_of_a_custom_projection_is_written_in_degrees(session, tmp_path):
    write(
        tmp_path,
        "井.shp",
        [point(0, 0)],
        crs=read_wkt().replace('"Central_Meridian",114.0', '"Central_Meridian",113.25'),
    )
    assert codes(done(session, "export", layer="井", output="井.geojson")) == ["crs_differs"]
    assert read(tmp_path, "井.geojson").geometry.x[0] == approx(113.25)


def read_wkt():
    import pyproj

    return pyproj.CRS(4547).to_wkt("WKT1_ESRI").replace("CGCS2000_3_Degree_GK_CM_114E", "Local")


def test_text_stays_text_in_excel(session, tmp_path):
    texts = ["0101", "320102199001011234", "=1+1"]
    write(tmp_path, "库.gdb/点", [point(0, 0)] * 3, 码=texts)
    done(session, "export", layer="点", output="点.xlsx")
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "点.xlsx").active.iter_rows(min_row=2)]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in texts]


def test_awkward_fields_reach_a_geodatabase_whole(session, tmp_path):
    columns = {
        "OBJECTID": [7, 7],
        "面积(亩)": [1.5, 2.5],
        "Shape_Area": [1.0, 2.0],
        "码": pd.array([2**60 + 1, None], "Int64"),
    }
    write(tmp_path, "库.gpkg/面", [box(0, 0, 10, 10)] * 2, **columns)
    done(session, "export", layer="面", output="面2")
    copy = read(tmp_path, "结果.gdb/面2")
    assert [list(copy[name]) for name in ("OBJECTID", "面积_亩", "Shape_Area_1")] == [[7, 7], [1.5, 2.5], [1, 2]]
    assert (copy["码"][0], list(copy["Shape_Area"])) == (str(2**60 + 1), approx([100, 100]))


@pytest.mark.parametrize("kind", ["gdb", "shp", "gpkg"])
def test_heights_and_measures_survive_an_export(session, tmp_path, kind):
    shape = shapely.from_wkt(f"MULTILINESTRING ZM (({X} {Y} 5 1, {X + 1} {Y} 6 2))")
    options = {"layer": "线", "geometry_type": "Measured 3D MultiLineString", "crs": "EPSG:4547", "driver": "GPKG"}
    pyogrio.raw.write(tmp_path / "源.gpkg", np.array([shapely.to_wkb(shape, flavor="iso")], object), [], [], **options)
    ref = done(session, "export", layer="线", output=PLACES[kind].format("副本")).outputs[0]["path"]
    with pytest.warns(UserWarning):
        copy = read(tmp_path, ref, use_arrow=True).geometry[0]
    assert shapely.get_coordinates(copy, include_z=True, include_m=True)[:, 2:].ravel() == approx([5, 1, 6, 2])


def test_unlabelled_degrees_keep_their_digits_in_a_geodatabase(session, tmp_path):
    with pytest.warns(UserWarning):
        write(tmp_path, "井.shp", [shapely.Point(118.12345678, 32.87654321)], crs=None)
    done(session, "export", layer="井", output="井2")
    assert read(tmp_path, "结果.gdb/井2").geometry.x[0] == approx(118.12345678, abs=1e-9)


def test_a_rounded_cross_table_adds_up_both_ways(session, tmp_path):
    shapes = [box(10 * n, 0, 10 * n + 1.4, 1) for n in range(4)]
    ref = write(tmp_path, "地块.shp", shapes, 旧=list("甲甲乙乙"), 新=list("ABAB"))
    result = done(session, "summarize", layer=ref, by="旧", pivot="新", decimals=0)
    assert [(row["A"] + row["B"], row["合计"]) for row in result.rows] == [(3, 3), (3, 3)]
    assert result.data["totals"] == {name: sum(row[name] for row in result.rows) for name in ("A", "B", "合计")}
    assert "末位" in result.message
