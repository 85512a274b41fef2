import numpy as np
import openpyxl
import pandas as pd
import pytest
import shapely
from pytest import approx

from fishbone import Session
from fishbone.geo.land_balance import balance
from fishbone.geo.units import find_unit
from tests.support import box, codes, done, point, read, refused, write


@pytest.fixture
def villages(tmp_path):
    """5000, 3000 and 2000 m² in one village, and 1000 m² in another."""
    shapes = [box(0, 0, 50, 100), box(50, 0, 80, 100), box(80, 0, 100, 100), box(100, 0, 110, 100)]
    write(tmp_path, "图斑.shp", shapes, 村=["01", "01", "01", "02"], KZMJ=[10000.07] * 3 + [1000.5], 整数=[0] * 4)


@pytest.mark.parametrize("control", ["控制.csv", "kzmj"])
def test_each_village_is_adjusted_to_its_own_control_area(session, tmp_path, villages, control):
    (tmp_path / "控制.csv").write_text("序号,村代码,控制面积（公顷）\n7,2,0.10005\n8,1,1.000007\n", encoding="gbk")
    args = {"layer": "图斑", "field": "面积", "by": "村", "control": control}
    assert Session(tmp_path).run("adjust_area", **args).data["preview"]["count"] == 4
    result = done(session, "adjust_area", **args)
    assert list(read(tmp_path, "图斑.shp")["面积"]) == [5000.04, 3000.02, 2000.01, 1000.5]
    assert ([row["差值"] for row in result.rows], codes(result)) == ([0.07, 0.5], [])


def test_doubtful_control_areas(session, tmp_path, villages):
    def message(**args):
        return refused(session, tmp_path, "bad_argument", "adjust_area", layer="图斑", **{"field": "面积", **args})

    assert all(value in message(total="1.1") for value in ("1.10 平方米", "11,000.0"))
    assert "两位小数" in message(total="1.1公顷", field="整数")
    assert "control" in message(total="1.1公顷", by="村")
    for rows, fault in (("01,10000\n", "02（没有）"), ("01,10000\n02,1000\n02,1001\n", "02（1000、1001）")):
        (tmp_path / "控制.csv").write_text("村,面积\n" + rows, encoding="utf-8")
        assert fault in message(by="村", control="控制.csv")
    assert codes(done(session, "adjust_area", layer="图斑", field="面积", total=1.11, unit="公顷")) == [
        "large_misclosure"
    ]


def test_numbers_restart_in_each_village_and_skip_what_has_no_place(session, tmp_path):
    corners = [(200, 100.4), (0, 100), (100, 99.8), (0, 50), (0, 500)]
    shapes = [*(box(x, y - 10, x + 10, y) for x, y in corners), None]
    write(tmp_path, "库.gdb/图斑", shapes, 村=list("甲甲甲甲乙乙"))
    for args, expected in (({}, [3, 1, 2, 4, 1, 0]), ({"distance": 0}, [1, 2, 3, 4, 1, 0])):
        assert codes(done(session, "number_features", layer="图斑", field="号", by="村", **args)) == ["not_numbered"]
        assert list(read(tmp_path, "库.gdb/图斑")["号"].fillna(0)) == expected
    assert "repeated_numbers" in codes(
        done(session, "number_features", layer="图斑", field="码", by="村", pattern="T01")
    )
    refused(session, tmp_path, "bad_argument", "number_features", layer="图斑", field="村", by="村")


def test_zones_take_points_on_their_edge_once_and_polygons_by_their_larger_part(session, tmp_path):
    write(tmp_path, "区.shp", [box(0, 0, 10, 10), box(10, 0, 20, 10)], 名称=["西", "东"])
    write(tmp_path, "井.shp", [point(10, 5), point(15, 5), point(30, 5)], 名称=list("甲乙丙"))
    write(tmp_path, "地.shp", [box(9, 0, 15, 5)], 名称=["甲"])
    args = {"field": "号", "overlay": "区", "pattern": "东01"}
    assert codes(done(session, "number_features", layer="井", **args)) == ["tied", "not_numbered"]
    assert list(read(tmp_path, "井.shp")["号"].fillna("")) == ["西01", "东01", ""]
    assert [row["新值"] for row in done(session, "number_features", layer="地", **args).rows] == ["东01"]


