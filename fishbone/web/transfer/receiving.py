"""An upload's bytes, written aside as they come: a line of manifest, then the files one after another."""

import shutil
import time
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool

from fishbone.data.workspace import Workspace
from fishbone.web.transfer import manifest

_ABANDONED_SECONDS = 86400


class Body:
    def __init__(self, pieces: AsyncIterator[bytes]) -> None:
        self._pieces, self._held = pieces, b""

    async def expected(self, root: Path) -> list[manifest.Expected]:
        while b"\n" not in self._held:
            if len(self._held) > manifest.MAX_MANIFEST_BYTES:
                raise manifest.garbled()
            self._held += await self._more()
        line, _, self._held = self._held.partition(b"\n")
        return await run_in_threadpool(manifest.parse, line, root)

    async def save(self, files: list[manifest.Expected], folder: Path) -> None:
        for expected in files:
            path, left = folder / expected.path, expected.size
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                while left:
                    piece = self._held or await self._more()
                    piece, self._held = piece[:left], piece[left:]
                    left -= await run_in_threadpool(file.write, piece)
        if self._held or await anext(self._pieces, b""):
            raise manifest.garbled()

    async def _more(self) -> bytes:
        if piece := await anext(self._pieces, b""):
            return piece
        raise manifest.garbled()


@contextmanager
def aside(root: Path) -> Iterator[Path]:
    """A hidden folder on the workspace's own disk, from which files are renamed into place."""
    workspace = Workspace(root)
    workspace.check_exists()
    for old in workspace.store.glob("uploads/*"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(old)
    folder = workspace.store / "uploads" / uuid.uuid4().hex[:12]
    folder.mkdir(parents=True)  # not tempfile's, whose private permissions the files would keep on Windows
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
