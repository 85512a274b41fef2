"""What a question asks that a reading tool would not answer, as a count does not say which."""

import re
from collections.abc import Iterator

from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.numbers import AREA_UNITS, COUNTERS

HOW_MANY = f"(?:多少|(?<!哪)几)[{COUNTERS}]|数量|个数|数一?[下数]"
WHICH = "哪[些几](?![种类])|哪一?[个条块所家宗](?!图层|字段)|哪一?[种类](?=.*最)|列一?下|列出|名单|谁"
WHICH += "|有些?(?:什么|啥)(?!字段|列|问题|类|用地|地类)"
MEASURE = f"多[长大]|(?:多少|几)(?:{AREA_UNITS}|公里|千米|米|面积)|总长|总面积|(?:面积|长度|周长)[是有]?多"
_EACH_KIND = (
    "[各每][个种类]?Ⓕ|各个?[类种级村乡镇区]|每一?[类种级]|每个[村乡镇区]|不同|分别|各(?=[有是占]|多[少大长]|几)"
)
_EACH_ROW = "^(?!.*平均).*?(每一?[块条个宗段])"
TOTAL = "一共|总共|共有|合计|总计|加起来|加一[块起下]|平均|总[和数Ⓕ]"
SHARE = "占比|比例|比重|百分[之比]|占几成"
COMPARING = "比(?![例重])|哪[个种类边]更?[多少大小长]|谁更?[多少大小]|相?差多少"
# Any of these may be meant when the wording points to another.
READERS = ("summarize", "field_statistics", "query_features", "feature_count", "unique_values", "summarize_within")


def unanswered(form: Form) -> Iterator[str]:
    if form.tool.name in READERS and form.subject:
        for pattern in _beyond(form):
            if match := re.search(pattern, _unnamed(form)):
                yield form.words(match.span())


def _beyond(form: Form) -> Iterator[str]:
    name, args, is_one = form.tool.name, form.args, is_about_individuals(form)
    is_counted = re.search(HOW_MANY, form.text)
    if name != "query_features" and name != "unique_values" and not is_counted and "by" not in args:
        yield WHICH if name != "summarize_within" else "(?!)"
    if name != "summarize" or "by" not in args:
        yield SHARE
    is_measured = "@" in str([args.get("field"), args.get("sort")]) or _shows_amount(form)
    if name not in ("summarize", "summarize_within") and not is_measured:
        yield MEASURE
    has_extreme = (name == "field_statistics" and (is_measured or _is_date(form))) or re.search(
        ":(max|min)", str(args.get("statistics"))
    )
    if name != "summarize_within" and not has_extreme and not args.keys() & {"sort", "by"}:
        yield "最(?:[多少大小高低长短宽窄贵]|便宜)"
    if order := str(args.get("sort", [""])[0]).partition(":")[2]:  # one list has one end
        yield "最[少小低短窄]" if order == "desc" else "最[多大高长宽]"
    if (
        name not in ("unique_values", "summarize_within")
        and "by" not in args
        and not is_one
        and len(args.get("statistics", ())) < 2
    ):
        yield _EACH_KIND if name != "query_features" else _EACH_KIND.partition("|不同")[0]
    if name != "summarize_within" and not args.keys() & {"by", "where", "field", "unit"}:  # it takes two layers
        yield "[压占淹]了|[压碰]到"
    if name in ("summarize", "field_statistics", "feature_count") and "by" not in args:
        yield "按[ⒻⓁ区村镇乡]+(?=合计|统计|汇总|分|加|求|数)"
    if name == "summarize" and "by" not in args:
        yield _EACH_ROW
    if name == "summarize_within" and "by" not in args and form.layers.get("overlay"):  # it lists only the regions
        yield "哪些(?=Ⓛ.*,)"
    if "by" not in args and " IN " in args.get("where", "") and not is_one:
        yield COMPARING
    if name == "query_features" and "sort" not in args:
        yield "排[前后]面|从[大小高低多少长短]到[大小高低多少长短]"
    if name == "query_features" and "sort" in args:
        yield f"(?:{TOTAL})(?!Ⓕ*(?:最|排|前|从))"
    if name == "summarize" and not re.search("[各每]", form.text):
        yield "从[大小高低多少]到[大小高低多少]|[升降]序"
    if name.startswith("summarize") and ":mean" not in str(args.get("statistics")):
        yield "平均"
    if name == "feature_count":
        yield "平均"
    if name == "field_statistics":
        yield "中位数"
    if name == "query_features" and not is_one and "sort" not in args:
        yield TOTAL if not is_counted else "平均"
        yield "多少(?=Ⓥ)" + "|多少(?=Ⓕ)|(?<=Ⓕ)[^,Ⓕ各别]*多少$" * ("where" in args)
    if name == "feature_count" and form.subject and form.subject.shape == "polygon":
        yield "多少(?=Ⓥ(?!.*Ⓛ))"  # of land, that is an area


def _unnamed(form: Form) -> str:
    """The text with names marked, spent or not. 面积 and 长度 stay, being part of the question."""
    letters = list(form.text)
    for one in form.sentence.mentions:
        mark = {"layer": "Ⓛ", "field": "Ⓕ", "value": "Ⓥ", "name": "Ⓜ"}.get(one.kind)
        if mark and not one.name.startswith("@") and one.end - one.start > 1:
            letters[one.start : one.end] = mark * (one.end - one.start)
        elif mark == "Ⓕ" and form.text[one.start] in "人户":
            letters[one.start] = mark
    return "".join(letters)


def is_about_individuals(form: Form) -> bool:
    """Whether a value names one row, as 实验小学 does and 小学 does not."""
    places = [place for one in form.sentence.mentions if one.kind == "value" for place in one.places_in(form.subject)]
    return any(place.distinct * 2 > place.layer.count for place in places)


def _is_date(form: Form) -> bool:
    column = form.subject.column(form.args.get("field", "")) if form.subject else None
    return bool(column and column.type == "DATE")


def _shows_amount(form: Form) -> bool:
    """In 井深多少米 the metres are a field's."""
    names = [*form.args.get("fields", ()), form.args.get("field", ""), *form.args.get("sort", ())]
    columns = [form.subject.column(name.partition(":")[0]) for name in names if form.subject]
    return any(column and column.is_number for column in columns)
