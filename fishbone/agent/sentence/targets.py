"""What a change would be made to must be beyond doubt. Where it is not, these are the questions to ask."""

import re
from collections.abc import Iterator
from itertools import pairwise

from fishbone.agent.sentence.candidates import SELECTED
from fishbone.agent.sentence.conditions import OTHERS
from fishbone.agent.sentence.follow_ups import THOSE
from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.mentions import Data
from fishbone.agent.sentence.questions import READERS, is_about_individuals
from fishbone.tools.catalogue import TOOLS

ROW_TOOLS = ("delete_features", "calculate_field")
_SPATIAL = ("clip", "erase", "spatial_join", "select_by_location", "intersect")
_AROUND = r"(?:范围|\d+米)?(?:[以之]?[里内外]|周[边围]|附近)"
_ALL = "全[部都体改设填]|所有|统一|一律|整[个列表层]|都|每"
_COUNTER = "[个条块所宗家行]"
_SOME_ROWS = (
    f"第[一二三四五六七八九十\\d]+{_COUNTER}|最后一?{_COUNTER}|[前后头上下]一{_COUNTER}(?!字段)|旁边|附近|相邻|周[边围]"
    "|一?部分|多余|有的|某[些个]|个别|几[个块条所]"
)
_POINTED_AT = f"[这那该](?:[些几]|{_COUNTER}|Ⓝ)*Ⓛ(?!图?层|表|文件|数据|要素类)"
_OF_A_ROW = "的(?:名字|名称|姓名|编号|备注|[数字]?值)给?(?:删|去掉)"
_WORKING_STEP = re.compile(r"_(?:连接|筛选|汇总|近邻)_?\d*$")
_ELSEWHERE = "(?<=[到至进在])(?:[a-z优]盘|桌面|移动硬盘)"
_SELECT_FIRST = (
    "按位置改动或删除记录，要分两步，好让你先在地图上核对压边的那些："
    "先说「选中…里的…」，再说「删除选中的」或「把选中的…改成…」。"
)
_NAME_OR_VALUES = "是给字段「{0}」改名，还是改每一条记录的值？请说「{0}字段改名为…」或「{0}全部改成…」。"
_WHICH_ROWS = "「{}」是哪些记录，我拿不准。请写出它们的名称、编号或条件。"


def question(form: Form) -> str:
    """Empty if the layer and the rows are plain. No argument that a model adds can answer it."""
    if form.tool.name == "undo" and "step" not in form.args:
        return _which_step(form)
    return next(_questions(form, form.subject), "") if form.subject else ""


def _questions(form: Form, layer: Data) -> Iterator[str]:
    tool = form.tool
    has_selection = any(one.has_selection for one in form.layers.values())
    if (said := form.says(SELECTED)) and not has_selection and "select" not in tool.name:
        yield f"地图上的「{layer.title}」现在没有选中的要素，所以不知道「{said[0]}」是哪些。请先选中它们。"
    is_replaced = tool.effect == "create" and form.args.get("output") in (layer.name, layer.path)
    if is_replaced and not re.search("覆盖|替换", form.text):
        yield f"结果和「{layer.title}」同名，会把它替换掉。请另起一个名称；确实要替换，请加上「覆盖」再说一遍。"
    if form.param("output") and (place := re.search(_ELSEWHERE, form.text)):
        yield f"只能存到工作空间里，存不到「{form.words(place.span())}」。请先存在这里，再自己把文件拷过去。"
    if _is_by_place(form):
        yield _SELECT_FIRST
    if not tool.alters:
        return
    if tool.name in ROW_TOOLS and layer.has_selection and form.first("(?:所有|全部)的?Ⓛ") and not form.says(SELECTED):
        yield f"「{layer.title}」在地图上有选中的要素，改动只会针对它们。要改全部，请先说「清除选择」。"
    if tool.name == "delete_features" and re.search(_OF_A_ROW, form.text):
        yield "是删除整条记录，还是只清空这一项？请说「删除…这条记录」或「把…清空」。"
    if tool.name in (*ROW_TOOLS, "delete", "rename"):
        yield from (_WHICH_ROWS.format(words) for words in _vague_rows(form))
    if (
        tool.name in ROW_TOOLS
        and form.sentence.last_tool in ROW_TOOLS
        and form.says("(?:^|[说搞弄改写删])错了|^不对")
        and form.tests
    ):
        yield "上一步的改动还在。要收回它，请先说「撤销」；两处都要改，请把这一处单独再说一遍。"
    if tool.name == "calculate_field" and _may_rename(form, layer):
        yield _NAME_OR_VALUES.format(form.args["field"])
    if any(
        one.data and one.data.title == layer.title and not form.sentence.is_pronoun(one)
        for one in form.sentence.mentions
    ):
        return
    if tool.name in ("delete", "rename") and not _is_just_made(form, layer):
        yield f"你说的是整个「{layer.title}」，还是其中的某条记录或某个字段？请写上名称，把整句话再说一遍。"
    if other := _other_layer(form, layer) or _namesake(form, layer):
        yield f"要改的是「{layer.title}」还是「{other.title}」？请写出图层的名称。"
    if tool.name in ROW_TOOLS and _leaves_the_list(form, layer):
        yield f"只改刚才查到的那些，还是整个「{layer.title}」里的？请加上「其中」或图层的名称，把整句话再说一遍。"
    if tool.name == "calculate_field" and _takes_all_unasked(form, layer):
        yield f"这会改动「{layer.title}」的每一条记录。请加上条件或「全部」，把整句话再说一遍。"


