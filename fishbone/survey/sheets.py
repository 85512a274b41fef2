"""Map sheets after GB/T 13989-2012. Edges are exact fractions of a degree, and a sheet owns its south and west ones."""

import math
import re
import unicodedata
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

    squeezed = re.sub(r"[\s-]", "", unicodedata.normalize("NFKC", text)).upper()
    if not (match := re.fullmatch(r"([A-Z])([0-9]{2})(?:([A-Z])([0-9]+))?", squeezed)):
        is_old = re.match(r"[A-Z]-\d\d-[\dA-D(（]", text.upper())
        raise malformed("像是旧式编号，这里只认 GB/T 13989 的现行编号" if is_old else "不合编号的格式")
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


def dms(angle: Fraction) -> str:
    """A positive angle as 114°33′45″, to a thousandth of a second."""
    minutes, thousandths = divmod(round(angle * 3_600_000), 60_000)
    return f"{minutes // 60}°{minutes % 60:02}′{'0' * (thousandths < 10_000)}{thousandths / 1000:g}″"
