"""Statistics as users write them: `field:function`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.geo.fields import Field, find_field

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
ARITHMETIC = ("sum", "mean", "median", "std", "variance", "range", "wmean")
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
        if function in ARITHMETIC and not (field.is_number or field.type in ("TEXT", "BOOLEAN")):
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
