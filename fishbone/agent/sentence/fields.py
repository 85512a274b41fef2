"""Parameters that name fields: to group by, to add up, to sort on, or just to use."""

import re

from fishbone.agent.sentence.columns import field_of, measure_of, name_field, only_field, said_fields
from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.groups import CLASSES, fill_groups, is_grouping, layer_of, totals_of
from fishbone.agent.sentence.mentions import AREA, LENGTH, Column, Data, Mention
from fishbone.agent.sentence.numbers import AREA_UNITS
from fishbone.agent.sentence.questions import WHICH
from fishbone.agent.sentence.roles import is_ranked
from fishbone.agent.sentence.vocabulary import CODES
from fishbone.toolkit import FieldName, Param, Statistics

_FUNCTIONS = {
    "mean": "平均[值数]?|均值",
    "median": "中位数",
    "std": "标准差",
    "max": "最[大高]值?(?!的)|最多(?=[是有]?(?:多少|几))",
    "min": "最[小低]值?(?!的)|最少(?=[是有]?(?:多少|几))",
    "sum": "总[和数计量共]?|合计|求和|一共|加起来|加一下|加总|之和|累加",
}
_COUNTING = "数量|个数|[条块所栋宗]数|计数|(?:多少|几)[个条块所宗栋家处]"
# The words that say a direction outright go before those that only suggest one.
_ORDERS = (
    ("desc", "最[多大高长宽贵]|[从由][大高多长]到[小低少短]排?|[多大高长宽]的(?:排|放|在)+前面?|降序|倒序"),
    ("asc", "最[少小低短窄]|最便宜|[从由][小低少短]到[大高多长]排?|[少小低短窄]的(?:排|放|在)+前面?|倒数|升序|正序"),
    ("desc", "排名|排?前(?=Ⓝ)"),
    ("asc", "排个?序|排一?下|排列"),
)


def _spoken_measure(form: Form, layer: Data) -> str | None:
    """多少亩 asks for the area without naming it."""
    if layer.shape == "polygon" and form.first(f"{AREA_UNITS}|多大|大小"):
        return AREA
    return LENGTH if layer.shape == "line" and form.first("多长|公里|千米|多少米") else None


def fill_fields(form: Form) -> None:
    _fill_sort(form)
    params = sorted(form.empty(FieldName), key=lambda param: not is_grouping(form, param))
    for param in params:
        if is_grouping(form, param):
            fill_groups(form, param)
    _fill_key(form)
    for param in form.empty(Statistics):
        _fill_statistics(form, param)
    for param in params:
        if param.name not in form.args and (layer := layer_of(form, param)):
            _fill_other(form, param, layer)


def _fill_key(form: Form) -> None:
    """The field that two tables are joined on."""
    layer, table, param = form.layers.get("layer"), form.layers.get("table"), form.param("field")
    if not (layer and table and param) or "连接" not in param.kind.label:
        return
    shared = [one.name for one in layer.columns if one.is_own and table.column(one.name)]
    for mention, field in said_fields(form, layer):
        if form.follows("(?:按照?|[根依]据|通过|[用以靠])(?:Ⓛ的?)?", mention) or field in shared:
            form.args["field"] = field
            other = form.precedes("(?:字段)?(?:[和与跟=]|对应?|等于)(?:Ⓛ[里中]?的?)?(Ⓕ)", mention)
            if other and (theirs := field_of(form.at(other.start(1)), table)):
                form.args["table_field"] = theirs
                form.spend(other.span(1))
            elif (theirs := field_of(mention, table)) and theirs != field:
                form.args["table_field"] = theirs
            form.take(mention)
            return
    alike = [
        (ours.name, theirs.name)
        for ours in layer.columns
        for theirs in table.columns
        if ours.is_own and _words(ours) & _words(theirs)
    ]
    if len(shared) == 1:
        form.args["field"] = shared[0]
    elif len(alike) == 1:
        form.args["field"], form.args["table_field"] = alike[0]


def _words(column: Column) -> set[str]:
    return {column.name.lower(), column.alias, *CODES.get(column.name.lower(), ())} - {""}


def _fill_statistics(form: Form, param: Param) -> None:
    assert isinstance(param.kind, Statistics)
    if not (layer := layer_of(form, param)):
        return
    found = []
    said = [(match, name) for name, words in _FUNCTIONS.items() for match in form.find(words)]
    if "by" in form.args and re.search(WHICH, form.text):  # 哪类最大 compares the groups, and not their largest rows
        said = [(match, name) for match, name in said if name not in ("max", "min")]
    amounts = said_fields(form, layer, is_number=True)
    for mention, field in amounts:
        mine = [name for match, name in said if _nearest(match, amounts) is mention]
        mine = mine or [name for match, name in said if match.start() >= amounts[-1][0].end]  # 人口和户数的最大值
        if mine or not form.param("fields"):  # a tool that can also bring fields along adds up only when told
            found += [f"{field}:{name}" for name in mine or ["sum"]]
            form.take(mention)
    if (measure := _spoken_measure(form, layer)) and not any(measure in one for one in found):
        found.append(f"{measure}:{'mean' if not amounts and any(name == 'mean' for _, name in said) else 'sum'}")
    if not found and form.param("kind") and (figure := totals_of(form, layer)):
        found = [f"{figure}:sum"]
    usual = {"polygon": f"{AREA}:sum", "line": f"{LENGTH}:sum"}.get(layer.shape)
    if not found and form.first(_COUNTING) and param.kind.of == "layer":
        found = ["count"]
    if found and (found != [usual] or not form.param("unit")):
        form.args[param.name] = list(dict.fromkeys(found))


