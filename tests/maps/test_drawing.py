import json
import math

import numpy as np
import pytest
import rasterio
import shapely
from rasterio.transform import from_origin

from fishbone.data import glimpse
from fishbone.data.workspace import Workspace
from fishbone.maps import drawing, measuring, painting, plans
from fishbone.maps.document import Labels, MapLayer, Theme
from tests.support import write

pytestmark = pytest.mark.filterwarnings("ignore:'crs' was not provided")

RED, BLUE, CLEAR = (255, 0, 0), (0, 0, 255), None
KINDS = Theme("unique", "类", ["#ff0000", "#0000ff"], ["甲", "乙"])
X, Y = 12_700_000, 3_500_000  # Web Mercator, so that the data's coordinates are the plane's


def mercator(lon, lat):
    return 6378137 * math.radians(lon), 6378137 * math.log(math.tan(math.radians(45 + lat / 2)))


def square(left, bottom, side):
    return shapely.box(X + left, Y + bottom, X + left + side, Y + bottom + side)


@pytest.fixture
def draw(tmp_path):
    def make(shapes, crs=3857, ref="a.shp", style=(), **columns):
        write(tmp_path, ref, shapes, crs, **(columns or {"n": range(len(shapes))}))
        return drawing.of(Workspace(tmp_path), MapLayer("a", ref, "mixed", "#ff0000", is_plain=False, **dict(style)))

    return make


def color(picture, x, y):
    """At a pixel counted from the lower left."""
    *parts, alpha = picture.convert("RGBA").getpixel((x, picture.height - 1 - y))
    return tuple(parts) if alpha else CLEAR


def test_shapes_reach_the_browser_in_degrees(draw):
    plan = plans.plan(draw([None, shapely.Point(*mercator(114, 30), 12)]))
    assert [json.loads(text) for text in plan["shapes"]] == [{"type": "Point", "coordinates": [114, 30]}]
    assert (plan["count"], plan["notice"], plan["unplaced"]) == (1, "", "")


def test_a_gauss_kruger_point_lands_where_its_formula_says(draw):
    # On the central meridian, 3,320,113.398 m of meridian arc is 30° north.
    [shape], _ = draw([shapely.Point(38_500_000, 3_320_113.398)], 4526).shapes()
    assert (shape.x, shape.y) == pytest.approx(mercator(114, 30), abs=0.01)


@pytest.mark.parametrize(("crs", "said"), [(None, "没有坐标系"), (4490, "不符")])
def test_data_with_no_known_place_keeps_its_shape_and_is_marked(draw, crs, said):
    drawn = draw([shapely.Point(500_000, 3_400_000), shapely.Point(500_200, 3_400_100)], crs)
    assert said in drawn.unplaced
    west, south, east, north = drawn.extent
    assert east - west == pytest.approx(2 * (north - south))


def test_a_stray_feature_is_left_out_and_counted(draw):
    drawn = draw([shapely.Point(114, 30), shapely.Point(500_000, 3_400_000), shapely.Point(114, 31)], 4490)
    assert drawn.count == 2 and "1 个要素" in drawn.notice


def test_an_empty_layer_draws_nothing(draw):
    drawn = draw([None], 4490, style={"labels": Labels("n", 12, "#000000")})
    assert (plans.plan(drawn)["shapes"], drawn.extent, drawn.labels((0, 0, 1, 1), 100)) == ([], None, [])
    assert color(drawn.picture((0, 0, 1, 1), 4, 4), 1, 1) is CLEAR


@pytest.mark.parametrize("ref", ["a.shp", "库.gdb/a", "库.gpkg/a"])
def test_a_large_layer_is_a_picture_with_holes_classes_and_its_filter(draw, monkeypatch, ref):
    monkeypatch.setattr(glimpse, "FEW_ROWS", 1)
    shapes = [square(0, 0, 60) - square(20, 20, 20), square(25, 25, 5), square(70, 0, 20), square(70, 50, 20)]
    drawn = draw(
        shapes, ref=ref, style={"theme": KINDS, "where": "n < 3", "outline": "none"}, 类=list("甲乙乙甲"), n=range(4)
    )
    picture = drawn.picture((X, Y, X + 100, Y + 100), 100, 100)
    assert drawn.is_picture and plans.plan(drawn)["shapes"] is None
    places = [(10, 10), (35, 35), (27, 27), (80, 10), (80, 60), (65, 10)]
    assert [color(picture, *place) for place in places] == [RED, CLEAR, BLUE, BLUE, CLEAR, CLEAR]
    ids = drawn.data.ids.tolist()
    assert [drawn.id_at(X + x, Y + y, 0.5) for x, y in places] == [ids[0], None, ids[1], ids[2], None, None]
    assert drawn.ids_within((X + 22, Y + 22, X + 38, Y + 38)).tolist() == [ids[1]]


