"""Verbs and the tools that carry them out: no verb may be left undone, and no data changed unasked."""

import re
from collections.abc import Iterator

from fishbone.agent.sentence.asides import asides
from fishbone.agent.sentence.conditions import OTHERS
from fishbone.agent.sentence.form import Form, words_of
from fishbone.agent.sentence.mentions import Sentence
from fishbone.agent.sentence.questions import READERS
from fishbone.toolkit import Tool

# Besides the tools that are declared with the word, those whose name matches.
_DOERS = {
    "删(?:除|掉|了|去)?": "delete|remove|clear|undo|repair|erase|generalize",
    "缓冲|外扩": "buffer",
    "裁(?:剪|切)?": "clip|erase|split|cut|land_use",
    "(?:^|(?<=,))(?:再|然后|并)?(?:上传|提交|发送|发到|寄)": "(?!)",
    "[加放]到地?图上?": "add_layer|set_|zoom|select|draw|search|geocode|move_layer",
    "粗线|细线": "set_simple",
    "清空": "delete|clear|calculate|remove|new_document",
    "擦": "erase",
    "追加": "append|merge|select",
    "(?:分别|分开)[存导]|一个.{1,3}一个(?:图层|文件)": "split|export",
    "像元|分辨率": "raster|vectorize|interpolate|density|describe|zonal|reclass|slope|aspect|shade|shed|contour|_map",
    "平均": "summar|statistics|dissolve|join|chart|near|graduated|interpolate",
    "填[充色]|空心|描边|边框|[红黄蓝黑白]边": "set_|export_map",
    "排[前后]面|从[大小高低多少长短]到[大小高低多少长短]|[升降]序": ("query|export$|chart|summarize$|convert|grad"),
    "融合": "dissolve|buffer|generalize|merge",
    "[上设着配]色|渲染": "set_",
    "标注|字号|字体": "label",
    "隐藏": "visibility|definition|label|basemap",
    "备份": "copy|export|compress",
    "改名|重命名": "rename|alter|calculate_field",
    "高亮|选中|[加反也]选|图上选": "select",
    "分级|重分类": "class|graduated|chart|summar|split|unique",
    "平差": "adjust",
    "插值": "interpolate|project_raster",
    "检查[^,]{0,3}几何|几何检查|[查跑]..?拓扑": "_geometry",
    "打个?包|压成|压缩(?!包)": "compress",
    "(?:饼状?|柱[状形]?|条形|扇形|折线|曲线|直方|统计)图": "chart",
    "[标写]上(?=[Ⓕ□]|.{0,4}名)|注记": "label|export|calculate|number",
    "[标涂染刷][红橙黄绿蓝紫黑]|[涂染刷]成": "set_|select",
    "加粗|线宽": "set_simple|label|export_map",
    "缩放": "zoom|export_map",
    "Ⓕ[里中]的[^,]{1,8}(?:替换|换|改)[成为]": "calculate_field",
    "对调|互换": "fix_dat|import|move",
    "更新": "calculate|refresh|convert_classes|adjust|join|number",
    "各(?=[有占]|多少|几)": "summar|class|zonal|unique|chart|query|near",
}
# By the start of a tool's name, words without which nobody is asking for it.
_ASKED_WITH = {
    "delete": "[删除去掉清扔丢剔销废撤干移]|不要.*了|不要$|没用|只保?留|仅保?留|delete|drop",
    "calculate_geometry": "面积|[长亩米]|坐标|[经纬]度|公[顷里]|平方|几何|大小|多大|里程|[xy]|mj|area|length|calc",
    "calculate_": "[算加减乘除写填存列求量提改换设赋调变清置标记归翻增降涨=]|字段|[更刷]新|等于"
    "|取整|舍入|小数|(?:不对|错了),?是|应该?[是为]|(?:现在|以后)叫|calc",
    "select_by_attribute": "[选亮挑找筛圈标加去勾]|select",
    "alter_field": "字段|列|表头|别名|改名|更名|命名|改叫|alter",
    "set_definition_query": "[只仅光筛]|过滤|显示|定义|隐藏|不看",
    "split_by_attribute": "[拆导存切]|分[开割成别出]|图层|文件|单独|输出|shp|split",
    "cut_polygons": "切[开成割分]|[割劈拆线]|分[成开]|裁开",
    "check_geometry": "[检查错缝碎空尖狭]|问题|重[叠复合]|压盖|拓扑|相交|毛病|[有无]效|质量|部件|异常|check",
    "clip": "[裁切剪截抠里内留套取]|部分|范围|掩膜|clip",
    "shortest_path": "[路走到去远近至]|距离|导航|path|route",
    "create_": "[建创起开弄加做备搞整来要新空]|生成|new|create|mkdir",
    "save_places": "地点|标[记出]|[搜查]|poi|这些|它们|刚|点",
    "add_bookmark": "书签|收藏|位置|视[图角野]|范围|[这此][儿里处]|画面|记|bookmark",
    "export_map": "图(?![层斑])|打印|[横竖][版向]|网页|a[0-4]|pdf|png|jpe?g|svg|html|dpi|标题|比例|map|重[出导]",
    "get_workspace": "工作|目录|文件|路径|项目|存|放|数据|位置|workspace",
    "save_document": "图(?![层片])|文档|工程|样式|画面|当前|现在|布局|^(?:保存|存)(?:一?下|盘)?$",
    "undo": "[撤恢还复退回悔错误]|不[对该要行]|算了|取消|别|手滑|白|重来|undo|ctrl",
    "geocode": "哪|位置|地[址方点]|经纬度|坐标|[查找搜定标飞跳]|geocode",
    "erase": "[扣擦挖抠外除去减剩刨避抹掉不没未]|求差|erase",
}
_CHANGING = "改[成为]|应该?[是为](?=Ⓝ|Ⓥ)|赋值|清[空零]|置空|(?<=[Ⓕ‥□])[写填](?![了的着过得])"
# A question, a supposition or a denial is no order to change data. 能不能… and …不要了 are.
WONDERING = re.compile(
    "如果(?!.*[就则])|假[如设]|要不要|会不会|会(?=影响|怎|有|剩|少|变)|怎[么样]|如何|为什么|哪[些几个]|多少"
)
_DENYING = (
    "(?<![能可分类级性识区等])(?:不(?![^删改动去除撤,]{1,2}了,|要了|要$|要[,。]|需要|对|同|小心|好意思)"
    "|没(?![用了])|别(?![的名人])|[未勿])[^,□]{0,3}"
)
_TOLD_OF = re.compile("[的后完过好错区带]|了?的|结果|范围|出来的|之[前后]")
_WRITING = (
    "字段|[写填存放补]|加[个一两到]|[添增]加|[一两新]列|属性|表里|[更刷]新|重新?计?算"
    "|几何|每|算[到进上]|calc|^(?!.*多[少大长]).*给(?!我)"
)
_FINDERS = ("geocode", "reverse_geocode", "search_poi")
_ANY_TOOL = ("batch", "run_gp", "gp_tools", "undo")


