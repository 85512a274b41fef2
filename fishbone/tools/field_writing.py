"""Writing computed values into one field of a layer, with a preview of old and new."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from fishbone.data import shapefile
from fishbone.data.changes import Edit, Preview, check_editable
from fishbone.data.layer import Layer
from fishbone.errors import FishBoneError, warn
from fishbone.geo.cells import differing
from fishbone.geo.fields import Field, FieldType
from fishbone.geo.values import fit_values, infer_field
from fishbone.geo.where import Filter
from fishbone.survey.land_classes import find_class
from fishbone.toolkit import FieldName, Outcome
from fishbone.tools.common import PREVIEW_ROWS, among, number, shown
from fishbone.tools.fields import new_fields

MARKED_ROWS = 2000
_CLASS_FIELDS = ({"DLBM", "DLMC"}, {"地类编码", "地类名称"})
TARGET_FIELD = FieldName("字段", hint="没有则新建", may_be_new=True)


def existing_field(layer: Layer, name: str) -> Field | None:
    return next((field for field in layer.fields if field.name == name), None)


def check_target(layer: Layer, name: str) -> None:
    field = existing_field(layer, name)
    check_editable(layer, "write_field", [name] if field and field.editable else [])
    if field is None:
        new_fields(layer, [Field(name, "DOUBLE")])
    elif not field.editable:
        raise FishBoneError("unsupported", f"「{name}」由数据格式自己维护，不能修改。请写入另一个字段。")


def fitted(layer: Layer, field: Field, values: pd.Series) -> pd.Series:
    encoding = shapefile.encoding(layer.item.file) if layer.item.format == "shp" else None
    return fit_values(values, field, byte_encoding=encoding)


def write_values(
    layer: Layer,
    name: str,
    values: pd.Series,
    kind: FieldType | None,
    where: Filter | None,
    note: str,
    stated_total: float | None = None,
) -> Outcome:
    existing = existing_field(layer, name)
    if existing and kind and kind != existing.type:
        warn("type_kept", f"字段「{name}」已经存在，类型仍是{existing.type_label}。")
    if existing and not len(values):
        return nothing_to_do(layer, where, {"count": 0, "changed": 0})
    field = existing or new_fields(layer, [_field_for(name, values, kind)])[0]
    values = fitted(layer, field, values)
    if stated_total is not None and field.is_number and (stored := number(values.sum())) != number(stated_total):
        note += f"各条舍入之后相加是 {stored}。"
    old = (
        layer.read([name], shapes=False).table[name].reindex(values.index)
        if existing
        else values[:0].reindex(values.index)
    )
    changed = values.index[differing(old, values)]
    note += _other_half(layer, name, values[changed])
    first = (changed if len(changed) else values.index)[:PREVIEW_ROWS]
    sample = [
        {layer.id_name: row, "原值": before, "新值": after}
        for row, before, after in zip(first, shown(old[first]), shown(values[first]), strict=True)
    ]
    what = f"字段「{name}」" if existing else f"新字段「{name}」（{field.type_label}）"
    scope = f"{among(where)} {len(values)} 条记录（共 {layer.count} 条）" if where else f"全部 {len(values)} 条记录"
    changes = f"，其中 {len(changed)} 条的值有变化" if existing else ""
    message = f"将给「{layer.item.ref}」中{scope}写入{what}{changes}。{note}"
    preview = Preview(layer.item.ref, message, len(values), layer.count, sample, changed[:MARKED_ROWS].tolist())
    added = [] if existing else [name]
    edit = Edit(layer, preview, lambda editor: editor.write_field(field, values), added, written={name: values})
    data = {"count": len(values), "changed": len(changed), "field": name}
    return Outcome(
        f"已给「{layer.name}」{'中' + among(where) if where else '的'} {len(values)} 条记录写入{what}{changes}。{note}",
        data,
        sample,
        edit,
    )


def _other_half(layer: Layer, name: str, values: pd.Series) -> str:
    """A land class is stored as a code and as a name. Summaries read the code, and people the name."""
    others = next((pair - {name.upper()} for pair in _CLASS_FIELDS if name.upper() in pair), set())
    other = next((field.name for field in layer.fields if field.name.upper() in others), None)
    if other is None or values.empty:
        return ""
    kept = layer.read([other], shapes=False).table[other].reindex(values.index)
    pairs = Counter(zip(map(str, values), map(str, kept), strict=True))
    rows = sum(count for (new, old), count in pairs.items() if find_class(old) not in (None, find_class(new)))
    return f"注意：其中 {rows} 条的「{other}」没有跟着改，与新值不是同一个地类。" if rows else ""


def _field_for(name: str, values: pd.Series, kind: FieldType | None) -> Field:
    if kind == "TEXT":
        return infer_field(name, fit_values(values, Field(name, "TEXT")))
    field = Field(name, kind) if kind else infer_field(name, values)
    if kind:  # a shapefile may store a wider type than was asked for, and would then accept more
        fit_values(values, field)
    # ArcGIS before Pro 3.2 cannot open a table that has a 64-bit field.
    return replace(field, type="DOUBLE") if field.type == "BIGINTEGER" else field


def nothing_to_do(layer: Layer, where: Filter | None, data: dict[str, int]) -> Outcome:
    warn(
        "empty_result",
        "没有记录满足条件。请核对条件里的值，文字比较区分大小写和空格。" if where else "图层里没有记录。",
    )
    return Outcome(f"「{layer.name}」中没有{among(where)}记录，数据未改动。", dict(data))
