"""Numbers with their units, in digits or in Chinese."""

import re
from collections.abc import Iterator
from contextlib import suppress

from fishbone.agent.sentence.mentions import Mention
from fishbone.errors import FishBoneError
from fishbone.geo.units import Kind, Unit, find_unit, parse_distance

AREA_UNITS = r"万?平方(?:千米|公里|米)?|万?平米|万?公顷|万?亩|㎡|km2|m2|hm2|ha(?![a-z])"
LENGTH_UNITS = r"千米|公里|厘米|毫米|英里|英尺|海里|米|(?:kilomet(?:er|re)s?|met(?:er|re)s?|km|cm|feet|m)(?![a-z])"
COUNTERS = "个条所块名家座行项宗处张份种步栋幢口眼根"
_UNITS = (
    rf"{AREA_UNITS}|平(?![差均滑面移])|{LENGTH_UNITS}|分钟|min|个?小时|个?像素|px|dpi"
    rf"|[度°%级档类段位倍人户元年层号{COUNTERS}]"
)
_DIGITS = r"(?<![\da-z_.])(?:(?<![\d米度%])-)?(?:\d{1,3}(?:,000)+|\d{1,15})(?:\.\d{1,15})?(?:[百千]?万|百|千(?!米))?"
_SPOKEN = "[一二两三四五六七八九十][零一二两三四五六七八九十百千万]{0,12}(?:点[零一二三四五六七八九]{1,6})?|半"
_SPOKEN += "|(?<=[过上破满])[百千万](?![分米])|[百千万](?=[人户亩]以[上下])"
_NUMBER = re.compile(
    rf"(?P<percent>百分之)?(?:(?P<digits>{_DIGITS})|(?P<spoken>{_SPOKEN}))"
    rf"(?:多(?![了少部边大长]))? ?(?P<unit>{_UNITS})?"
)
_BEFORE_NUMERAL = re.compile("([大小高低多少等]于|[超不]过|不[到足满]|至[少多]|前|[为成是到乘除]以?|[宽号径])$")


def numbers(text: str) -> Iterator[Mention]:
    for match in re.finditer("[一三]刻钟", text):
        minutes = 15 if match[0][0] == "一" else 45
        yield Mention(*match.span(), "number", f"{minutes}分钟", number=minutes, unit="分钟")
    for match in _NUMBER.finditer(text):
        word, unit = match["digits"] or match["spoken"], "%" if match["percent"] else match["unit"] or ""
        before, after = text[max(0, match.start() - 4) : match.start()], text[match.end() :]
        is_compared = bool(_BEFORE_NUMERAL.search(before)) or after.startswith(("以上", "以下", "以内"))
        is_numeral = (
            len(word) > 1
            or word in "百千万"
            or before.endswith("前")
            or (is_compared and not re.match("[^的就]", after[:1].strip(",。")))
        )
        if match["spoken"] and not unit and not is_numeral:
            continue
        with suppress(FishBoneError):
            number = parse_distance("一" * (word in "百千万") + word)
            unit = {"㎡": "平方米", "°": "度", "min": "分钟", "个小时": "小时", "个像素": "像素"}.get(unit, unit)
            is_article = bool(match["spoken"]) and number < 10 and unit in (*COUNTERS, *"类级段层")
            end = match.end() - match[0].endswith(" ")
            yield Mention(match.start(), end, "number", written(number) + unit, None, (), number, unit, is_article)


def written(number: float) -> str:
    return f"{number:.6f}".rstrip("0").rstrip(".") if abs(number) >= 1000 else f"{number:.10g}"


def unit_of(word: str, kind: Kind) -> Unit | None:
    with suppress(FishBoneError):
        return find_unit(word, kind)
    return None
