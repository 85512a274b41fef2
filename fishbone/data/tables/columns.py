"""The type of a column of text. It becomes numbers or dates only if all of it can, with nothing lost."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from fishbone.data.tables.grid import TEXT_MARK, plain
from fishbone.errors import excerpt, listing, warn
from fishbone.geo.cells import HALF_WIDTH, parse_date
from fishbone.geo.fields import Field, FieldType

_NARROW = HALF_WIDTH | {ord("−"): "-", ord("。"): ".", 0xA0: " ", 0x202F: " "}
# No leading zero, no sixteenth digit and no bare exponent (12E3): those are codes.
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]{0,14})(\.[0-9]*)?|(\.[0-9]+))([eE](?(1)[+-]?|[+-])[0-9]{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([, '])[0-9]{3}(?:\1[0-9]{3})*(?:\.[0-9]*)?")
_ROUNDED_CODE = re.compile(r"[1-9](?:\.[0-9]{1,5})?E\+(?:1[1-9]|2[0-9])")  # how Excel saves a long code to CSV
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})( .*)?")
_MISSING = {
    "-",
    "--",
    "—",
    "——",
    "–",
    "/",
    "\\",
    "无",
    "空",
    "<空>",
    "null",
    "<null>",
    "none",
    "nan",
    "na",
    "n/a",
    "#n/a",
}
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED_MONTH = re.compile(rf"(?:(\d\d?)[- ])?({'|'.join(MONTHS)})[a-z]*\.?[- ](?:(\d\d?),? )?(\d{{4}})", re.I | re.A)
_DATE_HEADING = re.compile(r"日期|时间|年月|生日|(?<![a-z])date|(?-i:Date)|(?:rq|sj)$", re.IGNORECASE)
_SERIAL_DAYS = (10_000, 73_051)  # 1927 to 2099, counted as Excel counts days
AMOUNT = re.compile(
    r"[¥￥] ?(?P<price>[-\d,.]{1,30})|(?P<figure>[-+\d,.．]{1,30}) ?"
    r"(?P<unit>[%％㎡]|万?[亩元]|公顷|平方(?:米|千米|公里))"
)
_BOOLEANS = {"true": True, "false": False}


def read_number(cell: str) -> int | float | None:
    match = _NUMBER.fullmatch(cell)
    if not match:
        cell = cell.translate(_NARROW)
        if cell[:1] + cell[-1:] == "()" and ("." in cell or "," in cell):  # an accountant's negative; (1) is a label
            cell = "-" + cell[1:-1]
        if grouped := _GROUPED.fullmatch(cell):
            cell = cell.replace(grouped[1], "")
        if not (match := _NUMBER.fullmatch(cell)):
            return None
    if not match.lastindex:
        return int(cell)
    return float(cell) if math.isfinite(float(cell)) else None


def is_missing(cell: str) -> bool:
    """Whether this is what people put where there is no number or date."""
    return len(cell) < 7 and cell.translate(_NARROW).lower() in _MISSING


def typed_column(table: str, name: str, cells: Sequence[str], numbers: Sequence[int]) -> tuple[Field, list[object]]:
    """`numbers` are the cells' row numbers, for warnings."""
    distinct = set(cells) - {""}
    texts = {cell for cell in distinct if not is_missing(cell)}
    place = f"「{table}」的「{name}」列"
    if rounded := next((cell for cell in cells if "E+" in cell and _ROUNDED_CODE.fullmatch(cell)), None):
        warn(
            "digits_lost",
            f"{place}有「{rounded}」这样的值，像是被 Excel 截短的长代码，已按文本读入。请用原始数据核对。",
        )
    elif texts and not any(cell[0] == TEXT_MARK for cell in texts):
        readers: dict[str, Callable[[str], object]] = {
            "数字": read_number,
            "日期": _date_reader(place, texts),
            "真假值": _read_boolean,
        }
        if amounts := _amounts(place, texts):
            return Field(name, _type(list(amounts.values()))), [amounts.get(cell) for cell in cells]
        for label, read in readers.items():
            values = _read_all(texts, read)
            if len(values) == len(texts):
                if label == "数字" and _DATE_HEADING.search(name):
                    _warn_of_serial_dates(place, list(values.values()))
                return Field(name, _type(list(values.values()))), [values.get(cell) for cell in cells]
            if values and _warn_of_strays(place, label, cells, numbers, texts - values.keys()):
                break
    return Field(name, "TEXT"), [plain(cell) or None for cell in cells]


