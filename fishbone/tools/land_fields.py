"""What the land-survey tools share: the standard's fields, the office's settings, and zones."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fishbone import settings
from fishbone.data.layer import Layer
from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.cells import parse_number
from fishbone.geo.crs import check_crs, is_local
from fishbone.geo.features import Features
from fishbone.geo.keys import as_keys
from fishbone.geo.measure import Measured, areas
from fishbone.geo.shapes import make_usable
from fishbone.survey.land_classes import FARMING, SIZE_RANKS, UNUSED, find_class
from fishbone.toolkit import FieldName
from fishbone.tools.common import METHOD

CLASS_FIELD = FieldName("地类字段", hint="三调编码或名称；不填则找 DLBM、DLMC")
SURVEY_METHOD = replace(METHOD, hint="不填则用三调公式")
ZONE_FIELDS = FieldName("分组字段", hint="给了分区图层时，先在分区图层里找", many=True, may_be_new=True)
_CHINESE_NAMES = {
    "DLBM": ("地类编码", "地类代码"),
    "DLMC": ("地类名称",),
    "TBMJ": ("图斑面积",),
    "TBDLMJ": ("图斑地类面积",),
    "KCXS": ("扣除地类系数", "扣除系数", "田坎系数", "TKXS"),
    "KCMJ": ("扣除地类面积", "扣除面积", "田坎面积", "TKMJ"),
    "KCDLBM": ("扣除地类编码",),
}
_ZONE_NAME = re.compile(r"name|名称|.*[区县村镇乡]名称?|.*单位名称|(xzq|zldw|qsdw|x|xz|c)mc", re.IGNORECASE)


def named_fields(layer: Layer, *standard: str) -> list[str]:
    """The layer's fields that have these names of the 三调 database, or their Chinese ones."""
    return [
        field.name
        for name in standard
        for field in layer.fields
        if {field.name.upper(), field.alias} & {name, *_CHINESE_NAMES.get(name, ())}
    ]


def class_fields(layer: Layer, parameter: str) -> list[str]:
    if found := named_fields(layer, "DLBM", "DLMC", "地类"):
        return list(dict.fromkeys(found))
    present = listing((field.name for field in layer.fields), 40)
    raise FishBoneError("not_found", f"看不出「{layer.name}」的哪个字段是地类。请在 {parameter} 里写出：{present}。")


def other_grassland() -> str:
    chosen = settings.get("FISHBONE_OTHER_GRASSLAND")
    if chosen not in (FARMING, UNUSED):
        raise _bad_setting("FISHBONE_OTHER_GRASSLAND", f"{FARMING}或{UNUSED}")
    return chosen


def minimum_areas() -> tuple[float, ...]:
    sizes = [parse_number(text) or 0 for text in re.split("[,，、;；]", settings.get("FISHBONE_MINIMUM_AREAS"))]
    if len(sizes) != len(SIZE_RANKS) or min(sizes) <= 0:
        raise _bad_setting("FISHBONE_MINIMUM_AREAS", "三个平方米数，如 200,400,600")
    return tuple(sizes)


def _bad_setting(name: str, wanted: str) -> FishBoneError:
    return FishBoneError("bad_argument", f"设置 {name} 是「{excerpt(settings.get(name))}」。请在 .env 里改成{wanted}。")


def warn_unknown(values: Sequence[str], treatment: str) -> None:
    if values:
        hint = "三位数的是二调编码，或是丢了前导零的三调编码。" * any(re.fullmatch(r"\d{3}", one) for one in values)
        shown = listing((excerpt(value, 20) or "（空）" for value in values), 30)
        warn("unknown_class", f"这些值不是三调地类，{treatment}：{shown}。{hint}请核对。")


def warn_if_contradicting(layer: Layer, table: pd.DataFrame, used: str) -> None:
    """Call with the rows of a layer that may have both a code and a name for its classes."""
    names = [name for name in dict.fromkeys(named_fields(layer, "DLBM", "DLMC")) if name in table]
    if len(names) == 2 and used in names:
        pairs = table[names].drop_duplicates().apply(as_keys).to_numpy().tolist()
        found = ((code, name, find_class(code), find_class(name)) for code, name in pairs)
        if odd := [f"{code}/{name}" for code, name, a, b in found if a and b and a != b and a.group != b.name]:
            warn("class_conflict", f"地类编码与名称对不上：{listing(odd)}。这里以「{used}」为准，请核对。")


def survey_areas(features: Features, method: str | None) -> Measured:
    """By the 三调 formula, unless another method is asked for or the layer has no place on the earth."""
    check_crs(features)
    return areas(make_usable(features), method or ("auto" if is_local(features.crs) else "survey"))


def zone_fields(layer: Layer, overlay: Features | None, by: Sequence[str]) -> tuple[list[str], list[str]]:
    """Which of `by` are the overlay's, and which the layer's. With none of its own, the overlay gives its names."""
    theirs, ours = [], []
    for name in dict.fromkeys(by):
        words = {word.casefold() for field in (overlay.fields if overlay else ()) for word in (field.name, field.alias)}
        is_ours = any(field.name == name for field in layer.fields)
        if overlay and (name.casefold() in words or not is_ours):
            theirs.append(overlay.field(name).name)
        else:
            ours.append(layer.field(name).name)
    if overlay and not theirs:
        theirs = [one.name for one in overlay.fields if _ZONE_NAME.fullmatch(one.name) or one.alias == "名称"]
        theirs = [max(theirs, key=lambda name: overlay.table[name].nunique())] if theirs else []
    return theirs, ours


def texts_of(features: Features, names: Sequence[str], rows: np.ndarray) -> dict[str, np.ndarray]:
    """The text of these fields at these positions; position -1 gives the empty text."""
    return {name: np.append(as_keys(features.table[name]).to_numpy(object), "")[rows] for name in names}
