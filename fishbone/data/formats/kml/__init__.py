"""KML, and KMZ, which is a zip of it. A file is one layer, whatever its folders. 奥维 writes .ovkml and .ovkmz."""

from fishbone.data.formats.base import Format, Keeps, larger_than
from fishbone.data.formats.kml.read import is_large_kmz, open_kml
from fishbone.data.formats.kml.write import write_kml
from fishbone.data.formats.text import LARGE_XML_BYTES

_KEEPS = Keeps(types=("SHORT", "LONG", "FLOAT", "DOUBLE", "BOOLEAN"), measures=False, crs="wgs84")
KML, KMZ = (
    Format(
        name,
        name.upper(),
        (f".{name}", f".ov{name}"),
        "feature_class",
        open_kml,
        write_kml,
        keeps=_KEEPS,
        is_large=is_large,
        has_parts=True,
    )
    for name, is_large in (("kml", larger_than(LARGE_XML_BYTES)), ("kmz", is_large_kmz))
)
