"""The user guide's walk-throughs, typed as it prints them. What it promises is checked in the files."""

import re
from pathlib import Path

import openpyxl
import pytest
import shapely
from pyproj import Geod

from fishbone import demo
from fishbone.web import commands
from tests.support import done, read

GUIDE = (Path(__file__).parents[1] / "docs" / "使用指南.md").read_text(encoding="utf-8")
WALKS = {
    int(number): (words, block.splitlines())
    for number, words, block in re.findall(r"\*\*(\d)\. (.*?)```\n(.*?)```", GUIDE, re.S)
}


@pytest.fixture
def follow(session, tmp_path):
    def walk(number, *promises):
        words, lines = WALKS[number]
        assert all(promise in words for promise in promises)
        return [done(session, tool, **args) for tool, args in map(commands.parse, lines)]

    demo.ensure(tmp_path)
    return walk


def test_there_are_five():
    assert list(WALKS) == [1, 2, 3, 4, 5]


def test_zone_and_sheet(follow):
    # Row 96 − ⌊1.95 × 24⌋ and column ⌊0.28 × 16⌋ + 1 of sheet I50.
    zone, sheet = follow(1, "38 带", "I50G050005")
    assert (zone.data["zone"], zone.data["central_meridian"], sheet.data["sheet"]) == (38, 114, "I50G050005")


def test_land_classes(follow, tmp_path):
    follow(2, "1,352.61")
    parcels = shapely.orient_polygons(read(tmp_path, "城区.gdb/地块").to_crs(4490).geometry)
    assert round(sum(Geod(ellps="GRS80").geometry_area_perimeter(one)[0] for one in parcels) / 1e4, 2) == 1352.61
    cells = [
        cell for sheet in openpyxl.load_workbook(tmp_path / "分类面积.xlsx") for row in sheet.values for cell in row
    ]
    assert 1352.61 in [round(cell, 2) for cell in cells if isinstance(cell, float)]


def test_adjusting_areas(follow, tmp_path):
    follow(3, "17,100,000.00")
    assert (read(tmp_path, "城区.gdb/分区")["平差面积"] * 100).round().sum() == 1_710_000_000


def test_numbering(follow, tmp_path):
    follow(4, "14 所")
    schools = read(tmp_path, "城区.gdb/学校").sjoin(read(tmp_path, "城区.gdb/分区"))
    assert len(schools) == 14
    for zone, inside in schools.groupby("名称_right"):
        southward = inside.iloc[(-inside.geometry.y).argsort()]["编号"]
        assert southward.tolist() == [f"{zone}-{number:03}" for number in range(1, len(inside) + 1)]


def test_boundary_files(follow, tmp_path):
    *_, back = follow(5, "39 个")
    farmland = read(tmp_path, "城区.gdb/地块").query("地类 == '耕地'")
    assert read(tmp_path, back.outputs[0]["path"]).area.tolist() == pytest.approx(farmland.area.tolist(), abs=1)
    assert len(farmland) == 39 and (tmp_path / "界址点成果表.xlsx").exists()
