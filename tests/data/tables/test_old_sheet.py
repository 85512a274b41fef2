"""ledger.xls was written with xlwt: a title, a header, three rows (two under one merged name) and a total."""

from pathlib import Path

import pandas as pd

from fishbone.data.tables import read_table, sheet_names
from fishbone.errors import collect_warnings

LEDGER = Path(__file__).with_name("ledger.xls")


def test_an_xls_file_is_read_like_any_sheet():
    with collect_warnings() as warnings:
        table = read_table(LEDGER).table
    assert sheet_names(LEDGER) == ["台账", "Sheet2"]
    assert table.to_dict("list") == {
        "村": ["东村", "东村", "西村"],
        "地类": ["0101", "0102", "0301"],
        "面积": [1.5, 2, 3],
        "日期": [pd.Timestamp("2024-01-31")] * 3,
    }
    assert (list(table.index), [one["code"] for one in warnings]) == ([3, 4, 5], ["title_rows", "total_rows"])
