"""Choosing rows and columns, in order, with @area and @length as if they were fields."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fishbone.data.layer import Layer
from fishbone.errors import warn
from fishbone.geo.crs import check_crs
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.guards.tables import sort_key
from fishbone.geo.measure import areas, lengths
from fishbone.geo.shapes import make_usable
from fishbone.geo.where import Filter

MEASURES = {"@area": (areas, "平方米"), "@length": (lengths, "米")}
_DIRECTION = re.compile(
    r"(?:[:：\s]\s*(?:(?P<down>d|desc|descending)|a|asc|ascending)|[:：\s]?(?:(?P<down_chinese>降序|从大到小)|升序|从小到大))$",
    re.IGNORECASE,
)


def pick_rows(
    layer: Layer,
    fields: Sequence[str] | None,
    shapes: bool,
    where: Filter | None = None,
    sort: Sequence[str] | None = None,
    limit: int | None = None,
    *,
    listed: int = 0,
) -> tuple[Features, str]:
    """The rows, and a sentence on how anything was measured. No `fields` means every stored one.

    `listed` is how many will be shown. They then have the measures that they are sorted by.
    """
    keys = dict(_sort_key(layer, item) for item in sort or ())
    stored = [field.name for field in layer.fields if field.type != "OID"]
    wanted = stored if fields is None else [exact_name(layer, name) for name in fields]
    wanted = list(dict.fromkeys([*wanted, *(key for key in keys if key in MEASURES and listed)]))
    needed = list(dict.fromkeys([*wanted, *keys]))
    measures = [name for name in needed if name in MEASURES]
    features = layer.read(
        [name for name in needed if name not in MEASURES], shapes or bool(measures), limit=limit, where=where
    )
    notes = ""
    for name in measures:
        check_crs(features)
        measure, unit = MEASURES[name]
        measured = measure(make_usable(features))
        features = features.with_column(Field(name, "DOUBLE"), measured.values)
        notes += f"{name} 是{measured.label}，单位{unit}。"
    if keys:  # nulls come last in either direction
        table = features.table.reset_index(drop=True)
        features = features.take(
            table.sort_values(list(keys), ascending=list(keys.values()), kind="stable", key=sort_key).index.values
        )
        _warn_if_tied(features.table[list(keys)], listed)
    return replace(features, fields=tuple(map(features.field, wanted)), table=features.table[wanted]), notes


def _warn_if_tied(ordered: pd.DataFrame, listed: int) -> None:
    """Where a list is cut between equal rows, its last is no more the largest than the next."""
    if 0 < listed < len(ordered) and (tied := (ordered.iloc[listed:] == ordered.iloc[listed - 1]).all(axis=1).sum()):
        warn("tied", f"还有 {tied} 条记录和列出的最后一条并列，没有列出。")


def exact_name(layer: Layer, name: str) -> str:
    return name.casefold() if name.casefold() in MEASURES else layer.field(name).name


def _sort_key(layer: Layer, item: str) -> tuple[str, bool]:
    """The field, and whether upwards: 人口, 人口:desc, 人口 DESC, -人口, 人口降序."""
    direction = _DIRECTION.search(item)
    name = item[: direction.start()] if direction else item
    is_down = name.startswith("-") or bool(direction and (direction["down"] or direction["down_chinese"]))
    return exact_name(layer, name.removeprefix("-").strip()), not is_down
