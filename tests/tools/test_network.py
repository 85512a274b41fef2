import pytest
from pytest import approx

from fishbone.errors import FishBoneError
from fishbone.toolkit.travel import Minutes, Speed
from tests.support import X, Y, box, codes, done, files, line, point, read, refused, write


@pytest.fixture(autouse=True)
def town(tmp_path):
    write(tmp_path, "路.shp", [line((0, 0), (300, 0), (300, 400))], 路名=["长街"])
    write(tmp_path, "门.shp", [point(0, 0), point(300, 400), point(100, 0)], 名称=["南门", "北门", "侧门"])
    write(tmp_path, "站.shp", [point(300, 100)], 名称=["侧门"])


@pytest.mark.parametrize(
    ("args", "metres"),
    [
        ({"end": "北门"}, 700),
        ({"end": "北门", "method": "直线"}, 500),
        ({"end": "站"}, 400),
        ({"end": "站：侧门"}, 400),
        ({"end": "侧门", "points": "门"}, 100),
        ({"end": [X + 300, Y + 50]}, 350),
        ({"end": f"（{X + 250}，{Y}）"}, 250),
    ],
)
def test_ways_to_name_a_place(session, args, metres):
    result = done(session, "shortest_path", roads="路", start="南门", output="线.shp", **args)
    assert (result.data["metres"], codes(result)) == (approx(metres), [])


@pytest.mark.parametrize(
    ("end", "code"),
    [
        ("侧门", "ambiguous"),
        ("门", "ambiguous"),
        ("东门", "not_found"),
        ("南门", "bad_argument"),
        ("1,2", "bad_argument"),
    ],
)
def test_a_place_that_is_not_one_other_place_is_refused(session, tmp_path, end, code):
    refused(session, tmp_path, code, "shortest_path", roads="路", start="南门", end=end)


def test_a_copy_of_a_point_does_not_make_its_name_ambiguous(session, tmp_path):
    write(tmp_path, "副本.shp", [point(300, 400)], 名称=["北门"])
    assert done(session, "shortest_path", roads="路", start="南门", end="北门").data["metres"] == approx(700)


def test_both_outputs_are_one_step(session, tmp_path):
    before, args = files(tmp_path), {"layer": "门", "where": "FID = 0", "roads": "路", "speed": "6公里/小时"}
    refused(session, tmp_path, "bad_argument", "service_area", **args, output="同名", roads_output="同名")
    result = done(session, "service_area", **args, minutes="2;5", roads_output="可达")
    lines = read(tmp_path, "结果.gdb/可达")
    assert (list(lines.length), list(lines["路名"]), codes(result)) == (approx([200, 500]), ["长街"] * 2, [])
    done(session, "undo")
    assert files(tmp_path) == before


def test_circles_are_warned_of_unless_asked_for(session, tmp_path):
    assert codes(done(session, "service_area", layer="站")) == ["straight_line"]
    result = done(session, "service_area", layer="站", roads="路", method="straight", mode="驾车", minutes=1)
    assert (codes(result), result.data["metres"]) == ([], 600)
    refused(session, tmp_path, "bad_argument", "service_area", layer="站", method="network")


def test_a_polygon_sets_out_from_inside_itself(session, tmp_path):
    write(tmp_path, "园.shp", [box(100, 10, 200, 30)])
    assert done(session, "service_area", layer="园", roads="路", distance="100米").data["road_metres"] == approx(160)


@pytest.mark.parametrize(
    ("text", "speed"),
    [
        (80, 80),
        ("80米/分钟", 80),
        ("每分钟八十米", 80),
        ("6 km/h", 100),
        ("时速36", 600),
        ("1.5米每秒", 90),
        ("6kmh", 100),
    ],
)
def test_speeds(text, speed):
    assert Speed("速度").parse(text) == approx(speed)


def test_times():
    assert Minutes("分钟", many=True).parse("5，十五分钟、半小时;90秒") == [5, 15, 30, 1.5]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (Speed, "5公里"),
        (Speed, "5米/年"),
        (Speed, 0),
        (Speed, "/"),
        (Minutes, "500米"),
        (Minutes, -1),
        (Minutes, "1、2小时"),
    ],
)
def test_what_is_no_speed_or_time(kind, text):
    with pytest.raises(FishBoneError):
        kind("值", many=True).parse(text)


def test_a_bare_name_is_looked_up_among_the_points_that_the_map_shows(session, tmp_path):
    write(tmp_path, "库.gdb/街", [line((0, 0), (400, 0))])
    write(
        tmp_path, "库.gdb/岗亭", [point(10, 0), point(390, 0), point(200, 0)], 名=["甲岗", "甲岗", "乙岗"], 开=[0, 1, 1]
    )
    done(session, "set_definition_query", layer="岗亭", where="开 = 1")
    result = done(session, "shortest_path", roads="街", start="甲岗", end="乙岗")
    assert (result.data["metres"], codes(result)) == (approx(190), ["filter_used"])
