"""The fields that an analysis carries from its inputs to its result."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fishbone.errors import listing, warn
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, FieldType, free_name

Column = tuple[Field, object]

_STORED_MEASURE = re.compile(r"面积|长度|周长|亩|公顷|mj(_?\d+)?$|(?<![a-z])(area|leng|len$|perimeter)", re.IGNORECASE)


def plain(field: Field) -> Field:
    """An ordinary field for copies of these values, which may repeat or be missing."""
    ordinary: dict[FieldType, FieldType] = {"OID": "BIGINTEGER", "GLOBALID": "GUID"}
    return replace(field, type=ordinary.get(field.type, field.type), nullable=True, editable=True)


def own_fields(features: Features) -> list[Field]:
    """All but the measures that a geodatabase keeps up by itself, such as Shape_Area."""
    return [field for field in features.fields if field.editable or field.type != "DOUBLE"]


def carried(features: Features, rows: np.ndarray, fields: Iterable[Field] | None = None) -> list[Column]:
    """The values at these positions; position -1 gives null."""
    chosen = own_fields(features) if fields is None else fields
    return [(plain(field), features.table[field.name].array.take(rows, allow_fill=True)) for field in chosen]


def id_column(name: str, features: Features, rows: np.ndarray) -> Column:
    """The ids of the rows at these positions; position -1 gives -1."""
    ids = np.append(features.table.index.to_numpy(dtype=np.int64), -1)[rows]
    return Field(name, "LONG" if ids.max(initial=0) < 2**31 else "BIGINTEGER"), ids


def named_apart(columns: Iterable[Column]) -> dict[Field, object]:
    """The columns, a later one becoming `name_1` where two share a name."""
    columns = list(columns)
    wanted = [field.name for field, _ in columns]
    result: dict[Field, object] = {}
    for field, values in columns:
        taken = [other.name for other in result]
        if free_name(field.name, taken) != field.name:
            field = replace(field, name=free_name(field.name, taken + wanted))
        result[field] = values
    return result


def warn_stale_measures(features: Features) -> None:
    """Call when shapes of this layer were cut or grown while their attributes were copied whole."""
    names = [
        field.name
        for field in own_fields(features)
        if (field.is_number or field.type == "TEXT")
        and (_STORED_MEASURE.search(field.name) or _STORED_MEASURE.search(field.alias))
    ]
    if names:
        warn(
            "stale_measure",
            f"「{features.name}」的字段 {listing(names)} 仍是原图形的数值，与结果不符。汇总前请重算面积或长度。",
        )
