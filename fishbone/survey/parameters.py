"""Transformation parameters as text: what people type, and what a fit hands on."""

import re
import unicodedata
from dataclasses import astuple, dataclass

from fishbone.errors import FishBoneError, excerpt
from fishbone.survey.helmert import SECOND, Four, Seven

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?"
_SECONDS_IN = {"秒": 1, "′′": 1, "sec": 1, "度": 3600, "°": 3600, "deg": 3600, "弧度": 1 / SECOND, "rad": 1 / SECOND}
_VALUE = re.compile(rf"([^\d\s,;、:=+.-]*)[\s:=]*({_NUMBER})(?: ?(ppm|{'|'.join(_SECONDS_IN)}|米|m(?![\w=:]| *[=:])))?")
_CONVENTIONS = {
    "east_first": r"east[_ ]?first|东在前",
    "north_first": r"north[_ ]?first|北在前",
    "coordinate_frame": r"coordinate[_ ]?frame|坐标框架(旋转)?",
    "position_vector": r"position[_ ]?vector|位置矢量",
}
_NAMES = {
    **{f"d{axis}": rf"[dtδ△]?{axis}|{axis}平移|平移{axis}" for axis in "xyz"},
    **{f"r{axis}": rf"[rwεω]{axis}|{axis}旋转|旋转{axis}" for axis in "xyz"},
    "de": r"[dδ△]e|east|东平移",
    "dn": r"[dδ△]n|north|北平移",
    "rotation": r"rotation|theta|angle|[rtaθα]|旋转角?度?",
    "scale": r"scale|ppm|d?[skm]|尺度(因子|比)?|比例(因子)?|缩放",
}
_FOUR, _SEVEN = ("dx", "dy", "rotation", "scale"), ("dx", "dy", "dz", "rx", "ry", "rz", "scale")
_FORMS = "四参数依次是两个平移（米）、旋转（秒）、尺度；七参数依次是三个平移（米）、三个旋转（秒）、尺度（ppm）"
Values = dict[str, tuple[float, str]]  # name → number and unit


@dataclass(frozen=True)
class Parameters:
    model: Four | Seven
    # West, south, east and north of the common points: in the source plane for four, in degrees for seven.
    area: tuple[float, ...] = ()
    source: str = ""  # the datums, if known
    target: str = ""

    def __str__(self) -> str:
        """Text that `parse_parameters` reads back, with digits enough for 0.1 mm on a prefixed easting."""
        if isinstance(self.model, Four):
            form = "dE={:.5f} dN={:.5f} rotation={:.8f}秒 scale={:.8f}ppm east_first"
        else:
            form = "dx={:.5f} dy={:.5f} dz={:.5f} rx={:.8f}秒 ry={:.8f}秒 rz={:.8f}秒 scale={:.8f}ppm coordinate_frame"
        notes = {"area": "/".join(f"{side:.11g}" for side in self.area), "from": self.source, "to": self.target}
        return " ".join([form.format(*astuple(self.model)), *(f"{key}={note}" for key, note in notes.items() if note)])


def parse_parameters(text: str) -> Parameters:
    """Four or seven numbers, in order or by name. The direction of a rotation is never assumed."""
    words = re.sub(r"[\"'\[\]{}]", "", unicodedata.normalize("NFKC", text).replace("−", "-"))
    noted = r"\b(area|from|to)=(\S+)"
    notes, words = dict(re.findall(noted, words)), re.sub(noted, "", words).casefold()
    said = {name for name, pattern in _CONVENTIONS.items() if re.search(pattern, words)}
    words = re.sub("|".join([*_CONVENTIONS.values(), "[四七47]参数|布尔莎|convention"]), " ", words)
    found = _VALUE.findall(words)
    if stray := re.sub(r"[\s,;、:=()。]", "", _VALUE.sub("", words)):
        raise _refusal(f"里的「{excerpt(stray)}」读不懂")
    if len(found) not in (4, 7):
        raise _refusal(f"应有 4 个或 7 个数，「{excerpt(text)}」里有 {len(found)} 个")
    if "area" in notes and not re.fullmatch("/".join([_NUMBER] * 4), notes["area"]):
        raise _refusal(f"里的 area={excerpt(notes['area'])} 应是 西/南/东/北 四个数")
    values = _named(found)
    area = tuple(map(float, notes["area"].split("/"))) if "area" in notes else ()
    model = _four(values, said) if len(found) == 4 else _seven(values, said)
    return Parameters(model, area, notes.get("from", ""), notes.get("to", ""))


