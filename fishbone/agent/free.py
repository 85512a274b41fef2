"""A model that plans for itself: it gets the whole message and some tools, and calls them until it answers in words."""

from collections.abc import Generator, Iterable, Iterator
from importlib.resources import files
from typing import Any

from fishbone.agent import choosing, claims, functions, repair
from fishbone.agent.conversation import Call, Message, Step
from fishbone.agent.ledger import alters, tool_of
from fishbone.agent.models.wire import Garbled, RawCall, Text
from fishbone.agent.quoting import compact, tokens
from fishbone.agent.reply import Reply
from fishbone.agent.work import TOO_MANY, Unfinished, Work
from fishbone.errors import FishBoneError
from fishbone.result import Event
from fishbone.toolkit import Tool

MAX_ROUNDS = 25
MAX_FRUITLESS_ROUNDS = 5
MAX_REPEATS = 2
_REPLY_TOKENS = 2048
# Tokens for the workspace and for earlier turns.
_SMALL_BUDGETS, _BUDGETS = (1_600, 3_000), (4_000, 24_000)

RULES = files("fishbone.agent").joinpath("prompt.md").read_text(encoding="utf-8")
_REMINDERS = {
    "garbled": "刚才的工具调用不完整或格式不对，没有执行。请重新调用。",
    "empty": "你没有回答。请调用工具，或用中文回答。",
    "untrue": "你说的改动没有任何工具执行过。要做就现在调用工具，否则如实回答。",
    "promise": "你还没有调用工具。请现在调用。",
}
UNTRUE = "模型说做了某项改动，但没有工具执行过它，这句话不能算数。请换个说法再试，或改用「工具」里的表单。"
_STUCK = "模型反复尝试仍没有进展，已经停下。请换个说法，或改用「工具」里的表单。"
_NOT_RUN = {"ok": False, "message": "前面的步骤没有成功，这一步没有执行。"}
_UNASKED = {"ok": False, "message": "用户没有要求修改或删除数据，这一步没有执行。确实需要时，请用户明说要改什么。"}
_GIVEN_UP = {"ok": False, "message": "这一项已经试了三次，不再重试。请做其余的事，或把原因告诉用户。"}


