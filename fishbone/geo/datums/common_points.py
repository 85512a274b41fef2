"""Reading a table of common points as people keep it: a name, and each point's coordinates in two systems."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.crs_names import DATUMS
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.points.columns import read_coordinates
from fishbone.geo.zones import readings
from fishbone.survey.helmert import fit_four, misfit

MAX_POINTS = 10_000
_OLD = r"原|源|旧|转换前|source|src|from|old"
_NEW = r"新|目标|转换后|target|tgt|dst|dest|new|(?<![a-z])to"
_DATUM_WORDS = {"CGCS2000": "cgcs|2000", "西安80": "xian|西安|80", "北京54": "beijing|北京|bj|54", "WGS84": "wgs|84"}
_AXES = {
    "east": r"东|横|经度|\b(e|l|east|easting|lon|lng|longitude)\b",
    "north": r"北|纵|纬度|\b(n|b|north|northing|lat|latitude)\b",
    **{letter: rf"\b{letter}\b" for letter in "xyz"},
}
_NOT_COORDINATES = r"差|改正|[δ△]|精度|序号|编号|点号|点名"
_ASK = "请在「求转换参数」的「坐标列」里依次写出 原东坐标、原北坐标、新东坐标、新北坐标 四列。"


@dataclass(frozen=True)
class Side:
    """The points in one system: east and north, or geocentric X, Y and Z."""

    columns: tuple[str, ...]
    points: np.ndarray
    heading: str
    is_oriented: bool  # false while it is not known which column runs east

    @property
    def datum(self) -> str:
        return next((datum for datum in DATUMS if re.search(_DATUM_WORDS[datum], self.heading)), "")

    @property
    def kind(self) -> str:
        return "geocentric" if len(self.columns) == 3 else readings(*np.median(self.points, axis=0))[-1].kind

    def swapped(self) -> "Side":
        return replace(self, columns=self.columns[::-1], points=self.points[:, ::-1])


@dataclass(frozen=True)
class CommonPoints:
    names: list[str]
    source: Side
    target: Side

    @property
    def tells_direction(self) -> bool:
        """Whether the headings say which system is which, if only as X1 and X2."""
        left, right = self.source.heading, self.target.heading
        is_numbered = re.search("[xyen]_?1", left) and re.search("[xyen]_?2", right)
        return bool(is_numbered or self.source.datum != self.target.datum or re.search(f"{_OLD}|{_NEW}", left + right))

    def reversed(self) -> "CommonPoints":
        return CommonPoints(self.names, self.target, self.source)

    def __str__(self) -> str:
        order = "地心 X、Y、Z" if self.source.kind == "geocentric" else "先东后北"
        old, new = ("」「".join(side.columns) for side in (self.source, self.target))
        return f"以「{old}」为原坐标，「{new}」为新坐标（{order}）。"


def read_common_points(table: Features, fields: Sequence[str] = (), exclude: Sequence[str] = ()) -> CommonPoints:
    if len(table) > MAX_POINTS:
        raise FishBoneError("too_large", f"「{table.name}」超过了 {MAX_POINTS} 行，不像公共点表。请只留公共点。")
    numbers = {field.name: read_coordinates(table, field) for field in table.fields}
    numbers = {name: values for name, values in numbers.items() if np.isfinite(values).any() or name in fields}
    headings = _headings(table, numbers)
    if fields and (len(fields) not in (4, 6) or len(set(fields)) < len(fields)):
        raise FishBoneError(
            "bad_argument", f"「坐标列」应是不同的 4 列（地心坐标是 6 列），收到 {listing(fields)}。{_ASK}"
        )
    groups = [fields[: len(fields) // 2], fields[len(fields) // 2 :]] if fields else _find(table, headings, numbers)
    names = _names(table, [*groups[0], *groups[1]])
    if unknown := [name for name in exclude if name not in names]:
        raise FishBoneError("not_found", f"公共点里没有 {listing(unknown)}。现有的是 {listing(names)}。")
    present = np.isfinite([numbers[name] for group in groups for name in group])
    wanted = ~np.isin(names, list(exclude))
    if (partial := wanted & present.any(axis=0) & ~present.all(axis=0)).any():
        warn("no_coordinates", f"{listing(np.array(names)[partial])} 的坐标不全或读不出，没有用作公共点。")
    if (used := wanted & present.all(axis=0)).sum() < 2:
        raise FishBoneError("bad_argument", f"「{table.name}」只有 {used.sum()} 个可用的公共点，至少要 2 个。请补充。")
    sides = [
        _side(group, np.column_stack([numbers[name][used] for name in group]), headings, bool(fields))
        for group in groups
    ]
    points = CommonPoints(np.array(names)[used].tolist(), *_oriented(*sides))
    is_backwards = re.search(_NEW, points.source.heading) or re.search(_OLD, points.target.heading)
    return points.reversed() if is_backwards and not fields else points


def _headings(table: Features, numbers: dict[str, np.ndarray]) -> dict[str, str]:
    """Each column's name in lower case, with the first row where that is a second line of headings."""
    headings = {}
    for field in table.fields:
        if field.name in numbers:
            below = "" if not len(table) or np.isfinite(numbers[field.name][0]) else table.table[field.name].iloc[0]
            text = f"{field.name} {field.alias} {below if isinstance(below, str) else ''}"
            headings[field.name] = unicodedata.normalize("NFKC", text).casefold()
    return headings


