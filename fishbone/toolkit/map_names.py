"""Kinds of parameter for the map's tools."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fishbone.data.items import LAYER_KINDS, Item
from fishbone.data.layer import Layer
from fishbone.data.raster import open_raster
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.geo.cells import parse_number
from fishbone.geo.fields import Field
from fishbone.maps import store, views
from fishbone.maps.colors import parse_color
from fishbone.maps.document import COLORS, MapLayer
from fishbone.maps.located import locate
from fishbone.toolkit.names import SPATIAL, LayerName
from fishbone.toolkit.scope import Scope
from fishbone.toolkit.values import Kind

DRAWABLE = (*SPATIAL, "raster")
MAX_NAME = 80


@dataclass(frozen=True)
class OnMap:
    """A layer of the map, or data that becomes one when it is first edited."""

    workspace: Workspace
    stored: MapLayer
    is_new: bool = False

    @property
    def name(self) -> str:
        return self.stored.name

    @cached_property
    def item(self) -> Item:
        return store.require_source(self.workspace, self.stored)

    @property
    def data(self) -> Layer:
        """All its rows, whatever is selected or filtered."""
        return locate(self.item).layer

    @property
    def fields(self) -> tuple[Field, ...]:
        return () if self.stored.geometry == "raster" else self.data.fields

    @contextmanager
    def editing(self) -> Iterator[MapLayer]:
        name = views.add(self.workspace, self.item, self.stored.geometry).name if self.is_new else self.name
        with store.editing(self.workspace) as document:
            if (layer := document.named(name)) is None:
                raise FishBoneError("not_found", f"图层「{name}」刚刚被从地图上移除了。请重新添加。")
            yield layer


@dataclass(frozen=True)
class Drawable(LayerName):
    """Data that a map can show. Gives its `Item` and its kind of shape, or "raster"."""

    geometry: tuple[str, ...] = DRAWABLE
    whole: bool = field(default=True, kw_only=True)

    def resolve_item(self, value: str, scope: Scope) -> Any:
        item = scope.find(value, (*LAYER_KINDS, "raster"))
        if item.kind == "raster" and "raster" in self.geometry:
            with open_raster(item):
                return item, "raster"
        layer = self.opened(item, scope)
        return layer.item, layer.geometry


@dataclass(frozen=True)
class MapLayerName(Drawable):
    """A layer of the map, by its name there or by its data. Gives an `OnMap`."""

    label: str = "图层"
    may_add: bool = field(default=True, kw_only=True)  # whether data that is not on the map yet will do

    def resolve_item(self, value: str, scope: Scope) -> OnMap:
        document = store.load(scope.workspace)
        if layer := scope.map_layer(value):
            self.check_geometry(layer.name, layer.geometry)
            return OnMap(scope.workspace, layer)
        present = listing(layer.name for layer in document.layers[::-1]) or "（无）"
        absent = FishBoneError("not_found", f"地图上没有图层「{excerpt(value)}」。地图上现有：{present}。")
        try:
            item, geometry = super().resolve_item(value, scope)
        except FishBoneError as error:
            raise absent if error.code == "not_found" and not self.may_add else error from None
        same = [layer for layer in document.layers if layer.source == item.ref]
        if len(same) > 1:
            names = listing(layer.name for layer in same)
            raise FishBoneError("ambiguous", f"地图上的 {names} 用的都是 {item.ref}。请写出其中一个的名称。")
        if not same and not self.may_add:
            raise absent
        return OnMap(scope.workspace, same[0] if same else MapLayer(item.name, item.ref, geometry, COLORS[0]), not same)


@dataclass(frozen=True)
class Name(Kind):
    """What a person calls a layer, a bookmark or a map."""

    def parse_item(self, value: object) -> str:
        name = " ".join(super().parse_item(value).strip("「」“”\"'").split())
        if not 0 < len(name) <= MAX_NAME:
            raise self.refusal(value, f"应是 1 到 {MAX_NAME} 个字")
        return name


@dataclass(frozen=True)
class Color(Kind):
    """Gives `#rrggbb`, or "none"."""

    def parse_item(self, value: object) -> str:
        if isinstance(value, list | tuple) and len(value) == 3:
            value = ",".join(map(str, value))
        return parse_color(super().parse_item(value))


@dataclass(frozen=True)
class Amount(Kind):
    """A number. `marks` is a pattern for what may stand around it, such as a unit."""

    low: float
    high: float
    marks: str = ""

    def item_schema(self) -> dict[str, Any]:
        return {"type": "number"}

    def parse_item(self, value: object) -> float:
        text = unicodedata.normalize("NFKC", super().parse_item(value))
        text = re.sub(rf"{self.marks}|\s|,(?=\d{{3}}(?!\d))" if self.marks else r"\s", "", text)
        number = parse_number(text.removesuffix("万"))
        if number is None or not self.low <= (number := number * (10_000 if text.endswith("万") else 1)) <= self.high:
            raise self.refusal(value, f"应是 {self.low:,.10g} 到 {self.high:,.10g} 之间的数")
        return float(number)
