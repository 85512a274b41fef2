"""Evaluates a parsed filter over whole columns, with SQL's three-valued logic."""

import operator
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, time
from functools import reduce
from typing import Any

import numpy as np
import sqlglot
from sqlglot import exp

from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.cells import as_text, parse_date, parse_number, read_column
from fishbone.geo.features import Features
from fishbone.geo.measure import areas, lengths
from fishbone.geo.shapes import make_usable
from fishbone.geo.where.columns import (
    DAY,
    Column,
    alike,
    both,
    calculate,
    constant,
    either,
    expect,
    negate,
    per_row,
    stored,
    truth,
)
from fishbone.geo.where.functions import CASTS, FUNCTIONS, like_pattern
from fishbone.geo.where.spelling import PLAIN, Statement, refusal

Operation = Callable[[Any, Any], Any]
_COMPARISONS: dict[type, Operation] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
}
_ARITHMETIC: dict[type, Operation] = {
    exp.Add: operator.add,
    exp.Sub: operator.sub,
    exp.Mul: operator.mul,
    exp.Div: operator.truediv,
    exp.Mod: np.fmod,
}
_OPERATOR_FUNCTIONS: dict[str, Operation] = {"MOD": np.fmod, "POWER": np.power}
_MAX_DEPTH = 100
_MAX_DAYS = 700_000


def parse(statement: Statement) -> Any:
    too_deep = FishBoneError("too_large", f"筛选条件的运算超过 {_MAX_DEPTH} 层。请简化条件。")
    try:
        tree = sqlglot.parse_one(statement.sql, into=exp.Condition)
    except RecursionError:
        raise too_deep from None
    except sqlglot.errors.SqlglotError as error:
        if "recursion depth" in str(error)[:40]:
            raise too_deep from None
        raise refusal("不符合 SQL 语法。请写成 面积 > 100 AND 名称 LIKE '%村' 这样的条件") from None
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > _MAX_DEPTH:
            raise too_deep
        # A run of ANDs or ORs is evaluated in a loop, so it counts as one level.
        pending += [(child, depth + (not isinstance(child, exp.Connector))) for child in node.iter_expressions()]
    return tree


