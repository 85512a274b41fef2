"""Map sheets after GB/T 13989-2012. Edges are exact fractions of a degree, and a sheet owns its south and west ones."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from fishbone.errors import FishBoneError, excerpt

MILLION = 1_000_000
# The scale's denominator → its letter, and how many of its sheets lie along each side of a 1:1,000,000 sheet.
SCALES = {
    MILLION: ("", 1),
    500_000: ("B", 2),
    250_000: ("C", 4),
    100_000: ("D", 12),
    50_000: ("E", 24),
    25_000: ("F", 48),
    10_000: ("G", 96),
    5000: ("H", 192),
    2000: ("I", 576),
    1000: ("J", 1152),
    500: ("K", 2304),
}
NORTH_LIMIT, EAST_LIMIT = 60, 180  # further north, sheets are joined in pairs
# Old numbers cut a sheet in steps, in rows from the north-west: scale → how a part is written → its scale.
_OLD_STEPS = {
    MILLION: {"[A-D]": 500_000, "[0-9]+": 100_000},
    100_000: {"[A-D]": 50_000, r"\([0-9]+\)": 10_000},
    50_000: {"[0-9]": 25_000},
    10_000: {"[A-D]": 5000},
}


def scale_label(scale: int) -> str:
    return f"1:{scale / 10_000:g}万" if scale >= 10_000 else f"1:{scale}"


def sheet_size(scale: int) -> tuple[Fraction, Fraction]:
    """Degrees of longitude and of latitude."""
    return Fraction(6, SCALES[scale][1]), Fraction(4, SCALES[scale][1])


def _digits(scale: int) -> int:
    return 4 if scale <= 1000 else 3


@dataclass(frozen=True)
class Sheet:
    scale: int
    across: int  # whole sheets east of Greenwich
    up: int  # whole sheets north of the equator

    @classmethod
    def at(cls, lon: Fraction, lat: Fraction, scale: int) -> "Sheet":
        width, height = sheet_size(scale)
        return cls(scale, lon // width, lat // height)

    @property
    def number(self) -> str:
        (letter, side), digits = SCALES[self.scale], _digits(self.scale)
        million = f"{chr(ord('A') + self.up // side)}{self.across // side + 31}"
        row, column = side - self.up % side, self.across % side + 1
        return f"{million}{letter}{row:0{digits}}{column:0{digits}}" if letter else million

    @property
    def bounds(self) -> tuple[Fraction, Fraction, Fraction, Fraction]:
        width, height = sheet_size(self.scale)
        return self.across * width, self.up * height, (self.across + 1) * width, (self.up + 1) * height

    def area(self, semi_major: float, semi_minor: float) -> float:
        """理论面积 in square metres. This is the closed form of the integral that the standard expands as a series."""
        west, south, east, north = map(math.radians, self.bounds)
        e = math.sqrt(1 - (semi_minor / semi_major) ** 2)
        low, high = (sine / (1 - (e * sine) ** 2) + math.atanh(e * sine) / e for sine in map(math.sin, (south, north)))
        return round(semi_minor**2 * (east - west) * (high - low) / 2, 2)


def parse_sheet(text: str) -> Sheet:
    def malformed(problem: str) -> FishBoneError:
        return FishBoneError("bad_argument", f"图幅号「{excerpt(text)}」{problem}。请核对；写法如 J50、J50G015010。")

    if old := _old_style(text):
        return _subdivided(parse_sheet(old[1]), old[2], malformed)
    squeezed = re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", text)).upper()
    if not (match := re.fullmatch(r"N?([A-Z])([0-9]{2})(?:([A-Z])([0-9]+))?", squeezed)):
        is_square = re.fullmatch(r"[\d.]+-[\d.]+", text.strip())
        raise malformed("像是按图廓西南角公里数编的矩形分幅，不是经纬度分幅" if is_square else "不合编号的格式")
    up, across, letter, digits = ord(match[1]) - ord("A"), int(match[2]) - 31, match[3] or "", match[4]
    if up >= NORTH_LIMIT // 4 or not 0 <= across < EAST_LIMIT // 6:
        raise malformed(f"开头的 {match[1]}{match[2]} 超出范围：字母应是 A 到 O，数字应是 31 到 60")
    scale = next((scale for scale in SCALES if SCALES[scale][0] == letter), None)
    if scale is None:
        raise malformed(f"的比例尺代码 {letter} 不存在，应是 B 到 K")
    if not letter:
        return Sheet(scale, across, up)
    side, width = SCALES[scale][1], _digits(scale)
    if len(digits) != 2 * width:
        raise malformed(f"在 {letter} 之后应有 {2 * width} 位数字，现在是 {len(digits)} 位")
    row, column = int(digits[:width]), int(digits[width:])
    for name, value in (("行号", row), ("列号", column)):
        if not 1 <= value <= side:
            raise malformed(f"的{name} {value} 超出范围，{scale_label(scale)} 应是 1 到 {side}")
    return Sheet(scale, across * side + column - 1, up * side + side - row)


def is_old_style(text: str) -> bool:
    return _old_style(text) is not None


def _old_style(text: str) -> re.Match[str] | None:
    """The 1:1,000,000 sheet and the rest, of a number such as J-50-5-(24). J-50-D-001-005 is a current one."""
    words = re.sub(r"\s", "", unicodedata.normalize("NFKC", text)).upper()
    words = words.translate(str.maketrans("甲乙丙丁—–【】〔〕", "ABCD--[][]"))
    return re.fullmatch(r"([A-Z]-?[0-9]{2})-([A-D]|[0-9\[].{0,20})", words)


def _subdivided(sheet: Sheet, rest: str, malformed: Callable[[str], FishBoneError]) -> Sheet:
    if rest.startswith("["):
        raise malformed("是旧式的 1:20万 或 1:25万 编号，两者写法相同而范围不同，无法换算")
    for part in re.sub(r"-?\(", "-(", rest).split("-"):
        steps = _OLD_STEPS.get(sheet.scale, {})
        scale = next((scale for form, scale in steps.items() if re.fullmatch(form, part)), None)
        if scale is None:
            raise malformed(f"像是旧式编号，但 {scale_label(sheet.scale)} 图幅之下没有「{part}」这种写法")
        side = SCALES[scale][1] // SCALES[sheet.scale][1]
        place = "ABCD".index(part) + 1 if part.isalpha() else int(part.strip("()"))
        if not 1 <= place <= side**2:
            raise malformed(f"是旧式编号，其中的 {part} 超出范围，{scale_label(scale)} 应是 1 到 {side**2}")
        row, column = divmod(place - 1, side)
        sheet = Sheet(scale, sheet.across * side + column, (sheet.up + 1) * side - 1 - row)
    return sheet


def dms(angle: Fraction) -> str:
    """A positive angle as 114°33′45″, to a thousandth of a second."""
    minutes, thousandths = divmod(round(angle * 3_600_000), 60_000)
    return f"{minutes // 60}°{minutes % 60:02}′{'0' * (thousandths < 10_000)}{thousandths / 1000:g}″"
