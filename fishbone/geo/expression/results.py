"""From the values that the rows gave to one column, and from a row's error to its explanation."""

import math
import uuid
from datetime import date, datetime, time, timedelta
from typing import Any

import pandas as pd

from fishbone.errors import FishBoneError, excerpt
from fishbone.geo.cells import EXACT_IN_DOUBLE
from fishbone.geo.expression.limits import refusal

_CAUSES: dict[type[Exception], str] = {
    ZeroDivisionError: "除数为零。请加上判断，如 !a! / !b! if !b! else None",
    OverflowError: "数值或日期超出范围。请检查算式",
    KeyError: "字典里没有「{}」。请补上这一项（注意文本要加引号），或改用 字典.get(键, 默认值)",
    IndexError: "下标超出了文本或列表的长度。请先用 len() 判断",
    NameError: "变量「{}」还没有赋值。请检查每个分支；在各行之间累加的变量要在函数里声明 global",
    AttributeError: "这种值没有所用的方法或属性。对数值用文本方法前请先写 str()",
    TypeError: "值的类型或参数个数不对。文本与数值一起运算前，请用 str()、int() 或 float() 转换；"
    "日期写成 datetime.datetime(2024, 1, 31)",
    ValueError: "值无法转换，或不在函数允许的范围内。请先改正这个值，或用筛选条件排除这样的行",
    RecursionError: "函数调用或列表嵌套的层数太多。请检查函数是否在无休止地调用自己",
    RuntimeError: "字典或集合在循环中被改动。请改为遍历 list(字典)",
}
EXPLAINED = tuple(_CAUSES)
_STORABLE = {type(None), str, int, float, bool, datetime, date, time, uuid.UUID}


def cause_of(error: Exception) -> str:
    cause = next(text for kind, text in _CAUSES.items() if isinstance(error, kind))
    return cause.format(excerpt(repr(error.args[0])).strip("'") if error.args else "")


def column_of(values: list[Any], index: pd.Index) -> pd.Series:
    """In the narrowest dtype that holds every value exactly; a mixture stays as Python objects."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds <= _STORABLE or (float in kinds and not all(math.isfinite(v) for v in values if type(v) is float)):
        raise _unstorable(values, index)
    if kinds & {time, uuid.UUID}:
        values = [str(value) if type(value) in (time, uuid.UUID) else value for value in values]
        kinds = kinds - {time, uuid.UUID} | {str}
    largest = max(abs(value) for value in values if type(value) is int) if int in kinds else 0
    dtype = "object"
    if kinds == {str}:
        dtype = "str"
    elif kinds == {bool}:
        dtype = "boolean"
    elif kinds and kinds <= {int, bool} and largest < 2**63:
        dtype = "Int64"
    elif kinds and kinds <= {int, bool, float} and largest <= EXACT_IN_DOUBLE:
        dtype = "float64"
    elif kinds and kinds <= {date, datetime} and not any(getattr(value, "tzinfo", None) for value in values):
        dtype = "datetime64[ms]"
    try:
        return pd.Series(values, index=index, dtype=object).astype(dtype)
    except UnicodeError:
        raise refusal("结果里有不完整的字符。请检查 chr() 和 \\u 转义") from None


def _unstorable(values: list[Any], index: pd.Index) -> FishBoneError:
    row, value = next(
        (row, value)
        for row, value in zip(index, values, strict=True)
        if type(value) not in _STORABLE or (type(value) is float and not math.isfinite(value))
    )
    if type(value) is float:
        advice = "是无穷大或无效的数。请检查算式；空值请写 None"
    elif type(value) is timedelta:
        advice = "是一段时间。要得到天数，请写 (日期1 - 日期2).days"
    elif callable(value):
        advice = "是函数本身。请在函数名后面加上括号和参数"
    else:
        advice = (
            "不是单个的值。列表请用 [0] 取一项或用 join 连接；数值里不要写逗号；图形请取属性，如 !shape.centroid.X!"
        )
    return refusal(f"编号 {row} 的结果{advice}")
