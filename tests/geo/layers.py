"""Small layers for the tests of the algorithms."""

from contextlib import contextmanager

import geopandas
import pandas as pd
import pytest
import shapely
from pyproj import CRS, Geod

from fishbone.errors import FishBoneError
from fishbone.geo.features import Features
from fishbone.geo.fields import field_for

GEOD = Geod(ellps="GRS80")
EAST, NORTH = 39_500_000, 4_400_000  # on the central meridian of EPSG:4527
KINDS = {0: "point", 1: "line", 2: "polygon"}


def layer(shapes, crs=4527, name="图层", kind=None, **columns):
    """Shapes or WKT. In EPSG:4527 they are measured from (EAST, NORTH)."""
    shapes = [shapely.from_wkt(shape) if isinstance(shape, str) else shape for shape in shapes]
    if crs == 4527:
        shapes = [shape and shapely.affinity.translate(shape, EAST, NORTH) for shape in shapes]
    kind = kind or KINDS[int(shapely.get_dimensions(shapes).max())]
    series = {key: pd.Series(values) for key, values in columns.items()}
    table = {field_for(key, values): values for key, values in series.items()}
    return Features.build(name, table, shapes, kind, crs and CRS.from_user_input(crs))


def read(path, **options):
    frame = geopandas.read_file(path, **options)
    columns = {field_for(name, frame[name]): frame[name] for name in frame.columns.drop("geometry")}
    shapes = frame.geometry.to_numpy()
    return Features.build(path.stem, columns, shapes, KINDS[int(shapely.get_dimensions(shapes).max())], frame.crs)


def in_crs(features, crs):
    """The layer as geopandas projects it."""
    shapes = geopandas.GeoSeries(features.shapes, crs=features.crs).to_crs(crs).to_numpy()
    crs = CRS.from_user_input(crs)
    return Features(features.name, features.fields, features.table, shapes, features.geometry, crs)


def geodesic_areas(features):
    shapes = shapely.orient_polygons(in_crs(features, 4490).shapes)
    return [GEOD.geometry_area_perimeter(shape)[0] for shape in shapes]


def column(features, name):
    return [None if pd.isna(value) else value for value in features.table[name]]


def codes(warnings):
    return [warning["code"] for warning in warnings]


@contextmanager
def refused(code, match=None):
    with pytest.raises(FishBoneError, match=match) as caught:
        yield
    assert caught.value.code == code
