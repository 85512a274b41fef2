"""Rows that are picked by what other rows hold. The sentences are model-labelled, and pandas gives the answers."""

import geopandas
import pyogrio
import pytest
import shapely

from fishbone import Session
from fishbone.agent.suggesting import suggest
from tests import support
from tests.agent.test_guided import frame, ran


def last_count(events):
    assert events[-1]["ok"]
    return [event for event in events if event["type"] == "tool_end"][-1]["result"]["data"]["count"]


@pytest.mark.parametrize("number", ["DK002", "DK020", "DK111"])
def test_no_parcel_is_larger_or_smaller_than_itself(talk, town, number):
    areas = frame(town, "地块").set_index("地块编号").area

    assert last_count(talk(f"比{number}大的地块有多少")) == (areas > areas[number]).sum()
    assert last_count(talk(f"面积小于{number}的地块有几块")) == (areas < areas[number]).sum()


def test_a_mean_is_of_the_rows_that_the_sentence_is_about(talk, town):
    parcels = frame(town, "地块")
    woods = parcels[parcels["地类"] == "林地"].area

    assert last_count(talk("面积大于平均值的林地有几块")) == (woods > woods.mean()).sum()
    assert last_count(talk("面积大于全区平均值的林地有几块")) == (woods > parcels.area.mean()).sum()


def test_a_new_value_does_not_narrow_the_mean(talk, town):
    areas = frame(town, "地块").area
    events = talk("把面积小于平均值的地块的地类改成园地")

    assert [tool for tool, _ in ran(events)] == ["field_statistics", "calculate_field"]
    assert last_count(events) == (areas < areas.mean()).sum()


def test_the_rows_of_the_last_question_are_those_compared_and_ranked(talk, town):
    parcels = frame(town, "地块").set_index("地块编号")
    woods = parcels[parcels["地类"] == "林地"].area

    assert last_count(talk("林地有几块 | 其中面积大于平均值的有几块")) == (woods > woods.mean()).sum()
    assert talk("林地有几块 | 把其中最大的删掉")[-1]["ok"]
    assert {*parcels.index} - {*frame(town, "地块")["地块编号"]} == {woods.idxmax()}


def test_a_new_selection_is_ranked_among_all_rows(talk, town):
    widest = frame(town, "道路").set_index("名称")["宽度"].idxmax()
    assert talk("选中青年路 | 选中最宽的路")[-1]["ok"]

    assert [row["名称"] for row in Session(town).run("get_selected_features", layer="道路").rows] == [widest]


def test_row_ids_are_not_carried_to_another_layer(talk):
    assert all("where" not in args for _, args in ran(talk("把最宽的路导出成甲.shp | 小区也导一个")))


def test_a_rank_edits_its_row_alone(talk, town):
    widths = frame(town, "道路")["宽度"]
    assert talk("把最宽的路宽度改成50")[-1]["ok"]

    assert list(frame(town, "道路")["宽度"]) == list(widths.where(widths < widths.max(), 50))


WELLS = {"名称": ["甲子井", "乙丑井", "丙寅井", "丁卯井", "戊辰井"], "井深": [90, 90, 60, None, None]}


@pytest.fixture
def wells(town):
    table = geopandas.GeoDataFrame(WELLS, geometry=shapely.points(range(5), 0), crs=4547)
    table["流水"] = [411600000000000000 + number for number in range(5)]
    table.to_file(town / "机井.gpkg")


def test_a_long_number_is_compared_to_its_last_digit(talk, wells):
    assert last_count(talk("流水比丙寅井大的机井有几个")) == 2


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("删掉井深第二大的机井", "并列"),
        ("删掉井深第五大的机井", "有空值"),
        ("删掉井深第九大的机井", "没有「"),
        ("删掉井深比丁卯井大的机井", "有值的记录"),
    ],
)
def test_ties_and_empty_cells_settle_no_rows(talk, wells, sentence, words):
    events = talk(sentence)

    assert [tool for tool, _ in ran(events)] == ["query_features"] and words in events[-1]["text"]


def test_a_spreadsheet_is_ranked_without_ids(talk, town):
    (town / "台账.csv").write_text("点名,噪声\n甲点,50.1\n乙点,70.3\n丙点,60.7\n", encoding="utf-8")

    assert "65.50" in talk("台账里噪声最高的两个的平均噪声是多少")[-1]["text"]


def test_rows_of_the_same_class_as_one(talk, town):
    roads = frame(town, "道路").set_index("名称")["等级"]

    assert last_count(talk("和青年路同一等级的道路有几条")) == (roads == roads["青年路"]).sum()


def test_a_follow_up_compares_with_the_other_row(talk, town):
    people = frame(town, "小区").set_index("名称")["人口"]

    assert last_count(talk("人口比翠湖小区多的小区有几个 | 海棠苑呢")) == (people > people["海棠苑"]).sum()


def test_the_first_rows_of_a_class_are_exported(talk, town):
    parcels = frame(town, "地块").set_index("地块编号")
    assert talk("最小的三块园地导出成小园.shp")[-1]["ok"]

    smallest = parcels[parcels["地类"] == "园地"].area.nsmallest(3).index
    assert {*pyogrio.read_dataframe(town / "小园.shp")["地块编号"]} == {*smallest}


def test_a_rank_deletes_its_row_and_not_its_field(talk, town):
    roads = frame(town, "道路")
    assert talk("删掉最宽的路")[-1]["ok"]

    assert list(frame(town, "道路")["宽度"]) == list(roads["宽度"].drop(roads["宽度"].idxmax()))


def test_the_second_largest_is_one_row(talk, town):
    pupils = frame(town, "学校").set_index("名称")["学生数"].nlargest(2)
    assert talk("学生数第二多的学校是哪个 | 把它导出成次席.shp")[-1]["ok"]

    assert list(pyogrio.read_dataframe(town / "次席.shp")["名称"]) == [pupils.index[1]]


def test_a_ranking_that_names_its_columns_keeps_its_rows(talk, town):
    assert talk("人口最多的三个小区的名称和户数 | 把它们导出成前三.shp")[-1]["ok"]

    assert list(pyogrio.read_dataframe(town / "前三.shp")["人口"]) == list(frame(town, "小区")["人口"].nlargest(3))


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("删掉最窄的路", "并列"),
        ("把第三宽的路删掉", "并列"),
        ("删除比林地小的地块", "一条有值的记录"),
        ("林地里，把最大的那块删掉", "最大"),
    ],
)
def test_a_lookup_that_leaves_doubt_changes_nothing(talk, town, sentence, words):
    before = support.files(town)
    events = talk(sentence)

    assert not events[-1]["ok"] and words in events[-1]["text"] and support.files(town) == before
    assert {tool for tool, _ in ran(events)} <= {"query_features"}


def test_a_list_cut_between_equal_rows_says_so(town):
    widths = frame(town, "道路")["宽度"]
    narrowest, widest = (
        Session(town).run("query_features", layer="道路", sort=[order], limit=1).warnings
        for order in ("宽度:asc", "宽度:desc")
    )

    assert f"还有 {(widths == widths.min()).sum() - 1} 条" in narrowest[0]["message"] and not widest


def test_a_suggestion_cannot_look_up_and_says_so(town):
    sentence = "比DK020大的地块有多少"

    assert all("比DK020大" in one.unused for _, one in suggest(sentence, Session(town).overview(sentence)))
