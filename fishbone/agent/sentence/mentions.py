"""What a sentence speaks of."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fishbone.agent.sentence.vocabulary import HAN, SLIPS
from fishbone.data.items import LAYER_KINDS
from fishbone.geo.cells import STORED_MEASURES

AREA, LENGTH = "@area", "@length"
_GEOMETRIES = {"multipoint": "point", "mixed": "polygon", "none": "table"}
MAX_LENGTH = 600  # what follows is not read, and a draft says so
LastCall = tuple[str, Mapping[str, Any]]  # the tool's name, and its arguments
_SLIP = re.compile("|".join(SLIPS))
# A space between two phrases is typed for a comma. One before a name, or between short words, is not.
_PAUSE = re.compile(
    f"(?<=[^ ,]{{3}}[^ ,叫为成到夹库段签名层是a-z])(?<![,。;:、]) (?=[{HAN}][^ ,]{{3}})|(?<=[了吧呢吗]) (?=[{HAN}])"
)
_NUMBER_TYPES = ("SHORT", "LONG", "BIGINTEGER", "FLOAT", "DOUBLE")


@dataclass(frozen=True)
class Column:
    name: str
    alias: str
    type: str

    @property
    def is_number(self) -> bool:
        return self.type in _NUMBER_TYPES

    @property
    def is_own(self) -> bool:
        """Whether people made it, and not the format."""
        return self.type != "OID" and self.name.lower() not in STORED_MEASURES


@dataclass(frozen=True)
class Data:
    """A layer, table or raster; or, with no `geometry`, a geodatabase, folder or other file."""

    name: str  # as the tools accept it
    title: str  # as people say it
    path: str
    geometry: str = ""  # as the tools' declarations say it
    alias: str = ""
    count: int = 0
    columns: tuple[Column, ...] = ()
    crs: str = ""
    state: str | None = None  # its selection and filter, if it is on the map

    @property
    def shape(self) -> str:
        return _GEOMETRIES.get(self.geometry, self.geometry)

    @property
    def has_selection(self) -> bool:
        return bool(re.search(r"已选 \d+ 个$", self.state or ""))

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name.casefold() == name.casefold()), None)


@dataclass(frozen=True)
class Place:
    """A field of a layer, and the values of it that are meant."""

    layer: Data
    field: str
    values: tuple[str, ...] = ()
    distinct: int = 0  # how many values the field has
    op: str = ""  # how rows are tested against the values, where a lookup has found these


@dataclass(frozen=True)
class Mention:
    """`kind` is layer, file, field, value, number, name (a new one) or unknown (data that is not there)."""

    start: int
    end: int
    kind: str
    name: str
    data: Data | None = None
    places: tuple[Place, ...] = ()  # where a field or value of this spelling is
    number: float = 0
    unit: str = ""
    is_loose: bool = False  # a short form, a typo, a pronoun, or a numeral that may be a mere article

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def geometry(self) -> str:
        """For a layer: point, line, polygon, table or raster."""
        return self.data.shape if self.data else ""

    @property
    def is_looked_up(self) -> bool:
        return any(place.op for place in self.places)

    @property
    def is_a_limit(self) -> bool:
        """高于平均值 is a comparison, and names no rows of its own."""
        return any(place.op not in ("", "=") for place in self.places)

    def places_in(self, layer: Data | None) -> list[Place]:
        return [place for place in self.places if layer and place.layer.path == layer.path]


@dataclass(frozen=True)
class Sentence:
    text: str
    mentions: tuple[Mention, ...] = ()
    it: tuple[Data, ...] = ()  # what an omitted subject stands for, latest first
    workspace: tuple[Data, ...] = ()
    bookmarks: tuple[str, ...] = ()
    before: LastCall | None = None

    @property
    def last_tool(self) -> str:
        return self.before[0] if self.before else ""

    @property
    def last_args(self) -> Mapping[str, Any]:
        return self.before[1] if self.before else {}

    def has_just_summed(self, layer: Data) -> bool:
        """Whether the last call added up this layer's rows within some regions."""
        return self.last_tool == "summarize_within" and str(self.last_args.get("overlay")).endswith(layer.title)

    def is_pronoun(self, mention: Mention) -> bool:
        """它, 这个结果 or 里面, as against a layer's own name or a short form of it."""
        return bool(mention.data) and mention.is_loose and self.text[mention.start] in "它他这那该结其里"

    @cached_property
    def plain(self) -> str:
        """The text as it is read: folded, and mended outside the names that it holds."""
        names = [one.span for one in self.mentions if one.kind not in ("field", "number") and not one.is_loose]
        return mended(self.text[:MAX_LENGTH], names)


def folded(text: str) -> str:
    """In lower case and half width, and just as long, so that positions hold."""
    return "".join(
        plain if len(plain := unicodedata.normalize("NFKC", letter).lower()) == 1 else letter for letter in text
    )


def mended(text: str, names: Sequence[tuple[int, int]] = ()) -> str:
    """Folded, and with the usual slips of typing put right, except where `names` stand."""

    def word(slip: re.Match[str]) -> str:
        return slip[0] if any(start < slip.end() and slip.start() < end for start, end in names) else SLIPS[slip[0]]

    def comma(gap: re.Match[str]) -> str:
        return gap[0] if any(start <= gap.start() < end for start, end in names) else ","

    return _PAUSE.sub(comma, _SLIP.sub(word, folded(text)))


def holdings(overview: Mapping[str, Any]) -> Iterator[Data]:
    """The map's layers first, since their names win."""
    items = {item["path"]: item for item in overview["items"]}
    shown = [layer for layer in overview.get("map", ()) if layer["source"] in items]
    titles = [item["name"].casefold() for item in items.values() if item["kind"] in LAYER_KINDS]
    titles += [layer["name"].casefold() for layer in shown if layer["name"] != items[layer["source"]]["name"]]
    for layer in shown:
        name = layer["name"]
        yield replace(_data(items[layer["source"]], name), title=name, state=layer.get("state", ""))
    for path, item in items.items():
        if not any(layer["source"] == path and layer["name"] == item["name"] for layer in shown):
            is_enough = item["kind"] in LAYER_KINDS and titles.count(item["name"].casefold()) == 1
            yield _data(item, item["name"] if is_enough else path)
    for path in overview.get("files", ()):
        yield Data(path, path.rpartition("/")[2].rpartition(".")[0], path)


def _data(item: Mapping[str, Any], name: str) -> Data:
    columns = tuple(
        Column(field["name"], field.get("alias") or "", field["type"]) for field in item.get("fields") or ()
    )
    geometry = item.get("geometry") or ("none" if item["kind"] in LAYER_KINDS else "")
    alias, count, crs = item.get("alias") or "", item.get("count") or 0, item.get("crs") or ""
    return Data(name, item["name"], item["path"], geometry, alias, count, columns, crs)
