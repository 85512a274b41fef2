"""Words that pick rows by what other rows hold: 比DK020大的, 高于平均值的, 和DK020同一地类的, 最大的三块.

No filter says these, so a reading call comes first, and its result then stands for the words.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from fishbone.agent.sentence.columns import field_of, name_field, only_field
from fishbone.agent.sentence.comparisons import COMPARISON, holds_numbers, operator
from fishbone.agent.sentence.conditions import conditions
from fishbone.agent.sentence.form import Form, Span
from fishbone.agent.sentence.mentions import AREA, LENGTH, Data, Mention, Sentence
from fishbone.agent.sentence.predicates import Test, combined
from fishbone.agent.sentence.roles import fill_layers
from fishbone.geo.units import parse_distance
from fishbone.tools.catalogue import TOOLS

_MORE, _LESS = "大多高长宽", "小少低短窄"
_MEAN = "(?P<all>全[区市县镇部体]的?|所有Ⓛ的?|总体?)?(?:平均[值数线]?|均值)(?:水平)?"
_STANDARD = f"(?:(?P<row>Ⓥ)的?|{_MEAN})(?P<theirs>Ⓕ)?"
_ENDS = "(?=[的,?。]|$)"
_BY_STANDARD = (
    f"(?P<field>Ⓕ)?比{_STANDARD}[还更要]*(?P<way>[{_MORE}{_LESS}]){_ENDS}",
    f"(?P<field>Ⓕ)?(?P<op>{COMPARISON})了?{_STANDARD}(?:{_ENDS}|(?<=的))",
    f"(?P<field>Ⓕ)?在?{_STANDARD}(?P<bound>[以之][上下]){_ENDS}",
    f"(?P<field>Ⓕ)?[和跟与同](?P<row>Ⓥ)的?(?:是|属于|在)?同一?[个种]?(?P<theirs>Ⓕ){_ENDS}",
    f"(?P<field>Ⓕ)?[和跟与同](?P<row>Ⓥ)的?(?P<theirs>Ⓕ)?(?:相同|一样|一致){_ENDS}",
)
_RANK = (
    f"(?:(?:最|(?P<nth>第(?:Ⓝ|[二三四五六七八九十])))(?:[{_MORE}{_LESS}]|Ⓕ)的|(?<=[Ⓕ‥])(?:排名?)?前(?=Ⓝ))"
    "[那这前]?(?:Ⓝ|[个条块所宗家])?的?(?:Ⓥ|Ⓛ)*"
)
_BEFORE_A_RANK = "[,把将给对用拿离距裁到]|选[中出择上]|删[除掉]?|导出|提取|高亮"


@dataclass(frozen=True)
class Lookup:
    """A reading call, and the test that its result completes."""

    words: str
    layer: Data
    tool: str
    args: dict[str, Any]
    field: str = ""  # none where the result is the rows themselves
    op: str = "="
    is_last_only: bool = False  # 第三大 is the last of three


def _form(sentence: Sentence) -> Form:
    form = Form(TOOLS["query_features"], sentence, {})
    fill_layers(form)
    return form


def standards(sentence: Sentence) -> Iterator[Lookup]:
    """Comparisons with one row, or with a mean."""
    if not re.search("平均|均值", sentence.text) and all(one.kind != "value" for one in sentence.mentions):
        return
    form = _form(sentence)
    for pattern in _BY_STANDARD if form.subject else ():
        for match in form.find(pattern):
            if form.subject and (lookup := _standard(form, form.subject, match)):
                yield lookup


def _standard(form: Form, layer: Data, match: re.Match[str]) -> Lookup | None:
    said = match.groupdict()
    way = said.get("way") or ""
    op = (
        (">" if way in _MORE else "<")
        if way
        else operator(said.get("op"), (said.get("bound") or "").replace("之", "以"))
    )
    named = {field_of(form.at(match.start(group)), layer) for group in ("field", "theirs") if said[group]}
    field = named.pop() if len(named) == 1 else None if named else _implied(layer, way or match[0][0])
    if not field or op in ("=", "<>") or (op and not holds_numbers(layer, field)):
        return None
    if not said["row"]:
        words = form.spend(match.span())
        tests = [] if said["all"] else conditions(form, layer)
        among = {"where": combined(tests, Test.sql)} if tests else {}
        return Lookup(words, layer, "field_statistics", {"layer": layer.name, "field": field} | among, field, op or "=")
    places = form.at(match.start("row")).places_in(layer)
    others = [place for one in form.free("value", (0, match.start())) for place in one.places_in(layer)]
    if not places or any(one.field == places[0].field for one in others):  # two rows, compared with each other
        return None
    where = Test(places[0].field, "=", places[0].values).sql()
    fields = list(dict.fromkeys([name_field(layer) or places[0].field, field]))
    args = {"layer": layer.name, "where": where, "fields": fields, "limit": 2}
    return Lookup(form.spend(match.span()), layer, "query_features", args, field, op or "=")


def _implied(layer: Data, way: str) -> str | None:
    if way in "宽窄":
        return only_field(layer, ".*宽度?|width")
    measure = {"大": AREA, "小": AREA, "长": LENGTH, "短": LENGTH}.get(way, "")
    return field_of(Mention(0, 0, "field", measure), layer)


def ranking(sentence: Sentence, listing: Callable[[str], dict[str, Any] | None]) -> Lookup | None:
    """The first rows in some order. `listing` gives the arguments that list what some words name, if any do."""
    form = Form(TOOLS["query_features"], sentence, {})
    if not (rank := form.first(_RANK)):
        return None
    start = max((lead.end() for lead in form.find(_BEFORE_A_RANK, (0, rank.start()))), default=0)
    words = form.words((start, rank.end()))
    nth = form.words(rank.span("nth")) if rank["nth"] else ""
    args = listing(words.replace(nth, "最") if nth else words) or {}
    layer = next((data for data in sentence.workspace if data.name == args.get("layer")), None)
    if not layer or not {"sort", "limit"} <= args.keys() or _narrows(form, layer, (0, start)):
        return None
    args.pop("fields", None)  # whole rows come with their ids
    args |= {"limit": int(parse_distance(nth[1:]))} if nth else {}
    return Lookup(words, layer, "query_features", args, is_last_only=bool(nth))


def _narrows(form: Form, layer: Data, span: Span) -> bool:
    """In 耕地里，把最大的删掉 the first words say which rows are ranked."""
    return any(one.places_in(layer) for one in form.mentions if span[0] <= one.start < span[1])
