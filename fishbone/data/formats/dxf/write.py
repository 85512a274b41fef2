"""A drawing that AutoCAD 2000 and every CASS opens: points, polylines and labels, with GBK text."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from ezdxf.filemanagement import new

from fishbone.errors import listing, warn
from fishbone.geo.features import Features
from fishbone.progress import tracked

# Under this application, a piece of a feature has its role and the handle of the feature's first piece.
APP = "FISHBONE"
PART, HOLE, LINE, LABEL = "part", "hole", "line", "label"
_METRES = 6
_NOT_IN_A_LAYER = re.compile(r'[<>/\\":;?*|=`,\x00-\x1f]')


def write_dxf(path: Path, features: Features, layer: str) -> None:
    """`layer` is the CAD layer. Without one it is the field Layer, or else the file's name."""
    document: Any = new("R2000", units=_METRES)
    document.encoding = "gbk"
    document.styles.get("Standard").dxf.font = "simsun.ttc"
    document.appids.add(APP)
    space = document.modelspace()
    wanted = [layer or name or path.stem for name in _column(features, "Layer")]
    layers = {name: _NOT_IN_A_LAYER.sub("_", name).strip()[:100] or "0" for name in dict.fromkeys(wanted)}
    if changed := [f"{old} → {name}" for old, name in layers.items() if old != name]:
        warn("names_changed", f"有些图层名在 CAD 里不能用，已改名：{listing(changed)}。")
    texts, kinds = _column(features, "Text"), _column(features, "Entity")
    height = _frame(document, features.shapes)
    split = 0
    for row in tracked(range(len(features)), "正在写 DXF"):
        shape, name, text = features.shapes[row], layers[wanted[row]], " ".join(texts[row].splitlines())
        if text and kinds[row] in ("TEXT", "MTEXT") and shape.geom_type == "Point":
            space.add_text(text, height=height, dxfattribs=_on(document, name)).set_placement(shape.coords[0])
            continue
        pieces = [(role, _add(space, piece, role, _on(document, name))) for role, piece in _pieces(shape)]
        split += len(pieces) > 1
        for role, entity in pieces:
            if len(pieces) > 1 or (role == LINE and shape.is_closed):
                entity.set_xdata(APP, [(1000, role), (1005, pieces[0][1].dxf.handle)])
        if text:
            label = space.add_text(text, height=height, dxfattribs=_on(document, f"{name}_注记"))
            label.set_placement(shape.point_on_surface().coords[0]).set_xdata(APP, [(1000, LABEL)])
    if split:
        warn(
            "parts_split",
            f"{split} 个要素有洞或多个部分，在 CAD 里是几个单独的实体，量面积时请留意；小鱼骨读回时会还原。",
        )
    document.saveas(path)


def _column(features: Features, name: str) -> list[str]:
    return features.table[name].fillna("").tolist() if name in features.table else [""] * len(features)


def _on(document: Any, layer: str) -> dict[str, str]:
    if layer not in document.layers:
        document.layers.add(layer)
    return {"layer": layer}


def _frame(document: Any, shapes: np.ndarray) -> float:
    """Have CAD open on the data, which lies far from the origin. Returns a height of text that suits it."""
    if not len(shapes):
        return 1
    west, south, east, north = shapely.total_bounds(shapes).tolist()
    size = max(east - west, north - south) or 100
    document.modelspace().reset_extents((west, south, 0), (east, north, 0))
    document.set_modelspace_vport(1.1 * size, ((west + east) / 2, (south + north) / 2))
    return size / 20 / max(len(shapes) ** 0.5, 5)


def _pieces(shape: shapely.Geometry) -> Iterator[tuple[str, shapely.Geometry]]:
    if shape.is_empty:
        return
    if shape.geom_type == "Polygon":
        yield PART, shape.exterior
        yield from ((HOLE, ring) for ring in shape.interiors)
    elif hasattr(shape, "geoms"):
        for part in shape.geoms:
            yield from _pieces(part)
    else:
        yield PART if shape.geom_type == "Point" else LINE, shape


def _add(space: Any, piece: shapely.Geometry, role: str, attributes: dict[str, str]) -> Any:
    points = np.nan_to_num(shapely.get_coordinates(piece, include_z=True))
    if piece.geom_type == "Point":
        return space.add_point(points[0].tolist(), attributes)
    is_ring = role != LINE
    points = points[:-1] if is_ring else points
    if np.ptp(points[:, 2]):
        return space.add_polyline3d(points.tolist(), close=is_ring, dxfattribs=attributes)
    polyline = space.add_lwpolyline((), close=is_ring, dxfattribs=attributes | {"elevation": float(points[0, 2])})
    # Adding the points one by one takes time that grows with their square.
    polyline.lwpoints.extend(np.column_stack([points[:, :2], np.zeros((len(points), 3))]))
    return polyline
