"""The kinds of write. A tool only describes one; the session checks, previews, applies and verifies it."""

from fishbone.data.changes.base import Change, Preview
from fishbone.data.changes.edits import Edit, check_editable
from fishbone.data.changes.items import Copy, Create, Delete, Rename
from fishbone.data.changes.layers import WriteLayer
from fishbone.data.changes.undo import Undo

__all__ = ["Change", "Copy", "Create", "Delete", "Edit", "Preview", "Rename", "Undo", "WriteLayer", "check_editable"]
