"""One turn's state, and what both ways of working share: seeing the workspace, asking, and running a call."""

import re
import threading
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future, wait
from typing import Any

from fishbone.agent import choosing, claims, models, sentence, suggesting
from fishbone.agent.checklist import Checklist, Task
from fishbone.agent.conversation import Call, Conversation, Message, Runner, Turn, size
from fishbone.agent.ledger import Entry, Ledger, effect_of
from fishbone.agent.models.wire import RawCall, Text, Usage
from fishbone.agent.profiles import Profile
from fishbone.agent.quoting import compact, tokens
from fishbone.agent.sentence.mentions import Place
from fishbone.agent.workspace_view import WorkspaceView
from fishbone.result import Event
from fishbone.toolkit import Tool
from fishbone.toolkit.declare import ALTERING

MAX_CALLS = 100
TOO_MANY = "步骤太多，已经停下，要求可能还没有做完。请把剩下的事分开来说。"
UNASKED = "模型想修改或删除数据，但你的话里看不出这个意思，所以没有执行。确实要改，请明说要改什么。"
_REMEMBERED_CALLS = 6
_DELETING = re.compile("(?i)删|清空|去[掉除重]|移除|delete|truncate")
_UNDOING = re.compile("(?i)撤|恢复|还原|[回退改找][退回滚]|[删改]错|误删|undo")
_A_SIGN = 0.01  # the chance, judged from the words alone, that a change is wanted


class Unfinished(Exception):
    """Ends the turn as not ok, with a closing text of our own."""


