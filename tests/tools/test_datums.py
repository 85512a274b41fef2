import numpy as np
import pytest
import shapely
from pyproj import CRS, Transformer
from pytest import approx

from fishbone.geo.crs import crs_code, crs_label, parse_crs, project
from fishbone.geo.datums.common_points import read_common_points
from fishbone.geo.datums.moving import transform
from fishbone.survey.parameters import parse_parameters
from tests.geo import layers
from tests.support import codes, done, read, refused, write
from tests.survey.test_helmert import NEW, OLD

pytestmark = pytest.mark.filterwarnings("ignore:'crs' was not provided")

PREFIX = np.array([39e6, 0])
SPREAD = OLD[0] + np.array([(-900, -800), (5000, -300), (4500, 5200), (-400, 4800), (2000, 2100), (900, 3000)])
SEVEN = Transformer.from_pipeline(
    "+proj=pipeline +step +inv +proj=tmerc +lon_0=117 +x_0=39500000 +ellps=IAU76 +step +proj=cart +ellps=IAU76 "
    "+step +proj=helmert +x=-100 +y=50 +z=20 +rx=1 +ry=-2 +rz=3 +s=4 +convention=coordinate_frame "
    "+step +inv +proj=cart +ellps=GRS80 +step +proj=tmerc +lon_0=117 +x_0=39500000 +ellps=GRS80"
)


def table(folder, headings, *columns):
    rows = [f"K{at}," + ",".join(f"{n:.4f}" for n in row) for at, row in enumerate(np.column_stack(columns), 1)]
    (folder / "公共点.csv").write_text("\n".join([headings, *rows]), encoding="gbk")
    return "公共点.csv"


def spot(point, crs):
    return layers.layer([shapely.Point(point)], crs and f"EPSG:{crs}")


def projected(session, folder, **args):
    result = done(session, "project", **args, output="新.shp")
    return tuple(shapely.get_coordinates(read(folder, "新.shp").geometry)[0]), codes(result)


@pytest.mark.parametrize(
    ("convention", "expected"),
    [("coordinate_frame", (39447951.707, 4417956.056)), ("位置矢量", (39448182.473, 4417954.903))],
)
def test_seven_parameters(convention, expected):
    parameters = parse_parameters(f"-100,50,20,1,-2,3,4 {convention}")
    made, _ = transform(spot(OLD[0] + PREFIX, 2363), parameters, CRS.from_epsg(4527))
    assert made.shapes[0].coords[0] == approx(expected, abs=0.001)


@pytest.mark.parametrize(("source", "target"), [(2384, 4548), (2384, 4527), (2384, 4490), (2384, 4547), (None, 4527)])
def test_four_parameters_lead_on_to_any_system(source, target):
    made, _ = transform(spot(OLD[0], source), parse_parameters("115,-48,2.5,1.000004 东在前"), CRS.from_epsg(target))
    assert layers.in_crs(made, 4548).shapes[0].coords[0] == approx(NEW[0], abs=1e-4)


@pytest.mark.parametrize(
    ("point", "crs", "text", "said"),
    [
        (OLD[0], 2384, "5000,0,0,1 东在前", "5.0 千米"),
        (OLD[0], 2384, "1,1,0,1 东在前 area=440000/3400000/450000/3418000", "1000 千米"),
        (OLD[0], 2384, "1,1,0,1 东在前 from=北京54", "北京54"),
    ],
)
def test_parameters_for_other_data_are_refused(point, crs, text, said):
    with layers.refused("unsafe_datum", said):
        transform(spot(point, crs), parse_parameters(text), CRS.from_epsg(4548))


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (2363, 4527, (39448000.025, 4417997.939)),
        (2415, 4527, (39448000.870, 4417921.863)),
    ],
)
def test_the_false_result_that_is_refused(source, target, expected):
    old, crs = spot(OLD[0] + PREFIX, source), CRS.from_epsg(target)
    assert project(old, crs, approximate=True).shapes[0].coords[0] == approx(expected, abs=0.001)
    with layers.refused("unsafe_datum", "几十米到一百多米.*求转换参数"):
        project(old, crs)


@pytest.mark.parametrize(
    ("point", "source", "target", "expected"),
    [
        ((39448000, 4418000), 4527, 4490, approx((116.391993, 39.894573), abs=1e-6)),
        ((448000, 4418000), 4547, 4490, approx((113.391993, 39.894573), abs=1e-6)),
        ((116.3975, 39.9087), 4490, 4548, approx((448481.575, 4419565.435), abs=0.001)),
    ],
)
def test_published_places(point, source, target, expected):
    assert project(spot(point, source), CRS.from_epsg(target)).shapes[0].coords[0] == expected


@pytest.mark.parametrize(
    ("headings", "order"),
    [
        ("原X 原Y 新X 新Y", [1, 0, 3, 2]),
        ("x1 y1 x2 y2", [0, 1, 2, 3]),
        ("X80 X2000 Y80 Y2000", [1, 3, 0, 2]),
        ("目标北坐标 目标东坐标 源北坐标 源东坐标", [3, 2, 1, 0]),
        ("北京54_E 北京54_N CGCS2000_E CGCS2000_N", [0, 1, 2, 3]),
        ("甲 乙 丙 丁", [1, 0, 3, 2]),
    ],
)
def test_tables_as_people_keep_them(headings, order):
    columns = dict(zip(headings.split(), np.c_[OLD, NEW].T[order], strict=True))
    points = read_common_points(layers.layer([None] * 3, kind="none", crs=None, 序号=[1, 2, 3], **columns, H=[5.5] * 3))
    assert (points.names, points.source.points, points.target.points) == (["1", "2", "3"], approx(OLD), approx(NEW))


