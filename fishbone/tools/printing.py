"""Pictures to hand in: maps and charts."""

from typing import Annotated

import numpy as np

from fishbone.data.changes.files import WriteFile
from fishbone.data.layer import Layer
from fishbone.data.targets import Target
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.geo.chart import KINDS, Chart, Request, chart_of
from fishbone.geo.crs import check_crs
from fishbone.geo.series import MEASURES
from fishbone.geo.statistics import Statistic
from fishbone.geo.summary import usual_statistic
from fishbone.geo.units import Unit
from fishbone.geo.where import Filter
from fishbone.maps import store
from fishbone.maps.document import MapDocument, MapLayer
from fishbone.maps.mercator import in_degrees
from fishbone.toolkit import Choice, FieldName, Integer, LayerName, Outcome, Statistics, Text, UnitName, Where, tool
from fishbone.toolkit.map_names import Amount, MapLayerName, OnMap
from fishbone.toolkit.pictures import PictureOutput, format_of
from fishbone.tools.common import METHOD, among, records
from fishbone.tools.reading import MAX_ROWS

_CHART_KIND = Choice(
    "图表类型",
    {
        "bar": "柱状图 柱形图 条形图 柱状 column",
        "pie": "饼图 饼状图 扇形图",
        "line": "折线图 折线 曲线图 趋势图",
        "histogram": "直方图 分布图 hist",
    },
)
_LAYOUT = Choice(
    "纸张方向",
    {"auto": "自动 默认 default", "landscape": "横向 横版 横 horizontal", "portrait": "纵向 竖向 竖版 竖 纵 vertical"},
)
_MAP_OUTPUT = PictureOutput(
    "输出文件", hint="以 .png、.jpg、.pdf、.svg 或 .html 结尾", formats=("png", "jpg", "pdf", "svg", "html")
)
_SCALE = Amount("比例尺", 50, 1e8, r"^1\s*[:∶比/]", hint="1:5000 写 5000；不填则自动取整")
_GRID = Choice("图廓坐标", {"degrees": "经纬度", "metres": "平面坐标 方里网 公里网 meters", "none": "不注 无 不要"})
_MEASURE_WORDS = {"@area": "@area", "@面积": "@area", "@length": "@length", "@长度": "@length"}


@tool(
    "导出地图",
    "create",
    keywords="出图 制图 打印 专题图 图名 图例 指北针 导出地图 图片 pdf png a4 a3 网页 离线",
    example=(
        "把地图导出成 A3 的 PDF，图名叫城区用地现状图",
        {"output": "城区用地现状图.pdf", "title": "城区用地现状图", "page": "A3"},
    ),
)
def export_map(
    workspace: Workspace,
    output: Annotated[Target, _MAP_OUTPUT],
    title: Annotated[str | None, Text("图名")] = None,
    layout: Annotated[str, _LAYOUT] = "auto",
    page: Annotated[str, Choice("纸张", {"A4": "A4", "A3": "A3"})] = "A4",
    dpi: Annotated[int, Integer("分辨率", minimum=50, maximum=600)] = 300,
    scale: Annotated[float | None, _SCALE] = None,
    layer: Annotated[OnMap | None, MapLayerName("图幅套住的图层", hint="不填则按地图现在的范围")] = None,
    grid: Annotated[str, _GRID] = "degrees",
    author: Annotated[str | None, Text("制图单位")] = None,
    note: Annotated[str | None, Text("图下的说明")] = None,
) -> Outcome:
    """把当前地图排成带图名、图例、比例尺和指北针的一页，存为图片或 PDF；也可存成离线网页。"""
    from fishbone.maps.printing import sheet, subject

    document, format = store.load(workspace), format_of(output.item.ref)
    main = _shown_in(document, layer) if layer else None
    title = title or _usual_title(output, document, main)
    if format == "html":
        return _web_page(workspace, document, title, output)
    shown = subject.subject_of(workspace, document, main.name if main else "")
    setup = sheet.Setup(title, page, layout, dpi, round(scale) if scale else None, grid, author or "", note or "")
    printed = sheet.print_map(shown, setup, format)
    frame, paper = printed.frame, f"{page} {_LAYOUT.labels[printed.layout]}"
    measure = f"比例尺 1:{frame.scale}（按原大打印时）" if frame.scale else "没有比例尺、指北针和坐标"
    message = (
        f"已导出「{excerpt(title)}」，{_kept_at(output)}。{paper}，{measure}，图层：{listing(printed.layers) or '无'}。"
    )
    message += f"放了 {printed.labels} 个标注，放不下的已省略。" if printed.labels else ""
    data = {
        "page": page,
        "layout": printed.layout,
        "dpi": dpi,
        "scale": frame.scale,
        "extent": in_degrees(frame.bounds) if frame.scale else None,
        "layers": printed.layers,
        "legend": printed.legend,
        "labels": printed.labels,
        "basemap": printed.attribution or None,
    }
    return Outcome(message, data, change=WriteFile(output, printed.content, f"{paper}的地图"))


