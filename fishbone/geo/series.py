"""The numbers that a chart draws: classes in order, the small ones folded together, and a histogram's intervals."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from fishbone.errors import FishBoneError, warn
from fishbone.geo.cells import as_text, parse_number, widen
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, free_name
from fishbone.geo.measure import areas, lengths
from fishbone.geo.shapes import make_usable
from fishbone.geo.statistics import Statistic, aggregate, group_rows
from fishbone.geo.summary import COUNT, Summary
from fishbone.geo.units import Unit

MEASURES = {"@area": areas, "@length": lengths}


@dataclass(frozen=True)
class Classes:
    """Rows sorted into what a chart draws side by side."""

    names: list[str]
    of_row: np.ndarray  # each row's position in `names`
    places: np.ndarray | None = None  # along a true axis: each class's number or date, or the edges of intervals
    folded: int = 0  # how many classes the last one stands for


def with_measure(features: Features, name: str, unit: Unit, method: str) -> tuple[Features, str, str]:
    """The features with @area or @length as a column in `unit`, that column's name, and the method in words."""
    measured = MEASURES[name](make_usable(features), method)
    field = Field(free_name(name.removeprefix("@"), features.table.columns), "DOUBLE")
    return features.with_column(field, measured.values / unit.size), field.name, measured.label


def figures(features: Features, groups: np.ndarray, count: int, statistic: Statistic) -> np.ndarray:
    """The statistic of each group; NaN where it has none."""
    ((field, values),) = aggregate(features, groups, count, [statistic]).items()
    if not field.is_number:
        raise FishBoneError("bad_argument", f"统计项 {statistic.name} 的结果不是数字，画不成图。请改用 sum 或 count。")
    return widen(values.to_numpy()) if field.type == "FLOAT" else values.to_numpy("float64", na_value=np.nan)


def classes_of(features: Features, by: str) -> Classes:
    """A class for each value, in the order that people count: 2月 comes before 10月, and empty last."""
    field = features.field(by)
    groups, firsts = group_rows(features, [by])
    column = features.table[field.name].iloc[firsts]
    values = widen(column.to_numpy()).tolist() if field.type == "FLOAT" else column.tolist()
    meanings = dict(field.domain.codes) if field.domain else {}
    names = ["（空）" if pd.isna(v) else meanings.get(v) or as_text(v).strip() or "（空白）" for v in values]
    if column.dtype == "str":
        order = sorted(range(len(names)), key=lambda n: (pd.isna(values[n]), _counting_order(str(values[n]))))
        return _reordered(Classes(names, groups), np.array(order))
    if not is_ordered(field):
        return Classes(names, groups)
    return Classes(names, groups, column.to_numpy("float64", na_value=np.nan) if field.is_number else column.to_numpy())


def ranked(classes: Classes, sizes: np.ndarray, most: int, is_by_size: bool) -> Classes:
    """No more than `most` classes: the largest, then one for all the rest."""
    largest = np.argsort(-np.abs(sizes), kind="stable")
    kept = np.sort(largest if len(largest) <= most else largest[: most - 1])
    return _reordered(classes, kept[np.argsort(-sizes[kept], kind="stable")] if is_by_size else kept)


def intervals(features: Features, by: str, count: int | None) -> tuple[Features, Classes]:
    """The rows that have a number, in equal intervals. Each holds its lower limit, and the last its upper one too."""
    features = without_nulls(features, by, features.table[by].notna().to_numpy())
    values = figures(features, np.arange(len(features)), len(features), Statistic(by, "sum"))
    known = np.isfinite(values)
    features = without_nulls(features, by, known)  # blank text
    edges = _edges(values[known], count)
    of_row = np.clip(np.searchsorted(edges, values[known], side="right") - 1, 0, len(edges) - 2)
    names = [f"{as_text(low)}～{as_text(high)}" for low, high in pairwise(edges.tolist())]
    return features, Classes(names, of_row, edges)


def interval_table(features: Features, classes: Classes, statistics: Sequence[Statistic]) -> Summary:
    """A row for each interval, the empty ones too."""
    assert classes.places is not None
    limits = {Field("下限", "DOUBLE"): classes.places[:-1], Field("上限", "DOUBLE"): classes.places[1:]}
    columns = aggregate(features, classes.of_row, len(classes.names), list(dict.fromkeys([COUNT, *statistics])))
    return Summary(Features.build(features.name, {**limits, **columns}), {COUNT.name: len(features)}, {})


def without_nulls(features: Features, by: str, known: np.ndarray) -> Features:
    """The rows that have a place along the axis."""
    if not known.any():
        raise FishBoneError("bad_argument", f"「{by}」全是空值，画不成图。请换一个字段。")
    if not known.all():
        warn("nulls_left_out", f"有 {(~known).sum()} 条记录的「{by}」是空的，没有画进图里。")
    return features.take(known)


def holds_numbers(features: Features, name: str) -> bool:
    values = features.table[name]
    if values.dtype != "str":
        return features.field(name).is_number
    return all(parse_number(text) is not None for text in values.dropna().unique() if text.strip())


def is_ordered(field: Field) -> bool:
    """Whether its values are amounts or dates, and not names or codes."""
    return (field.is_number or field.type in ("DATE", "DATEONLY")) and not (field.domain and field.domain.codes)


def round_steps(low: float, high: float, multiples: Sequence[float] = (1, 2, 5)) -> list[float]:
    """The round numbers of every power of ten from that of `low` to that of `high`, rising."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return [float(f"{multiple}e{power}") for power in powers for multiple in multiples]


def round_down(size: float) -> float:
    """1, 2 or 5 times a power of ten, and no more than `size`."""
    return max(step for step in round_steps(size, size) if step <= size * (1 + 1e-9))


def _edges(values: np.ndarray, count: int | None) -> np.ndarray:
    low, high = float(values.min()), float(values.max())
    if count and low < high:
        return np.array([low, *(float(f"{edge:.14g}") for edge in np.linspace(low, high, count + 1)[1:-1]), high])
    is_whole = bool((values == np.round(values)).all())
    wanted = min(20, max(6, 2 * len(values) ** (1 / 3)))
    rough = max((high - low) / wanted, float(is_whole), abs(high) * 1e-12) if low < high else 1.0
    step = next(step for step in round_steps(rough, rough) if step >= rough)
    # A whole number at the top gets an interval of its own, or the last bar would count one more value than the others.
    first, last = math.floor(low / step), math.floor(high / step) + 1 if is_whole else math.ceil(high / step)
    return np.array([float(f"{n * step:.14g}") for n in range(first, max(last, first + 1) + 1)])


def _reordered(classes: Classes, kept: np.ndarray) -> Classes:
    position = np.full(len(classes.names), len(kept))
    position[kept] = np.arange(len(kept))
    folded = len(classes.names) - len(kept)
    names = [classes.names[n] for n in kept] + ([f"其余 {folded} 类"] if folded else [])
    return replace(classes, names=names, of_row=position[classes.of_row], places=None, folded=folded)


def _counting_order(text: str) -> list[str | int]:
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"(\d{1,18})", text))]
