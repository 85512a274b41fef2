"""Data that a sentence points back to without naming it: 它, 缓冲区, 副本, 我画的范围."""

import re
from collections.abc import Iterator, Sequence

from fishbone.agent.sentence.mentions import Data, LastCall, Mention, folded
from fishbone.agent.sentence.spellings import OTHER_WORD, Found
from fishbone.agent.sentence.vocabulary import HAN
from fishbone.maps.views import VIEW_NAME
from fishbone.toolkit.scope import spoken_name
from fishbone.tools.catalogue import TOOLS

_PRONOUN = re.compile(
    "(?<!其)[它他]们?|(?:刚才|刚刚|上一步|上面|前面|刚)(?:生成|得到|做|算|裁|导|建)?(?:出来|好|出)?(?:的"
    "|那个)(?:[这那]个(?:结果|图层|数据)?|结果|图层|数据)"
    "|[扩裁算做擦叠转连合](?:完|好|出来)的(?:范围|结果|面|图层)"
    "|[这那该](?:个|些|份)?(?:结果|图层|数据)|(?:(?<=[把用对给将在和与跟])|^)结果(?![叫存命放输保导名])"
    "|^[这那](?=里[边面头])|[这那](?:些|[两几三]个)[点线面]|这[两几三][块宗]地"
    "|(?<=^[拿用])[去来]|[这那]份(?![^没不删改就,])|[这那](?:条线|个面)"
    "|(?<=[把用对给将拿])[这那][个些](?=[按做转导裁删加存再也都和跟与去来])"
)
_DRAWN = re.compile(
    "(?:当前|现在|目前|屏幕).{0,4}?(?:范围|视野|视图|窗口)(?!是|多)"
    "|我?(?:刚才?|刚刚)?[画圈]的(?:范围|区域|[面线点框圈])"
)
_KEPT = r"备|原|旧|底|[存归留]档|old|bak|backup|\d{4}"  # any other copy was made to be worked on
_DRAWING = ("buffer", "service_area", "bounding_geometry", "draw_shape")


def subjects(it: Sequence[str], workspace: Sequence[Data], before: LastCall | None) -> tuple[Data, ...]:
    """Work goes on with the original, not with its backup or a spreadsheet made of it."""
    found = list(dict.fromkeys(data for name in it if (data := _named(name, workspace))))
    tool = before[0] if before else ""

    def is_aside(data: Data) -> bool:
        is_latest = data is found[0]
        words = _KEPT if tool == "copy" and is_latest else "备份|副本|backup|_bak|_copy"
        is_backup = re.search(words, data.title.lower())
        return bool(is_backup) or (is_latest and tool == "export" and data.shape == "table")

    return tuple(sorted(found, key=is_aside))


def _named(name: str, workspace: Sequence[Data]) -> Data | None:
    return next((data for data in workspace if data.geometry and name in (data.path, data.name, data.title)), None)


def results(text: str, workspace: Sequence[Data], earlier: tuple[Data, ...]) -> Iterator[Found]:
    """缓冲区 or 裁剪后的道路, for a layer that a tool has named 道路_缓冲 or 道路_裁剪."""
    for data in workspace:
        source, _, step = map(re.escape, re.sub(r"_\d+$", "", folded(data.title)).rpartition("_"))
        if not data.geometry or not source or not re.fullmatch(f"[{HAN}]+", step):
            continue
        made = f"(?:{source}的?)?{step}(?:区|范围|结果)"
        pattern = f"{step}(?:后|完|好|出来|过)的(?:{source}|结果|图层)|(?<=[用把在和与跟的个]){made}|{made}(?=[里内中])"
        pattern += "|(?<![一两画做个外商])圈(?=[里内外])|[这那]个圈" * (step == "缓冲")
        pattern += "|(?<=[每各个])(?:[网方]?格子?|格网)" * (step == "网格")
        pattern += f"|[这那](?:些|几[个块条所]){source}" * (earlier[:1] == (data,))
        pattern += f"|{step}图?" * (data.geometry == "raster")
        for match in re.finditer(pattern, text):
            if data in earlier or source in match[0] or data.geometry == "raster":
                yield OTHER_WORD, Mention(*match.span(), "layer", data.name, data, is_loose=True)


def copy_and_original(
    text: str, workspace: Sequence[Data], earlier: Sequence[Data], before: LastCall | None
) -> Iterator[Found]:
    tool, args = before or ("", {})
    if tool not in TOOLS or TOOLS[tool].effect != "create" or tool == "summarize":
        return
    source = _named(str(args.get("layer") or args.get("path")), workspace)
    copy = next((data for data in earlier if data != source), None) if tool == "copy" else None
    for data, pattern in (
        (source, "原(?:来的|始)?(?:图层|数据|表)"),
        (copy, "(?:副本|备份)(?=[里中上的])|(?:新的)?[这那]一?份(?=[里中上])"),
    ):
        for match in re.finditer(pattern, text) if data else ():
            yield OTHER_WORD, Mention(*match.span(), "layer", data.name if data else "", data, is_loose=True)


def drawn(text: str, workspace: Sequence[Data]) -> Iterator[Found]:
    for match in _DRAWN.finditer(text):
        name = spoken_name(match[0]) if re.search("[画圈]的", match[0]) else VIEW_NAME
        geometry = {"线": "line", "点": "point"}.get(name[-1], "polygon")
        data = _named(name, workspace) or Data(name, name, name, geometry, count=1)
        yield OTHER_WORD, Mention(*match.span(), "layer", data.name, data, is_loose=True)


def pronouns(text: str, known: Sequence[Mention], earlier: Sequence[Data]) -> Iterator[Mention]:
    for match in _PRONOUN.finditer(text):
        named = [one for one in known if one.kind == "layer" and one.start < match.start()]
        if any(one.end == match.start() or re.search("[,。]", text[one.end : match.start()]) for one in named):
            continue  # it points back to a layer of this sentence
        if data := next((data for data in earlier if all(one.data != data for one in known)), None):
            yield Mention(*match.span(), "layer", data.name, data, is_loose=True)


def inside(text: str, earlier: Sequence[Data], before: LastCall | None) -> Iterator[Mention]:
    """里面 and 其中 stand for an area that has just been drawn, whose own rows nobody asks about."""
    if earlier and before and before[0] in _DRAWING and earlier[0].shape == "polygon":
        for match in re.finditer("(?<![^,看计下算出数把])(?:其中|里[面头边])", text):
            yield Mention(*match.span(), "layer", earlier[0].name, earlier[0], is_loose=True)
