"""Values as text. Null never becomes the word "None", and a template reaches nothing but its arguments."""

import re
import string
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from typing import Any

from fishbone.geo.expression.limits import NullOperand, made, refusal, reserve, spend, weigh

_MAX_PATTERN = 200


def format_value(value: Any, spec: str = "") -> str:
    if value is None:
        raise NullOperand
    weigh(value)
    if spec and isinstance(value, date | time):
        return strftime(value, spec)
    spend(5 + len(spec))
    for width in re.findall(r"\d{4,}", spec):
        reserve(int(width))
    return made(format(value, spec))


def convert(value: Any, conversion: str | None) -> Any:
    """The `!r` and `!s` of a template."""
    if conversion is None or value is None:
        return value
    weigh(value)
    return made(str(value) if conversion == "s" else ascii(value) if conversion == "a" else repr(value))


class _Template(string.Formatter):
    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if "." in field_name or "[" in field_name:
            raise refusal("format 的花括号里不能取属性或下标。请把要显示的值作为参数传入")
        return super().get_field(field_name, args, kwargs)

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return convert(value, conversion)

    def format_field(self, value: Any, format_spec: str) -> str:
        return format_value(value, format_spec)


def format_template(template: str, /, *values: Any, **named: Any) -> str:
    spend(10 * template.count("{"))
    return _Template().vformat(template, values, named)


def percent(template: str, values: Any) -> str:
    if type(values) is tuple and None in values:
        raise NullOperand
    weigh(values)
    spend(5 + len(template))
    flags = "".join(f" {found}" for found in re.findall(r"%(?:%|([^a-zA-Z%]*))", template))
    if "*" in flags or "(" in flags:
        raise refusal("% 格式不支持 * 和 %(名称)s。请改用 format")
    reserve(sum(map(int, re.findall(r"\d+", flags))))
    return template % values


def strftime(moment: date | time, pattern: str) -> str:
    """One code at a time, so that Chinese text and the unpadded %-m or %#m work on every system."""

    def expand(match: re.Match[str]) -> str:
        text = moment.strftime(f"%{match[2]}")
        return (text.lstrip("0") or "0") if match[1] else text

    spend(10 * len(pattern))
    return re.sub(r"%([-#]?)([a-zA-Z%])", expand, pattern)


def strptime(text: str, pattern: str) -> datetime:
    if max(len(text), len(pattern)) > _MAX_PATTERN:
        raise ValueError
    spend(100 + 20 * len(pattern))
    try:
        return datetime.strptime(text, pattern)
    except re.error:  # a code given twice
        raise ValueError from None