def is_unasked(tool: Tool, sentence: Sentence) -> bool:
    """A bare 人口小于600的 deletes and writes nothing. With 也 or 呢 the verb is the last request's."""
    names = [one for one in sentence.mentions if one.data and not one.is_loose]

    def is_said(words: str) -> bool:
        found = re.finditer(f"{words}|也|呢|还有|同样", sentence.plain)
        return any(not any(one.start <= word.start() < one.end for one in names) for word in found)

    if tool.name == "calculate_geometry" and not is_said(_WRITING):  # a wish for the figure writes nothing
        return sentence.last_tool not in (tool.name, "add_fields")
    if tool.name.startswith("split") and sentence.last_tool in READERS:  # 按权属分开看 is more figures
        return not is_said("[存导拆切裁割]|图层|文件|gdb")
    if tool.name == "save_places" and sentence.last_tool in _FINDERS:
        return False
    return not all(is_said(words) for start, words in _ASKED_WITH.items() if tool.name.startswith(start))


def qualifies_rows(sentence: Sentence) -> bool:
    """In 删掉最宽的路 and 删除人口少的 the field only says which rows."""
    text = sentence.plain
    return any(
        text[: one.start].endswith(("最", "太", "很"))
        or re.match("[最太很较偏比]*[大小多少高低长短宽窄]的", text[one.end :])
        for one in sentence.mentions
        if one.kind == "field"
    )


def undone(form: Form) -> Iterator[str]:
    if form.tool.effect == "read" or form.tool.name in READERS:
        changing = f"(?:都|全部?|统一)(?:{_CHANGING})" if form.earlier else _CHANGING
        yield from (form.words(match.span()) for match in form.find(f"{changing}|改过来|[改更纠]正(?![数值])"))
    if form.tool.effect == "delete" or form.tool.name in ("calculate_field", "undo", "rename", "append"):
        yield from _hesitations(form)
    if form.tool.name == "delete_fields" and qualifies_rows(form.sentence):
        yield form.sentence.text
    for verb, doers in _DOERS.items():
        if form.tool.name in _ANY_TOOL or re.search(doers, form.tool.name):
            continue
        for match in form.find(verb):
            is_asked = not re.search("[不别没已被]要?用?经?$", form.text[: match.start()])
            is_asked = is_asked and not (doers == "compress" and str(form.args.get("output")).endswith(".zip"))
            is_near = "distance" in form.args and doers == "buffer" and re.search("[内里]", form.text[match.end() :])
            if (
                is_asked
                and not is_near
                and not _TOLD_OF.match(form.text, match.end())
                and match[0] not in words_of(form.tool)
            ):
                yield form.words(match.span())


def _hesitations(form: Form) -> Iterator[str]:
    names = [one for one in form.sentence.mentions if one.kind != "number" and not one.is_loose]
    for match in WONDERING.finditer(form.text):
        if not any(one.start <= match.start() < one.end for one in names):
            yield form.words(match.span())
    for match in form.find(_DENYING):
        is_aside = any(start <= match.start() < end for start, end in asides(form)) and form.tool.effect == "map"
        is_aside = is_aside or (form.tool.name == "undo" and bool(re.match(".{1,2}[删改算动]", match[0])))  # the regret
        if not is_aside and not re.search(
            f"(?:{OTHERS})[^,]*$", form.text[: match.start()]
        ):  # 其他的不动 goes without saying
            yield form.words(match.span())