class Free:
    """`first_reply` is one that has already arrived."""

    def __init__(self, work: Work, first_reply: Iterable[Text | RawCall] | None = None) -> None:
        self._work, self._ledger, self._first_reply = work, work.ledger, first_reply
        self._repeats = 0
        self._offered: list[Tool] = []

    def answer(self) -> Generator[Event, None, str]:
        """The model's closing words; none if it leaves the tools to speak for themselves."""
        self._first_offer()
        start = max((entry.round + 1 for entry in self._ledger.entries), default=0)
        fruitless = 0
        for number in range(start, start + MAX_ROUNDS):
            step = yield from self._next_step()
            if not step.calls:
                self._work.turn.steps += [step] if step.text else []
                return step.text.strip()
            if self._repeats >= MAX_REPEATS:
                raise Unfinished(_STUCK)
            self._work.turn.steps.append(step)
            yield from self._run_calls(step.calls, number)
            has_succeeded = any(entry.ok and entry.round == number for entry in self._ledger.entries)
            fruitless = 0 if has_succeeded else fruitless + 1
            if fruitless >= MAX_FRUITLESS_ROUNDS:
                raise Unfinished(_STUCK)
        raise Unfinished(TOO_MANY)

    def _first_offer(self) -> None:
        work = self._work
        for task in work.checklist.tasks:
            tools = choosing.offer(work.read(task.text), work.recent_tools())
            task.tools = [tool.name for tool in tools]
            self._offer(tools)
        self._offer(work.last_tools())

    def _offer(self, tools: list[Tool]) -> None:
        self._offered = list(dict.fromkeys(self._offered + functions.with_every_deletion(tools)))

    def _next_step(self) -> Generator[Event, None, Step]:
        """A reply that can be used. For each kind of fault the model is reminded once a step."""
        reminded: set[str] = set()
        reminder: list[Message] = []
        must_call = False
        while True:
            reply = Reply(functions.is_callable, self._work.evidence().contradicts)
            try:
                for piece in self._pieces(reminder, must_call):
                    yield from reply.take(piece)
                yield from reply.finish()
                fault = _fault(reply)
            except Garbled:
                if "garbled" in reminded:
                    raise
                fault = "garbled"
            if not fault:
                return reply.step
            if reply.step.text:
                yield {"type": "text", "text": "\n\n"}
            if fault in reminded:
                return self._give_up(fault, reply.step)
            reminded.add(fault)
            # Ollama swallows a call that it cannot read, so silence before any work is a garbled call too.
            must_call = fault == "garbled" or (fault == "empty" and not self._ledger.entries)
            hint = f"（程序提示）{_REMINDERS[fault]}我的要求是：{self._work.text}"
            said = Step(reply.step.text or "……", reply.step.thinking).messages()
            reminder = [*said, {"role": "user", "content": hint}]

    def _give_up(self, fault: str, step: Step) -> Step:
        if fault == "empty" and self._ledger.entries:
            return step
        if fault == "empty":
            raise FishBoneError("service", "模型没有给出任何回答。请换个说法重试，或换一个模型。")
        raise Unfinished(
            UNTRUE if fault == "untrue" else "模型只说了要做什么，却没有去做。请再说一次，或改用「工具」里的表单。"
        )

    def _pieces(self, reminder: list[Message], must_call: bool) -> Iterable[Text | RawCall]:
        if self._first_reply is not None:
            pieces, self._first_reply = self._first_reply, None
            return pieces
        work, view = self._work, self._work.view()
        is_small = work.profile.is_small
        for_workspace, for_history = _SMALL_BUDGETS if is_small else _BUDGETS
        tools = [functions.schema(tool, view if is_small else None) for tool in self._offered]
        tools.append(functions.SEARCH_SCHEMA)
        if self._repeats >= MAX_REPEATS:
            tools = []  # the one way to ask for words that every server accepts
        system = f"{RULES}\n{view.text(min(for_workspace, work.profile.context // 6))}"
        room = work.profile.context - _REPLY_TOKENS - tokens(system) - tokens(compact(tools))
        history = work.conversation.messages(work.turn, room, for_history)
        schema = _one_call(tools) if must_call and tools else None
        return work.ask_model([{"role": "system", "content": system}, *history, *reminder], tools, schema)

    def _run_calls(self, calls: list[Call], number: int) -> Iterator[Event]:
        for call in calls:
            call.result = _NOT_RUN
        for call in calls:
            if call.tool == functions.SEARCH:
                found, message = functions.search(" ".join(map(str, call.args.values())))
                self._offer(found)
                call.result = {"ok": True, "message": message}
                continue
            if tool := tool_of(call.tool):
                call.tool, call.args = tool.name, repair.arguments(tool, call.args, self._work.text)
                self._offer([tool])
            has_failed = any(not entry.ok for entry in self._ledger.entries if entry.round == number)
            if has_failed and tool and alters(tool, call.args):
                continue  # it may rest on the step that failed, such as a backup
            if tool and self._work.is_unasked(tool, call.args):
                call.result, self._work.has_refused = _UNASKED, True
                continue
            task = self._work.checklist.match(call.tool, number)
            if earlier := self._ledger.earlier(call):
                self._repeats += 1
                advice = (
                    "这一步已经做过，请继续或回答用户" if earlier.ok else "同样的调用刚才已经失败，请改正或告诉用户"
                )
                call.result = {"ok": earlier.ok, "message": f"{advice}：{earlier.result['message']}"}
            elif task.is_given_up and task.entries[-1].call.tool == call.tool:
                call.result = _GIVEN_UP
            else:
                yield from self._work.run(call, task, number)
                yield from self._work.checklist.events()


def _one_call(tools: list[dict[str, Any]]) -> dict[str, Any]:
    """A schema under which the reply can only be a well-formed call."""
    shapes = [
        {"name": {"enum": [tool["function"]["name"]]}, "arguments": tool["function"]["parameters"]} for tool in tools
    ]
    return {"anyOf": [{"type": "object", "properties": shape, "required": list(shape)} for shape in shapes]}


def _fault(reply: Reply) -> str:
    if reply.step.calls:
        return ""
    if reply.has_untrue_claim:
        return "untrue"
    if not reply.step.text:
        return "empty"
    return "promise" if claims.is_only_promise(reply.step.text) else ""
