"""The layers that a sentence may mean: named, implied by a field or value, last used, or alone of their kind."""

import re
from dataclasses import dataclass

from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.mentions import Data, Mention
from fishbone.agent.sentence.vocabulary import DERIVED
from fishbone.toolkit import LayerName, Param, PathName
from fishbone.toolkit.files import FileName
from fishbone.toolkit.rasters import RasterName
from fishbone.toolkit.travel import RoadLayer

NEED_HEIGHTS = ("slope", "aspect", "hillshade", "contour", "viewshed")
SELECTED = "(?:选中|选上|选出来?|(?<![筛挑])选|高亮)的|[所已]选"
_MAX_CANDIDATES = 10


@dataclass(frozen=True)
class Candidate:
    data: Data
    weight: float  # how surely the sentence means it
    mentions: tuple[Mention, ...] = ()

    @property
    def is_named(self) -> bool:
        return any(mention.data for mention in self.mentions)


def accepts(param: Param, data: Data) -> bool:
    kind = param.kind
    if isinstance(kind, RasterName):
        return data.geometry == "raster"
    if isinstance(kind, FileName):
        return data.geometry in ("", "none") and not data.path.lower().endswith(".gdb")
    if isinstance(kind, LayerName):
        return data.geometry in kind.geometry if kind.geometry else data.geometry not in ("", "raster")
    return isinstance(kind, PathName)


def find_candidates(form: Form) -> list[Candidate]:
    named: dict[Data, list[Mention]] = {}
    for mention in form.mentions:
        if mention.data:
            named.setdefault(_sole_sheet(form, mention.data), []).append(mention)
    found = [Candidate(data, 5 if all(one.is_loose for one in some) else 6, (*some,)) for data, some in named.items()]
    paths = {data.path for data in named}
    if form.free("unknown") or any(
        "." in one.name and form.follows("^|[把将给用对] ?", one) for one in form.free("name")
    ):
        return found  # it speaks of data that is not there, and other data will not do
    if form.says(SELECTED):
        found += [Candidate(data, 4) for data in form.sentence.workspace if data.has_selection and data not in named]
        paths |= {one.data.path for one in found}
    implied: dict[str, Candidate] = {}
    is_repeat = form.sentence.last_tool == form.tool.name and form.tool.effect != "read"
    for mention in form.free("value") + form.free("field"):
        if not any(place.layer.path in paths for place in mention.places) and not mention.name.startswith("@"):
            for place in mention.places:
                layer, is_value = place.layer, mention.kind == "value"
                if is_value or len(mention.places) == 1 or layer in form.sentence.it or not form.sentence.it:
                    weight = 1.5 + is_value + (layer.state is not None) * 0.3
                    weight += 0.6 * (layer in form.sentence.it) + 0.4 * (
                        layer in form.sentence.it[:1] and not is_repeat
                    )
                    weight += (layer.shape != "table") * 0.3 + (0.2 / place.distinct if place.distinct else 0)
                    implied.setdefault(layer.path, Candidate(layer, weight, (mention,)))
    # A field that several layers have says nothing about which one is meant.
    ranked = sorted(implied.values(), key=lambda one: -one.weight - coverage(form, one.data))
    ranked = [] if _are_twins(form, ranked[:2]) else ranked
    found += [one for one in ranked if one.mentions[0].kind == "value" or _is_sole_holder(form, one, ranked)]
    paths |= {one.data.path for one in found}
    earlier = [data for data in form.sentence.it if data.path not in paths]
    found += [Candidate(data, 1.5 / (1 + place)) for place, data in enumerate(earlier[:3])]
    for shape in ("raster", "line"):
        alike = {data.path: data for data in reversed(form.sentence.workspace) if data.shape == shape}
        if form.tool.name in NEED_HEIGHTS:
            alike = {path: data for path, data in alike.items() if not DERIVED.search(data.title.lower())}
        if len(alike) == 1 and not alike.keys() & (paths | {data.path for data in earlier}):
            found += [Candidate(data, 0) for data in alike.values()]
    surveys = {data.path: data for data in form.sentence.workspace if data.column("DLBM") or data.column("地类编码")}
    if form.tool.name == "land_use_summary" and len(surveys) == 1 and not surveys.keys() & paths:
        found += [Candidate(data, 0.5) for data in surveys.values() if data not in earlier]
    return found[:_MAX_CANDIDATES]


