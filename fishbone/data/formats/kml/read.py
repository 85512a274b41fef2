"""Every placemark of a KML or KMZ file as a row. Nothing that the file links to is opened."""

import html
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from pyproj import CRS
from shapely.errors import GEOSException

from fishbone import storage
from fishbone.data import archives
from fishbone.data.formats.base import FID, Contents, in_memory
from fishbone.data.formats.text import (
    LARGE_XML_BYTES,
    Record,
    check_size,
    finite,
    from_records,
    parse_xml,
    read_text,
    warn_unread,
)
from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.fields import free_name
from fishbone.geo.shapes import gather

_SHAPES = ("Point", "LineString", "LinearRing", "Polygon", "Track", "Model")
_OVERLAYS = ("GroundOverlay", "PhotoOverlay")
_OWN_TEXTS = {"Name": "name", "Description": "description", "Time": "TimeStamp/when"}
# ArcGIS writes the attributes as a table in the description.
_TABLE_ROW = re.compile(r"<tr[^<>]*>\s*<td[^<>]*>([^<]*)</td>\s*<td[^<>]*>([^<]*)</td>\s*</tr>", re.IGNORECASE)
_MARKUP = re.compile(r"<(?:script|style)[^<>]*>[^<]*|<[^<>]*>", re.IGNORECASE)
_MAX_FOLDER_DEPTH = 100


def is_large_kmz(path: Path) -> bool:
    try:
        return sum(info.file_size for name, info in archives.members(path) if _is_kml(name)) > LARGE_XML_BYTES
    except FishBoneError:
        return False  # opening it says what is wrong


def open_kml(path: Path, member: str) -> Contents:
    documents = _documents(path)
    trees = [parse_xml(text, path.name, "kml") for text in documents.values()]
    for name, tree in zip(documents, trees, strict=True):
        _check_links(path, tree, posixpath.dirname(name), documents)
    placemarks = [found for tree in trees for found in _placemarks(tree, path.name)]
    if overlays := sum(1 for tree in trees for tag in _OVERLAYS for _ in tree.iter(tag)):
        warn("entities_skipped", f"「{path.name}」里有 {overlays} 张叠加的图片，没有读入。")
    systems = {(node.text or "").strip().upper() for tree in trees for node in tree.iter("OvCoordType")}
    if shifted := sorted(name for name in systems if name.startswith(("GCJ", "BD"))):
        cause = f"「{path.name}」里有奥维按 {listing(shifted)} 导出的图形，带有几百米的偏移，这里没有纠偏。"
        warn("shifted_datum", cause + "请在奥维里改选 CGCS2000 重新导出。")
    declared = (field for tree in trees for field in tree.iter("SimpleField"))
    types = {field.get("name", ""): field.get("type", "string").removeprefix("xsd:") for field in declared}
    records = [_data(placemark) for _, placemark in placemarks]
    own = {key: [(one.findtext(tag) or "").strip() for _, one in placemarks] for key, tag in _OWN_TEXTS.items()}
    own["Description"] = list(map(_unless_only_a_table, own["Description"], own["Name"]))
    if len(folders := dict.fromkeys(folder for folder, _ in placemarks)) > 1:
        own["Folder"] = [folder for folder, _ in placemarks]
        names = listing(folder or "（最外层）" for folder in folders)
        warn("folders_merged", f"「{path.name}」的 {len(folders)} 个文件夹已一并读入：{names}。可按字段 Folder 筛选。")
    types = _add_own_texts(records, own, types) | types
    features = from_records(path.stem, records, types, _shapes(path.name, placemarks), CRS.from_epsg(4326))
    return in_memory(features, FID)


def _is_kml(name: str) -> bool:
    return name.lower().endswith((".kml", ".ovkml")) and not name.startswith("__MACOSX")


def _documents(path: Path) -> dict[str, str]:
    """Each KML document's path in the archive, and its text."""
    if path.suffix.lower().endswith("kml"):
        return {path.name: read_text(path)}
    members = archives.members(path)
    archives.check(path, members)
    documents = {name: info for name, info in members if _is_kml(name)}
    if not documents:
        raise FishBoneError("bad_file", f"「{path.name}」里没有 KML 文档。如果它是普通压缩包，请把扩展名改成 .zip。")
    check_size(path.name, sum(info.file_size for info in documents.values()))
    with archives.opened(path) as archive:
        return {name: storage.decode(archive.read(info), path.name) for name, info in documents.items()}


