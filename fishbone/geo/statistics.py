"""Grouping rows, and statistics written as `field:function`. Nulls are left out of every statistic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.columns import plain
from fishbone.geo.features import Features
from fishbone.geo.fields import DTYPES, Field, find_field, free_name
from fishbone.geo.measure import areas, lengths
from fishbone.geo.shapes import make_usable

FUNCTIONS = {
    "sum": "求和 合计 总和 总计 汇总 和 total",
    "mean": "平均 平均值 均值 平均数 avg average",
    "min": "最小 最小值 minimum",
    "max": "最大 最大值 maximum",
    "count": "计数 个数 数量 条数",
    "median": "中位数 中值",
    "std": "标准差 stddev stdev",
    "variance": "方差 var",
    "range": "极差 范围",
    "first": "第一个 首个 第一",
    "last": "最后一个 末个 最后",
    "concat": "拼接 连接 串联 concatenate join",
    "unique": "唯一值 唯一值个数 去重计数 种类数 nunique",
    "wmean": "加权平均 加权平均值",
}
_SPELLINGS = {word: name for name, words in FUNCTIONS.items() for word in (name, *words.split())}
_ARITHMETIC = ("sum", "mean", "median", "std", "variance", "range", "wmean")
_MEASURES = {"@area": "@area", "@面积": "@area", "@length": "@length", "@长度": "@length"}
# Where the field and the function stand in 人口:sum, SUM(人口) and arcpy's "人口 SUM".
_CALL = r"(?P<function>[^\s:：(（]+)\s*(?:[(（](?P<weight>.+)[)）])?"
_FORMS = (rf"(?P<field>.+)[:：]\s*{_CALL}", r"(?P<function>\w+)[(（](?P<field>.+)[)）]", rf"(?P<field>.+)\s{_CALL}")


@dataclass(frozen=True)
class Statistic:
    field: str  # a field's name, @area, @length, or * for the rows themselves
    function: str  # a key of FUNCTIONS
    weight: str = ""

    @property
    def name(self) -> str:
        """The result column: SUM_人口, SUM_area, COUNT."""
        return self.function.upper() + ("" if self.field == "*" else f"_{self.field.removeprefix('@')}")

    @property
    def field_names(self) -> list[str]:
        """The stored fields that must be read."""
        return [name for name in (self.field, self.weight) if name not in ("", "*", *_MEASURES)]

    @property
    def needs_shapes(self) -> bool:
        return self.field in _MEASURES or self.weight in _MEASURES


def _split(text: str) -> tuple[str, str, str]:
    """Field, function and weight, as typed."""
    if _SPELLINGS.get(text.casefold()) == "count":
        return "*", "count", ""
    if text.casefold() in _MEASURES:
        return text, "sum", ""
    for form in _FORMS:
        match = re.fullmatch(form, text) if len(text) <= 300 else None
        if match and (function := _SPELLINGS.get(match["function"].casefold())):
            return match["field"].strip(), function, (match.groupdict().get("weight") or "").strip()
    raise FishBoneError(
        "bad_argument",
        f"无法理解统计项「{excerpt(text)}」。请写成「字段:方法」，如 人口:sum；方法有 {listing(FUNCTIONS, 20)}。",
    )


def parse_statistics(items: Sequence[str], fields: Sequence[Field], layer_name: str) -> list[Statistic]:
    def resolve(name: str, function: str) -> str:
        if name.casefold() in _MEASURES:
            return _MEASURES[name.casefold()]
        field = find_field(fields, name, layer_name)
        if function in _ARITHMETIC and not (field.is_number or field.type in ("TEXT", "BOOLEAN")):
            raise FishBoneError(
                "bad_argument", f"字段「{field.name}」不是数字，不能求 {function}。请改用 count、min 或 max。"
            )
        return field.name

    statistics = []
    for item in items:
        name, function, weight = _split(item.strip())
        if (function == "wmean") != bool(weight):
            raise FishBoneError(
                "bad_argument",
                f"统计项「{excerpt(item)}」有误：只有加权平均带权重，且必须带。请写成 单价:wmean(面积) 这样。",
            )
        field = name if (name, function) == ("*", "count") else resolve(name, function)
        statistics.append(Statistic(field, function, weight and resolve(weight, function)))
    return list(dict.fromkeys(statistics))


def group_rows(features: Features, by: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group number, and the position of each group's first row. Groups are sorted, with null last."""
    groups = np.zeros(len(features), dtype=np.int64)
    for name in by:
        codes, values = pd.factorize(features.table[features.field(name).name], sort=True, use_na_sentinel=False)
        groups = np.unique(groups * len(values) + codes, return_inverse=True)[1]
    return groups, np.unique(groups, return_index=True)[1]


