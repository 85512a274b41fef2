"""Converting land classes through a lookup table."""

import re
from typing import Annotated

import pandas as pd

from fishbone.data.layer import Layer
from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.keys import as_keys, comparable, shared_count
from fishbone.geo.where import Filter
from fishbone.survey.land_classes import NAMES
from fishbone.toolkit import FieldName, LayerName, Outcome, Where, tool
from fishbone.tools.field_writing import TARGET_FIELD, check_target, existing_field, nothing_to_do, write_values
from fishbone.tools.land_fields import class_fields, warn_if_contradicting
from fishbone.tools.reading import MAX_ROWS

_UNDECIDED = re.compile(r"待细[分化]|需细[分化]|待定|待核实|无法转换|不能转换")
_OLD_HEADING = re.compile("三调|[原旧]")
_ASIDE = re.compile("序号|备注|说明|remarks?|notes?", re.IGNORECASE)
_CODES = {name: code for code, name in NAMES.items()}


@tool(
    "地类转换",
    "edit",
    keywords="地类转换 对照表 用地用海 转换分类 转不了 待细分 归并",
    example=("按对照表把地块的地类转成用地用海分类", {"layer": "地块", "table": "对照表.csv", "field": "用地用海"}),
    headings={"value": "原地类", "count": "记录数", "reason": "没有转换的原因", "ids": "记录编号"},
)
def convert_classes(
    layer: Annotated[Layer, LayerName("图层")],
    table: Annotated[Layer, LayerName("对照表", hint="工作簿有几张表时写成 对照.xlsx/通用")],
    field: Annotated[str, TARGET_FIELD],
    source: Annotated[str | None, FieldName("原地类字段", hint="不填则找 DLMC、DLBM")] = None,
    table_field: Annotated[str | None, FieldName("表里的原地类列", of="table")] = None,
    value_field: Annotated[str | None, FieldName("表里的新地类列", of="table")] = None,
    where: Annotated[Filter | None, Where()] = None,
) -> Outcome:
    """按对照表把地类的名称或编码转成另一套分类，写入字段；待细分的和表里没有的留空并列出。"""
    check_target(layer, field)
    sources = [source] if source else class_fields(layer, "source")
    if field in sources:
        raise FishBoneError("bad_argument", f"「{field}」是原地类，写入结果会把它盖掉。请写入一个新字段。")
    existing = existing_field(layer, field)
    if existing and existing.type != "TEXT":
        raise FishBoneError("bad_argument", f"字段「{field}」不是文本，存不了名称和带前导零的编码。请写入一个新字段。")
    rows = layer.read([*sources, *[field] * bool(existing)], shapes=False, where=where).table
    if not len(rows):
        return nothing_to_do(layer, where, {"count": 0, "changed": 0})
    lookup = table.read(shapes=False).table
    if len(lookup.columns) < 2:
        raise FishBoneError("bad_argument", f"「{table.name}」不是对照表。请准备原地类、新地类两列。")
    columns = [table_field] if table_field else [name for name in lookup if name != value_field]
    source, column, keys = _matching(rows[sources], lookup[columns], table.name)
    if column == lookup.columns[-1] and not (table_field or value_field or _OLD_HEADING.match(column)):
        raise FishBoneError(
            "ambiguous",
            f"「{source}」的值更像「{table.name}」最后一列「{column}」的，可能已经转换过，或表的方向相反。"
            "请在 table_field 里写出原地类是哪一列。",
        )
    target = value_field or _value_column(lookup, column, table.name)
    warn_if_contradicting(layer, rows, source)
    values, reasons = _converted(keys, lookup[column], lookup[target])

    left = reasons != ""
    leftovers = _leftovers(as_keys(rows[source])[left], reasons[left])
    note = f"用「{source}」对「{table.item.ref}」的「{column}」，取「{target}」：转换了 {(~left).sum()} 条。"
    if leftovers:
        note += f"其余 {left.sum()} 条（{len(leftovers)} 种）要由人判断，{'保持原值' if existing else '留空'}。"
        named = listing((f"{excerpt(row['value'], 20)}（{row['reason']}）" for row in leftovers), 20)
        warn("not_converted", f"这些地类没有转换：{named}。")
    if existing:  # what a person has decided since the last run stays
        values = values.where(~left, rows[field])
    outcome = write_values(layer, field, values, "TEXT", where, note)
    outcome.data |= {"converted": (~left).sum(), "left": left.sum()}
    outcome.rows = leftovers[:MAX_ROWS]
    return outcome


def _matching(rows: pd.DataFrame, lookup: pd.DataFrame, table: str) -> tuple[str, str, pd.Series]:
    """The field and the column that belong together, and the field's values as the column spells them."""
    # A 三调 code may stand for its name, and a name for its code.
    spelled = [_respelled(rows[name], spelling) for spelling in ({}, NAMES, _CODES) for name in rows]
    distinct = [keys.drop_duplicates() for keys in spelled]
    scores = {column: [shared_count(keys, lookup[column]) for keys in distinct] for column in lookup}
    if not (best := max(map(max, scores.values()), default=0)):
        examples = listing((excerpt(value, 20) for value in as_keys(rows.iloc[:, 0]).unique()), 5)
        raise FishBoneError(
            "bad_argument",
            f"「{listing(rows)}」的值（{examples}）都不在「{table}」里。请换一张表，或写明 source 和 table_field。",
        )
    # Old and new classes share many names and codes, so the left column wins a tie.
    column = next(column for column in lookup if max(scores[column]) == best)
    keys = spelled[scores[column].index(best)]
    return str(keys.name), str(column), keys


def _respelled(values: pd.Series, spelling: dict[str, str]) -> pd.Series:
    return as_keys(values).str.upper().map(spelling).astype("str").fillna(as_keys(values)) if spelling else values


def _value_column(lookup: pd.DataFrame, key: str, table: str) -> str:
    others = [name for name in lookup if name != key and not _ASIDE.fullmatch(name)]
    if len(others) != 1:
        raise FishBoneError("ambiguous", f"要取「{table}」的哪一列？请在 value_field 里写出：{listing(others)}。")
    return others[0]


def _converted(keys: pd.Series, old: pd.Series, new: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each row's new class, or why it has none."""
    if (keys.dtype == "str") != (old.dtype == "str"):
        warn("key_types_differ", f"「{keys.name}」与「{old.name}」一个是数字、一个是文本，已按数值对应（前导零不计）。")
    texts = new.fillna("").str.strip() if new.dtype == "str" else as_keys(new)
    if new.dtype != "str" and texts.str.len().isin([3, 5]).any():
        warn(
            "code_as_number",
            f"对照表的「{new.name}」存成了数字，0101 这样的编码会丢掉前导零。请核对，必要时改存为文本。",
        )
    ours, theirs = comparable(keys, old)
    values, reasons = {}, {"": "原地类为空"}
    for key, found in texts[theirs != ""].groupby(theirs[theirs != ""]).unique().items():
        is_decided = len(found) == 1 and found[0] and not _UNDECIDED.search(found[0])
        values[key] = found[0] if is_decided else None
        several = f"对照表里有几个结果：{listing(found, 5)}"
        reasons[str(key)] = "" if is_decided else several if len(found) > 1 else found[0] or "对照表里没有填结果"
    return ours.map(values).astype("str"), ours.map(reasons).fillna("对照表里没有")


def _leftovers(values: pd.Series, reasons: pd.Series) -> list[dict[str, object]]:
    return [
        {"value": value or "（空）", "count": len(rows), "reason": rows.iloc[0], "ids": listing(rows.index, 20)}
        for value, rows in reasons.groupby(values)
    ]