def survey_parcels(folder, width=12.3456):
    shapes = [box(0, 0, width, 100), box(20, 0, 30, 100), box(30, 0, 50, 100), box(50, 0, 80, 100), box(80, 0, 85, 100)]
    columns = {"DLBM": ["0101", "0303", "0404", "0201K", "011"], "村": ["=甲", "=甲", "乙", "乙", "乙"]}
    write(folder, "DLTB.shp", shapes, TBMJ=[1234.56, 1000.02, 2000, 3000, 500], KCXS=[0.0832, 0, None, 0, 0], **columns)


def class_areas(result):
    return {row["地类编码"]: row["面积_平方米"] for row in result.rows}


def test_the_summary_deducts_ridges_and_lists_unknown_codes(session, tmp_path, monkeypatch):
    survey_parcels(tmp_path)
    result = done(session, "land_use_summary", layer="DLTB")
    expected = {"0303": 1000.02, "0101": 1131.84, "0201": 3000, "0404": 2000, "1203": 102.72, "011": 500}
    assert class_areas(result) == expected
    assert (result.data["total"], result.data["groups"]["湿地"], result.data["unknown"]) == (7734.58, 1000.02, ["011"])
    assert (result.data["categories"], codes(result)) == ({"农用地": 7234.58, "未识别": 500}, ["unknown_class"])
    assert "0404）计入农用地" in result.message
    monkeypatch.setenv("FISHBONE_OTHER_GRASSLAND", "未利用地")
    result = done(session, "land_use_summary", layer="DLTB", output="汇总")
    assert result.data["categories"]["未利用地"] == 2000 and "0404）计入未利用地" in result.message
    assert read(tmp_path, "结果.gdb/汇总")["面积_平方米"].sum() == approx(7734.58)


def test_stored_areas_are_not_used_after_a_cut(session, tmp_path):
    survey_parcels(tmp_path, width=10)
    result = done(session, "land_use_summary", layer="DLTB")
    assert "stale_measure" in codes(result)
    assert [class_areas(result)[code] for code in ("0101", "1203")] == approx([916.8, 83.2], abs=0.011)
    write(tmp_path, "范围.shp", [box(0, 0, 25, 50), box(0, 0, 25, 20)], 名称=["一期", "一期"])
    result = done(session, "land_use_summary", layer="DLTB", overlay="范围")
    assert class_areas(result) == approx({"0101": 458.4, "1203": 41.6, "0303": 250}, abs=0.011)
    assert result.rows[0]["名称"] == "一期" and "之外还有约 6,750 平方米" in result.message
    refused(session, tmp_path, "bad_argument", "land_use_summary", layer="DLTB", overlay="范围", area_field="TBMJ")


