"""Coordinate systems, positions, zones and scales."""

import re

from fishbone.agent.sentence.form import Form, Span
from fishbone.geo.crs_names import split_datum
from fishbone.toolkit import Crs, Kind
from fishbone.toolkit.graticule import ChineseDatum, ExactDegrees, SheetScale, ZoneNumber
from fishbone.toolkit.places import Degrees
from fishbone.toolkit.systems import Destination, Transformation

_DATUM = (
    r"cgcs ?(?:2000)?|(?:国家|大地)+2000|(?<![\d.])2000(?=国家|大地|坐标|系|椭球|经纬|高斯|[的 ]?[36三六]度)"
    r"|(?<![\d.于过足满<>=:比∶])(?<!不到)2000(?=[的 ,。转]|$)|西安 ?(?:19)?80|北京 ?(?:19)?54"
    r"|wgs[ -]?(?:19)?84|(?<![\d.])(?:19)?(?:80|54|84)(?=西安|北京|坐标|系|经纬|转|$)|(?:web|网络)? ?墨卡托"
)
_PARTS = (
    _DATUM,
    "[36三六] ?[度°]分?带",
    r"(?<![\d.])1?\d\d ?[号度]?带|带号[是为]?\d\d",
    r"中央(?:经线|子午线|经度)[是为:]? ?(?:东经)?\d{2,3}(?:\.\d+)?[度°]?(?:\d\d?[分′])?",
    "(?:不[带加要含]|没有?|无|去掉|[带加有含]上?)带号",
)
_CODE = r"(?:epsg|wkid)[: ]*\d{4,6}|(?<![\d.a-z_])(?:4[2-6]\d\d|2[34]\d\d|214\d\d|3857|32[67]\d\d)(?![\d.米亩人个])"
_WEB_MAPS = "高德|百度|火星|腾讯|gcj-?02|bd-?09"
_TURNING = "(?:转换?|投影?|换|改|变换?|纠偏?|统一)[成为到至回]|转(?![换成为到])"
_ANGLE = r"\d{1,3}(?:\.\d+)?(?:[度°](?:\d\d?(?:\.\d+)?[分′'](?:\d\d?(?:\.\d+)?[秒″\"])?)?)?"
PAIR = r"(?<![\d.])(\d{1,3}\.\d+|\d{2,3})[度°]?[en]? ?[,、 ] ?(\d{1,3}\.\d+|\d{2,3})(?![\d.])"
_SCALE = r"[1一] ?[:∶比] ?(?P<a>[\d.]+[万千]?|[一二两三四五十百千万]+)|(?P<b>[\d一二两五十百千万]+)分之一"


def fill_geodesy(form: Form) -> None:
    _fill_systems(form)
    for param in form.empty(ChineseDatum):
        if match := form.says(_DATUM):
            form.args[param.name] = form.spend(match.span())
    scale = form.param("scale")
    if scale and (match := form.says(_SCALE)):
        numbers = form.free("number", match.span("a" if match["a"] else "b"))
        form.args["scale"] = int(numbers[0].number) if numbers else match[0]
        form.spend(match.span())
    elif isinstance(scale and scale.kind, SheetScale) and (match := form.says(r"\d+万|[一二两五十]+[万千]")):
        form.args["scale"] = form.spend(match.span())
    for param in form.empty(ZoneNumber):
        if match := form.says(r"(?<![\d.])(\d\d) ?号?带|带号[是为]?(\d\d)"):
            form.args[param.name] = int(match[1] or match[2])
            form.spend(match.span())
    _fill_position(form)
    for param in form.empty(Transformation):
        tables = [one for one in form.free("layer") if one.geometry == "table" and one.data != form.subject]
        typed = form.says(r"(?:[a-zδ]{0,3}[=:]?-?[\d.]+[^\d\s,;、]{0,3}[\s,;、]+){3,6}[a-zδ]{0,3}[=:]?-?[\d.]+")
        if typed or (tables and not form.says("一[样致]|相同")):
            form.args[param.name] = form.spend(typed.span()) if typed else form.take(tables[0]).name


