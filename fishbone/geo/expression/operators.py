"""Python's operators, with null operands and sizes checked first."""

import ast
import math
import operator
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from fishbone.errors import warn
from fishbone.geo.cells import parse_date, parse_number
from fishbone.geo.expression.formatting import percent
from fishbone.geo.expression.limits import CONTAINERS, NullOperand, made, reserve, spend, too_big, weigh

Operation = Callable[[Any, Any], Any]
NUMBERS = frozenset({int, float, bool})
_SHORT_LIST = 200  # as long as a list of codes that someone types
_SEQUENCES = frozenset({str, list, tuple})


def known(value: Any) -> Any:
    if value is None:
        raise NullOperand
    return value


def power(base: Any, exponent: Any) -> Any:
    if abs(base) > 1 and exponent * math.log10(abs(base)) > 300:
        raise too_big()
    result = base**exponent
    if isinstance(result, complex):
        raise ValueError
    return result


ARITHMETIC: dict[type, Operation] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
}


def calculate(operation: Operation, left: Any, right: Any) -> Any:
    if left is None or right is None:
        raise NullOperand
    if operation is operator.mod and type(left) is str:
        return made(percent(left, right))
    if operation is operator.mul:
        for sequence, count in ((left, right), (right, left)):
            if type(sequence) in _SEQUENCES and isinstance(count, int):
                reserve(len(sequence) * count)
    elif type(left) is set:
        weigh(left)
    return made(operation(left, right))


def _warn_if_alike(first: Any, second: Any) -> None:
    """Values of different types are never equal in Python, even where a person sees the same thing."""
    moment, day = (first, second) if type(first) is datetime else (second, first)
    if type(moment) is datetime and type(day) in (str, date) and parse_date(str(day)[:40]) == moment:
        warn(
            "text_vs_date",
            "表达式把日期字段与文本或 date() 相比，它们永不相等。请写成 datetime.datetime(2024, 1, 31)。",
        )
    text, number = (first, second) if type(first) is str else (second, first)
    if type(text) is str and type(number) in NUMBERS and len(text) < 30 and parse_number(text) == number:
        warn(
            "text_vs_number",
            "表达式把文本与数值相比，如 '101' 与 101，它们永不相等。请加上或去掉引号，使两边类型一致。",
        )


def _equal(left: Any, right: Any) -> bool:
    if type(left) is not type(right):
        _warn_if_alike(left, right)
    elif type(left) not in NUMBERS:
        weigh(left)
    return left == right


def _ordering(operation: Operation) -> Operation:
    def compare(left: Any, right: Any) -> bool:
        weigh(known(left))
        return operation(left, known(right))

    return compare


def _among(item: Any, collection: Any) -> bool:
    if type(known(collection)) is str:
        spend(len(collection) // 4)
        return known(item) in collection
    pay_for_search(collection, item)
    if item in collection:
        return True
    if 0 < len(collection) <= _SHORT_LIST and type(next(iter(collection))) is not type(item):
        spend(4 * len(collection))
        for other in collection:
            _warn_if_alike(item, other)
    return False


def pay_for_search(collection: Any, item: Any) -> None:
    """Searching a list compares `item` with every member."""
    weigh(item)
    if type(collection) in (list, tuple):
        spend(len(collection) // 16)
        if type(item) in CONTAINERS or (type(item) is str and len(item) > 500):
            for _ in collection:
                weigh(item)


ORDERINGS: dict[type, Operation] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
COMPARISONS: dict[type, Operation] = {
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: _among,
    ast.NotIn: lambda item, collection: not _among(item, collection),
    **{node: _ordering(operation) for node, operation in ORDERINGS.items()},
}


def item_of(collection: Any, key: Any) -> Any:
    if type(key) is slice:
        return made(known(collection)[key])
    if key is None and not (type(collection) is dict and None in collection):
        raise NullOperand
    weigh(key)
    return known(collection)[key]
