"""The expression that a sentence writes into a field."""

import re
from collections.abc import Sequence

from fishbone.agent.sentence.columns import field_of, name_field, only_field
from fishbone.agent.sentence.comparisons import COMPARISON
from fishbone.agent.sentence.conditions import OTHERS, conditions
from fishbone.agent.sentence.form import Form, Span
from fishbone.agent.sentence.mentions import AREA, LENGTH, Data, Mention, Place
from fishbone.agent.sentence.new_names import DEFINITION, NAME, QUOTES, trimmed
from fishbone.agent.sentence.numbers import AREA_UNITS, unit_of, written
from fishbone.agent.sentence.predicates import Test, combined, literal, reference
from fishbone.agent.sentence.text_edits import fill_affix, fill_part, fill_replacement
from fishbone.agent.sentence.vocabulary import PLAIN

_SET = (
    "(?:统一|全部|全都|一律|[都就则全])*(?:(?:修?改名?|设置?|变更|赋值?|填写?|写|标记?|记|更新|更名|替?换|调整?"
    "|变|置|补|定|归|算|[升降]级?)[成为作上入叫]|赋值|(?<=[‥])(?:现在|以后|已经?)改?叫|改(?=Ⓥ|Ⓝ)|[变转](?=Ⓥ)|(?:[改调涨降升增减]|[拓加]宽|增加|减少|提高|调整|更新)[到至](?=Ⓝ)|填(?![错了的反])写?|应该?[是为]|"
    "(?<![大小不于])等于|(?<![<>!=])=|写(?![了错反]))"
)
OTHERWISE = f"(?:否则|不然|{OTHERS}|反之)的?(?:情况|话|Ⓛ)?(?:[都就则全]|一律)*"
_FILLER = "(?:字段|这?一?[列栏]|的?[值数]|内容|"
_FILLER += "[全部都统一律也就先请给帮我直接批量里中空着的了为是 ,:”」\"'’□]|Ⓥ|Ⓝ|Ⓛ|[‥从由])*"
SIGNS = {
    "乘以?上?|[×*]": "*",
    "除以|[÷/]": "/",
    "加上?|增加|提高|上[调涨浮]|加宽|拓宽|[+]": "+",
    "减[去少掉]?|降低|下[调降]|-": "-",
}
SIGN = "|".join(sorted("|".join(SIGNS).split("|"), key=len, reverse=True))
_SUM = rf"\(?(?:Ⓕ|Ⓝ)\)?(?:字段|{AREA_UNITS})?(?: ?再?(?:{SIGN}) ?\(?(?:Ⓕ|Ⓝ)\)?)*"


def fill_expression(form: Form) -> None:
    if form.param("expression") and form.param("field") and form.subject:
        _fill_field_expression(form, form.subject)


def _fill_field_expression(form: Form, layer: Data) -> None:
    if code := re.search(r"(?:表达式[是为用:]?|[=为成]) ?([^,。]*![^!,]+!.*)", form.rest):
        _note_target(form, layer, (0, code.start()))
        form.args["expression"] = form.spend(code.span(1)).strip()
        return
    if fill_replacement(form, layer) or fill_affix(form, layer) or fill_part(form, layer) or _fill_ratio(form, layer):
        return
    branches: list[tuple[list[list[Test]], str]] = []
    start = 0
    for clause in list(re.finditer(r"(?:[^,;。否]|否(?!则))+|否[^,;。]+", form.text)):
        if value := _assignment(form, layer, clause.span(), is_further=bool(branches)):
            is_rest = form.first(OTHERWISE, clause.span()) and branches
            tests = conditions(form, layer, (start, clause.end()))
            if branches and not tests and not is_rest:
                form.doubts.append(form.words(clause.span()))
            else:
                branches.append((tests, value))
            start = clause.end()
        elif branches and form.first(_SET, clause.span()):  # another field's, which takes another call
            form.doubts.append(form.spend(clause.span()))
    if not branches and "field" in form.earlier and (corrected := form.first("(?<=[是为])(?:Ⓝ|Ⓥ)$")):
        value = _value(form, layer, corrected.span(), (0, corrected.start()))
        branches += [([], value)] if value else []
    if not branches:
        return
    if len(branches) == 1:
        tests, expression = branches[0]
        if tests := tests + conditions(form, layer):
            form.args["where"] = combined(tests, Test.sql)
    elif all(tests for tests, _ in branches[:-1]):
        kept = reference(form.args["field"]) if layer.column(form.args.get("field", "")) else "None"
        expression = kept if branches[-1][0] else branches.pop()[1]
        for tests, value in reversed(branches):
            expression = f"{value} if {combined(tests, Test.python)} else {expression}"
    else:
        return
    if places := form.first("保?留(Ⓝ)(?:小数|(?=,|$))|(?:四舍五入)?(?<![上下])取整"):
        expression = f"round_half_up({expression}, {written(form.at(places.start(1)).number) if places[1] else 0})"
        form.spend(places.span())
    form.args["expression"] = expression


