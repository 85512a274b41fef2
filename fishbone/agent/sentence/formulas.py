"""The expression that a sentence writes into a field."""

import re

from fishbone.agent.sentence.assigning import SET, just_added, note_target
from fishbone.agent.sentence.columns import field_of, only_field
from fishbone.agent.sentence.conditions import OTHERS, conditions
from fishbone.agent.sentence.form import Form, Span
from fishbone.agent.sentence.mentions import AREA, Data
from fishbone.agent.sentence.new_names import DEFINITION, QUOTES, trimmed
from fishbone.agent.sentence.numbers import AREA_UNITS, unit_of, written
from fishbone.agent.sentence.predicates import Test, combined, literal, reference
from fishbone.agent.sentence.text_edits import fill_affix, fill_part, fill_replacement

OTHERWISE = f"(?:否则|不然|{OTHERS}|反之)的?(?:情况|话|Ⓛ)?(?:[都就则全]|一律)*"
SIGNS = {
    "乘以?上?|[×*]": "*",
    "除以|[÷/]": "/",
    "加上?|增加|提高|上[调涨浮]|加宽|拓宽|[+]": "+",
    "减[去少掉]?|降低|下[调降]|-": "-",
}
SIGN = "|".join(sorted("|".join(SIGNS).split("|"), key=len, reverse=True))
_ROUNDING = "(?:四舍五入)?保?留(Ⓝ)(?:小数|(?=,|$))|(?:四舍五入)?(?<![上下])取整"
_SUM = rf"\(?(?:Ⓕ|Ⓝ)\)?(?:字段|{AREA_UNITS})?(?: ?再?(?:{SIGN}) ?\(?(?:Ⓕ|Ⓝ)\)?)*"


def fill_expression(form: Form) -> None:
    if form.param("expression") and form.param("field") and form.subject:
        _fill_field_expression(form, form.subject)


def _fill_field_expression(form: Form, layer: Data) -> None:
    if code := re.search(r"(?:表达式[是为用:]?|[=为成]) ?([^,。]*![^!,]+!.*)", form.rest):
        note_target(form, layer, (0, code.start()))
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
        elif branches and form.first(SET, clause.span()):  # another field's, which takes another call
            form.doubts.append(form.spend(clause.span()))
    if not branches and (answer := form.first("(?<=[Ⓕ‥]),(?:Ⓝ|Ⓥ)$")) and form.says("改"):  # to 改成多少
        value = _value(form, layer, (answer.start() + 1, answer.end()), (0, answer.start()))
        branches += [(conditions(form, layer), value)] if value else []
    if not branches and (rounded := form.first(f"Ⓕ(?:字段)?(?=(?:统一|全部|都)*(?:{_ROUNDING}))")):
        field = field_of(form.at(rounded.start()), layer) or ""
        if (column := layer.column(field)) and column.is_number and form.args.setdefault("field", field) == field:
            form.spend(rounded.span())
            branches.append(([], reference(field)))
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
    if places := form.first(_ROUNDING):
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
    if emptied := form.first("清空|置空|[设改][成为]空值?|清零|翻[一]?[倍番]|(?:减少?|降低|缩小)一半|减半", span):
        form.spend(emptied.span())
        note_target(form, layer, span)
        return {"零": "0", "倍": "{} * 2", "番": "{} * 2", "半": "{} / 2"}.get(emptied[0][-1], "None").format(
            reference(form.args.get("field", ""))
        )
    verbs = list(form.find(SET, span))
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
    added = just_added(form, layer) or form.args.get("field")
    if added and (formula := form.first(f"(?=Ⓕ(?:{SIGN})){_SUM}", span)):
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
    note_target(form, layer, before, places)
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
    old = [value for one in form.free("value", before) for place in one.places for value in place.values]
    words = form.spend(whole)
    return literal(known[0] if known and known[0] not in old else words)  # 次干路改成次干道 respells it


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
