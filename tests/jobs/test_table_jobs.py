"""Daily jobs on public data. The figures were worked out with other programs."""

import socket

import openpyxl
import pyogrio
import pytest
from pytest import approx

from fishbone import Session
from tests.support import codes, done, files, read, refused


def test_what_is_in_this_zipped_geodatabase(real):
    result = done(Session(real("campus")), "describe", path="TestNet.gdb.zip")
    counts = {row["name"]: row["count"] for row in result.rows}
    assert (len(counts), counts["教工楼"], counts["定位点"], list(counts.values()).count(0)) == (13, 65, 38, 2)
    assert {row["dataset"] for row in result.rows} == {"NetWork_wy"}
    assert all("北京54" in row["crs"] and "114" in row["crs"] and row["fields"] for row in result.rows)
    kinds = {row["name"]: row["geometry"] for row in result.rows}
    assert (kinds["教工楼"], kinds["定位点"]) == ("polygon", "point")
    assert result.data["internal"] and not set(result.data["internal"]) & set(counts)


def test_area_by_land_class_to_excel(real):
    folder = real("landuse")
    result = done(Session(folder), "summarize", layer="2018", by="DLMC", unit="平方米、亩、公顷", output="汇总.xlsx")
    assert "椭球" in result.message
    head, *rows, total = openpyxl.load_workbook(folder / "汇总.xlsx").active.values
    assert (len(rows), total[0]) == (5, "合计")
    for name, expected in {
        "SUM_area_平方米": 2_827_299,
        "SUM_area_亩": 4240.95,
        "SUM_area_公顷": 282.73,
        "占比": 100,
    }.items():
        column = head.index(name)
        assert total[column] == approx(expected, rel=1e-5)
        assert sum(row[column] for row in rows) == approx(total[column], abs=1e-7)
    assert next(row for row in rows if row[0] == "farmland")[head.index("SUM_area_亩")] == 48.22


def test_ellipsoid_area_field_on_a_gbk_shapefile(real):
    folder = real("nanjing")
    before, old = files(folder), read(folder, "行政区划.shp", encoding="GBK")
    args = {"layer": "行政区划", "field": "面积", "method": "椭球", "unit": "平方千米", "decimals": 2}
    message = done(Session(folder, True), "calculate_geometry", **args).message
    assert "椭球面积，合计 6,602.09 平方千米" in message
    new = read(folder, "行政区划.shp", encoding="GBK")
    assert new[new.isin(["江宁区"]).any(axis=1)]["面积"].item() == 1623.40
    assert new["面积"].sum() == approx(6602.09, abs=0.03)
    assert new.drop(columns="面积").equals(old)
    assert [name for name, digest in files(folder).items() if before.get(name) != digest] == ["行政区划.dbf"]


def test_table_to_shapefile_with_latitude_first(real):
    folder = real("tables")
    result = done(Session(folder), "table_to_points", layer="小学.csv", output="小学.shp")
    assert any(datum in result.message for datum in ("CGCS2000", "WGS"))
    schools, source = read(folder, "小学.shp"), Session(folder).run("query_features", layer="小学.csv", limit=1000).rows
    assert len(schools) == 931
    assert schools.geometry.x.between(120.8, 122.1).all() and schools.geometry.y.between(30.6, 31.9).all()
    for name in ("name", "address"):
        assert list(schools[name].fillna("")) == [row[name] or "" for row in source]
    code_page = (folder / "小学.cpg").read_text(encoding="ascii")  # ArcGIS goes by this file
    assert source[0]["name"].encode(code_page) in (folder / "小学.dbf").read_bytes()


def test_delete_slivers_and_undo_after_a_restart(real):
    folder = real("landuse")
    before, args = files(folder), {"layer": "2018", "where": "@area < 200"}
    preview = Session(folder).run("delete_features", **args).data["preview"]
    assert (preview["count"], preview["total"], len(preview["rows"])) == (9, 120, 9)
    assert files(folder) == before

    lock = folder / "2018.shp.ed.lock"
    lock.touch()
    refused(Session(folder, True), folder, "locked", "delete_features", **args)
    lock.rename(folder / f"2018.shp.{socket.gethostname()}.999999991.999999992.ed.lock")

    done(Session(folder, True), "delete_features", **args)
    assert pyogrio.read_info(folder / "2018.shp")["features"] == 111
    done(Session(folder, True), "undo")
    assert {name: digest for name, digest in files(folder).items() if not name.endswith(".lock")} == before


def test_a_false_crs_is_caught_and_a_true_one_passes(real):
    folder = real("bad_crs")
    refused(Session(folder), folder, "suspect_crs", "buffer", layer="townshp", distance=10)
    assert codes(done(Session(real("nanjing")), "buffer", layer="小学", distance=10)) == []


@pytest.mark.parametrize("output", ["副本.gdb", "副本.gdb/楼", "楼.shp"])
def test_zipped_data_is_edited_only_as_a_copy(real, output):
    folder = real("campus")
    session = Session(folder, True)
    assert "复制" in refused(session, folder, "unsupported", "add_fields", layer="教工楼", fields="备注:TEXT")
    copy = done(session, "copy", path="教工楼", output=output).outputs[0]
    assert done(session, "add_fields", layer=copy["path"], fields="备注:TEXT").outputs[0]["count"] == 65
