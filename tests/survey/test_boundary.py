from datetime import date

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS
from pytest import approx

from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.filing.boundary_parcels import to_features
from fishbone.geo.filing.boundary_points import corners, on_survey_plane
from fishbone.geo.filing.boundary_text import header_lines, parcel_lines, parse
from fishbone.geo.measure import areas

TEXT = """[属性描述]
格式版本号=1.01
数据产生单位=某单位
数据产生日期=2026-01-15
坐标系=2000国家大地坐标系
几度分带=3
投影类型=高斯克吕格
计量单位=米
带号=39
精度=0.001
转换参数=,,,,,,
[地块坐标]
10,0.5600,1,地块1,面,,,,@
J1,1,4418060.000,39448000.000
J2,1,4418060.000,39448100.000
J3,1,4418000.000,39448100.000
J4,1,4418000.000,39448000.000
J1,1,4418060.000,39448000.000
J5,2,4418040.000,39448040.000
J6,2,4418020.000,39448040.000
J7,2,4418020.000,39448060.000
J8,2,4418040.000,39448060.000
J5,2,4418040.000,39448040.000
"""
SHAPE = shapely.box(39448000, 4418000, 39448100, 4418060) - shapely.box(39448040, 4418020, 39448060, 4418040)


def read(text, **options):
    with collect_warnings() as warnings:
        features, _ = to_features(parse("a.txt", text.splitlines()), **options)
    return features, {one["code"]: one["message"] for one in warnings}


def written(shapes, code=4527):
    names = {Field("名称", "TEXT"): ["地块1"] * len(shapes)}
    features, _ = on_survey_plane(Features.build("a", names, shapes, "polygon", CRS(code)), is_filed=True)
    parcels = [line for lines in parcel_lines(features, None, True) for line in lines]
    return "\n".join([*header_lines(features, "某单位", date(2026, 1, 15)), *parcels, ""])


def test_the_example_both_ways():
    features, warnings = read(TEXT)
    assert features.shapes[0].equals(SHAPE) and features.crs.to_epsg() == 4527 and not warnings
    assert features.table.loc[1, ["地块名称", "文件面积", "平面面积", "面积差"]].tolist() == ["地块1", 5600, 5600, 0]
    assert areas(features, "survey").values[0] == approx(5599.63, abs=0.005)
    assert written([SHAPE]) == TEXT
    assert written([shapely.transform(SHAPE, lambda points: points - np.array([39e6, 0]))], 4548) == TEXT


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        ("[地块坐标]", "【地块坐标】", None, ""),
        ("带号=39\n", "", None, ""),
        ("地块1,面,,,,@", "@", None, ""),
        ("J", "", None, ""),
        (",39448", ",448", None, ""),
        ("10,0.5600", "8,5600.00", None, ""),
        ("10,0.5600", "9,8.40", None, ""),
        (",2,44", ",1,44", None, ""),
        (",", "，", None, ""),
        ("10,0.5600", "7,0.5600", "count_differs", "第 13 行"),
        ("0.5600", "0.5610", "area_differs", "0.5610 公顷"),
        ("带号=39", "带号=38", "header_differs", "带号=38"),
        ("几度分带=3", "几度分带=6", "header_differs", "几度分带=6"),
        ("J1,1,4418060.000,39448000.000\nJ5", "J5", "ring_unclosed", "第 14 至 17 行"),
    ],
)
def test_other_writers_and_their_slips(old, new, code, words):
    features, warnings = read(TEXT.replace(old, new))
    assert features.shapes[0].equals(SHAPE) and features.crs.to_epsg() == 4527
    assert words in warnings[code] if code else not warnings


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("J3,1,4418000.000,39448100.000", "J3,1,39448100.000,4418000.000", "第 16 行.*写反"),
        ("J3,1,4418000", "J3,1,9418000", "第 16 行.*9418000.000.*我国"),
        ("J3,1,4418000.000,39", "J3,1,4418000.000,38", "第 16 行.*带号（38）"),
        ("J3,1,4418000", "J3,1,44l8000", "第 16 行.*44l8000"),
        ("J8,2", "J8,3", "第 22 行"),
        (",@", ",", "第 14 行"),
        ("[地块坐标]", "[地块坐标]\n4,1,0,,面,,,,@", "第 13 行.*没有界址点"),
    ],
)
def test_faults_are_refused_with_their_line(old, new, words):
    with pytest.raises(FishBoneError, match=words):
        read(TEXT.replace(old, new))


def test_no_system_is_made_up():
    bare = TEXT.partition("[地块坐标]\n")[2]
    for text in (bare, TEXT.replace("带号=39", "带号=").replace(",39448", ",448")):
        features, warnings = read(text)
        assert features.crs is None and "missing_crs" in warnings and features.shapes[0].area == 5600
    assert read(bare, given=CRS(4610))[0].crs.to_epsg() == 2363
    assert read(TEXT, given=CRS(4548))[0].shapes[0].bounds[0] == 448000
    with pytest.raises(FishBoneError, match="WGS84"):
        read(TEXT, given=CRS(4326))
    with pytest.raises(FishBoneError, match="带号 39"):
        read(TEXT, given=CRS(4526))
    with pytest.raises(FishBoneError, match="几度分带=6、带号=39"):
        read(TEXT.replace("几度分带=3", "几度分带=6").replace(",39448", ",448"))


def test_a_crossed_outline_is_reported():
    crossed = read(TEXT.replace("J2,1,4418060", "J2,1,4417900"))[1]["invalid_geometry"]
    assert "第 13 行" in crossed and "自相交，在北坐标 44180" in crossed


@pytest.mark.parametrize(
    "ring",
    [[(0, 50), (40, 80), (100, 60), (90, 0), (10, 10)], [(10, 20), (20, 10), (10, 0), (0, 10)]],
    ids=["not the northernmost", "a tie goes north"],
)
def test_j1_is_nearest_the_north_west_corner(ring):
    for start in range(len(ring)):
        turned = ring[start:] + ring[:start]
        for stored in (turned, turned[::-1], [turned[0], *turned]):
            points = corners(np.array([shapely.Polygon(stored)]))
            assert list(zip(points.east, points.north, strict=True)) == ring
            assert points.number.tolist() == list(range(1, len(ring) + 1))
            assert points.edge[0] == shapely.LineString(ring[:2]).length


FRAME = {(x, y) for x in range(7) for y in range(7) if 0 in (x % 6, y % 6)}
CELLS = st.sets(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=1, max_size=30)


@settings(max_examples=25)
@given(st.lists(CELLS | CELLS.map(FRAME.union), min_size=1, max_size=3), st.sampled_from([(4527, 39), (2334, 20)]))
def test_holes_islands_and_parts_survive_a_round_trip(parcels, system):
    code, zone = system
    west, south = zone * 1e6 + 448000.125, 4418000.375
    shapes = [
        shapely.union_all([shapely.box(west + x, south + y, west + x + 1, south + y + 1) for x, y in cells])
        for cells in parcels
    ]
    features, warnings = read(written(shapes, code))
    assert shapely.equals(features.shapes, shapes).all() and features.crs.to_epsg() == code and not warnings
    assert features.table["文件面积"].tolist() == [len(cells) for cells in parcels]
