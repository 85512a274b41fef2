"""Parameters that take numbers: by the word before the number, then by its unit, then for want of another."""

import re

from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.mentions import Mention
from fishbone.agent.sentence.numbers import AREA_UNITS, COUNTERS, LENGTH_UNITS, unit_of
from fishbone.agent.sentence.roles import is_ranked
from fishbone.geo.units import parse_distance
from fishbone.toolkit import Distance, Integer, Param, UnitName
from fishbone.toolkit.map_names import Amount
from fishbone.toolkit.rasters import Number, RasterName
from fishbone.toolkit.travel import Minutes, Speed
from fishbone.toolkit.values import Area

# By parameter: other words than its label that introduce its number, and the units that are its own.
_WORDS = {
    "distance": "半径|距离|范围|带宽|容差",
    "tolerance": "容差|容限",
    "cell_size": "像元|分辨率|[格栅]网|像素|精度",
    "size": "线宽|宽度?|粗细?|大小|字号|半径|边长|加粗",
    "interval": "间[隔距]|每隔?",
    "height": "[塔楼身站]高|离地|高度|(?<![最标])高",
    "target_height": "目标高度?",
    "azimuth": "方位角?",
    "altitude": "高度角",
    "z_factor": "z ?因子|夸张",
    "limit": "前|最多|top",
    "count": "最近的?",
    "start": "从|起始",
    "base": "起算|基准|从",
    "decimals": "小数点后|保留",
    "percent": "透明度?",
    "dpi": "dpi",
    "band": "波段",
}
_TRAILING = {"distance": "容差", "tolerance": "容差", "height": "高(?![程度])"}  # words that follow the number
_UNITS = {
    "classes": "级档类段种个",
    "decimals": "位",
    "limit": COUNTERS,
    "count": COUNTERS,
    "step": "步",
    "percent": "%",
    "max_percent": "%",
    "times": "倍",
    "angle": "度",
    "dpi": "dpi",
    "size": "像素px号",
}
_LINK = "(?:大小|放[宽大]|缩小|给|[是为成到在取用按设改调定置:= ]|就|要)*"
_NUMBERS = "Ⓝ(?:[、,/和及 ]+Ⓝ)*"
_INWARD = "内缩|[向往朝][内里]|收缩|缩进|缩小|内退"


def fill_amounts(form: Form) -> None:
    _fill_speed(form)
    if form.param("values") and (codes := form.first(f"(?:新值|[赋取]值|值)分?别?[给为是成用取填]*({_NUMBERS})")):
        form.args["values"] = [_plain(form.take(one).number) for one in form.free("number", codes.span(1))]
        form.spend(codes.span())
    kinds = Distance, Area, Minutes, Integer, Number, Amount
    for param in form.empty(*kinds):
        if param.kind.many and isinstance(param.kind, Number | Amount):
            _fill_series(form, param)
    params = [
        param for param in form.empty(*kinds) if not param.kind.many or isinstance(param.kind, Distance | Minutes)
    ]
    for param in params:
        words = "|".join(filter(None, (re.escape(param.kind.label.lower()), _WORDS.get(param.name))))
        leads = {one: lead for one in form.free("number") if (lead := _lead(form, words, one))}
        _fill(form, param, list(leads), is_sure=True)
        for number, lead in leads.items():
            if number not in form.mentions:
                form.spend(lead.span())  # 宽度 is then the parameter, not the field
        if trailing := form.first(f"(Ⓝ)的?(?:{_TRAILING.get(param.name, '(?!)')})"):
            _fill(form, param, form.free("number", trailing.span(1)), is_sure=True)
            if not form.free("number", trailing.span(1)):
                form.spend(trailing.span())
    for param in params:
        if "容差" not in param.kind.label and "离地" not in param.kind.label:
            _fill(form, param, [one for one in form.free("number") if one.unit or _series_unit(form, one)])
    required = [param for param in params if param.required] or [
        one for one in params if one.name not in ("limit", "decimals", "step")
    ]
    if len(required) == 1:
        _fill(form, required[0], [one for one in form.free("number") if not one.unit][:1], is_sure=True)
    if next((one for one in form.empty(Amount) if one.name == "percent"), None):
        for words, percent in (("半透明|透明度?.?一半", 50), ("不透明|取消透明", 0), ("全透明", 100)):
            if said := form.says(words):
                form.args["percent"] = percent
                form.spend((said.end() - 2 * said[0].endswith("一半"), said.end()))
        if tenths := form.says("[一二两三四五六七八九]成"):
            form.args["percent"] = _plain(10 * parse_distance(form.spend(tenths.span())[0]))
    if whole := form.first("取整|保留整数|不要小数|到整数"):
        words = form.spend(whole.span())
        form.args |= {"decimals": 0} if form.param("decimals") else {}
        form.doubts += [words] * ("decimals" not in form.args)
    if form.param("color") and "size" not in form.args and form.says("[加变改调][粗细大小]|[粗细大小]一?[点些]"):
        form.lacks.append("size")
    if "percent" in form.args and re.search("不透明度", form.text):
        form.args["percent"] = 100 - form.args["percent"]
    if next((one for one in form.empty(Amount) if one.name == "times"), None) and "scale" not in form.args:
        form.args |= {"times": 2} if form.says("放大|缩小|拉[近远]") else {}
    if form.args.get("times") == 1:  # 放大一倍 doubles
        form.args["times"] = 2
    if "times" in form.args and form.says("缩小|拉远"):
        form.args["times"] = 1 / max(form.args["times"], 0.001)
    _fill_units(form)


