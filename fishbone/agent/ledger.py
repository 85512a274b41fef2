"""What a turn really did, from the session's results alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fishbone.agent.conversation import Call
from fishbone.errors import FishBoneError
from fishbone.toolkit import Tool
from fishbone.toolkit.declare import ALTERING
from fishbone.toolkit.values import plain
from fishbone.tools import find_tool
from fishbone.tools.gp import catalogue as toolbox

_SUBJECTS = ("layer", "layers", "path", "overlay", "field", "fields")


def tool_of(word: str) -> Tool | None:
    try:
        return find_tool(word)
    except FishBoneError:
        return None


def effect_of(tool: Tool, args: Mapping[str, Any]) -> str:
    """`batch` and `run_gp` have the effect of the tool that they are to run."""
    inner = str(args.get("tool"))
    if tool.name == "batch":
        return (tool_of(inner) or tool).effect
    if tool.name == "run_gp" and (known := toolbox.named(inner, toolbox.table().values())):
        return (
            "delete" if known.name.startswith(("Delete", "Truncate")) else "edit" if known.has("edited") else "create"
        )
    return tool.effect


def alters(tool: Tool, args: Mapping[str, Any]) -> bool:
    return effect_of(tool, args) in ALTERING


@dataclass
class Entry:
    """A call that the session answered."""

    call: Call
    result: dict[str, Any]
    round: int = 0  # which reply asked for it
    is_lookup: bool = False  # it only found what another call needs

    def __post_init__(self) -> None:
        self.tool = tool_of(self.call.tool)
        self.effect = effect_of(self.tool, self.call.args) if self.tool else None
        self.alters = self.effect in ALTERING
        self.ok = bool(self.result["ok"])
        self.is_partial = any(warning["code"] == "partial" for warning in self.result.get("warnings", ()))
        has_written = self.result.get("step") is not None or self.result.get("outputs")
        self.has_changed = self.ok and bool(has_written or self.effect == "map" or self.result.get("tool") == "undo")

    def subjects(self) -> list[str]:
        """What the call wrote, then what it worked on."""
        given = [self.call.args.get(key) for key in ("layer", "layers", "raster", "path")]
        names = [name for value in given for name in (value if isinstance(value, list) else [value])]
        written = [output["path"] for output in self.result.get("outputs") or ()]
        return written + [name for name in names if isinstance(name, str)]

    def line(self) -> dict[str, str]:
        name = self.result["tool"]
        return {"tool": name, "title": self.tool.title if self.tool else name, "message": self.result["message"]}


class Ledger:
    def __init__(self, sentence: str) -> None:
        self._sentence = plain(sentence)
        self.entries: list[Entry] = []

    def succeeded(self) -> list[dict[str, str]]:
        return [entry.line() for entry in self.entries if entry.ok]

    def failed(self) -> list[dict[str, str]]:
        """The failures that no later call put right, and the batches that failed in part."""
        lines: list[dict[str, str]] = []
        for entry in self.entries:
            is_open = not entry.ok and not any(self._puts_right(later, entry) for later in self.entries)
            if (is_open or entry.is_partial) and entry.line() not in lines:
                lines.append(entry.line())
        return lines

    def earlier(self, call: Call) -> Entry | None:
        """The same call, if making it again could only fail, answer the same, or change the data twice."""
        has_changed_since = False
        for entry in reversed(self.entries):
            if entry.ok and entry.result["tool"] == "undo":
                return None
            if (entry.call.tool, entry.call.args) == (call.tool, call.args):
                return entry if not has_changed_since or (entry.has_changed and entry.effect != "map") else None
            has_changed_since |= entry.has_changed
        return None

    def _puts_right(self, later: Entry, failure: Entry) -> bool:
        if not later.ok or later.round <= failure.round:
            return False
        if any(self._are_two_requests(failure.call.args.get(key), later.call.args.get(key)) for key in _SUBJECTS):
            return False
        if later.tool is failure.tool or failure.effect == "read":
            return True
        if failure.tool is None:
            return later.has_changed or not any(entry.has_changed for entry in self.entries)
        # Another tool for the same job: one of the same effect, working on the same data.
        return later.has_changed and later.effect == failure.effect and bool(_data(later.call) & _data(failure.call))

    def _are_two_requests(self, first: object, second: object) -> bool:
        """Whether the person named both, so that the second is no correction of the first."""
        return any(
            one in self._sentence and other in self._sentence.replace(one, "") and one not in other
            for one in _names(first) - _names(second)
            for other in _names(second) - _names(first)
        )


def _names(value: object) -> set[str]:
    """Bare names, without folder, extension or field type."""
    values = value if isinstance(value, list) else [value]
    lasts = [str(item).replace("\\", "/").rpartition("/")[2] for item in values if item]
    return {plain(last.partition(":")[0].partition(".")[0]) for last in lasts} - {""}


def _data(call: Call) -> set[str]:
    return {name for key in ("layer", "layers", "path") for name in _names(call.args.get(key))}
