"""One layer, ready to be drawn on screen, on paper or in a file. Bounds and shapes are on the map's plane."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import shapely

from fishbone.data.items import Item
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError
from fishbone.maps import labelling, painting, store, symbols
from fishbone.maps.document import Extent, MapLayer
from fishbone.maps.located import MEASURES, locate
from fishbone.maps.mercator import enclosing
from fishbone.maps.raster_drawing import RasterDrawing
from fishbone.maps.symbols import Ramp, Symbol

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_VERTICES = 300_000  # beyond this a browser no longer pans smoothly, and is sent pictures
_HEAT_RADIUS = 24
_MAX_LABELS = 1200


def of(workspace: Workspace, layer: MapLayer) -> "AnyDrawing":
    item = store.require_source(workspace, layer)
    return RasterDrawing(item, layer) if layer.geometry == "raster" else Drawing(item, layer)


def marks(item: Item, ids: np.ndarray, where: str = "") -> "Drawing":
    """These rows as a selection is shown."""
    geometry = locate(item).layer.geometry
    layer = MapLayer(item.name, item.ref, geometry, "#000000", where=where, transparency=25 * (geometry == "polygon"))
    drawn = Drawing(item, layer)
    drawn.is_shown = drawn.is_shown & np.isin(drawn.data.ids, ids)
    drawn.symbols = [symbols.mark_symbol(geometry, drawn.count)]
    return drawn


class Drawing:
    """`notice` says what is left out or could not be honoured."""

    def __init__(self, item: Item, layer: MapLayer) -> None:
        self.data = data = locate(item)
        self.layer = replace(layer, geometry=data.layer.geometry)
        self.notice = f"{data.strays:,} 个要素的坐标不合理，没有画出。" if data.strays else ""
        self._drop_what_lost_its_field()
        self.unplaced, self.opacity = data.placement.unplaced, symbols.opacity_of(self.layer)
        self.is_shown = ~np.isnan(data.boxes[:, 0])
        if layer.where:
            self.is_shown &= data.matching(layer.where)
        theme = self.layer.theme
        field = next((field for field in data.layer.fields if theme and field.name == theme.field), None)
        self.symbols = symbols.symbols_of(self.layer, self.count, field)
        self.ramp = Ramp(tuple(theme.colors), "稀疏", "密集") if theme and theme.kind == "heatmap" else None

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.is_shown))

    @cached_property
    def extent(self) -> Extent | None:
        return enclosing(self.data.boxes if self.is_shown.all() else self.data.boxes[self.is_shown])

    @cached_property
    def is_picture(self) -> bool:
        """Whether it is drawn with `picture`, and not from `shapes`."""
        if self.ramp or not self.data.is_light(self.count):
            return True
        return bool(shapely.get_num_coordinates(self.shapes()[0]).sum() > MAX_VERTICES)

    def legend(self) -> list[Symbol]:
        """The symbols that some shown feature has. None if there is a `ramp`."""
        if self.ramp or not self.layer.theme:
            return [] if self.ramp else self.symbols
        uses = np.bincount(self._classes[self.is_shown], minlength=len(self.symbols))
        kept = len(self.layer.theme.colors) if self.layer.theme.kind == "graduated" else 0  # a scale has no gaps
        return [symbol for at, symbol in enumerate(self.symbols) if uses[at] or at < kept]

    def shapes(self, bounds: Extent | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The shapes in or near the bounds, and each one's position in `symbols`."""
        rows = self.rows(bounds)
        shapes = self.data.shapes(rows)
        is_there = ~shapely.is_missing(shapes)
        return shapes[is_there], self._classes[rows][is_there]

    def picture(self, bounds: Extent, width: int, height: int, ratio: float = 1) -> "Image":
        """Without the layer's opacity. `ratio` is the picture's pixels for each of a screen's."""
        sheet, theme = painting.Sheet(bounds, width, height, ratio), self.layer.theme
        radius = (theme.values[0] if theme.values else _HEAT_RADIUS) if theme and self.ramp else 0
        rows = self.rows(sheet.widened(1.5 * radius or max(self.symbols[0].diameter, self.symbols[0].width)))
        boxes = self.data.boxes.T if len(rows) == len(self.is_shown) else self.data.boxes.T[:, rows]
        if theme and self.ramp:
            weights = (
                self.data.column(theme.field).to_numpy("float64", na_value=0)[rows]
                if theme.field
                else np.ones(len(rows))
            )
            return painting.heat(
                sheet, (boxes[:2] + boxes[2:]) / 2, np.nan_to_num(weights).clip(0), radius, theme.colors
            )
        geometry = self.layer.geometry
        return painting.paint(
            sheet, boxes, self._classes[rows], self.symbols, geometry, lambda at: self.data.shapes(rows[at])
        )

    def labels(self, bounds: Extent, width: float, most: int = _MAX_LABELS) -> list[labelling.Label]:
        """Candidates within bounds that are `width` screen pixels across, the most important first."""
        if not self.layer.labels:
            return []
        return labelling.candidates(self.data, self.rows(bounds), self.layer.labels.field, bounds, width, most)

    def rows(self, bounds: Extent | None = None) -> np.ndarray:
        """The positions of the shown rows in or near the bounds."""
        return np.flatnonzero(self.is_shown & self.data.near(bounds) if bounds else self.is_shown)

    def ids_within(self, bounds: Extent) -> np.ndarray:
        """The ids of the shown rows that touch this box."""
        rows = self.rows(bounds)
        boxes, (west, south, east, north) = self.data.boxes[rows], bounds
        meets = (boxes[:, :2] > (west, south)).all(axis=1) & (boxes[:, 2:] < (east, north)).all(axis=1)
        meets[~meets] = shapely.intersects(self.data.shapes(rows[~meets]), shapely.box(*bounds))
        return self.data.ids[rows[meets]]

    def id_at(self, x: float, y: float, pixel: float) -> int | None:
        """The shown row under a click; of several, the nearest and then the smallest."""
        symbol = self.symbols[0]
        reach = pixel * (2 if self.layer.geometry == "polygon" else max(symbol.diameter, symbol.width) / 2 + 4)
        rows = self.rows((x - reach, y - reach, x + reach, y + reach))[:5000]
        shapes = self.data.shapes(rows)
        distances = shapely.distance(shapes, shapely.Point(x, y))
        best = np.lexsort((shapely.area(shapes), distances))[:1]
        return int(self.data.ids[rows[best[0]]]) if (distances[best] <= reach).any() else None

    @cached_property
    def _classes(self) -> np.ndarray:
        theme = self.layer.theme
        if theme is None or self.ramp:
            return np.zeros(len(self.is_shown), "int16")
        return symbols.classify(theme, self.data.column(theme.field))

    def _drop_what_lost_its_field(self) -> None:
        """The layer still draws when a field has been renamed or deleted. A filter is never dropped: it fails."""
        for part, purpose in (("theme", "设色"), ("labels", "标注")):
            if (setting := getattr(self.layer, part)) and setting.field not in ("", *MEASURES):
                try:
                    self.data.layer.field(setting.field)
                except FishBoneError:
                    setattr(self.layer, part, None)
                    self.notice += f"{purpose}用的字段「{setting.field}」已不在数据里。"


AnyDrawing = Drawing | RasterDrawing
