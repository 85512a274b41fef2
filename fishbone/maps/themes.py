"""Making a theme from a field's values, and counting its classes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.cells import parse_number
from fishbone.geo.fields import Field
from fishbone.maps import colors, symbols
from fishbone.maps.breaks import class_limits
from fishbone.maps.document import Theme

_LAND_CODES = re.compile("dlbm|地类", re.IGNORECASE)


def unique(field: Field, values: pd.Series, wanted: Sequence[str], old: Theme | None) -> Theme:
    """`wanted` holds colours in the classes' order, or `value:colour` pairs to change in the `old` theme."""
    numbers, texts = symbols.as_classes(values)
    if len(texts) > symbols.MAX_CLASSES:
        warn("too_many_classes", f"有 {len(texts)} 种值，只给最常见的 {symbols.MAX_CLASSES} 种设色，其余归入「其他」。")
        common = np.argsort(-np.bincount(numbers[numbers >= 0]), kind="stable")[: symbols.MAX_CLASSES]
        texts = [texts[at] for at in common]
    theme = Theme("unique", field.name, [], sorted(texts, key=_reading_order))
    labels = symbols.class_labels(theme, field)
    theme.colors = colors.for_classes(labels, bool(_LAND_CODES.search(f"{field.name} {field.alias}")))
    pairs = [re.fullmatch("(.+)[:：=](.+)", word) for word in wanted]
    if wanted and not any(pairs):
        stops = colors.parse_ramp(wanted)
        return replace(
            theme, colors=stops[: len(texts)] if len(wanted) >= len(texts) else colors.blend(stops, len(texts))
        )
    if wanted and old and (old.kind, old.field) == ("unique", field.name):
        kept = dict(zip(old.values, old.colors, strict=True))
        theme.colors = [kept.get(value, color) for value, color in zip(theme.values, theme.colors, strict=True)]
    for word, pair in zip(wanted, pairs, strict=True):
        at = [
            at for at, names in enumerate(zip(theme.values, labels, strict=True)) if pair and pair[1].strip() in names
        ]
        if not (pair and at):
            raise FishBoneError(
                "bad_argument", f"「{excerpt(word)}」对不上任何一类。请写成 值:颜色，值有：{listing(labels, 20)}。"
            )
        theme.colors[at[0]] = colors.parse_color(pair[2])
    return theme


def graduated(
    field: Field, values: pd.Series, count: int, method: str, ramp: Sequence[str], breaks: Sequence[float]
) -> Theme:
    numbers = numbers_of(field, values)
    if breaks:
        low, high = class_limits(numbers, 1, "equal_interval")
        given = sorted(set(breaks))
        limits = [*([low] if low < given[0] else []), *given, *([high] if high > given[-1] else [])]
        limits *= 1 + (len(limits) == 1)
    else:
        size = symbols.legend_unit(field.name, numbers.max())[1]
        limits = [
            round(limit * size, 6) if size > 1 else limit for limit in class_limits(numbers / size, count, method)
        ]
        if len(limits) - 1 < count:
            warn("fewer_classes", f"不同的数值不够多，只分出了 {len(limits) - 1} 级。")
    return Theme("graduated", field.name, colors.blend(colors.parse_ramp(ramp), len(limits) - 1), limits)


def numbers_of(field: Field, values: pd.Series) -> np.ndarray:
    if not field.is_number:
        raise FishBoneError("bad_argument", f"「{field.name}」不是数值字段。请换一个字段，或改用「分类设色」。")
    numbers = values.to_numpy("float64", na_value=np.nan)
    if not (is_real := np.isfinite(numbers)).any():
        raise FishBoneError("bad_argument", f"「{field.name}」里没有数值。请换一个字段。")
    return numbers[is_real]


def tally(theme: Theme, field: Field, values: pd.Series) -> list[dict[str, Any]]:
    """A row for each class of the legend."""
    counts = np.bincount(symbols.classify(theme, values), minlength=len(theme.colors) + 2).tolist()
    classes = [*zip(symbols.class_labels(theme, field), theme.colors, strict=True), *symbols.LEFTOVERS]
    rows = [
        {"label": label, "color": color, "count": count} for (label, color), count in zip(classes, counts, strict=True)
    ]
    return [
        row for at, row in enumerate(rows) if row["count"] or (at < len(theme.colors) and theme.kind == "graduated")
    ]


def _reading_order(text: str) -> tuple[bool, float, bytes]:
    """Numbers by size, codes by their digits, and Chinese by the usual pinyin order of GB 18030."""
    number = None if re.match(r"0\d", text) else parse_number(text)
    return number is None and not text[:1].isdigit(), number or 0, text.encode("gb18030", "replace")
