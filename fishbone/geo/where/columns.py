"""Columns of SQL values, and the comparisons and arithmetic on them."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

import numpy as np
import pandas as pd

from fishbone.errors import excerpt
from fishbone.geo.cells import EXACT_IN_DOUBLE, as_text, parse_date, parse_number
from fishbone.geo.fields import Field
from fishbone.geo.where.spelling import quote, refusal

Kind = Literal["number", "text", "date", "truth", "blob"]
KIND_LABELS: dict[Kind, str] = {"number": "数值", "text": "文本", "date": "日期", "truth": "条件", "blob": "二进制内容"}
COMPUTED = "计算结果"
DAY = np.timedelta64(86_400_000, "ms")
_FILLERS: dict[Kind, object] = {"number": 0, "text": "", "date": datetime(2000, 1, 1), "truth": False}
_DTYPES: dict[Kind, str] = {"number": "object", "text": "object", "date": "datetime64[ms]", "truth": "bool"}


@dataclass(frozen=True, eq=False)
class Column:
    """A value for each row, or one for all rows. Where `null` is true, `data` holds a harmless filler.

    Numbers are doubles, or Python numbers when some whole number is too long for a double.
    """

    kind: Kind
    data: np.ndarray
    null: np.ndarray
    label: str = COMPUTED
    literal: Any = None  # the value, when it is written in the filter itself


def column_of(kind: Kind, values: Sequence[object] | np.ndarray) -> Column:
    """Python values, with None for null."""
    data = np.array(values, dtype=object)
    null = pd.isna(data)
    data[null] = _FILLERS[kind]
    if kind == "number" and (np.abs(data) < EXACT_IN_DOUBLE).all():
        return Column(kind, data.astype("float64"), null)
    return Column(kind, data.astype(_DTYPES[kind]), null)


def constant(value: str | float | datetime) -> Column:
    kind: Kind = "text" if isinstance(value, str) else "date" if isinstance(value, datetime) else "number"
    return replace(column_of(kind, [value]), label=excerpt(as_text(value)), literal=value)


def stored(field: Field, values: pd.Series) -> Column:
    null = values.isna().to_numpy()
    if field.is_number or field.type == "BOOLEAN":
        data = values.to_numpy("float64", na_value=0)
        if values.dtype.kind == "i" and (np.abs(data) >= EXACT_IN_DOUBLE).any():
            data = values.to_numpy("int64", na_value=0).astype(object)
        return Column("number", data, null, field.name)
    if field.type == "BLOB":
        return Column("blob", null, null, field.name)
    if field.type == "TIMESTAMPOFFSET":  # compared by the time on its own clock
        values = values.str.replace(r"(Z|[+-]\d\d:\d\d)$", "", regex=True).astype("datetime64[ms]")
    if values.dtype.kind == "M":
        return Column("date", values.fillna(_FILLERS["date"]).to_numpy("datetime64[ms]"), null, field.name)
    return Column("text", values.to_numpy(object, na_value=""), null, field.name)


def expect(column: Column, kind: Kind) -> Column:
    """`column` as this kind. Only a quoted number or date is converted; all else would be a guess."""
    if column.kind == kind:
        return column
    if isinstance(column.literal, str) and kind in ("number", "date"):
        value = (parse_number if kind == "number" else parse_date)(column.literal)
        if value is not None:
            return constant(value)
    advice = {
        "number": "数值不带引号和单位；存成文本的数字请先转换：CAST(字段 AS DOUBLE)",
        "text": "文本请写在单引号里；数值字段请先转换：CAST(字段 AS VARCHAR)",
        "date": "日期请写成 date '2024-01-31'；按年份筛选请写 EXTRACT(YEAR FROM 字段) = 2024",
        "truth": "每个条件都要写完整，如 类型 = 'A' OR 类型 = 'B'",
    }
    raise refusal(f"「{column.label}」是{KIND_LABELS[column.kind]}，这里需要{KIND_LABELS[kind]}。{advice[kind]}")


def alike(left: Column, right: Column) -> tuple[Column, Column]:
    """Both sides of a comparison, as one kind."""
    kinds = {left.kind, right.kind}
    if "truth" in kinds:
        raise refusal("比较不能连写。请写成 x > 1 AND x < 5 或 x BETWEEN 1 AND 5；“或者”写作 OR")
    if "blob" in kinds:
        raise refusal("二进制字段不能比较。请用 IS NULL 或 IS NOT NULL")
    for text, other in ((left, right), (right, left)):
        if text.kind == "text" and text.literal is None and other.kind == "number":
            if text.label == COMPUTED:
                raise refusal("函数或 || 得到的是文本，不能直接与数值比较。请给数值加单引号；“或者”写作 OR")
            example = quote(other.label if other.literal is not None else "01")
            raise refusal(
                f"「{text.label}」是文本，不能直接与数值比较。"
                f"按文本比较请加引号并写全前导零，如 {text.label} = {example}；"
                f"按数值大小比较请写 CAST({text.label} AS DOUBLE)"
            )
    if left.kind == "text" and left.literal is not None:
        return expect(left, right.kind), right
    kind: Kind = "date" if "date" in kinds else left.kind
    return expect(left, kind), expect(right, kind)


def truth(data: np.ndarray, null: np.ndarray) -> Column:
    """True, false or unknown; `data` is true only where the condition is known to hold."""
    data, null = np.broadcast_arrays(data & ~null, null)
    return Column("truth", data, null)


def negate(column: Column) -> Column:
    return truth(~column.data, column.null)


def either(left: Column, right: Column) -> Column:
    holds = left.data | right.data
    return truth(holds, (left.null | right.null) & ~holds)


def both(left: Column, right: Column) -> Column:
    return negate(either(negate(left), negate(right)))


def per_row(function: Callable[..., object], kind: Kind, *arguments: Column) -> Column:
    """`function` of each row's Python values. A null argument gives null."""
    nulls = np.broadcast_arrays(*(argument.null for argument in arguments))
    known = ~np.logical_or.reduce(nulls)
    inputs = [np.broadcast_to(argument.data, known.shape)[known].tolist() for argument in arguments]
    results = np.full(known.shape, None, dtype=object)
    results[known] = list(map(function, *inputs))
    return column_of(kind, results)


def calculate(operation: Callable[[Any, Any], Any], left: Column, right: Column) -> Column:
    """Arithmetic on numbers; null where it has no answer."""
    with np.errstate(all="ignore"):
        data = operation(left.data.astype("float64"), right.data.astype("float64"))
    null = left.null | right.null | ~np.isfinite(data)
    data[null] = 0
    if all((np.abs(numbers) < EXACT_IN_DOUBLE).all() for numbers in (data, left.data, right.data)):
        return Column("number", data, null)

    def exactly(first: float, second: float) -> float:
        if first % 1 or second % 1 or operation is np.power:
            return float(operation(float(first), float(second)))
        if operation is np.fmod:
            return abs(int(first)) % abs(int(second)) * (-1 if first < 0 else 1)
        if operation is operator.truediv and int(first) % int(second) == 0:
            return int(first) // int(second)
        return operation(int(first), int(second))

    return per_row(exactly, "number", replace(left, null=null), right)
