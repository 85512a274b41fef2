"""Free-text parameters with a form of their own: places, positions, sheet numbers and totals."""

import re

from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.geodesy import PAIR
from fishbone.agent.sentence.numbers import unit_of
from fishbone.agent.sentence.vocabulary import PLAIN
from fishbone.toolkit import Text
from fishbone.toolkit.places import Query
from fishbone.toolkit.spots import SpotName

_POSITIONS = {
    "最上": "最上|置顶|最?顶[层部上端]|最前",
    "最下": "最下|置底|最?底[层部下端]|最后|(?:所有|其他|别的)图?层的?[下底]|垫底",
    "上移": "上移|[往向]上",
    "下移": "下移|[往向]下",
}
_ASKING = (
    "^(?:请问?|麻烦|帮我|帮忙|给我|我想|知道|用?天地图|在?地图上|[查搜找看](?:[询索找查看]|一?下)*|定位到?"
    "|一下|[在把离距从]|[跳飞转]到)*"
)
_TOOL_NAME = (
    "(?<![a-z])(?!arc|gp(?![a-z]))[a-z][a-z_]{2,}"
    "|(?<=[做的])[^,的做那这哪是]{2,6}?(?=的?[是用]?(?:[那这哪]个|什么|啥)?工具)"
)
_NEARBY = r"的?(?:周[边围]|附近|旁边|方圆|(?=□))"
_WANTED = (
    r"(?:[□,的]|范围|以?内|之内|[都还]?有没?有?|哪些|什么|啥|多少[家个]?|几[家个]|所有|[查搜找](?:[索找]|一?下)?)*"
)


def fill_texts(form: Form) -> None:
    """Before any field is read into their words."""
    names = {param.name for param in form.empty(Text)}
    if "sheet" in names and (sheet := form.says(r"(?<![a-z])[a-v] ?\d\d(?: ?[b-k] ?\d{6,8})?(?![\da-z])")):
        form.args["sheet"] = form.spend(sheet.span()).upper()
    if "coordinates" in names and (pairs := list(re.finditer(PAIR, form.rest))):
        form.args["coordinates"] = "; ".join(f"{pair[1]},{pair[2]}" for pair in pairs)
        for pair in pairs:
            form.spend(pair.span())
    if "total" in names:
        for number in [one for one in form.free("number") if unit_of(one.unit, "area")][:1]:
            form.args["total"] = form.take(number).name
    if form.tool.name == "gp_tools" and (sought := form.says(_TOOL_NAME)):
        form.args["keyword"] = form.spend(sought.span())
    if "position" in names:
        _fill_position(form)
    spots = list(form.empty(SpotName))
    places = sorted([one.span for one in form.free("value")] + [one.span() for one in re.finditer(_SPOT, form.rest)])
    if len(places) == 1 and form.earlier:  # 到第三中学呢 moves one end
        spots = spots[:1] if form.says("从|起点|出发") else spots[1:] if form.says("[到去至]|终点") else []
    for param, span in zip(spots, places, strict=False) if len(places) == len(spots) else ():
        mention = next(iter(form.free("value", span)), None)
        words = form.spend(span)
        form.args[param.name] = mention.name if mention else words


_SPOT = r"\d+\.\d+ ?, ?\d+\.\d+"


def _fill_position(form: Form) -> None:
    if beside := form.first("[到在于至](Ⓛ)(?:图层)?的?之?([上下])"):
        form.args["position"] = f"{form.take(form.at(beside.start(1))).name}{beside[2]}面"
        return
    for position, words in _POSITIONS.items():
        if form.first(words):
            form.args["position"] = position
            return
    if rank := form.first("第(Ⓝ)"):
        form.args["position"] = f"{form.take(form.at(rank.start(1))).number:g}"


def fill_queries(form: Form) -> None:
    """What a map service is asked. These are names in the world, whatever the workspace holds."""
    names = {param.name for param in form.empty(Query)}
    text = form.rest.rstrip("?。!吗呢啊 ")
    if "keyword" in names:
        match = (
            re.match(f"{_ASKING}(?P<address>[^□,]*?){_NEARBY}{_WANTED}(?P<keyword>[^□,]+)", text)
            or re.match(f"{_ASKING}(?P<district>[^□,]{{1,8}}?[市区县])[里内]?{_WANTED}(?P<keyword>[^□,]+)", text)
            or re.match(f"{_ASKING}(?:(?:当前|这)[^的有]*[的有])?{_WANTED}(?P<keyword>[^□,]+)", text)
        )
    else:
        match = re.match(f"{_ASKING}(?P<address>[^,]+?)(?:的?(?:经纬度|坐标|位置)|具?体?在哪|在什么|,|$)", text)
    for name in names & (match.groupdict().keys() if match else set()):
        if match and match[name] and not re.match("这|那|当前|我", match[name]) and PLAIN.sub("", match[name]):
            form.args[name] = re.sub("(?:都?在哪|有哪些|有多少|有几).*", "", form.spend(match.span(name)))
