"""A table as people keep it, read into typed columns."""

import csv
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fishbone.data.tables.columns import typed_column
from fishbone.data.tables.dat import read_dat
from fishbone.data.tables.delimited import read_delimited
from fishbone.data.tables.grid import Grid
from fishbone.data.tables.layout import find_table
from fishbone.data.tables.old_sheet import old_sheet_names, read_old_sheet
from fishbone.data.tables.sheet import read_sheet
from fishbone.data.tables.workbook import has_values, opened, sheet_parts
from fishbone.errors import FishBoneError
from fishbone.geo.features import Features
from fishbone.geo.fields import Field


def read_table(path: Path, sheet: str = "") -> Features:
    """A .csv, .tsv, .txt, .xlsx, .xls or CASS .dat file. Each row's id is its row number as Excel shows it."""
    name, suffix = path.stem, path.suffix.lower()
    try:
        if suffix == ".dat":
            columns, numbers = read_dat(path)
        elif suffix in (".xlsx", ".xls"):
            title, grid = (read_sheet if suffix == ".xlsx" else read_old_sheet)(path, sheet)
            name = title if sheet else name
            columns, numbers = _columns(grid)
        else:
            columns, numbers = _columns(read_delimited(path))
    except FileNotFoundError as error:
        raise FishBoneError("not_found", f"找不到「{path.name}」。请核对文件名。") from error
    except PermissionError as error:
        raise FishBoneError("locked", f"「{path.name}」被别的程序占用，或没有读取权限。请关闭它后重试。") from error
    features = Features.build(name, columns)
    return replace(features, table=features.table.set_axis(pd.Index(numbers, dtype="int64")))


def sheet_names(path: Path) -> list[str]:
    """The sheets that hold cells, in the workbook's order."""
    if path.suffix.lower() == ".xls":
        return old_sheet_names(path)
    with opened(path) as archive:
        return list(sheet_parts(archive))


def used_sheets(path: Path) -> list[str]:
    """Without the empty ones that Excel and WPS give every new workbook, unless there are no others."""
    if path.suffix.lower() == ".xls":
        return old_sheet_names(path, only_used=True) or sheet_names(path)
    with opened(path) as archive:
        parts = sheet_parts(archive)
        return [name for name, part in parts.items() if has_values(archive, part)] or list(parts)


def count_rows(path: Path, sheet: str = "") -> int:
    """Every row of a .csv or .xlsx file that FishBone has written, whatever it holds."""
    if path.suffix.lower() == ".csv":
        csv.field_size_limit(2**31 - 1)
        with path.open(encoding="utf-8-sig", newline="") as file:
            return sum(1 for _ in csv.reader(file))
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True)) as workbook:
        sheets = {name.casefold(): workbook[name] for name in workbook.sheetnames}
        return sum(1 for _ in sheets.get(sheet.casefold(), workbook.worksheets[0]).iter_rows(max_col=1))


def _columns(grid: Grid) -> tuple[dict[Field, list[object]], list[int]]:
    names, rows = find_table(grid)
    numbers = [number for number, _ in rows]
    typed = (typed_column(grid.name, name, [cells[i] for _, cells in rows], numbers) for i, name in enumerate(names))
    return dict(typed), numbers
