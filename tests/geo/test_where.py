import random
import sqlite3
from datetime import datetime, timedelta

import pytest
import shapely
from pyproj import CRS

from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.where import parse_where

OID = Field("OBJECTID", "OID")
BIG = 2**53
PLOTS = Features.build(
    "地块",
    {
        Field("名称", "TEXT", alias="地块名"): ["东村", "O'Neil", "a，b（1）%", None],
        Field("KIND", "TEXT"): ["02", "2", "x", None],
        Field("n", "LONG"): [1, 0, -7, None],
        Field("big", "BIGINTEGER"): [BIG, BIG + 1, 2**63 - 1, None],
        Field("ratio", "FLOAT"): [0.1, 0.2, 2.675, None],
        Field("date", "DATE"): [datetime(2024, 1, 31), datetime(2023, 5, 1, 8, 30), datetime(1890, 1, 1), None],
        Field("order", "SHORT"): [1, 2, 3, 4],
        Field("desc", "TEXT"): ["a", "A", " a ", ""],
        Field("from", "SHORT"): [1, 2, 3, 4],
        Field("道路3_ID", "LONG"): [1, 2, 3, 4],
        Field("面积（亩）", "DOUBLE"): [1.5, 2.5, 3.5, None],
        Field("2020", "LONG"): [1, 2, 3, 4],
        Field("ok", "BOOLEAN"): [True, False, True, None],
        Field("zoned", "TIMESTAMPOFFSET"): ["2024-01-31T08:00:00+08:00", "2023-01-31T08:00:00Z", None, None],
        Field("clock", "TIMEONLY"): ["08:00:00", "13:00:00", None, None],
    },
    [shapely.box(500_000, 3_500_000, 500_000 + side, 3_500_000 + side) for side in (10, 20, 30)] + [None],
    "polygon",
    CRS(4549),
)


def select(text, features=PLOTS):
    mask = parse_where(text, (OID, *features.fields), features.name).mask(features)
    return features.table.index[mask].tolist()


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("名称 = 'O''Neil'", [2]),
        ("WHERE 名称 == ‘东村’;", [1]),
        ("（ｎ ＞＝ ０） and 地块名 != “东村”", [2]),
        ("名称 = 'a，b（1）%'", [3]),
        ('"名称" in ("东村"，"西村")', [1]),
        ('名称 LIKE "东%"', [1]),
        ("[n]=1 or !n!=0", [1, 2]),
        ("n!=1 AND n!=0", [3]),
        ("n ≥ 0 且 order = 2", [2]),
        ("desc = 'a' or from = 4", [1, 4]),
        ("道路3_id > 3 OR 面积(亩) < 2", [1, 4]),
        ('"2020" = 2', [2]),
        ("objectid in (2, 4)", [2, 4]),
        ("1=1", [1, 2, 3, 4]),
        ("n = '1'", [1]),
        ("n IN ('1', -7)", [1, 3]),
        (f"big = {BIG + 1}", [2]),
        (f"big IN ({BIG + 1}, 5)", [2]),
        (f"big - 1 = {BIG}", [2]),
        (f"big + 1 > {2**63 - 1}", [3]),
        ("MOD(big, 2) = 1", [2, 3]),
        ("ratio = 0.1", [1]),
        ("ratio <= 0.2", [1, 2]),
        ("ROUND(ratio, 2) = 2.68", [3]),
        ("n / 2 = 0.5", [1]),
        ("1 + order % 2 = 2", [1, 3]),
        ("POWER(n, 2) = 49 AND MOD(n, 4) = -3", [3]),
        ("FLOOR(面积（亩）) = 1 OR CEILING(面积（亩）) = 4", [1, 3]),
        ("date = date '2024-01-31'", [1]),
        ("date > '2023年5月1日 8:00'", [1, 2]),
        ("date = timestamp '2023-05-01 08:30:00'", [2]),
        ("CAST(date AS DATE) = '2023/5/1'", [2]),
        ("EXTRACT(YEAR FROM date) = 1890 OR MONTH(date) = 5", [2, 3]),
        ("date < CURRENT_DATE - 30", [1, 2, 3]),
        ("date - date '2024-01-01' = 30", [1]),
        ("zoned = timestamp '2024-01-31 08:00:00'", [1]),
        ("clock > time '12:00:00'", [2]),
        ("名称 LIKE '%\\%' ESCAPE '\\'", [3]),
        ("名称 NOT LIKE '%\\%' ESCAPE '\\'", [1, 2]),
        ("TRIM(BOTH ' ' FROM desc) = 'a'", [1, 3]),
        ("TRIM(LEADING '0' FROM KIND) = '2'", [1, 2]),
        ("SUBSTRING(名称 FROM 2 FOR 1) = '村'", [1]),
        ("POSITION('村' IN 名称) = 2", [1]),
        ("CAST(n AS VARCHAR(5)) || 'x' = '-7x'", [3]),
        ("KIND <> 'x' AND CAST(KIND AS DOUBLE PRECISION) = 2", [1, 2]),
        ("n <> 0 AND 7 / n < 0", [3]),
        ("ok", [1, 3]),
        ("ok = FALSE", [2]),
        ("@area > 399 AND !shape.area! < 401", [2]),
        ("NOT Shape.Length > 50", [1]),
        ("@area IS NULL", [4]),
        (" OR ".join(f"n = {value}" for value in range(1, 400)), [1]),
        (f"n IN ({','.join(map(str, range(1, 3000)))})", [1]),
    ],
    ids=lambda value: str(value)[:40].encode("ascii", "replace").decode(),
)
def test_selects_without_warning(text, ids):
    with collect_warnings() as warnings:
        assert select(text) == ids
    assert warnings == []


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("n = NULL", "IS NULL"),
        ("n NOT IN (1, NULL)", "IS NULL"),
        ("KIND = 2", "KIND = '2'"),
        ("KIND IN (2, 3)", "KIND = '2'"),
        ("KIND > 2", "CAST(KIND AS DOUBLE)"),
        ("0 < n < 5", "AND"),
        ("n = 1 || n = 2", "OR"),
        ("KIND = '2' OR '02'", "写完整"),
        ("'名称' <> '东村'", "双引号"),
        ("2020 > 1", "双引号"),
        ("n = 1; DROP TABLE a", "多条语句"),
        ("n = 1 -- OR n = 2", "注释"),
        ("n = (SELECT MAX(n) FROM a)", "子查询"),
        ("n > 200亩", "单位"),
        ("n = 'abc'", "数值"),
        ("n LIKE '1%'", "CAST"),
        ("date > 2024-01-31", "date '"),
        ("date > date '2024-02-30'", "date '"),
        ("n BETWEEN 1 2", "缺少"),
        ("n IN (1,,2)", "缺少"),
        ("n IN ()", "缺少"),
        ("n > 1 AND < 5", "语法"),
        ("n > 1,000", "语法"),
        ("n = 1 AND", "缺少"),
        ("名称 = '东村", "引号"),
        ("(n = 1", "括号"),
        ("n", "写完整"),
        ("  ", "空"),
        ("MAX(n) > 1", "不支持函数"),
        ("UPPER(名称, 1) = 'A'", "参数"),
        ("n > 1e999", "太大"),
    ],
)
def test_refuses_with_the_fix_before_reading_rows(text, advice):
    with pytest.raises(FishBoneError) as refused:
        parse_where(text, PLOTS.fields, "地块")
    assert refused.value.code == "bad_expression"
    assert advice in refused.value.message