def _lead(form: Form, words: str, number: Mention) -> re.Match[str] | None:
    return re.compile(f"(?:{words}){_LINK}$").search(form.rest, 0, number.start)


def _series_unit(form: Form, number: Mention) -> str:
    """In 100、200、300米 the last unit holds for all."""
    series = form.precedes("(?:[、,/和及 ]+Ⓝ)+", number)
    return form.at(series.end() - 1).unit if series else ""


def _fits(param: Param, number: Mention, unit: str, is_sure: bool) -> bool:
    if not unit:
        return is_sure
    if isinstance(param.kind, Distance | Area):
        return bool(unit_of(unit, "area" if isinstance(param.kind, Area) else "length"))
    if isinstance(param.kind, Minutes):
        return unit in ("分钟", "小时")
    if number.is_loose and number.number == 1 and not is_sure and param.name != "step":
        return False
    return unit in _UNITS.get(param.name, "") or (is_sure and unit in ("度", "米", "倍", "号", "个"))


def _fill(form: Form, param: Param, numbers: list[Mention], *, is_sure: bool = False) -> None:
    units = {one: one.unit or _series_unit(form, one) for one in numbers}
    numbers = [one for one in numbers if _fits(param, one, units[one], is_sure)]
    if param.name == "count" and is_ranked(form):
        return  # 最近的三个是哪些 asks for three rows, and not for three neighbours of each
    if param.name == "step":
        numbers = [one for one in numbers if form.follows("第|步骤号?", one)]
    if param.name == "limit" and not is_sure and "sort" not in form.args:  # 这两块 and 两项 are no limits
        numbers = [one for one in numbers if form.follows("[看列出显示要取找来]一?下?|随便.{0,2}", one) or form.earlier]
    if not numbers or param.name in form.args:
        return
    first = numbers[0]
    if limit := form.follows("小于|不[到足超]过?|低于", first):  # the parameter is that limit
        form.spend(limit.span())
    for square in form.find("(Ⓝ) ?[乘x×*]以? ?(Ⓝ)"):  # 500乘500米 says one side twice
        sides = [form.at(square.start(group)) for group in (1, 2)]
        if first in sides and sides[0].number == sides[1].number:
            form.spend(square.span())
            first = sides[1]
    if not isinstance(param.kind, Distance | Area | Minutes):
        form.args[param.name] = _plain(form.take(first).number)
        return
    series = form.first(_NUMBERS, (first.start, len(form.text))) if param.kind.many else None
    numbers = form.free("number", series.span()) if series else [first]
    texts = {one: one.name + ("" if one.unit else _series_unit(form, one)) for one in numbers}
    if not first.unit and len(numbers) == 1 and (unit := re.search(r"[^\d.]+$", str(form.earlier.get(param.name, "")))):
        texts[first] += unit[0]  # 改成80 keeps the unit
    numbers = [one for one in numbers if _fits(param, one, one.unit, True)]
    sign = "-" if param.required and first.number > 0 and form.param("side") and form.says(_INWARD) else ""
    form.args[param.name] = ";".join(sign + texts[form.take(one)] for one in numbers)


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number


def _fill_series(form: Form, param: Param) -> None:
    """Class limits, or the four numbers of an extent."""
    numbers = [one for one in form.free("number") if one.unit in ("", "度", "米", "%", "人", "户", "元")]
    if len(numbers) > 1 or (numbers and (param.required or form.says("为界|分界"))):
        for bound in form.find("(?:[大小高低]于|超过|不到)(?=Ⓝ)"):  # both sides of a limit are classes
            form.spend(bound.span())
        values = [_plain(form.take(one).number) for one in numbers]
        if param.name == "extent" and len(values) == 4 and min(values[:2]) > 70 > max(values[2:]):
            values = [values[0], values[2], values[1], values[3]]  # in China, two longitudes and then two latitudes
        if "分界" in param.kind.label:
            values = sorted(set(values))
            values = values[1:] if values[0] == 0 and re.search(r"0\D?[-~到至]", form.text) else values
            for count in form.free("number"):
                if count.unit in tuple("级档类段") and count.number == len(values) + 1:
                    form.take(count)
        form.args[param.name] = values


def _fill_speed(form: Form) -> None:
    time = "(?:小时|分钟|秒|h|min|s)"
    for param in form.empty(Speed):
        if match := form.says(rf"(?:时速|每{time})[\d.]+(?:{LENGTH_UNITS})?|[\d.]+(?:{LENGTH_UNITS})[/每]{time}"):
            form.args[param.name] = form.spend(match.span())


def unit_words(form: Form) -> list[re.Match[str]]:
    """Units that stand with no number, as in 多少亩 and 单位公顷."""
    return list(form.find(rf"{AREA_UNITS}|千米|公里(?!网)|(?<![a-z])km(?![a-z])|(?:(?<=[少位按用以成为是几])米)"))


def _fill_units(form: Form) -> None:
    for param in form.empty(UnitName):
        is_of_area = any(isinstance(one.kind, RasterName) for one in form.tool.params)  # 最高多少米 names no unit of it
        matches = [one for one in unit_words(form) if not is_of_area or unit_of(one[0], "area")]
        matches = matches[: None if param.kind.many else 1]
        if units := list(dict.fromkeys(match[0] for match in matches if form.spend(match.span()))):
            form.args[param.name] = units if param.kind.many else units[0]
