"""三调: areas, numbering and land classes."""

from typing import Annotated

import numpy as np
import pandas as pd

from fishbone.data.changes import Change, WriteLayer
from fishbone.data.changes.files import WriteFile
from fishbone.data.layer import Layer
from fishbone.data.targets import Target
from fishbone.errors import FishBoneError, listing
from fishbone.geo.features import Features
from fishbone.geo.fields import field_for, free_name
from fishbone.geo.keys import as_keys
from fishbone.geo.land_balance import CLASS_COLUMNS, UNKNOWN, area_column, balance, decimals, totalled
from fishbone.geo.units import Unit, find_unit
from fishbone.geo.where import Filter
from fishbone.survey.land_classes import FARMING, UNUSED
from fishbone.toolkit import Choice, FieldName, LayerName, Outcome, Output, Shapes, UnitName, Where, tool
from fishbone.tools import land_fields as land
from fishbone.tools.adjusting import adjust_area
from fishbone.tools.class_conversion import convert_classes
from fishbone.tools.common import among
from fishbone.tools.land_areas import Pieces, cut_parcels, ridges, whole_parcels
from fishbone.tools.land_report import by_category, workbook
from fishbone.tools.numbering import number_features
from fishbone.tools.overlay_notes import annotated
from fishbone.tools.reading import MAX_ROWS

__all__ = ["adjust_area", "convert_classes", "land_use_summary", "number_features"]

_GRASSLAND = Choice("其他草地（0404）算作", {FARMING: FARMING, UNUSED: UNUSED}, hint="不填则按设置，默认农用地")
_MOST_CELLS = 50_000


