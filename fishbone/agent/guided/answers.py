"""The results of a task in words, and whether those words answer its question."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from fishbone.agent.ledger import Entry
from fishbone.agent.sentence import Sentence
from fishbone.agent.sentence.numbers import AREA_UNITS, unit_of
from fishbone.agent.sentence.questions import HOW_MANY, WHICH
from fishbone.errors import excerpt
from fishbone.geo.cells import STORED_MEASURES

_SPOKEN_ROWS, _SPOKEN_NAMES = 10, 30
_TOTALLING = ("summarize", "summarize_within", "zonal_statistics")
_LISTED_ROWS = 50  # a table this long may have been cut
_BOOKKEEPING = ("objectid", "fid", "target_fid", *STORED_MEASURES)
_NAME = re.compile("(?i)name|mc|名称|[点路村]名")
_HOW_LARGE = re.compile(f"(?:多少|几|报)(?P<unit>{AREA_UNITS}|公里|千米)|多大(?!范围)")


def in_words(entry: Entry, sentence: Sentence) -> str:
    """The message and the warnings; then a short table, or the names in a longer one."""
    result = entry.result
    # A table with headings of its own, or of an edit, describes the work, which the message has done already.
    is_finding = entry.tool and not entry.tool.headings
    rows = (result.get("rows") or []) if is_finding else []
    if entry.call.tool == "summarize" and not entry.call.args.get("by"):
        rows = []  # the message has the totals
    name = next((name for row in rows[:1] for name in row if _NAME.fullmatch(name)), None)
    lines = []
    if len(rows) <= (3 if entry.effect in ("edit", "map") else _SPOKEN_ROWS):
        lines = [_line(row, entry.call.args.get("fields") or ()) for row in rows]
    elif name and entry.effect == "read" and len(rows) <= _SPOKEN_NAMES and not re.search("[每各]", sentence.text):
        lines = ["、".join(excerpt(row[name]) for row in rows)]
    table = "".join(f"\n{line}" for line in lines) + "\n" * bool(lines)
    return result["message"] + "".join(warning["message"] for warning in result["warnings"]) + table


def _line(row: Mapping[str, Any], asked_for: Sequence[str]) -> str:
    cells = {name: cell for name, cell in row.items() if cell is not None}
    own = {name: cell for name, cell in cells.items() if name.lower() not in _BOOKKEEPING or name in asked_for}
    return "，".join(f"{name} {_cell(cell)}" for name, cell in (own or cells).items())


def _cell(cell: object) -> str:
    """A computed figure is rounded. One that somebody typed, such as a longitude, keeps its digits."""
    if not isinstance(cell, float):
        return excerpt(cell)
    return f"{cell if round(cell, 8 if abs(cell) < 1000 else 3) == cell or abs(cell) < 1 else round(cell, 2):.12g}"


def asks_which(sentence: Sentence) -> re.Match[str] | None:
    return re.search(WHICH, sentence.plain)


def extreme(sentence: Sentence, last: Entry) -> str:
    """The rows at the top or the bottom of a table of totals, for 哪个区最多."""
    rows, end = last.result["rows"], re.search("最([多少大小高低长短宽窄])", sentence.plain)
    if not (end and asks_which(sentence) and last.call.tool in _TOTALLING and 1 < len(rows) < _LISTED_ROWS):
        return ""
    counts = [name for name in rows[0] if name.lower().endswith("count")]
    amounts = [name for name in rows[0] if re.match("(SUM|MEAN|MAX|MIN)(_|$)", name)]
    is_counted = end[1] in "多少" and not last.call.args.get("statistics") and not last.call.args.get("unit")
    for column in (counts + amounts if is_counted else amounts[::-1] + counts)[:1]:
        values = [row[column] for row in rows if row[column] is not None]
        best = (min if end[1] in "少小低短窄" else max)(values, default=None)
        found = "；".join(_line(row, ()) for row in rows if row[column] == best)
        return f"按 {column} 比较，{end[0]}的是：{found}。"
    return ""


def unanswered(sentence: Sentence, done: Sequence[Entry], answer: str) -> str:
    """The words of a question to which the results give no name, or no figure in the unit asked for."""
    last = done[-1].result
    if (
        (which := asks_which(sentence))
        and any(one.get("geometry") != "raster" for one in last["outputs"])
        and not last["rows"]
        and not re.search(HOW_MANY, sentence.plain)
    ):
        return which[0]
    is_sorted = any(one.call.args.get("sort") for one in done)
    is_open = which and re.search("最(?![近后好])", sentence.plain) and len(last["rows"]) > 1
    if which and is_open and not is_sorted and not extreme(sentence, done[-1]):
        return which[0]
    end = re.search("最[多少大小高低长短宽窄]", sentence.plain)
    is_ranked = is_sorted or re.search(":m(ax|in)", str(done[-1].call.args)) or extreme(sentence, done[-1])
    if end and last["tool"].startswith("summarize") and not is_ranked:
        return end[0]  # a total is not the largest
    size = _HOW_LARGE.search(sentence.plain)
    if size and size["unit"]:
        unit = unit_of(size["unit"], "area") or unit_of(size["unit"], "length")
        return size[0] if unit and unit.label not in answer + str(last["rows"][:1]) else ""
    is_bare_count = last["tool"] == "summarize" and not re.search("SUM_|MEAN_|MAX_|MIN_", str(last["rows"][:1]))
    return size[0] if size and is_bare_count else ""
