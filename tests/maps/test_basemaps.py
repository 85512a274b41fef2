import io
import math
import os

import pytest
from PIL import Image

from fishbone.errors import FishBoneError
from fishbone.maps import fetching
from fishbone.maps.basemaps import BASE_MAPS, Tiles, media_type
from tests.maps.mock_tianditu import KEY, picture, serving


@pytest.fixture
def service(monkeypatch):
    yield from serving(monkeypatch)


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
        pytest.param(200, picture("vec_w")[:100], "没有返回图片", id="cut short"),
    ],
)
def test_a_refusal_is_explained_not_kept_and_not_asked_again(service, tmp_path, status, body, said):
    service.reply = status, body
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
    os.utime(next(tmp_path.glob("*/vec/*")), (0, 0))  # long overdue for renewal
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


def test_a_slow_service_is_left_alone_but_a_spent_quota_stops_only_its_layer(service, tmp_path, monkeypatch):
    tiles = Tiles(tmp_path)
    service.reply = lambda query: (429, "") if query["T"] == "vec_w" else None
    with pytest.raises(FishBoneError, match="配额"):
        tiles.get("vec", 1, 0, 0)
    assert tiles.get("ter", 1, 0, 0) == picture("ter_w")
    monkeypatch.setattr(fetching, "REPLY_SECONDS", 0.05)
    service.flowing.clear()
    with pytest.raises(FishBoneError, match="超时"):
        tiles.get("img", 1, 0, 0)
    service.flowing.set()
    with pytest.raises(FishBoneError, match="超时"):
        tiles.get("cia", 1, 0, 0)


def test_amap_and_osm_are_opt_in_and_never_see_the_key(service, tmp_path, monkeypatch):
    def usable():
        return [name for name, base in BASE_MAPS.items() if not base.why_unavailable()]

    with pytest.raises(FishBoneError, match="还没有启用"):
        Tiles(tmp_path).get("osm", 3, 6, 2)
    assert (usable(), service.queries) == (["vector", "imagery", "terrain"], [])
    monkeypatch.setenv("FISHBONE_BASEMAPS", "OSM，amap")
    Tiles(tmp_path).get("osm", 3, 6, 2)
    assert service.queries == [{"path": "/3/6/2.png"}]
    assert media_type(Tiles(tmp_path).get("amap_img", 15, 26978, 12416)) == "image/jpeg"
    assert KEY not in str(service.queries)
    monkeypatch.setenv("TIANDITU_KEY", "")
    assert usable() == ["amap", "amap_imagery", "osm"]


def tile_and_pixel(lon, lat, z):
    across, down = (lon + 180) / 360, 0.5 - math.log(math.tan(math.radians(45 + lat / 2))) / (2 * math.pi)
    return tuple(zip(*(divmod(int(share * 256 * 2**z), 256) for share in (across, down)), strict=True))


@pytest.mark.parametrize("z", [12, 15, 18])
def test_what_amap_draws_at_its_shifted_position_is_served_at_the_true_one(service, tmp_path, monkeypatch, z):
    shifted_tile, shifted_pixel = tile_and_pixel(116.4037436, 39.9101035, z)
    true_tile, true_pixel = tile_and_pixel(116.3975, 39.9087, z)

    def with_one_red_dot(query):
        tile, file = Image.new("RGB", (256, 256)), io.BytesIO()
        if (int(query["x"]), int(query["y"])) == shifted_tile:
            tile.putpixel(shifted_pixel, (255, 0, 0))
        tile.save(file, "PNG")
        return 200, file.getvalue()

    service.reply = with_one_red_dot
    monkeypatch.setenv("FISHBONE_BASEMAPS", "amap")
    served = Image.open(io.BytesIO(Tiles(tmp_path).get("amap", z, *true_tile)))
    assert served.getchannel("R").getbbox()[:2] == pytest.approx(true_pixel, abs=1)
    assert served.getchannel("A").getextrema() == (255, 255)