def fill_system_of_a_layer(form: Form) -> None:
    """转成跟地块一样的. Before the layers, since that one is no input."""
    params = {param.name: param.kind for param in form.empty(Crs)}
    if "crs" not in params:
        return
    like = form.first(
        "[跟和与同照成到用](Ⓛ)(?:图层)?(?:的?(?:同Ⓝ|一[样致]|相同|同一)|的(?=坐标系|投影|那个))|(?<=坐标系)[同用随](Ⓛ)"
    )
    model = form.at(like.start(like.lastindex or 0)) if like else None
    if model and model.data and (code := re.search(r"EPSG:\d+", model.data.crs)):
        if "所用" in params["crs"].label and re.search(_TURNING, form.text[: model.start].rpartition(",")[2]):
            return  # the parameter says what the numbers are in, and converts nothing
        form.spend((model.start, like.end() if like else model.end))
        form.args["crs"] = code[0]


def _fill_systems(form: Form) -> None:
    params = {param.name: param.kind for param in form.empty(Crs)}
    if "crs" not in params:
        return
    turns = [match.end() for match in re.finditer(_TURNING, form.rest)]
    for cut in (*turns[::-1], 0):
        if target := _system(form, params["crs"], (cut, len(form.text)), may_be_vague=bool(cut)):
            if "所用" in params["crs"].label and re.search("(?:投影?|转换?)[成为到至]$", form.text[:cut]):
                form.doubts.append(target)
                return
            form.args["crs"] = target
            source = _system(form, params["crs"], (0, cut), may_be_vague=False) if cut else ""
            if source and "source_crs" in params:
                form.args["source_crs"] = source
            return


def _system(form: Form, kind: Kind, span: Span, *, may_be_vague: bool) -> str:
    """The parts may be scattered: 带带号的，38带，2000坐标系."""

    def search(pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).search(form.rest, *span)

    parts = [form.spend(match.span()) for pattern in _PARTS if (match := search(pattern))]
    if parts and "中央" not in "".join(parts) and (meridian := search(r"(?<![\d.])(?:[789]\d|1[0-3]\d)[度°]")):
        parts.insert(sum("带号" not in one for one in parts), f"中央经线{form.spend(meridian.span())}")
    if code := search(_CODE):
        return form.spend(code.span())
    if parts:
        words = " ".join(parts)
        words = re.sub("(没有?|去掉|不要)带号", "不带带号", words).replace("上带号", "带号")
        return f"{words} 高斯" if len(parts) == 1 and search("高斯|平面|投影坐标") and "带" not in words else words
    if form.tool.name == "export" and search("经纬度") and form.subject:
        return split_datum(form.subject.crs)[0]
    if isinstance(kind, Destination) and may_be_vague:
        if web := search(_WEB_MAPS):
            for again in re.compile(_WEB_MAPS).finditer(
                form.rest, web.end(), span[1]
            ):  # 高德用的火星坐标 is one system
                form.doubts += [again[0]] * (_is_baidu(again[0]) != _is_baidu(web[0]))
                form.spend(again.span())
            return form.spend(web.span())
        if (degrees := search("经纬度|地理坐标")) and form.subject:
            form.spend(degrees.span())
            return split_datum(form.subject.crs)[0]
    return ""


def _is_baidu(word: str) -> bool:
    return word.startswith(("百度", "bd"))


def _fill_position(form: Form) -> None:
    names = {param.name for param in form.empty(Degrees, ExactDegrees)}
    for name, words, letter in (
        ("central_meridian", "中央(?:经线|子午线)", "(?!)"),
        ("lon", "东经|经度", "e"),
        ("lat", "北纬|纬度", "n"),
    ):
        match = form.says(f"(?:{words})[是为: ]*(?P<a>{_ANGLE})|(?<![\\d.])(?P<b>{_ANGLE}){letter}(?![a-z])")
        if name in names and match:
            angle = form.words(match.span("a" if match["a"] else "b")).rstrip("度°")
            form.args[name] = float(angle) if re.fullmatch(r"[\d.]+", angle) else angle
            form.spend(match.span())
    if {"lon", "lat"} <= names - form.args.keys():
        if pair := form.says(PAIR):
            # In China the longitude is the larger, whichever comes first.
            form.args["lat"], form.args["lon"] = sorted(map(float, pair.groups()))
            form.spend(pair.span())
        elif lone := [one for one in form.free("number") if 73 <= one.number <= 136 and one.unit in ("", "度")]:
            form.args["lon"] = form.take(lone[0]).number
