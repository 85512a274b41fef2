"""Found places, marked on the map. Landmarks add up; each search replaces the points of interest of the last."""

import math

import shapely
from pyproj import CRS

from fishbone.data.workspace import Workspace
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.maps import store
from fishbone.maps.document import Extent, MapDocument, Place
from fishbone.maps.pois import DISTANCE

_METRES_PER_DEGREE = 111_000  # near enough to frame a view


def landmarks(document: MapDocument) -> list[Place]:
    """The latest is last."""
    return [place for place in document.places if place.kind == "landmark"]


def mark(workspace: Workspace, landmark: Place | None, pois: list[Place] | None, view: Extent | None) -> None:
    """What is None stays as it is."""
    with store.editing(workspace) as document:
        kept = landmarks(document)
        if landmark:
            kept = [*(other for other in kept if not _is_same(other, landmark)), landmark]
        document.places = kept + ([place for place in document.places if place.kind == "poi"] if pois is None else pois)
        if view:
            store.look_at(document, view)


def framing(places: list[Place], metres: float) -> Extent:
    """A view of the places with this much room around them."""
    lons, lats = [place.lon for place in places], [place.lat for place in places]
    tall = metres / _METRES_PER_DEGREE
    wide = tall / max(math.cos(math.radians(lats[0])), 0.1)
    return min(lons) - wide, max(min(lats) - tall, -90), max(lons) + wide, min(max(lats) + tall, 90)


def as_features(places: list[Place]) -> Features:
    columns: dict[Field, object] = {Field("名称", "TEXT"): [place.name for place in places]}
    for label in ("类别", "地址", "电话"):
        columns[Field(label, "TEXT")] = [place.details.get(label) for place in places]
    if any(DISTANCE in place.details for place in places):
        columns[Field(DISTANCE, "DOUBLE")] = [place.details.get(DISTANCE) for place in places]
    columns[Field("经度", "DOUBLE")] = [place.lon for place in places]
    columns[Field("纬度", "DOUBLE")] = [place.lat for place in places]
    points = [shapely.Point(place.lon, place.lat) for place in places]
    return Features.build("地点", columns, points, "point", CRS.from_epsg(4490))


def _is_same(one: Place, other: Place) -> bool:
    return (one.lon, one.lat) == (other.lon, other.lat)