def _amounts(place: str, texts: set[str]) -> dict[str, object]:
    """Excel saves a cell to CSV as it is shown: 12%, ￥1,200, 10亩. These are numbers if all have one unit."""
    units, amounts = set(), {}
    for cell in texts:
        match = AMOUNT.fullmatch(cell)
        if not match or (number := read_number(match["price"] or match["figure"])) is None:
            return {}
        units.add((match["unit"] or "元").replace("％", "%"))
        amounts[cell] = float(f"{number / 100:.15g}") if "%" in units else number
    if len(units) > 1:
        warn("mixed_column", f"{place}混用了{listing(sorted(units))}，整列已按文本读入。要参与计算，请先统一单位。")
        return {}
    example = min(texts)
    warn("units_dropped", f"{place}带有单位，已去掉单位按数字读入：「{example}」读作 {amounts[example]}。")
    return dict(amounts)


def _read_all(texts: set[str], read: Callable[[str], object]) -> dict[str, object]:
    """Those that can be read; none once many have failed and they are the most."""
    values, failures = {}, 0
    for cell in texts:
        if (value := read(cell)) is not None:
            values[cell] = value
        elif (failures := failures + 1) > 200 + len(values):
            return {}
    return values


def _warn_of_strays(place: str, label: str, cells: Sequence[str], numbers: Sequence[int], strays: set[str]) -> bool:
    """Name the few cells that keep a column from being numbers or dates. Codes such as 0101 and 1001K are no fault."""
    if label == "数字" and any(re.fullmatch(r"0\d+[A-Za-z]?|\d{16,}[Xx]?", cell) for cell in strays):
        return True
    found = [f"第 {row} 行「{excerpt(cell, 20)}」" for row, cell in zip(numbers, cells, strict=True) if cell in strays]
    if 2 * len(found) >= sum(map(bool, cells)):
        return False
    warn(
        "mixed_column", f"{place}大多是{label}，但{listing(found)}不是，整列已按文本读入。要参与计算，请先改正这些值。"
    )
    return True


def _warn_of_serial_dates(place: str, numbers: list[Any]) -> None:
    if _SERIAL_DAYS[0] <= min(numbers) and max(numbers) < _SERIAL_DAYS[1]:
        day = date(1899, 12, 30) + timedelta(min(numbers))
        warn(
            "serial_dates",
            f"{place}像是被 Excel 存成了序号的日期（{min(numbers)} 即 {day}），已按数字读入。"
            "如果是日期，请在 Excel 里把这一列设为日期格式后重新保存。",
        )


def _read_boolean(cell: str) -> bool | None:
    return _BOOLEANS.get(cell.lower())


def _date_reader(place: str, texts: set[str]) -> Callable[[str], datetime | None]:
    """With the year last, the column itself must show whether the day or the month comes first."""
    pairs = [(int(match[1]), int(match[3]), cell) for cell in texts if (match := _YEAR_LAST.fullmatch(cell))]
    day_first, month_first = any(pair[0] > 12 for pair in pairs), any(pair[1] > 12 for pair in pairs)
    unclear = sorted(cell for first, second, cell in pairs if first != second) if day_first == month_first else []
    if unclear:
        warn(
            "ambiguous_dates",
            f"{place}的「{unclear[0]}」分不清月和日，整列已按文本读入。请改成 2024-01-31 这样的写法。",
        )

    def read(cell: str) -> datetime | None:
        if not unclear and (match := _YEAR_LAST.fullmatch(cell)):
            month, day = (match[3], match[1]) if day_first else (match[1], match[3])
            cell = f"{match[4]}-{month}-{day}{match[5] or ''}"
        elif named := _NAMED_MONTH.fullmatch(cell):
            cell = f"{named[4]}-{MONTHS.index(named[2].casefold()) + 1}-{named[1] or named[3]}"
        value = parse_date(cell) if cell[0].isdigit() else None
        # 1001.1.2 and 03010101 are codes.
        return value if value and (1800 <= value.year <= 2200 or value.isoformat()[:10] == cell[:10]) else None

    return read


def _type(values: list[object]) -> FieldType:
    if isinstance(values[0], datetime):
        return "DATE" if any(isinstance(value, datetime) and value.time() != time() for value in values) else "DATEONLY"
    if isinstance(values[0], bool):
        return "BOOLEAN"
    integers = [value for value in values if isinstance(value, int)]
    if len(integers) < len(values):
        return "DOUBLE"
    return "LONG" if min(integers) >= -(2**31) and max(integers) < 2**31 else "BIGINTEGER"
