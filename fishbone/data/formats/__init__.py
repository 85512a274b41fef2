"""The table of formats, which listing, reading, writing and messages all draw on. A new format is one module here."""

from pathlib import Path

from fishbone.data.formats import dxf, flatgeobuf, geodatabases, geojson, geoparquet, gpx, kml, shp, spreadsheets
from fishbone.data.formats.base import Format

_FILE = Format("file", "文件", (), "file")
_ALL = (
    geodatabases.GDB,
    shp.SHP,
    geodatabases.GPKG,
    geojson.GEOJSON,
    spreadsheets.XLSX,
    spreadsheets.CSV,
    dxf.DXF,
    kml.KML,
    kml.KMZ,
    gpx.GPX,
    flatgeobuf.FGB,
    geoparquet.PARQUET,
    spreadsheets.XLS,
    spreadsheets.DAT,
    Format("zip", "压缩包", (".zip",), "zip"),
    Format("file", "GeoTIFF", (".tif", ".tiff"), "raster"),
)
FORMATS = {one.name: one for one in (*_ALL, _FILE)}
_BY_SUFFIX = {suffix: one for one in _ALL for suffix in (*one.suffixes, *one.loose_suffixes)}

SUFFIXES = tuple(suffix for one in _ALL for suffix in one.suffixes)
LAYER_SUFFIXES = tuple(suffix for one in _ALL if one.open for suffix in one.suffixes)
_ONLY_READ = (".tsv", ".ovkml", ".ovkmz")
WRITTEN_SUFFIXES = (*(end for one in _ALL if one.write for end in one.suffixes if end not in _ONLY_READ), ".zip")
READABLE = "、".join(f"{one.label}（{one.suffixes[0]}）" for one in _ALL if one.open)


def format_of(path: Path | str) -> Format:
    """The format that a name's extension stands for."""
    return _BY_SUFFIX.get(Path(path).suffix.lower(), _FILE)