class Evaluation:
    def __init__(self, statement: Statement, features: Features) -> None:
        self.statement, self.features = statement, features
        self.undefined = np.zeros(len(features), dtype=bool)
        self.columns = {name: stored(field, read_column(features, field)) for name, field in statement.fields.items()}
        for name, kind in statement.measures.items():
            self.columns[name] = self._measure(name, kind)

    def mask(self, tree: Any) -> np.ndarray:
        result = self._condition(tree)
        # Rows that the rest of the filter settles, as in `b <> 0 AND a / b > 1`, need no warning.
        ids = self.features.table.index[self.undefined & result.null]
        if len(ids):
            warn(
                "null_result",
                f"筛选条件在 {len(ids)} 行上算不出结果（除以零或无法转换），它们未被选中：编号 {listing(ids, 5)}。",
            )
        return np.broadcast_to(result.data, len(self.features)).copy()

    def _measure(self, name: str, kind: str) -> Column:
        values = np.empty(0)
        if len(self.features):
            values = (areas(make_usable(self.features)) if kind == "area" else lengths(self.features)).values
        return Column("number", np.nan_to_num(values), np.isnan(values), name)

    def _condition(self, node: Any) -> Column:
        column = self._value(node)
        field = self.statement.fields.get(column.label)
        if isinstance(node.unnest(), exp.Boolean) or (field and field.type == "BOOLEAN" and column.literal is None):
            return truth(column.data != 0, column.null)
        return expect(column, "truth")

    def _value(self, node: Any) -> Column:
        match node:
            case exp.Paren():
                return self._value(node.this)
            case exp.And() | exp.Or():
                return reduce(both if isinstance(node, exp.And) else either, map(self._condition, node.flatten()))
            case exp.Not():
                return negate(self._condition(node.this))
            case exp.Column() if node.name in self.statement.unknown:
                raise self.statement.unknown[node.name]
            case exp.Column() if node.name in self.columns:
                return self.columns[node.name]
            case exp.Literal() | exp.Boolean() | exp.CurrentDate() | exp.CurrentTimestamp() | exp.Null():
                return _literal(node)
            case exp.Neg():
                number = expect(self._value(node.this), "number")
                return replace(number, data=-number.data) if number.literal is None else constant(-number.literal)
            case exp.DPipe():
                return _concatenate(self._value(node.this), self._value(node.expression))
            case exp.Cast():
                return self._cast(self._value(node.this), node.to)
            case _ if type(node) in _ARITHMETIC:
                return self._arithmetic(_ARITHMETIC[type(node)], self._value(node.this), self._value(node.expression))
            case exp.Predicate() | exp.Escape():
                result = self._predicate(node)
                negated = (node.this if isinstance(node, exp.Escape) else node).args.get("negate")
                return negate(result) if negated else result
        name, arguments = _call(node)
        return self._function(name, [self._value(argument) for argument in arguments if argument is not None])

    def _predicate(self, node: Any) -> Column:
        match node:
            case _ if type(node) in _COMPARISONS:
                return self._compare(_COMPARISONS[type(node)], node.this, node.expression)
            case exp.Between():
                low = self._compare(operator.ge, node.this, node.args["low"])
                return both(low, self._compare(operator.le, node.this, node.args["high"]))
            case exp.Is() if isinstance(node.expression, exp.Null):
                return truth(self._subject(node.this).null, np.array([False]))
            case exp.In() if node.expressions:
                return self._among(self._subject(node.this), node.expressions)
            case exp.Like():
                return self._like(node, "")
            case exp.Escape() if isinstance(node.this, exp.Like) and len(node.expression.name) == 1:
                return self._like(node.this, node.expression.name)
        raise _unsupported(node)

    def _subject(self, node: Any) -> Column:
        """The left side of a test, which is where a field name in the wrong quotes would pass for a constant."""
        column = self._value(node)
        if column.literal is not None and as_text(column.literal).casefold() in self.statement.names:
            raise refusal(f'「{column.label}」在这里是一个值，不是字段。要指这个字段，请加双引号："{column.label}"')
        return column

    def _against(self, other: Column, node: Any) -> Column:
        """A value compared with `other`. Beside a field, a double-quoted word that is no field is text."""
        if self._is_unknown(node) and other.literal is None and (other.kind == "text" or node.name[:1].isdigit()):
            return constant(node.name)
        return self._value(node)

    def _is_unknown(self, node: Any) -> bool:
        return isinstance(node, exp.Column) and node.name in self.statement.unknown

    def _compare(self, operation: Operation, first: Any, second: Any) -> Column:
        left = self._value(first) if second.find(exp.Column) and not self._is_unknown(second) else self._subject(first)
        left, right = alike(left, self._against(left, second))
        if left.kind == "date" and operation not in (operator.ge, operator.lt):
            _warn_of_times(left, right)
        if left.kind == "text":
            _warn_of_dates_as_text(operation, left, right)
        return truth(operation(left.data, right.data), left.null | right.null)

    def _among(self, subject: Column, nodes: list[Any]) -> Column:
        items = [alike(subject, self._against(subject, node)) for node in nodes]
        if subject.literal is None and all(item.literal is not None for _, item in items):
            wanted = {item.literal for _, item in items}
            return per_row(wanted.__contains__, "truth", subject)
        return reduce(either, (truth(left.data == item.data, left.null | item.null) for left, item in items))

    def _like(self, node: Any, escape: str) -> Column:
        subject = expect(self._subject(node.this), "text")
        pattern = expect(self._against(subject, node.expression), "text")
        if pattern.literal is not None:
            like_pattern(pattern.literal, escape)
            if "%" not in pattern.literal and set(pattern.literal) & set("*％"):
                warn("like_wildcard", f"LIKE 的通配符是英文的 % 和 _，「{pattern.label}」是按原样匹配的。")
        return per_row(lambda text, mask: bool(like_pattern(mask, escape).fullmatch(text)), "truth", subject, pattern)

    def _arithmetic(self, operation: Operation, left: Column, right: Column) -> Column:
        if left.kind == "date" and right.kind == "date" and operation is operator.sub:
            return Column("number", (left.data - right.data) / DAY, left.null | right.null)
        if left.kind == "date" and operation in (operator.add, operator.sub):
            days = expect(right, "number").data.astype("float64").clip(-_MAX_DAYS, _MAX_DAYS)
            return Column("date", operation(left.data, days * DAY), left.null | right.null)
        result = calculate(operation, expect(left, "number"), expect(right, "number"))
        self.undefined |= result.null & ~left.null & ~right.null
        return result

    def _cast(self, column: Column, target: Any) -> Column:
        if target.this.name == "TIME" and isinstance(column.literal, str):
            return column
        sizes = [parse_number(size.name) for size in target.expressions]
        if target.this.name not in CASTS or column.kind in ("truth", "blob") or None in sizes:
            raise refusal("CAST 只能把数值、文本或日期转成 INTEGER、DOUBLE、VARCHAR、DATE 或 TIMESTAMP")
        convert, kind = CASTS[target.this.name]
        if column.literal is not None and kind == "date":
            return expect(constant(as_text(column.literal)), "date")
        result = per_row(convert, kind, column)
        self.undefined |= result.null & ~column.null
        if kind == "text" and sizes:
            return self._function("LEFT", [result, constant(sizes[0] or 0)])
        if kind == "number" and len(sizes) == 2:
            return self._function("ROUND", [result, constant(sizes[1] or 0)])
        return result

    def _function(self, name: str, arguments: list[Column]) -> Column:
        if name == "COALESCE":
            return reduce(_first_known, arguments)
        if name == "CONCAT":
            return reduce(_concatenate, arguments)
        if name in _OPERATOR_FUNCTIONS and len(arguments) == 2:
            return self._arithmetic(_OPERATOR_FUNCTIONS[name], *arguments)
        if name not in FUNCTIONS and name not in _OPERATOR_FUNCTIONS:
            known = listing([*FUNCTIONS, *_OPERATOR_FUNCTIONS, "COALESCE", "CONCAT", "CAST", "EXTRACT"], 40)
            raise refusal(f"不支持函数 {excerpt(name)}。面积和长度写作 @area、@length；可用的函数有 {known}")
        function = FUNCTIONS.get(name)
        if function is None or not 0 <= len(function.takes) - len(arguments) <= function.optional:
            raise refusal(f"{name} 的参数个数不对。请检查括号里的参数")
        return per_row(function.run, function.result, *map(expect, arguments, function.takes))


