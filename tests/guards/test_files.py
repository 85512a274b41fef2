"""The silent errors of files. Each guard has a trap whose answer is known, and a clean twin that passes unremarked."""

import json
from dataclasses import replace
from datetime import datetime

import pytest
import shapely
from pyproj import CRS

from fishbone.data.formats import FORMATS
from tests.support import X, Y, box, codes, done, parcels, point, read, refused, write


def test_an_unnamed_layer_in_a_container(session, tmp_path):
    write(tmp_path, "库.gpkg/甲", [point(0, 0)], 号=[1])
    clean = done(session, "feature_count", layer="库.gpkg")
    assert (clean.data["count"], codes(clean)) == (1, [])
    write(tmp_path, "库.gpkg/乙", [point(0, 0)] * 2, 号=[1, 2])
    assert "库.gpkg/乙" in refused(session, tmp_path, "ambiguous", "feature_count", layer="库.gpkg")


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
@pytest.mark.parametrize("name", ["村.csv", "村.kml", "村.shp"])
def test_gbk_is_not_read_as_utf8(session, tmp_path, name, encoding):
    if name == "村.shp":
        write(tmp_path, name, [point(0, 0)], encoding=encoding, Name=["张家村"])
        (tmp_path / "村.cpg").unlink()
    else:
        text = "Name\n张家村\n" if name == "村.csv" else "<kml><Placemark><name>张家村</name></Placemark></kml>"
        (tmp_path / name).write_text(text, encoding=encoding)
    result = done(session, "feature_count", layer=name, where="Name = '张家村'")
    assert (result.data["count"], codes(result)) == (1, [])


@pytest.mark.parametrize(
    ("encoding", "declared", "is_trap"),
    [
        ("GBK", "UTF-8", True),
        ("GBK", "1252", True),
        ("UTF-8", "936", True),
        ("GBK", "936", False),
        ("UTF-8", "UTF-8", False),
    ],
)
def test_a_cpg_that_the_text_contradicts(session, tmp_path, encoding, declared, is_trap):
    write(tmp_path, "村.shp", [point(0, 0)] * 2, encoding=encoding, 村名=["李家", "王家"])
    (tmp_path / "村.cpg").write_text(declared)
    result = done(session, "feature_count", layer="村", where="村名 = '李家'")
    assert (result.data["count"], codes(result)) == (1, ["encoding_corrected"] * is_trap)


@pytest.mark.parametrize(("place", "is_trap"), [([X, Y], True), ([114, 30], False)])
def test_geojson_whose_coordinates_contradict_its_default_crs(session, tmp_path, place, is_trap):
    feature = {"type": "Feature", "properties": {}, "geometry": {"type": "Point", "coordinates": place}}
    (tmp_path / "点.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    result = done(session, "export", layer="点", output="出.shp")
    assert (codes(result), (tmp_path / "出.prj").exists()) == (["missing_crs"] * is_trap, not is_trap)


@pytest.mark.parametrize(
    ("output", "trap", "twin", "code"),
    [
        ("出.shp", {"权属单位名称": ["甲"]}, {"权属": ["甲"]}, "names_shortened"),
        ("出.gdb", {"面积(亩)": [1.5]}, {"面积_亩": [1.5]}, "names_changed"),
        ("出.shp", {"时": [datetime(2024, 1, 31, 8)]}, {"时": [datetime(2024, 1, 31)]}, "stored_as_text"),
        ("出.kml", {"注": ["甲\v乙"]}, {"注": ["甲\r\n乙"], "率": [1.2345678901234e-30]}, "values_changed"),
    ],
)
def test_names_types_and_precision_lost_on_export(session, tmp_path, output, trap, twin, code):
    for number, (columns, expected) in enumerate([(trap, [code]), (twin, [])]):
        ref = write(tmp_path, f"源{number}.gpkg/源", [shapely.Point(114, 30)], 4326, **columns)
        assert codes(done(session, "export", layer=ref, output=f"{number}{output}")) == expected


@pytest.mark.parametrize(
    "spoil",
    [
        lambda features: features.take([0, 1, 2]),
        lambda features: replace(features, crs=None),
        lambda features: replace(features, shapes=features.shapes[::-1]),
        lambda features: replace(features, table=features.table.assign(单价=float("nan"))),
        None,
    ],
)
def test_success_is_not_reported_for_what_was_not_written(session, tmp_path, monkeypatch, spoil):
    args, sound = {"layer": parcels(tmp_path, "shp"), "output": "出.parquet"}, FORMATS["parquet"]

    def faulty(path, features, placing):
        return sound.write(path, spoil(features), placing) if spoil else path.touch()

    with monkeypatch.context() as patch:
        patch.setitem(FORMATS, "parquet", replace(sound, write=faulty))
        assert "撤回" in refused(session, tmp_path, "engine", "export", **args)
    assert codes(done(session, "export", **args)) == []


def test_a_hole_or_a_crs_that_a_writer_loses_is_said(session, tmp_path, monkeypatch):
    ref, sound = write(tmp_path, "环.shp", [box(0, 0, 9, 9) - box(1, 1, 2, 2)], 号=[1]), FORMATS["parquet"]

    def faulty(path, features, placing):
        sound.write(path, replace(features, shapes=shapely.envelope(features.shapes), crs=CRS(4548)), placing)

    assert codes(done(session, "export", layer=ref, output="好.parquet")) == []
    monkeypatch.setitem(FORMATS, "parquet", replace(sound, write=faulty))
    assert codes(done(session, "export", layer=ref, output="坏.parquet")) == ["crs_changed", "shapes_changed"]


def test_codes_stay_text_and_amounts_become_numbers(session, tmp_path):
    (tmp_path / "台账.csv").write_text("地类,证号,面积\n0101,320102199001011234,10\n1001,320102199001011235,9\n", "gbk")
    assert codes(done(session, "export", layer="台账", output="台账.gpkg")) == []
    assert read(tmp_path, "台账.gpkg").to_numpy().tolist() == [
        ["0101", "320102199001011234", 10],
        ["1001", "320102199001011235", 9],
    ]
    (tmp_path / "坏.csv").write_text("证号,面积\n3.20102E+17,10\n", "gbk")
    assert codes(done(session, "feature_count", layer="坏")) == ["digits_lost"]


@pytest.mark.parametrize(
    ("heading", "value", "is_trap"),
    [("登记日期", "45322", True), ("登记日期", "2024/1/31", False), ("人口", "45322", False)],
)
def test_dates_saved_as_serial_numbers(session, tmp_path, heading, value, is_trap):
    (tmp_path / "表.csv").write_text(f"名称,{heading}\n甲,{value}\n", "gbk")
    warnings = done(session, "feature_count", layer="表").warnings
    assert [(one.code, "2024-01-31" in one.message) for one in warnings] == [("serial_dates", True)] * is_trap


@pytest.mark.parametrize(("last", "is_trap"), [("丙,1", True), ("丙,12,", False), ("丙,12,3", False)])
def test_a_csv_file_that_stops_in_mid_row(session, tmp_path, last, is_trap):
    (tmp_path / "表.csv").write_text(f"名称,面积,人口\n甲,10,1\n乙,11,2\n{last}", "gbk")
    assert codes(done(session, "feature_count", layer="表")) == ["cut_short"] * is_trap