@tool(
    "三调地类汇总",
    "create",
    keywords="三调 三大类 一级类 二级类 田坎 土地利用现状 农用地 建设用地 未利用地 地类汇总 分类面积",
    example=("按三调分类汇总地块的三大类面积，单位公顷", {"layer": "地块", "unit": "公顷", "output": "分类面积.xlsx"}),
)
def land_use_summary(
    layer: Annotated[Layer, LayerName("图斑图层", ("polygon", "none"))],
    field: Annotated[str | None, land.CLASS_FIELD] = None,
    by: Annotated[list[str] | None, land.ZONE_FIELDS] = None,
    overlay: Annotated[Features | None, Shapes("范围或分区图层", ("polygon",), hint="只统计其中的部分")] = None,
    unit: Annotated[list[Unit] | None, UnitName("单位", hint="平方米、亩、公顷，可写几个", many=True)] = None,
    output: Annotated[Target | None, Output(hint="如 分类面积.xlsx；不填则只显示")] = None,
    area_field: Annotated[str | None, FieldName("面积字段", hint="平方米；不填则用与图形相符的 TBMJ，或量算")] = None,
    method: Annotated[str | None, land.SURVEY_METHOD] = None,
    grassland: Annotated[str | None, _GRASSLAND] = None,
    where: Annotated[Filter | None, Where()] = None,
) -> Outcome:
    """按三调的二级类、一级类和三大类汇总面积，扣除田坎，可按字段或范围分区，存成 Excel 报表。"""
    if area_field and (overlay is not None or method):
        raise FishBoneError("bad_argument", "按范围裁切或指定了量算方法时，面积须重算，不能取字段。请去掉 area_field。")
    field, grassland = field or land.class_fields(layer, "field")[0], grassland or land.other_grassland()
    units = list(dict.fromkeys(find_unit(one.label, "area") for one in unit or [])) or [find_unit("m2", "area")]
    theirs, ours = land.zone_fields(layer, overlay, by or [])
    standard = land.named_fields(layer, "DLBM", "DLMC", "TBMJ", "TBDLMJ", "KCXS", "KCMJ", "KCDLBM")
    stored = area_field or (None if method else next(iter(land.named_fields(layer, "TBMJ")), None))
    if area_field in land.named_fields(layer, "TBDLMJ") and land.named_fields(layer, "KCXS", "KCMJ"):
        raise FishBoneError(
            "bad_argument", f"「{area_field}」已经扣过田坎，用它会再扣一次。请改用图斑面积（TBMJ），或不填面积字段。"
        )
    features = layer.read([field, *ours, *standard, *filter(None, [stored])], where=where)
    if not len(features):
        raise FishBoneError("bad_argument", f"「{layer.name}」中没有{among(where)}记录。请核对图层和筛选条件。")
    land.warn_if_contradicting(layer, features.table, field)
    if overlay is None:
        pieces = whole_parcels(features, stored, bool(area_field), method)
    else:
        pieces = cut_parcels(features, overlay, theirs, method)

    zones, numbers = _zones(pieces.zones | land.texts_of(features, ours, pieces.rows), len(pieces.rows))
    taken = ridges(layer, features, pieces).assign(zone=numbers, count=0)
    texts = as_keys(features.table[field]).to_numpy()[pieces.rows]
    net = pd.DataFrame({"text": texts, "area": pieces.areas - taken["area"], "zone": numbers, "count": 1})
    entries = pd.concat([net, taken[taken["area"] > 0]])
    if len(entries[["zone", "text"]].drop_duplicates()) > _MOST_CELLS:
        raise FishBoneError("too_large", f"汇总表会超过 {_MOST_CELLS} 行。请核对地类字段，或换一个组数少的分组字段。")
    cells = balance(entries, units, grassland)
    unknown = cells.loc[cells["一级类"] == UNKNOWN, "地类编码"].unique().tolist()
    land.warn_unknown(unknown, f"单列为「{UNKNOWN}」，计入合计，不计入三大类")

    notes = _notes(pieces, field, taken["area"].sum() / 100, grassland)
    table = totalled(cells, ["zone", *CLASS_COLUMNS], units)
    table = zones.iloc[table["zone"]].reset_index(drop=True).join(table.drop(columns="zone"))
    column, places = area_column(units[0]), decimals(units[0])
    data = {
        "count": len(table),
        "total": round(table[column].sum(), places),
        "unit": units[0].label,
        "categories": by_category(cells, units).set_index("三大类")[column].to_dict(),
        "groups": totalled(cells, CLASS_COLUMNS[:2], units).set_index("一级类")[column].to_dict(),
        "unknown": unknown,
        "method": pieces.source,
    }
    totals = "，即 ".join(f"{table[area_column(one)].sum():,.{decimals(one)}f} {one.label}" for one in units)
    parts = listing(f"{name} {size:,.{places}f} {units[0].label}" for name, size in data["categories"].items())
    message = f"「{layer.name}」{among(where)} {len(np.unique(pieces.rows))} 个图斑共 {totals}：{parts}。"
    message += f"按 {listing(zones.columns)} 分成 {len(zones)} 组。" * bool(len(zones.columns)) + "".join(notes)
    rows = [{str(key): value for key, value in row.items()} for row in table[:MAX_ROWS].to_dict("records")]
    if output is None:
        return Outcome(message, data, rows)
    change: Change
    if output.item.format == "xlsx" and not output.item.member:
        source = layer.name + (f"（{where.text}）" if where else "")
        change = WriteFile(output, workbook(cells, zones, units, source, notes), "土地利用现状分类面积汇总表")
    else:
        plain = Features.build(layer.name, {field_for(name, table[name]): table[name] for name in table.columns})
        change = WriteLayer(output, annotated(plain, "".join(notes)))
    return Outcome(f"{message}已存为 {output.item.ref}。", data, rows, change)


def _zones(labels: dict[str, np.ndarray], count: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The labels of each zone, in order, and the zone of each piece."""
    if not labels:
        return pd.DataFrame(index=[0]), np.zeros(count, int)
    named = {free_name(name, [*CLASS_COLUMNS, "图斑数", "占比"]): texts for name, texts in labels.items()}
    groups = pd.DataFrame(named, dtype="str").replace("", "（空）").groupby(list(named))
    return groups.size().index.to_frame(index=False), groups.ngroup().to_numpy()


def _notes(pieces: Pieces, field: str, deducted: float, grassland: str) -> list[str]:
    ridge_note = f"已按扣除系数扣除 {deducted:,.2f} 平方米，计入田坎等扣除地类。" if deducted else "没有田坎扣除。"
    return [
        f"地类取自 {field}，面积是{pieces.source}。{pieces.note}",
        ridge_note,
        f"其他草地（0404）计入{grassland}。",
        "为使各行之和等于合计，末位可能有调整。",
    ]
