import json

import pytest

from fishbone.errors import FishBoneError
from fishbone.maps.basemaps import Tiles, media_type
from tests.maps.mock_tianditu import KEY, MockTianditu, picture


@pytest.fixture
def service(monkeypatch):
    with MockTianditu() as mock:
        monkeypatch.setenv("TIANDITU_BASE_URL", mock.url)
        monkeypatch.setenv("TIANDITU_KEY", KEY)
        yield mock


def test_a_tile_is_fetched_once_and_outlives_a_restart(service, tmp_path):
    assert Tiles(tmp_path).get("vec", 15, 26978, 12416) == Tiles(tmp_path).get("vec", 15, 26978, 12416)
    assert service.queries == [{"T": "vec_w", "x": "26978", "y": "12416", "l": "15", "tk": KEY}]
    assert media_type(Tiles(tmp_path).get("img", 1, 0, 0)) == "image/jpeg"


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (403, {"code": 301012}, "服务端"),
        (403, {"code": 301001, "msg": KEY}, "不认这个密钥"),
        (200, {"code": "302010"}, "配额"),
        (429, "", "配额"),
        (418, "<html>firewall</html>", "HTTP 418"),
        (200, "<html>log in</html>", "没有返回图片"),
    ],
)
def test_a_refusal_is_explained_not_kept_and_not_asked_again(service, tmp_path, status, body, said):
    service.reply = status, (json.dumps(body) if isinstance(body, dict) else body).encode()
    tiles = Tiles(tmp_path)
    for x in (0, 1):
        with pytest.raises(FishBoneError, match=said) as raised:
            tiles.get("vec", 1, x, 0)
        assert KEY not in raised.value.message
    assert len(service.queries) == 1
    service.reply = None
    assert Tiles(tmp_path).get("vec", 1, 0, 0) == picture("vec_w")


def test_a_new_key_is_tried_at_once(service, tmp_path, monkeypatch):
    tiles = Tiles(tmp_path)
    monkeypatch.setenv("TIANDITU_KEY", "wrong")
    with pytest.raises(FishBoneError, match="不认这个密钥"):
        tiles.get("vec", 1, 0, 0)
    monkeypatch.setenv("TIANDITU_KEY", KEY)
    assert tiles.get("vec", 1, 0, 0) == picture("vec_w")


def test_kept_tiles_are_served_while_the_service_is_away(service, tmp_path):
    tiles = Tiles(tmp_path)
    tiles.get("vec", 1, 0, 0)
    service.__exit__()
    with pytest.raises(FishBoneError, match="连不上天地图"):
        tiles.get("vec", 1, 1, 0)
    assert tiles.get("vec", 1, 0, 0) == picture("vec_w")


@pytest.mark.parametrize("tile", [("..", 1, 0, 0), ("vec", 19, 0, 0), ("vec", 1, 2, 0), ("vec", 1, 0, -1)])
def test_no_request_is_made_for_a_tile_that_cannot_exist(service, tmp_path, tile):
    with pytest.raises(FishBoneError):
        Tiles(tmp_path).get(*tile)
    assert service.queries == []


def test_the_cache_keeps_to_its_budget(service, tmp_path):
    tiles = Tiles(tmp_path)
    size = max(len(tiles.get("vec", 3, x, 0)) for x in range(5))
    tiles.trim(2 * size)
    assert sum(file.is_file() for file in tmp_path.rglob("*")) == 2
