"""Tables that Chinese Excel opens as they are: text stays text, and numbers are numbers."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from fishbone.data.tables.columns import AMOUNT, MONTHS, is_missing
from fishbone.data.tables.grid import TEXT_MARK
from fishbone.data.tables.layout import looks_like_label
from fishbone.data.tables.write_sheet import write_sheet
from fishbone.errors import FishBoneError, warn
from fishbone.geo.cells import HALF_WIDTH, as_text, widen
from fishbone.geo.features import Features
from fishbone.geo.fields import INTEGERS

TOTAL_LABEL = "合计"
_EXCEL_INTEGERS = 10**15
# Text that Excel would take for a formula, a number, a date or a truth value, or whose blanks a reader would trim.
_CONVERTED = re.compile(
    r"^[\s=+\-@'#]|\s$|^(?:true|false)$"
    rf"|^(?=\D*\d)[\d\W_ET年月日号时点分秒]+$|^(?=\D*\d)[\d\W]*(?:{'|'.join(MONTHS)})[a-z]{{0,6}}[\d\W]*$",
    re.IGNORECASE,
)


def write_table(path: Path, features: Features, *, sheet: str = "", total: Mapping[str, object] | None = None) -> None:
    """Write a .csv, or one sheet of an .xlsx, whose other sheets are kept. `total` gives a last row by field name."""
    columns = _columns(features)
    if not columns:
        raise FishBoneError("bad_argument", f"「{features.name}」没有可以写进表格的字段。请先添加字段，或改存为图层。")
    header = [_guarded(name) for name in columns]
    last = _total_row(list(columns), total) if total is not None else None
    if path.suffix.lower() == ".xlsx":
        write_sheet(path, sheet or _sheet_name(features.name), header, list(columns.values()), last)
        return
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel assumes GBK
        for rows in ([header], zip(*columns.values(), strict=True), [last] if last else []):
            file.writelines(map(_csv_line, rows))


def _columns(features: Features) -> dict[str, list[object]]:
    columns = {}
    for field in features.fields:
        values = features.table[field.name]
        if field.type == "BLOB":
            warn("field_dropped", f"表格不能存二进制字段，「{field.name}」未写入。需要它时请改存到地理数据库。")
            continue
        if field.type == "FLOAT":
            values = pd.Series(widen(values.to_numpy()))
        elif field.type in INTEGERS and (values.astype("float64").abs() >= _EXCEL_INTEGERS).any():
            values = values.astype("str")  # Excel keeps 15 digits of a number
        cells = values.tolist()
        known = {text: _cell(text) for text in set(cells)} if values.dtype == "str" else None
        columns[field.name] = [known[cell] for cell in cells] if known else [_cell(cell) for cell in cells]
    return columns


def _cell(value: object) -> object:
    """None, a finite number, a boolean, a date, or text that is marked if it could be misread."""
    if isinstance(value, str):
        return TEXT_MARK + value if looks_like_label(value) or is_missing(value) else _guarded(value) or None
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else _guarded(str(value))
    if isinstance(value, np.generic):
        return _cell(value.item())
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    return value if isinstance(value, int | date) else _guarded(str(value))


def _guarded(text: str) -> str:
    narrow = text if text.isascii() else text.translate(HALF_WIDTH)
    return TEXT_MARK + text if _CONVERTED.search(narrow) or AMOUNT.fullmatch(text) else text


def _total_row(names: list[str], total: Mapping[str, object]) -> list[object]:
    """The label takes the first column that has no total of its own, or one more at the end."""
    row = [TOTAL_LABEL if total.get(name) == TOTAL_LABEL else _cell(total.get(name)) for name in names]
    if TOTAL_LABEL not in row:
        position = [*row, None].index(None)
        row[position : position + 1] = [TOTAL_LABEL]
    return row


def _sheet_name(name: str) -> str:
    return re.sub(r"[\\/?*\[\]:\x00-\x1f]", "_", name)[:31].strip("' ") or "Sheet1"


def _csv_line(cells: Iterable[object]) -> str:
    return ",".join(map(_csv_cell, cells)) + "\r\n"


def _csv_cell(value: object) -> str:
    if isinstance(value, str):
        # Always quoted, so that no punctuation inside is taken for a separator.
        return '"' + value.replace("\0", "").replace('"', '""') + '"'
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else as_text(value) if isinstance(value, date) else repr(value)
