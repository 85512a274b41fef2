"""Field calculations in ArcGIS's Python style, interpreted on an allow-list. See docs/expressions.md."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

import pandas as pd

from fishbone.errors import FishBoneError, collect_warnings, excerpt, listing, warn
from fishbone.geo.cells import as_text, read_column
from fishbone.geo.expression.limits import STEPS_PER_ROW, NullOperand, Progress, current, refusal
from fishbone.geo.expression.results import EXPLAINED, cause_of, column_of
from fishbone.geo.expression.shapes import Property, ShapeColumns
from fishbone.geo.expression.source import Source
from fishbone.geo.expression.statements import Statements
from fishbone.geo.expression.terms import Term
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

MAX_TOTAL_TEXT = 300_000_000  # characters in all rows' results


class _NeedsRow(Exception):
    pass


class _NoRows(list[Any]):
    def __getitem__(self, position: object) -> Any:
        raise _NeedsRow


class Expression:
    def __init__(self, source: Source) -> None:
        self._source = source
        fields = [item for item in source.inputs.values() if isinstance(item, Field)]
        self.field_names = tuple(dict.fromkeys(field.name for field in fields if field.type != "OID"))
        self.needs_shapes = len(fields) < len(source.inputs)
        self.method_labels: tuple[str, ...] = ()  # how the latest `evaluate` measured shapes, in Chinese

    def evaluate(self, features: Features) -> pd.Series:
        """A value for each row, calculated in the rows' order. The code block starts afresh at every call."""
        shapes = ShapeColumns(features) if self.needs_shapes else None
        columns = {
            variable: shapes.column(item) if shapes and isinstance(item, Property) else _cells(features, item)
            for variable, item in self._source.inputs.items()
        }
        ids, values, text_size = features.table.index, [], 0
        null_rows = []
        with self._start(columns) as (term, progress):
            scope: dict[str, Any] = {}
            for progress.position in range(len(ids)):
                try:
                    value = term(scope)
                except NullOperand:
                    value = None
                    null_rows.append(progress.position)
                except EXPLAINED as error:
                    place = f"编号 {ids[progress.position]} 这一行{self._inputs_at(columns, progress.position)}"
                    raise refusal(f"{place}算不出结果，{cause_of(error)}") from None
                if type(value) is str and (text_size := text_size + len(value)) > MAX_TOTAL_TEXT:
                    raise FishBoneError("too_large", "算出的文本总量太大。请缩短文本，或用筛选条件分批计算。")
                values.append(value)
        result = column_of(values, ids)
        self._warn_of_nulls(result, null_rows, columns)
        self.method_labels = tuple(shapes.labels) if shapes else ()
        return result

    def check(self) -> None:
        """Refuses what is wrong whatever the rows hold."""
        with (
            collect_warnings(),
            suppress(_NeedsRow),
            self._start(dict.fromkeys(self._source.inputs, _NoRows())) as (term, _),
        ):
            # Reading a field stops the trial, so only what comes before it, such as 9**9**9, can be refused.
            try:
                with suppress(NullOperand):
                    term({})
            except EXPLAINED as error:
                raise refusal(cause_of(error)) from None

    @contextmanager
    def _start(self, columns: dict[str, list[Any]]) -> Iterator[tuple[Term, Progress]]:
        """Runs the code block, and gives the expression as a function."""
        source = self._source
        progress = Progress(STEPS_PER_ROW + 4 * source.size(source.block, source.expression))
        token = current.set(progress)
        try:
            builder = Statements(source, columns, progress)
            block, term = builder.block(source.block), builder.term(source.expression, frozenset())
            try:
                block({})
            except EXPLAINED as error:
                raise refusal(f"代码块中函数之外的语句出错，{cause_of(error)}") from None
            yield term, progress
        finally:
            current.reset(token)

    def _inputs_at(self, columns: dict[str, list[Any]], position: int) -> str:
        shown = [
            f"{item.name if isinstance(item, Field) else f'shape.{item.path}'} = {_show(columns[variable][position])}"
            for variable, item in self._source.inputs.items()
        ]
        return f"（{listing(shown, 6)}）" if shown else ""

    def _warn_of_nulls(self, result: pd.Series, null_rows: list[int], columns: dict[str, list[Any]]) -> None:
        if null_rows:
            warn(
                "null_result",
                f"有 {len(null_rows)} 行用到了空值，结果也是空值：编号 {listing(result.index[null_rows], 5)}。"
                "要把空值当作 0 或空文本，请写 (!字段! or 0)、(!字段! or '')。",
            )
        if not result.hasnans or _gives_null_on_purpose(self._source):
            return
        empty = set(result.isna().to_numpy().nonzero()[0].tolist()).difference(null_rows)
        unexplained = sorted(row for row in empty if all(column[row] is not None for column in columns.values()))
        if unexplained:
            warn(
                "no_result",
                f"有 {len(unexplained)} 行没有得到值，结果是空值：编号 {listing(result.index[unexplained], 5)}。"
                "请检查 if 是否缺少 else、函数是否缺少 return、字典是否缺项。",
            )


def parse_expression(text: str, code_block: str | None, fields: Sequence[Field], layer_name: str) -> Expression:
    """The calculation that `text` spells. Anything off the allow-list is refused here, before a row is read."""
    expression = Expression(Source(text, code_block or "", fields, layer_name))
    expression.check()
    return expression


def _cells(features: Features, field: Any) -> list[Any]:
    if field.type == "BLOB":
        raise refusal(f"二进制字段「{field.name}」不能参与计算。请改用其他字段")
    column = read_column(features, field)
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[ms]").tolist()
    cells = column.to_numpy(object, copy=True)
    cells[column.isna().to_numpy()] = None
    return cells.tolist()


def _show(value: object) -> str:
    if isinstance(value, str):
        return f"'{excerpt(value, 30)}'"
    return "空值" if value is None else as_text(value) if isinstance(value, int | float | datetime) else "图形"


def _gives_null_on_purpose(source: Source) -> bool:
    """Whether `None` is written anywhere but in a comparison."""
    parents = [node for root in (source.block, ast.Expr(source.expression)) for node in ast.walk(root)]
    return any(
        isinstance(child, ast.Constant) and child.value is None
        for parent in parents
        if not isinstance(parent, ast.Compare)
        for child in ast.iter_child_nodes(parent)
    )
