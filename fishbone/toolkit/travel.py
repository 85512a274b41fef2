"""Kinds of parameter for getting about: roads, a time and a speed."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from fishbone.errors import FishBoneError
from fishbone.geo.crs import check_crs
from fishbone.geo.features import Features
from fishbone.geo.units import parse_distance
from fishbone.toolkit.names import LayerName
from fishbone.toolkit.scope import Scope
from fishbone.toolkit.values import Kind

_MINUTES: dict[str, float] = {"": 1, "分": 1, "分钟": 1, "min": 1, "minute": 1, "minutes": 1}
_MINUTES |= {"时": 60, "小时": 60, "个小时": 60, "h": 60, "hour": 60, "hours": 60, "秒": 1 / 60, "s": 1 / 60}
_TIME_UNIT = "|".join(sorted(_MINUTES, key=len, reverse=True))
MAX_MINUTES = 1440
MAX_SPEED = 10_000  # metres a minute


def _amount(text: str) -> float:
    """A number, perhaps in Chinese or with a unit of length; 0 if it is none."""
    try:
        return parse_distance(text)
    except FishBoneError:
        return 0


def _tidy(text: str) -> str:
    return re.sub(r"\s", "", unicodedata.normalize("NFKC", text).casefold())


@dataclass(frozen=True)
class RoadLayer(LayerName):
    """Gives `Features`. A road that is there twice, or has no length, does no harm in a net and is not warned of."""

    label: str = "道路"
    geometry: tuple[str, ...] = ("line",)

    def resolve_item(self, value: str, scope: Scope) -> Features:
        features = super().resolve_item(value, scope).read()
        check_crs(features)
        return features


@dataclass(frozen=True)
class Minutes(Kind):
    def schema(self) -> dict[str, Any]:
        return self.item_schema()  # several are written in one text, since nearly every call has one

    def parse(self, value: object) -> Any:
        if isinstance(value, str) and re.fullmatch(r"[\d.\s,，、;；]+[,，、;；][\d.\s]+个?小时", value):
            raise self.refusal(value, "里看不出前几个数的单位，请每个都写上单位")
        return super().parse(value)

    def parse_item(self, value: object) -> float:
        match = re.fullmatch(
            rf"([\d.零一二两三四五六七八九十百点半]{{1,20}})({_TIME_UNIT})", _tidy(super().parse_item(value))
        )
        minutes = _amount(match[1]) * _MINUTES[match[2]] if match else 0
        if not 0 < minutes <= MAX_MINUTES:
            raise self.refusal(value, f"应是大于 0、不超过 {MAX_MINUTES} 的分钟数")
        return minutes


@dataclass(frozen=True)
class Speed(Kind):
    """Metres a minute."""

    def parse_item(self, value: object) -> float:
        text = _tidy(super().parse_item(value))[:60]
        text = re.sub(r"^时速(.+?)(公里|千米|km)?$|^(.+)(?:kmh|kph)$", r"\1\3km/h", text)
        text = re.sub(rf"^每({_TIME_UNIT})(.+)", r"\2/\1", text)
        length, *time = re.split("[/每]", text, maxsplit=1)
        speed = _amount(length) / _MINUTES.get("".join(time), float("inf"))
        if not 0 < speed <= MAX_SPEED or not (time or length[-1].isdigit() or length.endswith("米")):
            raise self.refusal(value, f"应是大于 0、不超过每分钟 {MAX_SPEED} 米的速度")
        return speed