def _refusal(problem: str) -> FishBoneError:
    return FishBoneError("bad_argument", f"「转换参数」{problem}。请改正后重试：{_FORMS}。")


def _named(found: list[tuple[str, str, str]]) -> Values:
    order = _FOUR if len(found) == 4 else _SEVEN
    values = {}
    for usual, (word, number, unit) in zip(order, found, strict=True):
        name = next((name for name, pattern in _NAMES.items() if re.fullmatch(pattern, word)), word or usual)
        units = ("ppm",) if name == "scale" else _SECONDS_IN if name.startswith("r") else ("米", "m")
        if unit and unit not in units:
            raise _refusal(f"里的 {number}{unit} 在 {name} 的位置上，单位不对")
        values[name] = float(number), "ppm" if word == "ppm" else unit
    if set(values) not in (set(order), {"de", "dn", *order[2:]} if order is _FOUR else None):
        raise _refusal(f"的名称应是 {'、'.join(order)}，收到的是 {excerpt('、'.join(values))}")
    return values


def _seconds(number: float, unit: str) -> float:
    if not unit and 0 < abs(number) < 0.001:
        raise FishBoneError("ambiguous", f"旋转角 {number:g} 很小，可能是弧度。请在数后写明单位：秒、度 或 弧度。")
    return number * _SECONDS_IN.get(unit, 1)


def _ppm(number: float, unit: str, *, usually_factor: bool) -> float:
    if unit:
        return number
    if usually_factor and abs(number - 1) < 0.01:
        return (number - 1) * 1e6
    if not usually_factor and not 0 < abs(number) < 0.001 and abs(number - 1) >= 0.001:
        return number
    raise FishBoneError("ambiguous", f"尺度 {number:.10g} 的单位不明。请写成百万分之几，如比例 1.000004 写成 4ppm。")


def _four(values: Values, said: set[str]) -> Four:
    rotation, by_compass = _seconds(*values["rotation"]), "de" in values
    if said not in ({"east_first"}, {"north_first"}) and (rotation or not by_compass):
        raise FishBoneError(
            "ambiguous",
            "四参数有两种写法，平移的次序和旋转的方向相反，用错会差几十米以上。请向参数的提供方核实，在参数后加上 "
            "北在前（X 朝北，顺时针为正，测量软件多用）或 东在前（X 朝东，逆时针为正）；也可以改填公共点表。",
        )
    is_turned = "north_first" in said
    east, north = ("de", "dn") if by_compass else ("dy", "dx") if is_turned else ("dx", "dy")
    ppm = _ppm(*values["scale"], usually_factor=True)
    return Four(values[east][0], values[north][0], -rotation if is_turned else rotation, ppm)


def _seven(values: Values, said: set[str]) -> Seven:
    sign = -1 if "position_vector" in said else 1
    rx, ry, rz = (sign * _seconds(*values[name]) for name in _SEVEN[3:6])
    if said not in ({"coordinate_frame"}, {"position_vector"}) and (rx or ry or rz):
        raise FishBoneError(
            "ambiguous",
            "七参数的旋转有两种约定，符号相反，用错可差上百米。请向参数的提供方核实，在参数后加上 "
            "坐标框架（coordinate_frame，国内的布尔莎模型多用）或 位置矢量（position_vector）；也可以改填公共点表。",
        )
    ppm = _ppm(*values["scale"], usually_factor=False)
    return Seven(values["dx"][0], values["dy"][0], values["dz"][0], rx, ry, rz, ppm)
