from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from fishbone.data.tables import read_table, sheet_names
from fishbone.errors import FishBoneError, collect_warnings

CLEAN = "名称,编码,面积,日期\n甲村,0101,1234.5,2024-01-31\n乙村,1001,-8,2023-12-05\n"
ROWS = [["甲村", "0101", 1234.5, datetime(2024, 1, 31)], ["乙村", "1001", -8, datetime(2023, 12, 5)]]


def load(path, sheet=""):
    with collect_warnings() as warnings:
        table = read_table(path, sheet).table
    rows = [[None if pd.isna(value) else value for value in row] for row in table.astype(object).to_numpy().tolist()]
    return table, rows, {warning["code"]: warning["message"] for warning in warnings}


@pytest.fixture
def text(tmp_path):
    def read(content, encoding="utf-8", name="表.csv"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return load(tmp_path / name)

    return read


@pytest.fixture
def sheet(tmp_path):
    def read(rows, merged=(), formats=None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        for cell, number_format in (formats or {}).items():
            book.active[cell].number_format = number_format
        book.create_sheet("空表")
        book.save(tmp_path / "表.xlsx")
        return load(tmp_path / "表.xlsx")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", "\t", ";", "|", "，", "   ", " , "])
def test_encodings_and_separators_pass_without_noise(text, encoding, separator):
    table, rows, warnings = text(CLEAN.replace(",", separator).replace("\n", "\r\n"), encoding)
    assert (list(table), rows, warnings) == (["名称", "编码", "面积", "日期"], ROWS, {})
    assert table.index.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1234.5", '"1,234.50"'),
        ("1234.5", "１２３４．５"),
        ("1234.5", "1 234.5"),
        ("1234.5", "1.2345E+03"),
        ("-8", "−8"),
        ("-8", "(8.00)"),
        ("2024-01-31", "31-Jan-2024"),
        ("2024-01-31", '"January 31, 2024"'),
        ("0101", '="0101"'),
        ("0101", "'0101"),
        ("2024-01-31", "2024年1月31日"),
        ("2024-01-31", "2024.1.31"),
        ("2024-01-31", "31/01/2024"),
        ("2024-01-31", "1/31/2024"),
        ("2024-01-31", "2024/1/31 0:00"),
        ("\n", ",,\r"),
        ("名称", "sep=,\n名称"),
    ],
)
def test_spellings(text, old, new):
    assert text(CLEAN.replace(old, new))[1:] == (ROWS, {})


def test_what_surrounds_the_data_is_left_out_and_named(text):
    header, first, second = CLEAN.splitlines()
    lines = [
        "面积汇总表,,,",
        "填报单位：某局,,,单位：亩",
        header,
        ",,（亩）,",
        first,
        "甲乡小计,,1234.5,",
        ",,,",
        header,
        second,
    ]
    table, rows, warnings = text("\n".join([*lines, "合  计,,1226.5,", "注：不含水域"]))
    assert (rows, table.index.tolist()) == (ROWS, [5, 9])
    assert set(warnings) == {"title_rows", "total_rows", "blank_rows", "header_rows", "note_rows", "unit_row"}
    assert "第 6 行" in warnings["total_rows"]
    assert "第 10 行" in warnings["total_rows"]


def test_rows_that_only_resemble_totals_or_notes_stay(text):
    _, rows, warnings = text("名称,数,说明\n会计,1,\n合计村,2,\n甲,3,合计\n注塑厂,,\n")
    assert ([row[0] for row in rows], warnings) == (["会计", "合计村", "甲", "注塑厂"], {})


@pytest.mark.parametrize("codes", [["0101", "1001"], ["320102199001011234", "320102199001011235"], ["12E3", "1E5"]])
def test_codes_stay_text(text, codes):
    assert text("\n".join(["代码", *codes]))[1:] == ([[code] for code in codes], {})


