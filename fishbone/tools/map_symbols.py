"""How layers look: symbols, transparency and labels."""

from dataclasses import asdict, replace
from typing import Annotated

import pandas as pd

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.fields import Field
from fishbone.maps import themes
from fishbone.maps.colors import NONE, parse_ramp
from fishbone.maps.document import Labels, Theme
from fishbone.maps.located import MEASURES, locate
from fishbone.toolkit import Choice, FieldName, Integer, Outcome, Text, tool
from fishbone.toolkit.map_names import Amount, Color, MapLayerName, OnMap
from fishbone.toolkit.names import SPATIAL

_FEATURES = MapLayerName(geometry=SPATIAL)
_FIELD = FieldName("字段", hint="也可以是 @area 或 @length", may_be_new=True)
_PIXELS = "像素|px|pt|磅|号"
_LEGEND = {"label": "图例", "count": "个数"}
_METHOD = Choice(
    "分级方法",
    {
        "natural_breaks": "自然间断点 自然断点 自然间断 jenks NaturalBreaks",
        "equal_interval": "等间距 等间隔 相等间隔 等距 equal",
        "quantile": "分位数 等数量 quantiles",
        "std": "标准差 standard_deviation",
    },
)


@tool(
    "单一符号",
    "map",
    keywords="颜色 红色 蓝色 绿色 黄色 黑色 边框 轮廓 描边 线宽 加粗 空心 符号 大小",
    example=("把道路改成红色，线宽3", {"layer": "道路", "color": "红色", "size": 3}),
)
def set_simple_renderer(
    layer: Annotated[OnMap, _FEATURES],
    color: Annotated[str | None, Color("颜色", hint="如 红色、浅蓝、#ff0000；不填充写 无")] = None,
    outline: Annotated[str | None, Color("边框颜色")] = None,
    size: Annotated[float | None, Amount("点的大小或线宽", 0.1, 60, _PIXELS, hint="像素")] = None,
) -> Outcome:
    """给整个图层设一种颜色。只给边框或大小时，已有的分类颜色不变。"""
    if layer.stored.geometry == "line":
        color, outline = color or outline, None
    if color == NONE and (layer.stored.geometry == "line" or (outline or layer.stored.outline) == NONE):
        raise FishBoneError("bad_argument", "这样设置就什么也看不见了。要隐藏图层，请用「显示或隐藏」。")
    with layer.editing() as shown:
        is_heat = shown.theme is not None and shown.theme.kind == "heatmap"
        shown.theme = None if color or is_heat or not (outline or size) else shown.theme
        shown.color, shown.is_plain = color or shown.color, shown.is_plain and not color
        shown.outline, shown.size, shown.visible = outline or shown.outline, size or shown.size, True
    given = {"颜色": color, "边框": outline, "大小": size and f"{size:g} 像素"}
    said = "，".join(f"{label} {'无' if value == NONE else value}" for label, value in given.items() if value)
    data = {"name": shown.name, "color": shown.color, "outline": shown.outline, "size": shown.size}
    return Outcome(f"已设置「{shown.name}」的符号：{said or '恢复为一种颜色'}。", data)


@tool(
    "分类设色",
    "map",
    keywords="上色 着色 设色 渲染 配色 不同颜色 分色 专题图 唯一值渲染",
    example=("把地块按地类上色", {"layer": "地块", "field": "地类"}),
    headings=_LEGEND,
)
def set_unique_value_renderer(
    layer: Annotated[OnMap, MapLayerName()],
    field: Annotated[str | None, FieldName("字段", hint="栅格不用填")] = None,
    colors: Annotated[list[str] | None, Text("指定颜色", hint="如 耕地:黄色、水域:蓝色；不填则自动", many=True)] = None,
) -> Outcome:
    """按字段的不同取值（如地类）给地图上的图层上不同的颜色。"""
    described, values = _values(layer, field)
    # Rows that a filter hides get their colours too, for when it is cleared.
    every = locate(layer.item).column(described.name) if layer.stored.where else values
    return _themed(layer, themes.unique(described, every, colors or [], layer.stored.theme), described, values, "类")


