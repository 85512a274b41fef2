"""Kinds of parameter that name a raster."""

from dataclasses import dataclass
from typing import Any

from fishbone.data.raster import open_raster
from fishbone.toolkit.names import PathName, Scope


@dataclass(frozen=True)
class RasterName(PathName):
    """A GeoTIFF that can be opened. Gives an `Item`."""

    label: str = "栅格"

    def resolve_item(self, value: str, scope: Scope) -> Any:
        item = scope.find(value, ("raster",))
        scope.note(item)
        with open_raster(item):
            return item
