"""Changing a layer's rows in place."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
import shapely

from fishbone.data.changes import Edit, Preview, check_editable
from fishbone.data.layer import Layer
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.cells import round_half_up
from fishbone.geo.columns import own_fields
from fishbone.geo.convert import to_points
from fishbone.geo.crs import align, check_crs, crs_label
from fishbone.geo.expression import parse_expression
from fishbone.geo.features import GEOMETRY_LABELS, Features
from fishbone.geo.fields import FieldType
from fishbone.geo.measure import areas, lengths
from fishbone.geo.shapes import is_blank, make_usable
from fishbone.geo.units import Unit, find_unit, warn_if_named_otherwise
from fishbone.geo.where import Filter
from fishbone.toolkit import FIELD_TYPE, Choice, Integer, LayerName, Outcome, Text, UnitName, Where, tool
from fishbone.toolkit.names import SPATIAL
from fishbone.tools.common import METHOD, PREVIEW_ROWS, among, number, records
from fishbone.tools.field_writing import MARKED_ROWS, TARGET_FIELD, check_target, fitted, nothing_to_do, write_values

_EXPRESSION = Text("表达式", hint="Python 写法，字段写成 !字段!，文字加引号，如 1 if !shape.area! > 200000 else 0")
_MEASURE = Choice(
    "量什么",
    {
        "area": "面积",
        "length": "长度 周长 perimeter perimeter_length",
        "length_3d": "三维长度",
        "x": "X坐标 横坐标 经度 point_x centroid_x",
        "y": "Y坐标 纵坐标 纬度 point_y centroid_y",
    },
)


@tool(
    "计算字段",
    "edit",
    aliases="Calculate_Field",
    keywords="字段 赋值 填 设为 改成 改为 标记 标志 计算 更新 否则",
    example=(
        "面积大于20万平方米的地块，标记设为1，否则为0",
        {"layer": "地块", "field": "标记", "expression": "1 if !shape.area! > 200000 else 0"},
    ),
)
def calculate_field(
    layer: Annotated[Layer, LayerName("图层")],
    field: Annotated[str, TARGET_FIELD],
    expression: Annotated[str, _EXPRESSION],
    code_block: Annotated[str | None, Text("代码块", hint="表达式要用到的函数", lines=5)] = None,
    where: Annotated[Filter | None, Where()] = None,
    type: Annotated[FieldType | None, replace(FIELD_TYPE, hint="新建字段时用；不填则按结果定")] = None,
) -> Outcome:
    """用表达式给字段赋值，可以只改满足条件的记录。"""
    parsed = parse_expression(expression, code_block, layer.fields, layer.name)
    check_target(layer, field)
    features = layer.read(parsed.field_names, parsed.needs_shapes, where=where)
    if parsed.needs_shapes:
        check_crs(features)
    values = parsed.evaluate(features)
    note = f"图形按{'、'.join(parsed.method_labels)}量算。" if parsed.method_labels else ""
    return write_values(layer, field, values, type, where, note)


@tool(
    "计算几何",
    "edit",
    aliases="Calculate_Field",
    keywords="面积字段 长度字段 面积 长度 周长 坐标 椭球 量算",
    example=("给地块加个面积字段，单位亩", {"layer": "地块", "field": "面积", "unit": "亩"}),
)
def calculate_geometry(
    layer: Annotated[Layer, LayerName("图层", SPATIAL)],
    field: Annotated[str, TARGET_FIELD],
    measure: Annotated[str, _MEASURE] = "area",
    unit: Annotated[Unit | None, UnitName("单位", hint="平方米、亩、公顷、平方千米、米、千米")] = None,
    method: Annotated[str, METHOD] = "auto",
    decimals: Annotated[int | None, Integer("小数位数", maximum=12)] = None,
    where: Annotated[Filter | None, Where()] = None,
) -> Outcome:
    """把每个要素的面积、长度或坐标写入字段。"""
    check_target(layer, field)
    features = layer.read([], where=where)
    values, note = (
        _centres(features, measure, unit) if measure in ("x", "y") else _sizes(features, measure, unit, method)
    )
    if unit is None and measure not in ("x", "y"):
        warn_if_named_otherwise(field, find_unit("m2", "area") if measure == "area" else find_unit("m", "length"))
    if blank := int(is_blank(features.shapes).sum()):
        warn("null_result", f"有 {blank} 条记录没有图形，结果是空值。")
    series = pd.Series(values, index=features.table.index, dtype="float64")
    if decimals is not None:
        series = series.map(lambda value: round_half_up(value, decimals), na_action="ignore").astype("float64")
    return write_values(layer, field, series, None, where, note, None if measure in ("x", "y") else np.nansum(values))


@tool(
    "删除要素",
    "delete",
    aliases="Delete_Features",
    keywords="删除 删掉 删了 去掉 剔除 清空 碎图斑",
    example=("删掉不到5000平方米的地块", {"layer": "地块", "where": "@area < 5000"}),
)
def delete_features(
    layer: Annotated[Layer, LayerName("图层")], where: Annotated[Filter | None, Where()] = None
) -> Outcome:
    """删除满足条件的记录。不给条件就是删除全部记录。"""
    check_editable(layer, "delete_rows")
    rows = layer.read(shapes=False, where=where)
    ids, total = rows.table.index.to_numpy(), layer.count
    data = {"count": len(ids), "total": total, "remaining": total - len(ids)}
    if not len(ids):
        return nothing_to_do(layer, where, data)
    which = (
        f"{among(where)} {len(ids)} 条记录（共 {total} 条）" if where else f"的全部 {total} 条记录（没有给筛选条件）"
    )
    message = f"将删除「{layer.item.ref}」{'中' * bool(where)}{which}，剩下 {total - len(ids)} 条。"
    sample = records(rows.take(np.arange(min(PREVIEW_ROWS, len(ids)))), layer.id_name)
    preview = Preview(layer.item.ref, message, len(ids), total, sample, ids[:MARKED_ROWS].tolist())
    edit = Edit(layer, preview, lambda editor: editor.delete_rows(ids), added_rows=-len(ids))
    return Outcome(f"已从「{layer.name}」删除 {len(ids)} 条记录，还剩 {total - len(ids)} 条。", data, change=edit)


@tool(
    "追加",
    "edit",
    keywords="追加 并入 导入到 补录 入库",
    example=("把小区追加到地块里", {"layer": "小区", "target": "地块"}),
)
def append(
    layer: Annotated[Layer, LayerName("来源图层")], target: Annotated[Layer, LayerName("追加到", whole=True)]
) -> Outcome:
    """把一个图层的记录追加到另一个图层里，字段按名称对应。"""
    check_editable(target, "append_rows")
    is_wider = (layer.geometry, target.geometry) == ("point", "multipoint") or target.geometry in ("mixed", "none")
    if layer.geometry != target.geometry and not is_wider:
        kinds = GEOMETRY_LABELS[layer.geometry], GEOMETRY_LABELS[target.geometry]
        raise FishBoneError(
            "bad_argument", f"「{layer.name}」是{kinds[0]}，「{target.name}」是{kinds[1]}。请换成同类的图层。"
        )
    rows = _rows_for(target, layer.read(shapes=target.geometry != "none"))
    data = {"count": len(rows), "total": target.count + len(rows)}
    if not len(rows):
        return nothing_to_do(layer, None, data)
    message = f"将把「{layer.item.ref}」的 {len(rows)} 条记录追加到「{target.item.ref}」（现有 {target.count} 条）。"
    sample = records(rows.take(np.arange(min(PREVIEW_ROWS, len(rows)))))
    preview = Preview(target.item.ref, message, len(rows), target.count, sample)
    edit = Edit(target, preview, lambda editor: editor.append_rows(rows), added_rows=len(rows))
    return Outcome(f"已向「{target.name}」追加 {len(rows)} 条记录，现有 {data['total']} 条。", data, change=edit)


def _sizes(features: Features, measure: str, unit: Unit | None, method: str) -> tuple[np.ndarray, str]:
    check_crs(features)
    if measure == "area":
        measured, unit = areas(make_usable(features), method), find_unit(unit.label if unit else "m2", "area")
    else:
        measured, unit = (
            lengths(features, method, measure == "length_3d"),
            find_unit(unit.label if unit else "m", "length"),
        )
    values = measured.values / unit.size
    return values, f"{measured.label}，合计 {number(np.nansum(values))} {unit.label}。"


def _centres(features: Features, axis: str, unit: Unit | None) -> tuple[np.ndarray, str]:
    if unit:
        raise FishBoneError("bad_argument", "坐标总是用图层自己的单位。请不要填单位。")
    centres = to_points(make_usable(features), [], inside=False).shapes
    values = (shapely.get_x if axis == "x" else shapely.get_y)(centres)
    which = "点" if features.geometry == "point" else "质心"
    return (
        values,
        f"取{which}的{'东西向（经度）' if axis == 'x' else '南北向（纬度）'}坐标，坐标系 {crs_label(features.crs)}。",
    )


def _rows_for(target: Layer, source: Features) -> Features:
    """The source's rows with the target's fields, types and CRS."""
    if target.geometry != "none":
        source = align(source, Features.build(target.name, {}, [], target.geometry, target.crs))
    wanted = {field.name.casefold(): field for field in target.fields if field.editable}
    pairs = {field.name: wanted.get(field.name.casefold()) for field in own_fields(source) if field.type != "GLOBALID"}
    if unmatched := [name for name, field in pairs.items() if field is None]:
        if len(unmatched) == len(pairs) and target.geometry == "none":
            raise FishBoneError(
                "bad_argument", f"「{source.name}」与「{target.name}」没有同名的字段。请先把字段名改成一致。"
            )
        warn("fields_unmatched", f"「{target.name}」没有字段 {listing(unmatched, 40)}，这些值不会追加。")
    columns = {field: fitted(target, field, source.table[name]) for name, field in pairs.items() if field}
    return Features.build(source.name, columns, source.shapes, target.geometry, target.crs)
