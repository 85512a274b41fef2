"""Holding a small model's arguments against the sentence: nothing may be made up, and nothing left out."""

import re
from collections.abc import Mapping
from typing import Any

from fishbone.agent.guided.briefing import as_text, items
from fishbone.agent.ledger import alters, effect_of
from fishbone.agent.quoting import compact
from fishbone.agent.sentence import Draft, Sentence
from fishbone.agent.sentence.deeds import WONDERING
from fishbone.agent.sentence.mentions import folded
from fishbone.agent.sentence.numbers import numbers
from fishbone.errors import FishBoneError, listing
from fishbone.toolkit import Choice, Distance, FieldName, Flag, LayerName, Output, Param, PathName, Tool, Where

_MOST_CHOICES = 12
_NO_ORDER = re.compile(f"除|不|别|[以之]?外|{WONDERING.pattern}")
_PATH = re.compile(r"(?:\.\.|[A-Za-z]:)[\\/][^\s，。；]+")


def grounded(
    tool: Tool, args: Mapping[str, Any], draft: Draft, sentence: Sentence, before: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Param]]:
    """The arguments without those that nobody gave, and the required ones that are then missing.

    `before` has the arguments of the last turn's call, which a follow-up may keep.
    """
    kept, doubtful = {}, []
    for word, value in args.items():
        try:
            param = tool.param(word)
        except FishBoneError:
            kept[word] = value  # the session's refusal names the real ones
            continue
        if param.name in draft.args and as_text(value) == as_text(draft.args[param.name]):
            kept[param.name] = draft.args[param.name]
        elif value == before.get(param.name) or all(
            _is_said(tool, param, str(item), sentence, draft) for item in items(value)
        ):
            kept[param.name] = value
        elif param.name in draft.args:
            kept[param.name] = draft.args[param.name]
        elif isinstance(param.kind, Where) and value:  # without it the call would take every row
            doubtful.append(param)
    kept = {name: value for name, value in kept.items() if value not in ("", [], None)}
    # What the draft lacks, such as the condition of a deletion, is missing still if the model has added nothing.
    lacking = draft.missing if kept.keys() <= draft.args.keys() else []
    needed = [param for param in tool.params if param.required or param.name in lacking or param in doubtful]
    return kept, [param for param in needed if param.name not in kept]


def unused(args: Mapping[str, Any], draft: Draft, sentence: Sentence) -> list[str]:
    """The names, values and numbers of the sentence that the arguments do not hold."""
    drafted = folded(compact([value for name, value in draft.args.items() if name != "output"]))
    dropped = [word for word, name in _names(sentence).items() if folded(name) in drafted]
    if all(args.get(name) == value for name, value in draft.args.items()):
        dropped = []
    added = {name: value for name, value in args.items() if value != draft.args.get(name)}
    left = [word for word in draft.unused if not holds(added, word, sentence)]
    return left + [word for word in dropped if word not in left and not holds(args, word, sentence)]


def disputed(tool: Tool, args: Mapping[str, Any], draft: Draft) -> list[str]:
    """What the model has changed, such as < for >, with no unused word to account for it. Either may be wrong."""
    if draft.unused and args.get("where") and (not alters(tool, args) or _narrows(args, draft)):
        return []
    settled = {"where"} if not draft.unused else set()
    settled |= {name for name in draft.args if draft.is_whole or name in ("where", "expression")}
    settled |= {one.name for one in tool.params if isinstance(one.kind, Choice | Flag) and draft.is_whole}
    return [one.kind.label for one in tool.params if one.name in settled and _bare(one, args) != _bare(one, draft.args)]


def _narrows(args: Mapping[str, Any], draft: Draft) -> bool:
    """Whether the filter takes only rows that the draft's does."""
    drafted, given = (" ".join(str(one.get("where", "")).lower().split()) for one in (draft.args, args))
    added = given.removeprefix(f"({drafted}) and ") if " or " in drafted else given.removeprefix(f"{drafted} and ")
    return not drafted or (added != given and not re.search(r"\bor\b", added))


def is_risky(tool: Tool, args: Mapping[str, Any], left: list[str]) -> bool:
    """With words left out, a call may not alter data, nor do what may be the reverse of what was said."""
    if effect_of(tool, args) == "map" or tool.name == "undo":
        return any(map(_NO_ORDER.match, left))
    return any(alters(tool, args) or word.startswith("删") for word in left)


