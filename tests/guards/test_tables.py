"""Silent errors in tables. Each trap has an answer known by arithmetic, and a twin that raises no warning."""

import pytest
from pytest import approx

from tests.support import box, codes, done, point, read, refused, write

trap_and_twin = pytest.mark.parametrize("is_trap", [True, False], ids=["trap", "twin"])


@pytest.fixture
def put(tmp_path):
    """A layer of points, unless shapes are given."""

    def make(name, shapes=None, **columns):
        shapes = shapes or [point(x, 0) for x in range(len(next(iter(columns.values()))))]
        return write(tmp_path, f"{name}.gpkg/{name}", shapes, **columns)

    return make


@pytest.fixture
def total(session):
    def summed(layer, statistic):
        result = done(session, "summarize", layer=layer, statistics=statistic)
        return list(result.data["totals"].values())[1], codes(result)

    return summed


@pytest.fixture
def joined(session, tmp_path):
    def join(layer, table, name, **args):
        result = done(session, "join_table", layer=layer, table=table, field="k", **args, output="出.gpkg/连")
        return list(read(tmp_path, "出.gpkg/连")[name].fillna(-1)), codes(result)

    return join


def test_codes_are_not_quantities(put, total):
    layer = put("地", DLBM=[101, 102], n=[101, 102])
    assert (total(layer, "DLBM:sum"), total(layer, "n:sum")) == ((203, ["code_as_number"]), (203, []))


@trap_and_twin
def test_codes_keep_their_zeros_in_a_merge(session, tmp_path, put, is_trap):
    result = done(session, "merge", layers=[put("甲", k=[301 if is_trap else "301"]), put("乙", k=["0101"])])
    assert list(read(tmp_path, result.outputs[0]["path"])["k"]) == ["301", "0101"]
    assert codes(result) == ["field_types_differ"] * is_trap


def test_long_codes_that_lost_their_last_digits_are_not_joined(session, tmp_path, put, joined):
    exact = ["320102199001011234", "320102199001011235"]
    table = put("表", k=exact, n=[1, 2])
    refused(
        session,
        tmp_path,
        "bad_argument",
        "join_table",
        layer=put("坏", k=list(map(float, exact))),
        table=table,
        field="k",
    )
    assert joined(put("好", k=exact[::-1]), table, "n") == ([2, 1], [])


@trap_and_twin
def test_keys_that_miss(session, put, joined, is_trap):
    layer, table = put("地", k=["0101", "A2"]), put("表", k=["Ａ２ ", "101" if is_trap else "0101"], n=[2, 1])
    assert joined(layer, table, "n") == (([-1, 2], ["unmatched"]) if is_trap else ([1, 2], []))
    warnings = done(session, "join_table", layer=layer, table=table, field="k").warnings
    assert ["前导零" in warning.message for warning in warnings] == [True] * is_trap


@trap_and_twin
def test_rows_of_a_ledger_that_match_nothing(put, joined, is_trap):
    table = put("表", k=["a", "b" if is_trap else "a"], n=[1, 2])
    assert joined(put("地", k=["a"]), table, "SUM_n", statistics="n:sum") == (
        ([1], ["unused_rows"]) if is_trap else ([3], [])
    )


def test_keys_that_would_multiply_rows_or_totals(session, tmp_path, put, joined):
    once, twice = put("一", k=["a"], n=[5]), put("二", k=["a", "a"], n=[1, 2])
    refused(session, tmp_path, "ambiguous", "join_table", layer=once, table=twice, field="k")
    assert joined(once, twice, "SUM_n", statistics="n:sum") == ([3], [])
    assert joined(twice, once, "SUM_n", statistics="n:sum") == ([5, 5], ["counted_twice"])


@pytest.mark.parametrize(
    ("middle", "mean", "warnings"),
    [(None, 30, ["nulls_skipped"]), (-9999, (60 - 9999) / 3, ["placeholder_counted"]), (0, 20, [])],
)
def test_null_is_not_zero(put, total, middle, mean, warnings):
    assert total(put("地", n=[20.0, middle, 40.0]), "n:mean") == (approx(mean), warnings)


def test_a_zone_with_only_unknown_values_is_not_one_with_nothing(session, put):
    zones = put("区", [box(x - 0.5, -1, x + 0.5, 1) for x in range(3)])
    result = done(session, "summarize_within", layer=zones, overlay=put("井", n=[4, None]), statistics="n:sum")
    assert ([row["SUM_n"] for row in result.rows], codes(result)) == ([4, None, 0], ["nulls_skipped"])


def test_ratios_need_weights(session, put, total):
    layer = put("地", [box(0, 0, 10, 10), box(10, 0, 100, 10)], 容积率=[5.0, 1.0])
    assert total(layer, "容积率:mean") == (3, ["unweighted_ratio"])
    assert total(layer, "容积率:wmean(@area)") == (approx(1.4), [])
    zone = put("区", [box(0, 0, 40, 10)])
    result = done(session, "summarize_within", layer=zone, overlay=layer, statistics="容积率:mean")
    assert (result.rows[0]["MEAN_容积率"], codes(result)) == (approx((500 + 300) / 400), [])


@trap_and_twin
def test_totals_and_areas_copied_onto_pieces(session, put, total, is_trap):
    estate = put("小区", [box(0, 0, 40, 10)], 人口=[80], TBMJ=[400.0])
    edge = 10 if is_trap else 40
    zones = put("区", [box(0, 0, edge, 10), box(edge, 0, 90, 10)], n=[1, 2])
    cut = done(session, "intersect", layers=[estate, zones], output="块")
    assert codes(cut) == ["stale_measure", "copied_total"] * is_trap
    assert total("块", "人口:sum") == ((160, ["copied_total"]) if is_trap else (80, []))
    assert total("块", "n:sum") == (3 if is_trap else 1, [])
    shared = done(session, "summarize_within", layer=zones, overlay=estate, statistics="人口:sum")
    assert ([row["SUM_人口"] for row in shared.rows], codes(shared)) == ([2 * edge, 80 - 2 * edge], [])


@pytest.mark.parametrize("ordered", [["2", "9", "10"], ["0101", "1001", "201"], ["10号", "2号", "9号"]])
def test_numbers_kept_as_text_sort_as_numbers_and_codes_as_codes(session, put, ordered):
    layer = put("地", k=[*ordered[::-1], None])
    result = done(session, "summarize", layer=layer, by="k", statistics="k:max")
    assert ([row["k"] for row in result.rows], result.data["totals"]["MAX_k"]) == ([*ordered, None], ordered[-1])
    assert codes(result) == []
