"""Which field a sentence gives a new value to."""

import re
from collections.abc import Sequence

from fishbone.agent.sentence.columns import field_of, name_field
from fishbone.agent.sentence.comparisons import COMPARISON
from fishbone.agent.sentence.form import Form, Span
from fishbone.agent.sentence.mentions import AREA, LENGTH, Data, Mention, Place
from fishbone.agent.sentence.new_names import NAME
from fishbone.agent.sentence.vocabulary import PLAIN

SET = (
    "(?:统一|全部|全都|一律|[都就则全])*(?:(?:修?改名?|设置?|变更|赋值?|填写?|写|标记?|记|更新|更名|替?换|调整?"
    "|变|置|补|定|归|算|[升降]级?)[成为作上入叫]|赋值|(?<=[‥])(?:现在|以后|已经?)改?叫|改(?=Ⓥ|Ⓝ)|[变转](?=Ⓥ)|(?:[改调涨降升增减]|[拓加]宽|增加|减少|提高|调整|更新)[到至](?=Ⓝ)|填(?![错了的反])写?|应该?[是为]|"
    "(?<![大小不于])等于|(?<![<>!=])=|写(?![了错反]))"
)
_FILLER = "(?:字段|这?一?[列栏]|的?[值数]|内容|"
_FILLER += "[全部都统一律也就先请给帮我直接批量里中空着的了为是 ,:”」\"'’□]|Ⓥ|Ⓝ|Ⓛ|[‥从由])*"


def note_target(form: Form, layer: Data, span: Span, cells: Sequence[Place] = ()) -> None:
    """The field before the verb; or one that holds the new value in `cells`; or, failing that, the old one."""
    tested = f"(?:字段)?(?:{COMPARISON}|Ⓝ|在|[里中]?的?Ⓥ|为?空|[里中]?[带含包])"
    named = [one for one in form.free("field", span) if one.places_in(layer)]
    named = [one for one in named if one.end == span[1] or not form.precedes(tested, one)]
    last = [one for one in form.free("value", span) if one.end >= span[1] - 2 and not form.precedes("[这那家]", one)]
    # 张三那宗 is a row, and not the text to replace.
    old = [place for one in last if not one.is_looked_up for place in one.places_in(layer)]
    new = re.compile(rf"(?:^|(?<=[,的把将□]))({NAME}{{1,12}}?)(?:字段)?$").search(
        form.shape[: span[1]].replace("‥", ",").replace("Ⓛ", ","), span[0]
    )
    if named:
        field = field_of(named[-1], layer)
        if not re.fullmatch(_FILLER, gap := form.shape[named[-1].end : span[1]]) and len(gap) < 4:
            form.doubts.append(form.words((named[-1].end, span[1])))  # 名称字号 is not the name
        if field not in (AREA, LENGTH) and form.args.setdefault("field", field) == field:
            form.take(named[-1]) if not form.precedes("[从由](?:Ⓝ|Ⓥ)", named[-1]) else None  # or it is tested too
    elif any(one.is_looked_up for one in last) and re.match("[改更]名", form.text[span[1] :]) and name_field(layer):
        form.args.setdefault("field", name_field(layer))
    elif "field" in form.earlier:
        form.args.setdefault("field", form.earlier["field"])
    elif added := just_added(form, layer):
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
    old = re.sub(r"\d", "0", form.text[slice(*value.span)])
    if form.precedes("的", value):
        return bool(form.follows("Ⓕ[是为]", value)) and not old.isascii() and old[:2] in said
    if form.first(f"(?:{SET})Ⓝ(?:[,。了]|$)", (verb, len(form.text))):
        return False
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


def just_added(form: Form, layer: Data) -> str:
    """After one field has been added, 都填成… is about that one."""
    tool, args = form.sentence.last_tool, form.sentence.last_args
    fields = args.get("fields", ()) if tool == "add_fields" else ()
    names = [str(one).partition(":")[0] for one in ([fields] if isinstance(fields, str) else fields)]
    return names[0] if len(names) == 1 and layer.column(names[0]) else ""
