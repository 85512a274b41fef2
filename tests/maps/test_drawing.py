import json
import math

import geopandas
import pytest
import shapely

from fishbone.data.layer import open_layer
from fishbone.data.workspace import Workspace
from fishbone.maps import old_drawing as drawing
from fishbone.maps import scene, store

pytestmark = pytest.mark.filterwarnings("ignore:'crs' was not provided")


@pytest.fixture
def layer(tmp_path):
    def write(shapes, crs):
        geopandas.GeoDataFrame({"n": range(len(shapes))}, geometry=shapes, crs=crs).to_file(tmp_path / "a.shp")
        return open_layer(Workspace(tmp_path).find("a.shp"))

    return write


def draw(layer, ids=None):
    return json.loads(drawing.draw(layer, ids))


def test_shapes_land_in_longitude_and_latitude_with_their_ids(layer):
    radius = 6378137  # Web Mercator by its formula
    point = shapely.Point(radius * math.radians(114), radius * math.log(math.tan(math.radians(45 + 30 / 2))), 12)
    drawn = draw(layer([None, point], 3857))
    assert drawn == {
        "features": [{"type": "Feature", "id": 1, "geometry": {"type": "Point", "coordinates": [114, 30]}}],
        "notice": "",
        "unplaced": "",
    }


@pytest.mark.parametrize(("crs", "said"), [(None, "没有坐标系"), (4490, "不符")])
def test_data_with_no_known_place_is_marked(layer, crs, said):
    source = layer([shapely.Point(500_000, 3_400_000), shapely.Point(500_200, 3_400_100)], crs)
    drawn = draw(source)
    assert said in drawn["unplaced"]
    first, second = (feature["geometry"]["coordinates"] for feature in drawn["features"])
    assert first == [0, 0]
    assert second[0] == pytest.approx(2 * second[1])
    assert draw(source, [1])["features"] == drawn["features"][1:]


def test_a_stray_feature_is_left_out_and_counted(layer):
    drawn = draw(layer([shapely.Point(114, 30), shapely.Point(500_000, 3_400_000), shapely.Point(114, 31)], 4490))
    assert [feature["id"] for feature in drawn["features"]] == [0, 2]
    assert "1 个要素" in drawn["notice"]


def test_too_many_features_are_capped_but_any_can_be_highlighted(layer, monkeypatch):
    monkeypatch.setattr(drawing, "MAX_FEATURES", 3)
    source = layer([shapely.Point(114, 30 + n) for n in range(5)], 4490)
    assert len(draw(source)["features"]) == 3
    assert "共 5 个，只画出前 3 个" in draw(source)["notice"]
    assert [feature["id"] for feature in draw(source, [4])["features"]] == [4]


def test_too_many_vertices_are_simplified_and_small_shapes_stay(layer, monkeypatch):
    monkeypatch.setattr(drawing, "MAX_VERTICES", 200)
    drawn = draw(layer([shapely.Point(114, 30).buffer(size, quad_segs=500) for size in (1, 1e-5)], 4490))
    large, small = (shapely.geometry.shape(feature["geometry"]) for feature in drawn["features"])
    assert shapely.get_num_coordinates([large, small]).sum() <= 200
    assert large.area == pytest.approx(math.pi, rel=0.01)
    assert small.area > 0
    assert "简化" in drawn["notice"]


def test_an_empty_layer_draws_nothing(layer):
    assert draw(layer([None], 4490))["features"] == []


def test_the_scene_follows_the_data(layer, tmp_path):
    workspace = Workspace(tmp_path)
    store.show(workspace, layer([shapely.Point(114, 30)], 4490).item, "point")
    first = scene.layers(workspace)
    assert scene.layers(workspace) == first
    layer([shapely.Point(114, 30)] * 2, 4490)
    assert scene.layers(workspace)[0]["version"] != first[0]["version"]
    (tmp_path / "a.shp").unlink()
    assert scene.layers(workspace) == []
