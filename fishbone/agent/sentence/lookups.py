"""Words that pick rows by what other rows hold: 比DK020大的, 高于平均值的, 和DK020同一地类的, 最大的三块.

No filter says these, so a reading call comes first, and its result then stands for the words.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from fishbone.agent.sentence.assigning import SET
from fishbone.agent.sentence.columns import field_of, measure_of, name_field, only_field
from fishbone.agent.sentence.comparisons import COMPARISON, holds_numbers, operator
from fishbone.agent.sentence.conditions import conditions
from fishbone.agent.sentence.follow_ups import carry_rows
from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.mentions import Data, Sentence
from fishbone.agent.sentence.predicates import Test, combined
from fishbone.agent.sentence.roles import fill_layers
from fishbone.tools.catalogue import TOOLS

_MORE, _LESS = "大多高长宽", "小少低短窄"
_NUMERALS = "一二三四五六七八九十"
_MEAN = "(?P<all>全[区市县镇部体]的?|所有Ⓛ的?|总体?)?(?:平均[值数线]?|均值)(?:水平)?"
_ROW = "(?P<row>Ⓥ)(?:[那这][个条块所宗家])?的?"
_STANDARD = f"(?:{_ROW}|{_MEAN})(?P<theirs>Ⓕ)?"
_ENDS = "(?=[的,?。]|$)"
_BY_STANDARD = (
    f"(?P<field>Ⓕ)?(?<!不)比{_STANDARD}[还更要]*(?P<way>[{_MORE}{_LESS}]){_ENDS}",
    f"(?P<field>Ⓕ)?(?P<op>{COMPARISON})了?{_STANDARD}(?:{_ENDS}|(?<=的)(?!Ⓝ|一半))",
    f"(?P<field>Ⓕ)?在?{_STANDARD}(?P<bound>[以之][上下]){_ENDS}",
    f"(?P<field>Ⓕ)?[和跟与同]{_ROW}(?:是|属于|在)?同一?[个种]?(?P<theirs>Ⓕ){_ENDS}",
    f"(?P<field>Ⓕ)?[和跟与同]{_ROW}(?P<theirs>Ⓕ)?(?:相同|一样|一致)(?P<quality>[{_MORE}])?{_ENDS}",
)
_NTH = f"(?P<back>倒数)?第(?P<place>Ⓝ|[{_NUMERALS}])"
_RANK = (
    f"(?:(?:最|{_NTH})(?P<way>[{_MORE}{_LESS}]|Ⓕ)?的|(?<=[Ⓕ‥])(?:排名?)?前(?=Ⓝ))"
    "[那这前]?(?:Ⓝ|[个条块所宗家])?的?(?:Ⓥ|Ⓛ)*"
)
_BEFORE_A_RANK = "[,把将给对用拿离距裁到]|选[中出择上]|删[除掉]?|导出|提取|高亮"


@dataclass(frozen=True)
class Standard:
    """Rows are compared with the one row that `where` names, or with the mean of those that it takes."""

    words: str
    layer: Data
    field: str
    op: str
    where: str
    is_mean: bool


@dataclass(frozen=True)
class Ranking:
    words: str
    layer: Data
    args: dict[str, Any]  # that list the rows
    is_last_only: bool  # 第三大 is the last of three


def standards(sentence: Sentence) -> Iterator[Standard]:
    if not re.search("平均|均值", sentence.text) and all(one.kind != "value" for one in sentence.mentions):
        return
    form = Form(TOOLS["query_features"], sentence, {})
    fill_layers(form)
    for pattern in _BY_STANDARD:
        for match in form.find(pattern):
            if form.subject and (standard := _standard(form, form.subject, match)):
                yield standard


def _standard(form: Form, layer: Data, match: re.Match[str]) -> Standard | None:
    said = {name: words or "" for name, words in match.groupdict().items()}
    way = said.get("way", "")
    op = operator(f"{way}于" if way else said.get("op"), said.get("bound", "").replace("之", "以"))
    named = {field_of(form.at(match.start(group)), layer) for group in ("field", "theirs") if said[group]}
    named = named or {_implied(layer, way or said.get("quality") or match[0][0])}
    field = named.pop() if len(named) == 1 else None
    if not field or op in ("=", "<>") or (op and not holds_numbers(layer, field)):
        return None
    if not said["row"]:
        words = form.spend(match.span())
        return Standard(words, layer, field, op or "=", "" if said["all"] else _pool(form, layer, match.end()), True)
    places = form.at(match.start("row")).places_in(layer)
    others = [place for one in form.free("value", (0, match.start())) for place in one.places_in(layer)]
    if not places or places[0].op or any(one.field == places[0].field for one in others):
        return None  # two rows are compared with each other
    where = Test(places[0].field, "=", places[0].values).sql()
    return Standard(form.spend(match.span()), layer, field, op or "=", where, False)


def _pool(form: Form, layer: Data, start: int) -> str:
    """The rows whose mean is meant. A new value, or what is asked about them afterwards, does not narrow them."""
    end = form.first(f"{SET}|[里中,]|有", (start, len(form.text)))
    if tests := conditions(form, layer, (0, end.start() if end else len(form.text))):
        form.args["where"] = combined(tests, Test.sql)
    carry_rows(form)
    return str(form.args.get("where", ""))


def _implied(layer: Data, way: str) -> str | None:
    return only_field(layer, ".*宽度?|width") if way in "宽窄" else measure_of(way, layer)


def shown_fields(standard: Standard) -> list[str]:
    return list(dict.fromkeys(filter(None, [name_field(standard.layer), standard.field])))


def ranking(sentence: Sentence, listing: Callable[[str], dict[str, Any] | None]) -> Ranking | None:
    """The first rows in some order. `listing` gives the arguments that list what some words name, if any do."""
    form = Form(TOOLS["query_features"], sentence, {})
    if not (rank := form.first(_RANK)):
        return None
    start = max((lead.end() for lead in form.find(_BEFORE_A_RANK, (0, rank.start()))), default=0)
    words = listed = form.words((start, rank.end()))
    if rank["place"]:
        if not (place := _place(form, rank)):
            return None
        way = "" if rank["way"] else "小" if rank["back"] else "大"
        listed = f"{form.words((start, rank.start()))}最{way}{form.words((rank.end('place'), rank.end()))}"
    args = {} if re.search("按|重叠|跨", words) else listing(listed) or {}  # those choose among overlaps
    layer = next((data for data in sentence.workspace if data.name == args.get("layer")), None)
    # In 耕地里，把最大的删掉 the first words say which rows are ranked.
    is_narrowed = any(one.places_in(layer) for one in form.mentions if one.start < start)
    if not layer or not {"sort", "limit"} <= args.keys() or is_narrowed:
        return None
    args.pop("fields", None)  # whole rows come with their ids
    return Ranking(words, layer, args | ({"limit": place} if rank["place"] else {}), bool(rank["place"]))


def _place(form: Form, rank: re.Match[str]) -> int:
    """0 for what is no place: 第一条 names no order, and people count 倒数第二大 from either end."""
    if not rank["way"] and not re.search("Ⓕ‥*(?:排名?)?$", form.shape[: rank.start()]):
        return 0
    numbers = form.free("number", rank.span("place"))
    place = numbers[0].number if numbers else _NUMERALS.index(rank["place"]) + 1
    return int(place) if place == int(place) > 0 and not (rank["back"] and rank["way"]) else 0