@tool(
    "分级设色",
    "map",
    keywords="分级 渐变 深浅 色带 上色 着色 渲染 专题图",
    example=("把小区按人口分5级上色", {"layer": "小区", "field": "人口", "classes": 5}),
    headings=_LEGEND,
)
def set_graduated_colors(
    layer: Annotated[OnMap, MapLayerName()],
    field: Annotated[str | None, replace(_FIELD, label="数值字段")] = None,
    classes: Annotated[int, Integer("级数", minimum=2, maximum=32)] = 5,
    method: Annotated[str, _METHOD] = "natural_breaks",
    colors: Annotated[list[str], Text("色带", hint="黄红、绿红、蓝红，或一到几种颜色", many=True)] = "黄红",  # type: ignore[assignment]
    breaks: Annotated[list[float] | None, Amount("自定的分界值", -1e18, 1e18, many=True)] = None,
) -> Outcome:
    """按数值的大小把地图上的图层分级，涂上由浅到深的颜色。"""
    if breaks and len(breaks) > 32:
        raise FishBoneError("too_large", "分界值最多 32 个。请减少一些。")
    described, values = _values(layer, field)
    theme = themes.graduated(described, values, classes, method, colors, breaks or [])
    return _themed(
        layer, theme, described, values, f"级（{'自定分界' if breaks else _METHOD.labels[method]}，每级含上限）"
    )


@tool("热力图", "map", keywords="热力 热点图 热度 聚集 密集", example=("用热力图显示学校", {"layer": "学校"}))
def set_heatmap(
    layer: Annotated[OnMap, _FEATURES],
    field: Annotated[str | None, replace(_FIELD, label="权重字段", hint="不填则每个要素一样重")] = None,
    size: Annotated[float, Amount("半径", 5, 150, _PIXELS, hint="像素")] = 28,
    colors: Annotated[list[str], Text("色带", many=True)] = "热力",  # type: ignore[assignment]
) -> Outcome:
    """用颜色显示要素的疏密。只供查看；要密度的数值请用 density。"""
    if field:
        described, values = _values(layer, field)
        field = described.name
        if left_out := len(values) - int((themes.numbers_of(described, values) >= 0).sum()):
            warn("null_result", f"有 {left_out} 个要素的「{field}」是空值或负数，没有计入。")
    theme = Theme("heatmap", field or "", parse_ramp(colors), [size])
    with layer.editing() as shown:
        shown.theme, shown.visible = theme, True
    notes = (f"，按「{field}」加权" if field else "") + ("" if "point" in shown.geometry else "，每个要素算在它的中心")
    return Outcome(f"「{shown.name}」已显示为热力图{notes}。颜色是当前视野里的相对疏密。", {"name": shown.name})


@tool(
    "图层透明度", "map", keywords="透明 半透明 不透明", example=("把地块设成50%透明", {"layer": "地块", "percent": 50})
)
def set_layer_transparency(
    layer: Annotated[OnMap, MapLayerName()],
    percent: Annotated[float, Amount("透明度", 0, 100, "%", hint="0 是不透明，100 是全透明")],
) -> Outcome:
    """设置图层的透明度。"""
    percent = round(percent * 100 if 0 < percent < 1 else percent)  # 0.5 means half
    with layer.editing() as shown:
        shown.transparency = percent
    return Outcome(f"「{shown.name}」的透明度已设为 {percent}%。", {"name": shown.name, "percent": percent})


