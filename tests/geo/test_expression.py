import math
import random
from datetime import datetime, timedelta

import pandas as pd
import pytest
import shapely
from pyproj import CRS, Geod

from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.expression import parse_expression
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

OID = Field("OBJECTID", "OID")
X, Y = 500_000, 3_500_000
PLOTS = Features.build(
    "地块",
    {
        Field("名称", "TEXT", alias="地块名"): ["东村", "a，b!", "西村3组"],
        Field("code", "TEXT"): ["0101", "0201", "1001"],
        Field("n", "LONG"): [1, 0, -7],
        Field("big", "BIGINTEGER"): [2**53 + 1, 2, 3],
        Field("ratio", "FLOAT"): [0.1, 0.2, 0.3],
        Field("day", "DATE"): [datetime(2024, 1, 31), datetime(2023, 5, 1, 8, 30), datetime(1890, 1, 1)],
        Field("面积（亩）", "DOUBLE"): [1.5, 2.5, 3.5],
        Field("gap", "LONG"): [4, None, 6],
        Field("note", "TEXT"): ["a", None, "c"],
    },
    [shapely.box(X, Y, X + width, Y + 1000) for width in (100, 200, 300)],
    "polygon",
    CRS(4549),
)


def calculate(text, block="", features=PLOTS):
    result = parse_expression(text, block, (OID, *features.fields), features.name).evaluate(features)
    assert result.index.equals(features.table.index)
    return [None if pd.isna(value) else value for value in result.astype(object)]


def refusal(text, block="", features=PLOTS):
    with pytest.raises(FishBoneError) as refused:
        calculate(text, block, features)
    return refused.value


def short(value):
    return ascii(value)[:40]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("!OBJECTID! * 2 + !N!", [3, 4, -1]),
        ("!big! + 2", [2**53 + 3, 4, 5]),
        ("!big! * 10**6", [(2**53 + 1) * 10**6, 2 * 10**6, 3 * 10**6]),
        ("!ratio!", [0.1, 0.2, 0.3]),
        ("！面积(亩)！×２", [3, 5, 7]),
        ("“甲，” ＋ !地块名![０]", ["甲，东", "甲，a", "甲，西"]),
        ("1 if!n!!=0 else 0  # !unknown!", [1, 0, 1]),
        ("!名称! == 'a，b!' or !n!==1", [True, True, False]),
        ("'好!真好!'", ["好!真好!"] * 3),
        ("f'{!code![:2]}-{!OBJECTID!:04d}{!n!!r}'", ["01-00011", "02-00020", "10-0003-7"]),
        ("'{}/{x:.2f}'.format(!n!, x=!ratio!)", ["1/0.10", "0/0.20", "-7/0.30"]),
        ("'%03d%%%s' % (!OBJECTID!, !code!)", ["001%0101", "002%0201", "003%1001"]),
        ("'3201' + str(!OBJECTID!).zfill(3)", ["3201001", "3201002", "3201003"]),
        ("{'01': '耕地', '02': '园地'}.get(!code![:2], '其他')", ["耕地", "园地", "其他"]),
        ("''.join(filter(str.isdigit, !名称!))", ["", "", "3"]),
        ("sum(int(c) * w for c, w in zip(!code!, range(1, 5)))", [6, 8, 5]),
        ("max(!code!, key=lambda c: -int(c))", ["0"] * 3),
        ("math.floor(math.sqrt(abs(!n!)) * 10)", [10, 0, 26]),
        ("!day!.strftime('%Y年%-m月%d日')", ["2024年1月31日", "2023年5月01日", "1890年1月01日"]),
        ("(!day! + datetime.timedelta(days=1)).month", [2, 5, 1]),
        ("datetime.date(2024, 2, !OBJECTID!)", [datetime(2024, 2, day) for day in (1, 2, 3)]),
        ("round_half_up(!面积（亩）!)", [2, 3, 4]),
        ("round(!ratio! / 3, 2)", [0.03, 0.07, 0.1]),
        ("(!gap! or 0) + 1", [5, 1, 7]),
        ("'空' if !note! is None else !note!", ["a", "空", "c"]),
        ("!gap!", [4, None, 6]),
        ("!n! if !n! else None", [1, None, -7]),
        ("'x' if !n! else 5", ["x", 5, "x"]),
        ("None", [None] * 3),
        ("1 if !shape.area! > 200000 else 0", [0, 0, 1]),
        ("!SHAPE.AREA@HECTARES!", [10, 20, 30]),
        ("round(!shape.area@亩!, 6)", [150, 300, 450]),
        ("!shape.length@kilometers!", [2.2, 2.4, 2.6]),
        ("!shape!.getArea('PLANAR', 'SQUARE_KILOMETERS')", [0.1, 0.2, 0.3]),
        ("!shape.centroid.X! - !shape!.extent.XMin", [50, 100, 150]),
        ("!shape.extent.width! + !shape.pointCount! + !shape.partCount!", [106, 206, 306]),
    ],
    ids=short,
)
def test_calculates_without_warning(text, expected):
    with collect_warnings() as warnings:
        assert calculate(text) == expected
    assert warnings == []


