"""GDAL passes over a GeoJSON feature or shape that it does not understand, and says nothing. So they are counted."""

import json
from typing import Any

import shapely

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.features import Features


def check_complete(content: bytes, features: Features) -> None:
    try:
        listed = json.loads(content, object_hook=_outline, strict=False).get("features")
    except (ValueError, RecursionError):
        return  # GDAL forgives a trailing comma
    if not isinstance(listed, list):
        return
    if len(listed) != len(features):
        odd = [n for n, one in enumerate(listed, 1) if not isinstance(one, dict) or one.get("type") != "Feature"]
        cause = f"：第 {listing(odd, 5)} 个的 type 不是 Feature" if odd else ""
        raise FishBoneError(
            "bad_file",
            f"「{features.name}」有 {len(listed)} 个要素，只能读出 {len(features)} 个{cause}。请改正或重新导出。",
        )
    missing = shapely.is_missing(features.shapes)
    if unread := [n for n, one in enumerate(listed) if missing[n] and isinstance(one, dict) and one.get("geometry")]:
        warn("shapes_unread", f"「{features.name}」中编号为 {listing(unread)} 的图形无法读取，已按空图形对待。")


def _outline(member: dict[str, Any]) -> dict[str, Any]:
    """Coordinates and values are let go as they are parsed, so that memory does not follow them."""
    return {key: member[key] for key in ("type", "features", "geometry") if key in member}