def _is_by_place(form: Form) -> bool:
    """删除红线内的地块 does not say whether a parcel on the line is one of them."""
    if form.tool.name not in ROW_TOOLS:
        is_of_rows = form.says("删") and not re.search("部分|字段|[擦扣挖抠切裁]|另存|生成|新图层", form.text)
        return form.tool.name in _SPATIAL and bool(is_of_rows) and len(form.layers) > 1
    for one, following in pairwise(form.sentence.mentions):
        homes = [one.data] if one.data else [place.layer for place in one.places if place.values]
        is_elsewhere = homes and form.subject not in homes and all(home.shape == "polygon" for home in homes)
        is_around = re.match(_AROUND, form.text[one.end :]) or (one.kind == "value" and following.data == form.subject)
        if is_elsewhere and is_around and not form.sentence.is_pronoun(one):
            return True
    return False


def _which_step(form: Form) -> str:
    """With no number, undo takes back the latest change to data, whatever that was about."""
    tool, args = form.sentence.last_tool, form.sentence.last_args
    if tool in TOOLS and TOOLS[tool].effect == "map" and not form.says("删|数据"):
        return "上一步只改了地图的显示，撤销管不到它，直接改回去就行。要撤销更早对数据的改动，请说「撤销数据改动」。"
    named = [one for one in form.sentence.mentions if one.kind in ("layer", "field", "value") and not one.is_loose]
    done = str(args) if tool in TOOLS and TOOLS[tool].effect != "read" else ""
    if form.says("全部|所有|都撤|[两二三四五几2-9]步|第.次|上上|再?前一步") or (
        tool and any(one.name not in done for one in named)
    ):
        return "一次只能撤销一步，不指明就是最近的那一步。请在操作记录里找到步骤号，再说「撤销第几步」。"
    return ""


def _vague_rows(form: Form) -> Iterator[str]:
    yield from re.findall(_SOME_ROWS, form.rest)
    is_ruled = " if " in form.args.get("expression", "") or re.search("NOT |<>", form.args.get("where", ""))
    if not is_ruled:
        yield from re.findall(f"(?:{OTHERS})(?![^,]*(?:[不别][要用]?[动变改删管]|保[留持]|留[下着]))", form.rest)
    if "where" not in form.args and not form.says(SELECTED):
        yield from (form.words(match.span()) for match in form.find(_POINTED_AT))


def _leaves_the_list(form: Form, layer: Data) -> bool:
    """After a list of some rows, 其余的 or a condition on another field may mean those rows alone."""
    args, where = form.sentence.last_args, form.args.get("where", "")
    listed = args.get("rows") or args.get("where")
    if any(one.is_looked_up for one in form.sentence.mentions):
        return False
    latest = form.sentence.it[0].title if form.sentence.it else ""
    if form.sentence.has_just_summed(layer) or latest.startswith(f"{layer.title}_连接"):
        return not is_about_individuals(form)
    if form.sentence.last_tool not in READERS or not listed or args.get("layer") != layer.name or listed in where:
        return False
    is_same_field = any(test.field in listed for _, test in form.tests)
    return bool(re.search("NOT |<>", where)) or not (is_same_field or is_about_individuals(form))


