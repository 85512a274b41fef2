"""Tables without shapes. `data.tables` reads and writes them."""

from pathlib import Path

from fishbone.data import tables
from fishbone.data.formats.base import Contents, Format, Keeps, Member, Placing, in_memory, larger_than
from fishbone.data.tables.dat import read_written, write_dat
from fishbone.geo.features import Features
from fishbone.geo.filing.dat_points import as_dat


def _open(path: Path, member: str) -> Contents:
    return in_memory(tables.read_table(path, member))


def _write(path: Path, features: Features, placing: Placing) -> None:
    tables.write_table(path, features, sheet=placing.member, total=placing.total)


def _write_dat(path: Path, features: Features, placing: Placing) -> None:
    write_dat(path, features)


def _sheets(path: Path) -> list[Member]:
    return [Member(name, "table") for name in tables.used_sheets(path)]


_NO_SHAPES = Keeps(shapes=False)
CSV = Format("csv", "CSV", (".csv", ".tsv"), "table", _open, _write, keeps=_NO_SHAPES, loose_suffixes=(".txt",))
XLSX = Format("xlsx", "Excel", (".xlsx",), "workbook", _open, _write, _sheets, _NO_SHAPES)
XLS = Format("xls", "旧版 Excel", (".xls",), "workbook", _open, members=_sheets, is_large=larger_than(5 * 2**20))
# Read as a table, and written from points.
DAT = Format(
    "dat",
    "CASS 点文件",
    (".dat",),
    "table",
    _open,
    _write_dat,
    keeps=Keeps(attributes=False, rows_without_shape=False, crs="none"),
    prepare=as_dat,
    reopen=read_written,
)
