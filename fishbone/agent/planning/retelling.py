"""A follow-up to a request of several calls, as that whole request with one name changed."""

import re
from collections.abc import Sequence

from fishbone.agent.planning.trial import Trial
from fishbone.agent.sentence import Mention
from fishbone.agent.sentence.roles import is_region

_PARTICLE = "[呢嘞咧捏][?？。]?$"
WHAT_OF = re.compile(f"{_PARTICLE}|^那(?![个些块条])")
_BARE_QUESTION = re.compile(f"(?:那么?|还有|换成)?的?{_PARTICLE}")


def retold(trial: Trial, text: str, earlier: Sequence[str]) -> str:
    """滨河区呢 as the request that it follows, with that one name changed. `earlier` has the latest first."""
    new = trial.read(text).mentions
    if not earlier or len(new) != 1:
        return text
    rest = text[: new[0].start] + text[new[0].end :]
    echo = re.fullmatch("那么?(.{2,}?)呢?[?？。]?", rest)  # 那小区有哪些
    if not _BARE_QUESTION.fullmatch(rest) and not (echo and echo[1] in earlier[0]):
        return text
    model = retold(trial, earlier[0], earlier[1:])
    if WHAT_OF.search(model):
        return text
    alike = [one for one in trial.read(model).mentions if _is_alike(one, new[0])]
    if len(alike) > 1 and new[0].data:  # a region takes the place of a region
        alike = [one for one in alike if is_region(one.name) == is_region(new[0].name)]
    if len(alike) != 1:
        return text
    return model[: alike[0].start] + text[new[0].start : new[0].end] + model[alike[0].end :]


def _is_alike(one: Mention, other: Mention) -> bool:
    if one.kind != other.kind or one.kind not in ("value", "layer", "number"):
        return False
    fields = [{(place.layer.path, place.field) for place in each.places} for each in (one, other)]
    return bool(fields[0] & fields[1]) if one.kind == "value" else bool(one.unit) == bool(other.unit)
