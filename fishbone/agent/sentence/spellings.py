"""Every way that a sentence may spell the workspace's layers, fields and values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fishbone.agent.sentence.mentions import AREA, LENGTH, Column, Data, Mention, Place, folded
from fishbone.agent.sentence.vocabulary import (
    CODES,
    DERIVED,
    GENERAL,
    HAN,
    PLAIN_WORDS,
    SYNONYMS,
    WIDER,
    senses,
    sounds_like,
    starts_word,
)
from fishbone.survey.land_classes import NAMES, find_class

EXACT, OTHER_WORD, SHORT, TYPO = range(4)
Found = tuple[int, Mention]  # with how far the spelling is from the real one

_MEASURES = {AREA: "占地面积|面积|占地(?=最|超过|[大小]于)", LENGTH: "总长度?|长度|周长|里程|全长"}
_ALONE = {  # where one character is a word
    "河": "(?<=[离距沿靠临跨过条把给压着掉和跟与])河|河(?=[边岸两的])|(?<![^,])河(?![东西南北畔滨口])",
    "路": "(?<=[离距临条些把给的少它他余里米和跟与区])路(?![径线程网])|(?<![^,])路(?![径线程网口灯边过名])",
    "区": "(?<=[各个按分])区(?![域间划块])",
    "名": "(?<=[重同啥么按])名(?![称字])",
}
_COUNTED = {  # a field that is asked for by a part of its name
    "人口": "(?<=多少)人|(?<![利责系定理])人(?=最[多少]|[多少]的)",
    "地类": "(?<=[各每哪几])[类种](?:用地|土地|地(?![块类]))|(?<=[啥么])用?地(?=[,?。]|$)",
    "户数": "(?<=多少)户",
    "宽度": "(?<=[多最均])[宽窄]",
    "权属": "(?<![是给])谁的|归谁",
    "层数": "(?<=[几少])层",
    "学生": "(?<=[初高]中)生(?![态产成活])|(?<=[学校园中])人(?=最)|(?<=多少)(?<!住[了着]多少)(?<!住多少)"
    "(?:人|娃娃?|孩子)|人数",
}
_NAMES_OF = {"路名": "[路道]", "校名": "[学校]"}  # by a letter of the layer's own name
_SURVEY = "(?<![按照据成])三调(?:[那这]个|的)?(?:图斑层?|地类图斑)?(?!的?(?:分类|标准|公式|口径|编码|规程|格式|方法))"
_MAX_CLASSES = 40  # a field with no more values than this sorts rows into classes


def layers(text: str, workspace: Sequence[Data]) -> Iterator[Found]:
    kinds = [path.lower().rpartition(".")[2] for path in {data.path for data in workspace}]
    for data in workspace:
        mention = Mention(0, 0, "layer" if data.geometry else "file", data.name, data)
        title, file = folded(data.title), folded(data.path.rpartition("/")[2])
        if "." in file:  # 勘界txt
            yield from _matches(text, re.escape(file).replace(r"\.", "[ 的]?"), EXACT, mention)
        if (kind := file.rpartition(".")[2]) in ("dat", "txt", "csv") and kinds.count(kind) == 1:  # 外业的dat
            yield from _matches(
                text, f"(?:^|(?<=[的把个])){kind}(?:文件)?(?=[^,]*(?:[转展]|修|导[入进]))", SHORT, mention
            )
        for path in {folded(data.path), file} - {title}:
            whole = replace(data, name=data.path)
            yield from _occurrences(text, path, EXACT, replace(mention, name=data.path, data=whole))
        if not data.geometry:
            if file.endswith(".gdb"):
                yield from _matches(text, f"{re.escape(title)}(?:[这那]个|的)?(?:数据)?库", OTHER_WORD, mention)
            yield from _occurrences(text, title, SHORT, mention) if title not in GENERAL else ()
            continue
        years = [f"{title}年", f"{title[2:]}年"] if re.fullmatch(r"(?:19|20)\d\d", title) else []
        for word in (title, folded(data.alias), *years):
            yield from _occurrences(text, word, EXACT, mention)
            yield from _typos(text, word, mention)
        if data.column("DLBM"):
            yield from _matches(text, _SURVEY, OTHER_WORD, mention)
        parts = re.findall(f"[{HAN}]{{2,}}|[a-z]{{3,}}", folded(re.sub("(?<=[a-z])(?=[A-Z])", " ", data.title)))
        heads = [part for part in parts[:1] if part != title and not DERIVED.search(title)]  # a slope has no 高程
        for word in _other_words(title) + [word for part in heads for word in CODES.get(part, ())]:
            yield from _occurrences(text, word, OTHER_WORD, mention)
        for end in filter(title.endswith, _short_forms(title)):
            for word in _other_words(end):
                yield from _occurrences(text, word, TYPO, mention) if len(word) > 1 else ()
        for word in {*parts[:1], *_short_forms(title), title.replace("_", "")} - GENERAL - {title}:
            yield from _occurrences(text, word, SHORT, mention)


def fields(text: str, workspace: Sequence[Data]) -> Iterator[Found]:
    for data in workspace:
        for column in data.columns:
            mention = Mention(0, 0, "field", column.name, places=(Place(data, column.name),))
            for distance, word in _field_words(data, column):
                yield from _occurrences(text, word, distance, mention)
                if distance == EXACT:
                    yield from _typos(text, word, mention)
                if word in _COUNTED:
                    yield from _matches(text, _COUNTED[word], SHORT, mention)
    for measure, pattern in _MEASURES.items():
        yield from _matches(text, pattern, OTHER_WORD, Mention(0, 0, "field", measure))


def values(text: str, workspace: Sequence[Data], overview: Mapping[str, Any]) -> Iterator[Found]:
    by_path = {data.path: data for data in reversed(workspace)}
    for cell in (*overview.get("values", ()), *overview.get("near_values", ())):
        word = folded(cell["value"].strip())
        if cell["layer"] not in by_path or word in PLAIN_WORDS or re.fullmatch(r"[1-9]\d{0,4}|\d*\.\d+", word):
            continue
        place = Place(by_path[cell["layer"]], cell["field"], (cell["value"],), cell.get("distinct", 0))
        mention = Mention(0, 0, "value", cell["value"], places=(place,))
        yield from _occurrences(text, word, EXACT, mention)
        if len(word) > 2:
            yield from _typos(text, word, mention)
            yield from _occurrences(text, re.sub("路$", "道", word), OTHER_WORD, mention)
        for other in _other_words(word) if len(word) > 2 else ():
            yield from _occurrences(text, other, OTHER_WORD, mention)
        for wider in WIDER.get(word, ()):
            yield from _matches(text, f"(?<![选其集初高]){wider}", OTHER_WORD, mention)
        if place.layer.count == 1 and len(word) > 3:  # 产业园, for the only 城东产业园
            yield from _occurrences(text, word[-3:], SHORT, mention)
        stem = re.sub("(用地|绿地|[区县市镇乡村])$", "", word)
        if len(stem) > 1 and place.distinct <= _MAX_CLASSES and stem not in GENERAL:
            yield from _occurrences(text, stem, SHORT, mention)
    foreign = {cell["layer"] for cell in overview.get("near_values", ()) if cell["value"].lower() in CODES}
    for data in workspace:
        yield from _land_classes(text, data) if data.path not in foreign else ()


def looked_up(text: str, workspace: Sequence[Data], overview: Mapping[str, Any]) -> Iterator[Found]:
    """人口最少的小区 is as good as a name, once a call has found which that is."""
    for words, place in overview.get("looked_up", {}).items():
        places = tuple(replace(place, layer=data) for data in workspace if data.name == place.layer.name)[:1]
        yield from _matches(text, re.escape(words), EXACT, Mention(0, 0, "value", words, places=places))


def _land_classes(text: str, data: Data) -> Iterator[Found]:
    """耕地 and 建设用地 are in no cell of a 三调 layer, but stand for the classes under them."""
    for code, words in (("dlmc", NAMES.values()), ("dlbm", NAMES)):
        for column in data.columns:
            if {column.name.lower(), column.alias} & {code, CODES[code][0]}:
                groups: dict[str, list[str]] = {}
                for word in words:
                    if found := find_class(word):
                        for group in {
                            found.group,
                            found.group.removeprefix("种植").replace("园用", "园"),
                            found.category,
                            *[word] * (code == "dlmc"),
                        }:
                            groups.setdefault(group, []).append(word)
                for group, members in groups.items():
                    place = Place(data, column.name, tuple(members))
                    yield from _occurrences(text, group, OTHER_WORD, Mention(0, 0, "value", group, places=(place,)))
                return


def _field_words(data: Data, column: Column) -> Iterator[tuple[int, str]]:
    names = {folded(column.name), folded(column.alias)} - {""}
    yield from ((EXACT, name) for name in names)
    if not column.is_own:
        return
    stems = {re.sub(r"\(.*\)$", "", name) for name in names}
    others = {word for stem in stems for word in _other_words(stem.rstrip("0123456789"))}
    others |= {word for other in others for word in SYNONYMS.get(other, ())}
    yield from ((OTHER_WORD, word) for word in (stems | others) - names)
    for stem in stems | others:
        if stem == "名称":
            yield from ((OTHER_WORD, data.title[-1] + end) for end in ("名",) if len(data.title) > 1)
            yield from ((SHORT, word) for word, sign in _NAMES_OF.items() if re.search(sign, data.title))
        elif stem.endswith("编码"):
            yield SHORT, "编码"
        elif stem.endswith(("名称", "编号")) and stem in stems:
            yield from ((SHORT, word) for word in SYNONYMS[stem[-2:]])
        elif len(stem) > 2 and stem.endswith(("数", "值", "量")):
            yield from ((SHORT, stem[:-1] + end) for end in ("", "人数", "数量"))
    yield from ((SHORT, word) for stem in stems for word in _short_forms(stem) - GENERAL)


def _other_words(name: str) -> list[str]:
    return [word for word in (*CODES.get(name, ()), *SYNONYMS.get(name, ())) if word != name]


def _short_forms(name: str) -> set[str]:
    if not re.fullmatch(f"[{HAN}]{{3,}}", name):
        return set()
    ends = {name[cut:] for cut in range(2, len(name) - 1)} | {name[:cut] for cut in range(2, len(name) - 1)}
    return (ends | {name[:-1]} if name[-1] in "表图点线面区层" else ends) - PLAIN_WORDS


def _occurrences(text: str, word: str, distance: int, mention: Mention) -> Iterator[Found]:
    if not word or word not in text:
        return
    pattern = re.escape(word)
    if word == "纬度":  # 经纬度 names no one field
        pattern = f"(?<!经){pattern}"
    if word[0].isascii():
        pattern = rf"(?<![a-z0-9_]){pattern}"
    if word[-1].isascii():
        pattern += "(?![a-z0-9_])"
    elif len(word) == 1 and distance != EXACT:
        pattern = _ALONE.get(word, "(?!)")
    yield from _matches(text, pattern, distance, mention)


def _matches(text: str, pattern: str, distance: int, mention: Mention) -> Iterator[Found]:
    for match in re.finditer(pattern, text):
        # 生态红线 is not short for 项目红线.
        is_longer_name = mention.kind == "layer" and not starts_word(text, match.start())
        is_office = mention.kind == "value" and re.match("[局厅委部办站院科]", text[match.end() :])  # 教育局
        if distance != SHORT or not (is_longer_name or is_office):
            yield distance, replace(mention, start=match.start(), end=match.end(), is_loose=distance != EXACT)


def look_alikes(text: str, workspace: Sequence[Data], overview: Mapping[str, Any]) -> Iterator[Mention]:
    """Names that end as a layer's does. 产业园红线 is 项目红线 if a cell of it says 产业园, and else names nothing."""
    cells = (*overview.get("values", ()), *overview.get("near_values", ()))
    for data in workspace:
        ends = filter(data.title.endswith, _short_forms(data.title) - GENERAL) if data.geometry else ()
        for match in (match for end in ends for match in re.finditer(end, text)):
            start = next(at for at in range(match.start(), -1, -1) if starts_word(text, at) or match.start() - at > 5)
            lead = text[start : match.start()]
            if (
                data.count == 1
                and len(lead) > 1
                and any(one["layer"] == data.path and lead in one["value"] for one in cells)
            ):
                yield Mention(start, match.end(), "layer", data.name, data, is_loose=True)
            elif lead:
                yield Mention(start, match.end(), "unknown", text[start : match.end()])


def _typos(text: str, word: str, mention: Mention) -> Iterator[Found]:
    """The word with one character changed for another of the same sound."""
    if not re.fullmatch(f"[{HAN}]{{2,}}", word) or sum(letter not in text for letter in word) > 1:
        return
    for start in range(len(text) - len(word) + 1):
        wrong = [pair for pair in zip(text[start:], word, strict=False) if pair[0] != pair[1]]
        if len(wrong) != 1 or not sounds_like(*wrong[0]) or text[start : start + len(word)] in PLAIN_WORDS | GENERAL:
            continue
        if any(text[at : at + 3] in senses() for at in (max(start - 2, 0), start + len(word) - 1)):
            continue  # 编界址点 has no 边界 in it
        if len(word) > 3 or wrong[0][0] not in PLAIN_WORDS:
            yield TYPO, replace(mention, start=start, end=start + len(word), is_loose=True)
