"""CASS point files as tables. `geo.filing.dat` parses the lines."""

from dataclasses import replace
from pathlib import Path

import shapely

from fishbone.data.tables.delimited import read_lines
from fishbone.data.tables.grid import leave_out
from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.cells import parse_number
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.filing import dat
from fishbone.geo.filing.dat_points import FIELDS, lines_of
from fishbone.geo.filing.text import encoded


def read_dat_lines(path: Path, assumed: str = "") -> list[dat.Line]:
    lines = dat.parse(read_lines(path), assumed)
    if not any(line.point for line in lines):
        cause = f"「{path.name}」里没有一行是 CASS 的「点名,编码,东坐标,北坐标,高程」。"
        raise FishBoneError("bad_file", cause + "如果它是普通表格，请把扩展名改成 .csv。")
    return lines


def read_dat(path: Path) -> tuple[dict[Field, list[object]], list[int]]:
    """The columns, and the number of each point's line."""
    lines = read_dat_lines(path)
    unreadable = [(line.number, [line.text]) for line in lines if not line.point and not line.is_blank]
    leave_out("unreadable_rows", path.name, unreadable, "不是「点名,编码,东坐标,北坐标,高程」")
    if moved := [line.number for line in lines if line.point and line.layout != "A"]:
        warn(
            "dat_layout",
            f"「{path.name}」第 {listing(moved)} 行的编码不在第二列，已按「点名,东坐标,北坐标,高程,编码」读入。",
        )
    if unclear := [line.number for line in lines if line.other and line.layout == "A"]:
        warn(
            "dat_ambiguous",
            f"「{path.name}」第 {listing(unclear)} 行都是较小的数，已按 CASS 的排法把第二列当作编码。"
            "如果编码其实在最后，请先用「修复 DAT」。",
        )
    points = [
        (point.name or None, point.code or None, *point.place, parse_number(point.height))
        for line in lines
        if (point := line.point)
    ]
    columns = dict(zip(FIELDS, map(list, zip(*points, strict=True)), strict=True))
    return columns, [line.number for line in lines if line.point]


def write_dat(path: Path, points: Features) -> None:
    """`points` come from `dat_points.as_dat`."""
    path.write_bytes(encoded(lines_of(points)))


def read_written(path: Path) -> tuple[str, Features]:
    """The table with its points, to set against what was meant."""
    table = Features.build(path.stem, read_dat(path)[0])
    return "", replace(table, shapes=shapely.points(table.table["东坐标"], table.table["北坐标"]))
