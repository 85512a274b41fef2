"""The operators and functions of map algebra. True is 1, false is 0, and NoData in gives NoData out."""

import ast
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

Operation = Callable[..., Any]
_NODATA = np.array(np.nan)
_MANY = 32


def _test(holds: Operation) -> Operation:
    return lambda *values: np.where(reduce(np.logical_or, map(np.isnan, values)), np.nan, holds(*values))


both = _test(lambda *values: reduce(np.logical_and, values, np.True_))
_either = _test(lambda *values: reduce(np.logical_or, values))


def choose(test: np.ndarray, yes: np.ndarray, no: np.ndarray = _NODATA) -> np.ndarray:
    return np.where(np.isnan(test), np.nan, np.where(test, yes, no))


def _round(values: np.ndarray, decimals: np.ndarray | int = 0) -> np.ndarray:
    """Halves go away from zero."""
    return np.sign(values) * np.floor(np.abs(values) * 10.0**decimals + 0.5) / 10.0**decimals


OPERATORS: dict[type, Operation] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: _test(np.logical_not),
    ast.And: both,
    ast.Or: _either,
}
COMPARISONS: dict[type, Operation] = {
    ast.Eq: _test(np.equal),
    ast.NotEq: _test(np.not_equal),
    ast.Lt: _test(np.less),
    ast.LtE: _test(np.less_equal),
    ast.Gt: _test(np.greater),
    ast.GtE: _test(np.greater_equal),
}
# Name → the function, and the fewest and most arguments that it takes.
FUNCTIONS: dict[str, tuple[Operation, int, int]] = {
    "con": (choose, 2, 3),
    "where": (choose, 3, 3),
    "isnull": (lambda values: np.isnan(values).astype(float), 1, 1),
    "setnull": (lambda test, values: choose(test, _NODATA, values), 2, 2),
    "min": (lambda *values: reduce(np.minimum, values), 2, _MANY),
    "max": (lambda *values: reduce(np.maximum, values), 2, _MANY),
    "mean": (lambda *values: reduce(np.add, values) / len(values), 2, _MANY),
    "round": (_round, 1, 2),
    "power": (np.power, 2, 2),
    "int": (np.trunc, 1, 1),
    "float": (np.positive, 1, 1),
    "ln": (np.log, 1, 1),
    **{
        name: (getattr(np, name), 1, 1)
        for name in ("abs", "sqrt", "exp", "log", "log10", "floor", "ceil", "sin", "cos", "tan", "radians", "degrees")
    },
    **{f"a{name}": (getattr(np, f"arc{name}"), 1, 1) for name in ("sin", "cos", "tan")},
}
