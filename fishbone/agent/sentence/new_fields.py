"""Fields that a sentence adds, or has a tool write into."""

import re

from fishbone.agent.sentence.form import Form, Span
from fishbone.agent.sentence.new_names import CALLING, FIELD_TYPES, QUOTES
from fishbone.agent.sentence.numbers import AREA_UNITS
from fishbone.toolkit import FIELD_TYPE, Choice, FieldName, NewFields

_TYPED = f"(?:{FIELD_TYPES})(?:类?型)?的?"
_FIELD = "(?:字段|属性列|(?<![排系下])列(?![出表一]))"
_ADDING = (
    "(?:添加|增加|新[增建加]|创建|[加建添补]上?|[填算弄](?=一?个)|带有?|[存放写填算记号][到在进入回]|更新)(?:一?[个列]"
    "|[两三四几]个|[俩仨]|一下)?(?:新的|新(?!编|名|面|地类|值))?"
)
_NAMES = r"(?P<names>[^\s,。;!?:□]{1,40}?)"
_LISTED = rf"(?<=[,:、; ])(?:一个)?([^\s,。;:、(]{{1,20}}?)[(:是为用 ]*(?:{FIELD_TYPES})"  # 车道数整型，养护单位文本
_NEW_FIELD = (
    rf"{_FIELD}(?:,?名[字称]?)?,?就?(?:{CALLING}|名[为是]|分别[是叫为]|:|(?<=字段)名(?![称字改换写]))"
    rf"{QUOTES}{_NAMES}{QUOTES}(?=[,。;( ]|$|(?:{FIELD_TYPES})类?型|的)",
    rf"{_ADDING}(?:{_TYPED})?(?:{CALLING})?{QUOTES}(?!{_FIELD}|{_TYPED}){_NAMES}{QUOTES}的?(?:这个"
    rf"|[两三四几]个|[两三四](?=列))?(?:(?!日期[字列]){_TYPED})?{_FIELD}",
    rf"(?:{_ADDING}(?:{_TYPED})?{_FIELD}|(?:添加|增加|新增|加)[一两]列),?{QUOTES}(?!{_TYPED}|用来"
    rf"|[存放填把算]){_NAMES}{QUOTES}(?=[,。;( =]|$|(?:{FIELD_TYPES})类?型|[里中]|用来|等于|[存放填])",
)
_CODE = r"(?:[存放写填记][到在进入]?|字段) ?([a-z][a-z0-9_]+)(?![a-z0-9_.])"
_NAMED = (
    r"(?:[写存放填][到在进入]|字段名)(?![^,]*(?:[表层库]|字段|属性|里面|[一这那新]))([^,。□]{2,10}?)[里中]?(?=[,。]|$)"
)
_AXIS = r"\((x|y|经度|纬度)(?:坐标)?\)$"


def _new_names(form: Form) -> list[tuple[str, int]]:
    """Each with where it ends."""
    listed = form.says(f"{_FIELD}(?=[,: ])")
    typed = list(re.compile(_LISTED).finditer(form.rest, listed.end())) if listed else []
    if len(typed) > 1:
        return [(form.spend(one.span(1)), one.end(1)) for one in typed]
    for pattern in _NEW_FIELD:
        for match in re.finditer(pattern, form.rest):
            start, end = match.span("names")
            if re.fullmatch(
                "[一两俩三仨几个新的里中上内加增建]+|.*(?:图层|坐标系).*|.*[放存写填][到进在]?新?的?", match["names"]
            ):
                continue
            names = re.compile("[^、和与及“”「」\"'‘’]+").finditer(form.text, start, end)
            found = [(form.words(name.span()), name.end()) for name in names]
            cue = re.compile("名[字称]").search(form.rest, match.start(), start)
            form.spend((cue.start() if cue else start, end))
            return found
    return []


def fill_new_fields(form: Form) -> None:
    """Before the layers, since a new field may be called what an old one is."""
    for param in form.empty(NewFields):
        if names := _new_names(form):
            ends = [end for _, end in names[1:]] + [len(form.text)]
            is_shared = len(re.findall(_TYPED, form.rest)) < 2
            described = [
                (0, len(form.text)) if is_shared else (end, to) for (_, end), to in zip(names, ends, strict=True)
            ]
            rest = form.rest
            form.args[param.name] = [
                _described(form, rest, name, at) for (name, _), at in zip(names, described, strict=True)
            ]
    if form.param("measure") and (axis := form.says(_AXIS)):
        _fill_axis(form, axis)
    elif _written(form) and (names := _new_names(form)):
        form.args["field"] = names[0][0]
        form.doubts += [name for name, _ in names[1:]]


