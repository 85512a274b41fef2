import random
from fractions import Fraction

import pytest

from fishbone.survey.sheets import SCALES, Sheet, dms, parse_sheet
from fishbone.toolkit.graticule import ExactDegrees, SheetScale
from tests.geo.layers import refused

angle, scale_of = ExactDegrees("角度").parse, SheetScale("比例尺").parse


@pytest.mark.parametrize(
    ("scale", "corner", "inside"),
    [
        ("1:100万", "J50", "J50"),
        ("五十万分之一", "J50B001001", "J50B001001"),
        ("1：250,000", "J50C001001", "J50C001002"),
        ("10万", "J50D002002", "J50D001005"),
        ("一比五万", "J50E004003", "J50E001010"),
        ("1:2.5万", "J50F008005", "J50F002020"),
        ("1比1万", "J50G015010", "J50G003040"),
        (5000, "J50H030019", "J50H005080"),
        ("1/2000", "J50I090055", "J50I014238"),
        ("1:1千", "J50J01800109", "J50J00270475"),
        (500.0, "J50K03600217", "J50K00530950"),
    ],
)
def test_numbers_at_every_scale(scale, corner, inside):
    assert Sheet.at(angle("114°33′45″"), angle("39度22分30秒"), scale_of(scale)).number == corner
    assert Sheet.at(angle("东经116°28'25\""), angle("39 54 30"), scale_of(scale)).number == inside


@pytest.mark.parametrize(
    ("lon", "lat", "scale", "number"),
    [
        (120, 32, 10_000, "I51G096001"),
        (114.5625, 39.375, 10_000, "J50G015010"),
        ("114°37′30″", "39°25′", 10_000, "J50G014011"),
        ("114.56249999999999999999", "39.375", 10_000, "J50G015009"),
        ("116°28′16.875″", "39°54′28.75″", 500, "J50K00530950"),
    ],
)
def test_a_sheet_owns_its_south_and_west_edges(lon, lat, scale, number):
    assert Sheet.at(angle(lon), angle(lat), scale).number == number


def test_bounds_and_area():
    assert [*map(dms, parse_sheet("j50 g 015010").bounds)] == ["114°33′45″", "39°22′30″", "114°37′30″", "39°25′00″"]
    smallest = ["116°28′16.875″", "39°54′28.75″", "116°28′26.25″", "39°54′35″"]
    assert [*map(dms, parse_sheet("J50K00530950").bounds)] == smallest
    assert parse_sheet("J50G015010").area(6378137, 6356752.31414036) == 24905495.14


@pytest.mark.parametrize("scale", SCALES)
def test_round_trip(scale):
    chance = random.Random(scale)
    for _ in range(20):
        lon, lat = Fraction(chance.randrange(180 * 3600), 3600), Fraction(chance.randrange(60 * 3600), 3600)
        number = Sheet.at(lon, lat, scale).number
        west, south, east, north = parse_sheet(number).bounds
        assert west <= lon < east and south <= lat < north
        assert Sheet.at(angle(dms(west)), angle(dms(south)), scale).number == number


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("J50G097001", "行号 97"),
        ("J50G001000", "列号 0"),
        ("J50G01501", "5 位"),
        ("J50K053950", "8 位"),
        ("J50Z001001", "代码 Z"),
        ("Z50", "Z50 超出"),
        ("J05G015010", "J05 超出"),
        ("J-50-5-(65)", "1 到 64"),
        ("J-50-145", "1 到 144"),
        ("J-50-5-24", "「24」"),
        ("J-50-[3]", "1:20万"),
        ("4418.0-448.0", "矩形分幅"),
        ("J5OG015010", "J5OG015010」不合"),
    ],
)
def test_a_malformed_number_is_refused_with_its_fault(text, fault):
    with refused("bad_argument", fault):
        parse_sheet(text)


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("J-50-A", "J50B001001"),
        ("J-50-5", "J50D001005"),
        ("J-50-144", "J50D012012"),
        ("J-50-5-乙", "J50E001010"),
        ("J-50-5-B-4", "J50F002020"),
        ("J－50－5－（24）", "J50G003040"),
        ("J-50-5(24)-b", "J50H005080"),
        ("J-50-D-001-005", "J50D001005"),
        ("NJ50G015010", "J50G015010"),
        ("N50G015010", "N50G015010"),
    ],
)
def test_old_and_other_spellings(written, number):
    assert parse_sheet(written).number == number
