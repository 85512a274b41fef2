"""Units of length and area, and distances as people write them."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from fishbone.errors import FishBoneError, excerpt, listing, warn

Kind = Literal["area", "length"]


@dataclass(frozen=True)
class Unit:
    label: str
    size: float  # in square metres or metres
    kind: Kind


_LENGTHS = {
    "米": (1.0, "m meter metre 公尺"),
    "千米": (1000.0, "km kilometer kilometre 公里"),
    "分米": (0.1, "dm decimeter decimetre"),
    "厘米": (0.01, "cm centimeter centimetre 公分"),
    "毫米": (0.001, "mm millimeter millimetre"),
    "里": (500.0, "华里 市里"),
    "英寸": (0.0254, "in inch inches inchesint inchesinternational"),
    "英尺": (0.3048, "ft foot feet feetint feetinternational"),
    "美制英尺": (1200 / 3937, "feetus footus usft"),
    "码": (0.9144, "yd yard yardsint yardsinternational"),
    "英里": (1609.344, "mi mile milesint milesinternational"),
    "美制英里": (5280 * 1200 / 3937, "milesus"),
    "海里": (1852.0, "nmi nauticalmile nauticalmilesint"),
}
_AREAS = {
    "平方米": (1.0, "平米 平方 平"),
    "平方千米": (1e6, ""),
    "亩": (10000 / 15, "mu 市亩"),
    "万亩": (1e8 / 15, ""),
    "公顷": (1e4, "ha hm2 hectare"),
    "万公顷": (1e8, ""),
    "万平方米": (1e4, "万平米 万m2"),
    "公亩": (100.0, "are"),
    "英亩": (4046.8564224, "ac acre acresint"),
    "美制英亩": (43560 * (1200 / 3937) ** 2, "acresus"),
}


def _spellings() -> dict[Kind, dict[str, Unit]]:
    lengths, areas = {}, {}
    for label, (size, others) in _LENGTHS.items():
        for name in (label, *others.split()):
            lengths[name] = Unit(label, size, "length")
            for square in (f"平方{name}", f"{name}2", f"square{name}", f"sq{name}"):
                areas[square] = Unit(f"平方{label}", size**2, "area")
    for label, (size, others) in _AREAS.items():
        areas.update(dict.fromkeys((label, *others.split()), Unit(label, size, "area")))
    return {"length": lengths, "area": areas}


_UNITS = _spellings()
_USUAL = {"area": ("面积", ("平方米", "亩", "公顷", "平方千米")), "length": ("长度", ("米", "千米"))}
_DIGITS = {**{digit: value for value, digit in enumerate("零一二三四五六七八九")}, "两": 2, "〇": 0}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10000}
_DECIMAL = re.compile(r"((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?(?:e[+-]?\d+)?|\.\d+)([百千万]?)")


def _lookup(text: str, kind: Kind) -> Unit | None:
    name = re.sub(r"[\s_.^-]", "", unicodedata.normalize("NFKC", text).casefold())
    return _UNITS[kind].get(name) or (_UNITS[kind].get(name.removesuffix("s")) if len(name) > 2 else None)


def find_unit(text: str, kind: Kind) -> Unit:
    if unit := _lookup(text, kind):
        return unit
    noun, usual = _USUAL[kind]
    raise FishBoneError("bad_argument", f"「{excerpt(text)}」不是{noun}单位。请从这些单位中选：{listing(usual)}。")


def _chinese_integer(text: str) -> int | None:
    """五百 is 500, 一千零五 is 1005 and 一千五 is 1500."""
    if len(text) == 1 and text in _DIGITS:
        return _DIGITS[text]
    for mark, power in reversed(_POWERS.items()):
        head, found, tail = text.partition(mark)
        if not found:
            continue
        count = _chinese_integer(head) if head else 1
        rest = _chinese_integer(tail.lstrip("零〇")) if tail else 0
        if count is None or rest is None or rest >= power or (count > 9 and mark != "万"):
            return None
        return count * power + rest * (power // 10 if len(tail) == 1 and tail in _DIGITS else 1)
    return None


def _number(text: str) -> float | None:
    if match := _DECIMAL.fullmatch(text):
        return float(match[1].replace(",", "")) * _POWERS.get(match[2], 1)
    if text == "半":
        return 0.5
    head, _, decimals = text.partition("点")
    whole = _chinese_integer(head)
    if whole is None or not all(digit in _DIGITS for digit in decimals):
        return None
    return float(f"{whole}.{''.join(str(_DIGITS[digit]) for digit in decimals)}")


def _amount(value: str | float, kind: Kind) -> float | None:
    """In metres or square metres, which a bare number also means."""
    text = unicodedata.normalize("NFKC", str(value)).casefold().strip()
    if len(text) > 60:
        return None
    sign, text = (-1, text[1:]) if text[:1] in "-−负" else (1, text.removeprefix("+"))
    # The longest number wins, so that 一万五千米 is not read as 一万五 kilometres.
    for cut in range(len(text), 0, -1):
        number = _number(text[:cut].strip())
        unit = _lookup(text[cut:] or _USUAL[kind][1][0], kind)
        if number is not None and unit and math.isfinite(number * unit.size):
            return sign * number * unit.size
    return None


def parse_distance(value: str | float) -> float:
    """Metres, from 500米, 1.5公里, 500 Meters, 五百米 or a bare number. The sign is kept."""
    if (metres := _amount(value, "length")) is not None:
        return metres
    is_angle = re.search(r"度|°|deg|dd\s*$", str(value), re.IGNORECASE)
    problem = "是角度，它对应的地面距离随位置而变" if is_angle else "不是距离"
    raise FishBoneError("bad_argument", f"「{excerpt(value)}」{problem}。请写数字加长度单位，如 500米、1.5公里。")


def parse_area(value: str | float) -> float:
    """Square metres, from 200平方米, 0.5亩, 2公顷 or a bare number."""
    if (size := _amount(value, "area")) is not None and size >= 0:
        return size
    raise FishBoneError("bad_argument", f"「{excerpt(value)}」不是面积。请写数字加面积单位，如 200平方米、0.5亩。")


def _units_named(field_name: str, kind: Kind) -> list[Unit]:
    words = re.findall(
        r"万?(?:平方(?:千米|公里|米)|公顷|亩)|千米|公里|[a-z]+2?", unicodedata.normalize("NFKC", field_name).casefold()
    )
    return [found for word in words if word not in ("in", "are", "ac") and (found := _lookup(word, kind))]


def unit_in_name(field_name: str, kind: Kind) -> Unit | None:
    return next(iter(_units_named(field_name, kind)), None)


def warn_if_named_otherwise(field_name: str, unit: Unit) -> None:
    """Call when values in `unit` go into a field, whose name may promise another: 面积_亩, AREA_KM2."""
    named = _units_named(field_name, unit.kind)
    if named and all(found.size != unit.size for found in named):
        warn("unit_mismatch", f"字段名「{field_name}」说的是{named[0].label}，算出的数值却是{unit.label}。请核对单位。")
