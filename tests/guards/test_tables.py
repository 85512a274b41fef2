"""Silent errors in tables. Each trap has an answer known by arithmetic, and a twin that raises no warning."""

import numpy as np
import pytest
from pytest import approx
from shapely import Point, box

from fishbone.geo.matching import join_table
from fishbone.geo.merge import merge
from fishbone.geo.overlay import intersect
from fishbone.geo.statistics import Statistic, aggregate, parse_statistics
from fishbone.geo.summary import summarize
from fishbone.geo.within import summarize_within
from tests import support
from tests.geo.layers import column, layer, refused
from tests.guards.traps import trap_and_twin, warned

TOTAL = [Statistic("n", "sum")]


def table(**columns):
    return layer([None] * len(next(iter(columns.values()))), kind="none", **columns)


def figure(features, statistic):
    statistics = parse_statistics([statistic], features.fields, features.name)
    (values,) = aggregate(features, np.zeros(len(features), int), 1, statistics).values()
    return values[0]


def joined(features, rows, statistics=()):
    made, *_ = join_table(features, "k", rows, "k", [] if statistics else ["n"], statistics)
    return column(made, made.fields[-1].name)


@pytest.mark.parametrize(
    ("name", "values", "warnings"),
    [
        ("DLBM", [101, 102], ["code_as_number"]),
        ("n", ["0101", "0102"], ["text_as_number", "code_as_number"]),
        ("n", [101, 102], []),
    ],
)
def test_codes_are_not_quantities(name, values, warnings):
    with warned(*warnings):
        assert figure(table(**{name: values}), f"{name}:sum") == 203


@trap_and_twin
def test_codes_keep_their_zeros_in_a_merge(is_trap):
    with warned("field_types_differ", when=is_trap):
        assert column(merge([table(k=[301 if is_trap else "301"]), table(k=["0101"])])[0], "k") == ["301", "0101"]


def test_long_codes_that_lost_their_last_digits_are_not_joined():
    exact = ["320102199001011234", "320102199001011235"]
    with refused("bad_argument", "末几位"):
        joined(table(k=list(map(float, exact))), table(k=exact, n=[1, 2]))
    with warned():
        assert joined(table(k=exact[::-1]), table(k=exact, n=[1, 2])) == [2, 1]


@trap_and_twin
def test_keys_that_miss(is_trap):
    ledger = table(k=["Ａ２ ", "101" if is_trap else "0101"], n=[2, 1])
    with warned("unmatched", when=is_trap, saying="只差前导零"):
        assert joined(table(k=["0101", "A2"]), ledger) == [None if is_trap else 1, 2]


@trap_and_twin
def test_rows_of_a_ledger_that_match_nothing(is_trap):
    with warned("unused_rows", when=is_trap):
        assert joined(table(k=["a"]), table(k=["a", "b" if is_trap else "a"], n=[1, 2]), TOTAL) == [1 if is_trap else 3]


def test_keys_that_would_multiply_rows_or_totals():
    once, twice = table(k=["a"], n=[5]), table(k=["a", "a"], n=[1, 2])
    with refused("ambiguous"):
        joined(once, twice)
    with warned("counted_twice"):
        assert joined(twice, once, TOTAL) == [5, 5]
    with warned():
        assert (joined(once, twice, TOTAL), joined(twice, once)) == ([3], [5, 5])


@pytest.mark.parametrize(
    ("middle", "mean", "warnings"),
    [(None, 30, ["nulls_skipped"]), (-9999, (60 - 9999) / 3, ["placeholder_counted"]), (0, 20, [])],
)
def test_null_is_not_zero(middle, mean, warnings):
    with warned(*warnings):
        assert figure(table(n=[20.0, middle, 40.0]), "n:mean") == approx(mean)


def test_a_zone_with_only_unknown_values_is_not_one_with_nothing():
    zones, wells = layer([box(x, 0, x + 2, 2) for x in (0, 2, 4)]), layer([Point(1, 1), Point(3, 1)], n=[4, None])
    with warned("nulls_skipped"):
        assert column(summarize_within(zones, wells, TOTAL).table, "SUM_n") == [4, None, 0]


def test_ratios_need_weights():
    parcels = layer([box(0, 0, 10, 10), box(10, 0, 100, 10)], 容积率=[5.0, 1.0])
    with warned("unweighted_ratio"):
        assert figure(parcels, "容积率:mean") == 3
    with warned():
        assert figure(parcels, "容积率:wmean(@area)") == approx(1.4)
        found = summarize_within(layer([box(0, 0, 40, 10)]), parcels, [Statistic("容积率", "mean")])
    assert column(found.table, "MEAN_容积率") == approx([(500 + 300) / 400])


@trap_and_twin
def test_totals_and_areas_copied_onto_pieces(is_trap):
    estate, edge = layer([box(0, 0, 40, 10)], name="小区", 人口=[80], TBMJ=[400.0]), 10 if is_trap else 40
    zones = layer([box(0, 0, edge, 10), box(edge, 0, 90, 10)], n=[1, 2])
    with warned("stale_measure", "copied_total", when=is_trap):
        pieces = intersect([estate, zones])
    with warned("copied_total", when=is_trap):
        assert figure(pieces, "人口:sum") == (160 if is_trap else 80)
    with warned():
        assert figure(pieces, "n:sum") == (3 if is_trap else 1)
        shared = summarize_within(zones, estate, [Statistic("人口", "sum")])
    assert column(shared.table, "SUM_人口") == [2 * edge, 80 - 2 * edge]


def test_a_later_summary_finds_the_copies_in_the_saved_pieces(session, tmp_path):
    shapes = [support.point(0, 0)] * 3
    support.write(tmp_path, "块.shp", shapes, FID_a=[1, 1, 2], m=[80, 80, 5], FID_b=[1, 2, 3], n=[7, 7, 7])
    for name, total, warnings in (("m", 165, ["copied_total"]), ("n", 21, [])):
        result = support.done(session, "summarize", layer="块", statistics=f"{name}:sum")
        assert (result.data["totals"][f"SUM_{name}"], support.codes(result)) == (total, warnings)


@pytest.mark.parametrize("ordered", [["2", "9", "10"], ["0101", "1001", "201"], ["A10", "A2", "B"]])
def test_numbers_kept_as_text_sort_as_numbers_and_codes_as_codes(ordered):
    with warned():
        made = summarize(table(k=[None, *ordered[::-1]]), ["k"], [Statistic("k", "max")], [], "auto")
    assert (column(made.table, "k"), made.total["MAX_k"]) == ([*ordered, None], ordered[-1])


def test_rows_sort_by_the_numbers_in_their_text(session, tmp_path):
    support.write(tmp_path, "面.shp", [support.box(0, 0, size, 1) for size in (1, 2, 3)], k=["10", "2", "9"])
    assert [row["k"] for row in support.done(session, "query_features", layer="面", sort="k").rows] == ["2", "9", "10"]
    result = support.done(session, "field_statistics", layer="面", field="@area")
    assert (result.data["sum"], support.codes(result)) == (6, ["overlap_counted_twice"])
