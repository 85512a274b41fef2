"""The order in which parcels are numbered, and the patterns that numbers are written in."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fishbone.errors import FishBoneError, excerpt, listing

_PLACEHOLDER = re.compile(r"[{｛\[【!]([^{}｛｝\[\]【】!]*)[}｝\]】!]")
# In braces: a counter that is as wide as its sample, {001} or {###}; or one with its width, {n:03d} or {序号:3}.
_SAMPLE = re.compile(r"(?:\w+[:：])?(0+[01]|0\d\d+|#+|N{2,}|X{2,})", re.IGNORECASE)
_COUNTER = re.compile(r"(?:n|i|no|num|number|seq|index|序号|编号|顺序号|流水号|号)?[:：]?(?:0>)?(\d?\d?)d?", re.I)
# Outside braces, in order of certainty: %03d, ###, NNN, 序号, and a sample number at the end.
_BARE_COUNTERS = (
    (r"%0?(\d?)d", r"{n:\1}"),
    (r"(#{2,}|N{3,}|(?<=[-_])[Xx]{3,}$)", r"{\1}"),
    (r"(\d?)位?(?:序号|顺序号|流水号)", r"{n:\1}"),
    (r"(0+1|0{2,}|(?<!\d)0+\d\d?|(?<!\d)1|#$)(?=[^\d\-_{}]*$)", r"{\1}"),
)
_ANY_GROUP = r"(?:[Xx×某]{2,}|某)[区县村镇乡组]?|[区县村镇乡组]名称?|^(?:行政|分)?[区县村镇乡组](?=[-_—])"


def reading_order(left: np.ndarray, top: np.ndarray, groups: np.ndarray, tolerance: float) -> np.ndarray:
    """Each one's place in its group, from 0: top to bottom, and left to right within a row.

    A row takes all whose top is within `tolerance` of its first. Full ties keep their order.
    """
    order = np.lexsort((-top, groups))
    rows, row, row_group, row_top = [], 0, None, 0.0
    for group, height in zip(groups[order].tolist(), top[order].tolist(), strict=True):
        if group != row_group or row_top - height > tolerance:
            row, row_group, row_top = row + 1, group, height
        rows.append(row)
    order = order[np.lexsort((left[order], np.array(rows)))]
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return places


@dataclass(frozen=True)
class Counter:
    width: int


@dataclass(frozen=True)
class Value:
    """The value of a field; with no name, that of the group."""

    field: str = ""


Part = str | Counter | Value


def parse_pattern(pattern: str, fields: Sequence[str], by: Sequence[str], labels: Collection[str]) -> list[Part]:
    """Reads a template, {区}-{n:03}, or a sample, 玄武区-001. `labels` are the values of the fields `by`."""
    known = {name.casefold(): name for name in fields}
    text = pattern if _PLACEHOLDER.search(pattern) else _with_group_marked(pattern, by, labels)
    parts = _parts(text, known, bool(labels))
    for bare, braced in _BARE_COUNTERS:
        for place in reversed(range(len(parts))):
            part = parts[place]
            if isinstance(part, str) and not any(isinstance(one, Counter) for one in parts):
                parts[place : place + 1] = _parts(re.sub(bare, braced, part, count=1), {}, False)
    counters = [part for part in parts if isinstance(part, Counter)]
    if len(counters) == 2 and labels and Counter(0) in counters:  # {}-{:03d}
        parts[parts.index(Counter(0))] = Value()
    elif (
        len(counters) > 1
        or parts.count(Value()) > 1
        or re.search("[{}]", "".join(p for p in parts if isinstance(p, str)))
    ):
        raise _refusal(pattern, "看不出哪一段是序号、哪一段是分组", fields)
    return parts if counters else [*parts, Counter(0)]


def _parts(text: str, known: dict[str, str], has_groups: bool) -> list[Part]:
    parts: list[Part] = []
    for place, piece in enumerate(_PLACEHOLDER.split(text)):
        if place % 2 == 0:
            parts.append(piece)
        elif match := _SAMPLE.fullmatch(piece.strip()):
            parts.append(Counter(len(match[1])))
        elif match := _COUNTER.fullmatch(piece.strip()):
            parts.append(Counter(int(match[1] or 0)))
        elif piece.strip().casefold() in known:
            parts.append(Value(known[piece.strip().casefold()]))
        elif has_groups:
            parts.append(Value())
        else:
            raise _refusal(text, f"里的「{excerpt(piece)}」不是字段，也没有给分组", list(known.values()))
    return parts


def _with_group_marked(sample: str, by: Sequence[str], labels: Collection[str]) -> str:
    for word in sorted(labels, key=lambda word: (-len(word), word)):
        if word in sample[:-1]:
            # A short code is not looked for inside a longer one.
            before = r"(?<!\d)" if word[0].isdigit() else r"(?<![A-Za-z])"
            after = r"(?!\d)" if word.isdigit() and len(word) < 4 else r"(?![A-Za-z])" if word.isascii() else ""
            if found := re.search(f"{before}{re.escape(word)}{after}(?=.)", sample):
                return sample[: found.start()] + "{分组}" + sample[found.end() :]
    stand_ins = "|".join([_ANY_GROUP, *(rf"(?<!\w){re.escape(name)}(?![A-Za-z])" for name in by)])
    return re.sub(f"(?:{stand_ins})(?=.*[^Xx])", "{分组}", sample, count=1) if labels else sample


def _refusal(pattern: str, problem: str, fields: Sequence[str]) -> FishBoneError:
    return FishBoneError(
        "bad_argument",
        f"编号格式「{excerpt(pattern)}」{problem}。请写一个样子，如 DK001，或写成 {{字段}}-{{序号:3}}；"
        f"可用的字段：{listing(fields) or '无'}。",
    )
