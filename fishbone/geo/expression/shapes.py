"""What `!shape.…!` means. Each property is worked out for all rows at once, when first asked for."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import shapely

from fishbone.errors import FishBoneError, excerpt
from fishbone.geo.expression.limits import refusal
from fishbone.geo.features import Features
from fishbone.geo.measure import areas, lengths
from fishbone.geo.shapes import make_usable

_FOOT, _US_FOOT = 0.3048, 1200 / 3937
# As in ArcGIS, feet, yards and miles are the US survey units unless they end in "int".
_LENGTHS = {
    name: metres
    for names, metres in {
        "meters meter metres m 米": 1,
        "kilometers kilometer kilometres km 公里 千米": 1000,
        "decimeters": 0.1,
        "centimeters cm 厘米": 0.01,
        "millimeters mm 毫米": 0.001,
        "feet feetus": _US_FOOT,
        "yards yardsus": 3 * _US_FOOT,
        "miles milesus": 5280 * _US_FOOT,
        "feetint": _FOOT,
        "yardsint": 3 * _FOOT,
        "milesint": 5280 * _FOOT,
    }.items()
    for name in names.split()
}
_AREAS = {form.format(name): size**2 for name, size in _LENGTHS.items() for form in ("square{}", "平方{}", "{}2")}
_AREAS |= dict.fromkeys(("hectares", "hectare", "ha", "公顷"), 10_000) | dict.fromkeys(("mu", "亩"), 10_000 / 15)
_AREAS |= {"ares": 100, "acres": 43_560 * _US_FOOT**2}
_MEASURES = {
    "area": ("area", "auto"),
    "length": ("length", "auto"),
    "geodesicarea": ("area", "ellipsoid"),
    "geodesiclength": ("length", "ellipsoid"),
}
_METHODS = {"PLANAR": "plane", "GEODESIC": "ellipsoid", "PRESERVE_SHAPE": "ellipsoid"}
_POINTS = ("centroid", "truecentroid", "labelpoint", "firstpoint", "lastpoint")
_EXTENT = ("xmin", "ymin", "xmax", "ymax", "width", "height")
_COUNTS = ("pointcount", "partcount", "ismultipart")
_GROUPS = {"", "extent", *_POINTS}
_VALUES = {*_COUNTS, *(f"extent.{side}" for side in _EXTENT), *(f"{at}.{axis}" for at in _POINTS for axis in "xyz")}
WORDS = {*_MEASURES, *_POINTS, *_EXTENT, *_COUNTS, "extent", "x", "y", "z"}


@dataclass(frozen=True)
class Property:
    path: str  # lower case: "area", "centroid.x", or "" for the shape itself
    unit: float = 1


def parse_property(text: str) -> Property:
    """What follows `shape.`: `area@hectares`, `extent.XMin`."""
    path, _, unit = (part.strip() for part in text.lower().partition("@"))
    if path in _MEASURES:
        return Property(path, _unit(_MEASURES[path][0], unit) if unit else 1)
    if unit or path not in _VALUES | _GROUPS:
        raise refusal(
            f"图形没有属性「{excerpt(text)}」。可用 area、length、geodesicArea、geodesicLength、centroid.X、"
            "firstPoint.X、lastPoint.X、extent.XMin、pointCount、partCount 等"
        )
    return Property(path)


def _unit(kind: str, name: str) -> float:
    size = (_AREAS if kind == "area" else _LENGTHS).get(re.sub(r"[\s_]", "", name.lower()).replace("²", "2"))
    if size is None:
        choices = "squaremeters、hectares、squarekilometers 或 亩" if kind == "area" else "meters 或 kilometers"
        raise refusal(f"这里不能用单位「{excerpt(name)}」。请用 {choices}")
    return size


class ShapeColumns:
    def __init__(self, features: Features) -> None:
        self.features = features
        self.labels: list[str] = []  # of the measuring methods used
        self._columns: dict[object, list[Any]] = {}
        self._shapes = features.shapes.copy()
        self._shapes[shapely.is_empty(self._shapes)] = None

    def column(self, wanted: Property) -> list[Any]:
        if self.features.geometry == "none":
            raise FishBoneError(
                "bad_expression", f"「{self.features.name}」是没有图形的表，不能用 !shape!。请改用字段。"
            )
        if wanted.path in _MEASURES:
            return self.measure(*_MEASURES[wanted.path], wanted.unit)
        if wanted not in self._columns:
            if wanted.path in _GROUPS:
                values = np.array([Shape(self, row, wanted.path) for row in range(len(self._shapes))])
            else:
                values = self._values(wanted.path)
            self._columns[wanted] = self._cells(values)
        return self._columns[wanted]

    def measure(self, kind: str, method: Any, unit: float) -> list[Any]:
        if (kind, method, unit) not in self._columns:
            measured = areas(make_usable(self.features), method) if kind == "area" else lengths(self.features, method)
            self._columns[kind, method, unit] = self._cells(measured.values / unit)
            if measured.label not in self.labels:
                self.labels.append(measured.label)
        return self._columns[kind, method, unit]

    def _cells(self, values: np.ndarray) -> list[Any]:
        cells = values.astype(object)
        cells[pd.isna(values) | shapely.is_missing(self._shapes)] = None
        return cells.tolist()

    def _values(self, path: str) -> np.ndarray:
        group, _, name = path.partition(".")
        if group == "extent":
            bounds = shapely.bounds(self._shapes)
            return np.hstack([bounds, bounds[:, 2:] - bounds[:, :2]])[:, _EXTENT.index(name)]
        if group in _POINTS:
            return self._coordinates(group)[:, "xyz".index(name)]
        if group == "pointcount":
            return shapely.get_num_coordinates(self._shapes)
        parts = shapely.get_num_geometries(self._shapes)
        return parts if group == "partcount" else parts > 1

    def _coordinates(self, point: str) -> np.ndarray:
        shapes = self._shapes
        if point not in ("firstpoint", "lastpoint"):
            centres = shapely.centroid(shapes)
            if point != "truecentroid":  # ArcGIS's centroid always lies on its feature
                away = ~shapely.intersects(shapes, centres) | (point == "labelpoint")
                lines = np.isin(shapely.get_type_id(shapes), (1, 5))
                centres[away & ~lines] = shapely.point_on_surface(shapes[away & ~lines])
                centres[away & lines] = shapely.line_interpolate_point(shapes[away & lines], 0.5, normalized=True)
            shapes = np.where(shapely.get_type_id(shapes) == 0, shapes, centres)  # a point keeps its Z
        counts = shapely.get_num_coordinates(shapes)
        positions = counts.cumsum() - (1 if point == "lastpoint" else counts)
        result = np.full((len(shapes), 3), np.nan)
        result[counts > 0] = shapely.get_coordinates(shapes, include_z=True)[positions[counts > 0]]
        return result


@dataclass(frozen=True, repr=False, slots=True)
class Shape:
    """One row's shape, or its centroid or extent, as a value that a code block can be given."""

    columns: ShapeColumns
    row: int
    path: str

    def part(self, name: str) -> Any:
        return self.columns.column(parse_property(f"{self.path}.{name}".lstrip(".")))[self.row]

    def get_area(self, method: str = "GEODESIC", units: str = "squaremeters") -> float | None:
        return self._measure("area", method, units)

    def get_length(self, method: str = "GEODESIC", units: str = "meters") -> float | None:
        return self._measure("length", method, units)

    def _measure(self, kind: str, method: str, units: str) -> float | None:
        if self.path or method.upper() not in _METHODS:
            raise refusal("请写成 !shape!.getArea('GEODESIC', 'SQUAREMETERS')，方法是 PLANAR 或 GEODESIC")
        return self.columns.measure(kind, _METHODS[method.upper()], _unit(kind, units))[self.row]

    def __repr__(self) -> str:
        raise refusal("图形本身不能写成文本。请取它的属性，如 !shape.area!、!shape.centroid.X!")
