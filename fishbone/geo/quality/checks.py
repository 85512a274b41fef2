"""The list of checks, and running some of them on a layer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from fishbone.geo.quality import singly, together
from fishbone.geo.quality.subject import Limits, Subject
from fishbone.progress import tracked
from fishbone.survey.land_classes import SIZE_RANKS

_POLYGONS, _DRAWN = ("polygon", "mixed"), ("line", "polygon", "mixed")


@dataclass(frozen=True)
class Check:
    words: str  # its Chinese label, then other words for it
    find: Callable[[Subject, Limits], pd.DataFrame]
    geometry: tuple[str, ...] = ()  # the kinds of layer that it applies to; all if empty
    rule: str = ""  # filled in from the limits

    @property
    def label(self) -> str:
        return self.words.split()[0]

    def applies_to(self, geometry: str) -> bool:
        return not self.geometry or geometry in self.geometry


CHECKS = {
    "empty": Check("空图形 空几何 空 null", singly.empty),
    "invalid": Check(
        "自相交等无效图形 自相交 无效 无效图形 无效几何 self_intersection self_intersections", singly.invalid
    ),
    "overlaps": Check("重叠 压盖 overlap", together.overlaps, _DRAWN, "重叠的面须大于 {area:g} 平方米"),
    "gaps": Check("缝隙 空隙 空洞 gap", together.gaps, _POLYGONS, "缝隙须{enclosed}且大于 {area:g} 平方米"),
    "slivers": Check(
        "狭长面 狭长 狭长图斑 sliver", singly.slivers, _POLYGONS, "狭长面的面积与周长之比小于 {width:g} 米{spared}"
    ),
    "spikes": Check("尖锐角 尖角 锐角 spike sharp_angles", singly.spikes, _DRAWN, "尖锐角小于 {angle:g}°"),
    "duplicates": Check("重复 重复图形 duplicate", together.duplicates),
    "multipart": Check("多部件 multiparts", singly.multipart, _DRAWN),
    "small": Check("碎面 碎图斑 小图斑 最小上图面积", singly.small, _POLYGONS, "碎面{by_rank}小于 {small:g} 平方米"),
}


def run_checks(subject: Subject, names: Sequence[str], limits: Limits) -> dict[str, pd.DataFrame]:
    """The faults that each check finds, in the order of the layer's ids."""
    return {
        name: CHECKS[name].find(subject, limits).sort_values("id", kind="stable") for name in tracked(names, "正在检查")
    }


def criteria(subject: Subject, names: Sequence[str], limits: Limits) -> str:
    """The tolerances that these checks use, in words."""
    has_classes = any(subject.classes)
    ranks = "".join(f"{rank}小于 {size:g} 平方米、" for rank, size in zip(SIZE_RANKS, limits.by_class, strict=True))
    words = {
        "enclosed": "四周被围住" if subject.boundary is None else "在范围之内",
        "spared": "（道路、河流和沟渠除外）" * has_classes,
        "by_rank": f"是{ranks}地类不明的" * (has_classes and set(limits.by_class) != {limits.small}),
    }
    rules = [CHECKS[name].rule.format(**vars(limits), **words) for name in names if CHECKS[name].rule]
    if subject.features.geometry == "line":
        rules = [rule for rule in rules if "平方米" not in rule]
    elif rules:
        rules.append(f"面积是{subject.area_label}")
    return "，".join([f"坐标容差 {subject.xy_tolerance:g} 米", *rules])
