import pytest

from fishbone.geo.units import find_unit, parse_distance
from tests.geo.layers import refused


@pytest.mark.parametrize(
    ("kind", "size", "spellings"),
    [
        ("area", 1, ["m2", "㎡", "m²", "M^2", "平方米", "平米", "SQUARE_METERS", "sq m", "Square Metres"]),
        ("area", 1 / 0.0015, ["亩", "mu"]),
        ("area", 1e4, ["公顷", "ha", "HECTARES", "hm²"]),
        ("area", 1e6, ["km2", "平方公里", "平方千米", "SquareKilometers", "㎢"]),
        ("area", 43560 * 0.3048**2, ["ACRES", "英亩"]),
        ("length", 1, ["m", "米", "Meters", " metre "]),
        ("length", 1000, ["KM", "公里", "千米", "KILOMETERS"]),
        ("length", 1200 / 3937, ["FEET_US"]),
    ],
)
def test_spellings_of_a_unit(kind, size, spellings):
    units = {find_unit(text, kind) for text in spellings}
    assert [(unit.size, unit.kind) for unit in units] == [(pytest.approx(size), kind)]


@pytest.mark.parametrize(("text", "kind"), [("亩", "length"), ("米", "area"), ("", "area"), ("度", "length")])
def test_a_unit_of_another_kind_is_refused(text, kind):
    with refused("bad_argument", "请从"):
        find_unit(text, kind)


@pytest.mark.parametrize(
    ("metres", "spellings"),
    [
        (
            500,
            ["500米", "500 Meters", "５００ｍ", "五百米", "500", 500, 500.0, "0.5km", ".5公里", "半公里", "1里", "5e2"],
        ),
        (1500, ["1.5公里", "1,500 m", "一千五百米", "一千五", "一点五千米", "1.5千米", "１．５ＫＭ"]),
        (15000, ["一万五千米", "1.5万米", "十五公里", "十五千米"]),
        (105, ["一百零五米"]),
        (2000, ["两千米", "两公里", "2km"]),
        (-20, ["-20米", "负二十米", "－20", -20]),
        (30.48, ["100 Feet"]),
    ],
)
def test_spellings_of_a_distance(metres, spellings):
    assert [parse_distance(text) for text in spellings] == pytest.approx([metres] * len(spellings))


@pytest.mark.parametrize(
    "value",
    ["", "米", "很远", "nan", float("nan"), float("inf"), "1e999", "5亩", "1,5", "三五百米", "5-10米", True, "9" * 999],
)
def test_nonsense_is_no_distance(value):
    with refused("bad_argument", "不是距离"):
        parse_distance(value)


@pytest.mark.parametrize("value", ["0.01度", "1°", "0.5 DecimalDegrees"])
def test_degrees_are_no_distance(value):
    with refused("bad_argument", "角度"):
        parse_distance(value)