@tool(
    "标注",
    "map",
    keywords="标注 注记 标签 标上 标出 显示名称 显示名字 名称显示 名字显示",
    example=("给学校标注名称", {"layer": "学校", "field": "名称"}),
)
def set_labels(
    layer: Annotated[OnMap, _FEATURES],
    field: Annotated[str | None, _FIELD] = None,
    size: Annotated[float | None, Amount("字的大小", 6, 60, _PIXELS, hint="像素，默认 12")] = None,
    color: Annotated[str | None, Color("字的颜色")] = None,
) -> Outcome:
    """在地图上用一个字段的值标注要素。放不下的标注，放大后才出现。"""
    old = layer.stored.labels or Labels("", 12, "#1f2937")
    if color == NONE:
        raise FishBoneError("bad_argument", "标注要有颜色。不要标注，请用「清除标注」。")
    described, values = _values(layer, field or old.field)
    if values.isna().all():
        warn("empty_result", f"「{described.name}」全是空值，没有可显示的标注。")
    labels = Labels(described.name, size or old.size, color or old.color)
    with layer.editing() as shown:
        shown.labels, shown.visible = labels, True
    return Outcome(f"已用「{labels.field}」标注「{shown.name}」。挤在一起的标注要放大后才显示。", asdict(labels))


@tool("查看标注", "read", keywords="标注设置 什么标注 哪个字段标注", example=("学校用的什么标注？", {"layer": "学校"}))
def get_labels(layer: Annotated[OnMap, replace(_FEATURES, may_add=False)]) -> Outcome:
    """查看图层的标注设置。"""
    if (labels := layer.stored.labels) is None:
        return Outcome(f"「{layer.name}」没有标注。", {"field": None})
    return Outcome(
        f"「{layer.name}」用「{labels.field}」标注，{labels.size:g} 像素，颜色 {labels.color}。", asdict(labels)
    )


@tool(
    "清除标注",
    "map",
    keywords="去掉标注 取消标注 关闭标注 不要标注 标注去 标注关",
    example=("去掉学校的标注", {"layer": "学校"}),
)
def clear_labels(layer: Annotated[OnMap, replace(_FEATURES, may_add=False)]) -> Outcome:
    """去掉图层的标注。"""
    with layer.editing() as shown:
        shown.labels = None
    return Outcome(f"「{layer.name}」不再显示标注。", {"name": layer.name})


def _values(layer: OnMap, name: str | None) -> tuple[Field, pd.Series]:
    """The field, and its values in the rows that the map shows. A raster's are a sample of its cells."""
    if layer.stored.geometry == "raster":
        from fishbone.maps.raster_drawing import glance

        if len((seen := glance(layer.item)).bands) > 1:
            raise FishBoneError("unsupported", f"「{layer.name}」是多波段影像，按它本身的颜色显示，不能设色。")
        return seen.field, pd.Series(seen.sample)
    if not name:
        fields = listing((field.name for field in layer.fields if field.type != "OID"), 30)
        raise FishBoneError("bad_argument", f"还缺少参数 field（字段）。请从「{layer.name}」的字段里选：{fields}。")
    field = Field(name.casefold(), "DOUBLE") if name.casefold() in MEASURES else layer.data.field(name)
    data = locate(layer.item)
    values = data.column(field.name)
    return field, values[data.matching(layer.stored.where)] if layer.stored.where else values


def _themed(layer: OnMap, theme: Theme, field: Field, values: pd.Series, unit: str) -> Outcome:
    rows = themes.tally(theme, field, values)
    if not field.name:  # a sample's counts would pass for the raster's
        rows = [row | {"count": None} for row in rows]
    with layer.editing() as shown:
        shown.theme, shown.visible = theme, True
    by = {"": "像元值", "@area": "面积", "@length": "长度"}.get(field.name, f"「{field.name}」")
    data = {
        "name": shown.name,
        "classes": len(theme.colors),
        "breaks" if theme.kind == "graduated" else "values": theme.values,
    }
    message = (
        f"已把「{shown.name}」按{by}分成 {len(theme.colors)} {unit}上色：{listing(row['label'] for row in rows)}。"
    )
    return Outcome(message, data, rows)
