"""Kinds of parameter for pictures and printed pages."""

import itertools
import re
from dataclasses import dataclass

from fishbone.data.targets import Target, file_target
from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.toolkit.names import Output
from fishbone.toolkit.scope import Scope


@dataclass(frozen=True)
class PictureOutput(Output):
    """Where a picture goes. Gives a `Target`. A bare name gets the first format; a folder gets a free name inside."""

    formats: tuple[str, ...] = ("png", "jpg", "pdf", "svg")

    def resolve_item(self, value: str | None, scope: Scope) -> Target:
        workspace = scope.workspace
        parts = workspace.split(value) if value else []
        if not parts or str(value).endswith(("/", "\\")):
            stem = "_".join([*(item.name[:40] for item in scope.seen), self.suffix or "地图"])
            names = (f"{stem}{f'_{n}' if n > 1 else ''}.{self.formats[0]}" for n in itertools.count(1))
            name = next(name for name in names if workspace.at([*parts, name]) is None)
        else:
            name = self._with_extension(parts.pop())
        target = file_target(workspace, [*parts, name])
        scope.note(target.item)
        return target

    def _with_extension(self, name: str) -> str:
        extension = re.search(r"\.([a-z][a-z0-9]*)$", name.lower())
        if extension is None:
            return f"{name}.{self.formats[0]}"
        if format_of(name) not in self.formats:
            choices = listing(f".{one}" for one in self.formats)
            raise FishBoneError("unsupported", f"不能存成「{excerpt(name)}」这种格式。请以 {choices} 结尾。")
        return name


def format_of(name: str) -> str:
    extension = name.lower().rpartition(".")[2]
    return {"jpeg": "jpg", "htm": "html"}.get(extension, extension)
