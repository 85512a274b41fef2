"""A feature class or table on disk, the same on every format."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import shapely
from pyproj import CRS

from fishbone.data import filegdb, geojson, geopackage, ogr, shapefile, tables
from fishbone.data.items import Item
from fishbone.data.source import Source, geometry_of
from fishbone.errors import FishBoneError, warn
from fishbone.geo.features import Features, Geometry
from fishbone.geo.fields import Field, find_field, free_name
from fishbone.geo.where import Filter

Extent = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Layer:
    item: Item
    fields: tuple[Field, ...]  # with the row id, where the format has one
    geometry: Geometry
    crs: CRS | None
    count: int
    extent: Extent | None
    _load: Callable[[Sequence[Field], bool, int | None], Features]
    source: Source | None = None  # for a format that can hand out single rows without reading the rest
    only: Filter | None = None  # a map layer's selection and filter. `read` obeys it; `count` and `extent` do not

    @property
    def name(self) -> str:
        return self.item.name

    @property
    def id_name(self) -> str:
        """What to call the row id when showing rows."""
        stored = next((field.name for field in self.fields if field.type == "OID"), None)
        return stored or free_name("行号", (field.name for field in self.fields))

    def field(self, name: str) -> Field:
        return find_field(self.fields, name, self.name)

    def read(
        self,
        fields: Sequence[str] | None = None,
        shapes: bool = True,
        ids: Sequence[int] | np.ndarray | None = None,
        limit: int | None = None,
        where: Filter | None = None,
    ) -> Features:
        """The rows, with all stored fields or those named. The row id is a column only if it is named."""
        if self.only and where is not self.only:
            where = self.only & where if where else self.only
        wanted = [field for field in self.fields if field.type != "OID"]
        if fields is not None:
            wanted = list(dict.fromkeys(self.field(name) for name in fields))
        needed = {field.name for field in wanted} | set(where.field_names if where else ())
        stored = [field for field in self.fields if field.name in needed and field.type != "OID"]
        is_picked = where is not None or ids is not None
        features = self._load(stored, shapes or bool(where and where.needs_shapes), None if is_picked else limit)
        if ids is not None:
            features = features.take(features.table.index.isin(ids))
        if where is not None:
            features = features.take(where.mask(features))
        if limit is not None:
            features = features.take(np.arange(min(limit, len(features))))
        # As a column the id is an ordinary number.
        columns = tuple(Field(field.name, "BIGINTEGER") if field.type == "OID" else field for field in wanted)
        table = features.table.assign(
            **{f.name: features.table.index.astype("Int64") for f in wanted if f.type == "OID"}
        )
        return replace(features, fields=columns, table=table[[field.name for field in columns]])


def open_layer(item: Item) -> Layer:
    if item.format in ("csv", "dat", "xlsx"):
        return _in_memory(item, tables.read_table(item.file, item.member))
    if item.format in ("geojson", "gpx"):
        driver = "GeoJSON" if item.format == "geojson" else "GPX"
        source = Source(item.name, ogr.source(item.file, driver), item.member or None, ogr.OPEN_OPTIONS[driver])
        whole = source.read_all()
        if isinstance(source.data, bytes):
            geojson.check_complete(source.data, whole)
        return _in_memory(item, whole, Field("FID", "OID", editable=False))
    source, fields = _stored(item)
    geometry, crs, count, extent = source.summary()

    def load(wanted: Sequence[Field], shapes: bool, limit: int | None) -> Features:
        features = replace(source.read(wanted, shapes and geometry != "none", limit), geometry=geometry, crs=crs)
        if limit is None:
            _check_complete(item, features, count, shapes)
        return features

    if geometry == "mixed":  # the layer does not say; its shapes do
        with suppress(FishBoneError):  # the attributes of a multipatch can be read and edited all the same
            geometry = geometry_of(source.read((), True, None).shapes)
    return Layer(item, fields, geometry, crs, count, extent, load, source)


def _stored(item: Item) -> tuple[Source, tuple[Field, ...]]:
    if item.format == "gdb":
        fields = filegdb.table_fields(item.file, item.member)
        return Source(item.name, ogr.gdal_path(item.file), item.member), fields
    if item.format == "gpkg":
        source = Source(item.name, ogr.source(item.file, "GPKG"), item.member)
        return source, geopackage.table_fields(item.file, item.member)
    shapefile.check_whole(item.file)
    source = Source(item.name, ogr.gdal_path(item.file), None, {"encoding": shapefile.encoding(item.file)})
    return source, shapefile.table_fields(item.file)


def _in_memory(item: Item, whole: Features, row_id: Field | None = None) -> Layer:
    def load(wanted: Sequence[Field], shapes: bool, limit: int | None) -> Features:
        return replace(whole, name=item.name, fields=tuple(wanted), table=whole.table[[f.name for f in wanted]])

    ids = [replace(row_id, name=free_name(row_id.name, whole.table.columns))] if row_id else []
    has_shapes = (~shapely.is_missing(whole.shapes) & ~shapely.is_empty(whole.shapes)).any()
    extent = tuple(shapely.total_bounds(whole.shapes).tolist()) if has_shapes else None
    return Layer(item, (*ids, *whole.fields), whole.geometry, whole.crs, len(whole), extent, load)


def _check_complete(item: Item, features: Features, count: int, shapes: bool) -> None:
    """GDAL stops quietly at a damaged row, and gives no shape where it cannot decode one."""
    if len(features) < count and item.format == "shp":
        warn("rows_marked_deleted", f"「{item.name}」有 {count - len(features)} 条记录带着删除标记，未计入。")
    elif len(features) != count:
        raise FishBoneError(
            "bad_file", f"「{item.name}」应有 {count} 条记录，却读出 {len(features)} 条，数据可能已损坏。请重新拷贝。"
        )
    if shapes and item.format == "gdb" and features.geometry != "none" and shapely.is_missing(features.shapes).any():
        unread = filegdb.count_shapes(item.file, item.member) - int((~shapely.is_missing(features.shapes)).sum())
        if unread > 0:
            warn("shapes_unread", f"「{item.name}」有 {unread} 个图形无法读取，已按空图形对待。请在 ArcGIS 中检查。")
