"""勘测定界: exchange files and boundary points."""

import re
from dataclasses import replace
from datetime import date
from typing import Annotated

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from fishbone.data.boundary_files import read_boundaries
from fishbone.data.changes.files import WriteFile
from fishbone.data.changes.several import Several
from fishbone.data.items import Item
from fishbone.data.layer import Layer
from fishbone.data.targets import Target, file_target
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, listing
from fishbone.geo.crs import crs_label
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.filing import boundary_text
from fishbone.geo.filing.boundary_points import closed, corners, on_survey_plane
from fishbone.geo.filing.text import encoded, texts
from fishbone.geo.where import Filter
from fishbone.toolkit import Choice, Crs, FieldName, Flag, LayerName, Outcome, Output, Text, Where, tool
from fishbone.toolkit.files import FileName, FileOutput
from fishbone.tools.common import number, saved

_MAX_FILES = 5000
_PARCELS = LayerName("地块图层", geometry=("polygon",))
_NUMBER_FIELD = FieldName("地块编号字段", hint="不填则自动识别")
_TXT_OUTPUT = FileOutput(
    suffix="界址点", formats=("txt",), may_be_folder=True, hint="以 .txt 结尾的路径；以 / 结尾则每个地块一个文件"
)
_AREA_UNIT = Choice("面积单位", {"hectare": "公顷 ha", "m2": "平方米 平米 ㎡"})
_ORDER = "每个地块从西北角的 J1 起顺时针编号，洞逆时针接着编；X 是北坐标，Y 是东坐标，取到毫米。"


@tool(
    "导入勘测定界 TXT",
    "create",
    keywords="txt 勘测定界 勘界 报批 报盘 界址点坐标 交换格式 转成面",
    example=("把勘测定界的报批.txt转成面", {"path": "报批.txt"}),
)
def import_boundary_txt(
    workspace: Workspace,
    path: Annotated[Item, FileName("TXT 文件或文件夹")],
    crs: Annotated[CRS | None, Crs("坐标所用的坐标系", hint="文件没写时才填")] = None,
    swap: Annotated[bool, Flag("对调 X、Y")] = False,
    *,
    output: Annotated[Target, Output(suffix="地块")],
) -> Outcome:
    """把勘测定界的界址点坐标 TXT（一个或整个文件夹）转成面，并与文件里写的面积核对。"""
    features, units, skipped = read_boundaries(workspace, path, crs, swap)
    total, differences = round(float(features.table["平面面积"].sum()), 2), features.table["面积差"].abs()
    largest = None if differences.isna().all() else float(differences.max())
    note = f"读了 {len(units)} 个文件" + (f"，另有 {len(skipped)} 个没能读入，结果不全" if skipped else "")
    note += f"。坐标系是 {crs_label(features.crs)}。" if features.crs else "。"
    note += f"平面面积合计 {number(total)} 平方米。"
    if largest is None:
        note += "文件里没有可核对的面积。"
    else:
        note += f"从数值看，文件里的面积以{listing(sorted(set(units) - {''}))}为单位；"
        note += f"与按坐标算出的相比，最大相差 {largest:.2f} 平方米，各地块见表（单位都是平方米）。"
    outcome = saved(features, output, note, if_empty="", area=total, largest_difference=largest, skipped=skipped)
    shown = ("来源文件", "地块编号", "地块名称", "文件面积", "平面面积", "面积差")
    return replace(outcome, rows=features.table[list(shown)].round(2).to_dict("records"))


