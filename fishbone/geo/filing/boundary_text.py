"""The lines of a 勘测定界界址点坐标交换格式 file. A point is 点号,圈号,X,Y, and X is north."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import shapely

from fishbone.errors import FishBoneError, excerpt, listing, warn
from fishbone.geo.cells import HALF_WIDTH, parse_number, round_half_up
from fishbone.geo.crs_names import datum_name
from fishbone.geo.features import Features
from fishbone.geo.filing.boundary_points import closed, corners
from fishbone.geo.filing.text import as_cells, field_called, texts
from fishbone.geo.zones import prefix_of, width_of

# The parcel line's attributes, and what layers call them.
ATTRIBUTES = {
    "地块编号": "地块编号 DKBH 地块号 宗地代码 ZDDM 宗地号 图斑编号 TBBH 编号",
    "地块名称": "地块名称 DKMC 名称 name",
    "图幅号": "图幅号 TFH",
    "地块用途": "地块用途 DKYT 用途",
    "地类编码": "地类编码 DLBM",
}
_DATUM_TITLES = {"CGCS2000": "2000国家大地坐标系", "西安80": "1980西安坐标系", "北京54": "1954北京坐标系"}
_PARCEL_LINE = ("界址点数", "地块面积", "地块编号", "地块名称", "图形属性", "图幅号", "地块用途", "地类编码")


class Corner(NamedTuple):
    line: int
    ring: int
    east: float
    north: float


@dataclass
class Parcel:
    line: int
    stated: dict[str, str]  # by the names of `_PARCEL_LINE`; further cells are under 其他
    corners: list[Corner] = field(default_factory=list)


@dataclass
class Document:
    name: str
    header: dict[str, str] = field(default_factory=dict)
    parcels: list[Parcel] = field(default_factory=list)


def parse(name: str, lines: Iterable[str]) -> Document:
    document, longer = Document(name), []
    for number, text in enumerate((line.strip().lstrip("\ufeff") for line in lines), 1):
        cells = _cells(text)
        if not cells or re.fullmatch(r"[\[【［].*[\]】］]", cells[0]):
            continue
        if cells[-1].endswith(("@", "＠")):
            cells[-1] = cells[-1][:-1].strip()
            stated = dict(zip(_PARCEL_LINE, cells + [""] * len(_PARCEL_LINE), strict=False))
            document.parcels.append(Parcel(number, stated | {"其他": ",".join(cells[8:]).strip(",")}))
        elif corner := _corner(number, cells):
            if not document.parcels:
                raise fault(name, number, f"「{excerpt(text)}」是界址点，但它前面没有以 @ 结尾的地块行")
            document.parcels[-1].corners.append(corner)
            longer += [number] * (len(cells) > 4)
        elif setting := re.match(r"([^=:,\d]+)[=:](.*)", text.translate(HALF_WIDTH)):
            key, value = (part.strip(' \t,"') for part in setting.groups())
            if document.parcels and key in ("坐标系", "带号") and document.header.get(key) != value:
                raise fault(name, number, f"「{excerpt(text)}」与文件开头不同，像是两份文件接在了一起")
            document.header[key] = value
        elif document.parcels:
            raise fault(name, number, f"「{excerpt(text)}」既不是「点号,圈号,X,Y」，也不是以 @ 结尾的地块行")
    if not document.parcels:
        cause = f"「{name}」里没有以 @ 结尾的地块行，不是勘测定界的交换文件。"
        raise FishBoneError("bad_file", cause + "普通的坐标表请用「表格转点」。")
    if longer:
        warn("cells_ignored", f"「{name}」第 {listing(longer)} 行在 X、Y 之后还有内容，没有读入。")
    return document


def fault(name: str, line: int, problem: str) -> FishBoneError:
    return FishBoneError("bad_file", f"「{name}」第 {line} 行：{problem}。请改正后重试。")


def _cells(text: str) -> list[str]:
    # A parcel's name may hold a Chinese comma, where the separators are not such.
    is_parcel = text.count(",") >= len(_PARCEL_LINE) and "@" in text
    text = text if is_parcel else text.replace("，", ",")
    cells = [cell.strip().strip('"') for cell in text.split(next((one for one in ",\t;" if one in text), None))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _corner(line: int, cells: list[str]) -> Corner | None:
    if len(cells) < 4:
        return None
    ring, north, east = map(parse_number, cells[1:4])
    if not isinstance(ring, int) or north is None or east is None:
        return None
    return Corner(line, ring, float(east), float(north))


def attributes(features: Features, number_field: str | None) -> dict[str, list[str]]:
    """Each of `ATTRIBUTES`, for every parcel. Without a field for their numbers, parcels count from 1."""
    fields = {title: field_called(features, names) for title, names in ATTRIBUTES.items()}
    fields["地块编号"] = number_field or fields["地块编号"]
    found = {title: texts(features, name) for title, name in fields.items()}
    if not any(found["地块编号"]):
        found["地块编号"] = [str(number) for number in range(1, len(features) + 1)]
    elif blank := [row for row, text in zip(features.table.index, found["地块编号"], strict=True) if not text]:
        warn("missing_number", f"「{features.name}」中记录 {listing(blank)} 的「{fields['地块编号']}」是空的，请补上。")
    return found


def header_lines(features: Features, producer: str, day: date) -> list[str]:
    assert features.crs is not None
    zone = prefix_of(features.crs)
    return [
        "[属性描述]",
        "格式版本号=1.01",
        f"数据产生单位={as_cells([producer])[0]}",
        f"数据产生日期={day}",
        f"坐标系={_DATUM_TITLES[datum_name(features.crs)]}",
        f"几度分带={width_of(zone)}",
        "投影类型=高斯克吕格",
        "计量单位=米",
        f"带号={zone}",
        "精度=0.001",
        "转换参数=,,,,,,",
        "[地块坐标]",
    ]


def parcel_lines(features: Features, number_field: str | None, in_hectares: bool) -> Iterator[list[str]]:
    """The lines of each parcel. Its count of points includes the rows that close its rings."""
    points: list[list[str]] = [[] for _ in range(len(features))]
    for parcel, ring, number, east, north, _ in closed(corners(features.shapes)).itertuples(index=False):
        points[parcel].append(f"J{number},{ring},{north:.3f},{east:.3f}")
    columns = map(as_cells, attributes(features, number_field).values())
    size, digits = (10_000, 4) if in_hectares else (1, 2)
    for lines, area, number, name, *rest in zip(points, shapely.area(features.shapes), *columns, strict=True):
        stated = f"{round_half_up(round(area / size, 9), digits):.{digits}f}"
        yield [",".join([str(len(lines)), stated, number, name, "面", *rest, "@"]), *lines]
