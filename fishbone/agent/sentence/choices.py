"""Choices by their labels, and flags."""

import re

from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.mentions import mended
from fishbone.agent.sentence.questions import WHICH
from fishbone.toolkit import Choice, Flag, Param

# How people say an option, besides the words that it is declared with.
_SAID = {
    "gaps": "缝",
    "within": "完全(?:落?在|位于|处于|包含在)|整个(?:都|落)?在|全部?落?在",
    "closest": "最近的",
    "largest_overlap": "(?:跨.的)?按?(?:(?:重叠|压盖|相交)?面积|重叠)最[大多]|最大重叠",
    "outside": "只[要留]外[面侧圈]|不[含要包]括?(?:本身|自身|[里河水湖路]面)",
    "left": "左边",
    "right": "右边",
    "walk": "走",
    "x": "(?<![a-z])x(?![a-z])|东坐标",
    "y": "(?<![a-z])y(?![a-z])|北坐标",
    "length": "多长|总长|里程",
    "mean": "均高(?!程)",
    "max": "最高",
    "min": "最低",
    "centroid": "中心|形心",
    "singlepart": "多部件|拆散",
    "lines": "轮廓线?",
    "add": "[再也]选上|加选|也选中|再加上?|也[加算]上",
    "remove": "^再?(?:去掉|剔除|排除|减去)",
    "subset": "(?:已经?)?选中的.{0,6}[里中]面?再|其中",
    "landscape": "横[着的排幅]",
    "portrait": "竖[着的排幅]",
    "pie": "饼",
    "bar": "柱子?",
    "xy": "[带含加]上?(?:xy)?坐标",
    "aggregate": "[聚连]成",
    "eliminate": "[并合][到入进].{0,3}[邻旁]|碎(?:图斑|块|面)",
}
# Common words that choose an option only where there has to be one.
_SHY = {
    *[
        "不要",
        "关闭",
        "全部",
        "所有",
        "范围",
        "三调",
        "汇总",
        "新建",
        "添加",
        "标准",
        "数字",
        "农用地",
        "未利用地",
        "坐标",
        "去掉",
    ]
}
_ALONE = "(?:[转成为个条张]|(?<=结果)要|空的|新建|提取|生成){0}(?![积板])|{0}(?=图层|要素|状|文件|数据|层)"
_FLAGS = {
    "dissolve": (
        "融[合掉成]|[合并连融][成为到在]?一[个片体块起]|合并|合起来|整体|整个图层|连成片|不要?重叠",
        "不要?(?:融合|合并)",
    ),
    "keep_all": (
        "(?!)",
        "的Ⓛ|找出|哪些|有些?(?:什么|啥)|筛|提取|挑|[选导]出|只(?:要|保?留)|^[^每各]*(?:多少|几[个所条块])",
    ),
    "multipart": ("(?!)", "单部件|不要?多部件|不(?:相[连邻]|挨着)的.{0,3}(?:分开|[不别])|相邻|挨着|相连"),
    "visible": (
        "显示|打开|开[开了一着]|勾[上选]|恢复|回来|可见|[调放亮露]出来|取消隐藏|[不别]要?再?隐藏",
        "[隐藏]|勾[去取]|(?:去掉|取消)勾|关[掉闭了上一]|[不别]要?再?(?:显示|看)|取消显示",
    ),
    "swap": ("对调|互换|交换|[写弄搞]?反了|颠倒", "(?!)"),
    "recursive": ("子文件夹|子目录|递归", "(?!)"),
    "add_source": ("来源|来自哪", "(?!)"),
    "touching": ("只[留要保]|没[^,]*不要", "(?!)"),
    "in_view": ("当前|视野|屏幕|这一?[片带]", "(?!)"),
    "has_z": ("带(?:高程|z|Ⓕ(?=,|$))", "不带(?:高程|z|Ⓕ)"),
    "geometry": ("图形|位置|形状|几何", "(?!)"),
    "unsplit": ("首尾", "(?!)"),
}
_OPPOSITE = "(?<![有是在])(?:不[到了着]?|[没未]有?)(?![同要用是])|[以之]外|(?<=[Ⓛ‥□围])外(?![扩侧])[面边]?"


def fill_choices(form: Form) -> None:
    for param in form.empty(Choice):
        chosen = _options(form, param)
        if "mean" in chosen and re.search(WHICH, form.text):  # in 哪个区平均高程最高 the means are compared
            chosen = ["mean"]
        elif {*chosen} & {"max", "min"} and form.sentence.last_tool == form.tool.name and re.search(WHICH, form.text):
            chosen = form.sentence.last_args.get(param.name, chosen)  # 哪个区最低, by the figures asked for before
        if chosen and (chosen != [param.default] or param.name in form.earlier):
            form.args[param.name] = chosen if param.kind.many else chosen[0]


