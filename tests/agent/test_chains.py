"""Guided tasks of several calls, and answers held against their questions. Expected values come from shapely."""

import pytest
import shapely

from tests import support
from tests.agent.test_guided import frame, ran
from tests.agent.test_loop import of
from tests.scripted_model import copy_draft, decision


@pytest.fixture
def ask(say):
    return lambda sentence: say(sentence, *[copy_draft] * 3)


def named(text, names):
    return {name for name in names if name in text}


@pytest.mark.parametrize(("word", "pick"), [("近", "idxmin"), ("远", "idxmax")])
def test_the_nearest_or_farthest_is_named(ask, town, word, pick):
    schools, river = frame(town, "学校").set_index("名称"), frame(town, "河流").union_all()
    last = ask(f"哪所学校离河流最{word}")[-1]

    assert last["ok"] and named(last["text"], schools.index) == {getattr(schools.distance(river), pick)()}


@pytest.mark.parametrize("sentence", ["河流500米以外的学校有哪些", "哪些学校不在河流500米范围内"])
def test_the_rows_that_fail_a_spatial_test_are_named(ask, town, sentence):
    schools, river = frame(town, "学校").set_index("名称"), frame(town, "河流").union_all()
    far = set(schools.index[schools.distance(river) > 500])
    last = ask(sentence)[-1]

    assert last["ok"] and named(last["text"], schools.index) == far and 0 < len(far) < len(schools)


def test_a_selection_is_turned_round(ask, town):
    outside = frame(town, "学校").disjoint(frame(town, "洪涝范围").union_all()).sum()
    events = ask("选中不在洪涝范围里的学校")

    assert events[-1]["ok"] and of(events, "tool_end")[-1]["result"]["data"]["count"] == outside


def test_the_group_with_the_largest_total_is_named(ask, town):
    parcels = frame(town, "地块")
    largest = parcels.area.groupby(parcels["地类"]).sum().idxmax()
    last = ask("地块里哪种地类的面积最大")[-1]

    assert last["ok"] and named(last["text"].partition("最大的是")[2], parcels["地类"]) == {largest}


def test_a_condition_is_not_taken_as_met_by_the_name_of_the_result(ask, town):
    parcels, flood = frame(town, "地块"), frame(town, "洪涝范围").union_all()
    assert ask("洪涝范围里的耕地导出来，存成受淹耕地")[-1]["ok"]

    expected = parcels[parcels["地类"] == "耕地"].intersection(flood).area.sum()
    assert frame(town, "受淹耕地").area.sum() == pytest.approx(expected, rel=1e-6)


def test_a_question_of_size_is_not_answered_by_a_count(say):
    last = say("地块有多大", decision("summarize", layer="地块", statistics=["count"]))[-1]

    assert not last["ok"] and "「多大」" in last["text"]


@pytest.mark.parametrize("sentence", ["除了河流都隐藏", "把学校的经度算到字段里"])
def test_what_would_come_out_otherwise_is_not_run(ask, town, sentence):
    before = support.files(town)
    events = ask(sentence)

    assert not ran(events) and not events[-1]["ok"] and support.files(town) == before


def test_a_question_undoes_nothing(say, town):
    say("删除人口小于2000的小区", copy_draft)

    assert not ran(say("删错了怎么办", copy_draft, copy_draft))


def test_a_follow_up_repeats_every_call_of_the_request(ask, town):
    estates, districts = frame(town, "小区"), frame(town, "分区").set_index("名称")
    ask("城北区有几个小区")
    rows = of(ask("城东区呢"), "tool_end")[-1]["result"]["rows"]

    inside = estates.intersection(districts.geometry["城东区"]).area > 1
    assert [(row["名称"], row["Polygon_Count"]) for row in rows] == [("城东区", inside.sum())]


def test_a_table_of_coordinates_becomes_points_for_a_tool_that_needs_them(ask, town):
    (town / "水井.csv").write_text("井号,经度,纬度\nA,114.28,33.95\nB,114.29,33.96\n", encoding="utf-8")
    events = ask("给水井做100米缓冲区")

    assert events[-1]["ok"] and [tool for tool, _ in ran(events)] == ["table_to_points", "buffer"]
    assert of(events, "tool_end")[-1]["result"]["outputs"][0]["count"] == 2


@pytest.fixture
def two_years(town):
    """Squares of one hectare, with classes in English."""
    for year, classes in ((2015, ["farmland", "farmland", "water"]), (2018, ["farmland", "water", "water"])):
        squares = [shapely.box(500_000 + 200 * at, 3_760_000, 500_100 + 200 * at, 3_760_100) for at in range(3)]
        support.write(town, f"{year}.shp", squares, DLMC=classes)


def test_a_follow_up_about_another_year_keeps_the_condition(ask, two_years):
    counts = [of(ask(text), "tool_end")[-1]["result"]["data"]["count"] for text in ("15年的水域有几块", "2018年呢")]

    assert counts == [1, 2]


def test_a_value_that_two_alike_layers_hold_picks_neither(ask, two_years):
    events = ask("水域有几块")

    assert not ran(events) and "图层" in events[-1]["text"]


def test_the_rows_that_fail_a_spatial_test_are_counted(ask, town):
    outside = frame(town, "学校").disjoint(frame(town, "洪涝范围").union_all()).sum()
    events = ask("不在洪涝范围内的学校有几所")

    assert events[-1]["ok"] and of(events, "tool_end")[-1]["result"]["data"]["count"] == outside


def test_a_class_is_counted_in_a_district_though_neither_layer_is_named(ask, town):
    schools, district = frame(town, "学校"), frame(town, "分区").set_index("名称").geometry["城北区"]
    events = ask("城北区有多少所小学")

    [row] = of(events, "tool_end")[-1]["result"]["rows"]
    assert events[-1]["ok"] and row["Point_Count"] == (schools.within(district) & (schools["类型"] == "小学")).sum()
