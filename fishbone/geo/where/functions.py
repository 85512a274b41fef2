"""The functions of the filter language, on one row's values. None is null."""

import math
import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from fishbone.errors import excerpt
from fishbone.geo.cells import as_text, parse_date, parse_number, round_half_up
from fishbone.geo.where.columns import Kind
from fishbone.geo.where.spelling import refusal


class Function(NamedTuple):
    run: Callable[..., object]
    result: Kind
    takes: tuple[Kind, ...]
    optional: int = 0


def _substring(text: str, start: float, count: float | None = None) -> str:
    if start < 0 or (count or 0) < 0:
        raise refusal("SUBSTRING 的位置从 1 数起，位置和长度不能是负数。取末尾几位请用 RIGHT(字段, 位数)")
    return text[max(int(start) - 1, 0) : None if count is None else max(int(start) - 1 + int(count), 0)]


def _round(value: float, digits: float = 0) -> float:
    return round_half_up(value, max(-300, min(int(digits), 300)))


FUNCTIONS: dict[str, Function] = {
    "UPPER": Function(str.upper, "text", ("text",)),
    "LOWER": Function(str.lower, "text", ("text",)),
    "TRIM": Function(lambda text, marks=" ": text.strip(marks), "text", ("text", "text"), 1),
    "LTRIM": Function(lambda text, marks=" ": text.lstrip(marks), "text", ("text", "text"), 1),
    "RTRIM": Function(lambda text, marks=" ": text.rstrip(marks), "text", ("text", "text"), 1),
    "SUBSTRING": Function(_substring, "text", ("text", "number", "number"), 1),
    "LEFT": Function(lambda text, count: _substring(text, 1, count), "text", ("text", "number")),
    "RIGHT": Function(lambda text, count: text[max(len(text) - int(count), 0) :], "text", ("text", "number")),
    "POSITION": Function(lambda part, text: text.find(part) + 1, "number", ("text", "text")),
    "ABS": Function(abs, "number", ("number",)),
    "ROUND": Function(_round, "number", ("number", "number"), 1),
    "FLOOR": Function(math.floor, "number", ("number",)),
    **dict.fromkeys(("CEILING", "CEIL"), Function(math.ceil, "number", ("number",))),
    **dict.fromkeys(("CHAR_LENGTH", "CHARACTER_LENGTH", "LENGTH", "LEN"), Function(len, "number", ("text",))),
    **{
        part.upper(): Function(lambda date, part=part: getattr(date, part), "number", ("date",))
        for part in ("year", "month", "day", "hour", "minute", "second")
    },
}


def _to_number(value: Any) -> float | None:
    return parse_number(value) if isinstance(value, str) else None if isinstance(value, datetime) else value


def _to_integer(value: object) -> int | None:
    number = _to_number(value)
    return None if number is None else int(number)


def _to_timestamp(value: object) -> datetime | None:
    return value if isinstance(value, datetime) else parse_date(as_text(value))


def _to_date(value: object) -> datetime | None:
    moment = _to_timestamp(value)
    return moment and datetime(moment.year, moment.month, moment.day)


# By sqlglot's names for the types.
CASTS: dict[str, tuple[Callable[[object], object], Kind]] = {
    **dict.fromkeys(("SMALLINT", "INT", "BIGINT"), (_to_integer, "number")),
    **dict.fromkeys(("FLOAT", "DOUBLE", "DECIMAL"), (_to_number, "number")),
    **dict.fromkeys(("CHAR", "VARCHAR", "NVARCHAR", "TEXT"), (as_text, "text")),
    **dict.fromkeys(("TIMESTAMP", "DATETIME"), (_to_timestamp, "date")),
    "DATE": (_to_date, "date"),
}


@lru_cache(maxsize=64)
def like_pattern(pattern: str, escape: str) -> re.Pattern[str]:
    pieces = [""]
    characters = iter(pattern)
    for character in characters:
        if character == escape:
            escaped = next(characters, None)
            if escaped is None:
                raise refusal(f"LIKE 的模式「{excerpt(pattern)}」以转义符结尾。要匹配转义符本身，请写两次")
            pieces[-1] += re.escape(escaped)
        elif character == "%":
            pieces.append("")
        else:
            pieces[-1] += "." if character == "_" else re.escape(character)
    # The first place where a middle piece fits is always right, so atomic groups rule out backtracking.
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1] if piece)
    return re.compile(pieces[0] + middle + (f".*{pieces[-1]}" if len(pieces) > 1 else ""), re.DOTALL)
