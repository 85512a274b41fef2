"""Kinds of parameter for tools that start from a place and not from a layer."""

import math
from dataclasses import dataclass
from typing import Any

from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.points.columns import read_coordinates
from fishbone.toolkit.values import Kind, Text

MAX_QUERY = 100


@dataclass(frozen=True)
class Query(Text):
    """Words that are sent to a map service."""

    def parse_item(self, value: object) -> str:
        words = " ".join(super().parse_item(value).strip("「」“”\"'").split())
        if not 0 < len(words) <= MAX_QUERY:
            raise self.refusal(value, f"应是 1 到 {MAX_QUERY} 个字")
        return words


@dataclass(frozen=True)
class Degrees(Kind):
    """A longitude or latitude, spelled in any way that a table's cell may be."""

    def item_schema(self) -> dict[str, Any]:
        return {"type": "number"}

    def parse_item(self, value: object) -> float:
        cell = Field("值", "TEXT")
        degrees = float(read_coordinates(Features.build("", {cell: [super().parse_item(value)]}), cell)[0])
        if not math.isfinite(degrees) or abs(degrees) > 180:
            raise self.refusal(value, "应是以度为单位的经纬度，如 116.3975 或 116°23′51″，不能是平面坐标")
        return degrees
