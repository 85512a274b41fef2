import openpyxl
import pytest
import shapely

from tests.support import X, Y, box, codes, done, parcels, read, refused, write
from tests.survey.test_boundary import SHAPE, TEXT


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig"])
def test_a_file_in_and_out(session, tmp_path, encoding):
    (tmp_path / "甲.txt").write_text(TEXT, encoding=encoding)
    result = done(session, "import_boundary_txt", path="甲.txt")
    assert not result.warnings and result.rows[0]["地块名称"] == "地块1"
    assert read(tmp_path, "结果.gdb/甲_地块").geometry[0].equals(SHAPE)
    done(session, "export_boundary_txt", layer="甲_地块", output="乙")
    assert (tmp_path / "乙.txt").read_bytes().decode("gbk").split("\r\n")[4:] == TEXT.split("\n")[4:]


def test_a_folder_out_and_in(session, tmp_path):
    done(session, "export_boundary_txt", layer=parcels(tmp_path), output="逐块/", field="名称")
    assert {file.stem for file in (tmp_path / "逐块").iterdir()} == set("甲乙丙丁")
    done(session, "export_boundary_txt", layer="地块", output="分类", by="地类")
    assert {file.stem for file in (tmp_path / "分类").iterdir()} == {"耕地", "林地", "未填"}
    (tmp_path / "分类" / "说明.txt").write_text("请查收", encoding="utf-8")
    (tmp_path / "分类" / "邻带.txt").write_text(TEXT, encoding="utf-8")
    result = done(session, "import_boundary_txt", path="分类", output="合")
    assert sorted(row["平面面积"] for row in result.rows) == [100, 200, 300, 400, 5600]
    assert sorted(codes(result)) == ["crs_differs", "file_skipped"] and "不全" in result.message


def test_swapped_axes_are_swapped_only_on_request(session, tmp_path):
    lines = [line.split(",") for line in TEXT.splitlines()]
    text = "\n".join(",".join([*cells[:2], *cells[:1:-1]] if cells[0][0] == "J" else cells) for cells in lines)
    (tmp_path / "反.txt").write_text(text, encoding="gbk")
    assert "第 14 行" in refused(session, tmp_path, "suspect_crs", "import_boundary_txt", path="反.txt")
    assert done(session, "import_boundary_txt", path="反.txt", swap=True).data["area"] == 5600


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_what_cannot_be_filed(session, tmp_path):
    write(tmp_path, "无.shp", [box(0, 0, 9, 9)], crs=None)
    refused(session, tmp_path, "missing_crs", "export_boundary_txt", layer="无")
    write(tmp_path, "叉.shp", [shapely.Polygon([(X, Y), (X + 9, Y + 9), (X + 9, Y), (X, Y + 9)])])
    assert "编号为 0" in refused(session, tmp_path, "bad_argument", "boundary_points", layer="叉")


def test_degrees_are_projected_and_commas_shift_nothing(session, tmp_path):
    write(tmp_path, "度.gpkg/度", [shapely.box(117, 30, 117.001, 30.001)], crs=4490, 名称=["东,西"])
    assert codes(done(session, "export_boundary_txt", layer="度.gpkg", output="度.txt")) == ["text_changed"]
    text = (tmp_path / "度.txt").read_text("gbk")
    assert "带号=39" in text and ",1,东、西,面,,,,@" in text and ",39500000.000\n" in text


def test_points_as_a_layer_and_as_a_workbook(session, tmp_path):
    write(tmp_path, "宗地.shp", [box(0, 0, 30, 20)], DKBH=["=1+1"])
    done(session, "boundary_points", layer="宗地", output="点.shp")
    points = read(tmp_path, "点.shp")
    expected = [["J1", Y + 20, X, 30], ["J2", Y + 20, X + 30, 20], ["J3", Y, X + 30, 30], ["J4", Y, X, 20]]
    assert points[["点号", "X", "Y", "边长"]].to_numpy().tolist() == expected
    assert points.geometry.x.tolist() == points["Y"].tolist()
    done(session, "boundary_points", layer="宗地", output="表.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "表.xlsx").active
    assert [list(row[2:]) for row in sheet.values][4:] == [*expected, ["J1", Y + 20, X, None]]
    assert "600.00 平方米，合 0.0600 公顷、0.90 亩" in sheet["A4"].value
    assert (sheet["A5"].value, sheet["A5"].data_type, sheet["D5"].number_format) == ("=1+1", "s", "0.000")


def test_files_on_two_datums_are_not_joined(session, tmp_path):
    (tmp_path / "批").mkdir()
    (tmp_path / "批" / "新.txt").write_text(TEXT, encoding="gbk")
    (tmp_path / "批" / "旧.txt").write_text(TEXT.replace("2000国家大地", "1980西安"), encoding="gbk")
    message = refused(session, tmp_path, "unsafe_datum", "import_boundary_txt", path="批")
    assert all(words in message for words in ("新.txt", "旧.txt", "分开导入"))
