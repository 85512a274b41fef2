"""What every kind of file is first read into: numbered rows of text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fishbone.errors import FishBoneError, excerpt, listing, warn

# Starts a cell that is text whatever it looks like. In a CSV file it is a real tab, which means the same to Excel.
TEXT_MARK = "\t"
MAX_COLUMNS = 16384
MAX_CELLS = 50_000_000
MAX_BYTES = 2**29

Row = tuple[int, list[str]]  # the row's number as Excel shows it, and its cells up to the last that is not empty


@dataclass(frozen=True)
class Merge:
    """A block of merged cells. Rows count from 1, columns from 0, and both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Grid:
    name: str  # for messages
    rows: list[Row] = field(default_factory=list)  # without the empty ones
    merges: list[Merge] = field(default_factory=list)
    is_delimited: bool = False  # so that a stray separator can shift a row's cells
    _widest: int = 0

    def add(self, number: int, cells: list[str]) -> None:
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            return
        self.rows.append((number, cells))
        self._widest = max(self._widest, len(cells))
        if self._widest > MAX_COLUMNS or self._widest * len(self.rows) > MAX_CELLS:
            raise too_large(self.name)


def too_large(name: str) -> FishBoneError:
    limits = f"{MAX_BYTES >> 20} MB、{MAX_COLUMNS} 列或 {MAX_CELLS // 10000} 万个单元格"
    return FishBoneError("too_large", f"「{name}」超过了 {limits}。请拆成几份后重试。")


def entities_refused(name: str) -> FishBoneError:
    cause = f"「{name}」里定义了 XML 实体（ENTITY），展开它可能耗尽内存或读到别的文件。"
    return FishBoneError("bad_file", cause + "请用原软件重新导出。")


def plain(cell: str) -> str:
    return cell.removeprefix(TEXT_MARK)


def quote_rows(rows: Iterable[Row]) -> str:
    """Rows for a message: 第 3 行（合计 120）."""
    return listing(
        f"第 {number} 行（{excerpt(' '.join(filter(None, map(plain, cells))), 24)}）" for number, cells in rows
    )


def leave_out(code: str, name: str, rows: list[Row], reason: str) -> None:
    if rows:
        warn(code, f"「{name}」有 {len(rows)} 行{reason}，没有读入：{quote_rows(rows)}。")
