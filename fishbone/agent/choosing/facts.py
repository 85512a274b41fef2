"""What the data that a sentence names says about the tool, apart from the wording."""

import re
from itertools import pairwise
from pathlib import PurePosixPath

from fishbone.agent.choosing.wording import FIELD, FILE, GEOMETRIES, LAYER, NAME, VALUE, says_what_to_do
from fishbone.agent.sentence import Mention, Sentence
from fishbone.agent.sentence.deeds import is_unasked, qualifies_rows
from fishbone.toolkit import LayerName, PathName, Tool
from fishbone.toolkit.rasters import RasterName

_PLACEHOLDERS = {"field": FIELD, "value": VALUE, "unknown": LAYER}
_THEM = re.compile("[它他]们|[这那](?:些|几[个块条所])")
_GROUND = re.compile("高程|海拔|地[形势面]|最[高低][点处]|栅格|像元|影像")
_UNLIKELY, _UNUSUAL, _OUT_OF_PLACE = 0.15, 0.1, 0.45
# Whether a tool wants a field of numbers, and what the other kind costs it. 按…上色 is worded alike for both renderers.
_FIELDS = {
    "set_graduated_colors": (True, _OUT_OF_PLACE),
    "set_unique_value_renderer": (False, _OUT_OF_PLACE),
    "field_statistics": (True, _UNUSUAL),
    "unique_values": (False, _UNUSUAL),
}


def readings(sentence: Sentence, *, has_selected: bool = False) -> list[str]:
    """The text with placeholders for names, since 洪涝范围 asks nothing about 范围.

    A word such as 编号 may be a field or what to do, so a sentence with one has a second reading that keeps it.
    """
    text = sentence.plain
    masked, kept, position = "", "", 0
    for mention in sorted(sentence.mentions, key=lambda mention: mention.start):
        between, word = text[position : mention.start], text[mention.start : mention.end]
        placeholder = word if has_selected and _THEM.match(word) else _placeholder(mention, word)
        if placeholder == FILE + ".dat" and any(one.places_in(mention.data) for one in sentence.mentions):
            placeholder = GEOMETRIES["table"]  # it is asked about its columns, as any table is
        if (
            mention.data
            and mention.is_loose
            and any(one.data == mention.data and one.end <= mention.start for one in sentence.mentions)
        ):
            placeholder = "记录"  # DLTB有多少图斑 is about one layer
        is_part = between == "的" and position > 0  # 地块的边界, even if a layer is called 边界
        is_doubtful = says_what_to_do(word) and (mention.kind != "layer" or mention.is_loose or is_part)
        masked += between + placeholder
        kept += between + (word if is_doubtful else placeholder)
        position = mention.end
    both = dict.fromkeys([masked + text[position:], kept + text[position:]])
    if has_selected and not sentence.mentions and re.match("(?:再|然后)?(?:缩放|放大|定位|跳|移)过去", text):
        return [f"{text}到选中的"]
    return [_THEM.sub("选中的", reading) if has_selected else reading for reading in both]


def _placeholder(mention: Mention, word: str) -> str:
    suffix = PurePosixPath(mention.data.path if mention.data else word).suffix.lower()
    if mention.kind == "file" or (mention.kind == "layer" and suffix == ".dat"):
        return FILE + suffix
    if mention.kind == "layer":
        return GEOMETRIES.get(mention.geometry, LAYER) + "里" * (mention.is_loose and word[0] in "其里")
    if mention.kind == "name":
        return FILE + suffix if re.fullmatch(r"\.[a-z]+", suffix) else NAME
    if mention.is_a_limit:
        return f"{FIELD}大于100"
    if mention.kind == "number" and not mention.is_loose:
        return mention.name
    return word if mention.name.startswith("@") else _PLACEHOLDERS.get(mention.kind, word)


def misfit(tool: Tool, sentence: Sentence) -> float:
    """What to take off the tool's score because its parameters do not suit the data that is named."""
    named = {one.data.geometry for one in sentence.mentions if one.kind == "layer" and one.data and not one.is_loose}
    is_refused = any(not any(_takes(param.kind, geometry) for param in tool.params) for geometry in named)
    at_hand = {one.geometry for one in sentence.mentions} | {data.geometry for data in sentence.it[:1]}
    needs_raster = any(param.required and isinstance(param.kind, RasterName) for param in tool.params)
    lacks_raster = needs_raster and bool(named) and "raster" not in at_hand
    return (
        _UNLIKELY * (is_refused + 2 * _has_wrong_layer_count(tool, sentence))
        + _UNUSUAL * lacks_raster
        + _OUT_OF_PLACE
        * (tool.name == "raster_statistics" and "raster" not in at_hand and not _GROUND.search(sentence.plain))
        + _OUT_OF_PLACE * 2 * is_unasked(tool, sentence)
        + _OUT_OF_PLACE * (tool.name == "delete" and bool(_THEM.search(sentence.plain)))
        + _OUT_OF_PLACE * 2 * (tool.name == "near" and _has_distances(sentence))
        - _OUT_OF_PLACE * 2 * (tool.name == "summarize_within" and _asks_of_two_layers(sentence))
        + _OUT_OF_PLACE * _is_contradicted(tool, sentence)
        + _field_misfit(tool, sentence)
    )


