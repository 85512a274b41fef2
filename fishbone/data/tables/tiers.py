"""Headers of two rows whose upper row is so sparse that it could pass for a title: 西安80 over X and Y."""

import re

from fishbone.data.tables.columns import read_number
from fishbone.data.tables.grid import Merge, Row

_AXIS = re.compile(r"(?:[xyzblhne](?:坐标)?|[经纬]度|[东北纵横]坐标|高程)\s*(?:[(（/].*)?", re.IGNORECASE)


def upper_tier(rows: list[Row], merges: list[Merge]) -> list[Merge]:
    """The blocks by which the first row names the columns of the second; none if it does not.

    A CSV file, or a sheet that centres across cells, has no merges: there a name reaches up to the next one.
    """
    if len(rows) < 3 or rows[1][0] != rows[0][0] + 1:
        return []
    (top, upper), (_, lower), (_, data) = rows[:3]
    starts = [column for column, cell in enumerate(upper) if cell]
    if len(starts) < 2 or _has_number(lower) or not _has_number(data):
        return []
    drawn = [merge for merge in merges if merge.top == top]
    ends = [*starts[1:], len(lower)]
    blocks = drawn or [Merge(top, left, top, end - 1) for left, end in zip(starts, ends, strict=True)]
    groups = [[cell for cell in lower[block.left : block.right + 1] if cell] for block in blocks]
    groups = [group for group in groups if len(set(group)) == len(group) > 1]
    names = [name for group in groups for name in group]
    is_tied = bool(groups) and any(merge.bottom > top for merge in drawn)
    needs_upper = len(set(names)) < len(names) or all(map(_AXIS.fullmatch, names))
    return blocks if is_tied or (len(groups) > 1 and needs_upper) else []


def _has_number(cells: list[str]) -> bool:
    return any(read_number(cell) is not None for cell in cells)
