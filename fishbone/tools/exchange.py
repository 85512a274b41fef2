"""From one format to another."""

import re
from dataclasses import dataclass, replace
from typing import Annotated

from pyproj import CRS

from fishbone.data.changes.layers import written_format
from fishbone.data.changes.packing import Pack
from fishbone.data.items import Item
from fishbone.data.layer import Layer
from fishbone.data.targets import Target, file_target
from fishbone.data.workspace import Workspace
from fishbone.data.write import without_kept_measures
from fishbone.errors import FishBoneError, listing
from fishbone.geo import points
from fishbone.geo.crs import crs_label, project, same_crs
from fishbone.geo.where import Filter
from fishbone.toolkit import (
    Choice,
    Crs,
    FieldName,
    LayerName,
    Outcome,
    Output,
    PathName,
    Text,
    Where,
    tool,
)
from fishbone.toolkit.scope import Scope
from fishbone.tools.common import saved
from fishbone.tools.picking import MEASURES, exact_name, pick_rows

_IN_TABLES = Choice("表格里的图形", {"auto": "自动", "xy": "坐标列 坐标 经纬度", "wkt": "WKT", "none": "不要 无"})
_HOLD_TABLES = ("gdb", "gpkg", "parquet")


@dataclass(frozen=True)
class _TableOrPoints(LayerName):
    """Of a GPX file, the waypoints, or else the points of its lines."""

    def opened(self, item: Item, scope: Scope) -> Layer:
        if item.format == "gpx":
            wanted = item.member.removesuffix("s")
            inside = scope.workspace.children(item.container)
            item = next((one for one in inside if one.member.startswith(wanted) and "points" in one.member), item)
        return super().opened(item, scope)


@tool(
    "导出",
    "create",
    aliases="Select",
    keywords="另存 存成 存为 导成 转成 转换 提取 筛选 挑出 单独 shp dat cass excel csv geojson gpkg "
    "kml kmz gpx dxf fgb flatgeobuf parquet wkt 奥维 谷歌地球",
    example=("把学校导出成Excel", {"layer": "学校", "output": "学校.xlsx"}),
)
def export(
    layer: Annotated[Layer, LayerName("图层")],
    output: Annotated[Target, Output()],
    where: Annotated[Filter | None, Where()] = None,
    fields: Annotated[
        list[str] | None, FieldName("要导出的字段", hint="改名写成 旧:新", many=True, may_be_new=True)
    ] = None,
    sort: Annotated[list[str] | None, Text("排序", hint="如 人口:desc", many=True)] = None,
    crs: Annotated[CRS | None, Crs("转换到坐标系", hint="如 4490、4548")] = None,
    geometry: Annotated[str, _IN_TABLES] = "auto",
) -> Outcome:
    """把图层或其中满足属性条件的记录另存一份，格式由扩展名决定。"""
    new_names = dict(_renaming(layer, item) for item in fields or [])
    if len({name.casefold() for name in new_names.values()}) < len(fields or []):
        raise FishBoneError("bad_argument", "要导出的字段有重复，或改名后重名。请改成各不相同。")
    format = written_format(output, layer.geometry)
    if format.keeps.shapes or layer.geometry == "none":
        geometry = "none"
    elif geometry == "auto":  # a parcel's WKT is too long for a cell of Excel's
        geometry = (
            "none" if fields else "xy" if layer.geometry == "point" else "wkt" if format.name == "csv" else "none"
        )
    has_shapes = format.keeps.shapes or geometry != "none"
    features, note = pick_rows(layer, list(new_names) or None, has_shapes, where, sort)
    if new_names:
        # A measure that is asked for by name is wanted as it is, whatever the output keeps up itself.
        chosen = tuple(
            replace(one, name=new_names[one.name], editable=one.editable or new_names[one.name] != one.name)
            for one in features.fields
        )
        features = replace(features, fields=chosen, table=features.table.rename(columns=new_names))
    if layer.geometry == "none" and format.keeps.shapes and (crs or format.name not in _HOLD_TABLES):
        features, columns = points.as_shapes(features, crs)
        note += columns
    if crs and has_shapes and features.geometry != "none" and not same_crs(features.crs, crs):
        features = without_kept_measures(project(features, crs))
        note += f"坐标系已转换为 {crs_label(crs)}。"
    if geometry != "none":
        features, columns = (points.with_coordinates if geometry == "xy" else points.with_wkt)(features)
        features, note = replace(features, geometry="none"), note + columns
    return saved(features, output, note, if_empty="没有记录满足条件" if where else "图层里没有记录")


@tool(
    "表格转点",
    "create",
    keywords="转点 转成点 展点 经纬度 坐标 xy 高程点 dat",
    example=("把点位.csv按经纬度转成点", {"layer": "点位.csv"}),
)
def table_to_points(
    layer: Annotated[Layer, _TableOrPoints("表格", hint="CSV、Excel、CASS 的 dat 或 GPX")],
    x: Annotated[str | None, FieldName("经度或东坐标列", hint="不填则自动识别")] = None,
    y: Annotated[str | None, FieldName("纬度或北坐标列")] = None,
    z: Annotated[str | None, FieldName("高程列")] = None,
    wkt: Annotated[str | None, FieldName("WKT 图形列")] = None,
    crs: Annotated[CRS | None, Crs("坐标所用的坐标系", hint="如 4490、4548")] = None,
    *,
    output: Annotated[Target, Output(suffix="点")],
) -> Outcome:
    """按坐标列把表格变成点图层，支持度分秒。"""
    table = layer.read()
    if layer.item.format == "gpx":
        made, note = project(table, crs) if crs else table, f"取的是 {layer.item.ref}；GPX 的坐标是 WGS84 经纬度。"
    else:
        made, note = points.table_to_points(table, x=x, y=y, z=z, wkt=wkt, crs=crs)
    return saved(made, output, note, if_empty="表格里没有记录")


@tool(
    "打包",
    "create",
    aliases="zip",
    keywords="压缩 打包 压成 zip",
    example=("把城区.gdb打包成zip", {"paths": ["城区.gdb"]}),
)
def compress(
    workspace: Workspace,
    paths: Annotated[list[Item], PathName("要打包的数据", hint="文件、文件夹或地理数据库", many=True)],
    output: Annotated[str | None, Text("压缩包名称")] = None,
) -> Outcome:
    """把文件、文件夹或整个地理数据库原样压缩成一个 zip。"""
    for item in paths:
        workspace.check_is_users(item)
    first = paths[0]
    name = output or (first.file.name if first.file.is_dir() else first.file.stem)
    target = file_target(workspace, workspace.split(name if name.lower().endswith(".zip") else f"{name}.zip"))
    change = Pack(paths, target)
    message = f"已把 {listing(item.ref for item in paths)} 打包为「{target.item.ref}」，共 {len(change.files)} 个文件。"
    return Outcome(message, {"count": len(change.files)}, change=change)


def _renaming(layer: Layer, item: str) -> tuple[str, str]:
    """The exact name of a field, and its name in the output."""
    is_field = any(field.name == item for field in layer.fields)
    old, *new = [item] if is_field else map(str.strip, re.split("[:：]", item, maxsplit=1))
    name = exact_name(layer, old)
    return name, (new[0] if new and new[0] else name.removeprefix("@") if name in MEASURES else name)
