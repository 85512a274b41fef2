"""Writing one file whose bytes are ready: a picture, a PDF, a web page."""

from dataclasses import dataclass
from typing import Any

from fishbone.data.changes.base import Creation, Preview, mismatch, output
from fishbone.data.journal import Transaction
from fishbone.data.targets import Target
from fishbone.errors import collect_warnings


@dataclass
class WriteFile(Creation):
    target: Target
    content: bytes
    what: str  # in Chinese, for the preview

    def preview(self) -> Preview:
        return self._preview(self.what)

    def apply(self, transaction: Transaction) -> None:
        self._make_room(transaction).write_bytes(self.content)

    def verify(self) -> list[dict[str, Any]]:
        item = self.target.item
        with collect_warnings():  # what a reader thinks of the content is the tool's to say
            found = output(item)
        if item.file.read_bytes() != self.content:
            raise mismatch(item, "读回的内容与写入的不同")
        return [found]