def _fill_ratio(form: Form, layer: Data) -> bool:
    """户均人口 says its own formula, if the sentence gives no other."""
    match = re.search("([户人])均", form.text)
    if not match or form.first(f"{SIGN}|等于|="):
        return False
    per = only_field(layer, "总?户数" if match[1] == "户" else "总?人口数?|人数|pop(?:ulation)?")
    amounts = [one for one in form.free("field") if one.start == match.end()]
    amount = field_of(amounts[0], layer) if amounts else None
    if not per or not amount or amount == per:
        return False
    form.args.setdefault("field", form.words((match.start(), amounts[0].end)))
    form.spend((match.start(), amounts[0].end))
    form.args["expression"] = f"{reference(amount)} / {reference(per)}"
    return True


def _assignment(form: Form, layer: Data, span: Span, *, is_further: bool) -> str | None:
    """The value that a clause gives. Its target is noted, and what is left of the clause is the condition."""
    if emptied := form.first("清空|置空|[设改][成为]空值?|清零|翻[一]?[倍番]", span):
        form.spend(emptied.span())
        _note_target(form, layer, span)
        return {"零": "0", "倍": "{} * 2", "番": "{} * 2"}.get(emptied[0][-1], "None").format(
            reference(form.args.get("field", ""))
        )
    verbs = list(form.find(_SET, span))
    if not verbs and form.says("更新|改过来|改一?下|更正|订正"):
        verbs = list(form.find("(?<=[Ⓕ‥])[是为](?=Ⓝ|Ⓥ)", span))
    if not verbs and (is_further or "field" in form.args):
        verbs = list(form.find(f"{OTHERWISE}[为是算]?|(?<=的)[都就]?[为是算]|值[为是]", span))
    if verbs and not (verbs[-1].end() == span[1] and verbs[-1][0].endswith("上")):  # in …填上 the value goes before
        verb = verbs[-1]
        if "宽" in verb[0] and (width := only_field(layer, ".*宽度?|width")):
            form.args.setdefault("field", width)
        if not (value := _value(form, layer, (verb.end(), span[1]), (span[0], verb.start()))):
            return None
        form.spend((verb.end() - 1, verb.end())) if not re.match(OTHERWISE.replace("|Ⓛ", ""), verb[0]) else None
        return value
    if (added := _just_added(form, layer)) and (formula := form.first(f"(?=Ⓕ(?:{SIGN})){_SUM}", span)):
        form.args.setdefault("field", added)
        return _arithmetic(form, layer, formula.span())
    change = form.first(
        f"Ⓕ(?:字段)?(?:统一|全部|[都各再]|在原[来有]的?基础上)*(?:{SIGN}) ?(?:Ⓕ|Ⓝ)(?: ?再?(?:{SIGN}) ?(?:Ⓕ|Ⓝ))*", span
    )
    if not change:
        return None
    first = field_of(form.at(change.start()), layer)
    is_relative = len(form.free("field", change.span())) == 1 and layer.column(first or "")
    if is_relative and "field" not in form.args:
        form.args["field"] = first
    return _arithmetic(form, layer, change.span())


