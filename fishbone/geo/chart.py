"""From a layer to what a chart shows, with the same figures as a table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo import series, summary
from fishbone.geo.features import Features
from fishbone.geo.statistics import FUNCTIONS, Statistic
from fishbone.geo.units import Unit, find_unit

KINDS = {"bar": "柱状图", "pie": "饼图", "line": "折线图", "histogram": "直方图"}
MAX_PANELS = 4
MAX_SERIES = 8
MAX_LINE_POINTS = 20_000
_USUAL_MOST = {"bar": 30, "pie": 10}
_ADDING_UP = ("sum", "count")
_FUNCTION_NAMES = {"mean": "平均值", "min": "最小值", "max": "最大值", "unique": "种类数"}
_MEASURE_NAMES = {"@area": "面积", "@length": "长度"}


@dataclass(frozen=True)
class Request:
    kind: str
    by: list[str]  # the field along the axis, then perhaps one that splits each class into series
    statistics: list[Statistic]
    unit: Unit | None = None
    method: str = "auto"
    sort: str | None = None  # value or name
    most: int | None = None  # classes or intervals


@dataclass(frozen=True)
class Panel:
    """One statistic. Two never share an axis, since their units may differ."""

    name: str
    unit: str
    values: np.ndarray  # a row for each series, a column for each class

    @property
    def caption(self) -> str:
        return _caption(self.name, self.unit)


@dataclass(frozen=True)
class Chart:
    kind: str
    title: str
    axis: str
    classes: series.Classes
    series_names: list[str]  # none when there is one series
    panels: list[Panel]
    table: Features  # every class, the folded ones too
    totals: dict[str, Any]
    measures: dict[str, str]  # the method in words → the unit


def chart_of(features: Features, request: Request) -> Chart:
    request = _corrected(features, request)
    words = {field.name: (field.alias or field.name, "") for field in features.fields} | {"*": ("个数", "")}
    columns, measures = {}, {}
    for name, unit in _units(request).items():
        features, columns[name], method = series.with_measure(features, name, unit, request.method)
        words[columns[name]], measures[method] = (_MEASURE_NAMES[name], unit.label), unit.label
    by = [columns.get(name, name) for name in request.by]
    statistics = [
        replace(one, field=columns.get(one.field, one.field), weight=columns.get(one.weight, one.weight))
        for one in request.statistics
    ]
    features, classes = _classes(features, by[0], statistics[0], request)
    split = series.Classes([""], np.zeros(len(features), int))
    if by[1:]:
        split = _ranked(features, by[1], statistics[0], MAX_SERIES, False)
    panels = [Panel(*_named(one, *words[one.field]), _values(features, classes, split, one)) for one in statistics]
    _check_drawable(request.kind, panels)
    axis, shown = words[by[0]][0], "、".join(panel.name for panel in panels)
    title = f"{features.name}按{axis}统计{shown}"
    if request.kind == "histogram":
        title, made = f"{features.name}{axis}分布", series.interval_table(features, classes, statistics)
    else:
        made = summary.summarize(features, by, statistics, [], request.method)
    names = split.names if by[1:] else []
    return Chart(request.kind, title, _caption(*words[by[0]]), classes, names, panels, made.table, made.total, measures)


def _corrected(features: Features, request: Request) -> Request:
    kind, by = request.kind, request.by
    if len(by) > (2 if kind in ("bar", "line") else 1):
        raise FishBoneError(
            "bad_argument", "柱状图和折线图最多按两个字段分组，饼图和直方图只能按一个。请减少分组字段。"
        )
    if len(request.statistics) > MAX_PANELS:
        raise FishBoneError("too_large", f"一张图最多画 {MAX_PANELS} 个统计项。请分几张画。")
    if kind == "pie" and (others := [one.name for one in request.statistics if one.function not in _ADDING_UP]):
        raise FishBoneError("bad_argument", f"饼图表示占总数的比例，而 {listing(others)} 不能相加。请改画柱状图。")
    if by[0] in series.MEASURES:
        if kind != "histogram":
            raise FishBoneError("bad_argument", "面积和长度是连续的数，不能当作类别。请改画直方图（histogram）。")
    elif kind == "histogram" and not series.holds_numbers(features, by[0]):
        warn("chart_kind_changed", f"「{by[0]}」不是数字，分不出区间，已改画柱状图。")
        return replace(request, kind="bar")
    return request


def _units(request: Request) -> dict[str, Unit]:
    """The unit of each measure that is used."""
    used = {*request.by, *(name for one in request.statistics for name in (one.field, one.weight))}
    units = {"@area": find_unit("m2", "area"), "@length": find_unit("m", "length")}
    if unit := request.unit:
        if f"@{unit.kind}" not in used:
            raise FishBoneError(
                "bad_argument",
                f"单位{unit.label}只用于从图形量出的 @{unit.kind}。请把统计项写成 @{unit.kind}:sum，或不填单位。",
            )
        units[f"@{unit.kind}"] = unit
    return {name: unit for name, unit in units.items() if name in used}


def _classes(features: Features, by: str, statistic: Statistic, request: Request) -> tuple[Features, series.Classes]:
    """The rows that are drawn, and their classes."""
    if request.kind == "histogram":
        return series.intervals(features, by, request.most)
    if request.kind != "line":
        is_by_size = request.kind == "pie" or not series.is_ordered(features.field(by))
        is_by_size = request.sort == "value" if request.sort else is_by_size
        return features, _ranked(features, by, statistic, request.most or _USUAL_MOST[request.kind], is_by_size)
    features = series.without_nulls(features, by, features.table[by].notna().to_numpy())
    classes = series.classes_of(features, by)
    if len(classes.names) > MAX_LINE_POINTS:
        raise FishBoneError(
            "too_large", f"「{by}」有 {len(classes.names)} 种值，折线图最多 {MAX_LINE_POINTS} 个点。请改画直方图。"
        )
    return features, classes


def _ranked(features: Features, by: str, statistic: Statistic, most: int, is_by_size: bool) -> series.Classes:
    classes = series.classes_of(features, by)
    sizes = series.figures(features, classes.of_row, len(classes.names), statistic)
    return series.ranked(classes, sizes, most, is_by_size)


def _values(features: Features, classes: series.Classes, split: series.Classes, statistic: Statistic) -> np.ndarray:
    shape = len(split.names), len(classes.names)
    groups = split.of_row * shape[1] + classes.of_row
    return series.figures(features, groups, shape[0] * shape[1], statistic).reshape(shape)


def _check_drawable(kind: str, panels: list[Panel]) -> None:
    for panel in panels:
        if np.isnan(panel.values).all() or np.isinf(panel.values).any():
            raise FishBoneError("bad_argument", f"「{panel.name}」全是空值，或含有无穷大，画不成图。请换一个统计项。")
        if kind == "pie" and ((panel.values < 0).any() or not np.nansum(panel.values)):
            raise FishBoneError("bad_argument", f"「{panel.name}」有负数或全是 0，画不成饼图。请改画柱状图。")


def _named(statistic: Statistic, name: str, unit: str) -> tuple[str, str]:
    """What to call the statistic of a field with this name and unit, and the statistic's own unit."""
    if statistic.field == "*" or statistic.function == "sum":
        return name, unit
    function = _FUNCTION_NAMES.get(statistic.function) or FUNCTIONS[statistic.function].split()[0]
    return name + function, "" if statistic.function in ("count", "unique", "variance") else unit


def _caption(name: str, unit: str) -> str:
    return f"{name}（{unit}）" if unit else name