def _may_rename(form: Form, layer: Data) -> bool:
    """把宗地的权利人改成使用权人 gives the column a name, unless rows already hold that word."""
    field, expression = form.args.get("field", ""), form.args.get("expression", "")
    is_new = form.sentence.last_tool == "add_fields" and field in str(form.sentence.last_args)
    if "where" in form.args or not layer.column(field) or layer.has_selection or layer.count < 2 or is_new:
        return False
    held = [repr(value) for one in form.sentence.mentions for place in one.places_in(layer) for value in place.values]
    is_unknown_text = expression.startswith("'") and expression not in held and " if " not in expression
    return expression == f"!{field}!" or bool(is_unknown_text and "改" in form.text and not form.says(_ALL))


def _is_just_made(form: Form, layer: Data) -> bool:
    """它 is a whole dataset only if the last call has made that. Else it may be a row, a field or an exported file."""
    name, args = form.sentence.last_tool, form.sentence.last_args
    inputs = [value for key, value in args.items() if key != "output" and not name.startswith("create_")]
    is_input = layer.path != args.get("output") and any(
        word in inputs for word in (layer.name, layer.title, layer.path)
    )
    return name in TOOLS and TOOLS[name].effect == "create" and form.sentence.it[:1] == (layer,) and not is_input


def _other_layer(form: Form, layer: Data) -> Data | None:
    """A layer that may be meant as well: the record and a result made from it hold the same rows."""
    name, args = form.sentence.last_tool, form.sentence.last_args
    recent = form.sentence.it
    twins = [one for one in recent if one != layer and one.shape != "table" and _is_alike(form, one, layer)]
    is_continued = name in TOOLS and TOOLS[name].alters and args.get("layer") == layer.name
    if twins and form.first("原(?:来的|始)?(?:图层|数据|表)|副本|备份"):
        return twins[0]
    if layer not in recent or not twins or is_continued:
        return None
    if name == "copy":  # with a backup, 里面 could be either
        return twins[0] if args.get("path") == layer.name and form.says("里[面头边]|其中") else None
    is_of_rows = form.tool.name in ROW_TOOLS and (
        form.param("field") is None or layer.column(form.args.get("field", ""))
    )
    is_pointed_at = re.search(THOSE, form.text) or any(map(form.sentence.is_pronoun, form.sentence.mentions))
    is_result = recent.index(layer) < recent.index(twins[0]) and layer.title != twins[0].title
    return (
        twins[0]
        if is_of_rows
        and is_result
        and (is_about_individuals(form) or _WORKING_STEP.search(layer.title) or not is_pointed_at)
        else None
    )


def _namesake(form: Form, layer: Data) -> Data | None:
    """实验小学 is first of all a school, and only then one of many parcels. In an edit, the field tells them apart."""
    said = [one for one in form.sentence.mentions if one.places_in(layer)]
    if form.tool.name == "calculate_field" and layer not in form.sentence.it:  # 地类 is another layer's very field
        fields = [one for one in said if one.kind == "field" and not layer.column(form.words(one.span))]
        values = [one for one in said if one.kind == "value"][:1]
        rivals = (place.layer for one in fields[:1] for place in one.places if place.field == form.words(one.span))
        return next((one for one in rivals if one.shape != "table" and values and values[0].places_in(one)), None)
    was_found = said and all(one.name in str(form.sentence.before) for one in said)
    if form.tool.name != "delete_features" or was_found or not is_about_individuals(form):
        return None
    holders = (place.layer for place in said[0].places if place.layer.count < layer.count)
    return next((one for one in holders if all(word.places_in(one) for word in said)), None)


def _is_alike(form: Form, one: Data, layer: Data) -> bool:
    held = [said for said in form.sentence.mentions if said.places_in(layer)]
    own = {column.name for column in one.columns if column.is_own}
    return bool(own) and all(said.places_in(one) for said in held) and all(map(layer.column, own))


def _takes_all_unasked(form: Form, layer: Data) -> bool:
    """户数改成160, with no word for the layer or for all of it."""
    tool, before = form.sentence.last_tool, form.sentence.last_args
    if "where" in form.args or form.says(_ALL) or layer.has_selection:
        return False
    field = form.args.get("field", "")
    is_new = (tool == "add_fields" and field in str(before.get("fields"))) or not layer.column(field)
    is_new = is_new and not re.search("改名|改叫|命名", form.text)
    is_repeat = form.earlier.get("field") == field and "where" not in form.earlier
    expression = form.args.get("expression")
    is_derived = expression is None or ("!" in expression and f"!{field}!" not in expression)  # from other fields
    return not (is_derived or is_new or is_repeat)
