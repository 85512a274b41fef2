"""Daily jobs on coordinate systems and faulty shapes, on public data. The figures come from other programs."""

import pytest
import shapely
from pytest import approx

from fishbone import Session
from tests.support import codes, done, files, read, refused


def test_why_two_layers_are_out_of_place(real):
    folder = real("bad_crs")
    session, before = Session(folder, True), files(folder)
    false, bare = (done(session, "diagnose_crs", layer=name) for name in ("townshp", "同济新村房屋"))
    assert (false.data["verdict"], false.data["epsg"]) == ("contradicted", 2386)
    for evidence in ("西安80", "标注有误", "2.17 至 61.23", "40.50 至 105.43", "赤道"):
        assert evidence in false.message
    assert (bare.data["verdict"], bare.data["crs"]) == ("missing", None)
    assert "没有标注坐标系" in bare.message and "CAD" in bare.message
    for result in (false, bare):
        assert "只改标注" in result.message and "换算坐标" in result.message
        assert (result.rows, result.step) == ([], None)
    assert files(folder) == before


@pytest.mark.parametrize("layer", ["townshp", "同济新村房屋"])
@pytest.mark.parametrize("guess", [4326, 4549, 3857])
def test_a_guessed_label_is_not_written(real, layer, guess):
    folder = real("bad_crs")
    refused(Session(folder, True), folder, "suspect_crs", "define_crs", layer=layer, crs=guess)


def test_districts_to_their_3_degree_zone_with_the_prefix(real):
    folder = real("nanjing")
    before = files(folder)
    result = done(Session(folder), "project", layer="行政区划", crs="2000坐标系3度带，坐标要带带号")
    made, source = read(folder, result.outputs[0]["path"]), read(folder, "行政区划.shp", encoding="GBK")
    assert (made.crs.to_epsg(), len(made), list(made["NAME"])) == (4528, 13, list(source["NAME"]))
    assert set(made.get_coordinates()["x"] // 1e6) == {40}
    assert made.bounds.to_numpy() == approx(source.to_crs(4528).bounds.to_numpy(), abs=0.001)
    for said in ("40带", "中央经线 120°", "EPSG:4528", "西边缘在 39 带", "结果.gdb/行政区划_投影"):
        assert said in result.message
    assert "WGS84 按与 CGCS2000 相同" in result.warnings[codes(result).index("datum_assumed")].message
    assert before.items() <= files(folder).items()


def test_buildings_are_checked_and_repaired_into_a_copy(real):
    folder = real("bad_crs")
    session, before, source = Session(folder), files(folder), read(folder, "同济新村房屋.shp")
    args = {"layer": "同济新村房屋", "checks": "空图形、自相交、重叠"}
    found = done(session, "check_geometry", **args, output="问题")
    problems = [(row["id"], row["problem"]) for row in found.rows]
    assert problems == [(103, "空图形"), (57, "自相交"), (77, "自相交"), (100, "自相交")]
    assert "没有发现：重叠" in found.message and "0.01 平方米" in found.message and "0.0001 米" in found.message
    places = read(folder, "结果.gdb/问题")
    assert list(places["要素编号"]) == [103, 57, 77, 100] and places.geometry[0] is None
    for row, place in zip(found.rows[1:], places.geometry[1:], strict=True):
        assert place.distance(shapely.Point(row["x"], row["y"])) < 0.001
        assert place.distance(source.geometry[row["id"]].boundary) < 0.001
    assert len(done(session, "check_geometry", **args, output="问题.xlsx").rows) == 4

    mended = done(session, "repair_geometry", layer="同济新村房屋", output="房屋")
    copy = read(folder, "结果.gdb/房屋")
    assert (len(copy), copy.is_valid.sum(), list(copy["Floor"])) == (104, 103, list(source["Floor"]))
    assert (mended.data["repaired"], mended.data["empty"], mended.data["dropped"]) == ([57, 77, 100], [103], [])
    assert [mended.data["area_before"], mended.data["area_after"], copy.area.sum()] == approx([32_875.65] * 3, abs=0.05)
    assert "修复前 32,875.65 平方米，修复后 32,875.65 平方米" in mended.message
    assert before.items() <= files(folder).items()