def _fill_axis(form: Form, axis: re.Match[str]) -> None:
    """One of the two tasks that splitting makes of a point's coordinates."""
    is_second = axis[1] in ("y", "纬度")
    names = _new_names(form)
    form.args["field"] = names[is_second][0] if len(names) == 2 else axis[1].upper()
    form.args["field"] = re.sub("(?i)^([xy])坐标$", r"\1", form.args["field"])
    form.args["measure"] = "y" if is_second else "x"
    if form.says("x(?:坐标)?[放是为填存用][北纵]"):  # as surveyors have it
        form.args["measure"] = "x" if is_second else "y"
    for match in re.finditer("(?<![a-z])[xy]+(?![a-z])|经纬度|[经纬]度|[东北横纵]坐标", form.rest):
        form.spend(match.span())


def _described(form: Form, rest: str, name: str, span: Span) -> str:
    said = re.compile(f"(?<![a-z])(?:{FIELD_TYPES})(?![a-z])").search(rest, *span)
    usual = (
        ("日期|时间$", "DATE"),
        ("面积|长度|[宽高密坡]度|[率价额均]|亩|系数|高程", "DOUBLE"),
        ("数量?$|人口|年份", "LONG"),
    )
    kind = (
        FIELD_TYPE.parse(said[0]) if said else next((kind for words, kind in usual if re.search(words, name)), "TEXT")
    )
    if said:
        form.spend(said.span())
    length = re.compile(r"(?:长度?|宽度)[是为设:]* ?(\d+)|(\d+) ?(?:个?字符?|位)(?!小数)|\((\d+)\)").search(rest, *span)
    if length and kind == "TEXT":
        form.spend(length.span())
        return f"{name}:TEXT:{length[length.lastindex or 0]}"
    return f"{name}:{kind}"


def _written(form: Form) -> bool:
    kind = getattr(form.param("field"), "kind", None)
    return form.tool.effect == "edit" and isinstance(kind, FieldName) and kind.may_be_new


def fill_written_field(form: Form) -> None:
    """The field that a tool other than the calculator writes. With none named, it is called for what it holds."""
    layer = form.subject
    if not _written(form) or form.param("expression") or not layer:
        return
    stored = [(one, places[0].field) for one in form.free("field") if (places := one.places_in(layer))]
    for mention, field in stored:
        if form.follows("[存放写填算][到在进入回]|(?:更新|重新?计?算)一?下?|Ⓛ的", mention) or form.precedes(
            "字段|重[新算]|更新|从|按[^,]*重[新算]", mention
        ):
            form.args.setdefault("field", field)
    for mention, field in stored:
        if field == form.args.get("field"):
            form.take(mention)
    if "field" not in form.args and (given := form.free("name")):
        form.args["field"] = form.take(given[0]).name
    if "field" not in form.args and (code := form.first(_CODE)):
        form.args["field"] = form.spend(code.span(1))
    if "field" not in form.args and (named := form.says(_NAMED)):
        form.args["field"] = form.spend(named.span(1))
    added = form.sentence.last_args.get("fields", []) if form.sentence.last_tool == "add_fields" else []
    if len(added) == 1 and form.param("pattern"):  # the numbers go into the field that was made for them
        form.args.setdefault("field", str(added[0]).partition(":")[0])
    measure = getattr(form.param("measure"), "kind", None)
    if "field" in form.earlier and form.args.get("measure") == form.earlier.get("measure"):
        form.args.setdefault("field", form.earlier["field"])
    if isinstance(measure, Choice):
        words = {"length": "长度|周长", "x": "^x|经度|[横东]坐标", "y": "^y|纬度|[纵北]坐标"}
        by_name = [one for one, pattern in words.items() if re.search(pattern, form.args.get("field", "").lower())]
        is_length = layer.shape == "line" and "面积" not in form.text
        if "measure" not in form.args and (by_name or is_length):
            form.args["measure"] = by_name[0] if by_name else "length"
        if (unit := re.search(f"{AREA_UNITS}|公里|千米", form.args.get("field", "").lower())) and not form.says(
            AREA_UNITS
        ):
            form.args["unit"] = unit[0]
        if re.search("[经纬]度", form.text) and "经纬度" not in layer.crs:  # the tool would write the layer's metres
            form.doubts.append("经纬度（这个图层是平面坐标，要先投影成经纬度）")
        if "measure" not in form.args and (axis := form.says("坐标(?!系)")):  # and no word for which one
            form.doubts.append(axis[0])
        form.args.setdefault("field", measure.labels[form.args.get("measure", "area")])
    elif not layer.column(usual := form.tool.example[1]["field"]):
        form.args.setdefault("field", usual)