def test_the_workbook_adds_up_in_every_direction(session, tmp_path):
    survey_parcels(tmp_path)
    done(session, "land_use_summary", layer="DLTB", by="村", unit="亩", output="汇总.xlsx")
    classes, categories, zones = openpyxl.load_workbook(tmp_path / "汇总.xlsx")
    *rows, total = [row for row in classes.values if isinstance(row[5], int | float)]
    for is_subtotal in (True, False):
        assert sum(row[5] for row in rows if (row[2] == "小计") == is_subtotal) == approx(11.60, abs=1e-9)
    assert total[4:] == (5, 11.60, 100) and "0101" in [row[1] for row in rows]
    assert ("合计", 5, 11.60, 100) in categories.values and any("0404" in str(row[0]) for row in categories.values)
    first, second, total = list(zones.values)[4:7]
    assert (zones["A5"].value, zones["A5"].data_type, total[1]) == ("=甲", "s", 11.60)
    assert [a + b for a, b in zip(first[1:], second[1:], strict=True)] == approx(total[1:], abs=1e-9)
    subtotals = [value for value, cell in zip(first, zones[4], strict=True) if cell.value == "小计"]
    assert sum(subtotals) == approx(first[1], abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_rounding_lets_no_total_drift_over_many_zones(seed):
    random = np.random.default_rng(seed)
    entries = pd.DataFrame({"zone": random.integers(0, 80, 400), "area": random.integers(1, 10**7, 400), "count": 1})
    entries["text"] = random.choice(["0101", "0102", "0303", "0702", "1104"], 400)
    cells = balance(entries, [find_unit("亩", "area")], "农用地")
    assert cells["面积_亩"].sum() == approx(entries["area"].sum() * 0.000015, abs=0.005)
    for ours, theirs in (("zone", "zone"), ("地类编码", "text")):
        exact = entries.groupby(theirs)["area"].sum() * 0.000015
        assert list(cells.groupby(ours)["面积_亩"].sum()) == approx(list(exact), abs=0.00999)


def test_a_plain_table_gives_exact_units_and_a_percentage_is_no_factor(session, tmp_path):
    (tmp_path / "台账.csv").write_text("地类名称,图斑面积,扣除系数\n水田,999642.70,0\n旱地,1,8.32\n", encoding="utf-8")
    args = {"layer": "台账.csv", "unit": "公顷、亩"}
    (row,) = done(session, "land_use_summary", where="扣除系数 = 0", **args).rows
    assert (row["面积_公顷"], row["面积_亩"]) == (99.9643, 1499.46)
    assert "8.32" in refused(session, tmp_path, "bad_argument", "land_use_summary", **args)


def test_conversion_by_code_keeps_zeros_and_what_a_person_decided(session, tmp_path):
    write(tmp_path, "图斑.shp", [point(0, 0)] * 4, DLBM=["0101", "0103", "0204", None], 新=[None, None, "0205", None])
    lookup = "三调,编码,名称\n水田,0101,水田\n旱地,0103,旱地\n旱地,0102,水浇地\n其他园地,待细分,待细分\n"
    (tmp_path / "对照.csv").write_text(lookup, encoding="gbk")
    args = {"layer": "图斑", "table": "对照.csv", "field": "新"}
    assert "编码、名称" in refused(session, tmp_path, "ambiguous", "convert_classes", **args)
    result = done(session, "convert_classes", value_field="编码", **args)
    assert list(read(tmp_path, "图斑.shp")["新"].fillna("")) == ["0101", "", "0205", ""]
    assert [row["reason"] for row in result.rows] == ["原地类为空", "对照表里有几个结果：0103、0102", "待细分"]
    (tmp_path / "对照.csv").write_text("甲,乙\n水田,水田\n园地,其他园地\n", encoding="gbk")
    assert "table_field" in refused(session, tmp_path, "ambiguous", "convert_classes", **args)


def test_minimum_areas_and_slivers_go_by_land_class(session, tmp_path, monkeypatch):
    least = {"0702": 200, "1202": 200, "0101": 400, "1206": 600, "其他": 30}
    sizes = [size - less for size in least.values() for less in (0, 1)]
    shapes = [box(0, 20 * n, size / 10, 20 * n + 10) for n, size in enumerate(sizes)]
    classes = [code for code in least for _ in range(2)]
    thin = [box(0, y, 3000, y + 0.3) for y in (300, 310, 320)]
    write(tmp_path, "DLTB.shp", shapes + thin, DLBM=[*classes, "1006", "1107A", "0101"])

    def found(problem, **args):
        return [
            row["id"] for row in done(session, "check_geometry", layer="DLTB", **args).rows if row["problem"] == problem
        ]

    assert (found("碎面"), found("狭长面"), found("碎面", area=100)) == ([1, 3, 5, 7, 9], [12], [8, 9])
    monkeypatch.setenv("FISHBONE_MINIMUM_AREAS", "100，100，600")
    assert found("碎面") == [7, 9]


def test_a_boundary_shows_the_gaps_at_the_edge_and_hairlines_count(session, tmp_path):
    write(tmp_path, "图斑.shp", [box(0, 0, 10, 1000), box(9.9995, 0, 19, 1000)], 名=["甲", "乙"])
    write(tmp_path, "界.shp", [shapely.union(box(0, 0, 20, 1000), box(50, 0, 55, 10))], 名=["村"])
    rows = done(session, "check_geometry", layer="图斑", overlay="界").rows
    assert sorted((row["problem"], round(row["size"], 2)) for row in rows) == [
        ("缝隙", 50),
        ("缝隙", 1000),
        ("重叠", 0.5),
    ]
    assert done(session, "check_geometry", layer="图斑", xy_tolerance="1毫米").rows == []


def test_ridges_are_deducted_from_net_and_deducted_areas_alone(session, tmp_path):
    write(tmp_path, "田.shp", [box(0, 0, 50, 100)], DLBM=["0101"], TBDLMJ=[4500.0], KCMJ=[500.0])
    result = done(session, "land_use_summary", layer="田", method="plane")
    assert (result.data["groups"], codes(result)) == ({"耕地": 4500, "其他土地": 500}, [])


def test_adjusting_needs_whole_groups_and_the_right_key(session, tmp_path, villages):
    (tmp_path / "控制.csv").write_text("序号,村代码,控制面积\n1,2,1000.5\n2,1,10000.07\n", encoding="gbk")
    args = {"layer": "图斑", "field": "面积", "by": "村", "control": "控制.csv"}
    assert [row["控制面积"] for row in done(session, "adjust_area", **args).rows] == [10000.07, 1000.5]
    done(session, "select_by_attribute", layer="图斑", where="@area > 2500")
    assert "1 个图斑" in refused(session, tmp_path, "ambiguous", "adjust_area", **args)


def test_numbering_a_part_keeps_the_rest_and_uses_its_own_groups_name(session, tmp_path):
    write(tmp_path, "库.gdb/点", [point(0, 30), point(0, 20), point(0, 10)], 区=["甲区", "乙区", "乙区"], n=[1, 2, 3])
    args = {"layer": "点", "field": "号", "by": "区", "pattern": "甲区-001"}
    assert codes(done(session, "number_features", where="区 = '乙区'", **args)) == []
    assert codes(done(session, "number_features", where="n = 3", **args)) == ["repeated_numbers"]
    assert list(read(tmp_path, "库.gdb/点")["号"].fillna("")) == ["", "乙区-001", "乙区-001"]


def test_a_stored_area_is_taken_in_its_named_unit_and_ridges_only_once(session, tmp_path):
    (tmp_path / "表.csv").write_text("DLBM,面积_亩,TBDLMJ,KCXS\n0101,15,9000,0.1\n", encoding="gbk")
    assert done(session, "land_use_summary", layer="表.csv", area_field="面积_亩").data["total"] == 10_000
    assert "再扣一次" in refused(
        session, tmp_path, "bad_argument", "land_use_summary", layer="表.csv", area_field="TBDLMJ"
    )


def test_a_long_numeric_code_in_a_good_dat_stays_a_code(session, tmp_path):
    (tmp_path / "点.dat").write_bytes(b"1,,45000.100,5000.200,45.600\r\n2,131100,45010.100,5010.200,45.700\r\n")
    assert [row["高程"] for row in done(session, "query_features", layer="点.dat").rows] == [45.6, 45.7]


def test_boundary_points_leave_a_plane_that_distorts(session, tmp_path):
    write(tmp_path, "库.gdb/远", [box(900_000, 0, 900_100, 100)], n=[1])  # 9° from its central meridian
    assert read(tmp_path, done(session, "boundary_points", layer="远").outputs[0]["path"]).crs.to_epsg() == 4529
