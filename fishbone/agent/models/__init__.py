"""One streamed reply from any model server."""

import asyncio
import queue
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from fishbone.agent.conversation import Message
from fishbone.agent.models import ollama, openai_style
from fishbone.agent.models.wire import NoSuchRoute, Piece
from fishbone.agent.profiles import Profile, setting_problem
from fishbone.errors import FishBoneError

_POLL_SECONDS = 0.05


def check_not_stopped(stop: threading.Event) -> None:
    if stop.is_set():
        raise FishBoneError("cancelled", "已停止。")


def stream(
    profile: Profile,
    messages: list[Message],
    tools: list[dict[str, Any]],
    stop: threading.Event,
    must_call: bool = False,
) -> Iterator[Piece]:
    """The pieces of one complete reply; anything less raises. Of all servers, only Ollama can enforce `must_call`.

    The request runs as a task in its own thread, because cancelling a task closes its connection at any moment,
    and only that makes a server give up reading a long prompt.
    """
    if problem := setting_problem(profile):
        raise FishBoneError("service", problem)
    arrived: queue.SimpleQueue[Piece | Exception | None] = queue.SimpleQueue()
    is_over = threading.Event()

    async def fetch() -> None:
        try:
            async for piece in _chat(profile, messages, tools, must_call):
                arrived.put(piece)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    async def fetch_while_wanted() -> None:
        task = asyncio.create_task(fetch())
        while not (task.done() or is_over.is_set() or stop.is_set()):
            await asyncio.wait([task], timeout=_POLL_SECONDS)
        task.cancel()

    threading.Thread(target=lambda: asyncio.run(fetch_while_wanted()), daemon=True).start()
    try:
        while True:
            check_not_stopped(stop)
            with suppress(queue.Empty):
                piece = arrived.get(timeout=_POLL_SECONDS)
                if piece is None:
                    return
                if isinstance(piece, Exception):
                    raise piece
                yield piece
    finally:
        is_over.set()


async def _chat(
    profile: Profile, messages: list[Message], tools: list[dict[str, Any]], must_call: bool
) -> AsyncIterator[Piece]:
    protocols: list[Callable[..., AsyncIterator[Piece]]] = [openai_style.chat]
    if profile.is_local:
        # Only Ollama's own route can set the context length, but the address may be another kind of server's.
        protocols.insert(0 if await ollama.answers(profile) else 1, partial(ollama.chat, must_call=must_call))
    for chat in protocols:
        try:
            async for piece in chat(profile, messages, tools):
                yield piece
            return
        except NoSuchRoute:
            if chat is protocols[-1]:
                raise