def _literal(node: Any) -> Column:
    match node:
        case exp.Null():
            raise refusal("任何值与 NULL 比较或运算都没有结果。请写 字段 IS NULL 或 字段 IS NOT NULL")
        case exp.Boolean():
            return constant(int(node.this))
        case exp.CurrentDate():
            return constant(datetime.combine(date.today(), time()))
        case exp.CurrentTimestamp():
            return constant(datetime.now())
    value = node.this if node.is_string else parse_number(node.this)
    if value is None:
        raise refusal(f"数值 {excerpt(node.this)} 太大。请检查位数")
    return replace(constant(value), label=excerpt(node.this))  # as typed: advice about 0101 must not say 101


def _call(node: Any) -> tuple[str, list[Any]]:
    """The name and the arguments of a function, whichever syntax it is written in."""
    match node:
        case exp.Anonymous():
            return node.name.removeprefix(PLAIN), node.expressions
        case exp.Substring():
            return "SUBSTRING", [node.this, node.args.get("start"), node.args.get("length")]
        case exp.StrPosition():
            return "POSITION", [node.args["substr"], node.this, node.args.get("position")]
        case exp.Trim():
            side = {"LEADING": "L", "TRAILING": "R"}.get(node.args.get("position") or "", "")
            return f"{side}TRIM", [node.this, node.expression]
        case exp.Extract():
            return node.name.upper(), [node.expression]
    raise _unsupported(node)


def _unsupported(node: Any) -> FishBoneError:
    return refusal(f"不支持「{excerpt(node.sql())}」这种写法。请用 =、<>、<、>、LIKE、IN (…)、BETWEEN 或 IS NULL")


def _concatenate(left: Column, right: Column) -> Column:
    if {left.kind, right.kind} & {"truth", "blob"}:
        raise refusal("|| 用来连接文本。“或者”请写 OR")
    return per_row(lambda first, second: as_text(first) + as_text(second), "text", left, right)


def _first_known(left: Column, right: Column) -> Column:
    left, right = alike(left, right)
    return Column(left.kind, np.where(left.null, right.data, left.data), left.null & right.null, left.label)


def _warn_of_dates_as_text(operation: Operation, texts: Column, day: Column) -> None:
    if day.literal is None or (moment := parse_date(day.literal)) is None:
        return
    dates = per_row(parse_date, "date", texts)
    differs = ~dates.null & (operation(dates.data, constant(moment).data) != operation(texts.data, day.data))
    if differs.any():
        warn(
            "date_as_text",
            f"「{texts.label}」是文本，是逐字比较的；按日期比较，有 {differs.sum()} 行的结果会不同。"
            f"要按日期比较，请写 CAST({texts.label} AS DATE)。",
        )


def _warn_of_times(dates: Column, day: Column) -> None:
    if day.literal is None or day.literal.time() != time():
        return
    later = ~dates.null & (dates.data > day.data) & (dates.data < day.data + DAY)
    if later.any():
        warn(
            "date_has_time",
            f"「{dates.label}」有 {later.sum()} 行在 {day.label} 当天零点之后，而条件里的日期指零点。"
            f"要按整天比较，请写 CAST({dates.label} AS DATE)。",
        )
