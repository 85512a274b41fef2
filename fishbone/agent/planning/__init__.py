"""A message's tasks, including those that wording alone does not show: it sees whether one call could do them all."""

import re
from collections.abc import Iterator

from fishbone.agent.checklist import Task
from fishbone.agent.planning.clauses import by_verb
from fishbone.agent.planning.retelling import WHAT_OF, retold
from fishbone.agent.planning.trial import CERTAIN, MOST_ORDERS, Trial
from fishbone.agent.sentence import Mention, Sentence
from fishbone.agent.sentence.mentions import Data
from fishbone.agent.sentence.splitting import one_call_each, stretches
from fishbone.toolkit import LayerName

__all__ = ["WHAT_OF", "Trial", "retold", "tasks"]

_LISTING = re.compile("[、和跟与及]?|还有|以及")
_AXIS = re.compile("(?i)[经纬]度|[东北xy]坐标|[xy]|lon|lng|lat|longitude|latitude")
_SEPARATELY = re.compile("各自?(?![占有是多几])|分别|分开")
_OF_ALL = re.compile(f"^(?:这?[两俩三四几]个?(?:图层)?)?(?:{_SEPARATELY.pattern})?")
_HOW_MUCH_EACH = re.compile("(?:各|分别)(?=有?(?:多少|几))")


def tasks(trial: Trial, message: str) -> Iterator[Task]:
    """One at a time, since each costs some drafts."""
    rest = message
    for stretch in (part for whole in stretches(message) for part in by_verb(trial, whole)):
        rest = rest.partition(stretch)[2]
        texts = [text for part in one_call_each(stretch) for text in _by_name(trial, part)]
        yield from (Task(text, sequel=rest) for part in texts for text in _with_points(trial, part))


def _by_name(trial: Trial, text: str) -> list[str]:
    """地块和道路都拷进去, or 林地园地各导一个shp, for a tool that takes one at a time."""
    names = _listed(trial.read(text))
    if not names or not (found := trial.suggest(text)):
        return [text]
    (tool, whole), words = found[0], [text[one.start : one.end] for one in names]
    before, after = text[: names[0].start], text[names[-1].end :]
    each = [before + word + _OF_ALL.sub("", after) for word in words]
    if names[0].kind == "value":
        is_several = tool.effect == "create" and bool(_SEPARATELY.match(after))
    elif _HOW_MUCH_EACH.search(after):
        return [_HOW_MUCH_EACH.sub("", task) for task in each]
    else:
        is_several = any(word in whole.unused for word in words)
    lost_anyway = {*whole.unused} - {*words}
    return each if is_several and all(trial.lost_by(task) <= lost_anyway for task in each) else [text]


def _with_points(trial: Trial, text: str) -> list[str]:
    """A table of coordinates has to become points, before a tool that needs shapes can take it."""
    sentence = trial.read(text)
    tables = [one for one in sentence.mentions if one.data and _has_coordinates(one.data)]
    if len(tables) != 1:
        return [text]
    tool, chance = trial.likeliest(text)
    inputs = [param.kind.geometry for param in tool.params if param.required and isinstance(param.kind, LayerName)]
    takes_tables = any(not shapes or "none" in shapes for shapes in inputs)
    if chance < CERTAIN or takes_tables or not any("point" in shapes for shapes in inputs):
        return [text]
    start, end = tables[0].span
    return [f"把{text[start:end]}转成点", f"{text[:start]}它{text[end:]}"]


def _has_coordinates(data: Data) -> bool:
    return data.shape == "table" and sum(bool(_AXIS.fullmatch(column.name)) for column in data.columns) >= 2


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
    return run if 1 < len(run) <= MOST_ORDERS else []
