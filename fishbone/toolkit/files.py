"""Kinds of parameter for text files that a tool reads or writes whole."""

from dataclasses import dataclass

from fishbone.data.items import Item
from fishbone.data.targets import Target, file_target
from fishbone.toolkit.names import PathName
from fishbone.toolkit.pictures import PictureOutput
from fishbone.toolkit.scope import Scope


@dataclass(frozen=True)
class FileName(PathName):
    """A file or folder. An output with no name of its own is named after it."""

    def resolve_item(self, value: str, scope: Scope) -> Item:
        item = super().resolve_item(value, scope)
        scope.note(item)
        return item


@dataclass(frozen=True)
class FileOutput(PictureOutput):
    """Gives a `Target`. With `may_be_folder`, a folder that is named is the target itself."""

    may_be_folder: bool = False

    def resolve_item(self, value: str | None, scope: Scope) -> Target:
        if not value:
            return super().resolve_item(value, scope)
        parts = scope.workspace.split(value)
        named = scope.workspace.at(parts)
        if not value.endswith(("/", "\\")) and not (named and named.kind == "folder"):
            return super().resolve_item(value, scope)
        if not self.may_be_folder:
            return super().resolve_item(f"{value}/", scope)
        return file_target(scope.workspace, parts)
