"""Questions about a layer's rows."""

from typing import Annotated

import numpy as np

from fishbone.data.layer import Layer
from fishbone.errors import collect_warnings, excerpt, listing, warn
from fishbone.geo.fields import Field
from fishbone.geo.guards.overlap import warn_if_overlapping
from fishbone.geo.guards.tables import source_ids
from fishbone.geo.statistics import Statistic, aggregate
from fishbone.geo.where import Filter
from fishbone.result import jsonable
from fishbone.toolkit import FieldName, Integer, LayerName, Outcome, Text, Where, tool
from fishbone.tools.common import among, number, records, shown
from fishbone.tools.picking import MEASURES, pick_rows

MAX_ROWS = 10_000
_MOST_RANKED = 50


@tool(
    "计数",
    "read",
    keywords="多少 几个 几条 几所 几块 数量 个数 总数",
    example=("一共有多少所学校？", {"layer": "学校"}),
)
def feature_count(
    layer: Annotated[Layer, LayerName("图层")], where: Annotated[Filter | None, Where()] = None
) -> Outcome:
    """数一数图层有多少条记录，可加条件。"""
    count = len(layer.read([], shapes=False, where=where))
    message = _has(layer, where, count) + (f"（总共 {layer.count} 条）。" if where else "。")
    return Outcome(message, {"count": count, "total": layer.count if where else count})


@tool(
    "字段统计",
    "read",
    keywords="平均 最大 最小 总和 合计 总共 一共 总面积 总长 标准差 求和",
    example=("小区的人口一共多少，平均多少？", {"layer": "小区", "field": "人口"}),
)
def field_statistics(
    layer: Annotated[Layer, LayerName("图层")],
    field: Annotated[str, FieldName("字段", hint="也可以是 @area（面积）或 @length（长度）", may_be_new=True)],
    where: Annotated[Filter | None, Where()] = None,
) -> Outcome:
    """一个字段的个数、空值数、最小、最大、总和、平均和标准差。"""
    name = field.casefold() if field.casefold() in MEASURES else layer.field(field).name
    needed = {name, *source_ids(layer.fields)}
    names = [name] if name in MEASURES else [one.name for one in layer.fields if one.name in needed]
    features, notes = pick_rows(layer, names, shapes=False, where=where)
    column = features.field(name)
    if name in MEASURES:
        warn_if_overlapping(features)
    _warn_if_stored_measure(layer, column)
    functions = ["count", "min", "max", *(["sum", "mean", "std"] if column.is_number else [])]
    with collect_warnings() as raised:
        columns = aggregate(features, np.zeros(len(features), int), 1, [Statistic(name, one) for one in functions])
    # The sum and the mean are given unasked, so a doubt that rests only on the field's name is no warning here.
    for warning in raised:
        if warning["code"] in ("code_as_number", "unweighted_ratio"):
            notes += warning["message"]
        else:
            warn(**warning)
    found = {function: jsonable(values.iloc[0]) for function, values in zip(functions, columns.values(), strict=True)}
    data = {"count": 0, "nulls": len(features) - found["count"], **dict.fromkeys(("min", "max", "sum", "mean", "std"))}
    data |= found
    labels = {"min": "最小", "max": "最大", "sum": "总和", "mean": "平均", "std": "标准差"}
    parts = [
        f"，{label} {number(data[key]) if column.is_number else excerpt(data[key])}"
        for key, label in labels.items()
        if data[key] is not None
    ]
    if not column.is_number:
        notes += "它不是数字字段，没有总和与平均。"
    subject = f"「{layer.name}」{among(where) or '的'}「{name}」"
    return Outcome(f"{subject}：{data['count']} 个值，{data['nulls']} 个空值{''.join(parts)}。{notes}", data)


@tool(
    "唯一值",
    "read",
    keywords="哪些值 取值 种类 几种 几类 哪些类 类别 去重",
    example=("地块有哪些地类？", {"layer": "地块", "field": "地类"}),
    headings={"value": "值", "count": "记录数"},
)
def unique_values(
    layer: Annotated[Layer, LayerName("图层")],
    field: Annotated[str, FieldName("字段")],
    where: Annotated[Filter | None, Where()] = None,
) -> Outcome:
    """一个字段有哪些不同的值，各出现几次。"""
    counts = shown(layer.read([field], shapes=False, where=where).table[field]).value_counts(dropna=False)
    rows = jsonable([{"value": value, "count": count} for value, count in counts.iloc[:MAX_ROWS].items()])
    common = listing(
        f"{'（空）' if row['value'] is None else excerpt(row['value'], 20)} {row['count']} 条" for row in rows[:8]
    )
    message = f"「{layer.name}」的「{field}」有 {len(counts)} 种值" + (
        f"：{common}{' 等' * (len(rows) > 8)}。" if rows else "。"
    )
    if len(counts) > MAX_ROWS:
        warn("truncated", f"只列出了最常见的 {MAX_ROWS} 种。要全部，请用「汇总统计」导出。")
    return Outcome(message, {"count": len(counts)}, rows)


@tool(
    "查询记录",
    "read",
    keywords="查 列出 看看 哪些 哪个 前几 最多 最少 最大的 最小的 排序 名单 属性表",
    example=("人口最多的3个小区是哪些？", {"layer": "小区", "sort": ["人口:desc"], "limit": 3}),
)
def query_features(
    layer: Annotated[Layer, LayerName("图层")],
    where: Annotated[Filter | None, Where()] = None,
    fields: Annotated[list[str] | None, FieldName("要看的字段", many=True, may_be_new=True)] = None,
    sort: Annotated[list[str] | None, Text("排序", hint="如 人口:desc、@area:desc", many=True)] = None,
    limit: Annotated[int, Integer("最多几条", maximum=MAX_ROWS)] = 100,
) -> Outcome:
    """按属性条件列出记录，可排序。只查看，不保存。"""
    is_plain = where is None and not sort
    features, notes = pick_rows(layer, fields, False, where, sort, limit if is_plain else None, listed=limit)
    count = layer.count if is_plain and len(features) == limit else len(features)
    first = features.take(np.arange(min(limit, len(features))))
    message = _has(layer, where, count) + (f"，列出前 {limit} 条。" if count > limit else "。")
    data: dict[str, object] = {"count": count}
    if fields and sort and limit < count and limit <= _MOST_RANKED:  # no condition singles these rows out
        data["ids"] = {layer.id_name: jsonable(first.table.index.tolist())}
    return Outcome(message + notes, data, records(first, "" if fields else layer.id_name))


def _has(layer: Layer, where: Filter | None, count: int) -> str:
    return f"「{layer.name}」中{among(where)}记录有 {count} 条" if where else f"「{layer.name}」有 {count} 条记录"


def _warn_if_stored_measure(layer: Layer, field: Field) -> None:
    if field.name.casefold().startswith("shape_") and field.is_number and layer.crs and layer.crs.is_geographic:
        warn(
            "stored_measure",
            f"「{layer.name}」是经纬度数据，「{field.name}」的单位多半是度。要米或平方米请用 @area、@length。",
        )
