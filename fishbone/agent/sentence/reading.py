"""Finds the workspace's layers, fields and values in a sentence."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from fishbone.agent.sentence import references, spellings
from fishbone.agent.sentence.mentions import MAX_LENGTH, Data, LastCall, Mention, Sentence, folded, holdings, mended
from fishbone.agent.sentence.new_names import CALLING, SAVING, new_names
from fishbone.agent.sentence.numbers import numbers
from fishbone.agent.sentence.spellings import EXACT, Found
from fishbone.agent.sentence.vocabulary import HAN, PLAIN, PLAIN_WORDS
from fishbone.toolkit import Distance
from fishbone.toolkit.travel import Minutes
from fishbone.tools.catalogue import TOOLS

_KINDS = ("layer", "field", "value", "file", "number")  # which wins when one word is several things
_A_LAYER = re.compile(f"([{HAN}a-z0-9_]{{2,20}}?)(?:这个|那个)?图层")
_MADE = re.compile("新|[点线面空个]$|地图|栅格|矢量|几|两|当前|顺序|透明")


def read(text: str, overview: Mapping[str, Any], it: Sequence[str] = (), before: LastCall | None = None) -> Sentence:
    """`it` has the names or paths of what 它 or an omitted subject stands for, latest first."""
    workspace = tuple(holdings(overview))
    plain = _mended(text[:MAX_LENGTH], workspace, overview)
    before = before and _as_drafted(*before)
    earlier = references.subjects(it, workspace, before)
    found = [
        *spellings.layers(plain, workspace),
        *spellings.fields(plain, workspace),
        *spellings.values(plain, workspace, overview),
        *spellings.looked_up(text[:MAX_LENGTH], workspace, overview),
        *((EXACT, number) for number in numbers(plain)),
        *references.results(plain, workspace, earlier),
        *references.drawn(plain, workspace),
        *references.copy_and_original(plain, workspace, earlier, before),
    ]
    known = _best(found, earlier)
    known = [one for one in known if not _is_generic(one, known, plain)]
    names = [name for name in new_names(plain, text) if _is_new(name, known, plain)]
    kept: list[Mention] = []
    others = (*spellings.look_alikes(plain, workspace, overview), *_absent_layers(plain, text))
    known = [one for one in known if not any(_is_lead(one, other) for other in others)]
    for mention in (
        *names,
        *known,
        *references.pronouns(plain, known, earlier),
        *references.inside(plain, earlier, before),
        *others,
    ):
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


def _absent_layers(text: str, original: str) -> Iterator[Mention]:
    for match in _A_LAYER.finditer(text):
        start, end = match.span(1)
        while (word := PLAIN.match(text, start, end)) and start < end:
            start = word.end()
        if end - start > 1 and not _MADE.search(text[start:end]) and len(PLAIN.sub("", text[start:end])) > 1:
            yield Mention(start, end, "unknown", original[start:end])
