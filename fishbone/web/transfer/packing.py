"""Any item of the workspace, or a result's rows, as one file to hand over. Runs in a worker."""

import shutil
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from fishbone.data import filegdb, geopackage, locks, tables
from fishbone.data.filegdb.catalog import Catalog
from fishbone.data.items import Item, files_of, signature
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.geo.features import Features
from fishbone.geo.fields import field_for


def pack(root: Path, path: str, folder: Path) -> Path:
    """A copy in `folder`, so that a slow download neither holds the data open nor sees it change."""
    workspace = Workspace(root)
    if not workspace.at(workspace.split(path)):  # `find` alone would settle for a namesake elsewhere
        raise FishBoneError(
            "not_found", f"「{excerpt(path)}」已经不在工作空间里，可能被删除、改名或撤销了。请重新生成。"
        )
    item = workspace.find(path)
    workspace.check_is_users(item)
    locks.check(item, "read")
    before = signature(item)
    packed = _packed(workspace, item, folder)
    if signature(item) != before:
        raise FishBoneError("locked", f"「{item.ref}」正在被改动。请等它完成后再下载。")
    return packed


def pack_rows(title: str, rows: list[dict[str, Any]], folder: Path) -> Path:
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: _column([row.get(name) for row in rows]) for name in names}
    file = folder / f"{title}.xlsx"
    tables.write_table(file, Features.build(title, {field_for(name, one): one for name, one in columns.items()}))
    return file


def _packed(workspace: Workspace, item: Item, folder: Path) -> Path:
    archive = folder / f"{item.name}.zip"
    if item.member and item.format == "gdb":
        own = folder / f"{item.name}.gdb"
        filegdb.create_gdb(own)
        filegdb.copy_item(item.file, item.member, own, item.member)
        return _zipped([*sorted(own.iterdir()), *_note_of_ties(item, folder)], folder, archive)
    if item.member and item.format == "gpkg":
        own = folder / f"{filegdb.clean_name(item.name, 'class')}.gpkg"  # a layer's name may not suit a file
        geopackage.copy_layer(item.file, item.member, own, item.member)
        return own
    if item.format == "shp" or item.file.is_dir() or (item.kind == "raster" and len(files_of(item)) > 1):
        files = [file for file in files_of(item) if item.zipped or _is_data(workspace, file)]
        return _zipped(files, item.file.parent, archive)
    if item.format == "gpkg":
        geopackage.check_idle(item.file)
    return shutil.copyfile(item.file, folder / item.file.name)


def _note_of_ties(item: Item, folder: Path) -> list[Path]:
    """A download has no message, so a file in it says what stays behind in the geodatabase."""
    catalog = Catalog(item.file)
    members = catalog.with_members(catalog.find(item.member))
    ties = dict.fromkeys(tie.name for member in members for tie in catalog.controllers(member))
    if not ties:
        return []
    note = folder / "注意：不含关系类和附件.txt"
    cause = f"「{item.name}」是单独下载的，不含它参与的关系类、附件、拓扑或网络：{listing(ties, 100)}。"
    note.write_text(f"{cause}需要它们时，请下载整个「{item.container.ref}」。", "utf-8-sig")
    return [note]


def _is_data(workspace: Workspace, file: Path) -> bool:
    """Not hidden, and no link that leads out."""
    try:
        return bool(workspace.split(str(file)))
    except FishBoneError:
        return False


def _zipped(files: list[Path], base: Path, archive: Path) -> Path:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as opened:
        for file in files:
            opened.write(file, file.relative_to(base))
    return archive


def _column(values: list[Any]) -> pd.Series:
    cells = ["、".join(map(str, value)) if isinstance(value, list) else value for value in values]
    return pd.Series(cells, dtype=object).convert_dtypes()