def _check_links(path: Path, tree: Element, folder: str, documents: Collection[str]) -> None:
    """A link to another document of the same archive is harmless, since all are read."""
    for link in tree.iter("NetworkLink"):
        address = (link.findtext(".//href") or "").strip()
        if posixpath.normpath(posixpath.join(folder, unquote(address))) not in documents:
            raise FishBoneError(
                "unsupported",
                f"「{path.name}」用网络链接（NetworkLink）指向「{excerpt(address)}」，数据不全在这个文件里，"
                "小鱼骨不会去打开它。请在原软件里把链接的内容另存为 KML 后再用。",
            )


def _placemarks(node: Element, name: str, folders: tuple[str, ...] = ()) -> Iterator[tuple[str, Element]]:
    """Each with the path of its folder."""
    if len(folders) > _MAX_FOLDER_DEPTH:
        raise FishBoneError("bad_file", f"「{name}」的文件夹套了 {_MAX_FOLDER_DEPTH} 层以上。请用原软件重新导出。")
    for child in node:
        if child.tag == "Placemark":
            yield "/".join(filter(None, folders)), child
        elif child.tag in ("Document", "Folder"):
            title = "" if node.tag == "kml" else (child.findtext("name") or "").strip()
            yield from _placemarks(child, name, (*folders, title))


def _data(placemark: Element) -> Record:
    rows = _TABLE_ROW.findall(placemark.findtext("description") or "")
    record = {html.unescape(key).strip(): html.unescape(value) for key, value in rows}
    record |= {one.get("name", ""): one.findtext("value") or "" for one in placemark.iter("Data")}
    return record | {one.get("name", ""): one.text or "" for one in placemark.iter("SimpleData")}


def _unless_only_a_table(description: str, name: str) -> str:
    """A description that says nothing beyond its table, which has become fields, is not kept."""
    rest, rows = _TABLE_ROW.subn("", description)
    return "" if rows and _MARKUP.sub("", rest).strip() in ("", name) else description


def _add_own_texts(records: list[Record], own: dict[str, list[str]], types: dict[str, str]) -> dict[str, str]:
    """Add the placemarks' names and the like, unless they are empty or repeat a column. Returns their types."""
    keys = [*types, *dict.fromkeys(key for record in records for key in record)]
    added = {}
    for key, texts in own.items():
        pairs = list(zip(records, texts, strict=True))
        if any(texts) and not any(all(one.get(other, "").strip() == text for one, text in pairs) for other in keys):
            name = free_name(key, keys)
            added[name] = "string"
            for record, text in pairs:
                record[name] = text
    return added


def _shapes(name: str, placemarks: list[tuple[str, Element]]) -> list[object]:
    parts, owners, unread = [], [], []
    for row, (_, placemark) in enumerate(placemarks):
        try:
            found = [_shape(node) for node in _shape_nodes(placemark)]
        except (ValueError, GEOSException):
            unread.append(row)
            continue
        parts += found
        owners += [row] * len(found)
    warn_unread(name, unread)
    return list(gather(np.array(parts, dtype=object), np.array(owners, dtype=int), len(placemarks)))


def _shape_nodes(placemark: Element) -> list[Element]:
    rings = {ring for polygon in placemark.iter("Polygon") for ring in polygon.iter("LinearRing")}
    return [node for node in placemark.iter() if node.tag in _SHAPES and node not in rings]


def _shape(node: Element) -> shapely.Geometry:
    if node.tag == "Polygon":
        shell, *more = [_points(ring) for ring in node.iterfind("outerBoundaryIs/LinearRing")]
        if more:
            raise ValueError("several outer rings")
        holes = [shapely.linearrings(_points(ring)) for ring in node.iterfind("innerBoundaryIs/LinearRing")]
        return shapely.polygons(shell, holes or None)
    if node.tag == "Track":
        return shapely.linestrings(finite([[*(one.text or "").split(), 0][:3] for one in node.iter("coord")]))
    if node.tag == "Model":
        return shapely.Point(finite([[node.findtext(f"Location/{axis}") for axis in ("longitude", "latitude")]]))
    return shapely.Point(_points(node)) if node.tag == "Point" else shapely.linestrings(_points(node))


def _points(node: Element) -> np.ndarray:
    text = " ".join((node.findtext("coordinates") or "").split()).replace(", ", ",").replace(" ,", ",")
    tuples = [one.split(",") for one in text.split()]
    if any(len(one) not in (2, 3) for one in tuples):
        raise ValueError("not coordinates")
    return finite([[*one, 0][:3] for one in tuples])