COUNTER = """
    rec = 0
    def serial(step=1):
        global rec
        if rec == 0:
            rec = 100
        else:
            rec += step
        return rec
"""
GROUPS = """
counts = {}
def number(key):
    counts.setdefault(key, 0)
    counts[key] += 1
    return f"{key}-{counts[key]}"
"""
LOOPS = """
def digits(text):
    found = []
    for position, c in enumerate(text):
        if c == '0':
            continue
        elif c == '2':
            break
        found += [position]
    else:
        found.append(9)
    total = 0
    while found:
        total = total * 10 + found.pop()
    return total
"""
CAREFUL = "def f(a, b):\r\n\ttry:\r\n\t\treturn a / b\r\n\texcept (TypeError, ZeroDivisionError):\r\n\t\treturn -1"


@pytest.mark.parametrize(
    ("text", "block", "expected"),
    [
        ("serial(step=5)", COUNTER, [100, 105, 110]),
        ("number(!code![0])", GROUPS, ["0-1", "0-2", "1-1"]),
        ("digits(!code!)", LOOPS, [931, 0, 930]),
        ("f(!gap!, !n! - 1)", CAREFUL, [-1, -1, -0.75]),
        ("f(!OBJECTID! + 2)", "def f(n): return 1 if n < 2 else n * f(n - 1)", [6, 24, 120]),
        ("f(!note!, !code!)", "def f(*a): return '-'.join(x for x in a if x)", ["a-0101", "0201", "c-1001"]),
        ("f(!shape!)", "def f(s): return s.extent.XMax - s.extent.XMin", [100, 200, 300]),
        ("dt.strptime(!code!, '%m%d').month", "from datetime import datetime as dt", [1, 2, 10]),
        ("floor(pi * m.e)", "import math as m\nfrom math import *", [8] * 3),
        (
            "f(!n!)",
            "def f(x):\n if x == 9: return 0"
            + "".join(f"\n elif x == {i}: return {i + 9}" for i in range(300, -9, -1)),
            [10, 9, 2],
        ),
    ],
    ids=short,
)
def test_code_blocks(text, block, expected):
    assert calculate(text, block) == expected


def test_each_evaluation_starts_afresh_and_keeps_row_ids():
    expression = parse_expression("serial() + !OBJECTID!", COUNTER, [OID], "地块")
    assert expression.evaluate(PLOTS).to_dict() == {1: 101, 2: 103, 3: 105}
    assert expression.evaluate(PLOTS.take([2])).to_dict() == {3: 103}
    assert expression.evaluate(PLOTS.take([])).empty


def test_says_what_it_reads_and_how_it_measured():
    plain = parse_expression("!地块名! + !名称! + str(!OBJECTID!)", "", (OID, *PLOTS.fields), "地块")
    assert (plain.field_names, plain.needs_shapes) == (("名称",), False)
    measured = parse_expression("!shape.area! - !shape.geodesicArea!", "", PLOTS.fields, "地块")
    measured.evaluate(PLOTS)
    assert measured.needs_shapes
    assert ["椭球" in label for label in measured.method_labels] == [False, True]


