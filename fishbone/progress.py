"""How long work tells whoever is waiting how far it has come."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
_QUIET_SECONDS = 0.3
_listener: ContextVar[Callable[[dict[str, Any]], None] | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Callable[[dict[str, Any]], None]) -> Iterator[None]:
    """Pass the progress events of the work inside to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked(items: Sequence[T], doing: str) -> Iterator[T]:
    """The items, with a report every so often. `doing` is Chinese, such as 正在计算坡度."""
    last = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last > _QUIET_SECONDS and (listener := _listener.get()):
            listener(
                {"type": "progress", "message": f"{doing} {done / len(items):.0%}", "done": done, "total": len(items)}
            )
            last = time.monotonic()
        yield item
