"""A field compared with a number, in the field's own unit."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fishbone.agent.sentence.columns import field_of
from fishbone.agent.sentence.follow_ups import last_comparison
from fishbone.agent.sentence.form import Form, Span
from fishbone.agent.sentence.mentions import AREA, LENGTH, Data, Mention
from fishbone.agent.sentence.numbers import unit_of, written
from fishbone.agent.sentence.predicates import Multiple, Test
from fishbone.geo.units import Kind, unit_in_name
from fishbone.toolkit import Distance
from fishbone.toolkit.values import Area

_OPERATORS = {
    ">=": ">=|≥|[大高多]于或?等于|不[小低少短]于|至少|最少|起码|达到|(?<![不未])满",
    "<=": "<=|≤|[小低少]于或?等于|不[大高多长]于|(?<!有)[不没未]有?超过?|至多",
    "<>": "<>|!=|≠|不等于|不是|不为",
    ">": ">|[大高多长宽晚]于|超过|超出|[大超多高过]过?",
    "<": "<|[小低少短窄早]于|不[到足满够]|(?<!有)[没未][到满]|[小少低]过",
    "=": "==?|等于|正好是?|刚好是?|[是为]",
}
COMPARISON = "|".join(_OPERATORS.values())
_BOUNDS = {
    "及?以上|往上|之上|[及以]后": ">=",
    "及?以下|[以之]内|往下": "<=",
    "[以之]前|[小少](?=的|$)": "<",
    "[大多](?=的|$)": ">",
}
_BOUND = "|".join(_BOUNDS)
_SUBJECT = "(?:(?P<field>Ⓕ)(?:字段)?的?值?[要得都还也]? ?)?"
_RANGE = f"{_SUBJECT}(?:在|介于|为|是|从)?(?P<low>Ⓝ)(?:[到至~-]|[和与](?=Ⓝ(?:之间|的)))(?P<high>Ⓝ)(?:之间)?"
_LEAD = "(?:在|有|[从由](?=Ⓝ[改变调□])|比(?=Ⓝ[大小多少]))?"
_COMPARED = f"{_SUBJECT}{_LEAD}(?P<op>{COMPARISON})? ?了?(?P<number>Ⓝ)[长宽]?(?P<bound>{_BOUND})?"
_TWO_FIELDS = (
    f"(?P<field>Ⓕ)(?P<op>比|{COMPARISON})了?(?P<other>Ⓕ)(?:的?(?P<times>Ⓝ))?(?:还?(?P<way>[大小多少高低]))?"
    f"(?P<bound>{_BOUND})?(?=的)"
)


@dataclass(frozen=True)
class Stated:
    """A test, and where the sentence states it."""

    span: Span
    test: Test


def operator(before: str | None, after: str | None) -> str | None:
    """From the words on either side of a number: 不到…, …以上."""
    op = next((op for op, words in _OPERATORS.items() if re.fullmatch(words, before or "")), None)
    bound = next((op for words, op in _BOUNDS.items() if re.fullmatch(words, after or "")), None)
    return op if op not in (None, "=") else bound or op


def comparisons(form: Form, layer: Data, span: Span | None) -> Iterator[Stated]:
    yield from _between_fields(form, layer, span)
    for match in form.find(_RANGE, span):
        low, high = form.at(match.start("low")), form.at(match.start("high"))
        if (field := _compared_field(form, layer, match, high)) and low.number < high.number:
            limits = [_amount(layer, field, one) for one in (replace(low, unit=low.unit or high.unit), high)]
            if limits[0] is not None and limits[1] is not None:
                yield Stated(match.span(), Test(_measured(layer, field, high), "between", (limits[0], limits[1])))
    for match in form.find(_COMPARED, span):
        number = form.at(match.start("number"))
        op = operator(match["op"], match["bound"]) or (
            "=" if form.precedes("的", number) or form.follows("[从由]", number) else None
        )
        if (last := last_comparison(form.earlier)) and form.precedes("的?呢|的?$", number):
            op = op if match["op"] not in (None, "是", "为") or match["bound"] else last[1]
        is_implicit = op in ("=", "<>") and not match["field"] and not last
        is_rough = op == "=" and "多" in form.words(number.span)  # 两千多 is not 2000
        if not op or is_implicit or is_rough or not (field := _compared_field(form, layer, match, number)):
            continue
        column = layer.column(field)
        if column and column.type == "DATE":
            continue
        if column and column.type == "TEXT":
            if op in ("=", "<>"):
                yield Stated(match.span(), Test(field, op, (form.words(number.span),)))
        elif (amount := _amount(layer, field, number)) is not None:
            form.compared = field
            yield Stated(match.span(), Test(_measured(layer, field, number), op, (amount,)))


def _between_fields(form: Form, layer: Data, span: Span | None) -> Iterator[Stated]:
    for match in form.find(_TWO_FIELDS, span):
        ours, theirs = (field_of(form.at(match.start(group)), layer) for group in ("field", "other"))
        times = form.at(match.start("times")) if match["times"] else None
        way = match["way"] or ""
        op = operator(f"{way}于" if way else match["op"], match["bound"])
        if not (ours and theirs and op) or ours == theirs or bool(way) != (match["op"] == "比"):
            continue
        is_stored = ours[0] != "@" and theirs[0] != "@"  # a field's unit may not be the shape's
        if is_stored and holds_numbers(layer, ours) and holds_numbers(layer, theirs):
            if not times:
                yield Stated(match.span(), Test(ours, op, (Multiple(theirs),)))
            elif times.unit in ("倍", "%") and not way:
                factor = times.number / (100 if times.unit == "%" else 1)
                yield Stated(match.span(), Test(ours, op, (Multiple(theirs, factor),)))


def _compared_field(form: Form, layer: Data, match: re.Match[str], number: Mention) -> str | None:
    if match["field"]:
        return field_of(form.at(match.start("field")), layer)
    after = form.precedes("个?名?(Ⓕ)", number)
    if after and (field := field_of(form.at(after.start(1)), layer)) and holds_numbers(layer, field):
        form.spend(after.span(1))
        return field
    if unit_of(number.unit, "area"):
        return AREA if layer.shape == "polygon" and not next(form.empty(Area), None) else None
    if unit_of(number.unit, "length") and layer.column("NEAR_DIST") and not next(form.empty(Distance), None):
        return "NEAR_DIST"
    if form.compared and (
        not number.unit
        or number.unit in "人户元"
        or form.follows("[且但而或者,又]", replace(number, start=match.start()))
    ):
        return form.compared
    letter = "宽" if "宽" in form.text[max(0, match.start() - 1) : match.end() + 1] else number.unit
    if letter in ("人", "户", "宽", "元", "层", "年"):
        words = {"人": "人|学生|职工|pop", "元": "价|额|费", "层": "层|floor"}.get(letter, letter)
        named = [
            one.name for one in layer.columns if one.is_number and re.search(words, (one.name + one.alias).lower())
        ]
        return named[0] if len(named) == 1 else None
    is_own = form.precedes("(?:以[上下]|长)?的", number)
    is_distance = form.follows("(?:Ⓛ|Ⓥ|周[边围]|附近)[^,]{0,3}", number) and not is_own
    is_reach = form.precedes("[以之]内", number) or (next(form.empty(Distance), None) and form.says("[离距]"))
    return (
        LENGTH
        if unit_of(number.unit, "length") and layer.shape == "line" and not is_distance and not is_reach
        else None
    )


def holds_numbers(layer: Data, field: str) -> bool:
    column = layer.column(field)
    return column.is_number if column else field in (AREA, LENGTH)


def _measured(layer: Data, field: str, number: Mention) -> str:
    """A stored area whose unit nobody knows is compared as the shape's."""
    return AREA if unit_of(number.unit, "area") and not _stored_unit(layer, field, "area") else field


def _stored_unit(layer: Data, field: str, kind: Kind) -> float | None:
    column = layer.column(field)
    if column is None or re.fullmatch("(?i)tb(dl)?mj|kcmj|zdmj", field):
        return 1
    unit = unit_in_name(f"{column.name} {column.alias}".replace("亩数", "亩"), kind)
    return unit.size if unit else 1 if kind == "length" else None


def _amount(layer: Data, field: str, number: Mention) -> float | None:
    """In the field's own unit."""
    kinds: tuple[Kind, ...] = ("area", "length")
    for kind in kinds:
        if unit := unit_of(number.unit, kind):
            stored = _stored_unit(layer, field, kind)
            if field == (LENGTH if kind == "area" else AREA) or (not stored and layer.shape != "polygon"):
                return None
            return float(written(number.number * unit.size / (stored or 1)))
    return number.number if holds_numbers(layer, field) and number.unit != "%" else None
