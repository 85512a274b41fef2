from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishbone.errors import FishBoneError
from fishbone.survey.adjustment import adjusted, deducted, hundredths
from fishbone.survey.land_classes import NAMES, find_class
from fishbone.survey.numbering import Counter, Value, parse_pattern, reading_order


def adjust(areas, control):
    return adjusted(np.array(areas), np.zeros(len(areas), int), np.array([control])).tolist()


def test_the_units_left_go_to_the_largest_remainder_then_the_larger_then_the_earlier():
    assert adjust([500000, 300000, 200000], 1000007) == [500004, 300002, 200001]
    assert adjust([3333] * 3, 10000) == [3334, 3333, 3333]
    assert adjust([100, 300], 402) == [100, 302]


@given(st.lists(st.tuples(st.integers(1, 10**13), st.integers(0, 2)), max_size=20), st.integers(1, 10**14))
def test_each_group_adds_up_and_no_parcel_is_a_unit_from_its_share(parcels, control):
    areas, groups = np.array([*parcels, (7, 0), (8, 1), (9, 2)]).T
    result = adjusted(areas, groups, control + np.arange(3))
    for group in range(3):
        before, after = areas[groups == group].tolist(), result[groups == group].tolist()
        assert sum(after) == control + group
        assert all(abs(b - Fraction(a * sum(after), sum(before))) < 1 for a, b in zip(before, after, strict=True))


def test_halves_are_rounded_up():
    assert hundredths(np.array([1.005, 2.675, np.nan])).tolist() == [101, 268, 0]
    assert deducted(np.array([123456, 1000]), np.array([0.0832, 0.0145])).tolist() == [10272, 15]


def test_every_class_is_in_its_group_and_category():
    categories = {
        "农用地": "0101 0102 0103 0201 0202 0203 0204 0301 0302 0303 0304 0305 0306 0307 0401 0402 0403 0404 "
        "1006 1103 1104 1107 1202 1203",
        "建设用地": "05H1 0508 0601 0602 0603 0701 0702 08H1 08H2 0809 0810 09 1001 1002 1003 1004 1005 1007 1008 "
        "1009 1109 1201",
        "未利用地": "1101 1102 1105 1106 1108 1110 1204 1205 1206 1207",
    }
    wetlands = {"0303", "0304", "0306", "0402", "0603", "1105", "1106", "1108"}
    expected = {code: category for category, codes in categories.items() for code in codes.split()}
    suffixed = "0201K 0202K 0203K 0204K 0301K 0302K 0307K 0403K 1104K 08H2A 0810A 1104A 1107A"
    assert set(NAMES) == {*expected, *suffixed.split()}
    for code, name in NAMES.items():
        found = find_class(code)
        assert found == find_class(name) == find_class(f"{code.lower()} {name}")
        assert (found.code, found.category) == (code[:4], expected[code[:4]])
        assert found.group_code == ("00" if code in wetlands else code[:2])


def test_what_is_not_known_is_not_guessed():
    assert [find_class(text) for text in ("011", "101", "0101K", "0199", "0101旱地", "")] == [None] * 6
    assert (find_class("耕地").category, find_class("交通运输用地").category) == ("农用地", "")
    assert (find_class("0404", "未利用地").category, find_class("草地", "未利用地").category) == ("未利用地", "")


@pytest.mark.parametrize(("tolerance", "expected"), [(5, "QRPS"), (0, "PQRS")])
def test_rows_run_from_left_to_right(tolerance, expected):
    left, top = np.array([(200, 100.4), (0, 100), (100, 99.8), (0, 50)]).T
    assert reading_order(left, top, np.zeros(4, int), tolerance).tolist() == [expected.index(one) for one in "PQRS"]


def spelled(pattern, group):
    parts = parse_pattern(pattern, ["NAME", "年"], ["NAME", "区"], {group, "六合区"} if group else set())
    values = {Value(): group, Value("NAME"): group, Value("年"): "2024"}
    return "".join("7".zfill(part.width) if isinstance(part, Counter) else values.get(part, part) for part in parts)


@pytest.mark.parametrize(
    "pattern",
    "玄武区-001 六合区-026 {区}-{n:03} {NAME}-{:03d} {by}-{n:03d} {name}-{序号:3} {}-{:03d} {分组}-001 !NAME!-### "  # noqa: SIM905
    "[区名]-[001] 区名-001 XX区-XXX 某某区-NNN NAME-%03d {区}-{000} 区-3位序号 {group}-{n:0>3} {区}-{03d}".split(),
)
def test_one_pattern_as_people_spell_it(pattern):
    assert spelled(pattern, "玄武区") == "玄武区-007"


@pytest.mark.parametrize(
    ("pattern", "group", "expected"),
    [
        ("DK001", "", "DK007"),
        ("DK", "", "DK7"),
        ("2021-", "", "2021-7"),
        ("DK2024001", "", "DK2024007"),
        ("第1号", "", "第7号"),
        ("0001", "1", "0007"),
        ("DK001", "D", "DK007"),
        ("3201020001", "320102", "3201020007"),
        ("{年}-{区}-01", "甲", "2024-甲-07"),
    ],
)
def test_other_patterns(pattern, group, expected):
    assert spelled(pattern, group) == expected


@pytest.mark.parametrize("pattern", ["{区}-001", "{n}-{n}", "DK{001", "{n.__class__}"])
def test_a_pattern_that_cannot_be_followed_is_refused(pattern):
    with pytest.raises(FishBoneError, match="编号格式"):
        spelled(pattern, "")
