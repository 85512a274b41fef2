"""The fields that rows are grouped by, as in 按地类 or 各村."""

import re

from fishbone.agent.sentence.columns import field_of, name_field, only_field, said_fields
from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.mentions import AREA, LENGTH, Data
from fishbone.agent.sentence.questions import COMPARING, SHARE, TOTAL
from fishbone.toolkit import Param

_LIST = "Ⓕ(?:字段)?(?:[、和与跟及,+]?再?按?Ⓕ(?:字段)?)*"
_GROUPED = (
    f"(?:按照?|[根依]据|各个?|各[类种]|每一?[个种类]?|不同|分|同一?[个种]?|相同|哪[个种类])(?:Ⓛ)?的?(?P<a>{_LIST})"
    f"|(?P<b>{_LIST})(?:相同|一样|分[组类布别]|构成|结构|的?占比)"
)
CLASSES = "dlmc|地类|.*类[型别]|.*等级"
_RANKS = "[年月级层类码号]|year|floor|type|class"


def is_grouping(form: Form, param: Param) -> bool:
    return (
        param.name == "by" or param.kind.label.startswith("按") or (param.name == "field" and "分类" in form.tool.title)
    )


def fill_groups(form: Form, param: Param) -> None:
    if not (layer := layer_of(form, param)):
        return
    if not param.required and (whole := form.first("不[要用]?(?:分[类组]|按字段)")):
        form.spend(whole.span())
        return
    found: list[str] = []
    for match in form.find(_GROUPED):
        is_explicit = re.match("(?:按照?|[根依]据|不同|[各每]个?)Ⓕ", match[0])
        for mention in form.free("field", match.span("a" if match["a"] else "b")):
            field = field_of(mention, layer) or field_of(mention, form.layers.get("overlay"))
            column = layer.column(field or "")
            # A chart 按人口 draws the numbers, and one 按年份 groups by them.
            is_class = is_explicit and not found and (not form.param("kind") or re.search(_RANKS, f"{field}".lower()))
            is_class = is_class and not form.precedes("来?[算计]", mention)  # 按TBMJ算 says what to add up
            is_amount = field in (AREA, LENGTH) or (column and column.is_number and not is_class)
            if field and (not is_amount or form.args.get("kind") == "histogram"):
                found.append(field)
                form.take(mention)
    listed = re.match(r"(\w+) IN ", form.args.get("where", ""))
    if found and listed and param.kind.many and form.says("各(?=[有是占]|多少|几)|分别"):  # each of its values too
        found.append(listed[1])
    found = found or _implied_groups(form, param, layer)
    if len(found) == 2 and form.param("pivot") and form.says("交叉|透视|矩阵"):
        form.args["pivot"] = found.pop()
    if found:
        form.args[param.name] = list(dict.fromkeys(found)) if param.kind.many else found[0]


def _implied_groups(form: Form, param: Param, layer: Data) -> list[str]:
    sorts_itself = bool(form.param("field")) and param.name == "by"  # it knows the land classes without being told
    earlier = form.sentence.last_args
    if form.param("kind") and _draws_the_last_table(form, layer):
        return [*earlier["by"]]
    kinds = {
        "[各每按分]个?(?:行政)?村": "zldwmc|.*村名?称?",
        "[各每按分]个?村|[各每按]个?单位": "qsdwmc|权属单位.*",
        "[各每按分]个?行政区": "xzqmc|zldwmc",
        "[各每按分]个?(?:乡镇|镇|乡)": ".*[乡镇]名?称?|xzqmc",
        "(?:各|每一?|不同)(?:种|类)|分类(?![汇面])|按类": "" if sorts_itself else CLASSES,
        "各级|每级|分级别": ".*等级|.*级别",
    }
    for words, pattern in kinds.items():
        if pattern and (match := form.first(words)) and (field := only_field(layer, pattern)):
            form.spend(match.span())
            return [field]
    whole = re.fullmatch(r"(\w+) (?:= '[^']*'|IN \([^)]*\))", form.args.get("where", ""))
    if whole and form.param("where") and form.says(SHARE) and not said_fields(form, layer, is_number=False):
        del form.args["where"]  # a share is of all the rows
        return [whole[1]]
    if (
        param.name == "field"
        and len(held := {one.field for v in form.free("value") for one in v.places_in(layer)}) == 1
    ):
        for value in form.free("value"):  # 国有一个色集体一个色
            form.take(value)
        return list(held)
    if "分文件" in param.kind.label and form.says(
        "一[块宗个]地?[出存导]?一[个份]|[每各][块宗]?.{0,2}一[个份]|分别|分开"
    ):
        return list(filter(None, [only_field(layer, ".*(?:编号|宗地号|bh)") or name_field(layer)]))
    compared = re.match(r"(\w+) IN ", form.args.get("where", ""))
    is_listed = form.says(f"各|分别|{COMPARING}|(?:多少|几).*(?:多少|几)") or (
        re.search("[和与跟、]", form.text) and not form.says(TOTAL)
    )
    if compared and is_listed and form.param("statistics") and not form.says("[各每]个?[村镇乡区]"):
        return [compared[1]]
    if not sorts_itself:
        is_amount = form.args.get("kind") == "histogram"
        for mention, field in said_fields(form, layer, is_number=is_amount)[:1]:
            form.take(mention)
            return [field]
    each = [one for one in form.free("layer") if one.data == layer and form.follows("[各每]个?[所条]?", one)]
    name = name_field(layer)
    if form.tool.name == "summarize" and not form.says("平均") and form.says("每一?[块段宗]|各多[大长]|各[块段宗]"):
        return [one.name for one in layer.columns if one.type == "OID" or one.name == name]
    if form.tool.name == "set_unique_value_renderer" and each and name:  # 每个区一个颜色
        return [name]
    is_each = each or (param.required and (said_fields(form, layer, is_number=True) or totals_of(form, layer)))
    return [name] if is_each and name and (param.required or form.param("pivot")) else []


def _draws_the_last_table(form: Form, layer: Data) -> bool:
    """After totals by class, 把学生数画成饼图 is by those classes, and not by each row."""
    tool, by = form.sentence.last_tool, form.sentence.last_args.get("by")
    if tool not in ("summarize_within", "summarize", "chart") or not by or not all(map(layer.column, by)):
        return False
    is_new = any(one.kind != "number" and one.kind != "field" for one in form.mentions) or form.says("[各每]|直方")
    return not is_new and not said_fields(form, layer, is_number=False)


def totals_of(form: Form, layer: Data) -> str | None:
    """The figure that the last step has put beside each region, if this is its result."""
    if form.sentence.last_tool not in ("summarize_within", "zonal_statistics"):
        return None
    figures = [one.name for one in layer.columns if re.match("(?:SUM|MEAN|MAX|MIN)(?:_|$)|.*_Count$", one.name)]
    return figures[-1] if figures and layer in form.sentence.it[:1] else None


def layer_of(form: Form, param: Param) -> Data | None:
    return form.layers.get(getattr(param.kind, "of", "layer"))
