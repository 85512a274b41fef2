import pytest
import shapely
from pyproj import CRS

from fishbone.errors import collect_warnings
from fishbone.geo.crs import align, check_crs, lonlat_transformer, project
from tests.geo.layers import codes, layer, read, refused


def point(x, y, crs):
    return layer([shapely.Point(x, y)], f"EPSG:{crs}" if isinstance(crs, int) else crs)


def test_real_labels(real):
    with refused("suspect_crs", r"2\.17 至 61\.23"):
        check_crs(read(real("bad_crs") / "townshp.shp"))
    for path in (*real("landuse").glob("*.shp"), *real("nanjing").glob("*.shp"), *real("boundary").glob("*.shp")):
        check_crs(read(path))


@pytest.mark.parametrize(
    ("x", "y", "crs"),
    [
        (39448000, 4418000, 4548),
        (448000, 4418000, 4527),
        (4418000, 448000, 4548),
        (2500000, 500000, 4547),
        (448000, 4418000, 4490),
        (39.9, 116.4, 4326),
        (39.5, 76.0, 4490),
        (116.4, 39.9, 4548),
        (116.4, 39.9, 3857),
        (116.4, 39.9, 32650),
    ],
)
def test_contradictions_are_caught(x, y, crs):
    with refused("suspect_crs"):
        check_crs(point(x, y, crs))


@pytest.mark.parametrize(
    ("x", "y", "crs"),
    [
        (448000, 4418000, 4548),
        (320000, 440000, 4547),
        (-74, 40.7, 4326),
        (13e6, 4.8e6, 3857),
        (990000, 200000, 2263),
        (100, 40, None),
        (100, 40, "+proj=tmerc +lon_0=121.47 +lat_0=31.23 +ellps=GRS80"),
    ],
)
def test_ordinary_data_passes_quietly(x, y, crs):
    with collect_warnings() as warnings:
        check_crs(point(x, y, crs))
    assert warnings == []


def test_project_keeps_heights_blanks_and_its_input():
    source = layer(["POINT Z (116.3975 39.9087 45)", None, "POINT EMPTY", "POINT (116.3975 39.9087)"], 4490)
    high, none, empty, flat = project(source, CRS.from_epsg(4527)).shapes
    assert high.coords[0] == pytest.approx((39448481.575, 4419565.435, 45), abs=0.001)
    assert (none, empty.is_empty, flat.has_z) == (None, True, False)
    assert source.shapes[0].x == 116.3975


def test_a_stray_feature_is_named():
    with refused("suspect_crs", "编号为 3 "):
        project(layer(["POINT (0 0)", "POINT (1 1)", "POINT (-39500000 0)"]), CRS.from_epsg(4490))


@pytest.mark.parametrize(("source", "target"), [(2363, 4527), (2415, 4326), (2415, 2363), (4527, 4214)])
def test_old_datums_need_parameters(source, target):
    with refused("unsafe_datum", "几十米"):
        project(point(39448000, 4418000, source), CRS.from_epsg(target))
    with collect_warnings() as warnings:
        project(point(39448000, 4418000, source), CRS.from_epsg(target), approximate=True)
    assert codes(warnings) == ["unsafe_datum"]


def test_an_old_datum_may_change_zone_and_be_displayed():
    assert project(point(39448000, 4418000, 2363), CRS.from_epsg(2384)).shapes[0].x == pytest.approx(448000)
    shown = lonlat_transformer(CRS.from_epsg(2415)).transform(39448000, 4418000)
    assert shown == pytest.approx((116.392, 39.8946), abs=0.002)


def test_align_says_what_it_did():
    grid = layer(["POINT (0 0)"], name="甲")
    with collect_warnings() as warnings:
        assert align(grid, grid) is grid
        assert warnings == []
        assert align(point(117, 40, 4326), grid).shapes[0].x == pytest.approx(39_500_000)
    assert codes(warnings) == ["datum_assumed", "crs_differs"]
    bare = layer(["POINT (0 0)"], None, name="乙")
    for pair in ((grid, bare), (bare, grid)):
        with refused("missing_crs", "「乙」没有坐标系"):
            align(*pair)


def test_heights_survive_when_m_values_are_dropped():
    with collect_warnings() as warnings:
        (line,) = project(layer(["LINESTRING ZM (117 40 5 1, 117.1 40 6 2)"], 4490), CRS.from_epsg(4527)).shapes
    assert ([z for _, _, z in line.coords], codes(warnings)) == ([5, 6], ["m_dropped"])
