"""Conversations on disk, one file each: the events that a person saw, and the turns that the model is given."""

import datetime
import secrets
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from fishbone import storage
from fishbone.agent.conversation import Call, Conversation, Step, Turn
from fishbone.agent.quoting import compact
from fishbone.errors import FishBoneError, excerpt
from fishbone.people import OWNER, Person
from fishbone.result import Event, jsonable

FORMAT = 1
MAX_ROWS, MAX_TITLE = 200, 60
_MAX_CHARACTERS = 50_000  # of one table, or one figure of a result
_STREAMED = ("text", "thinking")
_writing = threading.RLock()


def _now() -> str:
    return datetime.datetime.now().astimezone().isoformat(timespec="milliseconds")


def _new_id() -> str:
    return f"{datetime.date.today():%Y%m%d}-{secrets.token_hex(4)}"


@dataclass(frozen=True)
class Listed:
    id: str
    title: str
    updated: str
    workspace: str = ""
    rounds: int = 0
    problem: str = ""  # why the file cannot be read


@dataclass
class Record:
    """Besides the agent's events there is `said`, with a `role` and a `text`: the person's words, and notices."""

    workspace: str
    conversation: Conversation = field(default_factory=Conversation)
    events: list[Event] = field(default_factory=list)
    id: str = field(default_factory=_new_id)
    title: str = ""
    updated: str = ""
    keeper: Person = OWNER  # in whose folder it is
    _written: tuple[int, ...] | None = field(default=None, compare=False)  # spares reading the file back at each save

    @property
    def _path(self) -> Path:
        return _folder(self.keeper) / f"{self.id}.json"

    def add(self, event: Event) -> bool:
        """Gives whether this is a moment to save. Saving after every streamed word would only wear the disk."""
        kind = event["type"]
        if kind in _STREAMED and self.events and self.events[-1]["type"] == kind:
            self.events[-1]["text"] += event["text"]
        elif kind != "progress":
            self.events.append({name: _bounded(value) for name, value in jsonable(event).items()})
        return kind not in (*_STREAMED, "progress")

    def save(self) -> None:
        """If another window or command has gone on with the same conversation, this one becomes a copy."""
        if not self.events:
            return
        with _writing:
            if self.updated and _stamp(self._path) != (self._written or ()):
                on_disk = _listed(self._path)
                if on_disk and on_disk.updated == self.updated:
                    self.title = on_disk.title  # it may have been renamed
                else:
                    self.id = _new_id()
            self.title = self.title or _first_words(self.events)
            now = _now()
            self._write(now)
            self.updated, self._written = now, _stamp(self._path)

    def _write(self, updated: str) -> None:
        turns = [asdict(turn) for turn in self.conversation.turns]
        for call in (call for turn in turns for step in turn["steps"] for call in step["calls"]):
            call["result"] = _bounded(call["result"])
        head = {"title": self.title, "workspace": self.workspace, "updated": updated}
        content = head | {"events": self.events, "turns": jsonable(turns)}
        storage.save(self._path, content, version=FORMAT, private=True, indent=None)


def listing(keeper: Person = OWNER) -> list[Listed]:
    """The latest first."""
    found = filter(None, map(_listed, _folder(keeper).glob("*.json")))
    return sorted(found, key=lambda one: one.updated, reverse=True)


def load(id: str, keeper: Person = OWNER) -> Record:
    return replace(_read(_existing(id, keeper)), keeper=keeper)


def rename(id: str, title: str, keeper: Person = OWNER) -> None:
    title = " ".join(title.split())
    if not 0 < len(title) <= MAX_TITLE:
        raise FishBoneError("bad_argument", f"对话的名称应有 1 到 {MAX_TITLE} 个字。请改一下。")
    with _writing:
        record = load(id, keeper)
        record.title = title
        record._write(record.updated)


def delete(id: str, keeper: Person = OWNER) -> None:
    with _writing:
        _existing(id, keeper).unlink()


def damaged(id: str) -> FishBoneError:
    return FishBoneError("bad_file", f"对话「{id}」的文件已损坏，打不开。可以删除它；其他对话和数据不受影响。")


def _folder(keeper: Person) -> Path:
    return keeper.folder / "conversations"


def _existing(id: str, keeper: Person) -> Path:
    for path in _folder(keeper).glob("*.json"):
        if path.stem == id:
            return path
    raise FishBoneError("not_found", f"没有编号为「{excerpt(id)}」的对话，它可能已被删除。")


def _read(path: Path) -> Record:
    try:
        content: Any = storage.load(path, version=FORMAT)
        turns = list(map(_turn, content["turns"]))
        for turn in turns:
            turn.messages(_MAX_CHARACTERS)  # fails now, and not in the middle of the next request
        events = [{**event, "type": str(event["type"])} for event in content["events"]]
        updated = datetime.datetime.fromisoformat(content["updated"]).isoformat(timespec="milliseconds")
        return Record(str(content["workspace"]), Conversation(turns), events, path.stem, str(content["title"]), updated)
    except (FishBoneError, KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        if isinstance(error, FishBoneError) and error.code == "unsupported":
            raise
        raise damaged(path.stem) from error


def _turn(turn: Mapping[str, Any]) -> Turn:
    steps, pending = list(map(_step, turn["steps"])), list(map(str, turn["pending"]))
    return Turn(str(turn["sentence"]), steps, pending, bool(turn.get("is_doubtful")))


def _step(step: Mapping[str, Any]) -> Step:
    return Step(**{**step, "calls": [Call(**call) for call in step["calls"]]})


def _stamp(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


def _listed(path: Path) -> Listed | None:
    try:
        status = path.stat()
        return _summary(path, status.st_mtime_ns, status.st_size, status.st_ino)
    except FileNotFoundError:
        return None
    except OSError:
        return Listed(path.stem, path.stem, "", problem="这个对话的文件读不了。请检查它的权限。")


@lru_cache(maxsize=4096)
def _summary(path: Path, modified: int, *_identity: int) -> Listed:
    try:
        record = _read(path)
    except FishBoneError as error:
        updated = datetime.datetime.fromtimestamp(modified / 1e9).astimezone().isoformat()
        return Listed(path.stem, path.stem, updated, problem=error.message)
    rounds = sum(event.get("role") == "user" for event in record.events)
    return Listed(record.id, record.title, record.updated, record.workspace, rounds)


def _first_words(events: list[Event]) -> str:
    words = events[0].get("text") or events[0].get("title") or "对话"
    return excerpt(" ".join(str(words).split()), MAX_TITLE // 2)


def _bounded(holder: Any) -> Any:
    """A result or a preview without its bulk. A table that is cut says so, or it would pass for the whole."""
    if not isinstance(holder, dict):
        return holder
    kept = {name: value for name, value in holder.items() if name != "ids"}
    if isinstance(data := holder.get("data"), dict):
        kept["data"] = {name: value for name, value in data.items() if len(compact(value)) <= _MAX_CHARACTERS}
    rows, room, count = holder.get("rows") or [], _MAX_CHARACTERS, 0
    while count < min(len(rows), MAX_ROWS) and (room := room - len(compact(rows[count]))) >= 0:
        count += 1
    if count < len(rows):
        message = f"保存的对话里只有这张表 {len(rows):,} 行中的前 {count} 行。要完整的表，请重新执行这一步。"
        kept |= {
            "rows": rows[:count],
            "warnings": [{"code": "rows_cut", "message": message}, *kept.get("warnings", [])],
        }
    return kept
