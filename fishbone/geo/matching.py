"""Matching rows by their values: joining a table, and finding duplicates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import shapely

from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.cells import EXACT_IN_DOUBLE, HALF_WIDTH, as_text, parse_number, widen
from fishbone.geo.columns import carried, named_apart, own_fields
from fishbone.geo.features import Features
from fishbone.geo.guards.logic import warn_if_counted_twice
from fishbone.geo.guards.tables import totals_among
from fishbone.geo.shapes import is_blank
from fishbone.geo.statistics import Statistic, aggregate, group_rows


def join_table(
    features: Features,
    key: str,
    table: Features,
    table_key: str,
    fields: Sequence[str],
    statistics: Sequence[Statistic],
) -> tuple[Features, int, int]:
    """Each feature once, with `fields` of its row in `table` and statistics of all its rows.

    Also how many features matched, and how many rows of the table went unused.
    """
    for side, name in ((features, key), (table, table_key)):
        if side.field(name).type == "DOUBLE" and (side.table[name].abs() > EXACT_IN_DOUBLE).any():
            raise FishBoneError(
                "bad_argument",
                f"「{side.name}」的「{name}」把 16 位以上的代码存成了小数，末几位已经丢失，连接会张冠李戴。"
                "请从原始资料把它按文本重新导入。",
            )
    as_numbers = features.field(key).is_number != table.field(table_key).is_number
    if as_numbers:
        warn("key_types_differ", f"「{key}」与「{table_key}」一个是数字、一个是文本，已按数值对应（前导零不计）。")
    ours, theirs = _keys(features.table[key], as_numbers), _keys(table.table[table_key], as_numbers)
    groups, values = pd.factorize(theirs)
    present = np.flatnonzero(groups >= 0)
    found = pd.Index(values, dtype=object).get_indexer(pd.Index(ours, dtype=object))
    firsts = present[np.unique(groups[present], return_index=True)[1]]
    used = present[np.isin(groups[present], found)]
    _refuse_conflicts(table, table_key, fields, used, groups)

    columns = carried(features, np.arange(len(features)))
    columns += carried(table, np.append(firsts, -1)[found], map(table.field, fields))
    # The last group is empty: it stands for the features that match nothing.
    totals = aggregate(table, groups[used], len(values) + 1, statistics, rows=used)
    columns += [(field, totals[field].array.take(found)) for field in totals]
    unused = np.setdiff1d(np.arange(len(table)), used)
    if (found < 0).any():
        _warn_unmatched(features, table, ours[found < 0], theirs[unused])
    if (amounts := totals_among(map(table.field, fields))) and (np.bincount(found[found >= 0]) > 1).any():
        warn(
            "copied_total",
            f"「{table.name}」的一条记录连到了几个要素上，每个都带着整份的 {listing(amounts)}，相加会偏大。"
            f"要合计，请直接统计「{table.name}」。",
        )
    if any(one.function == "sum" for one in statistics):
        warn_if_counted_twice(table, np.concatenate([used, used[np.bincount(found + 1)[groups[used] + 1] > 1]]))
        if len(unused) and not (found < 0).any():
            warn(
                "unused_rows",
                f"「{table.name}」有 {len(unused)} 条记录没有用上，合计里没有它们：{_examples(theirs[unused])}。",
            )
    joined = Features.build(features.name, named_apart(columns), features.shapes, features.geometry, features.crs)
    return joined, int((found >= 0).sum()), len(unused)


def _examples(keys: np.ndarray) -> str:
    return listing(("（空）" if key is None else excerpt(key, 20) for key in pd.unique(keys)), 8)


def _warn_unmatched(features: Features, table: Features, missed: np.ndarray, unused: np.ndarray) -> None:
    def loose(key: str) -> str:
        return "".join(key.split()).casefold().lstrip("0")

    message = (
        f"「{features.name}」有 {len(missed)} 条记录在「{table.name}」里没有对应，新字段为空：{_examples(missed)}。"
    )
    if len(unused):
        message += f"表里没用上的是：{_examples(unused)}。"
    if {loose(key) for key in missed if key} & {loose(key) for key in unused if key}:
        message += "其中有的只差前导零、大小写或空格，请统一写法后重做。"
    warn("unmatched", message)


def _keys(values: pd.Series, as_numbers: bool) -> np.ndarray:
    """Values that are equal when people would call them so. Blank is None, which matches nothing."""
    cells = widen(values.to_numpy()).tolist() if values.dtype == "float32" else values.tolist()
    texts = [None if pd.isna(cell) else as_text(cell).translate(HALF_WIDTH).strip() or None for cell in cells]
    numbers = [parse_number(text) if text and as_numbers else None for text in texts]
    keys = [text if number is None else as_text(number) for text, number in zip(texts, numbers, strict=True)]
    return np.array(keys, dtype=object)


def _refuse_conflicts(table: Features, key: str, fields: Sequence[str], used: np.ndarray, groups: np.ndarray) -> None:
    variants = pd.DataFrame({"key": groups[used], "values": group_rows(table, fields)[0][used]}).drop_duplicates()
    clashing = used[variants.index[variants["key"].duplicated()]]
    if len(clashing):
        values = listing(table.table[key].iloc[clashing].unique(), 8)
        raise FishBoneError(
            "ambiguous",
            f"「{table.name}」里「{key}」为 {values} 的记录不止一条，内容也不同。"
            "请在「统计项」（statistics）里说明怎么合并（如 面积:sum、名称:concat、名称:first），或先去掉重复的记录。",
        )


def first_occurrences(features: Features, fields: Sequence[str], by_shape: bool) -> np.ndarray:
    """For each row, the position of the first row that equals it. A row with nothing to compare equals only itself."""
    keys = pd.DataFrame({"values": group_rows(features, fields)[0]})
    is_void = features.table[list(fields)].isna().all(axis=1).to_numpy()
    if by_shape:
        # Normalized, a ring is the same wherever it starts and whichever way it runs.
        keys["shape"] = pd.factorize(shapely.to_wkb(shapely.normalize(_unwrapped(features.shapes))))[0]
        is_void = is_void & is_blank(features.shapes)
    positions = np.arange(len(features))
    firsts = pd.Series(positions).groupby([keys[name] for name in keys]).transform("first").to_numpy()
    return np.where(is_void, positions, firsts)


def comparable_fields(features: Features) -> list[str]:
    return [field.name for field in own_fields(features) if field.type not in ("GLOBALID", "BLOB")]


def _unwrapped(shapes: np.ndarray) -> np.ndarray:
    return np.where(shapely.get_num_geometries(shapes) == 1, shapely.get_geometry(shapes, 0), shapes)
