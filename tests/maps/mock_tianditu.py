"""Tianditu on loopback, with the quirks and refusals reported of the real one. It stands in for Amap and OSM too."""

import io
import json
import math
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

KEY = "0123456789abcdef0123456789abcdef"
BROWSER_KEY, SPENT_KEY = "b" * 32, "5" * 32
LANDMARK = (116.3975, 39.9087)
ADDRESS = "北京市东城区东华门街道天安门"
_METRES_NORTH, _METRES_EAST = 111_032.9, 85_507.5  # in a degree at the landmark, from the ellipsoid's two radii


def poi(name, east, north, **more):
    """A place this many metres from the landmark."""
    lonlat = f"{LANDMARK[0] + east / _METRES_EAST:.7f},{LANDMARK[1] + north / _METRES_NORTH:.7f}"
    return {"name": name, "lonlat": lonlat, "address": "长安街1号", "phone": "", "hotPointID": name, **more}


def picture(layer):
    file = io.BytesIO()
    if layer in ("img_w", "ter_w"):
        Image.new("RGB", (256, 256), (60, 90, 60)).save(file, "JPEG")
    else:
        Image.new("RGBA", (256, 256), (245, 243, 235, 255 if layer == "vec_w" else 0)).save(file, "PNG")
    return file.getvalue()


class MockTianditu:
    """Set `reply` to a status and a body, or to a function from the query to these or None, to send that instead.

    Clear `flowing` to make requests hang. `addresses` and `pois` are all that it knows.
    """

    def __init__(self):
        self.queries, self.reply, self.flowing = [], None, threading.Event()
        self.addresses = {
            "天安门": {"lon": str(LANDMARK[0]), "lat": str(LANDMARK[1]), "level": "兴趣点", "score": 100},
            "人民公园": {"lon": 104.0575, "lat": 30.6593, "level": "兴趣点", "score": "43"},
            "东城区": {"lon": 116.41, "lat": 39.927, "level": "区县", "score": 100},
        }
        self.pois = [
            poi("东来餐厅", 300, 0, phone="010-65000000", typeName="中餐馆"),
            poi("北街餐厅", 0, 120),
            poi("圈外餐厅", 0, -530),
            poi("东来餐厅", 300, 0),
            poi("西南餐厅", -270, -360),
            poi("远郊餐厅", 1500, 0),
            poi("长安银行", 50, 0),
        ]
        self.flowing.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def settings(self):
        return {f"{provider}_BASE_URL": self.url for provider in ("TIANDITU", "AMAP", "OSM")} | {"TIANDITU_KEY": KEY}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, query, agent):
        if reply := self.reply(query) if callable(self.reply) else self.reply:
            return reply
        if path == "/appmaptile" or path.endswith(".png"):
            return 200, picture("img_w" if query.get("style") == "6" else "vec_w")
        if refusal := _refusal(query.get("tk", ""), agent):
            return refusal
        if path == "/DataServer":
            return 200, picture(query["T"])
        if path == "/geocoder":
            return 200, self._geocode(**json.loads(query["ds"])) if "ds" in query else _reverse(query)
        return (200, self._search(json.loads(query["postStr"]))) if path == "/v2/search" else (404, "<h1>404</h1>")

    def _geocode(self, keyWord):
        if keyWord not in self.addresses:
            return {"status": "404", "msg": "无结果", "searchVersion": "7.5"}
        return {"status": "0", "msg": "ok", "location": self.addresses[keyWord] | {"keyWord": keyWord}}

    def _search(self, asked):
        needs = {3: {"pointLonlat", "queryRadius"}, 2: {"mapBound", "level"}, 12: {"specify"}}[asked["queryType"]]
        if not needs | {"keyWord", "start", "count"} <= set(asked):
            return _status(2003)
        start, count = asked["start"], asked["count"]
        if start > 300 or count > 300 or asked.get("queryRadius", 0) > 10_000 or not 1 <= asked.get("level", 1) <= 18:
            return _status(2001)
        if start + count > 500:
            return _status(2007)
        if asked.get("level", 18) < 8:
            districts = [
                {"adminName": "北京市", "adminCode": 156110000, "count": 812},
                {"name": "天津市", "count": "95"},
            ]
            return _status(1000, resultType=2, count=907, statistics={"allAdmins": districts})
        if asked["keyWord"] == "东城区":
            return _status(1000, resultType=3, count=1, area={"name": "东城区", "lonlat": "116.41,39.927"})
        hits = [hit for one in self.pois if asked["keyWord"] in one["name"] and (hit := _in_scope(one, asked))]
        page = {"pois": hits[start : start + count]} if hits else {}
        return _status(1000, resultType=1, count=str(len(hits)), lineData=[], **page)


def _status(infocode, **rest):
    return {"status": {"infocode": infocode, "cndesc": "服务正常" if infocode == 1000 else "参数错误"}, **rest}


def _in_scope(place, asked):
    """Its circle is a tenth too wide, and its distances are rounded text."""
    lon, lat = map(float, place["lonlat"].split(","))
    if "mapBound" in asked:
        west, south, east, north = map(float, asked["mapBound"].split(","))
        return west <= lon <= east and south <= lat <= north and place
    if "specify" in asked:
        return asked["specify"] in ("东城区", "156110101") and place
    middle_lon, middle_lat = map(float, asked["pointLonlat"].split(","))
    metres = math.hypot((lon - middle_lon) * _METRES_EAST, (lat - middle_lat) * _METRES_NORTH)
    distance = f"{metres / 1000:.1f}km" if metres > 999 else f"{round(metres, -2):.0f}m"
    return metres <= 1.1 * asked["queryRadius"] and place | {"distance": distance}


def _reverse(query):
    asked = json.loads(query["postStr"])
    if query.get("type") != "geocode" or asked.get("ver") != 1:
        return {"status": "1", "msg": "参数错误"}
    parts = {"province": "北京市", "city": "", "county": "东城区", "county_code": "156110101", "poi_distance": "12"}
    is_known = math.dist((asked["lon"], asked["lat"]), LANDMARK) < 0.1
    result = {"formatted_address": ADDRESS if is_known else "", "addressComponent": parts if is_known else {}}
    return {"status": "0", "msg": "ok", "result": result}


def _refusal(key, agent):
    if not key or " " in key:
        return 418, "<html>您的请求疑似攻击行为</html>"
    if (key == BROWSER_KEY) != ("Mozilla" in agent):
        return 403, {"code": 301012 if key == BROWSER_KEY else 301013, "msg": "权限类型错误"}
    if key == SPENT_KEY:
        return 429, {"code": 302010, "msg": "该tk已限流"}
    return None if key == KEY else (403, {"code": 301001, "msg": f"非法key {key}"})


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        mock, url = self.server.mock, urlsplit(self.path)
        query = dict(parse_qsl(url.query)) or {"path": url.path}
        mock.queries.append(query)
        mock.flowing.wait()
        status, body = mock.answer(url.path, query, self.headers["User-Agent"])
        body = json.dumps(body) if isinstance(body, dict | list) else body
        body = body.encode() if isinstance(body, str) else body
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "image/jpg")
            self.send_header("Cache-Control", "max-age=432000")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)


def serving(monkeypatch):
    """The body of a fixture: a mock that every map setting points at."""
    with MockTianditu() as mock:
        for name, value in mock.settings().items():
            monkeypatch.setenv(name, value)
        yield mock
