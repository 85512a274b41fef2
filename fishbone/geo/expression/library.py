"""The allow-list: every function, module and attribute that an expression can reach."""

import math
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any

from fishbone.errors import warn
from fishbone.geo.cells import round_half_up
from fishbone.geo.expression import shapes
from fishbone.geo.expression.formatting import format_template, format_value, strftime, strptime
from fishbone.geo.expression.limits import CONTAINERS, NullOperand, made, reserve, spend, weigh
from fishbone.geo.expression.operators import known, pay_for_search, power


@dataclass(eq=False, repr=False, slots=True)
class Builtin:
    """A function, a module (it has members) or a class (both). Python's own are never handed to an expression."""

    run: Any = None
    members: dict[str, Any] = field(default_factory=dict)
    takes_null: bool = False
    kind: type | None = None  # what isinstance tests for

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        given = (*values, *named.values()) if named else values
        if not self.takes_null and None in given:
            raise NullOperand
        spend(8)
        for value in given if self.run is not len else ():
            weigh(value)
        try:
            return made(self.run(*values, **named))
        except TypeError:
            if any(type(value) in CONTAINERS and None in value for value in given):
                raise NullOperand from None
            raise


def _digits(digits: int) -> int:
    return max(-300, min(digits, 300))


def _round(number: float, ndigits: int | None = None) -> float:
    digits = _digits(ndigits or 0)
    result = round(number) if ndigits is None else round(number, digits)
    if abs(number * 10.0**digits % 1 - 0.5) < 1e-4 and result != round_half_up(number, digits):
        warn(
            "round_half_even",
            "有的值恰在两数中间，round 与 ArcGIS 中一样没有进位（如 round(2.5) 得 2）。"
            "要严格四舍五入，请改用 round_half_up(值, 位数)。",
        )
    return result


def _range(*bounds: int) -> list[int]:
    reserve(len(range(*bounds)))
    return list(range(*bounds))


def _sum(numbers: Any, start: float = 0) -> float:
    return sum(numbers, start + 0)  # `+ 0` keeps out lists, whose sum takes quadratic time


def _isinstance(value: Any, kinds: Any) -> bool:
    wanted = kinds if type(kinds) is tuple else (kinds,)
    return any(isinstance(value, kind.kind) for kind in wanted)


def _weighed(function: Callable[..., Any]) -> Callable[..., Any]:
    """For sorted, min and max, which compare whatever their `key` returns."""

    def run(*values: Any, key: Any = None, **named: Any) -> Any:
        def weighed_key(item: Any) -> Any:
            weigh(result := known(key(item)))
            return result

        return function(*values, key=key and weighed_key, **named)

    return run


def _listed(function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*values: Any, **named: Any) -> list[Any]:
        spend(sum(len(value) for value in values if type(value) is str))
        return list(function(*values, **named))

    return run


def _functions(**functions: Any) -> dict[str, Any]:
    return {name: Builtin(function) for name, function in functions.items()}


_MATH = (
    "sqrt pow exp log log2 log10 sin cos tan asin acos atan atan2 degrees radians hypot "
    "floor ceil trunc fabs fmod modf fsum copysign isnan isinf isfinite isclose"
)
_CLOCK = _functions(now=lambda: datetime.now(), today=datetime.today, strptime=strptime, strftime=strftime)
_DATES = {
    "datetime": Builtin(datetime, _CLOCK | _functions(fromisoformat=datetime.fromisoformat), kind=datetime),
    "date": Builtin(date, _functions(today=date.today, fromisoformat=date.fromisoformat), kind=date),
    "time": Builtin(time, kind=time),
    "timedelta": Builtin(timedelta, kind=timedelta),
}
MODULES = {
    "math": Builtin(
        members=_functions(**{name: getattr(math, name) for name in _MATH.split()})
        | {"pi": math.pi, "e": math.e, "inf": math.inf}
    ),
    # It doubles as its class, since `datetime.now()` is often pasted without its import line.
    "datetime": Builtin(datetime, _DATES | _CLOCK, kind=datetime),
    "time": Builtin(members=_functions(strftime=lambda pattern: strftime(datetime.now(), pattern))),
    "uuid": Builtin(members=_functions(uuid4=uuid.uuid4)),
}
BUILTINS: dict[str, Builtin] = {
    **MODULES,
    **{kind.__name__: Builtin(kind, kind=kind) for kind in (int, float, list, tuple, set, dict)},
    **{function.__name__: Builtin(function) for function in (abs, len, divmod, chr, ord, any, all)},
    **{function.__name__: Builtin(_weighed(function)) for function in (sorted, min, max)},
    **{function.__name__: Builtin(_listed(function)) for function in (enumerate, zip, reversed, map)},
    **_functions(round=_round, pow=power, range=_range, sum=_sum, format=format_value),
    "round_half_up": Builtin(lambda number, digits=0: round_half_up(number + 0, _digits(digits))),
    "str": Builtin(lambda value="": str(value), kind=str),
    "bool": Builtin(bool, takes_null=True, kind=bool),
    "filter": Builtin(_listed(lambda test, items: filter(test, known(items))), takes_null=True),
    "isinstance": Builtin(_isinstance, takes_null=True),
}


