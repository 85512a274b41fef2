"""What the overlay tools say about a result: how much ground it holds, and which field came from where."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fishbone.errors import FishBoneError, collect_warnings, listing
from fishbone.geo.columns import own_fields
from fishbone.geo.crs import align, is_local
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, free_name
from fishbone.geo.guards.logic import repeated_share, warn_if_overlapping
from fishbone.geo.measure import Measured, areas, lengths
from fishbone.geo.units import find_unit
from fishbone.toolkit import Choice
from fishbone.tools.common import number

ATTRIBUTES = Choice("保留字段", {"all": "全部", "no_fid": "不含编号", "only_fid": "仅编号"})
_KINDS = {"polygon": "area", "line": "length"}

Note = tuple[str, dict[str, Any]]  # a sentence, and its figures for the result's data


def _measured(features: Features, like: Features, method: str = "auto") -> Measured | None:
    """The sizes in the system of `like`. Nobody asked for them, so what cannot be measured is passed over quietly."""
    if features.geometry != like.geometry or like.geometry not in _KINDS or is_local(like.crs):
        return None
    try:
        with collect_warnings():
            return (areas if like.geometry == "polygon" else lengths)(align(features, like), method)
    except FishBoneError:
        return None


def _amount(size: float, geometry: str) -> str:
    if geometry == "line":
        return f"{number(round(size, 2))} 米"
    return f"{number(round(size, 2))} 平方米（{number(round(size / find_unit('亩', 'area').size, 4))} 亩）"


def cut_note(layer: Features, made: Features, kept: str, lost: str) -> Note:
    """How much of a layer was kept and how much cut away. The two add up to the layer."""
    before = _measured(layer, layer)
    after = before and _measured(made, layer, before.method)
    if not before or not after or not len(made) or repeated_share(layer):
        return "", {}
    size, kind = float(np.nansum(after.values)), _KINDS[layer.geometry]
    rest = max(float(np.nansum(before.values)) - size, 0)
    note = f"{kept} {_amount(size, layer.geometry)}，{lost} {_amount(rest, layer.geometry)}，按{after.label}计。"
    return note, {kind: size, f"removed_{kind}": rest, "method": after.label}


def size_note(made: Features) -> Note:
    """The size of an overlay's pieces; or, where they lie on top of each other, a warning instead."""
    is_stacked = warn_if_overlapping(made, "输入图层自身有重叠，或有线落在公共边上，所以结果里的图形")
    measured = None if is_stacked or not len(made) else _measured(made, made)
    if not measured:
        return "", {}
    size = float(np.nansum(measured.values))
    note = f"{measured.label}共 {_amount(size, made.geometry)}。"
    return note, {_KINDS[made.geometry]: size, "method": measured.label}


def common_note(layers: Sequence[Features], made: Features, sources: Sequence[np.ndarray]) -> Note:
    """The size of an intersection, and how much of each layer is not in it."""
    note, data = size_note(made)
    pieces = _measured(made, made) if data else None
    left = []
    for layer, rows in zip(layers, sources, strict=True):
        if pieces and (whole := _measured(layer, made, pieces.method)):
            rest = float(np.nansum(np.maximum(whole.values - np.bincount(rows, pieces.values, len(layer)), 0)))
            data.setdefault("outside", []).append({"layer": layer.name, _KINDS[made.geometry]: rest})
            left += [f"「{layer.name}」约 {_amount(rest, made.geometry)}"] if rest > 1e-6 * pieces.values.sum() else []
    return note + (f"不在结果里的：{listing(left)}。" if left else ""), data


def renamed_note(made: Features, layers: Sequence[Features], joined: Sequence[str] | None = None) -> str:
    """Says which layer a field such as DLMC_1 is from. Of the later layers, `joined` (None: all) were carried."""
    originals = {field.name for layer in layers for field in layer.fields}
    numbered = [field.name for field in made.fields if field.name not in originals]
    seen, renamed = {field.name.casefold() for field in own_fields(layers[0])}, []
    for layer in layers[1:]:
        for name in [field.name for field in own_fields(layer)] if joined is None else joined:
            new = next((other for other in numbered if other.rpartition("_")[0] == name), None)
            if new and name.casefold() in seen:
                numbered.remove(new)
                renamed.append(f"{new} 是「{layer.name}」的 {name}")
            seen.add(name.casefold())
    return f"字段重名：{listing(renamed, 4)}。" if renamed else ""


def annotated(table: Features, note: str) -> Features:
    """A table that leaves the office must say what its numbers are."""
    if not note:
        return table
    return table.with_column(Field(free_name("说明", table.table.columns), "TEXT"), [note] * len(table))
