import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.filing.dat import parse
from fishbone.geo.filing.dat_repair import repair

GOOD = "1,,448000.123,4418000.456,45.678"
CODED = "1,FW,448000.123,4418000.456,45.678"


def mend(*lines, layout="A", current="", swap=False):
    with collect_warnings() as warnings:
        texts, repairs = repair("点.dat", parse(lines, current), layout, swap)
    return texts, [one.line for one in repairs], {one["code"]: one["message"] for one in warnings}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (GOOD, GOOD),
        ("1,448000.123,4418000.456,45.678,", GOOD),
        ("1,448000.123,4418000.456,45.678,FW", CODED),
        ("1,448000.123,4418000.456,45.678", GOOD),
        ("1，，448000.123，4418000.456，45.678", GOOD),
        ("1\t\t448000.123\t4418000.456\t45.678", GOOD),
        ("1\tFW\t448000.123\t4418000.456\t45.678", CODED),
        ("1,,448000.123\t4418000.456\t45.678", GOOD),
        (CODED.replace("FW", "F\tW"), CODED.replace("FW", "F\tW")),
        (GOOD + ",,,", GOOD),
        ("房角（1）,448000.100,4418000.400,0.000,", "房角（1）,,448000.100,4418000.400,0.000"),
        ("1,448000,4418000,45,101", "1,101,448000,4418000,45"),
        ("1,131100,448000.1,4418000.4", "1,131100,448000.1,4418000.4,"),
        ("1,500.1,600.2,45.6", "1,,500.1,600.2,45.6"),
    ],
)
def test_each_layout_becomes_cass(line, expected):
    assert mend(line) == ([expected], [] if line == expected else [1], {})


def test_the_code_can_be_moved_to_the_end_but_never_lost():
    assert mend(GOOD, CODED, layout="B")[0] == [
        "1,448000.123,4418000.456,45.678,",
        "1,448000.123,4418000.456,45.678,FW",
    ]
    assert mend(GOOD, layout="C")[0] == ["1,448000.123,4418000.456,45.678"]
    with pytest.raises(FishBoneError, match="第 2 行"):
        mend(GOOD, CODED, layout="C")


def test_unreadable_lines_are_kept_and_listed():
    fused = "1448000.123,4418000.456,45.678,"
    texts, repaired, warnings = mend(GOOD, " ", fused, "2,,448000.1,北,1")
    assert (texts, repaired) == ([GOOD, fused, "2,,448000.1,北,1"], [2])
    assert "第 3 行" in warnings["unreadable_rows"] and "第 4 行" in warnings["unreadable_rows"]


def test_a_total_is_no_point():
    assert parse(["合计,,896000.2,8836000.9,91.3"])[0].point is None


def test_five_small_numbers_are_asked_about_unless_the_file_shows_its_layout():
    with pytest.raises(FishBoneError, match="第 2 行（7,101,200,300,45）") as caught:
        mend(GOOD, "7,101,200,300,45")
    assert caught.value.code == "ambiguous"
    assert mend("7,101,200,300,45", current="A")[0] == ["7,101,200,300,45"]
    assert mend("7,101,200,300,45", current="B")[0] == ["7,45,101,200,300"]
    assert mend("6,100,210,299,FW", "7,101,200,300,45")[0] == ["6,FW,100,210,299", "7,45,101,200,300"]


def test_axes_are_swapped_only_on_request():
    swapped = "1,,4418000.456,448000.123,45.678"
    texts, _, warnings = mend(GOOD, swapped)
    assert texts == [GOOD, swapped] and "第 2 行" in warnings["axes_swapped"]
    assert mend(GOOD, swapped, swap=True) == ([GOOD, GOOD], [2], {})


def test_a_point_outside_china_is_named():
    assert "第 3 行" in mend(GOOD, GOOD, "3,,448000.123,9418000.456,45")[2]["stray_points"]


def digits(low, high):
    return st.decimals(low, high, places=3).map(str)


POINTS = st.tuples(
    st.text("01Jk房-", min_size=1, max_size=4),
    st.sampled_from(["", "FW", "7", "131100", "电杆"]),
    digits(300_000, 700_000) | digits(39_300_000, 39_700_000),
    digits(2_000_000, 5_900_000),
    digits(-150, 8800),
)


@given(st.lists(st.tuples(POINTS, st.booleans(), st.sampled_from(",，\t")), min_size=1, max_size=6))
def test_any_mixture_is_mended_once_and_survives_a_round_trip(rows):
    good = [",".join(point) for point, _, _ in rows]
    spoiled = [mark.join((p[0], *p[2:], p[1]) if is_moved else p) for p, is_moved, mark in rows]
    assert mend(*spoiled)[:2] == (good, [n for n, line in enumerate(spoiled, 1) if line != good[n - 1]])
    assert mend(*good)[:2] == (good, [])
    assert mend(*mend(*good, layout="B")[0])[0] == good
