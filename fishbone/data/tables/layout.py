"""Where the table lies among a file's rows: its header, and the titles, totals and notes around its data."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import pairwise

from fishbone.data.tables.columns import is_missing, read_number
from fishbone.data.tables.grid import Grid, Row, leave_out, plain, quote_rows
from fishbone.data.tables.sums import AVERAGE, WHOLE, without_sums
from fishbone.data.tables.tiers import upper_tier
from fishbone.errors import FishBoneError, listing, warn

_SAMPLE_ROWS = 60
_MAX_HEADER_ROWS = 4
_YEARS = range(1900, 2101)
# 填报单位：某某局, but not 面积（单位：亩）.
_CAPTION = re.compile(r"[^\t:：(（\d]{1,16}[:：](?!//)|#\s")
_NOTE = re.compile(
    r"[(（]?(?:(?:[备附]?注\d*|说明|(?:制表|填表|审核)人?|数据来源|notes?|source)\b"
    r"|[共第]\s*\d+\s*[页条行]|\d+ rows|# |```)",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(（\[].{1,12}[)）\]]|[-—/]|平?方?[千厘毫]?米|平?方?公里|万?[亩元人户]|公顷|度|[kch]?m[2²]?|ha|[㎡%°]"
)
_TOTAL_HINT = re.compile(r"计|汇总|总和|total", re.IGNORECASE)
_TOTAL = re.compile(r"(?:[合总小共]\s*计|总和|(?:grand |sub-?)?totals?)\s*(?:[(（].*[)）])?[:：]?", re.IGNORECASE)
_GROUP_TOTAL = re.compile(r"[^\t].{0,30}(?:[合总小]计|\s汇总)[:：]?|汇总")


def find_table(grid: Grid) -> tuple[list[str], list[Row]]:
    """Distinct column names, and the rows of data with one cell for each name."""
    if not grid.rows:
        raise FishBoneError("bad_file", f"「{grid.name}」是空的。请核对文件或工作表。")
    start = _first_row(grid.rows)
    for top in range(max(start - 1, 0), start + 1):
        is_caption = any(map(_CAPTION.match, grid.rows[top][1]))
        if not is_caption and (blocks := upper_tier(grid.rows[top : top + 3], grid.merges)):
            start = top
            grid.merges += [block for block in blocks if block not in grid.merges]
            break
    leave_out("title_rows", grid.name, grid.rows[:start], "在表头上方，是标题或说明")
    rows = grid.rows[start:]
    if _is_data(rows[0][1], [cells for _, cells in rows[1:_SAMPLE_ROWS]]):
        warn("no_header", f"「{grid.name}」没有表头，{quote_rows(rows[:1])}已当作数据，各列叫作 字段1、字段2……")
        header: list[str] = []
    else:
        header, rows = _header(grid, rows)
    blank = [number for (above, _), (below, _) in pairwise(rows) for number in range(above + 1, below)]
    if blank:
        warn("blank_rows", f"「{grid.name}」第 {listing(blank)} 行是空行，已跳过。")
    rows = _data_rows(grid, header, rows, grid.rows[start][1])
    width = max([len(header), *(len(cells) for _, cells in rows)])
    for cells in (header, *(cells for _, cells in rows)):
        cells += [""] * (width - len(cells))
    _fill_merged(grid, rows)
    used = [column for column in range(width) if header[column] or any(cells[column] for _, cells in rows)]
    if len(used) < width:
        rows = [(number, [cells[column] for column in used]) for number, cells in rows]
    return _names(grid.name, [header[column] for column in used]), rows


def looks_like_label(text: str) -> bool:
    """Whether this cell could get its row taken for a total or a note."""
    is_total = any(pattern.fullmatch(text) for pattern in (_TOTAL, _GROUP_TOTAL, WHOLE, AVERAGE))
    return is_total or bool(_NOTE.match(text) or _CAPTION.match(text))


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _first_row(rows: list[Row]) -> int:
    """The first row that is about as full as the table's rows are."""
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS]]
    if len(sample) > 1 and _is_total(sample[-1]):
        sample.pop()
    counts = sorted(len(_filled(cells)) for cells in sample)
    usual = counts[len(counts) * 3 // 4]
    for position, (cells, below) in enumerate(zip(sample, [*sample[1:], []], strict=True)):
        filled = _filled(cells)
        if below and _is_caption(filled, usual):
            continue
        # A header may leave the first columns unnamed, or name only the first of several merged ones.
        reaches_the_end = len(cells) >= len(below) > 1 and (len(filled) > 1 or (usual == 2 and _is_data(below, [])))
        if reaches_the_end or 2 * len(filled) > max(usual, 2) or counts[-1] == 1:
            return position
    return 0


def _is_caption(filled: list[str], usual: int) -> bool:
    captions = [bool(_CAPTION.match(cell)) for cell in filled]
    return all(captions) or (any(captions) and len(filled) < usual)


def _is_data(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a first row has numbers where the rows below it do. Years and 1, 2, 3… can be names of columns."""
    numbers = {column: number for column, cell in enumerate(cells) if (number := read_number(cell)) is not None}
    values = list(numbers.values())
    if not numbers or all(isinstance(value, int) and value in _YEARS for value in values):
        return False
    if len(values) > 2 and all(after - before == 1 for before, after in pairwise(values)):
        return False
    for column, cell in enumerate(cells):
        under = [row[column] for row in below if column < len(row) and row[column]]
        if (
            cell
            and column not in numbers
            and not is_missing(cell)
            and under
            and all(read_number(other) is not None for other in under)
        ):
            return False
    return True


def _header(grid: Grid, rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The names, joined downwards where merged cells make a header of several rows, and the rows below them."""
    top = bottom = rows[0][0]
    merges = [merge for merge in grid.merges if top <= merge.top < top + _MAX_HEADER_ROWS]
    for _, (number, cells) in pairwise(rows[:_MAX_HEADER_ROWS]):
        above = [merge for merge in merges if merge.top <= bottom <= merge.bottom]
        is_spanned = any(merge.bottom >= number for merge in above)
        is_grouped = any(
            merge.right > merge.left and len(_filled(cells[merge.left : merge.right + 1])) > 1 for merge in above
        )
        if number != bottom + 1 or not (is_spanned or (is_grouped and not _is_data(cells, []))):
            break
        bottom = number
    levels = [list(cells) for _, cells in rows[: bottom - top + 1]]
    width = max(map(len, levels))
    levels = [cells + [""] * (width - len(cells)) for cells in levels]
    for merge in merges:
        if top <= merge.top < bottom:
            cells = levels[merge.top - top]
            span = cells[merge.left : merge.right + 1]
            cells[merge.left : merge.right + 1] = span[:1] * len(span)
    return ["_".join(map(plain, _filled(list(parts)))) for parts in zip(*levels, strict=True)], rows[len(levels) :]


def _data_rows(grid: Grid, header: list[str], rows: list[Row], first: list[str]) -> list[Row]:
    if rows and rows[0][1][0] in ("栏次", "栏号"):
        leave_out("unit_row", grid.name, rows[:1], "写的是各列的序号")
        rows = rows[1:]
    if len(header) > 1 and _is_units([cells for _, cells in rows[:3]]):
        leave_out("unit_row", grid.name, rows[:1], "写的是各列的单位")
        rows = rows[1:]
    end = len(rows)
    while end and len(header) > 1 and _is_note(rows[end - 1][1]):
        end -= 1
    leave_out("note_rows", grid.name, rows[end:], "在表格下方，是附注")
    # Where most rows are longer than the header, it is the header that lacks names.
    overlong = sum(len(cells) > len(header) for _, cells in rows[:end])
    width = len(header) if grid.is_delimited and header and 2 * overlong <= end else None
    data, totals, repeats, shifted = [], [], [], []
    for row in rows[:end]:
        cells = row[1]
        if _TOTAL_HINT.search("".join(cells)) and _is_total(cells):
            totals.append(row)
        elif header and cells == first and len(first) > 1:
            repeats.append(row)
        elif width and len(cells) > width:
            shifted.append(row)
        else:
            data.append(row)
    leave_out("total_rows", grid.name, totals, "是合计或小计")
    leave_out("header_rows", grid.name, repeats, "是重复的表头")
    leave_out("unreadable_rows", grid.name, shifted, "的列数比表头多（多半是文字里有没加引号的分隔符，请改正后重读）")
    return without_sums(grid.name, data)


def _is_units(rows: list[list[str]]) -> bool:
    """Whether the first of these rows holds only units, with numbers under some of them."""
    if len(rows) < 2 or not all(_UNIT.fullmatch(cell) for cell in _filled(rows[0])):
        return False
    pairs = (pair for below in rows[1:] for pair in zip(rows[0], below, strict=False))
    return any(unit and read_number(cell) is not None for unit, cell in pairs)


def _is_note(cells: list[str]) -> bool:
    filled = _filled(cells)
    if len(filled) == 1 and cells[0] and _NOTE.match(cells[0]):
        return True
    return all(_CAPTION.match(cell) for cell in filled)


def _is_total(cells: list[str]) -> bool:
    filled = _filled(cells)
    if _TOTAL.fullmatch(filled[0]):
        return True
    labels = [
        position for position, cell in enumerate(filled) if _TOTAL.fullmatch(cell) or _GROUP_TOTAL.fullmatch(cell)
    ]
    if not labels:
        return False
    # 合计 may follow a group's name or the sums, but then only numbers follow it.
    figures = filled[labels[-1] + 1 :] or filled[: labels[-1]]
    return bool(figures) and all(read_number(cell) is not None or is_missing(cell) for cell in figures)


def _fill_merged(grid: Grid, rows: list[Row]) -> None:
    """A name merged down several rows holds for each. A number does not: it would be added up several times."""
    numbers, unfilled = [number for number, _ in rows], []
    above = dict(grid.rows) if grid.merges else {}
    for merge in grid.merges:
        covered = rows[bisect_right(numbers, merge.top) : bisect_left(numbers, merge.bottom + 1)]
        value = "".join(above.get(merge.top, [])[merge.left : merge.left + 1])
        if covered and read_number(value) is not None:
            unfilled.append(merge.top)
        elif value:
            for _, cells in covered:
                if merge.left < len(cells):
                    cells[merge.left] = cells[merge.left] or value
    if unfilled:
        places = listing(sorted(set(unfilled)))
        warn("merged_numbers", f"「{grid.name}」第 {places} 行有跨行合并的数字，只记在合并的第一行，以免重复累加。")


def _names(table: str, header: list[str]) -> list[str]:
    wanted = [re.sub(r"\s*[\r\n]\s*", "", cell.strip()) for cell in header]
    taken = {name.casefold() for name in wanted}
    names, seen, changes = [], set(), []
    uses: Counter[str] = Counter()
    for position, name in enumerate(wanted, 1):
        given = name
        if not name or name.casefold() in seen:
            given = base = name or f"字段{position}"
            while given.casefold() in taken:
                uses[base.casefold()] += 1
                given = f"{base}_{uses[base.casefold()]}"
            changes.append(f"第 {position} 列 → {given}")
        taken.add(given.casefold())
        seen.add(given.casefold())
        names.append(given)
    if changes and any(wanted):
        warn("headers_renamed", f"「{table}」有空的或重复的列名，已改名：{listing(changes)}。")
    return names
