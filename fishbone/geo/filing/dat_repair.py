"""Mending the lines of a CASS point file. No line with anything on it is dropped."""

from collections import Counter
from dataclasses import dataclass

from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.filing.dat import Line
from fishbone.geo.zones import readings


@dataclass(frozen=True)
class Repair:
    line: int
    before: str
    after: str
    change: str


def quoted(lines: list[Line]) -> str:
    return listing(f"第 {line.number} 行（{excerpt(line.text.strip(), 48)}）" for line in lines)


def repair(name: str, lines: list[Line], layout: str, swap: bool) -> tuple[list[str], list[Repair]]:
    """The lines in this layout, and each that differs from what it was."""
    _check_is_clear(name, lines, layout)
    if unreadable := [line for line in lines if not line.point and not line.is_blank]:
        warn(
            "unreadable_rows",
            f"「{name}」有 {len(unreadable)} 行读不懂，已原样保留，请手工改正：{quoted(unreadable)}。",
        )
    turned = _to_swap(name, lines, swap)
    texts, repairs = [], []
    for line in lines:
        if line.is_blank:
            repairs.append(Repair(line.number, line.text, "", "删去空行"))
            continue
        text, point = line.text, line.point
        if point:
            changes = [_move(line.layout, layout)] if line.layout != layout else []
            if line.number in turned:
                point = point._replace(east=point.north, north=point.east)
                changes.append("对调东、北坐标")
            text = point.line(layout)
            if text != line.text:
                repairs.append(Repair(line.number, line.text, text, "，".join(changes) or "整理分隔符"))
        texts.append(text)
    return texts, repairs


def _move(old: str, new: str) -> str:
    if "C" in (old, new):
        return "补上空编码" if old == "C" else "去掉空编码"
    return "编码移到第二列" if new == "A" else "编码移到最后"


def _check_is_clear(name: str, lines: list[Line], layout: str) -> None:
    if unclear := [line for line in lines if line.other]:
        raise FishBoneError(
            "ambiguous",
            f"「{name}」有 {len(unclear)} 行都是较小的数，编码可能在第二列，也可能在最后：{quoted(unclear)}。"
            "请问是哪一种？在第二列，请把「原来的排法」（current）设为 A；在最后则设为 B。",
        )
    if layout == "C" and (coded := [line for line in lines if line.point and line.point.code]):
        raise FishBoneError("bad_argument", f"排法 C 没有编码列，会丢掉这些行的编码：{quoted(coded)}。请改用 A 或 B。")


def _to_swap(name: str, lines: list[Line], swap: bool) -> set[int]:
    """The numbers of the lines to swap. Those that are plainly the right way round never are."""
    looks = [(line, readings(*line.point.place)[-1]) for line in lines if line.point]
    national = [(line, look) for line, look in looks if look.kind == "gauss"]
    if len(national) * 2 < len(looks):
        return {line.number for line, _ in looks if swap}
    zone = Counter(look.zone for _, look in national).most_common(1)[0][0]
    if strays := [line for line, look in looks if look.kind != "gauss" or look.zone != zone]:
        warn("stray_points", f"「{name}」的这些点不在我国范围内，或与其余的点不在同一带，请核对：{quoted(strays)}。")
    swapped = [line for line, look in national if look.swapped]
    if swapped and not swap:
        warn(
            "axes_swapped",
            f"「{name}」有 {len(swapped)} 行像是北坐标在前，而 CASS 要求东坐标在前：{quoted(swapped)}。"
            "没有对调；确需对调，请打开「对调东、北坐标」（swap）重做。",
        )
    return {line.number for line in swapped if swap}