def test_degrees_are_measured_in_metres():
    square = shapely.box(118, 32, 118.01, 32.01)
    features = Features.build("a", {}, [square, None], "polygon", CRS(4490))
    area, length = Geod(ellps="GRS80").geometry_area_perimeter(square)
    assert calculate("!shape.area!", features=features) == [pytest.approx(area, rel=1e-6), None]
    assert calculate("!shape.length!", features=features) == [pytest.approx(length, rel=1e-6), None]


def test_both_halves_of_a_self_crossing_polygon_count():
    bow = shapely.Polygon([(500_000 + x, 3_500_000 + y) for x, y in [(0, 0), (10, 10), (10, 0), (0, 10)]])
    features = Features.build("a", {}, [bow], "polygon", CRS(4549))
    with collect_warnings() as warnings:
        assert calculate("!shape.area!", features=features) == [50]
    assert [warning["code"] for warning in warnings] == ["invalid_geometry"]


def test_ends_and_middle_of_lines():
    shapes = shapely.from_wkt(
        ["MULTILINESTRING ((1 2, 3 4), (5 6, 7 8))", None, "LINESTRING EMPTY", "LINESTRING (0 0, 4 0, 4 4)"]
    )
    features = Features.build("a", {}, shapes, "line")
    assert calculate("!shape.firstPoint.Y!", features=features) == [2, None, None, 0]
    assert calculate("!shape.lastPoint!.X", features=features) == [7, None, None, 4]
    assert calculate("!shape.trueCentroid.X!", features=features)[3] == 3
    assert calculate("!shape.centroid.X!", features=features)[3] == 4


@pytest.mark.parametrize(
    "text",
    [
        "!gap! + 1",
        "-!gap!",
        "1 if 5 < !gap! else 0",
        "round(!gap!)",
        "max([!gap!, 1])",
        "str(!gap!)",
        "!note!.upper()",
        "!note![:1]",
        "'abc'[:!gap!]",
        "'a' in !note!",
        "'-'.join([!note!, 'x'])",
        "f'{!note!}'",
        "'{}'.format(!note!)",
        "'%s%s' % (!note!, 1)",
        "{'a': 1, 'c': 2}[!note!]",
    ],
)
def test_a_null_operand_gives_null_and_is_counted(text):
    with collect_warnings() as warnings:
        assert [value is None for value in calculate(text)] == [False, True, False]
    assert [warning["code"] for warning in warnings] == ["null_result"]
    assert "有 1 行" in warnings[0]["message"] and "编号 2" in warnings[0]["message"]


@pytest.mark.parametrize(
    ("text", "block", "expected", "code"),
    [
        ("f(!n!)", "def f(x):\n  if x is not None and x > 0: return 1", [1, None, None], "no_result"),
        ("round(!面积（亩）!)", "", [2, 2, 4], "round_half_even"),
        ("!day! == '2024-01-31'", "", [False] * 3, "text_vs_date"),
        ("!code! == 1001", "", [False] * 3, "text_vs_number"),
        ("!n! in ('1', '2')", "", [False] * 3, "text_vs_number"),
    ],
    ids=short,
)
def test_warns_of_believable_wrong_results(text, block, expected, code):
    with collect_warnings() as warnings:
        assert calculate(text, block) == expected
    assert [warning["code"] for warning in warnings] == [code]


