"""Shapes made from shapes: a point that is off its feature, and parts that are lost."""

import pytest
import shapely

from tests.support import box, codes, done, line, read, write

HORSESHOE = box(0, 0, 30, 30) - box(10, 10, 20, 30)


@pytest.mark.parametrize(
    "trap",
    [
        HORSESHOE,
        box(0, 0, 30, 30) - box(10, 10, 20, 20),
        box(0, 0, 9, 9) | box(20, 0, 29, 9),
        line((0, 0), (9, 9), (18, 0)),
    ],
    ids=["horseshoe", "hole", "two parts", "bent line"],
)
def test_a_centroid_off_its_feature_is_named_and_the_inside_point_is_on_it(session, tmp_path, trap):
    clean = box(50, 0, 60, 10) if trap.area else line((50, 0), (57, 3))
    write(tmp_path, "图斑.shp", [clean, trap])
    result = done(session, "convert_geometry", layer="图斑", to="centroid", output="质心.shp")
    assert codes(result) == ["off_feature"] and "编号为 1 的" in result.warnings[0].message
    assert codes(done(session, "convert_geometry", layer="图斑", to="inside_point", output="内点.shp")) == []
    assert shapely.dwithin(read(tmp_path, "内点.shp").geometry.to_numpy(), [clean, trap], 1e-6).all()


def test_a_centroid_on_a_hollow_feature_passes(session, tmp_path):
    write(tmp_path, "图斑.shp", [box(0, 0, 30, 30) - box(10, 25, 20, 30)])
    assert codes(done(session, "convert_geometry", layer="图斑", to="centroid")) == []


@pytest.mark.parametrize(("area", "lost"), [("5平方米", [{"id": 1, "area": 4, "into": None}]), ("4平方米", [])])
def test_parts_dropped_in_aggregating_are_listed(session, tmp_path, area, lost):
    write(tmp_path, "房屋.shp", [box(0, 0, 10, 10), box(12, 0, 20, 10) | box(50, 0, 52, 2)])
    result = done(session, "generalize", layer="房屋", method="aggregate", distance=3, area=area)
    assert (result.rows, codes(result)) == (lost, ["parts_lost"] * len(lost))
    assert result.data["area_after"] == pytest.approx(204 - 4 * len(lost), abs=0.05)


@pytest.mark.parametrize(("distance", "warned"), [(50, ["area_changed"]), (0.05, [])])
def test_simplifying_keeps_every_part_and_names_what_it_deforms(session, tmp_path, distance, warned):
    write(tmp_path, "池塘.shp", [box(0, 0, 1, 1).buffer(5) | box(90, 0, 91, 1)])
    result = done(session, "generalize", layer="池塘", method="simplify", distance=distance)
    assert codes(result) == warned
    assert len(read(tmp_path, result.outputs[0]["path"]).geometry[0].geoms) == 2


def test_a_hairline_part_that_is_snapped_away_is_named(session, tmp_path):
    hairline = shapely.Polygon(line((20, 0), (30, 0), (30, 0.0002), (25, 0.0003), (20, 0.0002)).coords)
    write(tmp_path, "图斑.shp", [box(0, 0, 10, 10) | hairline])
    result = done(session, "generalize", layer="图斑", method="smooth", distance=0.1)
    assert codes(result) == ["parts_lost"] and "编号为 0 的" in result.warnings[0].message
