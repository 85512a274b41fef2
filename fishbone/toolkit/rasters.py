"""Kinds of parameter for rasters."""

import itertools
import math
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any

from fishbone.data.bands import read_bands
from fishbone.data.items import Item
from fishbone.data.raster import open_raster
from fishbone.data.targets import Target, file_target
from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.toolkit.names import Output, PathName
from fishbone.toolkit.scope import Scope
from fishbone.toolkit.values import Choice, Distance, Kind

_LIMIT = r"(?P<{}>-?\d{{1,30}}(?:\.\d{{1,30}})?)[度°%米m]?"
_RANGE = re.compile(
    "{}[-~—–到至]{}|(?:[<≤]=?|小于){}|{}以下|(?:[>≥]=?|大于){}|{}以上".format(
        *map(_LIMIT.format, ("low", "high", "below", "to", "above", "from"))
    )
)


@dataclass(frozen=True)
class RasterName(PathName):
    """A GeoTIFF that can be opened. Gives an `Item`."""

    label: str = "栅格"

    def resolve_item(self, value: str, scope: Scope) -> Any:
        try:
            item = scope.find(value, ("raster",))
        except FishBoneError as error:
            if error.code != "not_found":
                raise
            known = listing(found.ref for found in scope.workspace.walk() if found.kind == "raster")
            advice = f"请从现有栅格中选：{known}。" if known else "请先把 GeoTIFF（.tif）放进工作空间。"
            raise FishBoneError("not_found", f"工作空间里没有栅格「{excerpt(value)}」。{advice}") from None
        if item.kind == "zip":
            item = _only_raster(item, scope)
        scope.note(item)
        with open_raster(item):
            return item


def _only_raster(archive: Item, scope: Scope) -> Item:
    inside = [found for found in scope.workspace.walk(archive) if found.kind == "raster"]
    if len(inside) > 1:
        refs = listing(found.ref for found in inside)
        raise FishBoneError("ambiguous", f"「{archive.ref}」里有 {len(inside)} 个栅格：{refs}。请写出其中一个。")
    return inside[0] if inside else archive


@dataclass(frozen=True)
class Bands(RasterName):
    """A raster that is checked for analysis. Gives a list of `Band`s, none of them read yet."""

    def resolve_item(self, value: str, scope: Scope) -> Any:
        return read_bands(super().resolve_item(value, scope))


@dataclass(frozen=True)
class RasterOutput(Output):
    """Where a new GeoTIFF goes. Gives a `Target`. A folder gets a free name inside."""

    label: str = "输出栅格"
    hint: str = field(default="名称，或以 .tif 结尾的路径", kw_only=True)

    def resolve_item(self, value: str | None, scope: Scope) -> Target:
        workspace = scope.workspace
        parts = workspace.split(value) if value else []
        if not parts or str(value).endswith(("/", "\\")):
            stem = re.sub(r'[<>:"|?*/\\]', "_", f"{next(iter(scope.seen)).name[:50]}_{self.suffix}")
            names = (f"{stem}{f'_{n}' if n > 1 else ''}.tif" for n in itertools.count(1))
            parts.append(next(name for name in names if workspace.at([*parts, name]) is None))
        elif not re.search(r"\.[A-Za-z]\w*$", parts[-1]):
            parts[-1] += ".tif"
        if not parts[-1].lower().endswith((".tif", ".tiff", ".zip")) or re.search(
            r"(?i)\.(gdb|gpkg)/", "/".join(parts)
        ):
            raise FishBoneError(
                "unsupported",
                f"栅格只能存成文件夹里的 GeoTIFF，不能存成「{excerpt(value)}」。请只写名称，或以 .tif 结尾。",
            )
        target = file_target(workspace, parts)
        scope.note(target.item)
        return target


@dataclass(frozen=True)
class Number(Kind):
    """A plain number. A unit after it, as in 25度, is passed over."""

    minimum: float = -math.inf
    maximum: float = math.inf

    def item_schema(self) -> dict[str, Any]:
        return {"type": "number"}

    def parse_item(self, value: object) -> float:
        text = unicodedata.normalize("NFKC", super().parse_item(value))
        match = re.fullmatch(r"([-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d\d?)?)\s*[度°%米m倍]?", text)
        if not match:
            raise self.refusal(value, "应是数字")
        if not self.minimum <= float(match[1]) <= self.maximum:
            raise self.refusal(value, f"应在 {self.minimum:g} 到 {self.maximum:g} 之间")
        return float(match[1])


@dataclass(frozen=True)
class Breaks(Number):
    """Class limits, or the classes themselves as a standard prints them: 0-2, 2-6, >6 means 2, 6."""

    def parse(self, value: object) -> list[float]:
        items = [unicodedata.normalize("NFKC", Kind.parse_item(self, item)) for item in self._items(value)]
        ranges = [_RANGE.fullmatch(item.replace(" ", "")) for item in items]
        if not all(ranges):
            return [self.parse_item(word) for item in items for word in re.split(r"\s+(?=[-\d])", item)]
        lows = [match["low"] or match["above"] or match["from"] for match in ranges if match]
        highs = [match["high"] or match["below"] or match["to"] for match in ranges if match]
        pairs = zip(highs, lows[1:], strict=False)
        if not any(highs) or not all(high and low and float(high) == float(low) for high, low in pairs):
            raise self.refusal("、".join(items), "写成区间时，各级须从小到大、首尾相接")
        return [float(high) for high in highs if high]


@dataclass(frozen=True)
class Size(Distance):
    """A distance that cannot be negative."""

    may_be_zero: bool = False

    def parse_item(self, value: object) -> float:
        metres = super().parse_item(value)
        if not (0 if self.may_be_zero else 1e-6) <= metres <= 1e7:
            raise self.refusal(value, f"应{'不小于' if self.may_be_zero else '大于'} 0，且不超过一万千米")
        return metres


@dataclass(frozen=True)
class CellStatistic(Choice):
    """A function alone, since a raster has no fields. What stands before it in `高程:mean` is passed over."""

    def parse(self, value: object) -> list[str]:
        if [str(item).strip().lower() for item in self._items(value)] in (["all"], ["全部"]):
            return ["count", "area", "min", "max", "range", "mean", "std", "sum", "median"]
        return list(super().parse(value))

    def parse_item(self, value: object) -> str:
        return super().parse_item(re.split("[:：]", Kind.parse_item(self, value))[-1])
