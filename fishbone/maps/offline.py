"""The map as one HTML file that needs no network, no server and no FishBone. It has no base map."""

import base64
import html
import json
from dataclasses import asdict
from importlib.resources import files
from typing import Any

import shapely

from fishbone.data import glimpse
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, warn
from fishbone.maps import drawing, mercator, plans
from fishbone.maps.document import MapDocument

_PICTURE_PIXELS = 3000
_MAX_LABELS = 10_000
_PAGE = """<!doctype html>
<html lang="zh-CN"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{title}</title><style>{styles}</style></head>
<body class="offline"><div id="map"></div><script id="content" type="application/json">{content}</script>
<script>{scripts}</script></body></html>
"""


def page(workspace: Workspace, document: MapDocument, title: str) -> str:
    drawn = []
    for layer in filter(lambda layer: layer.visible, document.layers):
        try:
            drawn.append(drawing.of(workspace, layer))
        except FishBoneError as error:
            warn("layer_left_out", f"「{layer.name}」没有导出：{error.message}")
    alone = document.view.alone if document.view else ""
    kept = [one for one in drawn if one.layer.name == alone] or [one for one in drawn if not one.unplaced] or drawn[-1:]
    for one in drawn:
        if one not in kept:
            warn("layer_left_out", f"「{one.layer.name}」与其他图层的相对位置不明，没有导出。")
    if not kept and not document.places:
        raise FishBoneError("not_found", "地图上没有显示着的图层。请先添加或显示图层。")
    is_placed = not any(one.unplaced for one in kept)
    content = {
        "title": title,
        "view": document.view.extent if document.view and is_placed and not alone else None,
        "layers": [_layer(one) for one in kept],
        "places": [asdict(place) for place in document.places if is_placed],
    }
    leaflet, own = files("js_lib_leaflet") / "static" / "js_lib_leaflet", files("fishbone.maps") / "static"
    scripts = [leaflet / "leaflet.js", *(own / f"{name}.js" for name in ("parts", "shapes", "labels", "offline"))]
    return _PAGE.format(
        title=html.escape(title),
        styles="\n".join(file.read_text("utf-8") for file in (leaflet / "leaflet.css", own / "parts.css")),
        content=json.dumps(content, ensure_ascii=False).replace("<", "\\u003c"),
        scripts="\n".join(file.read_text("utf-8") for file in scripts),
    )


def _layer(drawn: drawing.AnyDrawing) -> dict[str, Any]:
    layer = drawn.layer
    content = plans.plan(drawn) | {"name": layer.name, "labelStyle": layer.labels and asdict(layer.labels)}
    if drawn.extent is None:
        return content | {"shapes": [], "labels": []}
    west, south, east, north = drawn.extent
    room = max(east - west, north - south, 100) * 0.03
    bounds = west - room, south - room, east + room, north + room
    content["labels"] = plans.labels(drawn.labels(bounds, 10**6, _MAX_LABELS))
    if isinstance(drawn, drawing.Drawing) and not drawn.is_picture:
        data, rows = drawn.data, drawn.rows()
        fields = [field for field in data.layer.fields if field.type != "OID"]
        ids = data.ids[rows[~shapely.is_missing(data.shapes(rows))]]
        values = glimpse.rows(data.layer, ids, [field.name for field in fields])
        return content | {"fields": [field.alias or field.name for field in fields], "rows": values}
    if layer.geometry != "raster" and not drawn.ramp:
        warn("as_picture", f"「{layer.name}」的图形太多，在网页里是一张图片：放大后会模糊，也不能点击查属性。")
    sides = bounds[2] - bounds[0], bounds[3] - bounds[1]
    width, height = (max(1, round(side / max(sides) * _PICTURE_PIXELS)) for side in sides)
    picture = base64.b64encode(plans.png(drawn, bounds, width, height, 3, packing=6)).decode()
    return content | {"picture": f"data:image/png;base64,{picture}", "pictureExtent": mercator.in_degrees(bounds)}