def _note_target(form: Form, layer: Data, span: Span, cells: Sequence[Place] = ()) -> None:
    """The field before the verb; or one that holds the new value in `cells`; or, failing that, the old one."""
    tested = f"(?:字段)?(?:{COMPARISON}|Ⓝ|在|[里中]?的?Ⓥ|为?空|[里中]?[带含包])"
    named = [one for one in form.free("field", span) if one.places_in(layer)]
    named = [one for one in named if one.end == span[1] or not form.precedes(tested, one)]
    last = [one for one in form.free("value", span) if one.end >= span[1] - 2 and not form.precedes("[这那家]", one)]
    old = [place for one in last for place in one.places_in(layer)]  # 张三那宗 is a row, and not the text to replace
    new = re.compile(rf"(?:^|(?<=[,的把将□]))({NAME}{{1,12}}?)(?:字段)?$").search(
        form.shape[: span[1]].replace("‥", ",").replace("Ⓛ", ","), span[0]
    )
    if named:
        field = field_of(named[-1], layer)
        if not re.fullmatch(_FILLER, gap := form.shape[named[-1].end : span[1]]) and len(gap) < 4:
            form.doubts.append(form.words((named[-1].end, span[1])))  # 名称字号 is not the name
        if field not in (AREA, LENGTH) and form.args.setdefault("field", field) == field:
            form.take(named[-1]) if not form.precedes("[从由](?:Ⓝ|Ⓥ)", named[-1]) else None  # or it is tested too
    elif "field" in form.earlier:
        form.args.setdefault("field", form.earlier["field"])
    elif added := _just_added(form, layer):
        form.args.setdefault("field", added)
    elif not cells and not old and (asked := _just_asked(form, layer)):
        form.args.setdefault("field", asked)
    elif cells:
        form.args.setdefault("field", min(cells, key=lambda place: place.distinct).field)
    elif old and not _is_replaced(form, last[0], old[0], span[1]):
        tool, args = form.sentence.last_tool, form.sentence.last_args
        if tool == "calculate_field" and layer.column(args.get("field", "")):
            form.args.setdefault("field", args["field"])
    elif old:
        form.args.setdefault("field", min(old, key=lambda place: place.distinct).field)
    elif (
        new
        and not form.first("Ⓥ[这那家]", span)
        and "field" not in form.args
        and not re.search("[ⒻⓋⓃⓊⓂ□]|^[都就则]", name := new[1].rpartition("的")[2])
        and PLAIN.sub("", name)
    ):
        form.args["field"] = form.spend((new.end(1) - len(name), new.end(1)))
    elif (blank := form.first("(Ⓕ)(?:字段)?[为是]?空", span)) and (field := field_of(form.at(blank.start()), layer)):
        form.args.setdefault("field", field)


def _is_replaced(form: Form, value: Mention, place: Place, verb: int) -> bool:
    """Whether the value is itself what changes. In DK001改成水田 and 实验小学改成900 it only says which row."""
    said = form.text[verb:].partition(",")[0].rstrip("。了吧")
    if form.precedes("的", value) or form.first(f"(?:{_SET})Ⓝ(?:[,。了]|$)", (verb, len(form.text))):
        return False
    old = re.sub(r"\d", "0", form.text[slice(*value.span)])
    is_alike = re.sub(r"\d", "0", said).endswith(old if old.isascii() else old[-1])  # ZD03 to ZD06, 青年路 to 青春路
    is_alike = is_alike or (not old.isascii() and old[:2] in said)
    return (
        place.distinct * 2 <= place.layer.count
        or is_alike
        or (bool(re.match(".{0,2}[名叫]", said)) and not old.isascii())
    )


def _just_asked(form: Form, layer: Data) -> str:
    """After 翠湖小区的人口是多少, a bare 改成500 is about that field."""
    fields = form.sentence.last_args.get("fields", ()) if form.sentence.last_tool == "query_features" else ()
    asked = [name for name in fields if name != name_field(layer) and layer.column(name)]
    return asked[0] if len(asked) == 1 and form.text.startswith(("改", "更新")) else ""


def _just_added(form: Form, layer: Data) -> str:
    """After one field has been added, 都填成… is about that one."""
    tool, args = form.sentence.last_tool, form.sentence.last_args
    fields = args.get("fields", ()) if tool == "add_fields" else ()
    names = [str(one).partition(":")[0] for one in ([fields] if isinstance(fields, str) else fields)]
    return names[0] if len(names) == 1 and layer.column(names[0]) else ""


