"""Tianditu's tile service on loopback, with the refusals that the real one gives."""

import io
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from PIL import Image

KEY = "0123456789abcdef0123456789abcdef"


def picture(layer):
    file = io.BytesIO()
    if layer == "img_w":
        Image.new("RGB", (256, 256), (60, 90, 60)).save(file, "JPEG")
    else:
        Image.new("RGBA", (256, 256), (245, 243, 235, 255 if layer == "vec_w" else 0)).save(file, "PNG")
    return file.getvalue()


class MockTianditu:
    """Set `reply` to a status and a body to send that instead of tiles; clear `flowing` to make requests hang."""

    def __init__(self):
        self.queries, self.reply, self.flowing = [], None, threading.Event()
        self.flowing.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        mock, query = self.server.mock, dict(parse_qsl(urlsplit(self.path).query))
        mock.queries.append(query)
        mock.flowing.wait()
        if mock.reply:
            status, body = mock.reply
        elif "Mozilla" in self.headers["User-Agent"]:
            status, body = 403, json.dumps({"code": 301013, "msg": "权限类型错误"}).encode()
        elif query.get("tk") != KEY:
            status, body = 403, json.dumps({"code": 301001, "msg": f"非法key {query.get('tk')}"}).encode()
        else:
            status, body = 200, picture(query["T"])
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "image/jpg")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
