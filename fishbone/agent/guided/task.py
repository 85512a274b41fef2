"""One task, from its draft to its result, a question or a failure."""

import json
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from fishbone.agent import choosing, figures, functions, repair
from fishbone.agent.checklist import Task
from fishbone.agent.conversation import Call, Step, Turn
from fishbone.agent.free import UNTRUE
from fishbone.agent.guided import answers, chains, grounding, offer
from fishbone.agent.guided.briefing import REFUSE, REPLY, Briefing, Option, written
from fishbone.agent.ledger import Entry, alters, tool_of
from fishbone.agent.models.wire import RawCall, Text
from fishbone.agent.sentence import Draft, Sentence, draft
from fishbone.agent.sentence.targets import ROW_TOOLS
from fishbone.agent.work import UNASKED, Work
from fishbone.errors import excerpt, listing
from fishbone.result import Event
from fishbone.toolkit import LayerName, PathName

_REPLY_TOKENS = 500
_TRIES = 2  # a small model that fails twice seldom does better, and each try costs seconds
_RECALLED = 3  # turns
# No other wording of the call would help.
_FINAL = ("outside_workspace", "locked", "missing_crs", "suspect_crs", "unsafe_datum", "too_large", "service", "engine")
_REFUSAL = "这件事我做不了：没有合适的工具，或工作空间里没有它要用的数据。能做的事见「帮助」。"
_REMINDER = "草稿用到的图层和字段都存在。它符合要求就照抄。"
_DISPUTE = "这句话里的「{}」，模型和程序理解得不一样。"
_GARBLED = "模型的回答格式不对，没有执行。请再说一次，或改用「工具」里的表单。"


class NotHeld(Exception):
    """The reply does not follow the schema. `pieces` has all of it, including what is yet to arrive."""

    def __init__(self, pieces: Iterator[Text | RawCall]) -> None:
        self.pieces = pieces


