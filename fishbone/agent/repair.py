"""Slips in a model's arguments that have one possible meaning."""

import re
import unicodedata
from typing import Any

from fishbone.errors import FishBoneError
from fishbone.geo.units import parse_distance
from fishbone.toolkit import Distance, LayerName, Output, PathName, Tool

_ESCAPES = str.maketrans({"\b": "\\b", "\f": "\\f", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def arguments(tool: Tool, args: dict[str, Any], sentence: str) -> dict[str, Any]:
    repaired = dict(args)
    for param in tool.params:
        value = args.get(param.name)
        if isinstance(param.kind, LayerName | PathName | Output) and isinstance(value, str):
            # JSON reads the backslashes of data\new\test.shp as control characters, which no name holds.
            repaired[param.name] = value.rstrip().translate(_ESCAPES)
        elif isinstance(param.kind, Distance) and value is not None:
            repaired[param.name] = _with_unit(value, sentence)
    return repaired


def _with_unit(value: Any, sentence: str) -> Any:
    """A bare number is metres, so a model that turns 1.5公里 into 1.5 would be wrong a thousandfold."""
    if not re.fullmatch(r"\d+(\.\d+)?", str(value)):
        return value
    readings = {}
    for number, tail in re.findall(r"(\d+(?:\.\d+)?)\s*([^\d\s]{0,10})", unicodedata.normalize("NFKC", sentence)):
        if float(number) == float(value):
            readings.update(_longest_distance(number, tail))
    return next(iter(readings.values())) if len(readings) == 1 else value


def _longest_distance(number: str, tail: str) -> dict[float, str]:
    for end in range(len(tail), 0, -1):
        try:
            return {parse_distance(number + tail[:end]): number + tail[:end]}
        except FishBoneError:
            continue
    return {}
