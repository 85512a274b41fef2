"""Kinds of parameter for zones and map sheets."""

import math
import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fishbone.errors import listing
from fishbone.geo.crs_names import split_datum
from fishbone.geo.zones import CHINESE_DATUMS
from fishbone.survey.sheets import SCALES, scale_label
from fishbone.toolkit.places import Degrees
from fishbone.toolkit.values import Kind

_SPOKEN_SCALES = "一百万 五十万 二十五万 十万 五万 二万五千 一万 五千 二千 一千 五百"


@dataclass(frozen=True)
class ExactDegrees(Kind):
    """An angle as a `Fraction` of what was typed. As a float, 39°25′ would fall short of its sheet's edge."""

    def parse_item(self, value: object) -> Fraction:
        text = unicodedata.normalize("NFKC", super().parse_item(value))
        nearly = Degrees(self.label, hint=self.hint).parse_item(text)
        parts = re.findall(r"\d+(?:\.\d+)?", text)
        exact = sum((Fraction(part) / 60**place for place, part in enumerate(parts)), Fraction())
        if not math.isclose(exact, abs(nearly)):  # written with an exponent
            return Fraction(str(nearly))
        return -exact if nearly < 0 else exact


@dataclass(frozen=True)
class SheetScale(Kind):
    """The denominator, from 10000, 1:1万, 一比一万, 万分之一 or the scale's letter."""

    def parse_item(self, value: object) -> int:
        text = unicodedata.normalize("NFKC", super().parse_item(value)).upper().replace("两", "二")
        words = re.sub(r"^[1一][:∶比/]|分之一$|\.0$", "", re.sub(r"[\s,]|比例尺", "", text))
        for (scale, (letter, _)), spoken in zip(SCALES.items(), _SPOKEN_SCALES.split(), strict=True):
            in_digits = str(scale), f"{scale / 10_000:g}万", f"{scale / 1000:g}千"
            if words and words in (
                *in_digits,
                letter,
                spoken,
                spoken.removeprefix("一"),
                spoken.replace("万五千", "万五"),
            ):
                return scale
        raise self.refusal(value, f"只能是 {listing(map(scale_label, SCALES))}")


@dataclass(frozen=True)
class ZoneNumber(Kind):
    def item_schema(self) -> dict[str, Any]:
        return {"type": "integer"}

    def parse_item(self, value: object) -> int:
        text = unicodedata.normalize("NFKC", super().parse_item(value))
        if not (match := re.fullmatch(r"第?\s*(\d{1,3})(\.0)?\s*[号度]?带?", text)):
            raise self.refusal(value, "应是一个整数，即 8 位东坐标的前两位")
        return int(match[1])


@dataclass(frozen=True)
class ChineseDatum(Kind):
    """Gives one of `CHINESE_DATUMS`."""

    def parse_item(self, value: object) -> str:
        datum, rest = split_datum(super().parse_item(value))
        if rest or datum not in CHINESE_DATUMS:
            raise self.refusal(value, f"只能是 {listing(CHINESE_DATUMS)}")
        return datum
