"""One turn: split the message into tasks, have a model do them, and report what really happened."""

from collections.abc import Generator, Iterator
from functools import cache
from itertools import islice

from fishbone.agent import choosing, figures, guided, models, planning, sentence
from fishbone.agent.checklist import Task
from fishbone.agent.conversation import Step
from fishbone.agent.free import Free
from fishbone.agent.work import UNASKED, Unfinished, Work
from fishbone.errors import FishBoneError, listing
from fishbone.faults import explain
from fishbone.result import Event
from fishbone.tools.catalogue import TOOLS

MAX_SENTENCE = 4000
MAX_TASKS = 20
_MOST_SUGGESTED = 3
_RETOLD = 5  # turns


def events(work: Work) -> Iterator[Event]:
    last: Event
    is_cut_short = True
    try:
        last = yield from _answer(work)
        is_cut_short = False
    except Unfinished as unfinished:
        yield from _say(work, str(unfinished))
        last = {"type": "done", "ok": False, "text": str(unfinished)}
    except Exception as error:
        problem = explain(error)
        work.turn.steps.append(Step("（这一轮中断了，没做的事不再做。）"))
        last = {"type": "error", "code": problem.code, "message": problem.message}
        if problem.code == "service" and all(entry.is_lookup for entry in work.ledger.entries):
            last["suggestions"] = _suggestions(work)
    if work.checklist.close(is_cut_short):
        yield from work.checklist.events()
    yield last | work.totals()


def _answer(work: Work) -> Generator[Event, None, Event]:
    planned = _tasks(work)
    work.turn = work.conversation.begin(work.text)
    yield from work.plan(planned)
    first_reply = None
    if work.profile.is_small:
        try:
            return (yield from _guided(work))
        except guided.NotHeld as not_held:
            first_reply = not_held.pieces
    text = yield from Free(work, first_reply).answer()
    if not text:  # the tools have said what there is to say
        text = work.ledger.entries[-1].result["message"]
        yield from _say(work, text)
    unvouched = figures.unvouched(text, work.figures())
    if unvouched:
        note = f"\n\n注意：回答里的 {listing(unvouched)} 不是工具算出来的，请核实后再用。"
        yield {"type": "text", "text": note}
        text += note
    if work.has_refused:
        yield {"type": "text", "text": f"\n\n{UNASKED}"}
        text += f"\n\n{UNASKED}"
    tasks = work.checklist.tasks
    is_left_open = len(tasks) > 1 and any(task.state == "waiting" for task in tasks)
    is_ok = not (work.ledger.failed() or unvouched or work.has_refused or is_left_open)
    return {"type": "done", "ok": is_ok, "text": text, "unvouched": unvouched}


def _guided(work: Work) -> Generator[Event, None, Event]:
    report = yield from guided.answer(work)
    tasks = work.checklist.tasks
    work.turn.pending = [task.text for task in tasks if task.can_resume]
    work.turn.is_doubtful = any(task.state != "done" for task in tasks)
    work.turn.steps.append(Step(report))
    shown = ["", *(entry.result["message"] for entry in work.ledger.entries)]
    if len(tasks) == 1 and tasks[0].message not in shown:  # several tasks have the checklist
        yield {"type": "text", "text": tasks[0].message}
    last = {"type": "done", "ok": all(task.state == "done" for task in tasks), "text": report, "unvouched": []}
    if len(tasks) == 1 and tasks[0].state == "failed" and not work.ledger.entries:
        whole = [one for one in _suggestions(work) if not (one["missing"] or one["unused"] or one["question"])]
        last["suggestions"] = [one for one in whole if not TOOLS[one["tool"]].alters]
    return last


def _tasks(work: Work) -> list[Task]:
    if not work.text:
        raise FishBoneError("bad_argument", "还没有写要做什么。请输入一句话，如：给道路做500米缓冲区。")
    if len(work.text) > MAX_SENTENCE:
        raise FishBoneError(
            "too_large", f"这段话超过了 {MAX_SENTENCE} 个字。请缩短它；大段的数据请存成文件放进工作空间。"
        )
    tasks = [Task(text) for text in sentence.tasks(work.text)]
    if work.profile.is_small and len(tasks) <= MAX_TASKS:
        tasks = list(islice(_planned(work), MAX_TASKS + 1))
    if len(tasks) > MAX_TASKS:
        raise FishBoneError("too_large", f"这段话里至少有 {len(tasks)} 件事，一次最多 {MAX_TASKS} 件。请分几次说。")
    is_apart = work.text.startswith("另外")
    if len(tasks) == 1 and work.last_turn.pending and not is_apart and _is_an_answer(work, work.last_turn.pending[0]):
        asked, *rest = work.last_turn.pending
        return [Task(f"{asked}，{work.text}"), *(Task(text, sequel=work.text) for text in rest)]
    return tasks


def _planned(work: Work) -> Iterator[Task]:
    """A model that plans for itself needs none of this."""
    trial, text = planning.Trial(cache(work.read), cache(work.suggest)), work.text
    calls = len(work.last_turn.calls)
    has_altered = any(entry.alters for entry in work.before[-calls:])
    if calls > 1 and planning.WHAT_OF.search(text) and not has_altered:  # the last call is not all of the last request
        earlier = [turn.sentence for turn in work.conversation.turns[: -1 - _RETOLD : -1]]
        work.hear(earlier)
        text = planning.retold(trial, text, earlier)
    for task in planning.tasks(trial, text):
        models.check_not_stopped(work.stop)
        yield task


def _is_an_answer(work: Work, asked: str) -> bool:
    """Whether the message supplies what was asked for, and is no request of its own."""
    work.hear([asked])
    (wanted, _), (own, chance) = (choosing.rank(work.read(text))[0] for text in (asked, work.text))
    before, after = (sentence.draft(wanted, work.read(text)) for text in (asked, f"{asked}，{work.text}"))
    is_whole = not sentence.draft(own, work.read(work.text)).missing and chance > 0.8
    # A layer's bare name may say where the rows are, and never that the whole layer is to go.
    is_chosen = bool(before.question and not after.question and "where" in after.args)
    return (len(after.missing) < len(before.missing) or is_chosen) and not is_whole


def _say(work: Work, text: str) -> Iterator[Event]:
    work.turn.steps.append(Step(text))
    yield {"type": "text", "text": text}


def _suggestions(work: Work) -> list[Event]:
    """With no model to ask, or none that will, the forms that the first task points to."""
    try:
        found = work.suggest(work.checklist.tasks[0].text)
    except FishBoneError:
        return []
    keys = "args", "missing", "unused", "question"
    return [
        {"tool": tool.name, "title": tool.title} | {key: getattr(draft, key) for key in keys}
        for tool, draft in found[:_MOST_SUGGESTED]
    ]
