"""A message's tasks, including those that wording alone does not show: it sees whether one call could do them all."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from fishbone.agent.checklist import Task
from fishbone.agent.sentence import Draft, Mention, Sentence, draft
from fishbone.agent.sentence.mentions import Data
from fishbone.agent.sentence.questions import READERS
from fishbone.agent.sentence.splitting import Clause, one_call_each, orders, stretches
from fishbone.toolkit import LayerName, Tool
from fishbone.tools.catalogue import TOOLS

_MOST_ORDERS = 12
_CERTAIN, _SURE, _LIKELY = 0.9, 0.6, 0.3  # the chance of a clause's likeliest tool
_ASKED_ABOUT = ("spatial_join", "select_by_location", "intersect", "near", "summarize_within")
_LISTING = re.compile("[、和跟与及]?|还有|以及")
WHAT_OF = re.compile("[呢嘞咧捏][?？。]?$")
_BARE_QUESTION = re.compile(f"(?:那么?|还有|换成)?的?{WHAT_OF.pattern}")
_AXIS = re.compile("(?i)[经纬]度|[东北xy]坐标|[xy]|lon|lng|lat|longitude|latitude")
_SEPARATELY = re.compile("各自?(?![占有是多几])|分别|分开")
_OF_ALL = re.compile(f"^(?:这?[两俩三四几]个?(?:图层)?)?(?:{_SEPARATELY.pattern})?")
_HOW_MUCH_EACH = re.compile("(?:各|分别)(?=有?(?:多少|几))")


@dataclass(frozen=True)
class Planner:
    read: Callable[[str], Sentence]
    rank: Callable[[Sentence], list[tuple[Tool, float]]]
    suggest: Callable[[str], list[tuple[Tool, Draft]]]

    def tasks(self, message: str) -> Iterator[Task]:
        """One at a time, since each costs some drafts."""
        rest = message
        for stretch in (part for whole in stretches(message) for part in self._by_verb(whole)):
            rest = rest.partition(stretch)[2]
            texts = [text for part in one_call_each(stretch) for text in self._by_name(part)]
            yield from (Task(text, sequel=rest) for part in texts for text in self._with_points(part))

    def retold(self, text: str, earlier: Sequence[str]) -> str:
        """滨河区呢 as the request that it follows, with that one name changed. `earlier` has the latest first."""
        new = self.read(text).mentions
        if not earlier or len(new) != 1 or not _BARE_QUESTION.fullmatch(text[: new[0].start] + text[new[0].end :]):
            return text
        model = self.retold(earlier[0], earlier[1:])
        if WHAT_OF.search(model):
            return text
        alike = [one for one in self.read(model).mentions if _is_alike(one, new[0])]
        if len(alike) != 1:
            return text
        return model[: alike[0].start] + text[new[0].start : new[0].end] + model[alike[0].end :]

    def _by_verb(self, text: str) -> list[str]:
        """河流缓冲100米，跟地块相交 is two tasks, and 河流缓冲100米，存成shp is one."""
        clauses = orders(text)
        if not 1 < len(clauses) <= _MOST_ORDERS:
            return [text]
        likeliest = [(clause, *self._likeliest(text, clause)) for clause in clauses]
        is_plain = self._is_whole(text) and self.rank(self.read(text))[0][1] >= _SURE
        least = _SURE if is_plain and not any(one.is_announced for one in clauses) else _LIKELY
        asked = [
            (clause, tool) for clause, tool, chance in likeliest if chance >= (least if clause.has_verb else _CERTAIN)
        ]
        parts, start, first = [], 0, 0
        for place, (clause, _) in enumerate(asked[1:], 1):
            end = asked[place + 1][0].joint if place + 1 < len(asked) else len(text)
            if not _is_bound(*asked[place - 1 : place + 1]) and not self._is_one_call(
                text, (start, end), asked[first : place + 1]
            ):
                parts.append(text[start : clause.joint])
                start, first = clause.start, place
        return [*parts, text[start:]]

    def _is_one_call(self, text: str, span: tuple[int, int], asked: list[tuple[Clause, Tool]]) -> bool:
        start, end = span
        if not (found := self.suggest(text[start:end])):
            return False
        (tool, whole), last, wanted = found[0], asked[-1][0], {own for _, own in asked}
        if last.only_saves and tool is not asked[-1][1] and "output" in whole.args and not _lost(whole):
            return True
        are_looks = len(wanted) > 1 and all(own.effect == "map" for own in wanted)  # a colour fits several of those
        is_doubtful = _lost(whole) or tool not in wanted or are_looks
        if is_doubtful and self._is_whole(text[start : last.joint]) and not self._lost_by(text[last.start : end]):
            return False
        for clause, own in asked:
            if own is tool or (own.name in READERS and tool.name in READERS + _ASKED_ABOUT):
                continue
            words = text[clause.start : clause.end]
            if last.is_announced or not _can_stand_in(tool, own) or any(word in words for word in _lost(whole)):
                return False
            without = draft(tool, self.read(text[start : clause.start] + text[clause.end : end]))
            if _settings(without) == _settings(whole):
                return False  # the call takes nothing from this clause, but at most the layer
        return True

    def _by_name(self, text: str) -> list[str]:
        """地块和道路都拷进去, or 林地园地各导一个shp, for a tool that takes one at a time."""
        names = _listed(self.read(text))
        if not names or not (found := self.suggest(text)):
            return [text]
        (tool, whole), words = found[0], [text[one.start : one.end] for one in names]
        before, after = text[: names[0].start], text[names[-1].end :]
        tasks = [before + word + _OF_ALL.sub("", after) for word in words]
        if names[0].kind == "value":
            is_several = tool.effect == "create" and bool(_SEPARATELY.match(after))
        elif _HOW_MUCH_EACH.search(after):
            return [_HOW_MUCH_EACH.sub("", task) for task in tasks]
        else:
            is_several = any(word in whole.unused for word in words)
        lost_anyway = {*whole.unused} - {*words}
        return tasks if is_several and all(self._lost_by(task) <= lost_anyway for task in tasks) else [text]

    def _with_points(self, text: str) -> list[str]:
        """A table of coordinates has to become points, before a tool that needs shapes can take it."""
        sentence = self.read(text)
        tables = [one for one in sentence.mentions if one.data and _has_coordinates(one.data)]
        if len(tables) != 1:
            return [text]
        tool, chance = self.rank(sentence)[0]
        inputs = [param.kind.geometry for param in tool.params if param.required and isinstance(param.kind, LayerName)]
        takes_tables = any(not shapes or "none" in shapes for shapes in inputs)
        if chance < _CERTAIN or takes_tables or not any("point" in shapes for shapes in inputs):
            return [text]
        start, end = tables[0].span
        return [f"把{text[start:end]}转成点", f"{text[:start]}它{text[end:]}"]

    def _likeliest(self, text: str, clause: Clause) -> tuple[Tool, float]:
        tool, chance = self.rank(self.read(text[clause.start : clause.end]))[0]
        return (TOOLS["export"], 1) if clause.only_saves and chance < _CERTAIN else (tool, chance)

    def _lost_by(self, text: str) -> set[str]:
        found = self.suggest(text)
        return {*_lost(found[0][1])} if found else {text}

    def _is_whole(self, text: str) -> bool:
        return any(not _lost(one) and not one.missing for _, one in self.suggest(text)[:1])


def _is_bound(first: tuple[Clause, Tool], second: tuple[Clause, Tool]) -> bool:
    """With no 然后 between them, what follows a change may be its condition. Nor is a question's tail a change."""
    picks_rows = first[1].effect == "delete" or first[1].name in ("calculate_field", "undo")
    is_afterthought = first[1].name in READERS and second[1].alters
    return not second[0].is_announced and (picks_rows or is_afterthought or second[1].name == "undo")