class TaskRun:
    def __init__(self, work: Work, task: Task) -> None:
        self._work, self._task = work, task
        self._sentence = work.read(task.text)
        self._before = next(iter(work.latest()), None)
        self._options = offer.options(work, self._sentence)
        self._guess = next((one[0] for one in self._options[:1] if offer.is_guess(work, self._sentence, one)), None)
        self._drafted = Draft()  # of the latest call
        self._disputed: list[str] = []  # of all its calls
        self._story = [f"上一步：{_told(self._before)}"] if self._before else []
        # What earlier calls matter for is in the draft already.
        talk = [turn for turn in work.conversation.turns[-1 - _RECALLED : -1] if not turn.calls]
        self._story += [line for turn in talk for line in _recalled(turn)]

    @property
    def alters(self) -> bool:
        return any(alters(tool, one.args) for tool, one in self._options)

    @property
    def leans_on_a_doubt(self) -> bool:
        """Whether it changes rows that it takes from a last turn which went amiss."""
        work, sentence = self._work, self._sentence
        is_resumed = any(map(self._task.text.startswith, work.last_turn.pending))
        if not work.last_turn.is_doubtful or is_resumed or any(not one.is_lookup for one in work.ledger.entries):
            return False
        return any(
            tool.name in ROW_TOOLS
            and one.args.get("where") != draft(tool, replace(sentence, before=None)).args.get("where")
            for tool, one in self._options[:1]
        )

    def rests_on(self, earlier: Task) -> bool:
        """Whether this task needs what `earlier` would have made, or changes data that it would have kept safe."""
        theirs = self._work.read(earlier.text).mentions
        named = {one.name for one in self._sentence.mentions if one.kind == "layer" and not one.is_loose}
        if any(one.kind == "name" and one.name in self._task.text for one in theirs):
            return True
        if not self._options:
            return False
        tool = self._options[0][0]
        said = tuple(one for one in self._sentence.mentions if not (one.kind == "layer" and one.is_loose))
        unread = draft(tool, replace(self._sentence, it=(), mentions=said))
        is_shared = any(one.name in named for one in theirs)
        lacks_data = any(isinstance(tool.param(name).kind, LayerName | PathName) for name in unread.missing)
        return lacks_data or (alters(tool, unread.args) and (is_shared or not named))

    def events(self) -> Iterator[Event]:
        options, sentence = self._options, self._sentence
        for pick in chains.picking(*options[0], sentence) if options else ():
            first = f"先把要处理的要素挑出来。（整件事是：{sentence.text}）"
            if not (picked := (yield from self._call([pick], replace(sentence, text=first, mentions=())))):
                return
            options = [chains.fed(*options[0], picked)]
        if not (entry := (yield from self._call(options, sentence))):
            return
        drafted = self._drafted
        following = chains.following(entry, drafted, sentence, self._work.read(sentence.text))
        left = grounding.unused(entry.call.args, drafted, sentence)
        if not following:
            self._conclude(left)
        elif answer := (yield from self._call([following], sentence)):
            self._conclude([word for word in left if not grounding.holds(answer.call.args, word, sentence)])

    def _call(self, options: list[Option], sentence: Sentence) -> Generator[Event, None, Entry | None]:
        """Have the model choose a call, and run it. With no success, the task's state says why."""
        task, notes = self._task, list[str]()
        for _ in range(_TRIES):
            try:
                name, args = self._decide(Briefing(sentence, options, self._story + notes))
            except NotHeld:
                if not self._work.is_held:
                    raise
                task.end("failed", _GARBLED)  # going on in the free way would forget what has failed or been skipped
                continue
            self._work.is_held = True
            if name == functions.SEARCH:
                found = choosing.search(" ".join(map(str, args.values())))
                kept = [option for option in options[:1] if option[1].is_whole]  # a search may be a mere slip
                options = kept + [(one, draft(one, sentence)) for one in found if one not in dict(kept)] or options
                task.end("failed", _REFUSAL)
                continue
            if not (tool := tool_of(name)):
                self._turn_back(name, str(args.get("text", "")), options)
                is_sound = any(one.is_whole for _, one in options[:1]) and not self._guess and not self.alters
                if name != REFUSE or notes or not is_sound:
                    return None
                notes = [_REMINDER]
                continue
            if self._work.is_unasked(tool, args):  # a server may let the model stray from the schema
                task.end("failed", UNASKED)
                return None
            drafted = self._drafted = dict(options).get(tool) or draft(tool, sentence)
            repeated = self._before.call.args if self._before and self._before.tool is tool else {}
            args = repair.arguments(tool, args, sentence.text)
            args, missing = grounding.grounded(tool, args, drafted, sentence, repeated)
            left = grounding.unused(args, drafted, sentence)
            if drafted.question:
                task.end("asking", drafted.question)
                return None
            if missing:
                task.end("asking", grounding.question(tool, missing, drafted, sentence))
                return None
            if absent := grounding.absence([word for word in drafted.strange if word in left], sentence):
                task.end("asking", f"{absent}请换成现有的名称，或先把数据放进来。")
                return None
            if grounding.is_risky(tool, args, left):
                task.end("asking", f"没有弄清「{listing(left)}」该怎么用，为免做错，没有执行。请说明得具体一些。")
                notes = [f"刚才的调用漏了「{listing(left)}」，没有执行：{written(tool, args)}"]
                continue
            if (disputed := grounding.disputed(tool, args, drafted)) and alters(tool, args):
                task.end("asking", f"{_DISPUTE.format(listing(disputed))}为免做错，没有执行。请说明得具体一些。")
                notes = [f"刚才的调用改了草稿的「{listing(disputed)}」，没有执行：{written(tool, args)}"]
                continue
            if tool is self._guess and alters(tool, args):
                task.end("failed", f"这句话像是要「{tool.title}」，但我没有把握，所以没有改动数据。请说得明白一些。")
                return None
            call = Call(tool.name, args)
            if earlier := next((one for one in task.entries if _is_same(one.call, call)), None):
                if not earlier.ok and earlier.result["error"]["code"] == "bad_argument":
                    task.end("asking", f"{earlier.result['message']}请补充或改正，我接着做。")
                return earlier if earlier.ok else None
            self._work.turn.steps.append(Step(calls=[call]))
            entry = yield from self._work.run(call, task, len(self._work.ledger.entries))
            if entry.ok:
                self._disputed += disputed
                self._story = [f"已做完：{_told(entry)}"]
                return entry
            if entry.result["error"]["code"] in _FINAL:
                return None
            notes = [f"刚才失败了，请改正：{_told(entry)}"]
        return None

    def _decide(self, briefing: Briefing) -> tuple[str, dict[str, Any]]:
        pieces = self._work.ask_model(briefing.messages(), [], briefing.schema(), _REPLY_TOKENS)
        arrived, text = [], ""
        for piece in pieces:
            arrived.append(piece)
            text += piece.text if isinstance(piece, Text) and not piece.is_thinking else ""
            if isinstance(piece, RawCall) or text.lstrip()[:1] not in ("", "{"):
                raise NotHeld(chain(arrived, pieces))
        with suppress(ValueError, KeyError, RecursionError):
            decision = json.loads(text)
            name, args = decision["tool"], decision["args"]
            if isinstance(args, dict) and (name in (REPLY, REFUSE) or functions.is_callable(str(name))):
                return name, args
        raise NotHeld(iter(arrived))

    def _turn_back(self, move: str, words: str, options: list[Option]) -> None:
        """The model calls no tool. What the draft lacks is known exactly, so that question is put in our own words."""
        work, task = self._work, self._task
        tool, drafted = options[0] if options else (None, Draft())
        if task.entries and not task.entries[-1].ok:
            task.end("failed", task.entries[-1].result["message"])
        elif drafted.question:
            task.end("asking", drafted.question)
        elif tool and drafted.missing:
            missing = [tool.param(name) for name in drafted.missing]
            task.end("asking", grounding.question(tool, missing, drafted, self._sentence))
        elif move == REFUSE or not words.strip():
            task.end("failed", _REFUSAL)
        elif work.evidence().denies(words) or figures.unvouched(words, work.figures()):
            task.end("failed", UNTRUE if work.evidence().denies(words) else _REFUSAL)
        else:
            task.end("asking" if tool or words.rstrip().endswith(("?", "？")) else "done", words.strip())
            task.message += "（没有执行任何操作。）" if all(one.is_lookup for one in task.entries) else ""

    def _conclude(self, left: list[str]) -> None:
        """The results speak for themselves. A word that no call took may mean that another question was answered."""
        task, sentence = self._task, self._sentence
        done = [entry for entry in task.entries if entry.ok]
        task.answer = "".join(answers.in_words(one, sentence) for one in done) + answers.extreme(sentence, done[-1])
        if left:
            doubt = f"这一步没有用上你说的「{listing(left)}」，结果可能不是你要的，请核对。"
            task.end("unsure", doubt)
        elif self._disputed:
            task.end("unsure", f"{_DISPUTE.format(listing(self._disputed))}结果可能不是你要的，请核对。")
        elif self._guess and any(one.tool is self._guess for one in done):
            task.end("unsure", f"这句话我没有十足把握，是按「{self._guess.title}」做的，请核对。")
        elif question := answers.unanswered(sentence, done, task.answer):
            task.end("unsure", f"上面的结果没有回答你问的「{question}」，请核对。")
        elif any(one["code"] == "unused_argument" for entry in done for one in entry.result["warnings"]):
            task.end("unsure", "有参数没有用上，结果可能不是你要的，请核对。")
        elif any(one.alters and one.result["data"].get("count") == 0 for one in done):
            task.end("unsure", "没有改到任何记录，请核对条件。")
        elif any(entry.is_partial for entry in done):
            task.end("failed", "其中有几项没有成功。")
        else:
            task.end("done", "")


def _is_same(one: Call, other: Call) -> bool:
    return (one.tool, one.args) == (other.tool, other.args)


def _recalled(turn: Turn) -> list[str]:
    answers = [f"你答：{excerpt(step.text, 100)}" for step in turn.steps[-1:] if step.text]
    return [f"之前用户说：{excerpt(turn.sentence, 100)}", *answers]


def _told(entry: Entry) -> str:
    args = "，".join(f"{name}={excerpt(value, 80)}" for name, value in entry.call.args.items())
    return f"{entry.call.tool}（{args}）→ {excerpt(entry.result['message'], 120 if entry.ok else 300)}"
