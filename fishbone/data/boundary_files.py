"""Reading one 勘测定界 exchange file, or all in a folder or zip, into one layer."""

import numpy as np
import pandas as pd
from pyproj import CRS

from fishbone.data.items import Item
from fishbone.data.tables.delimited import read_lines
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, warn
from fishbone.geo.crs import crs_label, project, same_crs
from fishbone.geo.features import Features
from fishbone.geo.filing import boundary_parcels, boundary_text
from fishbone.progress import tracked


def read_boundaries(
    workspace: Workspace, path: Item, crs: CRS | None, swap: bool
) -> tuple[Features, list[str], list[str]]:
    """The parcels, the unit of area of each file that was read, and the names of those that could not be."""
    files = {path.file.name: path}
    if path.kind in ("folder", "zip"):
        found = (item for item in workspace.walk(path) if item.kind == "file" and item.file.suffix.lower() == ".txt")
        files = {item.ref.removeprefix(f"{path.ref}/"): item for item in sorted(found, key=lambda item: item.ref)}
    if not files or not all(item.file.is_file() for item in files.values()):
        raise FishBoneError("not_found", f"「{path.ref}」里没有 .txt 文件。请核对路径。")
    read, failures = [], {}
    for name, item in tracked(list(files.items()), "正在读取"):
        try:
            read.append(boundary_parcels.to_features(boundary_text.parse(name, read_lines(item.file)), crs, swap))
        except FishBoneError as error:
            failures[name] = error
    if not read:
        raise next(iter(failures.values()))
    for failure in failures.values():
        warn("file_skipped", f"有文件没有读入。{failure.message}")
    return _joined([features for features, _ in read]), [unit for _, unit in read], list(failures)


def _joined(layers: list[Features]) -> Features:
    """In the system of the first."""
    first = layers[0]
    fields = tuple(dict.fromkeys(field for layer in layers for field in layer.fields))
    table = pd.concat([layer.table for layer in layers])
    shapes = np.concatenate([_placed(layer, first) for layer in layers])
    geometry = first.geometry if len({layer.geometry for layer in layers}) == 1 else "mixed"
    return Features.build(first.name, {field: table[field.name] for field in fields}, shapes, geometry, first.crs)


def _placed(layer: Features, first: Features) -> np.ndarray:
    if same_crs(layer.crs, first.crs):
        return layer.shapes
    problem = f"「{layer.name}」是 {crs_label(layer.crs)}，而「{first.name}」是 {crs_label(first.crs)}"
    if layer.crs is None or first.crs is None:
        raise FishBoneError("missing_crs", f"{problem}，不能放进一个图层。请指定坐标系，或分开导入。")
    try:
        shapes = project(layer, first.crs).shapes
    except FishBoneError as error:
        if error.code != "unsafe_datum":
            raise
        advice = "基准不同，直接合并会偏差几十米到一百多米。请分开导入，再用「投影」和转换参数统一。"
        raise FishBoneError(error.code, f"{problem}，{advice}") from error
    warn("crs_differs", f"{problem}，已换算到后者；表里的面积仍是按各文件自己的坐标算的。")
    return shapes