def holds(args: Mapping[str, Any], word: str, sentence: Sentence) -> bool:
    given = folded(compact([value for name, value in args.items() if name != "output"]))
    counts = [
        one.number for one in sentence.mentions if sentence.text[one.start : one.end] == word and one.kind == "number"
    ]
    return args.get("limit") in counts or folded(word) in given or folded(_names(sentence).get(word, word)) in given


def question(tool: Tool, missing: list[Param], draft: Draft, sentence: Sentence) -> str:
    asks = []
    for param in missing:
        names = draft.options.get(param.name) or list(getattr(param.kind, "labels", {}).values())
        shown = "、".join(names[:_MOST_CHOICES]) + "…" * (len(names) > _MOST_CHOICES)
        which = "是哪个图层或文件" if isinstance(param.kind, PathName) else ""
        asks.append(f"{param.kind.label}{which}" + f"（{shown}）" * bool(names))
    return f"{absence(draft.strange, sentence)}要做「{tool.title}」，请告诉我：{'；'.join(asks)}。"


def absence(strange: list[str], sentence: Sentence) -> str:
    """What to say of the paths and the words that name nothing in the workspace."""
    known = [one for one in sentence.mentions if one.kind != "unknown"]
    paths = [
        path[0]
        for path in _PATH.finditer(sentence.text)
        if not any(one.data and one.start <= path.start() and path.end() <= one.end for one in known)
    ]
    if paths:
        return f"只能使用工作空间里的数据，其中没有「{listing(paths)}」。"
    return f"工作空间里没有叫「{listing(strange)}」的图层或字段。" if strange else ""


def _names(sentence: Sentence) -> dict[str, str]:
    return {sentence.text[one.start : one.end]: one.name for one in sentence.mentions}


def _bare(param: Param, args: Mapping[str, Any]) -> str:
    """An argument without the differences that mean nothing."""
    value = args.get(param.name, param.default)
    return re.sub(
        r"""[\s'"]|(?<=\d)\.0+(?!\d)""", "", folded(",".join(map(str, items("" if value is None else value))))
    )


def _is_said(tool: Tool, param: Param, value: str, sentence: Sentence, draft: Draft) -> bool:
    kind, text, value = param.kind, folded(sentence.text), folded(value)
    if isinstance(kind, Choice | Flag):
        return True  # offered only where the sentence gives a sign
    if isinstance(kind, Output):
        return param.required or value.rpartition("/")[2].partition(".")[0] in text
    if isinstance(kind, LayerName | PathName | FieldName):
        return _is_named(value, sentence) or (tool.effect != "delete" and _is_hinted(value, sentence))
    if not re.search(r"\w", value):
        return False
    known = folded(f"{sentence.text} {compact(draft.args)} {' '.join(one.name for one in sentence.mentions)}")
    if isinstance(kind, Distance):
        return _metres(kind, value) in [_metres(kind, one.name) for one in sentence.mentions if one.kind == "number"]
    figures = {0, 1, *(one.number for one in numbers(known))}
    literals = re.findall(r"""['"]%?([^'"%]+)%?['"]""", value)
    return all(one.number in figures or one.is_loose for one in numbers(value)) and all(
        one in known for one in literals
    )


def _is_named(name: str, sentence: Sentence) -> bool:
    datasets = [one.data for one in sentence.mentions if one.data]
    datasets += [place.layer for one in sentence.mentions for place in one.places]
    names = [name for data in datasets for name in (data.name, data.path, data.title)]
    names += [place.field for one in sentence.mentions for place in one.places]
    names += [one.name for one in sentence.mentions]
    return name in map(folded, names) or name in folded(sentence.text)


def _is_hinted(name: str, sentence: Sentence) -> bool:
    """马路 may be 道路, but only a word that names nothing else can hint, and none if it names what is not there."""
    if any(one.kind == "unknown" for one in sentence.mentions):
        return False
    free = [
        letter for at, letter in enumerate(sentence.text) if not any(m.start <= at < m.end for m in sentence.mentions)
    ]
    return bool(set(re.findall("[\u4e00-\u9fff]", name.rpartition("/")[2])) & set(free))


def _metres(kind: Distance, text: str) -> object:
    try:
        return kind.parse_item(text)
    except FishBoneError:
        return object()