def _can_stand_in(tool: Tool, own: Tool) -> bool:
    """An export takes the rows and fields that another tool's words name, and does nothing with them."""
    if own.name.startswith("create_"):
        return tool.effect != "create"
    if own.name == "table_to_points":
        return False
    return tool.name != "export" or own.effect not in ("edit", "create")


def _lost(one: Draft) -> list[str]:
    """The unused words that no call before or after this one takes up."""
    taken = {one.opposite, *one.filter_words}
    return [word for word in one.unused if word not in taken]


def _settings(one: Draft) -> dict[str, object]:
    """The arguments, but for the input and for a name that is made up from it."""
    given = {name: value for name, value in one.args.items() if name not in ("layer", "raster", "path")}
    return given | {"output": PurePosixPath(given["output"]).suffix or True} if "output" in given else given


def _has_coordinates(data: Data) -> bool:
    return data.shape == "table" and sum(bool(_AXIS.fullmatch(column.name)) for column in data.columns) >= 2


def _is_alike(one: Mention, other: Mention) -> bool:
    if one.kind != other.kind or one.kind not in ("value", "layer", "number"):
        return False
    fields = [{(place.layer.path, place.field) for place in each.places} for each in (one, other)]
    return bool(fields[0] & fields[1]) if one.kind == "value" else bool(one.unit) == bool(other.unit)


def _listed(sentence: Sentence) -> list[Mention]:
    """The first run of two or more layers, or of values."""
    run: list[Mention] = []
    for one in sentence.mentions:
        if run and one.kind == run[-1].kind and _LISTING.fullmatch(sentence.text[run[-1].end : one.start]):
            run.append(one)
        elif len(run) > 1:
            break
        else:
            run = [one] if one.kind in ("layer", "value") else []
    return run if 1 < len(run) <= _MOST_ORDERS else []