def _is_contradicted(tool: Tool, sentence: Sentence) -> bool:
    """Whether what is named, or the state that it is in, speaks against a tool that the wording suggests."""
    mentions, text = sentence.mentions, sentence.plain
    layers = [one.data for one in mentions if one.kind == "layer" and one.data]
    fields = [one for one in mentions if one.kind == "field"]
    match tool.name:
        case "project_raster":
            return bool(layers) and all(one.geometry != "raster" for one in (*layers, *sentence.it[:1]))
        case "clear_definition_query":  # 恢复显示 is about a hidden layer, if it has no filter
            return any(not layer.state for layer in layers) and not re.search("过滤|筛|定义|条件|全部|所有|query", text)
        case "calculate_geometry":
            return any(re.fullmatch("乘[以上]?|[×*]|除以", text[a.end : b.start]) for a, b in pairwise(fields))
        case "summarize_within":  # 各类型学校 are groups of the one layer
            grouped = [
                one for one in fields if text[: one.start].endswith("各") and layers and one.places_in(layers[0])
            ]
            return (
                bool(grouped) and len(layers) == 1 and not sentence.it and all(one.kind != "value" for one in mentions)
            )
        case "delete_fields":
            return qualifies_rows(sentence)
        case "undo":  # 不对，是860 corrects the value
            return sentence.last_tool == "calculate_field" and bool(re.search(r"[是为] ?\d+(?![\d步])", text))
    return False


def _asks_of_two_layers(sentence: Sentence) -> bool:
    """城北区有几所小学 names no layer, and no one layer has both of its values."""
    homes = [{place.layer.path for place in one.places} for one in sentence.mentions if one.kind == "value"]
    is_bare = not any(one.kind in ("layer", "unknown") for one in sentence.mentions)
    return is_bare and len(homes) == 2 and not homes[0] & homes[1] and bool(re.search("有(?:多少|几)", sentence.plain))


def _has_distances(sentence: Sentence) -> bool:
    """After distances have been measured, 最近的三个 asks for rows of that result."""
    is_fresh = any(data.column("NEAR_DIST") for data in sentence.it[:1])
    return is_fresh and not any(one.kind in ("layer", "value") for one in sentence.mentions)


def _takes(kind: object, geometry: str) -> bool:
    if isinstance(kind, LayerName):
        return geometry in kind.geometry if kind.geometry else geometry != "raster"
    return geometry == "raster" if isinstance(kind, RasterName) else isinstance(kind, PathName)


def _has_wrong_layer_count(tool: Tool, sentence: Sentence) -> bool:
    """地块里有多少亩耕地 is about one layer and 红线里有多少亩耕地 about two: only the owner of the value tells."""
    layers = [mention.data for mention in sentence.mentions if mention.kind in ("layer", "unknown")]
    values = [mention for mention in sentence.mentions if mention.kind == "value"]
    inputs = [param for param in tool.params if isinstance(param.kind, LayerName)]
    if (
        len(layers) == 1
        and layers[0]
        and layers[0].shape == "polygon"
        and re.search("多少[人户]|里|其中", sentence.plain)
    ):
        values += [
            one for one in sentence.mentions if one.kind == "field" and one.places and not one.places_in(layers[0])
        ]
    if len(layers) != 1 or not layers[0] or not values:
        return False
    if all(value.places_in(layers[0]) for value in values):
        return tool.name == "summarize_within"
    return len(inputs) == 1 and not inputs[0].kind.many and tool.effect != "edit"


def _field_misfit(tool: Tool, sentence: Sentence) -> float:
    if tool.name not in _FIELDS:
        return 0
    wants_number, cost = _FIELDS[tool.name]
    are_numbers = {
        not (column := place.layer.column(place.field)) or column.is_number
        for mention in sentence.mentions
        if mention.kind == "field"
        for place in mention.places
    }
    return cost if are_numbers == {not wants_number} else 0
