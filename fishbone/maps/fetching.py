"""Asking an outside map service: briefly, and with no key left in a message or log."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from fishbone.errors import FishBoneError

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS, REPLY_SECONDS = 2.0, 6.0
MAX_REPLY_BYTES = 8 * 2**20
_PAUSE_SECONDS, _QUOTA_PAUSE_SECONDS = 60, 600

logging.getLogger("httpx").setLevel(logging.WARNING)  # below that it logs each address, key included


class NoAnswer(FishBoneError):
    """The service as a whole is away or slow."""


class QuotaSpent(FishBoneError):
    pass


class Pauses:
    """After a failure a service is left alone for a while, so that nothing waits on it."""

    def __init__(self) -> None:
        self._until: dict[tuple[str, ...], tuple[float, str]] = {}  # and why

    @contextmanager
    def trying(self, service: tuple[str, ...], part: str = "") -> Iterator[None]:
        """No answer pauses the whole service; a refusal, only this part, as each has its own quota."""
        until, message = max(self._until.get(scope, (0, "")) for scope in (service, (*service, part)))
        if time.monotonic() < until:
            raise FishBoneError("service", message)
        try:
            yield
        except FishBoneError as error:
            if error.code == "service":
                pause = _QUOTA_PAUSE_SECONDS if isinstance(error, QuotaSpent) else _PAUSE_SECONDS
                scope = service if isinstance(error, NoAnswer) else (*service, part)
                self._until[scope] = time.monotonic() + pause, error.message
            raise


@dataclass(frozen=True)
class Reply:
    status: int
    content: bytes


def fetch(service: str, url: str, query: dict[str, str | int]) -> Reply:
    import httpx  # slow to load, and most commands never go online

    deadline, content = time.monotonic() + REPLY_SECONDS, bytearray()
    timeout = httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS)
    try:
        client = _client(is_local=urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1"))
        with client.stream("GET", url, params=query, timeout=timeout) as reply:
            for piece in reply.iter_bytes():
                content += piece
                if len(content) > MAX_REPLY_BYTES:
                    raise FishBoneError("service", f"{service}返回的内容大得反常。请检查服务地址。")
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("trickling")
            return Reply(reply.status_code, bytes(content))
    except httpx.ReadTimeout:
        message = f"等待{service}超时（{REPLY_SECONDS:g} 秒）。请稍后再试。"
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError):  # the last: a SOCKS proxy
        message = f"连不上{service}。请检查网络。"
    raise NoAnswer("service", message)  # out here, so that it does not carry an error that holds the address


@cache
def _client(is_local: bool) -> "httpx.Client":
    import httpx

    # Tianditu refuses a server key from what looks like a browser. A system proxy would catch loopback too.
    return httpx.Client(headers={"User-Agent": "FishBone (desktop GIS assistant)"}, trust_env=not is_local)
