"""What the map asks the server for."""

from collections.abc import Callable
from importlib.resources import files
from threading import Thread

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from fishbone import settings
from fishbone.faults import explain
from fishbone.maps import tianditu
from fishbone.web import reading
from fishbone.web.gate import COOKIE
from fishbone.web.office import Office
from fishbone.web.wiring import STATIC


def add(app: FastAPI, office: Office) -> None:
    tiles = tianditu.Tiles(settings.home() / "tiles")
    Thread(target=tiles.trim, daemon=True).start()
    app.mount("/fb/static", StaticFiles(directory=STATIC))
    app.mount("/fb/leaflet", StaticFiles(directory=str(files("js_lib_leaflet") / "static" / "js_lib_leaflet")))

    @app.get("/fb/map")
    def map_page() -> Response:
        return HTMLResponse(office.map_frame())

    @app.get("/fb/shapes")
    def shapes(source: str) -> Response:
        return _json(lambda: office.read(reading.shapes, source))

    @app.get("/fb/highlight")
    def highlight(request: Request) -> Response:
        marked = office.visitor(request.cookies.get(COOKIE, "")).highlight
        return _json(
            lambda: office.read(reading.shapes, marked.sources[0], marked.ids) if marked else '{"features":[]}'
        )

    @app.get("/fb/attributes")
    def attributes(source: str, id: int) -> Response:
        return _json(lambda: office.read(reading.attributes, source, id))

    @app.get("/fb/tiles/{layer}/{z}/{x}/{y}")
    def tile(layer: str, z: int, x: int, y: int) -> Response:
        try:
            content = tiles.get(layer, z, x, y)
        except Exception as error:
            return _problem(error)
        return Response(content, headers={"Cache-Control": "max-age=86400"}, media_type=tianditu.media_type(content))


def _json(produce: Callable[[], str]) -> Response:
    try:
        return Response(produce(), headers={"Cache-Control": "no-store"}, media_type="application/json")
    except Exception as error:
        return _problem(error)


def _problem(error: Exception) -> Response:
    problem = explain(error)
    status = 503 if problem.code in ("service", "engine") else 404
    return JSONResponse({"problem": problem.message}, status, {"Cache-Control": "no-store"})
