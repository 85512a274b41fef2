"""The map panel: a frame that is loaded once, and the scene that is passed to it."""

import json

from fishbone import settings
from fishbone.maps import tianditu
from fishbone.web import reading
from fishbone.web.office import Office
from fishbone.web.visitor import Mark, Visitor
from fishbone.web.wiring import Wiring


def build(wiring: Wiring) -> None:
    frame = wiring.panel("fb-map", _scene, "relay.js", html_template='<iframe src="/fb/map" title="地图"></iframe>')
    wiring.acts(frame, {"toggle": _toggle, "remove": _remove, "refresh": _refresh})


def _scene(visitor: Visitor) -> str:
    office = visitor.office
    return json.dumps(
        {
            "workspace": str(office.root),
            "layers": office.snapshot and office.snapshot.map_layers,
            "focus": _mark(visitor.focus),
            "highlight": _mark(visitor.highlight),
            "base": _base_maps(office),
        }
    )


def _mark(mark: Mark | None) -> dict[str, object] | None:
    return {"token": mark.token, "sources": mark.sources, "always": mark.always} if mark else None


def _base_maps(office: Office) -> dict[str, object]:
    if not settings.get("TIANDITU_KEY"):
        return {"maps": {}, "notice": tianditu.NO_KEY}
    return {
        "maps": tianditu.BASE_MAPS,
        "maxZoom": tianditu.MAX_ZOOM,
        "attribution": tianditu.attribution(),
        "version": office.settings_version,  # a new key deserves a new try
    }


def _toggle(visitor: Visitor, name: str, visible: bool) -> None:
    visitor.office.read(reading.set_visible, name, visible is True)
    visitor.office.refresh()


def _remove(visitor: Visitor, name: str) -> None:
    visitor.office.read(reading.remove, name)
    visitor.office.refresh()


def _refresh(visitor: Visitor) -> None:
    if not visitor.is_busy and not visitor.office.is_busy:
        visitor.office.in_background(visitor.refresh)
        if visitor.office.model_hint:
            visitor.office.in_background(visitor.office.check_model)
