"""A parameter that is one place: coordinates, a layer of one point, or the name of a point."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import shapely

from fishbone.data import inventory
from fishbone.data.layer import open_layer
from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.crs import align
from fishbone.geo.features import Features
from fishbone.geo.spots import find_point, from_coordinates, matches, some_names
from fishbone.maps import store
from fishbone.toolkit.names import Shapes
from fishbone.toolkit.scope import Scope
from fishbone.toolkit.values import Kind

POINTS = ("point", "multipoint")
_NUMBER = r"([-+]?\d{1,12}(?:\.\d+)?)"
_PAIR = re.compile(rf"(?:point ?)?[(\[]? ?{_NUMBER} ?[,;、 ] ?{_NUMBER} ?[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class Spot:
    point: shapely.Point  # in the coordinates of the roads
    name: str


@dataclass(frozen=True)
class SpotName(Kind):
    """Gives a `Spot` beside the parameter `roads`. A name is looked up in `points`, or else in every point layer."""

    hint: str = field(default="点的名称、只有一个点的图层，或坐标 x,y", kw_only=True)

    def parse_item(self, value: object) -> str:
        if isinstance(value, list | tuple) and len(value) == 2:
            value = ",".join(map(str, value))
        return super().parse_item(value).strip("「」“”\"'")

    def resolve_item(self, value: str, scope: Scope) -> Spot:
        roads, points = scope.values["roads"], scope.values["points"]
        if pair := _PAIR.fullmatch(" ".join(unicodedata.normalize("NFKC", value).split())):
            return Spot(from_coordinates(float(pair[1]), float(pair[2]), roads), f"{pair[1]}, {pair[2]}")
        if points is None and (layer := self._layer(value, scope)) is not None:
            return self._spot(layer, layer.name, roads)
        holder, _, name = value.replace("：", ":").rpartition(":")
        if points is None and holder and (points := self._layer(holder, scope)) is not None:
            value = name
        layers = _layers_with(value, scope) if points is None else {points.name: points}
        ref, row, name = find_point(layers, value)
        if points is None:  # read once more, with the checks that every input gets
            points = Shapes(self.label, geometry=POINTS).resolve_item(ref, scope)
        return self._spot(points.take(points.table.index == row), name, roads)

    def _layer(self, text: str, scope: Scope) -> Features | None:
        """The point layer of this name, if there is one."""
        try:
            return Shapes(self.label, geometry=POINTS).resolve_item(text, scope)
        except FishBoneError as error:
            if error.code in ("not_found", "bad_argument", "unsupported"):
                return None
            raise

    def _spot(self, layer: Features, name: str, roads: Features) -> Spot:
        points = np.unique(shapely.get_coordinates(align(layer, roads).shapes), axis=0)
        if len(points) != 1:
            raise FishBoneError(
                "ambiguous" if len(points) else "bad_argument",
                f"「{self.label}」须是一个点，而「{name}」有 {len(points)} 个位置。"
                f"请写出点的名称或坐标。{some_names(layer)}",
            )
        return Spot(shapely.Point(points[0]), name)


def _layers_with(name: str, scope: Scope) -> dict[str, Features]:
    """The point layers that hold this name, with their text fields. If none does, all, without shapes.

    Each is given by its path; one that the map has filtered or selected, by its name there and as it is there.
    """
    layers, texts, on_map = {}, {}, store.load(scope.workspace).layers
    for item in scope.workspace.walk():
        if item.kind == "feature_class" and not item.internal:
            with suppress(FishBoneError, OSError), collect_warnings():
                if inventory.row(item)["geometry"] in POINTS:
                    ref, layer = item.ref, open_layer(item)
                    shown = [each for each in on_map if each.source == ref]
                    if len(shown) == 1 and (shown[0].where or shown[0].selection):
                        ref, layer = shown[0].name, scope.restricted(layer, shown[0])
                    if fields := [each.name for each in layer.fields if each.type == "TEXT"]:
                        layers[ref], texts[ref] = layer, layer.read(fields, shapes=False)
    holders = dict.fromkeys(ref for ref, _, _ in matches(texts, name))
    with collect_warnings():
        return {ref: layers[ref].read(list(texts[ref].table)) for ref in holders} or texts
