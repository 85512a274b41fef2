import numpy as np
import pytest
from shapely import box

from fishbone.errors import collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import DTYPES, Field
from fishbone.geo.statistics import FUNCTIONS, Statistic, aggregate, group_rows, parse_statistics
from tests.geo.layers import codes, column, layer, refused

VILLAGES = layer(
    [box(0, 0, 10, size) for size in (1, 2, 3, 4)] + [None],
    乡=["B", "A", "A", "A", None],
    人口=[7, 10, None, 30, None],
    户=[1, 3, 5, 1, 2],
    编号=["1", "10", " ９", "", None],
)


def summary(features, items, by=(), extra=0):
    groups, firsts = group_rows(features, by)
    statistics = parse_statistics(items, features.fields, features.name)
    return Features.build("", aggregate(features, groups, len(firsts) + extra, statistics))


@pytest.mark.parametrize(
    ("item", "name", "values"),
    [
        ("人口:sum", "SUM_人口", [40, 7, None, None]),
        ("人口:mean", "MEAN_人口", [20, 7, None, None]),
        ("户:median", "MEDIAN_户", [3, 1, 2, None]),
        ("户:std", "STD_户", [2, None, None, None]),
        ("户:variance", "VARIANCE_户", [4, None, None, None]),
        ("户:range", "RANGE_户", [4, 0, 0, None]),
        ("户:min", "MIN_户", [1, 1, 2, None]),
        ("人口:max", "MAX_人口", [30, 7, None, None]),
        ("户:first", "FIRST_户", [3, 1, 2, None]),
        ("人口:last", "LAST_人口", [30, 7, None, None]),
        ("人口:count", "COUNT_人口", [2, 1, 0, 0]),
        ("count", "COUNT", [3, 1, 1, 0]),
        ("乡:unique", "UNIQUE_乡", [1, 1, 0, 0]),
        ("人口:concat", "CONCAT_人口", ["10、30", "7", None, None]),
        ("人口:wmean(户)", "WMEAN_人口", [15, 7, None, None]),
        ("户:wmean(@area)", "WMEAN_户", [250 / 90, 1, None, None]),
        ("@area:sum", "SUM_area", [90, 10, None, None]),
        ("@length:max", "MAX_length", [28, 22, None, None]),
        ("编号:max", "MAX_编号", ["10", "1", None, None]),
    ],
)
def test_functions(item, name, values):
    assert column(summary(VILLAGES, [item], ["乡"], extra=1), name) == values


@pytest.mark.parametrize("item", ["人口:SUM", "人口：求和", " 人口 : 合计 ", "人口 SUM", "sum(人口)", "求和（人口）"])
def test_spellings(item):
    assert parse_statistics([item, "人口:sum"], VILLAGES.fields, "村") == [Statistic("人口", "sum")]


def test_what_must_be_read():
    stored, measured = parse_statistics(["人口:加权平均（户）", "人口:wmean(@面积)"], VILLAGES.fields, "村")
    assert (stored.field_names, stored.needs_shapes) == (["人口", "户"], False)
    assert (measured.field_names, measured.needs_shapes) == (["人口"], True)
    assert list(summary(VILLAGES, ["人口:wmean(户)", "人口:wmean(@area)"]).table) == ["WMEAN_人口", "WMEAN_人口_1"]


@pytest.mark.parametrize("item", ["人口", "人口:mode", "人口:wmean", "人口:sum(户)", "", "乡:sum"])
def test_refusals(item):
    with refused("bad_argument"):
        summary(VILLAGES, [item])


def test_numbers_stored_as_text_or_in_small_types():
    with collect_warnings() as warnings:
        assert column(summary(VILLAGES, ["编号:sum"]), "SUM_编号") == [20]
    assert codes(warnings) == ["text_as_number", "code_as_number", "nulls_skipped"]
    small = Features.build("", {Field("a", "SHORT"): [30000, 30000], Field("b", "FLOAT"): [0.1, 0.1]})
    assert summary(small, ["a:sum", "b:sum"]).table.to_numpy().tolist() == [[60000, 0.2]]


@pytest.mark.parametrize("kind", ["TEXT", "LONG", "DOUBLE", "FLOAT", "BOOLEAN", "DATE"])
@pytest.mark.parametrize("count", [0, 2])
def test_every_function_on_nothing(kind, count):
    nulls = Features.build("", {Field("a", kind): [None] * count})
    for function in ("min", "count", "concat", "first") if kind == "DATE" else FUNCTIONS:
        result = summary(nulls, ["a:wmean(a)" if function == "wmean" else f"a:{function}"], ["a"], extra=1)
        (field,) = result.fields
        assert result.table[field.name].dtype == DTYPES[field.type]
        assert set(column(result, field.name)) == {0 if function in ("count", "unique") else None}


def test_groups_are_sorted_with_null_last():
    groups, firsts = group_rows(layer([None] * 5, kind="none", a=[2, None, 1, 2, None], b=list("xyzxw")), ["A", "b"])
    assert np.array_equal(groups, [1, 3, 0, 1, 2])
    assert np.array_equal(firsts, [2, 0, 4, 1])
