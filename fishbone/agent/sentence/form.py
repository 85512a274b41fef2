"""A tool's form while it is being filled. Each stretch of the sentence is spent on at most one argument."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from fishbone.agent.sentence.mentions import Data, Mention, Sentence, mended
from fishbone.agent.sentence.predicates import Test
from fishbone.toolkit import Choice, Kind, Param, Tool

# In the sentence's `shape` each mention is one of these marks, padded to its length.
_MARKS = {"layer": "Ⓛ", "field": "Ⓕ", "value": "Ⓥ", "number": "Ⓝ", "name": "Ⓜ", "file": "Ⓟ", "unknown": "Ⓤ"}
_PADDING, SPENT = "‥", "□"
Span = tuple[int, int]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A mark in the pattern matches one whole mention."""
    return re.compile(re.sub(f"[{''.join(_MARKS.values())}]", rf"(?:\g<0>{_PADDING}*+)", pattern))


@cache
def words_of(tool: Tool) -> frozenset[str]:
    """What the tool's declaration calls it and its parameters."""
    options = [words for one in tool.params if isinstance(one.kind, Choice) for words in one.kind.options.values()]
    labels = [param.kind.label for param in tool.params]
    return frozenset(
        map(mended, " ".join([tool.name, tool.title, *tool.aliases, *tool.keywords, *labels, *options]).split())
    )


class Form:
    def __init__(self, tool: Tool, sentence: Sentence, earlier: Mapping[str, Any]) -> None:
        self.tool, self.sentence = tool, sentence
        self.earlier = earlier  # the arguments of the call that the sentence repeats, if it does
        self.text = sentence.plain
        self.mentions = list(sentence.mentions)  # those not spent; a layer stays, as a landmark
        self.args: dict[str, Any] = {}
        self.layers: dict[str, Data] = {}  # by parameter
        self.filters: dict[str, str] = {}
        self.filtering: dict[str, list[str]] = {}
        self.tests: list[tuple[Span, Test]] = []  # every condition that was read, and where
        self.opposite = ""
        self.lacks: list[str] = []  # optional parameters that this sentence needs, and does not give
        self.compared: str | None = None  # the field of the latest comparison, which the next may leave out
        self.doubts: list[str] = []  # words that were understood, but that no argument expresses
        self._spent = [False] * len(self.text)

    @property
    def subject(self) -> Data | None:
        return self.layers.get("layer") or next(iter(self.layers.values()), None)

    @property
    def rest(self) -> str:
        """The text with what is spent blanked out."""
        return "".join(SPENT if is_spent else letter for letter, is_spent in zip(self.text, self._spent, strict=True))

    @property
    def shape(self) -> str:
        letters = list(self.rest)
        for one in self.mentions:
            letters[one.start : one.end] = _MARKS[one.kind].ljust(one.end - one.start, _PADDING)
        return "".join(letters)

    def param(self, name: str) -> Param | None:
        return next((param for param in self.tool.params if param.name == name), None)

    def empty(self, *kinds: type[Kind]) -> Iterator[Param]:
        """The parameters of these kinds that have no value yet."""
        return (one for one in self.tool.params if isinstance(one.kind, kinds) and one.name not in self.args)

    def free(self, kind: str, span: Span | None = None) -> list[Mention]:
        start, end = span or (0, len(self.text))
        return [one for one in self.mentions if one.kind == kind and start <= one.start and one.end <= end]

    def at(self, position: int) -> Mention:
        return next(one for one in self.mentions if one.start <= position < one.end)

    def find(self, pattern: str, span: Span | None = None) -> Iterator[re.Match[str]]:
        """In the shape. Matches that the caller has spent a part of in the meantime are passed over."""
        position, end = span or (0, len(self.text))
        while position < end and (match := compiled(pattern).search(self.shape, position, end)):
            yield match
            position = max(match.end(), match.start() + 1)

    def first(self, pattern: str, span: Span | None = None) -> re.Match[str] | None:
        return next(self.find(pattern, span), None)

    def says(self, pattern: str) -> re.Match[str] | None:
        """In the words that are not spent, those of mentions too."""
        return re.search(pattern, self.rest)

    def follows(self, pattern: str, mention: Mention) -> re.Match[str] | None:
        """Whether the mention stands right after the pattern."""
        return compiled(f"(?:{pattern})$").search(self.shape, max(0, mention.start - 30), mention.start)

    def precedes(self, pattern: str, mention: Mention) -> re.Match[str] | None:
        return compiled(pattern).match(self.shape, mention.end)

    def clause(self, position: int) -> str:
        """The shape between the commas on either side."""
        shape = self.shape
        return shape[:position].rpartition(",")[2] + shape[position:].partition(",")[0]

    def words(self, span: Span) -> str:
        return self.sentence.text[span[0] : span[1]]

    def spend(self, span: Span) -> str:
        """Gives the person's own words."""
        start, end = span
        self._spent[start:end] = [True] * (end - start)
        self.mentions = [one for one in self.mentions if one.end <= start or one.start >= end]
        return self.words(span)

    def take(self, mention: Mention) -> Mention:
        self.spend(mention.span)
        return mention
