"""Operations of `fishbone.geo`, with the same signatures and results, computed by ArcGIS.

Only shapes travel, each with a number. Attributes stay here, so no field is renamed, cut or retyped on the way.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from fishbone.arcgis.runner import run_script
from fishbone.data.items import file_item
from fishbone.data.layer import open_layer
from fishbone.data.write import write_member
from fishbone.errors import FishBoneError, collect_warnings, listing, warn
from fishbone.geo.buffer import _check as check_buffer
from fishbone.geo.columns import carried, id_column, named_apart, own_fields, warn_stale_measures
from fishbone.geo.crs import is_local
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.ground import DISTANCE_LABELS
from fishbone.geo.measure import choose_method
from fishbone.geo.shapes import is_blank, make_usable
from fishbone.geo.statistics import group_rows

_KEY = Field("SOURCE_KEY", "LONG")
_SIDES = {"full": "FULL", "left": "LEFT", "right": "RIGHT", "outside": "OUTSIDE_ONLY"}


def buffer(
    features: Features,
    distances: Sequence[float],
    *,
    side: str = "full",
    end: str = "round",
    dissolve: bool = False,
    by: Sequence[str] = (),
) -> tuple[Features, str]:
    check_buffer(features, distances, side)
    metres, merging = distances[0], dissolve or bool(by)
    for applies, what in (
        (len(set(distances)) > 1, "多个距离的多环缓冲区"),
        (side == "outside" and (merging or metres < 0), "带融合或负距离的外侧缓冲区"),
        (features.geometry == "mixed", "混有点、线、面的图层"),
        (is_local(features.crs), "没有大地坐标系的图层"),
    ):
        if applies:
            raise FishBoneError("unsupported", f"ArcGIS 引擎还不支持{what}。请改用内置引擎。")
    features = make_usable(features)
    method = choose_method(features, "length")
    keys, sources = group_rows(features, by) if merging else (np.arange(len(features)),) * 2
    found, shapes = _compute(
        "buffer",
        features,
        keys,
        metres=metres,
        side=_SIDES[side],
        end=end.upper() if features.geometry == "line" else "ROUND",
        dissolve_field=_KEY.name if merging else "",
        method="PLANAR" if method == "plane" else "GEODESIC",
    )
    _report_lost(features, ~np.isin(keys, found), may_vanish=metres < 0)

    rows = sources[found]
    if merging:
        columns = carried(features, rows, list(dict.fromkeys(map(features.field, by))))
    else:
        warn_stale_measures(features)
        fields = [field for field in own_fields(features) if field.name.upper() not in ("BUFF_DIST", "ORIG_FID")]
        distance = Field("BUFF_DIST", "DOUBLE"), np.full(len(rows), metres)
        columns = [*carried(features, rows, fields), distance, id_column("ORIG_FID", features, rows)]
    return Features.build(features.name, named_apart(columns), shapes, "polygon", features.crs), DISTANCE_LABELS[method]


def _compute(script: str, features: Features, keys: np.ndarray, **arguments: object) -> tuple[np.ndarray, np.ndarray]:
    """The keys and shapes of the script's output, in the order of the keys. It runs in a scratch geodatabase."""
    numbered = Features.build("source", {_KEY: keys}, shapely.force_2d(features.shapes), features.geometry)
    numbered = replace(numbered, crs=features.crs).take(~is_blank(features.shapes))
    # Warnings about the scratch classes would name data that the user has never seen.
    with tempfile.TemporaryDirectory(prefix="fishbone-", ignore_cleanup_errors=True) as folder, collect_warnings():
        gdb = Path(folder, "scratch.gdb")
        write_member(gdb, "source", numbered)
        run_script(script, {"source": str(gdb / "source"), "output": str(gdb / "result"), **arguments})
        try:
            result = open_layer(file_item(gdb.name, gdb).inside("result", "feature_class")).read()
            result = result.take(~is_blank(result.shapes))
            found = result.table[result.field(_KEY.name).name].to_numpy(dtype=int)
        except FishBoneError as error:
            raise FishBoneError("engine", "ArcGIS 报告已完成，但读不到它的结果。请重试，或改用内置引擎。") from error
    order = np.argsort(found, kind="stable")
    return found[order], result.shapes[order]


def _report_lost(features: Features, unanswered: np.ndarray, may_vanish: bool) -> None:
    blank, ids = is_blank(features.shapes), features.table.index
    if not may_vanish and (dropped := unanswered & ~blank).any():
        raise FishBoneError(
            "engine", f"ArcGIS 的结果里少了「{features.name}」中编号为 {listing(ids[dropped])} 的要素。请改用内置引擎。"
        )
    if (lost := unanswered | blank).any():
        warn(
            "no_buffer",
            f"「{features.name}」中编号为 {listing(ids[lost])} 的要素没有图形或向内缓冲后消失，结果中没有它们。",
        )
