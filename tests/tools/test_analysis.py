import math

import pyproj
import pytest
import shapely
from pytest import approx

from tests.support import PLACES, box, codes, done, line, parcels, point, read, refused, write


def made(folder, result):
    return read(folder, result.outputs[0]["path"])


@pytest.mark.parametrize("kind", PLACES)
def test_a_buffer_is_in_metres_on_data_in_degrees(session, tmp_path, kind):
    write(tmp_path, "井.shp", [shapely.Point(118.8, 32.0)], crs=4490, 名称=["甲"])
    result = done(session, "buffer", layer="井", distance="0.5公里", output=PLACES[kind].format("圆"))
    circle = made(tmp_path, result)
    area = abs(pyproj.Geod(ellps="GRS80").geometry_area_perimeter(circle.geometry[0])[0])
    assert (area, circle["名称"][0], circle.crs.to_epsg()) == (approx(math.pi * 500**2, rel=1e-3), "甲", 4490)


@pytest.mark.parametrize(
    ("distance", "radii"),
    [
        ("100;200", [100, 200]),
        ("1、2公里", [1000, 2000]),
        ("1,000米", [1000]),
        ("500、1公里", [500, 1000]),
        ([50, "0.1km"], [50, 100]),
    ],
)
def test_several_distances_make_rings(session, tmp_path, distance, radii):
    write(tmp_path, "井.shp", [point(0, 0)])
    rings = made(tmp_path, done(session, "buffer", layer="井", distance=distance))
    assert list(rings.area.cumsum()) == approx([math.pi * radius**2 for radius in radii], rel=1e-3)


def test_arcpy_keywords_and_chinese_labels(session, tmp_path):
    write(tmp_path, "路.shp", [line((0, 0), (100, 0)), line((50, 0), (150, 0))])
    result = done(session, "buffer", in_features="路", distance="10 Meters", side="左侧", end="FLAT", dissolve="ALL")
    assert list(made(tmp_path, result).area) == approx([1500])


def test_inputs_in_different_systems_are_aligned_and_it_is_said(session, tmp_path):
    parcels(tmp_path)
    write(tmp_path, "原.shp", [box(5, -5, 20, 15)])
    write(tmp_path, "范围.shp", read(tmp_path, "原.shp").to_crs(4490).geometry, crs=4490)
    result = done(session, "clip", layer="地块", overlay="范围")
    assert list(made(tmp_path, result).area) == approx([50, 100], rel=1e-4)
    assert codes(result) == ["crs_differs", "copied_total"]
    assert codes(done(session, "clip", layer="地块", overlay="原")) == ["copied_total"]


def test_an_empty_result_is_written_and_explained(session, tmp_path):
    parcels(tmp_path)
    write(tmp_path, "远处.shp", [box(500, 500, 600, 600)], 区=["东"])
    result = done(session, "intersect", layers="地块、远处")
    assert "empty_result" in codes(result)
    assert len(made(tmp_path, result)) == 0 and {"名称", "区"} <= set(made(tmp_path, result).columns)


def test_join_and_dissolve_with_statistics(session, tmp_path):
    parcels(tmp_path)
    write(tmp_path, "井.shp", [point(5, 5), point(6, 6), point(40, 5)], 水量=[1, 2, 4])
    joined = made(tmp_path, done(session, "spatial_join", layer="地块", overlay="井", statistics="水量:sum"))
    assert (list(joined["Join_Count"]), list(joined["SUM_水量"].fillna(0))) == ([2, 0, 1, 0], [3, 0, 4, 0])
    merged = made(tmp_path, done(session, "dissolve", layer="地块", by="地类", statistics=["人口:sum", "@area:sum"]))
    assert list(merged[merged["地类"] == "耕地"][["SUM_人口", "SUM_area", "Shape_Area"]].iloc[0]) == approx(
        [40, 400, 400]
    )


def test_a_table_is_no_input_for_analysis(session, tmp_path):
    (tmp_path / "表.csv").write_text("x,y\n1,2\n", encoding="utf-8")
    assert "表格转点" in refused(session, tmp_path, "bad_argument", "buffer", layer="表", distance=1)
