"""What keeps an expression small and quick: a size for each value, and a budget of steps."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from fishbone.errors import FishBoneError

MAX_ITEMS = 100_000  # characters in a text, or items in a list made at one stroke
MAX_NUMBER = 10**300
MAX_STEPS = 500_000  # at a stretch; a step is about one name or operator
STEPS_PER_ROW = 5_000  # on average
CONTAINERS = frozenset({list, tuple, set, dict})


class NullOperand(TypeError):
    """The row's result is null. It is a TypeError, as in Python, so that a code block can catch it."""


def refusal(reason: str) -> FishBoneError:
    return FishBoneError("bad_expression", f"表达式有误：{reason}。")


@dataclass(slots=True)
class Progress:
    """The row being calculated, and the steps left. Each finished row earns more, so time is linear in the rows."""

    allowance: int = STEPS_PER_ROW
    position: int = 0
    credited: int = 0
    steps: int = MAX_STEPS


current: ContextVar[Progress] = ContextVar("progress")


def spend(steps: int) -> None:
    progress = current.get()
    progress.steps -= steps
    if progress.steps < 0:
        progress.steps += min((progress.position - progress.credited) * progress.allowance, MAX_STEPS)
        progress.credited = progress.position
        if progress.steps < 0:
            raise refusal("计算量太大，或循环不会结束。请检查循环的条件；记录出现过的值请用 set() 或字典，不用列表")


def reserve(size: int) -> None:
    """Called before a text or list of this size is made."""
    if size > MAX_ITEMS:
        raise refusal(f"得到的文本或列表超过 {MAX_ITEMS} 项。请检查重复次数和宽度")


def too_big() -> FishBoneError:
    return refusal("得到的数值超过 300 位。请检查乘方和乘法")


def weigh(value: Any) -> None:
    """Pay for reading all of `value`. A list that holds another many times costs what it would unfolded."""
    kind = type(value)
    if kind is str:
        if len(value) > 16:
            spend(len(value) // 4)
    elif kind in CONTAINERS:
        spend(2 * len(value) + 2)
        for item in value.items() if kind is dict else value:
            weigh(item)


def made(value: Any) -> Any:
    """Check and pay for a value just made."""
    kind = type(value)
    if kind is str or kind in CONTAINERS:
        if len(value) > 16:
            reserve(len(value))
            spend(len(value) // 4)
    elif kind is int and abs(value) > MAX_NUMBER:
        raise too_big()
    return value
