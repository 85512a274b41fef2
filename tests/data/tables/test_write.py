import csv
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyogrio
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.chart import BarChart, Reference

from fishbone.data.tables import read_table, sheet_names, write_table
from fishbone.errors import FishBoneError
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

RISKY = ["0101", "320102199001011234", "=1+1", "+86", "-1", "@A1", "1-2", "1E5", "TRUE", "2024年1月"]
WORDS = [*RISKY, "合计", "甲乡小计", "注：甲", "无", "1001", "_x000D_", "#N/A", "sep=;", "名", "a,b", "甲，乙", "甲 乙"]
texts = st.one_of(st.sampled_from(WORDS), st.text("甲a01.,;|\"'<& \t\r\n\x01：－１", min_size=1, max_size=6))
numbers = st.floats(-1e14, 1e14).filter(lambda number: number != 0)
moments = st.datetimes(datetime(1850, 1, 1), datetime(2100, 1, 1)).map(lambda moment: moment.replace(microsecond=0))
COLUMNS = {
    Field("名", "TEXT"): texts,
    Field("2018", "TEXT"): st.none() | texts,
    Field("面积（单位：亩）", "DOUBLE"): st.none() | numbers,
    Field("=n", "BIGINTEGER"): st.none() | st.integers(-(10**14), 10**14),
    Field("时间", "DATE"): st.none() | moments,
    Field("是否", "BOOLEAN"): st.none() | st.booleans(),
}
AREAS = Features.build("汇总", {Field("地类", "TEXT"): ["耕地", "林地"], Field("面积", "DOUBLE"): [1.5, 2.25]})


def cells(features):
    return {name: [None if pd.isna(v) else v for v in column.tolist()] for name, column in features.table.items()}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@given(
    rows=st.lists(st.tuples(*COLUMNS.values()), min_size=1, max_size=5), width=st.integers(1, 6), totals=st.booleans()
)
def test_reading_gives_back_what_was_written(tmp_path_factory, suffix, rows, width, totals):
    path = tmp_path_factory.mktemp("table") / f"a{suffix}"
    features = Features.build("表", {field: [row[i] for row in rows] for i, field in enumerate(list(COLUMNS)[:width])})
    write_table(path, features, total={"=n": 5} if totals else None)
    assert cells(read_table(path)) == cells(features)


def test_excel_gets_text_as_text_and_numbers_as_numbers(tmp_path):
    count = len(RISKY)
    columns = {
        Field("t", "TEXT"): RISKY,
        Field("n", "FLOAT"): [0.1] * count,
        Field("id", "BIGINTEGER"): [10**17 + 1] * count,
    }
    write_table(tmp_path / "a.xlsx", Features.build("a/b", columns), total={"n": np.float64(1)})
    _, *rows, total = openpyxl.load_workbook(tmp_path / "a.xlsx")["a_b"].rows
    assert [[(cell.value, cell.data_type) for cell in row] for row in rows] == [
        [(text, "s"), (0.1, "n"), ("100000000000000001", "s")] for text in RISKY
    ]
    assert [(cell.value, cell.font.b) for cell in total[:2]] == [("合计", True), (1, True)]
    assert pyogrio.read_dataframe(tmp_path / "a.xlsx")["t"].tolist() == [*RISKY, "合计"]


def test_csv_has_a_byte_order_mark_and_no_cell_that_excel_would_convert(tmp_path):
    columns = {Field("t", "TEXT"): [*RISKY, "耕地"], Field("n", "LONG"): [-1] * (len(RISKY) + 1)}
    write_table(tmp_path / "a.csv", Features.build("表", columns))
    lines = (tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()
    assert lines[0][0] == "\ufeff"
    assert list(csv.reader(lines[1:])) == [*([f"\t{text}", "-1"] for text in RISKY), ["耕地", "-1"]]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_total_is_labelled_even_when_every_column_has_one(tmp_path, suffix):
    write_table(tmp_path / f"a{suffix}", Features.build("表", {Field("n", "LONG"): [1, 2]}), total={"n": 3})
    assert cells(read_table(tmp_path / f"a{suffix}")) == {"n": [1, 2]}


def test_other_sheets_keep_their_bytes(tmp_path):
    path, book, chart = tmp_path / "a.xlsx", openpyxl.Workbook(), BarChart()
    book.active.append([1, "=A1*2"])
    chart.add_data(Reference(book.active, 1, 1))
    book.active.add_chart(chart)
    book.save(path)

    def kept():
        with zipfile.ZipFile(path) as archive:
            return archive.read("xl/worksheets/sheet1.xml"), archive.read("xl/charts/chart1.xml")

    before = kept()
    write_table(path, AREAS, sheet="New")
    write_table(path, AREAS.take(np.array([1])), sheet="new")
    assert (sheet_names(path), kept()) == (["Sheet", "New"], before)
    assert list(openpyxl.load_workbook(path)["New"].values) == [("地类", "面积"), ("林地", 2.25)]


def test_a_sheet_is_added_to_a_workbook_made_by_excel(real):
    (path,) = real("tables").glob("*.xlsx")
    before = cells(read_table(path, "通用"))
    write_table(path, AREAS)
    assert cells(read_table(path, "通用")) == before
    assert pyogrio.read_dataframe(path, layer="汇总").to_dict("list") == {"地类": ["耕地", "林地"], "面积": [1.5, 2.25]}


def test_what_excel_cannot_hold_is_refused(tmp_path):
    for features, sheet, cause in [
        (Features.build("表", {Field("n", "DOUBLE"): np.zeros(2**20)}), "", "1048577 行"),
        (Features.build("表", {Field("t", "TEXT"): ["字" * 32768]}), "", "A2"),
        (AREAS, "甲/乙", "工作表名"),
    ]:
        with pytest.raises(FishBoneError, match=cause):
            write_table(tmp_path / "a.xlsx", features, sheet=sheet)
    assert not (tmp_path / "a.xlsx").exists()