def _sole_sheet(form: Form, data: Data) -> Data:
    """A workbook of one sheet stands for that sheet where a table is wanted, and the sheet for it where a file is."""
    books = [one for one in form.sentence.workspace if re.match(rf"(?i){re.escape(one.path)}(?<=xls.)/", data.path)]
    if books and form.tool.name in ("copy", "rename", "compress") and books[0].title == data.title:
        return books[0]
    if data.geometry or data.path.lower().endswith(".gdb") or any(accepts(one, data) for one in form.tool.params):
        return data
    sheets = [one for one in form.sentence.workspace if one.geometry and one.path.startswith(f"{data.path}/")]
    return sheets[0] if len(sheets) == 1 else data


def _are_twins(form: Form, pair: list[Candidate]) -> bool:
    """Two years of one survey hold the same values in the same field, and nothing says which is meant."""
    fields = {place.field for one in pair for place in one.mentions[0].places_in(one.data)}
    standing = {(one.data.shape, one.data.state is None, coverage(form, one.data)) for one in pair}
    is_recent = any(one.data in form.sentence.it for one in pair)
    own = [{column.name for column in one.data.columns if column.is_own} for one in pair]
    is_same_kind = len(pair) == 2 and (own[0] <= own[1] or own[1] <= own[0])
    return is_same_kind and len(fields) == len(standing) == 1 and not is_recent


def _is_sole_holder(form: Form, one: Candidate, others: list[Candidate]) -> bool:
    rivals = [other for other in others if other is not one and other.data.shape != "table"]
    covered = coverage(form, one.data)
    return one.data in form.sentence.it or all(
        coverage(form, other.data) < covered or (one.data.state is not None and other.data.state is None)
        for other in rivals
    )


def coverage(form: Form, data: Data) -> float:
    """A field that no other layer has counts double."""
    held = [one for one in form.mentions if one.kind != "layer" and one.places_in(data)]
    ranked = sum(one.kind == "field" and bool(form.precedes("最", one)) for one in held)  # what 地价最贵 turns on
    return ranked + sum(
        0.4 if one.is_loose else 1.2 if one.kind == "field" and len(one.places) == 1 else 0.5 for one in held
    )


def may_fill(form: Form, param: Param, one: Candidate) -> bool:
    if not accepts(param, one.data):
        return False
    if form.tool.name in NEED_HEIGHTS and _is_derived(form, one):
        return False
    if one.is_named and form.tool.name == "number_features" and not param.required:  # or another layer is numbered
        return any(form.follows("按照?|[根依]据|[各每]个?|分", mention) for mention in one.mentions)
    if one.is_named and not param.required and param is not form.tool.params[0]:  # 地块和小区都查一下 lists inputs
        is_listed = all(form.follows("Ⓛ[和跟与、]", it) or form.precedes("[和跟与、]Ⓛ", it) for it in one.mentions)
        is_bare = "范围" in param.kind.label and not form.says("[用按以在里内到限跟和与各每]|范围")
        return not (is_listed or is_bare) or bool(form.says("叠|套|相交"))
    if one.is_named:
        return True
    if not one.weight:  # the only one of its kind
        is_first = (param is form.tool.params[0] and not param.kind.many) or bool(
            re.search("高程|海拔|地[形势]|最[高低][点处]", form.text)
        )
        if isinstance(param.kind, RoadLayer):
            return param.required or bool(form.says("[沿顺按]着?.?路|路网"))
        return param.required and isinstance(param.kind, RasterName) and is_first
    if isinstance(param.kind, PathName) and not isinstance(param.kind, RasterName):
        return not one.mentions and param.required and form.tool.effect != "delete"
    is_first = param is next(form.empty(LayerName, PathName), None) or isinstance(param.kind, RasterName)
    if not is_first and not one.mentions and param.name in form.earlier:
        return False  # it stays what it was
    is_latest_area = form.sentence.it[:1] == (one.data,) and one.data.shape == "polygon"
    if is_latest_area and form.tool.name == "land_use_summary" and form.says("叠|套|相交"):
        return True
    return param.required and bool(is_first or one.mentions or is_latest_area)


def _is_derived(form: Form, one: Candidate) -> bool:
    """A slope or a shading has no heights in it, and is taken only if it is named outright."""
    before = form.sentence.before
    is_latest = before and before[0] in NEED_HEIGHTS and form.sentence.it[:1] == (one.data,) and not form.earlier
    is_derived = is_latest or DERIVED.search(one.data.title.lower())
    is_named = any(not mention.is_loose and form.words(mention.span) != form.tool.title for mention in one.mentions)
    return one.data.geometry == "raster" and bool(is_derived) and not is_named
