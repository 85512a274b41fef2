"""A small model is led task by task: it sees a draft of the next call, and its reply is held to a schema."""

import re
from collections.abc import Generator, Iterator

from fishbone.agent.checklist import Task
from fishbone.agent.guided import lookups
from fishbone.agent.guided.task import NotHeld, TaskRun
from fishbone.agent.work import Work
from fishbone.errors import listing
from fishbone.result import Event

__all__ = ["NotHeld", "answer"]

# Words that take back, narrow or put off what came before them, or ask for something to be done first.
_SECOND_THOUGHT = re.compile(
    "不对|[说写]错|应该是|算了|取消(?!选|标|过滤|隐)|再说|等(?![级高于间距])|(?<!优)先|[之以]前|除外|不[用要]|别[动删改]"
)


def answer(work: Work) -> Generator[Event, None, str]:
    """Do each task, and give the report. Raises `NotHeld` if the model's first reply ignores the schema."""
    for task in work.checklist.tasks:
        work.looked_up = {}
        yield from _take(work, task)
        yield from work.checklist.events()
    return work.checklist.report()


def _take(work: Work, task: Task) -> Iterator[Event]:
    if not (yield from lookups.look_up(work, task)):
        return
    run = TaskRun(work, task)
    if run.alters and (second_thought := _SECOND_THOUGHT.search(task.sequel)):
        task.end("failed", f"你后面又说「{second_thought[0]}」，为免做错，这一项没有执行。请把要改的单独说一遍。")
        return
    if run.leans_on_a_doubt:
        task.end("failed", "上一句没有弄清，所以拿不准你指的是哪些记录，没有执行。请写上图层和条件，把整句话说一遍。")
        return
    earlier = enumerate(work.checklist.tasks[: work.checklist.tasks.index(task)], 1)
    needed = {number: one for number, one in earlier if one.state != "done" and run.rests_on(one)}
    if blocking := {number: one for number, one in needed.items() if one.state != "unsure" or run.alters}:
        task.end("skipped", f"要等第 {listing(map(str, blocking))} 项完成才能做，所以没有执行。")
        task.can_resume = all(one.can_resume for one in blocking.values())
        return
    task.end("running", "")
    yield from work.checklist.events()
    yield from run.events()
    if needed and task.state == "done":
        task.end("unsure", f"这一项接着第 {listing(map(str, needed))} 项做，请一并核对。")
    task.can_resume = task.state == "asking"
