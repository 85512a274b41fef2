"""Keeping the map's layers true to their data after a write."""

from collections.abc import Iterator
from contextlib import suppress

from fishbone.data.changes import Change, Edit, Rename, Undo
from fishbone.data.changes.base import Creation
from fishbone.data.changes.several import Several
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError
from fishbone.maps import store
from fishbone.maps.document import MapDocument, MapLayer


def after(workspace: Workspace, change: Change) -> None:
    """The write is done whatever happens here; a layer that is left behind says that its data has moved."""
    with suppress(FishBoneError, OSError):
        if _follow(store.load(workspace), change):
            with store.editing(workspace) as document:
                _follow(document, change)


def _follow(document: MapDocument, change: Change) -> bool:
    """Layers go with renamed data. New data does not inherit the selection and filter of what had its name."""
    if isinstance(change, Edit):
        return bool([layer for layer in document.layers if _follow_edit(layer, change)])
    is_changed = False
    for old, new in _moves(change):
        for layer in document.layers:
            if f"{layer.source}/".startswith(f"{old or new}/"):
                is_changed = True
                if old:
                    layer.source = new + layer.source.removeprefix(old)
                else:
                    layer.where, layer.selection = "", None
    return is_changed


def _follow_edit(layer: MapLayer, edit: Edit) -> bool:
    if layer.source != edit.layer.item.ref:
        return False
    if layer.selection and edit.layer.only and layer.selection.count == -edit.added_rows:
        layer.selection.is_spent = True
        return True
    renamed = [part for part in (layer.theme, layer.labels) if part and [part.field] == list(edit.removed_fields)]
    for part in renamed if len(edit.added_fields) == 1 else ():
        part.field = edit.added_fields[0]
    return bool(renamed)


def _moves(change: Change) -> Iterator[tuple[str, str]]:
    """From where and to where; new data comes from nowhere."""
    if isinstance(change, Several):
        for part in change.changes:
            yield from _moves(part)
    elif isinstance(change, Rename):
        yield change.source.ref, change.renamed.ref
    elif isinstance(change, Undo):
        yield from ((step.touched[1], step.touched[0]) for step in change.steps if step.result["tool"] == "rename")
    elif isinstance(change, Creation):
        yield "", change.target.item.ref