def test_features_of_a_pixel_are_painted_without_being_read(draw, monkeypatch):
    monkeypatch.setattr(glimpse, "FEW_ROWS", 1)
    monkeypatch.setattr(painting, "_MANY", 1)
    cells = [(x, y) for x in range(0, 10) for y in range(0, 10, 2)]
    drawn = draw([square(x, y, 1) for x, y in cells], style={"theme": KINDS}, 类=["甲乙"[x > 4] for x, _ in cells])
    monkeypatch.setattr(glimpse, "shapes", None)
    picture = drawn.picture((X, Y, X + 10, Y + 10), 10, 10)
    for x in range(10):
        assert [color(picture, x, y) for y in range(10)] == [BLUE if x > 4 else RED, CLEAR] * 5


def test_lines_and_points_in_a_picture(draw):
    line = shapely.LineString([(X - 1e6, Y + 20), (X + 1e6, Y + 20)])
    picture = draw([line], style={"size": 5}).picture((X, Y, X + 100, Y + 100), 100, 100)
    assert [color(picture, 50, y) for y in (15, 19, 25)] == [CLEAR, RED, CLEAR]
    picture = draw([shapely.Point(X + 50, Y + 50)], ref="b.shp", style={"size": 20}).picture(
        (X, Y, X + 100, Y + 100), 200, 200, 2
    )
    assert [color(picture, 100 + dx, 100) for dx in (0, 14, 23)] == [RED, RED, CLEAR]


def test_a_heat_map_is_hottest_where_the_weight_is(draw):
    points = [shapely.Point(X + x, Y + 150) for x in (60, 61, 62, 240)]

    def hotter_on_the_left(field, ref):
        style = {"theme": Theme("heatmap", field, ["#0000ff", "#ff0000"], [20])}
        picture = draw(points, ref=ref, style=style, 重=[1, 1, 1, 9]).picture((X, Y, X + 300, Y + 300), 300, 300)
        assert color(picture, 150, 150) is CLEAR
        return color(picture, 61, 150)[0] > color(picture, 240, 150)[0]

    assert hotter_on_the_left("", "a.shp") and not hotter_on_the_left("重", "b.shp")


def test_a_label_stands_inside_the_visible_part_and_along_a_line(draw):
    style = {"labels": Labels("名", 12, "#000000")}
    horseshoe = square(0, 0, 90) - shapely.box(X + 15, Y + 15, X + 95, Y + 75)
    drawn = draw([horseshoe, square(50, 40, 3), square(0, 0, 50)], style=style, 名=["大", "太小", None])
    [whole] = drawn.labels((X, Y, X + 100, Y + 100), 100)
    [part] = drawn.labels((X + 60, Y + 60, X + 100, Y + 100), 100)
    assert whole.text == "大" and horseshoe.contains(shapely.Point(whole.x, whole.y))
    assert (part.x, part.y) == pytest.approx((X + 75, Y + 82.5))
    [road] = draw([shapely.LineString([(X + 90, Y + 90), (X, Y)])], ref="b.shp", style=style, 名=[1.239]).labels(
        (X, Y, X + 100, Y + 100), 100
    )
    assert (road.text, road.angle) == ("1.24", 45)


def test_a_layer_still_draws_when_its_field_is_gone(draw):
    drawn = draw([square(0, 0, 1)], style={"theme": KINDS})
    assert "「类」" in drawn.notice and [symbol.fill for symbol in drawn.legend()] == ["#ff0000"]


def test_a_raster_is_drawn_in_place_with_nodata_clear(tmp_path):
    cells = np.array([[1, 2], [-9, 2]], "float32").repeat(50, 0).repeat(50, 1)
    # Its centre is on the central meridian at 30° north.
    grid = {"transform": from_origin(499_500, 3_320_613.398, 10, 10), "crs": "EPSG:4547", "nodata": -9}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 100, 100, 1, dtype="float32", **grid) as raster:
        raster.write(cells, 1)
    theme = Theme("graduated", "", ["#ff0000", "#0000ff"], [0, 1, 2])
    drawn = drawing.of(Workspace(tmp_path), MapLayer("a", "a.tif", "raster", "#000000", theme=theme))
    x, y = mercator(114, 30)
    picture = drawn.picture((x - 1000, y - 1000, x + 1000, y + 1000), 200, 200)
    places = [(97, 102), (102, 102), (97, 97), (102, 97), (155, 110), (161, 110)]  # 500 m is 577 m on the plane
    assert [color(picture, *place) for place in places] == [RED, BLUE, CLEAR, BLUE, BLUE, CLEAR]
    assert [drawn.values_at(x + dx, y - 50) for dx in (50, -50, 900)] == [[2], [None], []]
    assert color(drawn.picture((0, 0, 10, 10), 5, 5), 2, 2) is CLEAR


def test_measuring_is_on_the_ellipsoid():
    assert "111,319.5 米" in measuring.describe([(0, 0), (1, 0)], False)  # a degree of the equator
    # 111.3195 m by 110.5743 m
    assert "12,309 平方米（18.46 亩）" in measuring.describe([(0, 0), (0.001, 0), (0.001, 0.001), (0, 0.001)], True)
    assert "交叉" in measuring.describe([(0, 0), (1, 1), (1, 0), (0, 1)], True)
