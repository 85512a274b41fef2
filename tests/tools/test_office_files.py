"""Workbooks, forms and field files as offices keep them."""

import openpyxl
import pytest
from pytest import approx

from tests.support import CRS, X, Y, box, codes, done, read


def test_the_empty_sheets_of_a_new_workbook_are_passed_over(session, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["面积"])
    book.active.append([5])
    book.create_sheet("Sheet2")["A1"].number_format = "0.00"
    book.save(tmp_path / "台账.xlsx")
    result = done(session, "field_statistics", layer="台账.xlsx", field="面积")
    assert (result.data["sum"], codes(result)) == (5, [])
    done(session, "export", layer="台账.xlsx", output="台账.xlsx/Sheet2")
    assert [list(sheet.values) for sheet in openpyxl.load_workbook(tmp_path / "台账.xlsx")] == [[("面积",), (5,)]] * 2


@pytest.mark.parametrize("header", ["经度,分,秒,纬度,分,秒", "经度(度),经度(分),经度(秒),纬度(度),纬度(分),纬度(秒)"])
def test_a_column_each_for_degrees_minutes_and_seconds(session, tmp_path, header):
    (tmp_path / "点.csv").write_text(f"{header}\n120,15,36,31,06,00\n", "gbk")
    done(session, "table_to_points", layer="点.csv", output="点.gpkg")
    assert read(tmp_path, "点.gpkg/点").total_bounds[:2] == approx([120.26, 31.1])


def test_a_table_of_coordinates_exports_as_shapes(session, tmp_path):
    (tmp_path / "面.csv").write_text(f'名称,WKT\n甲,"{box(0, 0, 10, 10).segmentize(1).wkt}"\n', "utf-8")
    done(session, "export", layer="面.csv", output="面.shp", crs=CRS)
    made = read(tmp_path, "面.shp")
    assert (made.area[0], list(made.columns), made.crs) == (100, ["名称", "geometry"], CRS)
    (tmp_path / "点.csv").write_text("lat,lon\n31.5,120.25\n", "utf-8")
    assert done(session, "export", layer="点.csv", output="点.kml").outputs[0]["geometry"] == "point"
    assert done(session, "export", layer="点.csv", output="表.gpkg").outputs[0]["geometry"] == "none"


def test_survey_points_in_centimetres_with_no_header(session, tmp_path):
    (tmp_path / "点.csv").write_text(f"1,{Y}.25,{X}.75,10.5\n2,{Y}.5,{X}.8,11.5\n", "utf-8")
    done(session, "table_to_points", layer="点.csv", crs=CRS, output="点.gpkg")
    assert read(tmp_path, "点.gpkg/点").total_bounds[:2] == approx([X + 0.75, Y + 0.25], abs=1e-6)


def test_the_points_of_a_track(session, tmp_path):
    points = '<trkpt lat="31" lon="120"/><trkpt lat="31.1" lon="120"/>'
    (tmp_path / "巡查.gpx").write_text(f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>")
    for name in ("巡查.gpx", "巡查.gpx/tracks"):
        (output,) = done(session, "table_to_points", layer=name).outputs
        assert (output["geometry"], output["count"]) == ("point", 2)


@pytest.mark.parametrize(("system", "warned"), [("CGCS2000", []), ("GCJ02", ["shifted_datum"])])
def test_ovital_says_whether_it_has_shifted_its_coordinates(session, tmp_path, system, warned):
    placemark = f"<OvCoordType>{system}</OvCoordType><Point><coordinates>120,31</coordinates></Point>"
    (tmp_path / "点.ovkml").write_text(f"<kml><Document><Placemark>{placemark}</Placemark></Document></kml>")
    result = done(session, "feature_count", layer="点.ovkml")
    assert (result.data["count"], codes(result)) == (1, warned)
