import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import CRS

from fishbone.data.tables import read_table
from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import field_for
from fishbone.geo.points import table_to_points

LON, LAT, EAST, NORTH = 121.4856, 31.2201, 472023.502, 3831702.467


def convert(columns, **options):
    table = Features.build("表", {field_for(name, pd.Series(values)): values for name, values in columns.items()})
    with collect_warnings() as warnings:
        points, sentence = table_to_points(table, **options)
    return points, sentence, {warning["code"]: warning["message"] for warning in warnings}


def first(points):
    return points.shapes[0].coords[0]


def test_schools_fall_in_shanghai_although_latitude_comes_first(shared):
    with collect_warnings() as warnings:
        points, sentence = table_to_points(read_table(shared / "data/real/tables/小学.csv"))
    assert shapely.contains(shapely.box(120.8, 30.6, 122.1, 31.9), points.shapes).sum() == len(points) == 931
    assert (points.crs.to_epsg(), points.geometry, warnings) == (4490, "point", [])
    assert "「lon」为经度" in sentence
    assert "CGCS2000" in sentence


def test_cass_points_have_heights_and_no_made_up_zone(shared):
    points, _ = table_to_points(read_table(shared / "data/real/survey/校园地形图.dat"))
    heights = shapely.get_z(points.shapes)
    assert (len(points), heights.min(), heights.max(), points.crs) == (380, 124.66, 148.74, None)
    assert first(points) == (EAST, NORTH, 136.49)


@pytest.mark.parametrize(
    "columns",
    [
        {"纬度（°）": [LAT], "经度（°）": [LON]},
        {"WGS84_Lng": [LON], "WGS84_Lat": [LAT]},
        {"B": [LAT], "L": [LON]},
        {"Ｘ": [LAT], "Ｙ": [LON]},
        {"经度": [LAT], "纬度": [LON]},
        {"面积": [80.5], "甲": [LAT], "乙": [LON]},
        {"经纬度": [f"{LAT}，{LON}"]},
        {"shape": [f"POINT ({LON} {LAT})"]},
        {"X": [NORTH], "Y": [EAST], "lon": [LON], "lat": [LAT]},
    ],
)
def test_degrees_are_found(columns):
    points, _, _ = convert(columns)
    assert (first(points), points.crs.to_epsg()) == ((LON, LAT), 4490)


@pytest.mark.parametrize("prefix", [0, 38e6])
@pytest.mark.parametrize(
    "names", [("Y", "X"), ("X", "Y"), ("坐标_Y(m)", "坐标_X(m)"), ("横坐标", "纵坐标"), ("甲", "乙")]
)
def test_plane_axes_are_told_by_their_digits(names, prefix):
    points, sentence, _ = convert({names[1]: [NORTH], names[0]: [prefix + EAST]})
    assert (first(points), points.crs) == ((prefix + EAST, NORTH), None)
    assert f"「{names[1]}」为北坐标" in sentence


@pytest.mark.parametrize(
    "text", ["121°29′08.5″", "121°29'08.5\"E", "东经121度29分8.5秒", "121 29 8.5", "121:29:08.5", "E121º29’8.5”"]
)
def test_degrees_minutes_and_seconds(text):
    points, _, _ = convert({"经度": [text], "纬度": ["31°30′S"]})
    assert first(points) == pytest.approx((121 + 29 / 60 + 8.5 / 3600, -31.5), abs=1e-12)


@pytest.mark.parametrize("scale", [1, 10000])
def test_packed_angles_when_the_name_says_so(scale):
    points, _, _ = convert({"经度(度分秒)": [121.29085 * scale], "纬度(度分秒)": [31.3 * scale]})
    assert first(points) == pytest.approx((121 + 29 / 60 + 8.5 / 3600, 31.5), abs=1e-9)


def test_angles_that_look_packed_are_questioned():
    seconds = np.arange(1, 60, 3) / 10000
    assert "maybe_dms" in convert({"经度": 121.29 + seconds, "纬度": 31.13 + seconds})[2]


def test_rows_without_coordinates_are_kept_and_listed():
    lon = ["121.1", "121.2", "121.3", "121.4", None, "不详", "0", "121°61′", "1211.5", "12.1", "121.5", "121.6"]
    points, _, warnings = convert({"经度": lon, "纬度": [31.5] * 6 + [0] + [31.5] * 5})
    assert np.flatnonzero(shapely.is_missing(points.shapes)).tolist() == [4, 5, 6, 7, 8]
    assert "5、6、7、8、9" in warnings["no_coordinates"]
    assert "行号：10。" in warnings["far_points"]


def test_a_missing_height_is_not_zero():
    points, _, warnings = convert({"东坐标": [1.0, 2.0], "北坐标": [3.0, 4.0], "高程": [5.0, np.nan]})
    assert (first(points), list(warnings)) == ((1, 3), ["no_heights"])


def test_a_local_grid_is_taken_as_told():
    columns = {"X": [500.5], "Y": [800.5]}
    with pytest.raises(FishBoneError, match="哪个朝北"):
        convert(columns)
    assert first(convert(columns, x="y", y="x")[0]) == (800.5, 500.5)


def test_a_given_crs_is_used():
    points, _, warnings = convert({"X": [NORTH], "Y": [38e6 + EAST]}, x="X", y="Y", crs=CRS(4526))
    assert (first(points), points.crs.to_epsg(), list(warnings)) == ((38e6 + EAST, NORTH), 4526, ["axes_swapped"])


def test_wkt_gives_any_shape():
    points, _, warnings = convert({"w": ["POLYGON ((0 0, 9 0, 9 9, 0 0))", "POLYGON ((", None]}, wkt="w")
    assert (points.geometry, points.shapes[0].area, points.crs) == ("polygon", 40.5, None)
    assert "2、3" in warnings["no_coordinates"]


@pytest.mark.parametrize(
    ("columns", "options", "code"),
    [
        ({"名": ["甲"], "数": [3]}, {}, "not_found"),
        ({"起点经度": [LON], "起点纬度": [LAT], "终点经度": [LON], "终点纬度": [LAT]}, {}, "ambiguous"),
        ({"lon": [LON], "lat": [LAT]}, {"x": "lon"}, "bad_argument"),
        ({"a": ["甲"], "b": ["乙"]}, {"x": "a", "y": "b"}, "bad_argument"),
        ({"经度": [1212908], "纬度": [311312]}, {}, "ambiguous"),
        ({"lon": [LON], "lat": [LAT]}, {"crs": CRS(4528)}, "suspect_crs"),
        ({"X": [NORTH], "Y": [EAST]}, {"crs": CRS(4490)}, "suspect_crs"),
        ({"X": [NORTH], "Y": [EAST]}, {"crs": CRS(4526)}, "suspect_crs"),
        ({"X": [NORTH], "Y": [39e6 + EAST]}, {"crs": CRS(4526)}, "suspect_crs"),
    ],
)
def test_refusals(columns, options, code):
    with pytest.raises(FishBoneError) as refusal:
        convert(columns, **options)
    assert refusal.value.code == code