@tool(
    "统计图",
    "create",
    keywords="统计图 图表 柱状图 柱形图 条形图 饼图 饼状图 折线图 直方图 趋势图",
    example=("画一张各地类面积的饼图，单位亩", {"layer": "地块", "by": ["地类"], "kind": "pie", "unit": "亩"}),
)
def chart(
    layer: Annotated[Layer, LayerName("图层")],
    by: Annotated[list[str], FieldName("分组字段", hint="直方图填数字字段或 @area", many=True, may_be_new=True)],
    statistics: Annotated[
        list[Statistic] | None, Statistics(hint="如 人口:sum、count；不填则面图层算面积，线图层算长度")
    ] = None,
    kind: Annotated[str, _CHART_KIND] = "bar",
    title: Annotated[str | None, Text("标题")] = None,
    unit: Annotated[Unit | None, UnitName("单位", hint="平方米、亩、公顷、千米等")] = None,
    method: Annotated[str, METHOD] = "auto",
    where: Annotated[Filter | None, Where()] = None,
    sort: Annotated[str | None, Choice("排序", {"value": "从大到小 降序 desc", "name": "按名称 按顺序"})] = None,
    classes: Annotated[int | None, Integer("最多画几类", hint="直方图是分几段", minimum=2, maximum=100)] = None,
    *,
    output: Annotated[Target, PictureOutput(suffix="统计图", hint="名称，或以 .png、.jpg、.pdf、.svg 结尾的路径")],
) -> Outcome:
    """分组统计后画成柱状图、饼图、折线图或直方图，存为图片，并给出数字。"""
    from fishbone.maps.printing import charts

    by = list(dict.fromkeys(_MEASURE_WORDS.get(name.casefold(), name) for name in by))
    fields = [layer.field(name).name for name in by if name not in MEASURES]
    is_measurable = bool(layer.crs or unit) and kind != "histogram"
    statistics = statistics or [usual_statistic(layer.geometry, is_measurable=is_measurable)]
    needs_shapes = len(fields) < len(by) or any(one.needs_shapes for one in statistics)
    fields += [name for one in statistics for name in one.field_names]
    features = layer.read(fields, shapes=needs_shapes, where=where)
    if not len(features):
        raise FishBoneError("bad_argument", f"「{layer.name}」没有{among(where)}记录，画不成图。请检查图层和筛选条件。")
    if needs_shapes:
        check_crs(features)
    made = chart_of(features, Request(kind, by, statistics, unit, method, sort, classes))
    title, label = title or made.title, KINDS[made.kind]
    basis = f"「{layer.name}」{among(where) or '的'} {len(features)} 条记录。{_chart_notes(made)}"
    picture = charts.draw(made, title, f"数据：{basis}", format_of(output.item.ref))
    data = {
        "count": len(made.table),
        "totals": made.totals,
        "units": list(made.measures.values()),
        "method": listing(made.measures),
    }
    rows = records(made.table.take(np.arange(min(MAX_ROWS, len(made.table)))))
    return Outcome(f"已画好{label}，{_kept_at(output)}。依据{basis}", data, rows, WriteFile(output, picture, label))


def _shown_in(document: MapDocument, layer: OnMap) -> MapLayer:
    """For this export only: the document is not stored."""
    return document.add(layer.item, layer.stored.geometry, None if layer.is_new else layer.name)


def _web_page(workspace: Workspace, document: MapDocument, title: str, output: Target) -> Outcome:
    from fishbone.maps.offline import page

    message = f"已导出「{excerpt(title)}」，{_kept_at(output)}。用浏览器打开即可，不需要联网。"
    message += "网页里带着图层的全部属性，外发前请留意。"
    return Outcome(message, change=WriteFile(output, page(workspace, document, title).encode(), "离线网页地图"))


def _usual_title(output: Target, document: MapDocument, main: MapLayer | None) -> str:
    """A file called 用地现状图 names its map; one called map or 地图 does not."""
    if len(stem := output.item.name) > 3 and stem.endswith("图"):
        return stem
    visible = [layer for layer in document.layers if layer.visible]
    layers = [main] if main else [layer for layer in visible if layer.theme] or visible
    return document.name or (f"{layers[-1].name}分布图" if layers else "位置图")


def _chart_notes(made: Chart) -> str:
    notes = "".join(f"{method}，单位{unit}。" for method, unit in made.measures.items())
    if made.classes.folded:
        notes += f"较小的 {made.classes.folded} 类合为一项。"
    return notes + ("各区间含下限、不含上限，最后一个含上限。" if made.kind == "histogram" else "")


def _kept_at(output: Target) -> str:
    return f"存放在 {output.item.ref}" + ("，替换了原有的文件" if output.existing else "")
