"""The kind of parameter that names a coordinate system, wholly or in part."""

from dataclasses import dataclass
from typing import Any

from fishbone.geo.zone_choice import parse_open_zone
from fishbone.toolkit.values import Crs, Kind, plain


@dataclass(frozen=True)
class CrsOrZone(Crs):
    """Gives a `CRS`, or an `OpenZone` for words such as 3度带, or None for one of the words in `none`."""

    none: str = ""

    def parse_item(self, value: object) -> Any:
        text = Kind.parse_item(self, value)
        if plain(text) in self.none.split():
            return None
        return parse_open_zone(text) or super().parse_item(text)