@tool(
    "导出勘测定界 TXT",
    "create",
    keywords="txt 勘测定界 勘界 报批 报盘 界址点坐标 交换格式",
    example=("把地块导成报批用的txt", {"layer": "地块", "output": "报批.txt"}),
)
def export_boundary_txt(
    workspace: Workspace,
    layer: Annotated[Layer, _PARCELS],
    output: Annotated[Target, _TXT_OUTPUT],
    where: Annotated[Filter | None, Where()] = None,
    field: Annotated[str | None, _NUMBER_FIELD] = None,
    by: Annotated[str | None, FieldName("分文件的字段", hint="每个值一个文件")] = None,
    unit: Annotated[str, _AREA_UNIT] = "hectare",
    producer: Annotated[str | None, Text("数据产生单位")] = None,
) -> Outcome:
    """把地块写成报批用的勘测定界界址点坐标 TXT，可以合成一个文件，也可以分成多个。"""
    features, note = on_survey_plane(layer.read(where=where), is_filed=True)
    header = boundary_text.header_lines(features, producer or "", date.today())
    groups: dict[str, list[list[str]]] = {}
    is_folder = output.item.file.suffix.lower() != ".txt"
    names = boundary_text.attributes(features, field)["地块编号"] if is_folder and not by else texts(features, by)
    for name, lines in zip(names, boundary_text.parcel_lines(features, field, unit == "hectare"), strict=True):
        groups.setdefault(name, []).append(lines)
    place = re.sub(r"(?i)\.txt$", "", output.item.ref) if by else output.item.ref
    targets = _file_for_each(workspace, place, list(groups)) if by or is_folder else [output]
    change = Several(
        [
            WriteFile(target, encoded([*header, *(line for lines in own for line in lines)]), f"{len(own)} 个地块")
            for target, own in zip(targets, groups.values(), strict=True)
        ]
    )
    message = (
        f"已把 {len(features)} 个地块写成 {len(targets)} 个 TXT 文件，存放在 {place}。{note}"
        f"坐标系是 {crs_label(features.crs)}。{_ORDER}各圈首尾闭合，界址点数含闭合的那一行。"
        f"面积是平面面积，单位是{_AREA_UNIT.labels[unit]}；文件是 GBK 编码。"
    )
    return Outcome(message, {"count": len(features), "files": len(targets)}, change=change)


@tool(
    "界址点",
    "create",
    keywords="界址点 成果表 拐点 西北角 顺时针 宗地",
    example=("给地块出一张界址点成果表", {"layer": "地块", "output": "界址点成果表.xlsx"}),
)
def boundary_points(
    layer: Annotated[Layer, _PARCELS],
    output: Annotated[Target, Output(suffix="界址点", hint="名称得到点图层；以 .xlsx 结尾得到界址点成果表")],
    where: Annotated[Filter | None, Where()] = None,
    field: Annotated[str | None, _NUMBER_FIELD] = None,
) -> Outcome:
    """从西北角起顺时针给地块的界址点编号，生成点图层，或带坐标和边长的界址点成果表（.xlsx）。"""
    features, note = on_survey_plane(layer.read(where=where), is_filed=False)
    points, attributes = corners(features.shapes), boundary_text.attributes(features, field)
    note += _ORDER
    if output.item.format != "xlsx" or output.item.member:
        return saved(_point_layer(features, points, attributes["地块编号"]), output, note, if_empty="")
    from fishbone.data.boundary_workbook import workbook  # openpyxl is slow to import

    areas, system = shapely.area(features.shapes).tolist(), crs_label(features.crs) if features.crs else "未定义"
    content = workbook(closed(points), attributes["地块编号"], attributes["地块名称"], areas, system)
    what = f"{len(features)} 个地块、{len(points)} 个界址点"
    message = f"已生成界址点成果表，共 {what}，存放在 {output.item.ref}。{note}边长和面积按平面坐标计算。"
    return Outcome(message, {"count": len(points), "parcels": len(features)}, change=WriteFile(output, content, what))


def _point_layer(parcels: Features, points: pd.DataFrame, numbers: list[str]) -> Features:
    columns = {
        Field("地块编号", "TEXT"): np.array(numbers, dtype=object)[points["parcel"]],
        Field("圈号", "LONG"): points["ring"],
        Field("点号", "TEXT"): "J" + points["number"].astype(str),
        Field("X", "DOUBLE", alias="X（北坐标）"): points["north"],
        Field("Y", "DOUBLE", alias="Y（东坐标）"): points["east"],
        Field("边长", "DOUBLE", alias="到下一点的边长（米）"): points["edge"].round(3),
    }
    return Features.build(parcels.name, columns, shapely.points(points["east"], points["north"]), "point", parcels.crs)


def _file_for_each(workspace: Workspace, folder: str, names: list[str]) -> list[Target]:
    if len(names) > _MAX_FILES:
        raise FishBoneError(
            "too_large", f"这会写出 {len(names)} 个文件，超过了 {_MAX_FILES} 个。请先筛选，或合成一个文件。"
        )
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r'[<>:"|?*/\\\x00-\x1f]|^\.', "_", name)[:60] or "未填"
        while stem.casefold() in stems:
            stem += "_"
        stems[stem.casefold()] = stem
    return [file_target(workspace, [*folder.split("/"), f"{stem}.txt"]) for stem in stems.values()]
