"""A test on one field, written as a filter or as part of an expression."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from fishbone.agent.sentence.mentions import AREA, LENGTH
from fishbone.agent.sentence.numbers import written


@dataclass(frozen=True)
class Multiple:
    """Another field of the same row, times a factor."""

    field: str
    factor: float = 1

    def written(self, name: Callable[[str], str]) -> str:
        return name(self.field) + f" * {written(self.factor)}" * (self.factor != 1)


@dataclass(frozen=True)
class Exact:
    """A number as the data has it, which no rounding may touch."""

    digits: str


Value = str | float | Multiple | Exact


@dataclass(frozen=True)
class Test:
    field: str
    op: str  # a comparison, between, like, not like, blank or filled
    values: tuple[Value, ...]

    def excludes(self, other: "Test") -> bool:
        """Whether no row could pass both, as with 小于100 and 大于900: they are then alternatives."""
        low, high = sorted((self, other), key=lambda test: test.op)
        is_pair = self.field == other.field and low.op in ("<", "<=") and high.op in (">", ">=")
        limits = [value for value in (*low.values, *high.values) if isinstance(value, float | int)]
        return is_pair and len(limits) == 2 and limits[0] < limits[1]

    def sql(self) -> str:
        field, values = _sql_name(self.field), [_sql_value(one) for one in self.values]
        if self.op == "blank":
            return f"({field} IS NULL OR {field} = '')" if values else f"{field} IS NULL"
        if self.op == "filled":
            return f"{field} <> ''" if values else f"{field} IS NOT NULL"
        if self.op == "between":
            return f"{field} BETWEEN {values[0]} AND {values[1]}"
        if len(values) > 1:
            return f"{field} {'IN' if self.op == '=' else 'NOT IN'} ({', '.join(values)})"
        return f"{field} {self.op.upper()} {values[0]}"

    def python(self) -> str:
        field, values = reference(self.field), [literal(one) for one in self.values]
        if self.op in ("blank", "filled"):
            return f"{field} {'in' if self.op == 'blank' else 'not in'} (None, '')"
        if self.op == "between":
            return f"{values[0]} <= {field} <= {values[1]}"
        if "like" in self.op:
            pattern = str(self.values[0])
            part, text = literal(pattern.strip("%")), f"({field} or '')"
            method = "startswith" if not pattern.startswith("%") else "endswith" if not pattern.endswith("%") else ""
            return "not " * (self.op != "like") + (f"{text}.{method}({part})" if method else f"{part} in {text}")
        if len(values) > 1:
            return f"{field} {'in' if self.op == '=' else 'not in'} ({', '.join(values)})"
        return f"{field} { {'=': '==', '<>': '!='}.get(self.op, self.op) } {values[0]}"


def _sql_name(field: str) -> str:
    return field if re.fullmatch(r"@?[^\W\d]\w*", field) else '"{}"'.format(field.replace('"', '""'))


def _sql_value(value: Value) -> str:
    if isinstance(value, Multiple):
        return value.written(_sql_name)
    if isinstance(value, Exact):
        return value.digits
    return "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else written(value)


def reference(field: str) -> str:
    return {AREA: "!shape.area!", LENGTH: "!shape.length!"}.get(field, f"!{field}!")


def literal(value: Value) -> str:
    if isinstance(value, Multiple):
        return value.written(reference)
    if isinstance(value, Exact):
        return value.digits
    return repr(value) if isinstance(value, str) else written(value)


def combined(groups: list[list[Test]], write: Callable[[Test], str]) -> str:
    both, either = (" AND ", " OR ") if write is Test.sql else (" and ", " or ")
    parts = [either.join(map(write, group)) for group in groups]
    return both.join(
        f"({part})" if len(group) > 1 and len(groups) > 1 else part for part, group in zip(parts, groups, strict=True)
    )
