"""What has been said and done, as plain data. A call holds its own result, so the two are never parted."""

import re
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from fishbone.agent.quoting import compact, inert, result_text, tokens
from fishbone.errors import excerpt
from fishbone.result import Event, jsonable

Message = dict[str, Any]
MAX_WHOLE_TURNS = 30
_MAX_TURNS = 200
_DIGEST_QUESTION = {"role": "user", "content": "（程序提示）列出更早的对话里做过的事。"}
_NO_RESULT = {"ok": False, "message": "对话在这里中断了，这一步没有结果。"}


class Runner(Protocol):
    """What the agent needs of a `Session` or a `RemoteSession`. Approving is no part of it."""

    def call(self, tool: str, args: Mapping[str, Any]) -> Iterator[Event]: ...

    def overview(self, sentence: str = "") -> dict[str, Any]: ...


@dataclass
class Call:
    tool: str
    args: dict[str, Any]
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:12]}")
    result: dict[str, Any] | None = None


@dataclass
class Step:
    """One reply of the model."""

    text: str = ""
    thinking: str = ""
    calls: list[Call] = field(default_factory=list)

    def messages(self, *, is_brief: bool = False) -> list[Message]:
        said: Message = {"role": "assistant", "content": self.text, "thinking": self.thinking, "tool_calls": []}
        results = []
        for call in self.calls:
            name = re.sub("[^A-Za-z0-9_-]", "_", call.tool)[:64] or "_"  # servers refuse any other name
            said["tool_calls"].append({"id": call.id, "function": {"name": name, "arguments": call.args}})
            content = result_text(call.result or _NO_RESULT, is_brief=is_brief)
            results.append({"role": "tool", "tool_call_id": call.id, "tool_name": name, "content": content})
        return [said, *results]


@dataclass
class Turn:
    sentence: str
    steps: list[Step] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)  # tasks that wait for the answer to a question
    is_doubtful: bool = False  # it failed, asked or was flagged, so its rows may not be those that were meant

    @property
    def calls(self) -> list[Call]:
        return [call for step in self.steps for call in step.calls]

    def digest(self) -> str:
        """One line: what was asked, and what the tools did about it. The model's own account is no evidence."""
        done = []
        for call in self.calls:
            if call.result and call.result["ok"] and "tool" in call.result:
                paths = "、".join(output["path"] for output in call.result.get("outputs") or [])
                done.append(f"{call.tool}：{excerpt(paths or call.result['message'], 80)}")
        return inert(f"「{excerpt(self.sentence, 80)}」→ {excerpt('；'.join(done), 240) or '没有完成任何操作'}")

    def messages(self, budget: int) -> list[Message]:
        """The sentence and its steps. To fit, older results are shortened, then older steps left out."""
        groups = [step.messages() for step in self.steps]
        room = budget - tokens(self.sentence)
        for index, step in enumerate(self.steps):
            if sum(map(size, groups)) > room and (index < len(groups) - 1 or size(groups[-1]) > room):
                groups[index] = step.messages(is_brief=True)
        while len(groups) > 1 and sum(map(size, groups)) > room:
            del groups[0]
        return [{"role": "user", "content": self.sentence}, *(message for group in groups for message in group)]


@dataclass
class Conversation:
    turns: list[Turn] = field(default_factory=list)

    def note(self, tool: str, args: Mapping[str, Any], result: Mapping[str, Any]) -> None:
        """Record a tool that the person ran without the model, so that the model knows of it."""
        call = Call(tool, jsonable(args), result=dict(result))
        closing = "已执行。" if result["ok"] else "没有成功。"
        self.begin(f"（我用表单执行 {inert(tool)}）").steps += [Step(calls=[call]), Step(closing)]

    def begin(self, sentence: str) -> Turn:
        turn = Turn(sentence)
        self.turns = [*self.turns[1 - _MAX_TURNS :], turn]
        for old in self.turns[: -1 - MAX_WHOLE_TURNS]:  # only their digests are sent from now on
            for call in old.calls:
                call.result = call.result and call.result | {"rows": []}
        return turn

    def before(self, turn: Turn) -> list[Turn]:
        return [other for other in self.turns if other is not turn]

    def messages(self, turn: Turn, budget: int, history_budget: int) -> list[Message]:
        """`turn`, after the latest turns that fit whole, and a digest of those before them."""
        messages, earlier = turn.messages(budget), self.before(turn)
        room = min(history_budget, budget - size(messages))
        parts = _latest(earlier, room, history_budget // 2)
        if len(parts) < len(earlier):
            parts = _latest(earlier, room - room // 4, history_budget // 2)
            parts.insert(0, _digest(earlier[: len(earlier) - len(parts)], room - sum(map(size, parts))))
        return [*(message for part in parts for message in part), *messages]


def _latest(turns: list[Turn], room: int, room_for_one: int) -> list[list[Message]]:
    parts: list[list[Message]] = []
    for turn in reversed(turns[-MAX_WHOLE_TURNS:]):
        part = turn.messages(min(room, room_for_one))
        room -= size(part)
        if room < 0:
            break
        parts.insert(0, part)
    return parts


def _digest(turns: list[Turn], room: int) -> list[Message]:
    """Names from the data are in it, so it is put in the model's mouth and not in the person's."""
    room -= size([_DIGEST_QUESTION, *Step().messages()])
    lines: list[str] = []
    for turn in reversed(turns):
        line = turn.digest()
        room -= tokens(line) + 1
        if room < 0:
            break
        lines.insert(0, line)
    return [dict(_DIGEST_QUESTION), *Step("\n".join(lines)).messages()] if lines else []


def size(messages: list[Message]) -> int:
    return sum(
        8 + tokens(message["content"] + message.get("thinking", "") + compact(message.get("tool_calls", "")))
        for message in messages
    )
