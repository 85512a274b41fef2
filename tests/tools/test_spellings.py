"""Filters and arguments as people type them."""

import pytest

from tests.support import box, codes, done, parcels, refused, write


def test_advice_keeps_a_codes_leading_zero(session, tmp_path):
    message = refused(
        session, tmp_path, "bad_expression", "feature_count", layer=parcels(tmp_path), where="地类 = 0101"
    )
    assert "地类 = '0101'" in message


@pytest.mark.parametrize(
    ("where", "count", "warnings"),
    [
        ("日 >= '2020/1/1'", 1, ["date_as_text"]),
        ("日 >= '2020-01-01'", 2, []),
        ("CAST(日 AS DATE) >= '2020/1/1'", 2, []),
    ],
)
def test_dates_kept_as_text_are_compared_as_text_with_a_warning(session, tmp_path, where, count, warnings):
    ref = write(tmp_path, "a.shp", [box(0, 0, 1, 1)] * 3, 日=["2019-05-01", "2020-03-01 08:00:00", "2021-01-01"])
    result = done(session, "feature_count", layer=ref, where=where)
    assert (result.data["count"], codes(result)) == (count, warnings)


def test_arguments_as_arcgis_users_write_them(session, tmp_path):
    ref = parcels(tmp_path)
    assert done(session, "summarize", layer=ref, statistics=[["人口", "SUM"]]).data["totals"]["SUM_人口"] == 100
    done(session, "add_fields", layer=ref, fields="面积 DOUBLE;备注:TEXT(50)")
    assert {"名称", "面积", "备注"} <= set(done(session, "query_features", layer=ref, fields="*").rows[0])
    assert done(session, "list_fields", layer=ref).rows[-1]["length"] == 50
    done(session, "undo", step="第1步")