@pytest.mark.parametrize(
    ("text", "advice"),
    [("名称 = 东村", "'东村'"), ("面级 > 1", "道路3_ID"), ('"面级" > 1', "道路3_ID"), ('"名城" <> "东村"', "名城")],
)
def test_an_unknown_field_is_not_found(text, advice):
    with pytest.raises(FishBoneError) as refused:
        parse_where(text, PLOTS.fields, "地块")
    assert refused.value.code == "not_found"
    assert advice in refused.value.message


@pytest.mark.parametrize(
    "text",
    ["(" * 999 + "n=1" + ")" * 999, "NOT " * 1500 + "n=1", "n" + "+1" * 1500 + ">0", "n=1 OR " * 9999, "x" * 200_000],
    ids=["brackets", "nots", "sums", "terms", "length"],
)
def test_refuses_past_the_limits(text):
    with pytest.raises(FishBoneError) as refused:
        parse_where(text, PLOTS.fields, "地块")
    assert refused.value.code == "too_large"


@pytest.mark.parametrize(
    ("text", "ids", "code"),
    [
        ("NOT 1 / n < 0", [1], "null_result"),
        ("CAST(KIND AS INTEGER) = 2", [1, 2], "null_result"),
        ("date = date '2023-05-01'", [], "date_has_time"),
        ("名称 LIKE '*村'", [], "like_wildcard"),
    ],
)
def test_warns_where_rows_may_be_missed(text, ids, code):
    with collect_warnings() as warnings:
        assert select(text) == ids
    assert [warning["code"] for warning in warnings] == [code]


@pytest.mark.parametrize(("epsg", "codes"), [(4490, ["degree_units"]), (4549, [])])
def test_stored_area_warns_only_in_degrees(epsg, codes):
    features = Features.build("a", {Field("Shape_Area", "DOUBLE"): [2.0]}, crs=CRS(epsg))
    with collect_warnings() as warnings:
        assert select("shape_area > 1", features) == [1]
    assert [warning["code"] for warning in warnings] == codes


