"""What a call gives back, and the events on the way there."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# Plain JSON with a "type": tool_start, progress, confirm, tool_end, and the agent's text, thinking, done and error.
Event = dict[str, Any]


class Problem(dict[str, str]):
    """An error or a warning. `problem["code"]` and `problem.code` are the same."""

    @property
    def code(self) -> str:
        return self["code"]

    @property
    def message(self) -> str:
        return self["message"]


@dataclass
class Result:
    """The outcome of one tool call. Every attribute is plain JSON."""

    ok: bool
    tool: str
    engine: str = "open"
    step: int | None = None
    seconds: float = 0.0
    message: str = ""
    outputs: list[dict[str, Any]] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[dict[str, str]] = field(default_factory=list)
    error: dict[str, str] | None = None

    def __post_init__(self) -> None:
        self.warnings = [Problem(warning) for warning in self.warnings]
        self.error = Problem(self.error) if self.error else None

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def failure(tool: str, code: str, message: str, is_unchanged: bool = True) -> Result:
    """The result of a call that was refused or rolled back."""
    message += "数据未改动。" if is_unchanged else ""
    return Result(False, tool, message=message, error={"code": code, "message": message})


def jsonable(value: Any) -> Any:
    """The value as strict JSON: every kind of null is None, and dates are ISO text."""
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if type(value).__name__ == "float32":
        value = float(str(value))  # 0.1, not 0.10000000149
    if hasattr(value, "tolist"):
        return jsonable(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "milliseconds" if value.microsecond else "seconds").removesuffix(" 00:00:00")
    return f"（{len(value)} 字节）" if isinstance(value, bytes) else str(value)
