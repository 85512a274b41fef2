"""Grouped statistics as an office hands them in: with counts, shares and a total that the rows add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fishbone.errors import FishBoneError
from fishbone.geo.cells import as_text
from fishbone.geo.columns import carried, named_apart
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, free_name
from fishbone.geo.statistics import Statistic, aggregate, group_rows
from fishbone.geo.units import Unit

COUNT = Statistic("*", "count")
MAX_PIVOT_COLUMNS = 250
_KINDS = {"@area": "area", "@length": "length"}
_NO_TOTAL = ("first", "last", "concat")


@dataclass(frozen=True)
class Summary:
    table: Features
    total: dict[str, object]
    decimals: dict[str, int]  # what suits each column that adds up, in a spreadsheet
    adjusted: tuple[str, ...] = ()  # the columns in which some row is not at its nearest rounding

    def rounded(self, decimals: int | None = None) -> "Summary":
        table, total = self.table.table.copy(), dict(self.total)
        adjusted = []
        for name, usual in self.decimals.items():
            places = usual if decimals is None else decimals
            table[name] = round_to_total(table[name].to_numpy(dtype="float64"), places)
            if ((table[name] - self.table.table[name]).abs() * 10**places > 0.5 + 1e-6).any():
                adjusted.append(name)
            total[name] = round(float(table[name].sum()), places)
        return replace(self, table=replace(self.table, table=table), total=total, adjusted=tuple(adjusted))


def round_to_total(values: np.ndarray, decimals: int) -> np.ndarray:
    """Rounded so that they add up to their rounded sum: the largest remainders go up."""
    scaled = np.nan_to_num(values) * 10**decimals
    down = np.floor(scaled)
    short = int(np.floor(scaled.sum() + 0.5) - down.sum())
    down[np.argsort(down - scaled, kind="stable")[:short]] += 1
    return np.where(np.isnan(values), np.nan, down / 10**decimals)


def summarize(
    features: Features, by: Sequence[str], statistics: Sequence[Statistic], units: Sequence[Unit], method: str
) -> Summary:
    """A row for each group. `units` has at least one for each of area and length."""
    statistics = list(dict.fromkeys([COUNT, *statistics]))
    groups, firsts = group_rows(features, by)
    count = len(firsts) if by else 1
    columns = carried(features, firsts, map(features.field, by))
    by_group = aggregate(features, groups, count, statistics, method=method)
    overall = aggregate(features, np.zeros(len(features), int), 1, statistics, method=method)
    total: dict[str, object] = {}
    decimals: dict[str, int] = {}
    for statistic, (field, values), whole in zip(statistics, by_group.items(), overall.values(), strict=True):
        for suffix, unit in _in_units(statistic, units):
            name = free_name(field.name + suffix, (other.name for other, _ in columns))
            columns.append((replace(field, name=name), _scaled(values, statistic, unit)))
            if statistic.function not in _NO_TOTAL:
                total[name] = _scaled(whole, statistic, unit).iloc[0]
            if unit and statistic.function == "sum":
                decimals[name] = _usual_decimals(unit)
    basis = next((number for number, one in enumerate(statistics) if one.function == "sum"), 0)
    amounts = list(by_group.values())[basis].astype("float64")
    if by and amounts.sum() > 0 and not (amounts < 0).any():
        share = free_name("占比", (other.name for other, _ in columns))
        columns.append(
            (Field(share, "DOUBLE", alias=f"{statistics[basis].name} 占比（%）"), 100 * amounts / amounts.sum())
        )
        total[share], decimals[share] = 100.0, 2
    return Summary(Features.build(features.name, named_apart(columns)), total, decimals)


def pivot(
    features: Features, by: Sequence[str], across: str, statistic: Statistic, units: Sequence[Unit], method: str
) -> Summary:
    """A row for each group and a column for each value of `across`, with totals both ways."""
    (rows, row_firsts), (columns, column_firsts) = group_rows(features, by), group_rows(features, [across])
    height, width = len(row_firsts), len(column_firsts)
    if width > MAX_PIVOT_COLUMNS or height * width > 10**7:
        raise FishBoneError("too_large", f"「{across}」有 {width} 种值，展开成列太多了。请换一个种类少的字段。")
    (_, unit), *others = _in_units(statistic, units)
    if others:
        raise FishBoneError("bad_argument", "交叉表只能用一种单位。请只留一个单位。")

    def figures(groups: np.ndarray, count: int) -> tuple[Field, pd.Series]:
        ((field, values),) = aggregate(features, groups, count, [statistic], method=method).items()
        if statistic.function == "sum":  # where no row falls there is none of it
            values = values.where(np.bincount(groups, minlength=count) > 0, 0.0)
        return field, _scaled(values, statistic, unit)

    field, cells = figures(rows * width + columns, height * width)
    heads = [
        "（空）" if pd.isna(value) else as_text(value) or "（空白）"
        for value in features.table[across].iloc[column_firsts].tolist()
    ]
    made = [(replace(field, name=head), cells.iloc[number::width]) for number, head in enumerate(heads)]
    made.append((replace(field, name="合计"), figures(rows, height)[1]))
    table = Features.build(features.name, named_apart(carried(features, row_firsts, map(features.field, by)) + made))
    totals = [*figures(columns, width)[1], *figures(np.zeros(len(features), int), 1)[1]]
    # Rounding cannot keep both directions adding up, so the cells keep their digits.
    return Summary(table, dict(zip(table.table.columns[len(by) :], totals, strict=True)), {})


def _in_units(statistic: Statistic, units: Sequence[Unit]) -> list[tuple[str, Unit | None]]:
    """A column suffix for each unit that the statistic is given in; none if there is only one."""
    fitting = [unit for unit in units if unit.kind == _KINDS.get(statistic.field)]
    if not fitting or statistic.function in ("count", "unique", "concat"):
        return [("", None)]
    return [(f"_{unit.label}" if len(fitting) > 1 else "", unit) for unit in fitting]


def _scaled(values: pd.Series, statistic: Statistic, unit: Unit | None) -> pd.Series:
    return values / unit.size ** (2 if statistic.function == "variance" else 1) if unit else values


def _usual_decimals(unit: Unit) -> int:
    return 2 if unit.size < 1000 else 4
