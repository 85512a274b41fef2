import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS as Crs

from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.chart import Request, chart_of
from fishbone.geo.features import Features
from fishbone.geo.fields import Domain, Field, field_for
from fishbone.geo.statistics import Statistic
from fishbone.geo.summary import COUNT
from fishbone.geo.units import find_unit
from tests.support import CRS, box

SUM, MEAN = Statistic("值", "sum"), Statistic("值", "mean")


def table(**columns):
    return Features.build("表", {field_for(name, pd.Series(values)): values for name, values in columns.items()})


def drawn(chart):
    return list(zip(chart.classes.names, chart.panels[0].values[0].tolist(), strict=True))


def test_named_classes_go_largest_first_and_empty_values_are_a_class():
    features = table(类=["甲", "乙", None, "乙"], 值=[1, 2, 9, 3])
    assert drawn(chart_of(features, Request("bar", ["类"], [SUM]))) == [("（空）", 9), ("乙", 5), ("甲", 1)]


def test_years_and_months_keep_their_order():
    features = table(年=[2020, 2018, 2019], 月=["10月", "2月", "1月"], 值=[9, 1, 5])
    assert chart_of(features, Request("bar", ["年"], [SUM])).classes.names == ["2018", "2019", "2020"]
    assert chart_of(features, Request("bar", ["年"], [SUM], sort="value")).classes.names == ["2020", "2019", "2018"]
    assert drawn(chart_of(features, Request("line", ["月"], [SUM]))) == [("1月", 5), ("2月", 1), ("10月", 9)]
    assert chart_of(features, Request("line", ["年"], [SUM])).classes.places.tolist() == [2018, 2019, 2020]


def test_codes_are_shown_by_their_meaning():
    field = Field("类", "LONG", domain=Domain("地类", ((1, "耕地"), (2, "林地"))))
    chart = chart_of(Features.build("表", {field: [1, 2, 2, 7]}), Request("bar", ["类"], [COUNT]))
    assert drawn(chart) == [("林地", 2), ("耕地", 1), ("7", 1)]


def test_the_folded_class_is_worked_out_from_its_rows_and_the_table_keeps_every_class():
    features = table(类=list("甲乙丙丙丙丁"), 值=[100, 50, 1, 1, 1, 9])
    chart = chart_of(features, Request("bar", ["类"], [MEAN], most=3))
    assert drawn(chart) == [("甲", 100), ("乙", 50), ("其余 2 类", 3)]  # 12 / 4, not the mean of 1 and 9
    assert len(chart.table) == 4


def test_a_second_field_makes_series():
    features = table(类=list("甲甲乙"), 年=[2015, 2018, 2018], 值=[1, 2, 4])
    chart = chart_of(features, Request("bar", ["类", "年"], [SUM]))
    assert (chart.classes.names, chart.series_names) == (["乙", "甲"], ["2015", "2018"])
    np.testing.assert_equal(chart.panels[0].values, [[np.nan, 1], [4, 2]])


def test_a_measure_is_in_the_unit_asked_and_apart_from_a_field_of_its_name():
    columns = {Field("area", "LONG"): [7, 7], Field("类", "TEXT"): ["甲", "甲"]}
    features = Features.build("地", columns, [box(0, 0, 100, 10), box(0, 10, 100, 20)], "polygon", Crs(CRS))
    statistics = [Statistic("@area", "sum"), Statistic("area", "sum")]
    chart = chart_of(features, Request("bar", ["类"], statistics, find_unit("亩", "area")))
    assert [(p.caption, p.values[0, 0]) for p in chart.panels] == [("面积（亩）", pytest.approx(3)), ("area", 14)]
    assert chart.measures == {"平面面积": "亩"}


def test_a_histogram_keeps_empty_intervals_and_says_what_it_leaves_out():
    with collect_warnings() as warnings:
        chart = chart_of(table(值=[0, 1, 9.5, 30, None, 40]), Request("histogram", ["值"], [COUNT], most=4))
    assert drawn(chart) == [("0～10", 3), ("10～20", 0), ("20～30", 0), ("30～40", 2)]
    assert [warning["code"] for warning in warnings] == ["nulls_left_out"]


@settings(max_examples=25)
@given(st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=40), st.sampled_from([1, 10, 1000]))
def test_a_histogram_counts_as_numpy_does(numbers, divisor):
    values = [number / divisor for number in numbers]
    chart = chart_of(table(值=values), Request("histogram", ["值"], [COUNT]))
    assert chart.panels[0].values[0].tolist() == np.histogram(values, chart.classes.places)[0].tolist()
    assert chart.panels[0].values.sum() == len(values)


def test_a_histogram_of_names_becomes_bars():
    with collect_warnings() as warnings:
        assert chart_of(table(类=["甲"]), Request("histogram", ["类"], [COUNT])).kind == "bar"
    assert [warning["code"] for warning in warnings] == ["chart_kind_changed"]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (Request("pie", ["类"], [MEAN]), "不能相加"),
        (Request("pie", ["类"], [SUM]), "负数"),
        (Request("pie", ["类", "值"], [COUNT]), "只能按一个"),
        (Request("bar", ["类"], [Statistic("类", "concat")]), "不是数字"),
        (Request("bar", ["类"], [Statistic("空", "sum")]), "全是空值"),
        (Request("line", ["空"], [COUNT]), "全是空值"),
        (Request("bar", ["@area"], [COUNT]), "直方图"),
        (Request("bar", ["类"], [SUM], find_unit("亩", "area")), "@area:sum"),
    ],
)
def test_what_would_mislead_is_refused(asked, cause):
    with pytest.raises(FishBoneError, match=cause):
        chart_of(table(类=["甲", "乙"], 值=[5, -1], 空=[np.nan, np.nan]), asked)
