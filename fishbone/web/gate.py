"""The one check that every request passes, and the headers that every reply gets."""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

COOKIE = "fishbone_visitor"
# Whatever text reaches the page, the browser will load nothing from elsewhere. Gradio needs inline scripts and eval.
_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval' blob:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'self'; form-action 'self'; base-uri 'self'"
)
# Gradio also has routes that serve, receive and fetch files. The page needs none of them.
_GRADIO_API_IN_USE = re.compile(r"/gradio_api/(queue/(join|data)|heartbeat/\w+|info/?|app_id|cancel|reset/?)")


class Gate:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.append("Content-Security-Policy", _POLICY)  # a route's stricter one holds as well
                headers["X-Content-Type-Options"] = "nosniff"
                if scope["path"] == "/" and COOKIE not in request.cookies:
                    headers.append("Set-Cookie", f"{COOKIE}={secrets.token_hex(16)}; Path=/; HttpOnly; SameSite=Lax")
            await send(message)

        # Compressing Gradio's scripts for the same computer would take longer than sending them.
        scope["headers"] = [header for header in scope["headers"] if header[0] != b"accept-encoding"]
        app = self._app if self._admits(request) else PlainTextResponse("请用启动时显示的地址打开小鱼骨。", 403)
        await app(scope, receive, send_with_headers)

    def _admits(self, request: HTTPConnection) -> bool:
        host, path = request.headers.get("host"), request.scope["path"]
        if host not in self._hosts or request.headers.get("origin") not in (None, f"http://{host}"):
            return False
        # Another site's <img> or <script> carries no Origin. Such a site may link to the page, and no more.
        if path != "/" and request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return False
        return not path.startswith("/gradio_api") or bool(_GRADIO_API_IN_USE.fullmatch(path))
