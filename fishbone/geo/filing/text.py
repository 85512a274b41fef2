"""What the text files that offices exchange have in common."""

import re
from collections.abc import Iterable

from fishbone.errors import listing, warn
from fishbone.geo.cells import as_text
from fishbone.geo.features import Features

ENCODING = "gb18030"  # the same bytes as GBK, and rare characters besides


def encoded(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\r\n" for line in lines).encode(ENCODING)


def field_called(features: Features, names: str) -> str | None:
    """The field that has the first of these names, or has it as an alias."""
    known = {word.casefold(): field.name for field in features.fields for word in (field.alias, field.name)}
    return next((known[name] for name in names.casefold().split() if name in known), None)


def texts(features: Features, field: str | None) -> list[str]:
    """A field's values, with "" for a null, and for every row if there is no such field."""
    if field is None:
        return [""] * len(features)
    values = features.table[field]
    return ["" if null else as_text(one).strip() for one, null in zip(values.tolist(), values.isna(), strict=True)]


def as_cells(values: list[str]) -> list[str]:
    """These files have no quoting, so a comma or a line break in a value would shift what follows."""
    cells = [re.sub(r"[\x00-\x1f]+", " ", re.sub("[,，]", "、", value)) for value in values]
    if changed := [cell for cell, value in zip(cells, values, strict=True) if cell != value]:
        warn("text_changed", f"这种文件的内容不能含逗号或换行，已改为顿号或空格：{listing(dict.fromkeys(changed))}。")
    return cells
