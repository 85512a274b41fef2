"""Putting whole things into a zip, byte for byte."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fishbone.data import archives, geopackage
from fishbone.data.changes.base import Claim, Creation, Preview, mismatch, reading_back
from fishbone.data.items import Item, files_of
from fishbone.data.journal import Transaction
from fishbone.data.targets import Target
from fishbone.errors import FishBoneError, listing, warn


@dataclass
class Pack(Creation):
    sources: list[Item]
    target: Target

    def __post_init__(self) -> None:
        self.files: dict[str, Path] = {}
        for source in self.sources:
            if source.member:
                cause = f"「{source.ref}」不是单独的文件。"
                raise FishBoneError("bad_argument", cause + f"请用「导出」，把输出写成 {source.name}.zip。")
            self._add(source)

    def _add(self, source: Item) -> None:
        links = []
        for file in files_of(source):
            name = file.relative_to(source.file.parent).as_posix()
            if file.is_symlink():  # it may lead out of the workspace
                links.append(name)
            elif file == self.target.item.file or "/." in name or "/~$" in name:
                continue
            elif self.files.setdefault(name, file) != file:
                raise FishBoneError("bad_argument", f"要打包的数据里有两个「{name}」。请先给其中一个改名。")
        if links:
            warn("links_skipped", f"{listing(links)} 是指向别处的链接，没有打包。")

    def check(self) -> None:
        if not self.files:
            raise FishBoneError("bad_argument", "要打包的文件夹是空的。请核对名称。")
        for file in self.files.values():
            if file.suffix.lower() == ".gpkg":
                geopackage.check_idle(file)
        super().check()

    def claims(self) -> list[Claim]:
        return [*(Claim(source, "read") for source in self.sources), *super().claims()]

    def preview(self) -> Preview:
        return self._preview(f"{listing(source.ref for source in self.sources)} 的压缩包")

    def apply(self, transaction: Transaction) -> None:
        archives.pack(self._make_room(transaction), self.files)

    def verify(self) -> list[dict[str, Any]]:
        item = self.target.item
        with reading_back(), archives.opened(item.file) as archive:
            sizes = {info.filename: info.file_size for info in archive.infolist()}
            if archive.testzip() or sizes != {name: file.stat().st_size for name, file in self.files.items()}:
                raise mismatch(item, "包里的文件与原文件不同")
        return [{"path": item.ref, "count": None, "geometry": None}]