def _options(form: Form, param: Param) -> list[str]:
    assert isinstance(param.kind, Choice)
    found = []
    for option, words in param.kind.options.items():
        patterns = [_SAID[option]] if option in _SAID else []
        for word in {*map(mended, words.split()), option.lower()} - (set() if param.required else _SHY):
            if word.isascii():
                patterns += [rf"(?<![a-z0-9_.]){re.escape(word)}(?![a-z0-9_])"] * (len(word) > 1 and word[0].isalpha())
            elif len(word) > 1 or word in "点线面表":
                patterns.append(re.escape(word) if len(word) > 1 else _ALONE.format(word))
        found += [(match, option) for pattern in patterns for match in re.finditer(pattern, form.rest)]
    named = {
        match[0][-1]
        for match, _ in found
        if match[0][-1] in "点线面" and match[0][0] not in "转成为个条张空新提生点线面"
    }
    found = [one for one in found if not (one[0][0][0] in "转成为" and one[0][0][-1] in named)]  # 折点转成点
    # What follows 转成 is the aim; otherwise the longest word says most.
    found.sort(
        key=lambda one: (
            not re.search("[转成为]", form.text[max(0, one[0].start() - 1) : one[0].start() + 1]),
            -len(one[0][0]),
        )
    )
    chosen: dict[str, int] = {}
    spent = 0, 0
    for match, option in found:
        inside = [one for one in form.mentions if one.start < match.end() and match.start() < one.end]
        inside = [one for one in inside if not (option == "outside" and one.is_loose)]  # 不含河面
        is_name = any(one.kind in ("layer", "name", "value") or one.end - one.start > len(match[0]) for one in inside)
        is_refused = re.search("(?:不|不要|不用|别|不查)$", form.text[: match.start()])
        if is_refused and not is_name and len(param.kind.options) == 2:
            form.spend((is_refused.start(), match.end()))
            return [other for other in param.kind.options if other != option]
        if not is_name and not is_refused and "□" not in form.rest[slice(*match.span())]:
            if chosen and option not in chosen and not param.kind.many:
                pair = sorted([match.span(), spent])
                if re.fullmatch("[和与跟及、]|还有|以及", form.text[pair[0][1] : pair[1][0]]):
                    form.doubts.append(form.words(match.span()))  # it takes a second call
                continue
            spent = match.span()
            chosen.setdefault(option, match.start())
            if not any(one.kind == "field" for one in inside) or param.name != "kind":
                form.spend(match.span())
    return sorted(chosen, key=chosen.__getitem__)


def fill_flags(form: Form) -> None:
    for param in form.empty(Flag):
        label = re.escape(mended(param.kind.label))
        yes, no = _FLAGS.get(param.name, (label, f"不要?{label}"))
        refusal, consent = form.first(no), form.first(yes)
        if refusal and consent and consent.start() < refusal.start() < consent.end():
            refusal = None  # 取消隐藏
        value = False if refusal else True if consent else param.default
        if said := (
            refusal if refusal and refusal[0][0] == "不" and param.name != "keep_all" else None if refusal else consent
        ):
            form.spend(said.span())
        if param.name == "visible" and not (refusal or consent):
            form.lacks += [param.name] * (param.name not in form.earlier)
        elif value != param.default or param.name == "visible" or (said and param.name in form.earlier):
            form.args[param.name] = value
    match = form.param("match")
    if match and "distance" in form.args and form.args.get("match") != "closest":
        form.args["match"] = "within_distance"
    elif match and "match" not in form.args and form.says("附近|周[边围]|方圆"):
        form.lacks.append("distance")


def fill_opposite(form: Form) -> None:
    """不在红线里的 and 500米以外的 are the rows that a spatial test leaves. Two denials are left unused."""
    is_far = "distance" in form.args and re.search("[离距]", form.text)
    denials = list(form.find(_OPPOSITE + "|(?:超过|大于)(?=□)" * bool(is_far)))
    is_plain = form.args.get("match") not in ("closest", "largest_overlap") and "mode" not in form.args
    is_plain = is_plain and all("Ⓛ" in form.clause(one.start()) for one in denials)
    if (
        form.param("match")
        and len(denials) == 1
        and is_plain
        and not form.free("name")
        and not form.says("(?:完全|整个)(?![不没])")
    ):
        form.opposite = form.spend(denials[0].span())
        form.doubts.append(form.opposite)
        form.args.pop("keep_all", None)
