"""The working land classes of the Third National Land Survey (三调)."""

import re
from dataclasses import dataclass, replace
from functools import cache

FARMING, BUILT, UNUSED = CATEGORIES = ("农用地", "建设用地", "未利用地")  # 三大类
RIDGES = "1203"  # 田坎, the class that deducted area goes to
SIZE_RANKS = ("建设用地和设施农用地", "其他农用地", "其余地类")
MINIMUM_AREAS = (200.0, 400.0, 600.0)  # m², by rank

_OTHER_GRASSLAND = "0404"
_TABLE = {
    "00湿地": {
        FARMING: "0303红树林地 0304森林沼泽 0306灌丛沼泽 0402沼泽草地",
        BUILT: "0603盐田",
        UNUSED: "1105沿海滩涂 1106内陆滩涂 1108沼泽地",
    },
    "01耕地": {FARMING: "0101水田 0102水浇地 0103旱地"},
    "02种植园用地": {FARMING: "0201果园 0202茶园 0203橡胶园 0204其他园地"},
    "03林地": {FARMING: "0301乔木林地 0302竹林地 0305灌木林地 0307其他林地"},
    "04草地": {FARMING: "0401天然牧草地 0403人工牧草地 0404其他草地"},
    "05商业服务业用地": {BUILT: "05H1商业服务业设施用地 0508物流仓储用地"},
    "06工矿用地": {BUILT: "0601工业用地 0602采矿用地"},
    "07住宅用地": {BUILT: "0701城镇住宅用地 0702农村宅基地"},
    "08公共管理与公共服务用地": {BUILT: "08H1机关团体新闻出版用地 08H2科教文卫用地 0809公用设施用地 0810公园与绿地"},
    "09特殊用地": {BUILT: "09特殊用地"},
    "10交通运输用地": {
        BUILT: "1001铁路用地 1002轨道交通用地 1003公路用地 1004城镇村道路用地 1005交通服务场站用地 "
        "1007机场用地 1008港口码头用地 1009管道运输用地",
        FARMING: "1006农村道路",
    },
    "11水域及水利设施用地": {
        UNUSED: "1101河流水面 1102湖泊水面 1110冰川及永久积雪",
        FARMING: "1103水库水面 1104坑塘水面 1107沟渠",
        BUILT: "1109水工建筑用地",
    },
    "12其他土地": {
        BUILT: "1201空闲地",
        FARMING: "1202设施农用地 1203田坎",
        UNUSED: "1204盐碱地 1205沙地 1206裸土地 1207裸岩石砾地",
    },
}
# These count with the class of their first four characters.
_SUFFIXED = (
    "0201K可调整果园 0202K可调整茶园 0203K可调整橡胶园 0204K可调整其他园地 0301K可调整乔木林地 0302K可调整竹林地 "
    "0307K可调整其他林地 0403K可调整人工牧草地 1104K可调整养殖坑塘 08H2A高教用地 0810A广场用地 1104A养殖坑塘 1107A干渠"
)
_OTHER_NAMES = "02园地 05商服用地 0810公园绿地 08H2教育用地"
_LINEAR = ("1001", "1002", "1003", "1004", "1006", "1009", "1101", "1107")


def _pairs(text: str) -> list[tuple[str, str]]:
    return re.findall(r"([0-9A-Z]+)(\S+)", text)


_CLASS_TEXT = " ".join(text for parts in _TABLE.values() for text in parts.values())
NAMES = dict(_pairs(f"{_CLASS_TEXT} {_SUFFIXED}"))  # by code


@dataclass(frozen=True)
class LandClass:
    code: str
    name: str
    group_code: str  # of its 一级类
    group: str
    category: str  # empty for a 一级类 that spans several

    @property
    def is_linear(self) -> bool:
        return self.code in _LINEAR

    @property
    def size_rank(self) -> int:
        """Its place in `SIZE_RANKS`."""
        return 0 if self.category == BUILT or self.code == "1202" else 1 if self.category == FARMING else 2


def find_class(text: str, grassland: str = FARMING) -> LandClass | None:
    """The class with this code or name, or both. `grassland` is the category of 0404."""
    return _spellings(grassland).get(re.sub(r"[\s()\-_:]", "", text).upper())


@cache
def _spellings(grassland: str) -> dict[str, LandClass]:
    by_code: dict[str, LandClass] = {}
    for heading, parts in _TABLE.items():
        group = heading[:2], heading[2:]
        members = {
            code: LandClass(code, name, *group, grassland if code == _OTHER_GRASSLAND else category)
            for category, text in parts.items()
            for code, name in _pairs(text)
        }
        categories = {one.category for one in members.values()}
        whole = LandClass(*group, *group, "")
        by_code |= {whole.code: replace(whole, category=categories.pop()) if len(categories) == 1 else whole, **members}
    spellings: dict[str, LandClass] = {}
    for code, name in _pairs(" ".join([*_TABLE, _CLASS_TEXT, _SUFFIXED, _OTHER_NAMES])):
        spellings |= dict.fromkeys((code, name, code + name, name + code), by_code[code[:4]])
    return spellings
