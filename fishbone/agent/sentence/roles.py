"""Which layer goes in which parameter: by geometry, by the grammar around it, and by what the layers are like."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from fishbone.agent.sentence.candidates import NEED_HEIGHTS, Candidate, coverage, find_candidates, may_fill
from fishbone.agent.sentence.form import Form, words_of
from fishbone.agent.sentence.mentions import Mention
from fishbone.agent.sentence.questions import HOW_MANY, WHICH
from fishbone.agent.sentence.vocabulary import DERIVED
from fishbone.toolkit import Choice, LayerName, Param, PathName
from fishbone.toolkit.many import Inputs

INSTRUMENT = "(?:[用拿以被]|按照?|[根依]据|沿着?|参照)(?:所在的?|这个|那个)?"
_REFERENCE = (
    "[离跟与临在]|距离?|靠近|[挨靠]着|压[到着占了]?|[位属]于|[穿经]过|最近的?|所在的?|包含|含有|涉及|碰到|落入|有"
    "|[在于归]哪个"
)
_INSIDE = (
    "(?:图层)?的?(?:范围|区域)?(?:[里内]|中(?!心)|[以之]内|周[边围]|附近|沿线|两[侧边]|旁|边上|[以之]?外|Ⓝ"
    "|覆盖|淹|压?占|所?(?:[穿经]过|[碰压]到|涉及|相交)的)"
)
_OBJECT = "[把将给对]|哪[些几个]+|多少[个所条块]?|几[个所条块]|[选找挑][中出]"
_EACH = "每一?[个所条块]?|各个?"
_RECEIVER = "[挂接加连联写填赋带并导放贴配补拷制][到进入至给]"
_REMOVED = "[扣去减擦挖抠剔排裁切][掉除去]|erase ?"
_REGION_NAME = re.compile("范围|[红蓝绿紫]线|边界|[^小]区$|缓冲|界$|xzq")


def is_region(name: str) -> bool:
    """Whether a layer's name says that it bounds other things."""
    return bool(_REGION_NAME.search(name.lower()))


def fill_layers(form: Form) -> None:
    _drop_tool_words(form)
    params = list(form.empty(LayerName, PathName))
    candidates = find_candidates(form)
    for param in params:
        if param.kind.many:
            _fill_several(form, param, candidates)
    singles = [param for param in params if not param.kind.many]
    choices = [[None, *(one for one in candidates if may_fill(form, param, one))] for param in singles]
    scores = {
        (param.name, one): _score(form, param, one, singles, candidates)
        for param, some in zip(singles, choices, strict=True)
        for one in some
        if one
    }
    best = max(
        filter(_are_distinct, product(*choices)),
        key=lambda chosen: sum(scores[param.name, one] for param, one in zip(singles, chosen, strict=True) if one),
    )
    for param, one in zip(singles, best, strict=True):
        if one:
            form.args[param.name], form.layers[param.name] = one.data.name, one.data
    _localise(form)
    if is_ranked(form) and (end := form.first("最[近远]的?")):
        form.spend(end.span())
    overlay = form.layers.get("overlay")
    if overlay and overlay.shape == "line" and not form.free("number"):  # a line has no inside
        form.doubts += [match[0] for match in form.find("[以之]内")]
    if overlay and overlay.shape != "polygon" and form.tool.name == "clip":
        form.doubts.append(overlay.title)
    overlaid = form.sentence.last_args.get("layers", ())
    for mention in form.free("layer"):  # after an overlay, 按分区名称统计 is about its result
        if mention.data is form.subject and mention.name in overlaid and form.follows("按照?", mention):
            form.doubts.append(f"按{form.words(mention.span)}")
    rasters = "".join(data.title for data in form.layers.values() if data.geometry == "raster")
    if rasters and form.tool.name not in NEED_HEIGHTS and not DERIVED.search(rasters.lower()):
        is_fresh = form.sentence.last_tool in NEED_HEIGHTS  # whatever it is called
        form.doubts += [match[0] for match in form.find("坡度|坡向") if not is_fresh]  # heights are no slopes


def is_ranked(form: Form) -> bool:
    """哪所学校离河最远 asks for one row of a table of distances."""
    return form.tool.name == "near" and any(
        re.search(WHICH, clause) and not re.search("[每各]", clause if "最" in clause else form.text)
        for clause in form.text.split(",")
    )


def _drop_tool_words(form: Form) -> None:
    """边界线 asks for lines, and 地形 for a base map, though there are layers that may be called so."""
    options = [one.kind.options.values() for one in form.tool.params if isinstance(one.kind, Choice)]
    chosen = {word for some in options for words in some for word in words.split()}
    for mention in form.free("layer") + form.free("file"):
        word = form.text[slice(*mention.span)]
        is_part = any(
            word != longer and form.text.startswith(longer, max(0, mention.start - longer.find(word)))
            for longer in chosen
            if word in longer
        )
        is_outline = word == "边界" and form.follows("Ⓛ的?", mention)
        is_only = word == "三调" and len(form.free("layer")) == 1
        is_format = form.tool.name == "export_boundary_txt" and word.startswith("勘界") and "." not in word
        if is_part or is_outline or is_format or (mention.is_loose and word in chosen and not is_only):
            form.mentions.remove(mention)


def _are_distinct(chosen: tuple[Candidate | None, ...]) -> bool:
    keys = [key for one in chosen if one for key in (one.data.path, *one.mentions)]
    return len(keys) == len(set(keys))


