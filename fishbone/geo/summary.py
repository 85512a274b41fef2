"""Grouped statistics as an office hands them in: with counts, shares and a total that the rows add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fishbone.errors import FishBoneError, listing
from fishbone.geo.cells import as_text
from fishbone.geo.columns import carried, named_apart
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, free_name
from fishbone.geo.statistics import Statistic, aggregate, group_rows, with_measures
from fishbone.geo.units import Kind, Unit, find_unit

COUNT = Statistic("*", "count")
MAX_PIVOT_COLUMNS = 250
MEASURES = {"line": "@length", "polygon": "@area"}
_KINDS: dict[str, Kind] = {"@area": "area", "@length": "length"}
_NO_TOTAL = ("first", "last", "concat")


@dataclass(frozen=True)
class Summary:
    table: Features
    total: dict[str, object]
    decimals: dict[str, int]  # what suits each column that adds up, in a spreadsheet
    adjusted: tuple[str, ...] = ()  # the columns in which some row is not at its nearest rounding
    across: tuple[str, ...] = ()  # in a cross table of sums, the columns that add up to the last

    def rounded(self, decimals: int | None = None) -> "Summary":
        if self.across and decimals is not None:
            return self._rounded_across(decimals)
        table, total = self.table.table.copy(), dict(self.total)
        adjusted = []
        for name, usual in self.decimals.items():
            places = usual if decimals is None else decimals
            table[name] = round_to_total(table[name].to_numpy(dtype="float64"), places)
            if ((table[name] - self.table.table[name]).abs() * 10**places > 0.5 + 1e-6).any():
                adjusted.append(name)
            total[name] = round(float(table[name].sum()), places)
        return replace(self, table=replace(self.table, table=table), total=total, adjusted=tuple(adjusted))

    def _rounded_across(self, places: int) -> "Summary":
        """The rows add up to the total, and each row's cells to the row."""
        table, cells, last = self.table.table.copy(), list(self.across), self.table.fields[-1].name
        table[last] = round_to_total(table[last].to_numpy(dtype="float64"), places)
        exact = table[cells].to_numpy(dtype="float64")
        table[cells] = [round_to_total(row, places, total) for row, total in zip(exact, table[last], strict=True)]
        names = [*cells, last]
        moved = ((table[names] - self.table.table[names]).abs() * 10**places > 0.5 + 1e-6).any()
        total: dict[str, object] = {name: round(float(table[name].sum()), places) for name in names}
        return replace(self, table=replace(self.table, table=table), total=total, adjusted=tuple(moved.index[moved]))


def usual_statistic(geometry: str, *, is_measurable: bool) -> Statistic:
    """What is added up when nobody says: area for polygons, length for lines, otherwise rows."""
    return Statistic(MEASURES[geometry], "sum") if is_measurable and geometry in MEASURES else COUNT


def round_to_total(values: np.ndarray, decimals: int, total: float = np.nan) -> np.ndarray:
    """Rounded so that they add up to `total`, by default their rounded sum: the largest remainders go up."""
    scaled = np.nan_to_num(values) * 10**decimals
    down = np.floor(scaled)
    short = int(np.floor((scaled.sum() if np.isnan(total) else total * 10**decimals) + 0.5) - down.sum())
    down[np.argsort(down - scaled, kind="stable")[:short]] += 1
    return np.where(np.isnan(values), np.nan, down / 10**decimals)


def summarize(
    features: Features, by: Sequence[str], statistics: Sequence[Statistic], units: Sequence[Unit], method: str
) -> Summary:
    """A row for each group. `units` has at least one for each of area and length."""
    statistics = list(dict.fromkeys([COUNT, *statistics]))
    features = with_measures(features, statistics, method)
    groups, firsts = group_rows(features, by)
    count = len(firsts) if by else 1
    columns = carried(features, firsts, map(features.field, by))
    by_group = aggregate(features, groups, count, statistics, method=method)
    overall = aggregate(features, np.zeros(len(features), int), 1, statistics, method=method)
    total: dict[str, object] = {}
    decimals: dict[str, int] = {}
    for statistic, (field, values), whole in zip(statistics, by_group.items(), overall.values(), strict=True):
        for suffix, unit in in_units(statistic, units):
            name = free_name(field.name + suffix, (other.name for other, _ in columns))
            columns.append((replace(field, name=name), scaled(values, statistic, unit)))
            if statistic.function not in _NO_TOTAL:
                total[name] = scaled(whole, statistic, unit).iloc[0]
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
    features = with_measures(features, [statistic], method)
    (_, unit), *others = in_units(statistic, units)
    if others:
        raise FishBoneError("bad_argument", "交叉表只能用一种单位。请只留一个单位。")

    def figures(groups: np.ndarray, count: int) -> tuple[Field, pd.Series]:
        ((field, values),) = aggregate(features, groups, count, [statistic], method=method).items()
        if statistic.function == "sum":  # where no row falls there is none of it
            values = values.where(np.bincount(groups, minlength=count) > 0, 0.0)
        return field, scaled(values, statistic, unit)

    field, cells = figures(rows * width + columns, height * width)
    heads = [
        "（空）" if pd.isna(value) else as_text(value) or "（空白）"
        for value in features.table[across].iloc[column_firsts].tolist()
    ]
    made = [(replace(field, name=head), cells.iloc[number::width]) for number, head in enumerate(heads)]
    made.append((replace(field, name="合计"), figures(rows, height)[1]))
    table = Features.build(features.name, named_apart(carried(features, row_firsts, map(features.field, by)) + made))
    totals = [*figures(columns, width)[1], *figures(np.zeros(len(features), int), 1)[1]]
    names = tuple(table.table.columns[len(by) :])
    # Rounding moves last digits in both directions, so the cells keep theirs unless decimals are asked for.
    return Summary(
        table, dict(zip(names, totals, strict=True)), {}, across=names[:-1] if statistic.function == "sum" else ()
    )


def measuring_units(asked: Sequence[Unit], kinds: Sequence[str]) -> list[Unit]:
    """The units asked for, and metres or square metres for a kind of measure that has none."""
    if unused := [unit.label for unit in asked if unit.kind not in kinds]:
        raise FishBoneError(
            "bad_argument",
            f"单位 {listing(unused)} 只用于从图形量出的 @area 或 @length，而统计项里没有对应的一项。"
            "请加上 @area:sum 或 @length:sum，或不填单位。",
        )
    defaults = [find_unit("m2", "area"), find_unit("m", "length")]
    given = {unit.kind for unit in asked}
    return [*dict.fromkeys(asked), *(unit for unit in defaults if unit.kind in kinds and unit.kind not in given)]


def measured_kinds(statistics: Sequence[Statistic]) -> list[Kind]:
    return [kind for name, kind in _KINDS.items() if any(name in (one.field, one.weight) for one in statistics)]


def in_units(statistic: Statistic, units: Sequence[Unit]) -> list[tuple[str, Unit | None]]:
    """A column suffix for each unit that the statistic is given in; none if there is only one."""
    fitting = [unit for unit in units if unit.kind == _KINDS.get(statistic.field)]
    if not fitting or statistic.function in ("count", "unique", "concat"):
        return [("", None)]
    return [(f"_{unit.label}" if len(fitting) > 1 else "", unit) for unit in fitting]


def scaled(values: pd.Series, statistic: Statistic, unit: Unit | None) -> pd.Series:
    return values / unit.size ** (2 if statistic.function == "variance" else 1) if unit else values


def _usual_decimals(unit: Unit) -> int:
    return 2 if unit.size < 1000 else 4