def test_both_halves_of_a_self_crossing_polygon_count():
    bow = shapely.Polygon([(500_000 + x, 3_500_000 + y) for x, y in [(0, 0), (10, 10), (10, 0), (0, 10)]])
    features = Features.build("a", {}, [bow], "polygon", CRS(4549))
    with collect_warnings() as warnings:
        assert select("@area = 50", features) == [1]
    assert [warning["code"] for warning in warnings] == ["invalid_geometry"]


def test_says_what_it_reads():
    plain = parse_where("OBJECTID > 1 AND kind = '2' AND KIND <> 地块名", (OID, *PLOTS.fields), "地块")
    assert (plain.field_names, plain.needs_shapes) == (("KIND", "名称"), False)
    assert parse_where("@length > 1", PLOTS.fields, "地块").needs_shapes


def test_like_does_not_backtrack():
    features = Features.build("a", {Field("t", "TEXT"): ["a" * 5000, "a" * 5000 + "b"]})
    assert select("t LIKE '" + "%a" * 200 + "%b'", features) == [2]


def test_current_date_is_midnight_today():
    now = datetime.now()
    features = Features.build("a", {Field("d", "DATE"): [now - timedelta(days=2), now + timedelta(days=1)]})
    assert select("d >= CURRENT_DATE", features) == [2]


TEXTS = ["", "a", "A", "ab", "aB", " a ", "村", "东村", "a%", "a_b", "o'k", "a\nb"]


def random_number(rng, depth):
    if depth == 0:
        return rng.choice(["i", "j", "x", "x", str(rng.randint(0, 3)), "1.5", "(-2)"])
    first, second = random_number(rng, depth - 1), random_number(rng, rng.randrange(depth))
    forms = ["{} + {}", "{} - {}", "{} * {}", "({} + {})", "({}) * 1.0 / ({})", "ABS({})", "COALESCE({}, {})"]
    forms += ["ROUND({})", "CAST({} AS INTEGER)", "i % 3", f"LENGTH({random_text(rng, depth - 1)})"]
    return rng.choice(forms).format(first, second)


def random_text(rng, depth):
    if depth == 0:
        return rng.choice(["s", "t", "'" + rng.choice(TEXTS).replace("'", "''") + "'"])
    forms = ["{} || {}", "UPPER({})", "LOWER({})", "TRIM({})", "SUBSTR({}, 2, 1)", "COALESCE({}, {})"]
    return rng.choice(forms).format(random_text(rng, depth - 1), random_text(rng, 0))


def random_condition(rng, depth):
    if depth:
        forms = ["{} AND {}", "{} OR {}", "({} OR {})", "NOT ({} AND {})", "NOT {}"]
        return rng.choice(forms).format(random_condition(rng, depth - 1), random_condition(rng, rng.randrange(depth)))
    make = rng.choice([random_number, random_text])
    maybe_not = rng.choice(["", "NOT "])
    forms = [f"{{}} {sign} {{}}" for sign in ("=", "<>", "<", "<=", ">", ">=")]
    forms += [f"{{}} {maybe_not}IN ({{}}, {{}})", f"{{}} {maybe_not}BETWEEN {{}} AND {{}}", f"{{}} IS {maybe_not}NULL"]
    if make is random_text:
        pattern = "".join(rng.choices(["%", "%", "_", "a", "b", "村", "$%", "$_"], k=rng.randint(0, 4)))
        forms += [f"{{}} {maybe_not}LIKE '{pattern}' ESCAPE '$'", f"{{}} {maybe_not}LIKE {{}}"] * 2
    return rng.choice(forms).format(*(make(rng, rng.randrange(3)) for _ in range(3)))


def test_selects_the_same_rows_as_sqlite():
    rng = random.Random(1)
    choices = {
        Field("i", "LONG"): range(-4, 5),
        Field("j", "SHORT"): range(3),
        Field("x", "DOUBLE"): [-2.5, 0.0, 0.25, 1.5, 3.0],
        Field("s", "TEXT"): TEXTS,
        Field("t", "TEXT"): TEXTS,
    }
    columns = {field: rng.choices([None, *values], k=80) for field, values in choices.items()}
    features = Features.build("a", columns)
    database = sqlite3.connect(":memory:")
    database.executescript("PRAGMA case_sensitive_like = ON; CREATE TABLE a (i, j, x, s, t)")
    database.executemany("INSERT INTO a VALUES (?, ?, ?, ?, ?)", zip(*columns.values(), strict=True))
    for _ in range(400):
        text = random_condition(rng, rng.randrange(3))
        assert select(text, features) == [row for (row,) in database.execute(f"SELECT rowid FROM a WHERE {text}")], text
    database.close()
