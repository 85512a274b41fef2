"""The tasks of one message, and what became of each."""

from dataclasses import dataclass, field
from typing import Literal

from fishbone.agent.ledger import Entry
from fishbone.result import Event

MAX_TRIES = 3  # a call, and two corrections
State = Literal["waiting", "running", "done", "failed", "skipped", "asking", "unsure"]
STATE_LABELS = {
    "waiting": "等待",
    "running": "正在做",
    "done": "完成",
    "failed": "未完成",
    "skipped": "跳过",
    "asking": "等你回答",
    "unsure": "请核对",
}


@dataclass(eq=False)
class Task:
    text: str
    sequel: str = ""  # what the message goes on to say after it
    state: State = "waiting"
    message: str = ""
    can_resume: bool = False  # once the question that it waits on is answered
    answer: str = ""  # what its steps gave, in words
    tools: list[str] = field(default_factory=list)  # those that its words point to, the likeliest first
    entries: list[Entry] = field(default_factory=list)

    @property
    def is_given_up(self) -> bool:
        """Whether the last tries all failed. Calls of one reply are one try."""
        rounds: set[int] = set()
        for entry in self.entries:
            rounds = set() if entry.ok else rounds | {entry.round}
        return len(rounds) >= MAX_TRIES

    def end(self, state: State, message: str) -> None:
        self.state, self.message = state, message


class Checklist:
    def __init__(self, tasks: list[Task]) -> None:
        self.tasks = tasks

    def events(self) -> list[Event]:
        """The list as it stands. One task needs none."""
        lines = [{"text": task.text, "state": task.state, "message": task.message} for task in self.tasks]
        return [{"type": "plan", "tasks": lines}] if len(lines) > 1 else []

    def match(self, tool: str, round: int) -> Task:
        """The task that a call most likely serves, where the model was given the whole message; or one off the list."""
        begun = [task for task in self.tasks if task.entries]
        retried = [task for task in begun if task.state == "failed" and task.entries[-1].round < round]
        fresh = [task for task in self.tasks if task.state == "waiting"]
        candidates = [task for task in retried if not task.is_given_up] + fresh + begun[::-1]
        fitting = [task for task in candidates if tool in task.tools]
        return fitting[0] if fitting else self.tasks[0] if len(self.tasks) == 1 else Task("")

    def close(self, is_cut_short: bool) -> bool:
        """Settle the tasks that are still open, and say whether there were any."""
        is_open = any(task.state in ("running", "waiting") for task in self.tasks)
        has_failed = any(task.state == "failed" for task in self.tasks)
        for task in self.tasks:
            if task.state == "running":
                task.end("failed", "中途停下了。")
            elif task.state == "waiting" and (is_cut_short or has_failed):
                task.end("skipped", "没有执行。")
            elif task.state == "waiting":  # a model that plans for itself may do two tasks with one call
                task.end("unsure", "没有看到专为这一项执行的步骤。")
        return is_open

    def report(self) -> str:
        """The count of what succeeded, and each task's result or cause."""
        if len(self.tasks) == 1:
            return self.tasks[0].answer + self.tasks[0].message
        lines = [f"{number}. {task.text}：{task.answer}{task.message}" for number, task in enumerate(self.tasks, 1)]
        done = sum(task.state == "done" for task in self.tasks)
        return "\n".join([f"{len(self.tasks)} 项中完成了 {done} 项。", *lines])