@pytest.mark.parametrize(
    ("text", "block", "parts"),
    [
        ("1 / !n!", "", ["编号 2", "n = 0", "除数为零"]),
        ("int(!名称!)", "", ["编号 1", "'东村'"]),
        ("{'0101': 1}[!code!]", "", ["编号 2", "没有「0201」"]),
        ("!code! + !n!", "", ["编号 1", "str()"]),
        ("!n! ** 0.5", "", ["编号 3", "n = -7"]),
        ("f(!n!)", "c = 0\ndef f(x):\n  c += 1\n  return c", ["global"]),
        ("f(!n!, 2)", "def f(x): return x", ["1 个参数"]),
        ("!day! - !day!", "", [".days"]),
        ("1,000", "", ["逗号"]),
        ("1e308 * 10", "", ["无穷大"]),
        ("!code!.upper", "", ["括号"]),
        ("str(!shape!)", "", ["属性"]),
        ("!code! * 2", "", ["float(!code!)"]),
        ("!n! ^ 2", "", ["**"]),
        ("[名称]", "", ["!名称!"]),
        ("耕地", "", ["引号"]),
        ("0101", "", ["'0101'"]),
        ("'!名称!号'", "", ["引号里"]),
        ("!名称! is '东村'", "", ["=="]),
        ("!n! = 1", "", ["=="]),
        ("'东村", "", ["成对"]),
        (" ", "", ["空"]),
        ("!shape.area@meters!", "", ["hectares"]),
        ("!shape.volume!", "", ["centroid.X"]),
        ("f()", "def f():\nreturn 1", ["第 2 行", "缩进"]),
        ("1", "return 1", ["def"]),
        ("x", "x = !n!", ["参数"]),
    ],
    ids=short,
)
def test_refusals_name_the_cause(text, block, parts):
    error = refusal(text, block)
    assert error.code == "bad_expression"
    assert [part for part in parts if part not in error.message] == []


def test_unknown_field_and_missing_shapes():
    assert refusal("!面级! + 1").code == "not_found"
    assert "没有图形" in refusal("!shape.area!", features=Features.build("a", {Field("n", "LONG"): [1]})).message


DOUBLING = "a = (1,)\nb = (1,)\nfor i in range(80):\n  a = (a, a)\n  b = (b, b)"


@pytest.mark.parametrize(
    ("text", "block"),
    [
        ("__import__('os')", ""),
        ("1", "import os"),
        ("1", "from datetime import sys"),
        ("open('notes.txt')", ""),
        ("eval('1')", ""),
        ("getattr(1, 'real')", ""),
        ("!名称!.__class__", ""),
        ("''.＿＿class＿＿", ""),
        ("f'{(1).__class__}'", ""),
        ("'{0.__class__}'.format(1)", ""),
        ("str.format('{0.real}', 1)", ""),
        ("(x for x in 'a').gi_frame", ""),
        ("1", "math.pi = 3"),
        ("1", "class A: pass"),
        ("9**9**9", ""),
        ("pow(9, 9**9)", ""),
        ("1 << 10**12", ""),
        ("'a' * 10**12", ""),
        ("10**12 * [0]", ""),
        ("'a'.zfill(10**12)", ""),
        ("f'{1:999999999999}'", ""),
        ("'%999999999999d' % 1", ""),
        ("('a' * 99999).replace('a', 'a' * 99999)", ""),
        ("('a' * 99999).join('a' * 99999)", ""),
        ("str(['a' * 99999] * 99999)", ""),
        ("sum(range(10**12))", ""),
        ("list(map(range, [99999] * 9999))", ""),
        ("[0 for a in range(9999) for b in range(9999)]", ""),
        ("1", "while True: pass"),
        ("1", "while True:\n  try:\n    while True: pass\n  except: pass"),
        ("1", "a = [1]\nfor x in a: a.append(x)"),
        ("1", "a = [1]\nwhile True: a += a"),
        ("1", "a = 'x'\nwhile True: a += a"),
        ("1", "a = 2\nwhile True: a *= a"),
        ("f()", "def f(): return f()"),
        ("f(99)", "def f(n): return n and f(n - 1) + f(n - 1)"),
        ("a == b", DOUBLING),
        ("{a: 1}", DOUBLING),
        ("a in [b]", DOUBLING),
        ("f'{a}'", DOUBLING),
        ("{}[a]", DOUBLING),
    ],
    ids=short,
)
def test_escapes_and_endless_work_are_refused_before_any_row(text, block):
    with pytest.raises(FishBoneError) as refused:
        parse_expression(text, block, PLOTS.fields, "地块")
    assert refused.value.code == "bad_expression"


@pytest.mark.parametrize(
    "text", ["(" * 999 + "1" + ")" * 999, "-" * 9999 + "1", "1" + "+1" * 9999, "1" * 50_001], ids=short
)
def test_refuses_past_the_limits(text):
    assert refusal(text).code == "too_large"


