import random

import pytest
import shapely
from pyproj import CRS
from pytest import approx

from fishbone.geo.sheet_grid import sheets_under
from fishbone.tools.sheets import zone_calc
from tests.geo import layers
from tests.support import codes, done, read, refused, write


def zone(**args):
    return zone_calc.body(**zone_calc.parse(args))


@pytest.mark.parametrize(
    ("lon", "zones"),
    [
        (116.3975, [(39, 117), (20, 117)]),
        (118.675, [(40, 120), (20, 117)]),
        ("115°30′", [(39, 117), (20, 117)]),
        (114, [(38, 114), (20, 117)]),
    ],
)
def test_the_zones_of_a_longitude(lon, zones):
    assert [(row["zone"], row["central_meridian"]) for row in zone(lon=lon).rows] == zones


@pytest.mark.parametrize(("datum", "name"), [("2000坐标系", "CGCS2000"), ("西安80", "Xian"), ("54", "Beijing")])
def test_every_zone_both_ways_against_the_epsg_database(datum, name):
    chance = random.Random(6)
    for number in (*range(13, 24), *range(25, 46)):
        data = zone(zone=f"{number}带", datum=datum).data
        for key, easting in (("epsg", 500_000), ("epsg_prefixed", number * 1e6 + 500_000)):
            crs = CRS.from_epsg(data[key])
            values = {one.name: one.value for one in crs.coordinate_operation.params}
            assert (values["Longitude of natural origin"], values["False easting"]) == (
                data["central_meridian"],
                easting,
            )
            assert crs.name.startswith(name) and ("3-degree" in crs.name) == (number > 24)
        inside = data["central_meridian"] + chance.uniform(-0.5, 0.5) * data["width"]
        for args in ({"lon": inside}, {"lon": data["west"]}, {"central_meridian": data["central_meridian"]}):
            assert zone(**args, width=data["width"], datum=datum).data == data


@pytest.mark.parametrize(
    ("lon", "lat", "width", "plane"),
    [
        (116.3975, 39.9087, 3, (39448481.575, 4419565.435)),
        (118.675, 24.874, 3, (40366097.277, 2752748.230)),
        (118.675, 24.874, 6, (20669279.125, 2753137.884)),
    ],
)
def test_plane_coordinates(lon, lat, width, plane):
    data = zone(lon=lon, lat=lat, width=width).data
    assert (data["easting"], data["northing"]) == approx(plane, abs=0.001)


@pytest.mark.parametrize(
    ("tool", "args", "said"),
    [
        ("zone_calc", {"lon": 39.9}, "经度 39.9° 不在我国"),
        ("zone_calc", {"lon": 39.9, "lat": 116.4}, "写反"),
        ("zone_calc", {"zone": 20, "width": 3}, "带号 20"),
        ("zone_calc", {"zone": 38, "lon": 117}, "第 39 带"),
        ("zone_calc", {"central_meridian": 114, "width": 6}, "114° 不是"),
        ("zone_calc", {}, "请填上"),
        ("sheet_number", {"lon": 39.9, "lat": 116.4}, "写反"),
        ("sheet_number", {"lon": -74, "lat": 40}, "-74"),
        ("sheet_number", {"lon": 116}, "缺少「纬度」"),
        ("sheet_number", {"lon": 116, "lat": 40, "scale": 3000}, "3000"),
        ("sheet_number", {"lon": 116, "lat": 40, "sheet": "J50"}, "只填一种"),
    ],
)
def test_bad_input(session, tmp_path, tool, args, said):
    assert said in refused(session, tmp_path, "bad_argument", tool, **args)


def test_a_sheet_by_its_number(session):
    result = done(session, "sheet_number", sheet="J50G015010")
    sides = [result.data[side] for side in ("west", "south", "east", "north", "area")]
    assert (sides, codes(result)) == (approx([114.5625, 39.375, 114.625, 39 + 25 / 60, 24905495.14], abs=1e-9), [])
    assert codes(done(session, "sheet_number", lon=2.35, lat=48.85)) == ["abroad"]
    assert codes(done(session, "sheet_number", lon=139.7, lat=35.7)) == ["abroad"]


def test_the_grid_over_a_layer(session, tmp_path):
    write(tmp_path, "点.shp", shapely.points([(114.57, 39.38), (114.63, 39.42)]), 4490, 名=["甲", "乙"])
    done(session, "project", layer="点", crs=4526, output="平面.shp")
    done(session, "sheet_number", layer="平面", output="图幅.shp")
    grid = read(tmp_path, "图幅.shp")
    assert (list(grid["图幅号"]), grid.crs.to_epsg()) == (["J50G014011", "J50G015010"], 4526)
    ground = abs(layers.GEOD.geometry_area_perimeter(grid.to_crs(4490).geometry[1])[0])
    assert (grid["理论面积"][1], ground) == approx((24905495.14, 24905495.14), abs=1)
    assert done(session, "sheet_number", layer="图幅").data["count"] == 2  # a frame does not spill over
    assert done(session, "sheet_number", layer="点", whole_extent=True).data["count"] == 4


def test_the_grid_on_edges_and_past_its_limits():
    corner = layers.layer([shapely.Point(114.5625, 39 + 25 / 60)], 4490)
    assert [sheet.number for sheet in sheets_under(corner, 10_000, False)] == ["J50G014010"]
    with layers.refused("too_large"):
        sheets_under(layers.layer([shapely.box(100, 30, 120, 40)], 4490), 500, False)
    with layers.refused("missing_crs"):
        sheets_under(layers.layer([shapely.Point(1, 1)], None), 500, False)
