import pytest
from pyproj import CRS, network

from fishbone.geo.crs import crs_code, crs_label, parse_crs, same_crs
from tests.geo.layers import read, refused


def esri(code):
    return CRS.from_wkt(CRS.from_epsg(code).to_wkt("WKT1_ESRI"))


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        (
            4490,
            [4490, "epsg：４４９０", "CGCS2000", "cgcs 2000", "2000坐标系", "2000国家大地坐标系", "国家2000", "2000"],
        ),
        (4490, ["GCS_China_Geodetic_Coordinate_System_2000", "China Geodetic Coordinate System 2000"]),
        (4610, ["西安80", "1980西安坐标系", "Xian 1980", "GCS_Xian_1980", "80坐标系"]),
        (4214, ["北京54", "1954年北京坐标系", "Beijing_1954"]),
        (4326, ["WGS84", "wgs-84", "GCS_WGS_1984", "+proj=longlat +datum=WGS84 +no_defs"]),
        (3857, ["Web墨卡托", "web mercator", "WGS_1984_Web_Mercator_Auxiliary_Sphere", 102100]),
        (4527, ["CGCS2000_3_Degree_GK_Zone_39", "2000坐标系 3度带 39带", "CGCS2000 39带", esri(4527).to_wkt()]),
        (4527, ["2000坐标系，中央经线117，带带号", "国家2000三度带第39带"]),
        (4548, ["CGCS2000_3_Degree_GK_CM_117E", "CGCS2000 中央经线117°", "CGCS2000 39带 不带带号"]),
        (4498, ["CGCS2000 6度带 20带", "CGCS2000_GK_Zone_20"]),
        (32650, ["WGS_1984_UTM_Zone_50N", "WGS 84 / UTM zone 50N"]),
    ],
)
def test_spellings_of_a_system(code, spellings):
    assert [crs_code(parse_crs(text)) for text in spellings] == [code] * len(spellings)


@pytest.mark.parametrize(
    "text",
    [
        *["", "foo", "China", "EPSG:999999", "5703", "4978", "GCJ-02", "PROJCS[", "3度带", "CGCS2000 3度带"],
        *["CGCS2000 3度带 20带", "CGCS2000 39带 中央经线120", "a.prj", "+init=a:1", "+proj=longlat +nadgrids=a.gsb"],
    ],
)
def test_what_names_no_single_system_is_refused(text):
    with refused("bad_argument"):
        parse_crs(text)


@pytest.mark.parametrize(
    ("first", "zones"),
    [(first, 11) for first in (4491, 4502, 2327, 2338, 21413, 21453)]
    + [(first, 21) for first in (4513, 4534, 2349, 2370, 2401, 2422)],
)
def test_each_run_of_chinese_zones_is_identified(first, zones):
    for code in (first, first + zones // 2, first + zones - 1):
        assert crs_code(CRS.from_epsg(code)) == code
        assert same_crs(esri(code), CRS.from_epsg(code))


def test_labels(real):
    assert crs_label(None) == "未定义坐标系"
    assert crs_label(esri(4490)) == "CGCS2000 经纬度（EPSG:4490）"
    assert crs_label(esri(2435)) == "北京54 高斯投影，中央经线 114°，无带号（EPSG:2435）"
    assert crs_label(CRS("EPSG:4528+5737")) == "CGCS2000 3度带 40带，中央经线 120°，有带号（EPSG:4528）"
    assert crs_code(parse_crs(crs_label(esri(2334)))) == 2334
    custom = read(real("landuse") / "2018.shp").crs
    assert crs_code(custom) is None
    assert crs_label(custom) == "CGCS2000 高斯投影，中央经线 101°，东偏 700000 米（自定义）"


@pytest.mark.parametrize(("a", "b"), [(4490, 4326), (4527, 4548), (4527, 2363), (4547, 4548), (4490, 4527)])
def test_different_systems(a, b):
    assert not same_crs(esri(a), CRS.from_epsg(b))
    assert not same_crs(esri(a), None)


def test_proj_stays_offline():
    assert not network.is_network_enabled()