def _value(form: Form, layer: Data, span: Span, before: Span) -> str | None:
    start = span[0] + len(re.match(QUOTES, form.text[span[0] :])[0])  # type: ignore[index]
    quoted = [one for one in form.free("name", span) if one.start == start]
    word = trimmed(re.match("[^“”「」\"'‘’□]*", form.rest[start : span[1]])[0]).strip()  # type: ignore[index]
    whole = quoted[0].span if quoted else (start, start + len(word))
    if not quoted and (particle := re.search("(?<=..)了$", word)):
        word = word[: particle.start()]
        whole = start, start + len(word)
    if whole[0] == whole[1]:
        return None
    places = [place for one in form.free("value", whole) if one.span == whole for place in one.places_in(layer)]
    _note_target(form, layer, before, places)
    column = layer.column(form.args.get("field", ""))
    is_text = column.type == "TEXT" if column else bool(re.match(r"0\d", word))  # a code keeps its leading zero
    times = form.first("Ⓕ的(Ⓝ)", span)
    if times and times.span() == whole and (factor := form.at(times.start(1))).unit in ("倍", "%"):
        field = field_of(form.at(start), layer)
        form.spend(whole)
        return field and f"{reference(field)} * {written(factor.number / (100 if factor.unit == '%' else 1))}"
    formula = form.first(_SUM, span)
    if formula and formula.start() == start and not quoted and not (is_text and not form.free("field", formula.span())):
        is_whole = formula.end() >= whole[1] or re.match("了|的(?:结果|值|和|乘?积|商)|\\(", form.text[formula.end() :])
        if is_whole:
            return _arithmetic(form, layer, formula.span())
    is_phrase = not quoted and (len(word) > 12 or "的" in word or form.free("field", whole))
    has_name = any(one.span != whole for one in form.free("value", whole))
    is_description = (has_name and re.search("^[和跟与同]|的", word)) or re.search("^[他她其]| ", word)
    is_of_another_field = places and column and all(one.field != column.name for one in places)
    names_a_row = is_of_another_field and any(one.distinct * 2 > layer.count for one in places)
    if not quoted and (is_description or names_a_row):  # 和DK200一样, or a corrected DK005, is no text to write
        return None
    is_definition = not quoted and re.fullmatch(DEFINITION, word)
    if is_definition or (column and column.is_number) or (is_phrase and not form.free("value", whole)):
        return None
    known = [place.values[0] for place in places if column and place.field == column.name and len(place.values) == 1]
    words = form.spend(whole)
    return literal(known[0] if known else words)


def _arithmetic(form: Form, layer: Data, span: Span) -> str | None:
    parts: list[str] = []
    for token in form.find(rf"Ⓕ|Ⓝ|[()]|{SIGN}", span):
        if token[0][0] == "Ⓕ":
            if not (field := field_of(form.at(token.start()), layer)):
                return None
            unit = form.first(AREA_UNITS) if field == AREA else None
            parts.append(f"!shape.area@{form.spend(unit.span())}!" if unit else reference(field))
        elif token[0][0] == "Ⓝ":
            number = form.at(token.start())
            if number.unit == "%" and parts[-1:] in (["+"], ["-"]):
                parts[-1:] = ["*", written(1 + number.number / (100 if parts[-1] == "+" else -100))]
            elif number.unit in ("倍", "%") and parts[-1:] not in (["*"], ["/"]):
                return None  # of what, the words do not say
            elif number.unit not in ("米", "平方米") and (
                unit_of(number.unit, "length") or unit_of(number.unit, "area")
            ):
                return None  # the field's own unit is not known
            else:
                parts.append(written(number.number / (100 if number.unit == "%" else 1)))
        else:
            sign = next((sign for words, sign in SIGNS.items() if re.fullmatch(words, token[0])), token[0])
            is_after_sum = sign in "*/" and form.text.endswith("再", 0, token.start()) and {"+", "-"} & {*parts}
            parts = [f"({' '.join(parts)})", sign] if is_after_sum else [*parts, sign]
    form.spend(span)
    return " ".join(parts)
