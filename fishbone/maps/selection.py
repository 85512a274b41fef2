"""Which rows of a map layer count: those that pass its definition query and, if it has a selection, are selected."""

import base64
import hashlib
import zlib

import numpy as np

from fishbone.data.items import Item
from fishbone.data.layer import Layer
from fishbone.errors import FishBoneError, excerpt
from fishbone.geo.where import Filter, parse_where
from fishbone.maps.document import MapLayer, Selection
from fishbone.maps.located import locate
from fishbone.maps.store import version_of


def make(item: Item, ids: np.ndarray) -> Selection:
    ids = np.unique(ids).astype("<i8")
    packed = base64.b64encode(zlib.compress(np.diff(ids, prepend=0).astype("<i8").tobytes())).decode()
    return Selection(packed, len(ids), version_of(item), _fingerprint(item, ids))


def ids_of(item: Item, selection: Selection | None) -> np.ndarray | None:
    """None if nothing is selected, or if the ids no longer mean the rows they meant: a shapefile renumbers its rows."""
    if selection is None:
        return None
    try:
        packed = zlib.decompressobj().decompress(base64.b64decode(selection.ids), 8 * selection.count + 1)
        ids = np.frombuffer(packed, "<i8", selection.count).cumsum()
    except (ValueError, TypeError, zlib.error):
        return None
    return ids if selection.version == version_of(item) or selection.fingerprint == _fingerprint(item, ids) else None


def combined(item: Item, layer: MapLayer, found: np.ndarray, mode: str) -> np.ndarray:
    """The selection that results from finding these ids. Rows that the definition query hides are never in it."""
    old = ids_of(item, layer.selection)
    if old is None and mode in ("remove", "subset"):
        raise FishBoneError("bad_argument", f"「{layer.name}」现在没有选中的要素，不能在其中增减。请先新建一个选择。")
    old = found[:0] if old is None else old
    match mode:
        case "add":
            found = np.union1d(old, found)
        case "remove":
            found = np.setdiff1d(old, found)
        case "subset":
            found = np.intersect1d(old, found)
        case "switch":
            found = np.setxor1d(old, found)
    data = locate(item)
    return np.intersect1d(found, data.ids[data.matching(layer.where)] if layer.where else data.ids)


def restriction(layer: MapLayer, data: Layer, ids: np.ndarray | None) -> Filter | None:
    """The layer's definition query and these selected ids, as one filter."""
    chosen = None if ids is None else Filter("地图上已选中", (), False, lambda rows: rows.table.index.isin(ids))
    if not layer.where:
        return chosen
    try:
        shown = parse_where(layer.where, data.fields, layer.name)
    except FishBoneError as error:
        message = f"图层「{layer.name}」的过滤条件「{excerpt(layer.where)}」已不适用。请先「清除过滤」或重新设置。"
        raise FishBoneError(error.code, message + error.message) from error
    return shown & chosen if chosen else shown


def _fingerprint(item: Item, ids: np.ndarray) -> str:
    data = locate(item)
    is_chosen = np.isin(data.ids, ids)
    boxes = np.nan_to_num(data.own_boxes[is_chosen]).round(7)
    # Where rows are renumbered, a twin of a deleted row can take its id.
    count = 0 if item.format in ("gdb", "gpkg") else len(data.ids)
    numbers = np.append(data.ids[is_chosen], count).astype("<i8")
    return hashlib.sha256(numbers.tobytes() + boxes.astype("<f8").tobytes()).hexdigest()[:32]