def test_the_step_budget_grows_with_the_rows_but_stops_a_late_endless_loop():
    features = Features.build("a", {Field("n", "LONG"): range(3000)})
    assert calculate("sum([i for i in range(40)]) + !n!", features=features) == list(range(780, 3780))
    assert "循环" in refusal("f(!n!)", "def f(n):\n  while n == 2999: pass\n  return n", features).message


def random_number(rng, depth):
    """An expression, and the same calculation as a Python function of a row."""
    if depth == 0:
        name, value = rng.choice("ijx"), rng.choice([0, 1, 2, 7, 0.5])
        return rng.choice([(f"!{name}!", lambda row: row[name])] * 2 + [(str(value), lambda row: value)])
    (a, f), (b, g), (c, h) = (random_number(rng, rng.randrange(depth)) for _ in range(3))
    s, t = random_text(rng, depth - 1)
    return rng.choice(
        [
            (f"({a} + {b} * {c})", lambda row: f(row) + g(row) * h(row)),
            (f"({a} - {b} - {c})", lambda row: f(row) - g(row) - h(row)),
            (f"({a} / {b})", lambda row: f(row) / g(row)),
            (f"({a} // 2 + {b} % 3)", lambda row: f(row) // 2 + g(row) % 3),
            (f"(-{a} ** 2)", lambda row: -(f(row) ** 2)),
            (f"({a} if {b} < {c} <= 3 else 9)", lambda row: f(row) if g(row) < h(row) <= 3 else 9),
            (f"({a} and {b} or {c})", lambda row: (f(row) and g(row)) or h(row)),
            (f"int(not {a} != {b})", lambda row: int(f(row) == g(row))),
            (f"round({a} / 8, 2)", lambda row: round(f(row) / 8, 2)),
            (f"min({a}, math.ceil({b}))", lambda row: min(f(row), math.ceil(g(row)))),
            (f"({s}.find('a') + len({s}))", lambda row: t(row).find("a") + len(t(row))),
            (f"(!d! + datetime.timedelta({a} % 99)).day", lambda row: (row["d"] + timedelta(f(row) % 99)).day),
        ]
    )


def random_text(rng, depth):
    if depth == 0:
        return rng.choice([("!s!", lambda row: row["s"]), ("'a村'", lambda row: "a村")])
    (a, f), (s, t) = random_number(rng, depth - 1), random_text(rng, depth - 1)
    return rng.choice(
        [
            (f"({s} + str({a}))", lambda row: t(row) + str(f(row))),
            (f"{s}[1:-1].upper()", lambda row: t(row)[1:-1].upper()),
            (f"{s}.strip().replace('a', 'bb')[::-1]", lambda row: t(row).strip().replace("a", "bb")[::-1]),
            (f"'{{:>4}}{{:.1f}}'.format({s}, {a})", lambda row: f"{t(row):>4}{f(row):.1f}"),
            (f"'-'.join(sorted({s}))", lambda row: "-".join(sorted(t(row)))),
        ]
    )


def test_gives_the_same_values_as_python():
    rng = random.Random(1)
    choices = {
        Field("i", "LONG"): range(-9, 10),
        Field("j", "SHORT"): range(1, 4),
        Field("x", "DOUBLE"): [-2.5, 0.1, 1.5, 1e6],
        Field("s", "TEXT"): ["", "a", " ba ", "东村a"],
        Field("d", "DATE"): [datetime(2024, 2, 28), datetime(1999, 12, 31, 23)],
    }
    rows = [{field.name: rng.choice(values) for field, values in choices.items()} for _ in range(20)]
    features = Features.build("a", {field: [row[field.name] for row in rows] for field in choices})
    for _ in range(500):
        text, function = rng.choice([random_number, random_text])(rng, rng.randint(1, 3))
        try:
            expected = [function(row) for row in rows]
        except ZeroDivisionError:
            assert "除数为零" in refusal(text, features=features).message, text
        else:
            assert calculate(text, features=features) == expected, text
