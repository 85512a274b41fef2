import json
import math
import zipfile

import pytest
from pytest import approx

from tests.support import PLACES, X, Y, done, parcels, refused

pytestmark = pytest.mark.parametrize("kind", PLACES)


@pytest.mark.parametrize(
    ("where", "count"),
    [
        (None, 4),
        ("地类 = '耕地'", 2),
        ("地类 <> '耕地'", 1),
        ("地类 IS NULL", 1),
        ("单价 > 2 AND @area < 350", 1),
        ("1 = 0", 0),
    ],
)
def test_a_filter_means_the_same_on_every_format(session, tmp_path, kind, where, count):
    assert done(session, "feature_count", layer=parcels(tmp_path, kind), where=where).data["count"] == count


def test_describe(session, tmp_path, kind):
    (row,) = done(session, "describe", path=parcels(tmp_path, kind)).rows
    assert (row["name"], row["kind"], row["geometry"], row["count"]) == ("地块", "feature_class", "polygon", 4)
    assert "EPSG:4547" in row["crs"]
    assert row["extent"] == approx([X, Y, X + 100, Y + 10], abs=1e-3)


def test_a_zip_reads_like_the_files_in_it(session, tmp_path, tmp_path_factory, kind):
    folder = tmp_path_factory.mktemp("loose")
    parcels(folder, kind)
    with zipfile.ZipFile(tmp_path / "包.zip", "w") as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder))
    assert done(session, "field_statistics", layer="地块", field="人口").data["sum"] == 100


def test_statistics_leave_out_nulls(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    mean = 8 / 3
    std = math.sqrt(sum((value - mean) ** 2 for value in (1.5, 2.5, 4)) / 2)
    expected = {"count": 3, "nulls": 1, "min": 1.5, "max": 4, "sum": 8, "mean": mean, "std": std}
    assert done(session, "field_statistics", layer=ref, field="单价").data == approx(expected)
    assert done(session, "field_statistics", layer=ref, field="@area").data["sum"] == approx(1000)
    assert done(session, "field_statistics", layer=ref, field="地类").data["sum"] is None
    assert done(session, "field_statistics", layer=ref, field="单价", where="人口 > 99").data["mean"] is None


def test_unique_values_count_nulls_too(session, tmp_path, kind):
    rows = done(session, "unique_values", layer=parcels(tmp_path, kind), field="地类").rows
    assert {row["value"]: row["count"] for row in rows} == {"耕地": 2, "林地": 1, None: 1}


@pytest.mark.parametrize("sort", ["单价:desc", "单价 DESC", "-单价", "单价降序", ["单价：从大到小", "名称"]])
def test_query_sorts_before_it_cuts_and_gives_the_full_count(session, tmp_path, kind, sort):
    result = done(session, "query_features", layer=parcels(tmp_path, kind), fields="名称", sort=sort, limit=2)
    assert (result.rows, result.data["count"]) == ([{"名称": "丁"}, {"名称": "丙"}], 4)


def test_query_gives_nulls_as_json_null(session, tmp_path, kind):
    rows = done(session, "query_features", layer=parcels(tmp_path, kind)).rows
    assert [row["单价"] for row in json.loads(json.dumps(rows, allow_nan=False))] == [1.5, None, 2.5, 4.0]
    refused(session, tmp_path, "not_found", "query_features", layer="地块", sort="面积:desc")


def test_files_and_fields_are_listed(session, tmp_path, kind):
    ref = parcels(tmp_path / "甲", kind)
    assert [row["path"] for row in done(session, "list_files", recursive=True).rows] == [
        "甲",
        f"甲/{ref.split('/')[0]}",
    ]
    types = {row["name"]: row["type"] for row in done(session, "list_fields", layer="地块").rows}
    assert (types["名称"], types["人口"], types["单价"]) == ("TEXT", "LONG", "DOUBLE")