def _nearest(match: re.Match[str], amounts: list[tuple[Mention, str]]) -> Mention:
    return min(
        (one for one, _ in amounts),
        key=lambda one: min(abs(one.start - match.end()), abs(match.start() - one.end) + 0.5),
    )


def _fill_sort(form: Form) -> None:
    param, layer = form.param("sort"), form.subject
    if not (param and layer and param.kind.many):
        return
    if layer.column("NEAR_DIST") and (end := form.first("最([近远])的?")):
        form.args["sort"] = [f"NEAR_DIST:{'asc' if end[1] == '近' else 'desc'}"]
        form.args |= {} if form.free("number") or not form.param("limit") else {"limit": 1}
        form.spend(end.span())
        return
    for order, words in _ORDERS:
        if not (match := re.search(words.replace("Ⓝ", r"[\d一二三四五六七八九十]"), form.rest)):
            continue
        said = said_fields(form, layer, is_number=True if match[0][0] == "最" else None)  # a text has no most
        near = [pair for pair in said if pair[0].start < match.end() and match.start() - pair[0].end < 8]
        near = near[-1:] or said_fields(form, layer, is_number=True)[:1]
        field = near[0][1] if near else measure_of(match[0].lstrip("最从由")[0], layer)
        field = field or (only_field(layer, ".*(?:价格?|金额)") if re.search("贵|便宜", match[0]) else None)
        field = field or (None if form.free("field") else _just_written(form, layer))
        if not near and form.earlier.get("sort") and not (field and form.mentions):
            last = form.earlier["sort"]
            field = re.split("[: ]", last if isinstance(last, str) else last[0])[0]
        if isinstance(param.kind, FieldName) or not field:
            return
        for mention, _ in near:
            form.take(mention)
        form.spend((match.start(), match.end() - (match[0] in ("前", "排前"))))  # 前 goes on to introduce the limit
        form.args["sort"] = [f"{field}:{order}"]
        if (
            match[0][0] == "最"
            and all(one.is_loose and one.number == 1 for one in form.free("number"))
            and not form.says("哪[些几]|几[个条块所]")
        ):
            if form.param("limit"):
                form.args["limit"] = form.earlier.get("limit", 1) if not form.sentence.mentions else 1
            else:
                form.doubts.append(form.words(match.span()))
        return


def _just_written(form: Form, layer: Data) -> str | None:
    tool, args = form.sentence.last_tool, form.sentence.last_args
    return args.get("field") if tool.startswith("calculate") and layer.column(args.get("field", "")) else None


def _fill_other(form: Form, param: Param, layer: Data) -> None:
    kind = param.kind
    assert isinstance(kind, FieldName)
    is_number = True if re.search("数值|权重|面积", kind.label) else None
    found = [
        (mention, field)
        for mention, field in said_fields(form, layer, is_number=is_number)
        if (kind.may_be_new and form.tool.effect != "edit") or not field.startswith("@")
    ]
    if param.name in ("field", "fields") and not re.search("不填则(找|自动)", kind.hint):
        asked = [pair for pair in found if form.follows("按照?|[根依]据|用|哪些|什么", pair[0])]
        found = found if kind.many else (asked or found)[:1]
    else:  # only a field that is called what the parameter is, or that its words introduce
        words = "|".join([param.name, *re.split("或|的", re.sub("字段|列$", "", kind.label))])
        found = [one for one in found if form.follows(f"(?:{words})(?:字段|列|坐标)?[是为用取:=]", one[0])][:1] or [
            one
            for one in found
            if re.fullmatch(words, one[1])
            or re.match(f"(?:字段|列)?[是为作当](?:{words})", form.text[one[0].end :])
            or (param.name == "sort" and form.follows("按照?", one[0]))
        ][:1]
    names = [field for _, field in found]
    for mention, _ in found:
        form.take(mention)
    if not names and kind.label == "比较的字段" and (same := form.says("重[号名]|[号名]字?重")):
        pattern = ".*[号码]" if "号" in same[0] else ".*名称?|name"
        names = list(filter(None, [only_field(layer, pattern)]))
        form.lacks += [param.name] * (not names)
    if not names and "数值" in kind.label and form.says("按[它这]"):
        names = list(filter(None, [_just_written(form, layer)]))
    if not names and param.name == "fields" and form.tool.name == "near" and form.says("叫|哪[所个家条]|名"):
        names = list(filter(None, [name_field(layer)] * (not is_ranked(form))))
    if not names and "数值" in kind.label and (figure := totals_of(form, layer)):
        names = [figure]
    if not names and "@area" in kind.hint and (measure := _spoken_measure(form, layer)):
        names = [measure]
    if not names and param.required and "名称" in kind.label and (name := name_field(layer)):
        names = [name]
    if (
        not names
        and param.required
        and form.says("哪[几些]?[种类]|[几少][种类]|种类")
        and (sort := only_field(layer, CLASSES))
    ):
        names = [sort]
    if names and kind.label == "要看的字段":  # a row of figures is no use without what it is of
        sorted_on = [order.partition(":")[0] for order in form.args.get("sort", ())]
        names = [*filter(None, [name_field(layer)]), *names, *sorted_on]
    if names:
        form.args[param.name] = list(dict.fromkeys(names)) if kind.many else names[0]