class Work:
    def __init__(
        self, text: str, session: Runner, conversation: Conversation, profile: Profile, stop: threading.Event
    ) -> None:
        self.text = text.strip().encode("utf-8", "replace").decode("utf-8")
        self.session, self.conversation, self.profile, self.stop = session, conversation, profile, stop
        self.ledger = Ledger(self.text)
        self.turn = Turn(self.text)
        self.checklist = Checklist([Task(self.text)])
        self.last_turn = conversation.turns[-1] if conversation.turns else Turn("")
        self._last_turn_is_done = any(call.result and call.result.get("step") for call in self.last_turn.calls)
        earlier = [call for turn in conversation.turns for call in turn.calls]
        self.before = [Entry(call, call.result) for call in earlier if call.result and "tool" in call.result]
        self.usage = {"calls": 0, "prompt_tokens": 0, "largest_prompt": 0, "reply_tokens": 0}
        self.is_held = False  # whether the model has once answered under a guided schema
        self.has_refused = False  # whether a call was kept from running as unasked
        self.looked_up: dict[str, Place] = {}  # by the words of the present task that they stand for
        self._heard = self.text
        self._overview: dict[str, Any] | None = None

    def overview(self) -> dict[str, Any]:
        """The workspace as it is now. A big one takes a while to list, which must not hold up Stop."""
        if self._overview is not None:
            return self._overview
        found: Future[dict[str, Any]] = Future()

        def look() -> None:
            try:
                found.set_result(self.session.overview(self._heard))
            except Exception as error:
                found.set_exception(error)

        models.check_not_stopped(self.stop)
        threading.Thread(target=look, daemon=True).start()
        while wait([found], timeout=0.05).not_done:
            models.check_not_stopped(self.stop)
        self._overview = found.result()
        return self._overview

    def hear(self, texts: list[str]) -> None:
        """Have the overview look up the values that these texts name, besides those of the message."""
        if new := [text for text in texts if text not in self._heard]:
            self._heard, self._overview = " ".join([self._heard, *new]), None

    def plan(self, tasks: list[Task]) -> list[Event]:
        self.checklist = Checklist(tasks)
        self.hear([task.text for task in tasks])
        return self.checklist.events()

    def view(self) -> WorkspaceView:
        recent = [*self.before[-3:], *self.ledger.entries]
        talk = compact([(entry.call.args, entry.result.get("outputs")) for entry in recent])
        return WorkspaceView(self.overview(), self.text, talk)

    def latest(self) -> list[Entry]:
        """The last calls that succeeded, the latest first."""
        done = [entry for entry in (*self.before, *self.ledger.entries) if entry.ok and not entry.is_lookup]
        return done[::-1][:_REMEMBERED_CALLS]

    def it(self) -> list[str]:
        """What 它 may stand for: what the last calls wrote, then what they worked on."""
        return list(dict.fromkeys(name for entry in self.latest() for name in entry.subjects()))

    def recent_tools(self) -> list[str]:
        return [entry.result["tool"] for entry in self.latest()]

    def last_tools(self) -> list[Tool]:
        """What a follow-up may be about: the tool of a last turn that only asked, and the tool last used."""
        asked = self.last_turn.sentence and not self.last_turn.calls
        used = [entry.tool for entry in self.latest()[:1] if entry.tool]
        return list(dict.fromkeys(choosing.offer(self.read(self.last_turn.sentence))[:1] + used if asked else used))

    def is_unasked(self, tool: Tool, args: Mapping[str, Any]) -> bool:
        """Whether the tool would alter data though the person's words point to no such thing, as a cell's words may."""
        if (effect := effect_of(tool, args)) not in ALTERING:
            return False
        if tool.name == "undo" and not (self._last_turn_is_done or self.ledger.entries or _UNDOING.search(self.text)):
            return True  # 算了 or 不对 is about the last turn, and that changed nothing
        said = [task.text for task in self.checklist.tasks] + [self.last_turn.sentence] * (not self._last_turn_is_done)
        if tool.effect != effect and any(map(_DELETING.search, said)):  # the words chose the batch or the toolbox
            return False
        effects = ("delete",) if effect == "delete" else ALTERING
        rankings = (choosing.rank(self.read(text), self.recent_tools()) for text in said if text)
        return all(sum(chance for one, chance in ranked if one.effect in effects) < _A_SIGN for ranked in rankings)

    def read(self, text: str) -> sentence.Sentence:
        return sentence.read(text, self._with(self.looked_up), self.it(), self._last_call())

    def suggest(self, text: str, supposed: Mapping[str, Place] | None = None) -> list[tuple[Tool, sentence.Draft]]:
        """`supposed` stands in for what lookups have found."""
        overview = self._with(supposed or self.looked_up)
        return suggesting.suggest(text, overview, self.it(), self.recent_tools(), self._last_call())

    def _with(self, looked_up: Mapping[str, Place]) -> dict[str, Any]:
        return self.overview() | {"looked_up": looked_up}

    def _last_call(self) -> sentence.LastCall | None:
        return next(((entry.result["tool"], entry.call.args | _ranked_rows(entry)) for entry in self.latest()), None)

    def evidence(self) -> claims.Evidence:
        return claims.Evidence(self.text, self.ledger.entries, self.before, self.view().names())

    def figures(self) -> str:
        """Everything that a number in the answer may come from."""
        entries = [*self.before, *self.ledger.entries]
        results = [{**_without_echo(one), "seconds": len(one.result.get("rows") or ())} for one in entries]
        said = [turn.sentence for turn in self.conversation.turns]
        counts = [*range(len(self.ledger.entries) + 1), len(self.checklist.tasks), *self.view().counts()]
        return compact([said, results, counts, self.view().names()])

    def ask_model(
        self,
        messages: list[Message],
        tools: list[dict[str, Any]],
        schema: dict[str, Any] | None = None,
        max_tokens: int | None = None,
    ) -> Iterator[Text | RawCall]:
        """The pieces of one reply. Where the server counts no tokens, they are estimated."""
        usage, written = None, ""
        try:
            for piece in models.stream(self.profile, messages, tools, self.stop, schema, max_tokens):
                if isinstance(piece, Usage):
                    usage = piece
                    continue
                written += piece.text if isinstance(piece, Text) else compact(piece.arguments)
                yield piece
        finally:
            usage = usage or Usage(size(messages) + tokens(compact(tools)), tokens(written))
            self.usage["calls"] += 1
            self.usage["prompt_tokens"] += usage.prompt_tokens
            self.usage["reply_tokens"] += usage.reply_tokens
            self.usage["largest_prompt"] = max(self.usage["largest_prompt"], usage.prompt_tokens)

    def totals(self) -> dict[str, Any]:
        """What the last event of a turn carries."""
        return {"succeeded": self.ledger.succeeded(), "failed": self.ledger.failed(), "usage": self.usage}

    def run(self, call: Call, task: Task, round: int) -> Generator[Event, None, Entry]:
        """Run a call for a task. A step that a person declines ends the turn."""
        models.check_not_stopped(self.stop)
        if len(self.ledger.entries) >= MAX_CALLS:
            raise Unfinished(TOO_MANY)
        call.result = None
        for event in self.session.call(call.tool, call.args):
            if event["type"] == "tool_end":
                call.result = event["result"]
                self.ledger.entries.append(Entry(call, event["result"], round))
            yield event
        entry = self.ledger.entries[-1]
        task.entries.append(entry)
        task.end("done" if entry.ok and not entry.is_partial else "failed", entry.result["message"])
        if entry.has_changed:
            self._overview = None
        models.check_not_stopped(self.stop)
        code = (entry.result["error"] or {}).get("code")
        if code == "cancelled":
            raise Unfinished("这一步已取消，后面的步骤也没有执行。")
        if code == "needs_confirmation":
            raise Unfinished(entry.result["message"])
        return entry


def _ranked_rows(entry: Entry) -> dict[str, str]:
    """A filter for the rows that 最大的三块 has found, since no condition of the call singles them out."""
    rows = entry.result["rows"] if entry.result["tool"] == "query_features" and "limit" in entry.call.args else []
    if not rows:
        return {}
    first_column = {key: [row[key] for row in rows] for key in list(rows[0])[:1]}
    for key, ids in entry.result["data"].get("ids", first_column).items():
        if key.upper() in ("OBJECTID", "FID"):
            return {"rows": f"{key} IN ({', '.join(map(str, ids))})"}
    return {}


def _without_echo(entry: Entry) -> dict[str, Any]:
    """The result less the filter or expression that it quotes, whose numbers are only the model's own."""
    message = entry.result["message"]
    for name in ("where", "expression"):
        message = message.replace(str(entry.call.args.get(name) or "\0"), "")
    data = {name: value for name, value in entry.result["data"].items() if name not in ("where", "expression")}
    return entry.result | {"message": message, "data": data}
