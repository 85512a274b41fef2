"""Conditions on rows, such as 面积大于5亩的住宅用地."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fishbone.agent.sentence.columns import field_of, name_field
from fishbone.agent.sentence.comparisons import Stated, comparisons, holds_numbers
from fishbone.agent.sentence.follow_ups import last_comparison
from fishbone.agent.sentence.form import Form, Span, words_of
from fishbone.agent.sentence.mentions import Data, Mention
from fishbone.agent.sentence.new_names import NAME, QUOTES
from fishbone.agent.sentence.predicates import Exact, Test, combined
from fishbone.agent.sentence.questions import is_about_individuals
from fishbone.agent.sentence.vocabulary import HAN, starts_word
from fishbone.toolkit import Where

_AND = "[、和与跟及或,/]|或者|以及|还有|或是"
_NOT = (
    "不是|不为|不等于|不属于|不含|不包[括含]|不算|不要|除了|除去|[排剔去]除|(?<![删清移消擦切乘])除(?!以)|非|<>|!=|不叫"
)
_SPARING = "保留|留[下着]?|只要|(?<![能要删])(?:不要|不用|不能|不|别)[删动]"
_DISCARDING = ("不要", "排除", "剔除", "去除", "除去")
OTHERS = "其[他它余]|剩[下余]|别的"
_TEXT = rf"{QUOTES}(?P<text>{NAME}{{1,20}}?){QUOTES}"
_HOLDING = "(?:包含|含有?|带(?![到上进过])[有着]?|有)"
_PATTERNS = {
    rf"(?:是?以|是)?{_TEXT}(?:字?[开打]头|起头)": "{}%",
    "是?姓(?P<text>.)": "{}%",
    rf"(?:是?以|是)?{_TEXT}字?结尾": "%{}",
    rf"[里中]?面?(?P<no>不|没)?{_HOLDING}{_TEXT}(?:[两二三这]?个?字样?)?(?=的|[,。]|$|并|且)": "%{}%",
}


def fill_conditions(form: Form) -> None:
    """What the tool cannot take goes to `filters`, and is noted as unused."""
    has_where = next(form.empty(Where), None)
    if has_where and (
        sql := form.says(r"(?:where|sql|条件)[是为:]? *(?P<sql>[^,。]*(?:[=<>]|like |in ?\(| is )[^。]*)")
    ):
        form.args["where"] = form.spend(sql.span("sql")).strip()
    if last := last_comparison(form.earlier):
        form.compared = last[0]
    elif form.sentence.last_tool == "field_statistics":
        field = form.sentence.last_args.get("field", "")
        form.compared = field if form.subject and form.subject.column(field) else None
    others = [place.layer for one in form.free("value") for place in one.places[:1]]
    inputs = [form.subject, *form.layers.values()]
    if form.tool.name == "summarize_within" and not is_about_individuals(form):  # a class is of what is counted
        inputs.reverse()
    for layer in dict.fromkeys(filter(None, (*inputs, *others))):
        before = form.rest
        spared = _spared(form, layer) if has_where and form.tool.effect == "delete" and layer is form.subject else []
        tests = conditions(form, layer)
        if spared and not tests and not re.search(f"只|仅|{OTHERS}", form.text):
            form.doubts.append(form.sentence.text)  # it says what stays, and not that anything goes
        elif spared and tests and re.search(",只要", form.text):
            form.doubts.append("只要")  # to be deleted, or to be kept
        elif spared:
            form.args["where"] = " AND ".join([f"({combined(tests, Test.sql)})"] * bool(tests) + spared)
        elif tests and has_where and layer is form.subject and "where" not in form.args:
            form.args["where"] = combined(tests, Test.sql)
        elif tests and not _names_the_only_row(form, layer, tests):
            spent = "".join(" " if old == new else "x" for old, new in zip(before, form.rest, strict=True))
            words = [form.words(match.span()) for match in re.finditer("x+", spent)]
            form.doubts += words
            if layer in form.layers.values():
                form.filters[layer.name], form.filtering[layer.name] = combined(tests, Test.sql), words


def _names_the_only_row(form: Form, layer: Data, tests: list[list[Test]]) -> bool:
    """清沙河 picks nothing out of a layer that has no other row."""
    places = [place for one in form.sentence.mentions for place in one.places_in(layer) if place.distinct]
    held = [Test(place.field, "=", place.values) for place in places]
    is_input = layer in form.layers.values()
    return layer.count == 1 and is_input and all(test in held for group in tests for test in group)


def _spared(form: Form, layer: Data) -> list[str]:
    """只保留耕地 and 宽的别删 name the rows that a deletion must not touch."""
    found = []
    for clause in re.finditer(f"[^,;。](?:(?!{OTHERS})[^,;。])*", form.text):
        if verb := form.first(_SPARING, clause.span()):
            word = form.spend(verb.span())
            if tests := conditions(form, layer, clause.span()):
                found.append(f"NOT ({combined(tests, Test.sql)})")
            elif not re.match(OTHERS, clause[0]):
                form.doubts.append(word)
    return found


def conditions(form: Form, layer: Data, span: Span | None = None) -> list[list[Test]]:
    """Groups that must all hold, each of tests of which one must. The words are spent."""
    found = []
    for reader in (_looked_up, _runs, _wildcards, _texts, comparisons, _values, _blanks):
        for one in reader(form, layer, span):
            form.spend(one.span)
            form.tests.append((one.span, one.test))
            found.append(one)
    groups: list[list[Test]] = []
    end = 0
    for one in sorted(found, key=lambda one: one.span):
        between, test = form.text[end : one.span[0]], one.test
        same = next((group for group in groups if group[0].field == test.field and group[0].op == test.op == "="), None)
        if same:
            same[0] = replace(same[0], values=tuple(dict.fromkeys((*same[0].values, *test.values))))
        elif groups and (re.search("或|^的(?:[和跟与、]|以及|还有)$", between) or test.excludes(groups[-1][-1])):
            groups[-1].append(test)
        else:
            groups.append([test])
        end = one.span[1]
    return groups


def _looked_up(form: Form, layer: Data, span: Span | None) -> Iterator[Stated]:
    for mention in form.free("value", span):
        for place in mention.places_in(layer):
            if place.op:
                column = layer.column(place.field)
                is_text = column and (column.type == "TEXT" or not re.fullmatch(r"[-+\d.e]+", place.values[0]))
                values = place.values if is_text else tuple(map(Exact, place.values))
                yield Stated(mention.span, Test(place.field, place.op, values))


def _values(form: Form, layer: Data, span: Span | None) -> Iterator[Stated]:
    pattern = (
        f"(?:(?P<field>Ⓕ)(?:字段)?[里中]?的?值?(?:[是为叫=从由]|等于|属于| )*)?(?P<no>{_NOT})?{QUOTES}"
        f"(?P<values>Ⓥ(?:{QUOTES}(?:{_AND}){QUOTES}Ⓥ)*){QUOTES}(?P<but>[以之]外|除外|不算|不要)?"
    )
    for match in form.find(pattern, span):
        named = field_of(form.at(match.start("field")), layer) if match["field"] else None
        for mention in form.free("value", match.span("values")):
            places = sorted(mention.places_in(layer), key=lambda place: (place.field != named, place.distinct))
            if places and (lead := _first_half(form, mention)):
                form.doubts.append(lead + form.words(mention.span))
                form.lacks.append("where")
            elif places:
                field = places[0].field
                values = tuple(value for place in places if place.field == field for value in place.values)
                start = match.start() if field == named else match.start("no") if match["no"] else mention.start
                is_last = mention.end == match.end("values")
                stretch = start if mention.start == match.start("values") else mention.start
                denial = match["no"] or match["but"] or ""
                is_negated = denial and not (
                    denial in _DISCARDING and form.tool.effect == "delete"
                )  # there it is the verb
                if is_negated and _is_half_denied(form, match):
                    form.doubts.append(denial)
                test = Test(field, "<>" if is_negated else "=", values)
                yield Stated((stretch, match.end() if is_last else mention.end), test)


def _is_half_denied(form: Form, match: re.Match[str]) -> bool:
    """除了国有的耕地 leaves out the rows that pass two tests, which denying one of them does not."""
    if match["but"] and not match["no"]:
        return bool(re.search("[Ⓥ□]‥*的?$", form.shape[: match.start()]))
    return "除" in match["no"] and not match["but"] and bool(re.match("的?[Ⓥ□]", form.shape[match.end() :]))


def _first_half(form: Form, mention: Mention) -> str:
    """第九小学 is one school, which is not there, and not every 小学."""
    before = form.shape[: mention.start]
    lead = re.search(f"第Ⓝ?‥*[一二三四五六七八九十]*$|[{HAN}]{{1,2}}$", before)
    is_word = starts_word(before, len(before)) or any(before.endswith(word) for word in words_of(form.tool))
    return form.words(lead.span()) if lead and (lead[0][0] == "第" or not is_word) else ""


def _texts(form: Form, layer: Data, span: Span | None) -> Iterator[Stated]:
    """Parts of a text, and values that no cell was seen to have."""
    for mention in form.free("field", span):
        field = field_of(mention, layer)
        if not field or holds_numbers(layer, field) or mention not in form.mentions:
            continue
        end = span[1] if span else len(form.text)
        for pattern, like in _PATTERNS.items():
            match = re.compile(f"(?:字段)?{pattern}").match(form.rest, mention.end, end)
            if match and not re.search("哪|几|多少|什么|啥|重复|没有|空值|[,的□]", match["text"]):
                op = "not like" if match.groupdict().get("no") else "like"
                yield Stated(
                    (mention.start, match.end()), Test(field, op, (like.format(form.words(match.span("text"))),))
                )
                break
        else:
            literal = rf"(?:字段)? ?(?:(?P<no>{_NOT})|[是为叫=]|等于){_TEXT}(?=的|[”」\"'’])"
            match = re.compile(literal).match(form.rest, mention.end, end)
            if (
                match
                and not form.free("value", match.span())
                and not re.search("^空|^不?是|null|哪|什么|啥|多少", match["text"])
            ):
                test = Test(field, "<>" if match["no"] else "=", (form.words(match.span("text")),))
                yield Stated((mention.start, match.end()), test)
    for match in form.find(
        f"(?:带有?|含有?|包含|叫){QUOTES}(?P<text>Ⓜ|Ⓥ|[^,的□]{{1,6}}?(?=.?字|的[有多]|的$)|(?<=叫)[^,的□]{{1,6}}?(?=的Ⓛ)){QUOTES}[两二三]?个?字?(?=的)",
        span,
    ):
        if field := name_field(layer):
            yield Stated(match.span(), Test(field, "like", (f"%{form.words(match.span('text'))}%",)))


def _runs(form: Form, layer: Data, span: Span | None) -> Iterator[Stated]:
    """DK020到DK025 are the rows between as well. Texts sort as their numbers do only if they are alike in form."""
    for match in form.find("(Ⓥ)[到至~-](Ⓥ)", span):
        low, high = (next(iter(form.at(match.start(group)).places_in(layer)), None) for group in (1, 2))
        if not low or not high or low.field != high.field or not re.search(r"\d$", low.values[0]):
            continue
        ends = low.values[0], high.values[0]
        if len({re.sub(r"\d", "0", end) for end in ends}) == 1 and ends[0] < ends[1]:
            yield Stated(match.span(), Test(low.field, "between", ends))
        else:
            form.doubts.append(form.words(match.span()))


def _wildcards(form: Form, layer: Data, span: Span | None) -> Iterator[Stated]:
    """XX新村 and 某某路."""
    for match in re.compile(
        f"(?:xx+|某某|××|\\*|(?<=叫)(?:什么|啥)(?![名字的]))([{HAN}]{{1,4}}?)(?=这|那|的|$)"
    ).finditer(form.rest, *(span or ())):
        if field := name_field(layer):
            yield Stated(match.span(), Test(field, "like", (f"%{form.words(match.span(1))}",)))


def _blanks(form: Form, layer: Data, span: Span | None) -> Iterator[Stated]:
    for op, pattern in (
        (
            "filled",
            "(?P<a>Ⓕ)(?:字段)?(?:不为空|非空|不是空|不空|有值|有内容|填了| is not null)"
            "|(?:[写填][了过有]|(?<!没)有)(?P<b>Ⓕ)(?=的)",
        ),
        (
            "blank",
            "(?P<a>Ⓕ)(?:字段)?(?:(?:有没有|是不是|有无)?还?[为是]?空[值着白]?(?!间)(?:[没未]有?[填写])?"
            "|[为是]null| is null|[没未]有?[填写值]|缺失)"
            "|(?:[没未]有?[填写]?|缺少?)(?P<b>Ⓕ)(?=的)",
        ),
    ):
        for match in form.find(pattern, span):
            if field := field_of(form.at(match.start("a" if match["a"] else "b")), layer):
                column = layer.column(field)
                yield Stated(match.span(), Test(field, op, ("",) if column and column.type == "TEXT" else ()))
