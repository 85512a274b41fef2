"""Trying words out as a task, to see what one call would make of them."""

from collections.abc import Callable
from dataclasses import dataclass

from fishbone.agent import choosing
from fishbone.agent.sentence import Draft, Sentence
from fishbone.toolkit import Tool

MOST_ORDERS = 12  # clauses or names in one task; each costs some drafts
CERTAIN = 0.9  # the chance of a likeliest tool


@dataclass(frozen=True)
class Trial:
    read: Callable[[str], Sentence]
    suggest: Callable[[str], list[tuple[Tool, Draft]]]

    def likeliest(self, text: str) -> tuple[Tool, float]:
        return choosing.rank(self.read(text))[0]

    def lost_by(self, text: str) -> set[str]:
        found = self.suggest(text)
        return {*lost(found[0][1])} if found else {text}

    def is_whole(self, text: str) -> bool:
        return any(not lost(one) and not one.missing for _, one in self.suggest(text)[:1])


def lost(one: Draft) -> list[str]:
    """The unused words that no call before or after this one takes up."""
    taken = {one.opposite, *one.filter_words}
    return [word for word in one.unused if word not in taken]