def test_the_axes_of_a_local_system_are_settled_by_the_fit_or_asked_for():
    def points(count):
        columns = dict(zip(("X", "Y", "新X", "新Y"), np.c_[OLD - OLD[0], NEW][:count].T[[1, 0, 3, 2]], strict=True))
        return read_common_points(layers.layer([None] * count, kind="none", crs=None, **columns))

    assert points(3).source.columns == ("Y", "X")
    with layers.refused("ambiguous", "哪个朝北"):
        points(2)


def test_fitted_parameters_and_the_table_itself_are_taken_by_project(session, tmp_path):
    points = table(tmp_path, "点名,2000X,2000Y,西安80X,西安80Y", NEW[:, ::-1], OLD[:, ::-1])
    write(tmp_path, "旧.shp", [shapely.Point(OLD[0] + PREFIX)], 2363, 名=["甲"])
    fit = done(session, "fit_transform", table=points, source_crs="西安80")
    assert (fit.data["rotation"], fit.data["scale"]) == (approx(2.5, abs=0.01), approx(1.000004, abs=1e-7))
    assert [row["name"] for row in fit.rows] == ["K1", "K2", "K3"] and fit.data["rms"] < 1e-4
    for parameters in (fit.data["parameters"], points):
        found = projected(session, tmp_path, layer="旧", crs="3度带", parameters=parameters)
        assert found == (approx(NEW[0] + PREFIX, abs=2e-4), [])
    write(tmp_path, "远.shp", [shapely.Point(470_000, 4_418_000)], 2384, 名=["甲"])
    assert projected(session, tmp_path, layer="远", crs=4548, parameters=points)[1] == ["outside_control"]


def test_a_direction_that_the_headings_do_not_give_is_pointed_out(session, tmp_path):
    points = table(tmp_path, "点名,Y,X,Y,X", OLD, NEW)
    assert "direction_assumed" in codes(done(session, "fit_transform", table=points))
    fit = done(session, "fit_transform", table=points, fields="Y_1,X_1,Y,X")
    assert "direction_assumed" not in codes(fit) and fit.data["rotation"] == approx(-2.5, abs=0.01)


def test_seven_parameters_from_plane_points_with_a_blunder(session, tmp_path):
    old = SPREAD + PREFIX
    new = np.column_stack(SEVEN.transform(*old.T))
    new[3, 1] += 1
    points = table(tmp_path, "点号,原Y,原X,新Y,新X", old, new)
    write(tmp_path, "旧.shp", [shapely.Point(OLD[0] + PREFIX)], 2363, 名=["甲"])
    assert "原坐标系" in refused(session, tmp_path, "missing_crs", "fit_transform", table=points, model="七参数")
    args = {"table": points, "model": "seven", "source_crs": "西安80", "crs": "2000坐标系"}
    fit = done(session, "fit_transform", **args)
    assert (fit.data["outliers"], codes(fit)) == (["K4"], ["outliers"]) and -1 < fit.rows[3]["north"] < -0.5
    assert "K4" in refused(session, tmp_path, "unsafe_datum", "project", layer="旧", crs=4527, parameters=points)
    parameters = done(session, "fit_transform", **args, exclude="K4").data["parameters"]
    found = projected(session, tmp_path, layer="旧", crs=4527, parameters=parameters)
    assert found == (approx((39447951.707, 4417956.056), abs=0.002), [])


def test_web_map_coordinates_both_ways(session, tmp_path):
    write(tmp_path, "真.shp", [shapely.Point(116.3975, 39.9087)], 4490, 名=["甲"])
    write(tmp_path, "高德.shp", [shapely.Point(116.4037436, 39.9101035)], 4326, 名=["甲"])
    baidu = approx((116.4101166, 39.9164427), abs=1e-6), ["shifted_datum"]
    assert projected(session, tmp_path, layer="真", crs="百度坐标系") == baidu
    assert projected(session, tmp_path, layer="高德", crs="bd09", source="GCJ02") == baidu
    found = projected(session, tmp_path, layer="高德", crs="3度带", source="高德")
    assert found == (approx((39448481.575, 4419565.435), abs=0.02), [])


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("2000坐标系37度带", 4525),
        ("3度带37带 2000坐标系", 4525),
        ("2000国家大地坐标系，3度分带，带号37", 4525),
        ("80坐标系 37带 3度带", 2361),
        ("西安80平面直角坐标系，中央子午线为111度", 2382),
        ("北京54 111度带", 2434),
    ],
)
def test_more_of_what_people_say(words, code):
    assert crs_code(parse_crs(words)) == code


def test_a_zone_without_a_datum_is_taken_by_every_tool(session, tmp_path):
    made = done(session, "create_feature_class", path="空.shp", geometry="point", crs="3度带37带")
    assert (read(tmp_path, "空.shp").crs.to_epsg(), codes(made)) == (4525, ["datum_assumed"])
    assert "哪一带" in refused(session, tmp_path, "bad_argument", "create_dataset", path="集", crs="3度带")
    write(tmp_path, "旧.shp", [shapely.Point(110.668, 21.419)], 4610, 名=["甲"])
    for words, code in (("中央经线111", 2382), ("6度带", 2333)):
        assert codes(done(session, "export", layer="旧", crs=words, output="出.shp")) == []
        assert read(tmp_path, "出.shp").crs.to_epsg() == code
    done(session, "export", layer="旧", crs="西安80 中央经线110°30′", output="出.shp")
    assert crs_label(read(tmp_path, "出.shp").crs).startswith("西安80 高斯投影，中央经线 110.5°，无带号")
    write(tmp_path, "无.shp", [shapely.Point(465_000, 2_369_000)], None, 名=["甲"])
    assert codes(done(session, "define_crs", layer="无", crs="中央经线111")) == ["datum_assumed"]
