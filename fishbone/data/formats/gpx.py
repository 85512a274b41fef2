"""GPX: waypoints, routes and tracks. Its members have the names that GDAL and QGIS give them."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from pyproj import CRS

from fishbone.data.formats.base import FID, Contents, Format, Keeps, Member, Placing, in_memory, larger_than
from fishbone.data.formats.text import (
    LARGE_XML_BYTES,
    Record,
    finite,
    from_records,
    name_field,
    parse_xml,
    read_text,
    texts_of,
    warn_unread,
    xml_text,
    xml_type,
)
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.features import Features
from fishbone.geo.fields import free_name
from fishbone.geo.shapes import gather
from fishbone.survey.area import single_parts

_PATHS = {
    "waypoints": "wpt",
    "routes": "rte",
    "tracks": "trk",
    "route_points": "rte/rtept",
    "track_points": "trk/trkseg/trkpt",
}
_TEXTS = ("name", "cmt", "desc", "src", "sym", "type", "time")
_NOT_IN_A_TAG = re.compile(r"[^0-9A-Za-z_\u4e00-\u9fa5]")


def _tree(path: Path) -> Element:
    return parse_xml(read_text(path), path.name, "gpx")


def _members(path: Path) -> list[Member]:
    """Found without parsing, since every search of the workspace asks."""
    text = read_text(path)
    if not re.search(r"</(\w+:)?gpx>", text[-4096:]):
        parse_xml(text, path.name, "gpx")  # says what is wrong, if anything
    tags = set(re.findall(r"<(?:\w+:)?(wpt|rte|trk|rtept|trkpt)[\s/>]", text)) or {"wpt"}
    return [Member(name) for name, steps in _PATHS.items() if steps.rpartition("/")[2] in tags]


def _open(path: Path, member: str) -> Contents:
    return in_memory(_read(_tree(path), path.name, member), FID)


def _reopen(path: Path) -> tuple[str, Features]:
    tree = _tree(path)
    member = "waypoints" if tree.find("trk") is None else "tracks"
    return member, _read(tree, path.name, member)


def _read(tree: Element, name: str, member: str) -> Features:
    nodes = tree.findall(_PATHS[member])
    types: dict[str, str] = {}
    records = [_record(node, types) for node in nodes]
    if member.endswith("_points"):
        line, _, point = _PATHS[member].partition("/")
        owners = [number for number, one in enumerate(tree.iterfind(line)) for _ in one.iterfind(point)]
        for record, owner in zip(records, owners, strict=True):
            record[member.replace("points", "fid")] = str(owner)
    is_lines = member in ("routes", "tracks")
    shapes: list[object] = []
    unread = []
    has_heights = all(point.find("ele") is not None for node in nodes for point in _points_of(node))
    for row, node in enumerate(nodes):
        try:
            shapes.append(_line(node, has_heights) if is_lines else shapely.Point(_coordinates([node], has_heights)))
        except ValueError:
            shapes.append(None)
            unread.append(row)
    warn_unread(f"{name}/{member}", unread)
    features = from_records(member, records, types, shapes, CRS.from_epsg(4326))
    return replace(features, geometry="line" if is_lines else "point")


def _record(node: Element, types: dict[str, str]) -> Record:
    """Its own values and those of its extensions, whose declared types are added to `types`."""
    extensions = [one for holder in node.iterfind("extensions") for one in holder.iter() if one is not holder]
    record = {}
    for one in (*node, *extensions):
        if len(one) == 0 and (one.get("type") or (one.text or "").strip()):
            record[one.tag] = one.text or ""
            if declared := one.get("type") or (one.tag in _TEXTS and "string") or (one.tag == "ele" and "double"):
                types[one.tag] = declared
    return record


def _points_of(node: Element) -> Iterator[Element]:
    return (one for one in node.iter() if one.tag in ("wpt", "rtept", "trkpt"))


def _coordinates(points: list[Element], has_heights: bool) -> np.ndarray:
    return finite([[one.get("lon"), one.get("lat"), one.findtext("ele")][: 2 + has_heights] for one in points])


def _line(node: Element, has_heights: bool) -> shapely.Geometry:
    """Each segment is a part, so that a pause in recording adds no length."""
    segments = [list(_points_of(one)) for one in (node.findall("trkseg") or [node])]
    lines = [shapely.linestrings(_coordinates(points, has_heights)) for points in segments if len(points) > 1]
    if not lines:
        raise ValueError("fewer than two points")
    return shapely.MultiLineString(lines)


def _prepare(features: Features) -> Features:
    if features.geometry == "mixed":
        raise FishBoneError("unsupported", f"「{features.name}」混有点、线、面，不能存成 GPX。请改存为 .kml。")
    if features.geometry == "polygon":
        warn("geometry_changed", "GPX 没有面，每个面的边界已存成一条航迹。")
        rings, owners = single_parts(shapely.boundary(features.shapes))
        features = replace(features, shapes=gather(rings, owners, len(features)), geometry="line")
    elif features.geometry != "line":
        points, owners = single_parts(features.shapes)
        if len(points) > len(features):
            warn("geometry_changed", f"GPX 没有多点，{len(features)} 条记录已拆成 {len(points)} 个航点，属性相同。")
        features = replace(features.take(owners), shapes=points, geometry="point")
    names: dict[str, str] = {}
    for field in features.fields:
        tag = re.sub(r"^(?=\d)", "_", _NOT_IN_A_TAG.sub("_", field.name))
        names[field.name] = tag if tag == field.name else free_name(tag, [*names.values(), *features.table.columns])
    if changed := [f"{old} → {new}" for old, new in names.items() if old != new]:
        warn("names_changed", f"有些字段名在 GPX 里不能用，已改名：{listing(changed, 50)}。")
    fields = tuple(replace(field, name=names[field.name]) for field in features.fields)
    return replace(features, fields=fields, table=features.table.rename(columns=names))


def _write(path: Path, features: Features, placing: Placing) -> None:
    columns = {field: texts_of(features, field) for field in features.fields}
    label = name_field(features)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" creator="FishBone" '
            'xmlns="http://www.topografix.com/GPX/1/1" xmlns:ogr="http://osgeo.org/gdal">\n'
        )
        for row, shape in enumerate(features.shapes):
            cells = "".join(
                f'<ogr:{field.name} type="{xml_type(field)}">{xml_text(texts[row] or "")}</ogr:{field.name}>'
                for field, texts in columns.items()
            )
            name = f"<name>{xml_text(columns[label][row] or '')}</name>" if label else ""
            about = f"{name}<extensions>{cells}</extensions>"
            if features.geometry == "point":
                file.write(_points("wpt", shape, about))
            else:
                segments = "".join(f"<trkseg>{_points('trkpt', part)}</trkseg>" for part in shapely.get_parts(shape))
                file.write(f"<trk>{about}{segments}</trk>\n")
        file.write("</gpx>\n")


def _points(tag: str, shape: shapely.Geometry, about: str = "") -> str:
    # The schema's decimals have no exponent. Twelve places are a tenth of a micrometre.
    return "".join(
        f'<{tag} lat="{y:.12f}" lon="{x:.12f}">' + f"<ele>{z:.6f}</ele>" * math.isfinite(z) + f"{about}</{tag}>\n"
        for x, y, z in shapely.get_coordinates(shape, include_z=True).tolist()
    )


GPX = Format(
    "gpx",
    "GPX",
    (".gpx",),
    "gpx",
    _open,
    _write,
    _members,
    Keeps(types=("SHORT", "LONG", "FLOAT", "DOUBLE", "BOOLEAN"), measures=False, rows_without_shape=False, crs="wgs84"),
    _prepare,
    _reopen,
    is_large=larger_than(LARGE_XML_BYTES),
)
