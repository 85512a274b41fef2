"""Buffer, with the parameters and keywords of ArcGIS Pro 3.5."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import arcpy

KEYWORDS = {
    "line_side": ["FULL", "LEFT", "RIGHT", "OUTSIDE_ONLY"],
    "line_end_type": ["ROUND", "FLAT"],
    "dissolve_option": ["NONE", "ALL", "LIST"],
    "method": ["GEODESIC", "PLANAR"],
}


def Buffer(
    in_features,
    out_feature_class,
    buffer_distance_or_field,
    line_side="FULL",
    line_end_type="ROUND",
    dissolve_option="NONE",
    dissolve_field=None,
    method="PLANAR",
):
    call = dict(locals())
    arcpy.record(call=call)
    _misbehave()
    if any(call[name] not in allowed for name, allowed in KEYWORDS.items()):
        raise arcpy.ExecuteError("ERROR 000800: The value is not a member of the keywords.")
    distance = re.fullmatch(r"(-?\d+(?:\.\d+)?) Meters", buffer_distance_or_field)
    if not distance:
        raise arcpy.ExecuteError("The stand-in takes only distances in Meters.")
    if arcpy.behaviour.get("no_output"):
        return

    import numpy as np
    import shapely
    from pyogrio import raw

    source, output = Path(in_features), Path(out_feature_class)
    meta, _, wkb, columns = raw.read(source.parent, layer=source.name)
    table = dict(zip(meta["fields"], columns))  # noqa: B905 (runs on Python 3.9)
    metres = float(distance[1])
    shapes = np.array([_grow(shape, meta["crs"], metres, call) for shape in shapely.from_wkb(wkb)], dtype=object)
    if dissolve_option == "LIST":
        (name,) = dissolve_field
        values = np.unique(table[name])
        shapes = np.array([shapely.union_all(shapes[table[name] == value]) for value in values], dtype=object)
        table = {name: values}
    # ArcGIS promises no order, and leaves out what has vanished.
    rows = np.flatnonzero(~shapely.is_empty(shapes))[arcpy.behaviour.get("drop", 0) :][::-1]
    raw.write(
        str(output.parent),
        shapely.to_wkb(shapes[rows]),
        [column[rows] for column in table.values()],
        list(table),
        layer=output.name,
        driver="OpenFileGDB",
        geometry_type="MultiPolygon",
        promote_to_multi=True,
        crs=meta["crs"],
    )


def _grow(shape, crs, metres, call):
    import pyproj
    import shapely
    from shapely.ops import transform

    crs, side = pyproj.CRS(crs), call["line_side"]
    plane = crs
    if call["method"] == "GEODESIC":
        lon, lat = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform(
            *shape.centroid.coords[0]
        )
        plane = pyproj.CRS(proj="aeqd", lon_0=lon, lat_0=lat, ellps="GRS80")
    flat = transform(pyproj.Transformer.from_crs(crs, plane, always_xy=True).transform, shape)
    grown = shapely.buffer(
        flat,
        -metres if side == "RIGHT" else metres,
        quad_segs=64,
        cap_style=call["line_end_type"].lower(),
        single_sided=side in ("LEFT", "RIGHT"),
    )
    grown = grown - flat if side == "OUTSIDE_ONLY" else grown
    return transform(pyproj.Transformer.from_crs(plane, crs, always_xy=True).transform, grown)


def _misbehave():
    print("正在缓冲 \U00020bb7 50%")
    os.write(1, "正在处理……".encode("gbk"))
    os.write(2, b"\xff" * 200_000 + b"\n")  # more than a pipe holds
    if "error" in arcpy.behaviour:
        raise arcpy.ExecuteError(arcpy.behaviour["error"])
    if arcpy.behaviour.get("crash"):
        os.write(2, b"access violation\n")
        os._exit(5)
    if arcpy.behaviour.get("hang"):
        arcpy.record(child=subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"]).pid)
        time.sleep(60)
