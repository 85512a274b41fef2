"""KML with typed attributes, and a style that leaves the imagery under a parcel visible."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import shapely

from fishbone.data.formats.base import Placing
from fishbone.data.formats.text import name_field, texts_of, xml_text, xml_type
from fishbone.geo.features import Features
from fishbone.progress import tracked

_STYLE = (
    '<Style id="outline"><LineStyle><color>ff0000ff</color><width>2</width></LineStyle>'
    "<PolyStyle><color>330000ff</color></PolyStyle></Style>"
)


def write_kml(path: Path, features: Features, placing: Placing) -> None:
    if path.suffix.lower() == ".kml":
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(_lines(path.stem, features))
        return
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        io.TextIOWrapper(archive.open("doc.kml", "w"), encoding="utf-8", newline="") as packed,
    ):
        packed.writelines(_lines(path.stem, features))


def _lines(title: str, features: Features) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2">\n'
    yield f'<Document><name>{xml_text(title)}</name>\n{_STYLE}\n<Schema name="fields" id="fields">\n'
    for field in features.fields:
        yield f'<SimpleField name="{xml_text(field.name)}" type="{xml_type(field)}"/>\n'
    yield "</Schema>\n"
    columns = {xml_text(field.name): texts_of(features, field) for field in features.fields}
    label = name_field(features)
    names = columns[xml_text(label.name)] if label else [None] * len(features)
    shapes = shapely.orient_polygons(features.shapes)
    for row in tracked(range(len(features)), "正在写 KML"):
        cells = ((key, texts[row]) for key, texts in columns.items())
        data = "".join(f'<SimpleData name="{key}">{xml_text(text)}</SimpleData>' for key, text in cells if text)
        yield (
            f"<Placemark><name>{xml_text(names[row] or '')}</name><styleUrl>#outline</styleUrl>"
            f'<ExtendedData><SchemaData schemaUrl="#fields">{data}</SchemaData></ExtendedData>'
            f"{_shape(shapes[row])}</Placemark>\n"
        )
    yield "</Document></kml>\n"


def _shape(shape: shapely.Geometry | None) -> str:
    if shape is None or shape.is_empty:
        return ""
    kind = shape.geom_type
    if kind in ("Point", "LineString"):
        return f"<{kind}>{_coordinates(shape)}</{kind}>"
    if kind == "Polygon":
        shell, *holes = (f"<LinearRing>{_coordinates(ring)}</LinearRing>" for ring in shapely.get_rings(shape))
        inner = "".join(f"<innerBoundaryIs>{hole}</innerBoundaryIs>" for hole in holes)
        return f"<Polygon><outerBoundaryIs>{shell}</outerBoundaryIs>{inner}</Polygon>"
    parts = [_shape(part) for part in shape.geoms]
    return parts[0] if len(parts) == 1 else f"<MultiGeometry>{''.join(parts)}</MultiGeometry>"


def _coordinates(shape: shapely.Geometry) -> str:
    points = shapely.get_coordinates(shape, include_z=shape.has_z).tolist()
    return f"<coordinates>{' '.join(','.join(map(repr, point)) for point in points)}</coordinates>"