def _fill_several(form: Form, param: Param, candidates: list[Candidate]) -> None:
    fitting = [one for one in candidates if may_fill(form, param, one)]
    chosen = [one for one in fitting if one.is_named]
    needed = 2 if isinstance(param.kind, LayerName) else 1
    if isinstance(param.kind, Inputs):
        chosen = [one for one in chosen if not form.follows(INSTRUMENT, one.mentions[0])]
    for one in fitting:
        if len(chosen) < needed and one not in chosen and _are_distinct((*chosen, one)):
            chosen.insert(0, one)
    chosen.sort(key=lambda one: one.mentions[0].start if one.mentions else -1)
    if form.tool.name == "compress" and form.says("整?库"):
        chosen = [
            replace(one, data=replace(one.data, name=re.sub(r"(?i)(?<=\.gdb)/.*", "", one.data.path))) for one in chosen
        ]
    if len(chosen) >= needed:
        form.args[param.name] = [one.data.name for one in chosen]
    form.layers |= {f"{param.name}{place}": one.data for place, one in enumerate(chosen)}


def _score(form: Form, param: Param, one: Candidate, params: list[Param], everyone: list[Candidate]) -> float:
    score = one.weight + 3 * param.required + coverage(form, one.data) * (1 if param is params[0] else 0.5)
    if param is params[0]:  # a lone layer is what is worked on; of two, the earlier
        score += 2.2 - (one.mentions[0].start / 1000 if one.mentions else 0)
    if len(params) == 1:  # 洪涝范围里的学校 is about schools
        return score - sum(bool(form.precedes(_INSIDE, mention)) for mention in one.mentions[:1]) / 2
    score += 6 * (form.tool.name == "land_use_summary" and param is params[0] and bool(one.data.column("DLBM")))
    score += 0.1 * (param.name == "roads")
    if param.name in ("table", "control"):
        score += 4 * (one.data.shape == "table")
    if re.search("范围|区域|分区", param.kind.label):
        others = [other.data.count for other in everyone if other is not one and other.is_named]
        score += (one.is_named and is_region(one.data.title)) + (one.data.shape == "polygon")
        score += 1.2 * any(one.data.count * 3 < count for count in others)
    return score + sum(_cues(form, param, mention, params) for mention in one.mentions[:2])


def _cues(form: Form, param: Param, mention: Mention, params: list[Param]) -> float:
    return sum(weight for weight, holds in _evidence(form, param, mention, params) if holds)


def _evidence(form: Form, param: Param, mention: Mention, params: list[Param]) -> Iterator[tuple[float, object]]:
    is_first, is_erasing = param is params[0], "擦除" in params[0].kind.label
    regions = [one for one in params if re.search("范围|区域|分区", one.kind.label)]
    is_bound = param is regions[0] if regions else not is_first
    is_replaced = is_bound == is_region(mention.name) if params[0] in regions else is_first  # by 小区也来一份
    inside = form.precedes(_INSIDE, mention)
    yield 4, is_bound and form.follows(INSTRUMENT, mention)
    yield 6, is_bound and mention.is_loose and form.text[mention.start] in "其里"
    yield 4, is_bound and form.precedes("(?:图层)?(?:为|作为|当作?|做)(?:范围|边界|掩膜)", mention)
    yield 2, is_bound and form.follows(_REFERENCE, mention) and not (is_first and form.follows("有", mention))
    each = form.follows(_EACH, mention) or (form.follows("哪[些几]个?", mention) and form.says(",各") and regions)
    yield 2.5, param is (regions[0] if regions else params[0]) and each
    yield 4, is_first and not regions and each and re.search(HOW_MANY, form.text)  # it gets a count of the other
    yield 1.5, is_first and not is_bound and not inside and form.follows(_OBJECT, mention)
    yield 1, is_first and not is_bound and not inside and form.follows("(?<!最近)(?<!所在)的", mention)
    yield 4, param is (form.param("target") or params[0]) and form.follows(_RECEIVER, mention)
    yield (
        6,
        is_replaced
        and form.earlier
        and form.precedes("(?:图层)?也", mention)
        and not form.follows(INSTRUMENT, mention),
    )
    yield 8, is_first and form.precedes("(?:周[边围]|附近)?Ⓝ(?:范围)?[以之]?内没?有(?:Ⓛ|Ⓥ)的", mention)
    yield (
        8,
        is_first
        and form.follows("哪些", mention)
        and form.precedes("(?:周[边围]|附近)?Ⓝ(?:范围)?[以之]?内没?有", mention),
    )
    yield 4, param.name == "target" and form.follows("[往向给]", mention)
    yield 3, is_first and not is_bound and form.follows("[从给]", mention) and not form.param("target")
    if is_ranked(form):
        yield 6, is_first and form.follows("哪一?[个所条块家]|最[近远]的", mention)
    if is_erasing:
        yield 3, is_bound and (form.follows(_REMOVED, mention) or form.precedes("(?:范围)?[以之]?外", mention))
        yield 2.5, is_first and form.precedes("(?:图层)?[里中上][面头]?(?![的面])", mention)
    else:
        yield 2, is_bound and inside


def _localise(form: Form) -> None:
    """With the layers known, a word is what it is in them, and a loose match in other layers is no match."""
    chosen = list(form.layers.values())
    kept = []
    for mention in form.mentions:
        places = [place for layer in chosen for place in mention.places_in(layer)]
        word = form.text[slice(*mention.span)]
        is_asked = mention.name.startswith("@") or form.follows("多少|[各每按]", mention)
        is_asked = is_asked or form.precedes("最", mention)
        if mention.data and all(mention.data.path != layer.path for layer in chosen):
            if places:
                mention = replace(mention, kind="value" if places[0].values else "field", data=None)
            elif mention.is_loose and (mention.kind == "file" or word in words_of(form.tool)):
                continue
        elif mention.kind == "field" and not places and mention.is_loose and not is_asked:
            continue
        kept.append(mention)
    form.mentions = kept