@pytest.mark.parametrize(
    ("cells", "code", "named"),
    [
        (["1.5", "2", "约3"], "mixed_column", "第 4 行「约3」"),
        (["2024-01-31", "2024-02-01", "2024-02-30"], "mixed_column", "第 4 行"),
        (["01/02/2024", "03/04/2024"], "ambiguous_dates", "01/02/2024"),
        (["3.20102E+17", "3.20103E+17"], "digits_lost", "3.20102E+17"),
    ],
)
def test_a_doubtful_column_stays_text_and_says_why(text, cells, code, named):
    _, rows, warnings = text("\n".join(["值", *cells]))
    assert rows == [[cell] for cell in cells]
    assert named in warnings[code]


def test_a_dash_is_a_missing_number_but_real_text(text):
    assert text("名,数\n无,1\n乙,—\n")[1] == [["无", 1], ["乙", None]]


def test_decimal_commas(text):
    assert text("名;面积;长\n甲;1.234,5;1,250\n乙;0,25;2,500\n")[1] == [["甲", 1234.5, 1.25], ["乙", 0.25, 2.5]]
    assert text("名;面积;户\n甲;0,5;1.200\n")[1] == [["甲", 0.5, 1200]]
    assert text("名\t地块\n甲\t1,2\n")[1] == [["甲", "1,2"]]


@pytest.mark.parametrize(
    ("content", "names", "count"),
    [
        ("名,,名,名_1\n甲,1,乙,丙\n", ["名", "字段2", "名_2", "名_1"], 1),
        (",名\n0,甲\n1,乙\n", ["字段1", "名"], 2),
        ("地类,2015,2018\n耕地,1.5,2.5\n", ["地类", "2015", "2018"], 1),
        ("J1,3831702.467,472023.502\nJ2,3831679.064,471988.953\n", ["字段1", "字段2", "字段3"], 2),
        ("Unnamed: 0,名\n0,甲\n", ["Unnamed: 0", "名"], 1),
        ("名,数\n", ["名", "数"], 0),
        ("名,数,注\n甲,,\n乙,,\n丙,,\n丁,,\n", ["名", "数", "注"], 4),
        ("地址\n人民路 1 号\n东至路，西至河\n南街\n", ["地址"], 3),
        ("面积\n1,234.5\n22,000\n", ["面积"], 2),
    ],
)
def test_headers(text, content, names, count):
    table = text(content)[0]
    assert (list(table), len(table)) == (names, count)


def test_broken_rows_are_listed_and_spoil_no_other(text):
    table, rows, warnings = text('名,数\n"甲,1\n乙,2\n丙,丁,3\n"戊\n己",4\n')
    assert (rows, table.index.tolist()) == ([['"甲', 1], ["乙", 2], ["戊\n己", 4]], [2, 3, 5])
    assert "第 4 行（丙 丁 3）" in warnings["unreadable_rows"]
    assert "第 2 行" in warnings["odd_quotes"]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", ""), ("a.csv", "PK\3\4"), ("a.csv", "a,b\n" + 'x","\n' * 99), ("a.xlsx", CLEAN), ("a.dat", "甲\n")],
)
def test_files_that_hold_no_table_are_refused(text, name, content):
    with pytest.raises(FishBoneError, match=name):
        text(content, name=name)


def test_a_form_with_merged_cells(sheet):
    rows = [
        ["成果表"],
        ["乡镇", "坐标", None, "面积"],
        [None, "X", "Y", None],
        ["甲乡", 1.5, 2.5, 100],
        [None, 3.5, 4.5, None],
        ["合计", None, None, 100],
    ]
    table, rows, warnings = sheet(rows, ["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A4:A5", "D4:D5", "A6:C6"])
    assert list(table) == ["乡镇", "坐标_X", "坐标_Y", "面积"]
    assert rows == [["甲乡", 1.5, 2.5, 100], ["甲乡", 3.5, 4.5, None]]
    assert set(warnings) == {"title_rows", "total_rows", "merged_numbers"}


def test_excel_cells_mean_what_they_show(sheet):
    rows = [["码", "文", "数", "证号", "式", "错"], [101, "1001", "12.5", 320102199001011234, "=1+1", "#DIV/0!"]]
    _, rows, warnings = sheet(rows, formats={"A2": "0000", "B2": "@"})
    assert rows == [["0101", "1001", 12.5, "320102199001011000", None, None]]
    assert "D2" in warnings["digits_lost"]
    assert "E2" in warnings["formulas_uncalculated"]
    assert "F2" in warnings["cell_errors"]


