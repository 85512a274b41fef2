"""Finds the workspace's layers, fields and values in a sentence."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from fishbone.agent.sentence import spellings
from fishbone.agent.sentence.mentions import MAX_LENGTH, Data, LastCall, Mention, Sentence, folded, holdings, mended
from fishbone.agent.sentence.new_names import CALLING, SAVING, new_names
from fishbone.agent.sentence.numbers import numbers
from fishbone.agent.sentence.spellings import EXACT, OTHER_WORD, Found
from fishbone.agent.sentence.vocabulary import HAN, PLAIN, PLAIN_WORDS
from fishbone.maps.views import VIEW_NAME
from fishbone.toolkit import Distance
from fishbone.toolkit.scope import spoken_name
from fishbone.toolkit.travel import Minutes
from fishbone.tools.catalogue import TOOLS

_KINDS = ("layer", "field", "value", "file", "number")  # which wins when one word is several things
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
_A_LAYER = re.compile(f"([{HAN}a-z0-9_]{{2,20}}?)(?:这个|那个)?图层")
_KEPT = r"备|原|旧|底|[存归留]档|old|bak|backup|\d{4}"  # any other copy was made to be worked on
_DRAWING = ("buffer", "service_area", "bounding_geometry", "draw_shape")
_MADE = re.compile("新|[点线面空个]$|地图|栅格|矢量|几|两|当前|顺序|透明")


def read(text: str, overview: Mapping[str, Any], it: Sequence[str] = (), before: LastCall | None = None) -> Sentence:
    """`it` has the names or paths of what 它 or an omitted subject stands for, latest first."""
    workspace = tuple(holdings(overview))
    plain = _mended(text[:MAX_LENGTH], workspace, overview)
    before = before and _as_drafted(*before)
    earlier = _subjects(it, workspace, before)
    found = [
        *spellings.layers(plain, workspace),
        *spellings.fields(plain, workspace),
        *spellings.values(plain, workspace, overview),
        *((EXACT, number) for number in numbers(plain)),
        *_results(plain, workspace, earlier),
        *_drawn(plain, workspace),
        *_copy_and_original(plain, workspace, earlier, before),
    ]
    known = _best(found, earlier)
    known = [one for one in known if not _is_generic(one, known, plain)]
    names = [name for name in new_names(plain, text) if _is_new(name, known, plain)]
    kept: list[Mention] = []
    others = (*spellings.look_alikes(plain, workspace, overview), *_absent_layers(plain, text))
    known = [one for one in known if not any(_is_lead(one, other) for other in others)]
    for mention in (*names, *known, *_pronouns(plain, known, earlier), *_inside(plain, earlier, before), *others):
        if not any(mention.start < other.end and other.start < mention.end for other in kept):
            kept.append(mention)
    kept.sort(key=lambda mention: mention.start)
    return Sentence(text, tuple(kept), earlier, workspace, tuple(overview.get("bookmarks", ())), before)


def _as_drafted(name: str, args: Mapping[str, Any]) -> LastCall:
    """A form or a model may leave an argument blank, or give a list for one value and one value for a list."""
    kinds = {param.name: param.kind for param in TOOLS[name].params} if name in TOOLS else {}
    tidy = {key: value for key, value in args.items() if value not in (None, "", [])}
    for key in tidy.keys() & kinds.keys():
        items = tidy[key] if isinstance(tidy[key], list) else [tidy[key]]
        if key == "expression" or isinstance(kinds[key], Distance | Minutes):
            tidy[key] = ";".join(map(str, items))
        else:
            tidy[key] = items if kinds[key].many else items[0]
    return name, tidy


def _mended(text: str, workspace: Sequence[Data], overview: Mapping[str, Any]) -> str:
    """涂层 is a slip for 图层, unless something in the workspace is called so."""
    names = {data.title for data in workspace} | {cell["value"] for cell in overview.get("values", ())}
    names |= {column.name for data in workspace for column in data.columns}
    plain = folded(text)
    spans = [match.span() for name in names if name in text for match in re.finditer(re.escape(folded(name)), plain)]
    return mended(text, [(start, end) for start, end in spans if end - start > 1])


def _subjects(it: Sequence[str], workspace: Sequence[Data], before: LastCall | None) -> tuple[Data, ...]:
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


def _best(found: list[Found], earlier: Sequence[Data]) -> list[Mention]:
    """One mention for each stretch of the sentence, the longest first. A typo yields to what is spelled right."""

    def span(one: Found) -> tuple[int, int]:
        return one[1].start, one[1].end

    merged = [_merge(list(same), earlier) for _, same in groupby(sorted(found, key=span), span)]
    exact = [mention for distance, mention in merged if distance == EXACT]
    merged = [
        (distance, mention)
        for distance, mention in merged
        if distance == EXACT
        or not any(one.start < mention.start < one.end or one.start < mention.end < one.end for one in exact)
    ]
    merged.sort(key=lambda one: (one[1].start - one[1].end, one[0], one[1].start))
    return [mention for _, mention in merged]


def _merge(same: list[Found], earlier: Sequence[Data]) -> Found:
    same.sort(key=lambda one: (one[0], _KINDS.index(one[1].kind)))
    distance, best = same[0]
    # Each layer has the word in its own closest spelling: 地类 is one layer's field, and another's DLMC.
    closest: dict[str, int] = {}
    places = [
        place
        for far, mention in same
        for place in mention.places
        if closest.setdefault(place.layer.path, far) == far and (best.kind in ("layer", mention.kind))
    ]
    measure = next((mention.name for _, mention in same if mention.name.startswith("@")), None)
    best = replace(best, places=tuple(dict.fromkeys(places)), name=measure or best.name)
    rivals = [one.data for far, one in same if far == distance and one.kind == best.kind and one.data]
    if len({data.path for data in rivals}) > 1 and best.data:
        preferred = [data for data in earlier if data in rivals] or [data for data in rivals if data.state is not None]
        if preferred and (distance == EXACT or len(preferred) == 1 or preferred[0] in earlier):
            return distance, replace(best, name=preferred[0].name, data=preferred[0])
        if distance != EXACT:
            return distance, replace(best, kind="unknown", name="、".join(data.name for data in rivals), data=None)
        # The tool then refuses the bare name, and lists the candidates.
        return distance, replace(best, name=best.data.title, data=replace(best.data, name=best.data.title))
    return distance, best


def _is_lead(value: Mention, layer: Mention) -> bool:
    return value.kind == "value" and layer.kind == "layer" and layer.start <= value.start and value.end < layer.end


def _is_generic(mention: Mention, known: Sequence[Mention], text: str) -> bool:
    """图斑 means a survey layer, unless the sentence speaks of rows that only another layer has."""
    is_everyday = mention.data and mention.is_loose and text[slice(*mention.span)] in PLAIN_WORDS
    values = [one for one in known if one.kind == "value"]
    is_alone = all(one is mention or one.kind != "layer" for one in known)
    is_region = any(
        one.distinct == one.layer.count and one.layer.shape == "polygon" for v in values for one in v.places
    )
    return bool(is_everyday and is_alone and values) and not is_region and not values[0].places_in(mention.data)


def _is_new(name: Mention, known: Sequence[Mention], text: str) -> bool:
    is_given = re.search(f"(?:{CALLING}|{SAVING})[: “「\"'‘《]*$", text[: name.start])
    for other in known:
        if (other.start, other.end) == (name.start, name.end) and not other.is_loose:
            is_saved = re.search("[存导出][成为]$", text[: name.start])
            return bool(is_given) and other.kind != "file" and (other.kind != "value" or bool(is_saved))
        if other.kind == "value" and other.start == name.start and text[other.end : other.end + 1] == "的":
            return False
        is_file = other.data and "." in text[other.start : other.end] and other.start < name.end <= other.end + 40
        if is_file and not is_given and other.end > name.start:
            return False
    return True


def _results(text: str, workspace: Sequence[Data], earlier: tuple[Data, ...]) -> Iterator[Found]:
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


def _copy_and_original(
    text: str, workspace: Sequence[Data], earlier: Sequence[Data], before: LastCall | None
) -> Iterator[Found]:
    tool, args = before or ("", {})
    if tool not in TOOLS or TOOLS[tool].effect != "create" or tool == "summarize":
        return
    source = _named(str(args.get("layer") or args.get("path")), workspace)
    copy = next((data for data in earlier if data != source), None) if tool == "copy" else None
    for data, pattern in ((source, "原(?:来的|始)?(?:图层|数据|表)"), (copy, "(?:副本|备份)(?=[里中上的])")):
        for match in re.finditer(pattern, text) if data else ():
            yield OTHER_WORD, Mention(*match.span(), "layer", data.name if data else "", data, is_loose=True)


def _drawn(text: str, workspace: Sequence[Data]) -> Iterator[Found]:
    for match in _DRAWN.finditer(text):
        name = spoken_name(match[0]) if re.search("[画圈]的", match[0]) else VIEW_NAME
        geometry = {"线": "line", "点": "point"}.get(name[-1], "polygon")
        data = _named(name, workspace) or Data(name, name, name, geometry, count=1)
        yield OTHER_WORD, Mention(*match.span(), "layer", data.name, data, is_loose=True)


def _pronouns(text: str, known: Sequence[Mention], earlier: Sequence[Data]) -> Iterator[Mention]:
    for match in _PRONOUN.finditer(text):
        named = [one for one in known if one.kind == "layer" and one.start < match.start()]
        if any(one.end == match.start() or re.search("[,。]", text[one.end : match.start()]) for one in named):
            continue  # it points back to a layer of this sentence
        if data := next((data for data in earlier if all(one.data != data for one in known)), None):
            yield Mention(*match.span(), "layer", data.name, data, is_loose=True)


def _inside(text: str, earlier: Sequence[Data], before: LastCall | None) -> Iterator[Mention]:
    """里面 and 其中 stand for an area that has just been drawn, whose own rows nobody asks about."""
    if earlier and before and before[0] in _DRAWING and earlier[0].shape == "polygon":
        for match in re.finditer("(?<![^,看计下算出数把])(?:其中|里[面头边])", text):
            yield Mention(*match.span(), "layer", earlier[0].name, earlier[0], is_loose=True)


def _absent_layers(text: str, original: str) -> Iterator[Mention]:
    for match in _A_LAYER.finditer(text):
        start, end = match.span(1)
        while (word := PLAIN.match(text, start, end)) and start < end:
            start = word.end()
        if end - start > 1 and not _MADE.search(text[start:end]) and len(PLAIN.sub("", text[start:end])) > 1:
            yield Mention(start, end, "unknown", original[start:end])
