"""Guards on values: nulls, codes, ratios, totals that were copied, and numbers kept as text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from fishbone.errors import listing, warn
from fishbone.geo.columns import own_fields, warn_stale_measures
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

# What a field holds can only be told from its name or alias.
_RATIO = re.compile(
    r"率|比例|比重|占比|百分比|密度|单价|单产|亩产|[人户亩平]均|均价|系数|[%％]|^(kcxs|rjl)$"
    r"|(?<![a-z])(rate|ratio|pct|percent(age)?|share|density|price|per|avg|mean)(?![a-z])",
    re.IGNORECASE,
)
_AMOUNT = re.compile(
    r"人口|人数|户数|生数|数量|株数|总[数量额价]|金额|产值|产量|蓄积|补偿|补贴|补助|投资|造价"
    r"|(?<![a-z])(pop|population|people|households?|gdp|amount|total|sum|count)(?![a-z])",
    re.IGNORECASE,
)
_CODE = re.compile(r"(代码|编码|编号|证号|序号|邮编|电话|bm|dm|bsm|(?<![a-z])(code|id|fid|objectid))$", re.IGNORECASE)
_SOURCE_ID = re.compile(r"FID_.+|(ORIG|TARGET|IN)_FID")
_PLACEHOLDERS = (-999, -9999, -99999, -999999, -32768)


def _is(kind: re.Pattern[str], field: Field) -> bool:
    return bool(kind.search(field.name) or kind.search(field.alias))


def _label(field: Field) -> str:
    return field.alias or field.name


def text_as_numbers(values: pd.Series) -> tuple[pd.Series, pd.Series]:
    """The numbers, and the texts that are none."""
    text = values.str.normalize("NFKC").str.strip()
    numbers = pd.to_numeric(text, errors="coerce").astype("float64")
    return numbers, values[text.notna() & (text != "") & ~np.isfinite(numbers)]


def _has_leading_zero(texts: pd.Series) -> bool:
    return bool(texts.str.match(r"\s*0\d").any())


def sort_key(values: pd.Series) -> pd.Series:
    """What to sort by. Text that holds only numbers sorts as numbers, 9 before 10; codes such as 0101 stay text."""
    if values.dtype != "str" or _has_leading_zero(values) or values.str.len().max() > 15:  # a double has 15 digits
        return values
    numbers, others = text_as_numbers(values)
    return values if len(others) else numbers


def warn_if_code(field: Field, values: pd.Series) -> None:
    """Call where a field is added or averaged."""
    if _is(_CODE, field) or (field.type == "TEXT" and _has_leading_zero(values)):
        warn("code_as_number", f"字段「{_label(field)}」像是代码，它的总和或平均没有意义。要计数请用 count 或 unique。")


def warn_if_missing(field: Field, numbers: pd.Series, nulls_are_reported: bool) -> None:
    """Call where numbers are added or averaged."""
    if not nulls_are_reported and (nulls := int(numbers.isna().sum())):
        warn("nulls_skipped", f"字段「{_label(field)}」有 {nulls} 个空值，没有计入，也没有当作 0。")
    marks = numbers[numbers.isin([*_PLACEHOLDERS, *([-1] if field.name.startswith("NEAR_DIST") else [])])]
    if len(marks):
        warn(
            "placeholder_counted",
            f"字段「{_label(field)}」有 {len(marks)} 个值是 {listing(f'{mark:g}' for mark in marks.unique())}，"
            "像是表示“没有数据”，这里当作数字计入了。如果是，请先用筛选条件排除它们。",
        )


def warn_if_ratio(field: Field, numbers: pd.Series) -> None:
    """Call where a field is averaged without weights."""
    if _is(_RATIO, field) and numbers.nunique() > 1:
        warn(
            "unweighted_ratio",
            f"字段「{_label(field)}」像是比率或单价，直接平均时大小不同的记录分量一样。"
            "要总体的值，请用加权平均 wmean(权重字段)，按面积加权是 wmean(@area)。",
        )


def totals_among(fields: Iterable[Field]) -> list[str]:
    """The fields that hold an amount for a whole feature, such as its population."""
    return [one.name for one in fields if one.is_number and _is(_AMOUNT, one) and not _is(_RATIO, one)]


def warn_copied_values(features: Features) -> None:
    """Call when shapes of this layer were cut while their attributes were copied whole."""
    warn_stale_measures(features)
    if totals := totals_among(own_fields(features)):
        warn(
            "copied_total",
            f"「{features.name}」的字段 {listing(totals)} 仍是整个要素的数量，没有随图形分摊，相加会偏大。"
            "要按面积或长度分摊，请用「区域内汇总」。",
        )


def source_ids(fields: Iterable[Field]) -> list[str]:
    """The fields in which an earlier step recorded each row's source. Read them for `warn_if_copied`."""
    return [field.name for field in fields if field.is_number and _SOURCE_ID.fullmatch(field.name)]


def warn_if_copied(features: Features, field: Field) -> None:
    """Call where a field is summed. Pieces of one source that all hold the same value each hold its whole total."""
    ids = source_ids(features.fields)
    # In an overlay, each layer's fields follow its own FID_.
    before = [name for name in source_ids(features.fields[: features.fields.index(field)]) if name.startswith("FID_")]
    for name in before[-1:] + [name for name in ids if not name.startswith("FID_")]:
        rows = pd.DataFrame({"id": features.table[name], "value": features.table[field.name]}).dropna()
        rows = rows[(rows["id"] >= 0) & rows["id"].duplicated(keep=False)]
        if (rows["value"] != 0).any() and len(rows.drop_duplicates()) == rows["id"].nunique():
            warn(
                "copied_total",
                f"「{features.name}」里同一个原要素（{name}）占了几行，每行的「{field.name}」都是整个要素的值，"
                "求和会重复。面积、长度请改用 @area、@length；别的数量请对原图层用「区域内汇总」。",
            )
            return