def _axis(heading: str) -> str:
    heading = re.sub(r"[^\s_a-z]*坐标系", " ", heading)  # 东莞独立坐标系 says nothing of east
    bare = re.sub("|".join([_OLD, _NEW, *_DATUM_WORDS.values(), r"[\d_]"]), " ", heading)
    return next((axis for axis, pattern in _AXES.items() if re.search(pattern, bare, re.ASCII)), "")


def _find(table: Features, headings: dict[str, str], numbers: dict[str, np.ndarray]) -> list[Sequence[str]]:
    """The columns of the left system and of the right one: by their names, or else by their size."""
    names = [name for name in numbers if not re.search(_NOT_COORDINATES, headings[name])]
    axes = {name: _axis(headings[name]) for name in names}
    large = [name for name in names if np.nanmedian(np.abs(numbers[name])) > 1e5]
    x, y, z = ([name for name in names if axes[name] == letter] for letter in "xyz")
    if len(x) == len(y) == len(z) == 2 and set(z) <= set(large):
        return list(zip(x, y, z, strict=True))
    flat = [name for name in names if axes[name] not in ("", "z")]
    flat = flat if len(flat) == 4 else large
    if len(flat) != 4:
        raise FishBoneError(
            "ambiguous",
            f"看不出「{table.name}」的哪四列是新旧坐标（现有字段：{listing(f.name for f in table.fields)}）。{_ASK}",
        )
    is_interleaved = axes[flat[0]] and axes[flat[0]] == axes[flat[1]]  # X1, X2, Y1, Y2
    return [flat[::2], flat[1::2]] if is_interleaved else [flat[:2], flat[2:]]


def _names(table: Features, coordinates: Sequence[str]) -> list[str]:
    def rank(field: Field) -> int:
        return 2 if re.search("点名|点号|名称|name", field.name, re.IGNORECASE) else field.type == "TEXT"

    others = [field for field in table.fields if field.name not in coordinates]
    field = max(others, key=rank, default=None)
    if field is None or not (rank(field) or re.search("号|id", field.name, re.IGNORECASE)):
        return [f"第{row}行" for row in table.table.index]
    cells = table.table[field.name].astype("string").fillna("").str.strip()
    return [cell or f"第{row}行" for row, cell in cells.items()]


def _side(columns: Sequence[str], points: np.ndarray, headings: dict[str, str], is_chosen: bool) -> Side:
    side = Side(tuple(columns), points, " ".join(headings[name] for name in columns), True)
    if side.kind == "geocentric":
        return side
    axis = "east" if is_chosen else _axis(headings[columns[0]])
    if side.kind == "local":
        return side.swapped() if axis == "north" else replace(side, is_oriented=axis == "east")
    is_swapped = readings(*np.median(points, axis=0))[-1].swapped
    if axis == ("east" if is_swapped else "north"):
        raise FishBoneError(
            "bad_argument", f"「{columns[0]}」的值（如 {points[0, 0]:.10g}）与它的方向不符，东、北像是写反了。{_ASK}"
        )
    return side.swapped() if is_swapped else side


def _oriented(one: Side, other: Side) -> tuple[Side, Side]:
    """X may run north or east in a local system. Read the wrong way, the points are a mirror image of the others."""
    if one.is_oriented and other.is_oriented:
        return one, other
    if one.is_oriented or other.is_oriented:
        ways = [(one, other), (one, other.swapped()) if one.is_oriented else (one.swapped(), other)]
        misfits = [misfit(fit_four, a.points, b.points) for a, b in ways]
        if max(misfits) > 100 * min(misfits) + 1:
            return ways[int(np.argmin(misfits))]
    vague = "」「".join((other if one.is_oriented else one).columns)
    raise FishBoneError("ambiguous", f"看不出「{vague}」哪个朝北（测量上 X 朝北，CAD 里 X 朝东）。{_ASK}")
