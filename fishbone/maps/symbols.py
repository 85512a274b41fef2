"""A layer's symbols, and which row gets which. The screen, the printed page and the legend all draw on these."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fishbone.errors import excerpt
from fishbone.geo.cells import as_text
from fishbone.geo.fields import Field
from fishbone.maps.colors import NONE, shade
from fishbone.maps.document import MapLayer, Theme

MAX_CLASSES = 100
_CROWD = 2000
LEFTOVERS = (("其他", "#b9bdc4"), ("（空）", "#e4e4e1"))  # the two classes after a theme's own
_MARK, _MARK_EDGE = "#00f0ff", "#00454f"  # as ArcGIS shows a selection


@dataclass(frozen=True)
class Symbol:
    """Sizes are pixels on screen. A colour is "" where nothing is drawn."""

    label: str
    fill: str  # of areas and points
    outline: str  # of areas and points, and the colour of lines
    width: float  # of outlines and lines
    diameter: float  # of points


@dataclass(frozen=True)
class Ramp:
    """The legend of colours that change smoothly."""

    colors: tuple[str, ...]
    low: str
    high: str


def symbols_of(layer: MapLayer, count: int, field: Field | None = None) -> list[Symbol]:
    """One for each class. The more features (`count`), the finer they are drawn."""
    theme = layer.theme
    if theme is None or theme.kind == "heatmap":
        return [_symbol(layer, layer.name, layer.color, count)]
    classes = [*zip(class_labels(theme, field), theme.colors, strict=True), *LEFTOVERS]
    return [_symbol(layer, label, color, count) for label, color in classes]


def mark_symbol(geometry: str, count: int) -> Symbol:
    if geometry == "line":
        return Symbol("已选中", "", _MARK, 3 if count > _CROWD else 5, 0)
    return Symbol("已选中", _MARK, _MARK_EDGE, *((0.6, 7) if count > _CROWD else (2, 14)))


def opacity_of(layer: MapLayer) -> float:
    if layer.transparency is not None:
        return 1 - layer.transparency / 100
    if layer.geometry not in ("polygon", "mixed") or (layer.color == NONE and not layer.theme):
        return 1
    return 0.62 if layer.is_plain and not layer.theme else 0.88


def class_labels(theme: Theme, field: Field | None = None) -> list[str]:
    if theme.kind == "graduated":
        unit, size = legend_unit(theme.field, theme.values[-1])
        spans = pairwise(plain_number(limit / size) for limit in theme.values)
        return [f"{'>' * (at > 0)}{low} – {high} {unit}".strip() for at, (low, high) in enumerate(spans)]
    meanings = {as_text(code): meaning for code, meaning in field.domain.codes} if field and field.domain else {}
    return [excerpt(meanings.get(value, value), 30) for value in theme.values]


def legend_unit(field: str, largest: float) -> tuple[str, float]:
    """A unit in which a measure's numbers are short, and its size."""
    units = {"@area": [("平方千米", 1e6), ("公顷", 1e4), ("平方米", 1)], "@length": [("千米", 1e3), ("米", 1)]}
    return next((unit for unit in units.get(field, ()) if largest >= 10 * unit[1] or unit[1] == 1), ("", 1))


def plain_number(value: float) -> str:
    return np.format_float_positional(value, 12, fractional=False, trim="-")


def as_classes(values: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each value's number among the distinct values, and those as text. A null or blank has the number -1."""
    numbers, distinct = values.factorize()
    texts = [as_text(value).strip() or None for value in distinct.tolist()]
    merged, kept = pd.factorize(np.array(texts, dtype=object))
    return np.append(merged, -1)[numbers], list(kept)


def classify(theme: Theme, values: pd.Series) -> np.ndarray:
    """Each value's position in `symbols_of`. A graduated class includes its upper limit."""
    other = len(theme.colors)
    if theme.kind == "unique":
        numbers, texts = as_classes(values)
        known = {value: at for at, value in enumerate(theme.values)}
        return np.array([*(known.get(text, other) for text in texts), other + 1], dtype="int16")[numbers]
    amounts = pd.to_numeric(values, errors="coerce").to_numpy("float64", na_value=np.nan)
    limits = np.array(theme.values, dtype="float64")
    noise = 1e-12 * np.abs(limits)
    classes = np.searchsorted((limits + noise)[1:], amounts).astype("int16")
    classes[amounts < limits[0] - noise[0]] = other
    classes[np.isnan(amounts)] = other + 1
    return classes


def _symbol(layer: MapLayer, label: str, color: str, count: int) -> Symbol:
    is_crowded, color = count > _CROWD, "" if color == NONE else color
    outline = "" if layer.outline == NONE else layer.outline
    if layer.geometry == "line":
        return Symbol(label, "", color, layer.size or (1 if is_crowded else 2), 0)
    if layer.geometry in ("point", "multipoint"):
        edge = ("#ffffff" if color else "#334155") if outline is None else outline
        return Symbol(label, color, edge, 0.4 if is_crowded else 1.5, layer.size or (5 if is_crowded else 10))
    if outline is None:
        outline = shade(color, -0.3) if color else "#334155"
    width = layer.size or (0.4 if is_crowded else 0.6 if count > 20 and color else 1.5)
    # Pale fills stay light where several layers lie on each other.
    return Symbol(
        label, shade(color, 0.4) if color and layer.is_plain and not layer.theme else color, outline, width, 8
    )