def _text_method(name: str) -> Callable[..., Any]:
    method = getattr(str, name)

    def run(text: str, *values: Any, **named: Any) -> Any:
        if values and type(values[0]) is str:
            spend(len(text) * len(values[0]) // 256)  # a search may compare every pair of characters
        if name in ("zfill", "ljust", "rjust", "center"):
            reserve(values[0])
        elif name == "replace":
            reserve(text.count(values[0]) * len(values[1]))
        elif name == "join":
            reserve(len(text) * len(values[0]))
        return method(text, *values, **named)

    return run


def _collection_method(name: str) -> Callable[..., Any]:
    """It pays for what it touches and no more, so that a table of all rows stays cheap to look things up in."""

    def run(collection: Any, *values: Any, **named: Any) -> Any:
        spend(8)
        for value in (*values, *named.values()):
            weigh(value)
        if name in ("index", "count", "remove", "insert", "reverse") or (name == "pop" and values):
            pay_for_search(collection, values[0] if values else None)
        if name == "sort":
            collection[:] = BUILTINS["sorted"](collection, **named)
            return None
        if name in ("keys", "values", "items"):
            spend(len(collection))
            return list(getattr(collection, name)())
        if name == "index" and None in values and None not in collection:
            raise NullOperand
        return getattr(collection, name)(*values, **named)

    return run


_TEXT_METHODS = (
    "upper lower title capitalize swapcase strip lstrip rstrip removeprefix removesuffix replace zfill ljust rjust "
    "center split rsplit splitlines partition rpartition join find rfind index rindex count startswith endswith "
    "isdigit isdecimal isnumeric isalpha isalnum isascii isspace isupper islower"
)
_COLLECTION_METHODS = {
    list: "append extend insert pop remove index count sort reverse",
    tuple: "index count",
    set: "add update discard remove",
    dict: "get setdefault pop update keys values items",
}
_DAY_METHODS = "replace isoformat weekday isoweekday isocalendar toordinal"
METHODS: dict[type, dict[str, Any]] = {
    str: _functions(format=format_template, **{name: _text_method(name) for name in _TEXT_METHODS.split()}),
    float: _functions(is_integer=float.is_integer),
    int: _functions(is_integer=lambda _: True),
    timedelta: _functions(total_seconds=timedelta.total_seconds),
    shapes.Shape: _functions(getArea=shapes.Shape.get_area, getLength=shapes.Shape.get_length),
    **{kind: {name: _collection_method(name) for name in names.split()} for kind, names in _COLLECTION_METHODS.items()},
    **{
        kind: _functions(strftime=strftime, **{name: getattr(kind, name) for name in names.split()})
        for kind, names in ((date, _DAY_METHODS), (datetime, f"{_DAY_METHODS} date time"), (time, "isoformat"))
    },
}
METHODS[str]["split"].takes_null = True  # split(None, 1)
BUILTINS["str"].members = METHODS[str]  # filter(str.isdigit, text)
_PROPERTIES: dict[type, tuple[str, ...]] = {
    date: ("year", "month", "day"),
    time: ("hour", "minute", "second", "microsecond"),
    datetime: ("year", "month", "day", "hour", "minute", "second", "microsecond"),
    timedelta: ("days", "seconds"),
    uuid.UUID: ("hex",),
}
_ATTRIBUTES = {
    name
    for names in (*METHODS.values(), *_PROPERTIES.values(), *(owner.members for owner in MODULES.values()))
    for name in names
} | {"fromisoformat"}


def is_attribute(name: str) -> bool:
    return name in _ATTRIBUTES or name.lower() in shapes.WORDS


def attribute(owner: Any, name: str) -> Any:
    kind = type(known(owner))
    if kind is Builtin and name in owner.members:
        return owner.members[name]
    if name in METHODS.get(kind, ()):
        method = METHODS[kind][name]
        return lambda *values, **named: method(owner, *values, **named)
    if name in _PROPERTIES.get(kind, ()):
        return getattr(owner, name)
    if kind is shapes.Shape:
        return owner.part(name)
    raise AttributeError(name)