def _text_as_numbers(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The numbers, and the texts that are none."""
    text = values.str.normalize("NFKC").str.strip()
    numbers = pd.to_numeric(text, errors="coerce").astype("float64")
    return numbers, values[text.notna() & (text != "") & ~np.isfinite(numbers)]


def _numbers(field: Field, values: pd.Series) -> pd.Series:
    if field.type == "FLOAT":  # through text, so that 0.1 does not become 0.10000000149
        return pd.Series(values.to_numpy().astype(str).astype(float))
    if field.type != "TEXT":
        return values.astype("float64")
    numbers, others = _text_as_numbers(values)
    if len(others):
        examples = listing((excerpt(value, 20) for value in others.unique()), 3)
        raise FishBoneError(
            "bad_argument", f"字段「{field.name}」是文本，其中有不是数字的值：{examples}。请改用数字字段。"
        )
    warn("text_as_number", f"字段「{field.name}」是文本，已按数字统计。")
    return numbers


def _arithmetic(function: str, numbers: pd.Series, weights: pd.Series | None, groups: np.ndarray) -> pd.Series:
    if weights is not None:
        total = weights.where(numbers.notna()).groupby(groups).sum()
        return (numbers * weights).groupby(groups).sum() / total.where(total != 0)
    grouped = numbers.groupby(groups)
    if function == "range":
        return grouped.max() - grouped.min()
    return grouped.sum(min_count=1) if function == "sum" else grouped.agg("var" if function == "variance" else function)


def _pick(function: str, field: Field, values: pd.Series, groups: np.ndarray) -> pd.Series:
    """The first, last, least or greatest value of each group, as it is stored."""
    rows = pd.DataFrame({"group": groups, "value": values, "key": values}).dropna()
    if function in ("min", "max"):
        if field.type == "TEXT":
            numbers, others = _text_as_numbers(rows["value"])
            rows = rows if len(others) else rows.assign(key=numbers).dropna()  # 9 is less than 10
        rows = rows.sort_values("key", kind="stable")
    kept = rows.drop_duplicates("group", keep="first" if function in ("first", "min") else "last")
    return kept.set_index("group")["value"]


def _concat(field: Field, values: pd.Series, groups: np.ndarray) -> pd.Series:
    present = values.notna().to_numpy()
    text = values[present].astype("str")
    if field.is_number:
        text = text.str.removesuffix(".0")
    return text.astype(object).groupby(groups[present]).agg("、".join)


def aggregate(
    features: Features,
    groups: np.ndarray,
    count: int,
    statistics: Sequence[Statistic],
    *,
    method: str = "auto",
    rows: np.ndarray | None = None,
) -> dict[Field, pd.Series]:
    """A column of `count` values for each statistic. A group with no values gets null, or 0 from count and unique.

    `groups` has a number for each row, or for each position in `rows`, where one row may stand in several groups.
    @area and @length are measured by `method`, in square metres and metres.
    """
    sources = {field.name: (field, features.table[field.name]) for field in features.fields}
    sources["*"] = Field("*", "LONG"), pd.Series(np.ones(len(features)))
    for name, measure in (("@area", areas), ("@length", lengths)):
        if any(name in (statistic.field, statistic.weight) for statistic in statistics):
            sources[name] = Field(name, "DOUBLE"), pd.Series(measure(make_usable(features), method).values)

    def source(name: str) -> tuple[Field, pd.Series]:
        field, values = sources[name]
        return field, (values if rows is None else values.iloc[rows]).reset_index(drop=True)

    columns: dict[Field, pd.Series] = {}
    for statistic in statistics:
        function, (field, values) = statistic.function, source(statistic.field)
        made = Field(free_name(statistic.name, (column.name for column in columns)), "DOUBLE")
        if function in _ARITHMETIC:
            weights = _numbers(*source(statistic.weight)) if statistic.weight else None
            result = _arithmetic(function, _numbers(field, values), weights, groups)
        elif function in ("count", "unique"):
            made = replace(made, type="LONG")
            result = values.groupby(groups).agg("count" if function == "count" else "nunique")
            result = result.reindex(range(count), fill_value=0)
        elif function == "concat":
            made, result = replace(made, type="TEXT"), _concat(field, values, groups)
        else:
            made, result = replace(plain(field), name=made.name, alias=""), _pick(function, field, values, groups)
        columns[made] = result.reindex(range(count)).astype(DTYPES[made.type])
    return columns