def test_a_real_workbook_needs_its_sheet_named(shared):
    (path,) = (shared / "data/real/tables").glob("*.xlsx")
    assert sheet_names(path) == ["通用", "全部转一级类", "待细分转一级类"]
    table, _, warnings = load(path, "通用")
    assert (len(table), (table["用地用海性质"] == "待细分").sum(), warnings) == (68, 7, {})
    for name in ("", "没有"):
        with pytest.raises(FishBoneError, match="全部转一级类"):
            read_table(path, name)


@pytest.mark.parametrize(
    ("line", "code", "height"),
    [
        ("01,,448000.1,4418000.4,45.6", None, 45.6),
        ("01，FW，448000.1，4418000.4，45.6，", "FW", 45.6),
        ("01,131100,448000.1,4418000.4,45.6", "131100", 45.6),
        ("01,131100,448000.1,4418000.4,", "131100", None),
        ("01,448000.1,4418000.4,45.6,", None, 45.6),
        ("01,448000.1,4418000.4,45.6,101", "101", 45.6),
        ("01 448000.1 4418000.4 45.6", None, 45.6),
    ],
)
def test_cass_layouts(text, line, code, height):
    table, rows, warnings = text(f"\n{line}\n02,,448000.1,北,1\n", name="点.dat")
    assert (rows, table.index.tolist()) == ([["01", code, 448000.1, 4418000.4, height]], [2])
    assert "第 3 行" in warnings["unreadable_rows"]


@pytest.mark.parametrize(
    ("lines", "total", "warned"),
    [
        ("全镇,30 甲,10 乙,20", 30, ["total_rows"]),
        ("甲,10 乙,20 共计2个村,30 平均,15", 30, ["total_rows"]),
        ("甲,10 乙,20 共和村,31", 61, []),
        ("甲,10 乙,20 共和村,30", 60, []),
        ("甲,10 乙,20 全镇,7", 37, []),
        ("甲,1 乙,2 丙,4 ,7", 14, ["maybe_total"]),
        ("甲,1 乙,2 丙,4 ,8", 15, []),
        ("甲,10 乙,#DIV/0! 丙,20", 30, ["cell_errors"]),
        ("栏次,1 甲,10 乙,20", 30, ["unit_row"]),
        ("甲,10亩 乙,2.5亩", 12.5, ["units_dropped"]),
        ("甲,25% 乙,50%", 0.75, ["units_dropped"]),
        ("甲,1亩 乙,2公顷", "1亩2公顷", ["mixed_column"]),
    ],
)
def test_what_a_column_adds_up_to(text, lines, total, warned):
    table, _, warnings = text(f"村,面积 {lines} ".replace(" ", "\n"))
    assert (table["面积"].sum(), list(warnings)) == (total, warned)


def test_an_angle_that_only_its_format_spells(sheet):
    assert sheet([["经度"], [1212908.5]], formats={"A2": '0"°"00"′"00.0"″"'})[1] == [["121°29′08.5″"]]


@pytest.mark.parametrize("merged", [["B1:C1", "D1:E1"], []])
@pytest.mark.parametrize("corner", [(None, "点名"), ("点名", None)])
def test_a_sparse_upper_row_names_the_columns_below_it(sheet, merged, corner):
    header = [[corner[0], "2000", None, "西安80"], [corner[1], "X", "Y", "X", "Y"]]
    table, rows, warnings = sheet([*header, ["K1", 1.5, 2, 3, 4], ["K2", 5, 6, 7, 8]], merged)
    assert list(table) == ["点名", "2000_X", "2000_Y", "西安80_X", "西安80_Y"]
    assert len(rows) == 2 and not warnings


def test_a_place_and_a_date_above_the_header_name_no_columns(sheet):
    rows = [["甲村", None, None, "一月"], ["户主", "地类", "面积", "单价", "金额"], *[["张", "水田", 1, 2, 2]] * 2]
    table, _, warnings = sheet(rows, ["A1:B1", "D1:E1"])
    assert list(table) == rows[1] and set(warnings) == {"title_rows"}
