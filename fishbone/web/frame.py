"""The page inside the map's frame."""

_SCRIPTS = (
    "leaflet/leaflet.js",
    *(f"parts/{name}.js" for name in ("parts", "shapes", "labels")),
    *(f"static/{name}.js" for name in ("requests", "basemap", "layer", "layerlist", "toolbar", "hand", "map")),
)
_STYLES = ("leaflet/leaflet.css", "parts/parts.css", "static/map.css")


def render() -> str:
    """An empty Folium map that loads only our own files. `startMap` in map.js fills it and keeps it up to date."""
    import folium
    from folium.template import Template

    page = folium.Map((35, 105), zoom_start=4, tiles=None, zoom_control=False, zoom_snap=0.25)
    page.default_js = [(path, f"/fb/{path}") for path in _SCRIPTS]
    page.default_css = [(path, f"/fb/{path}") for path in _STYLES]
    page.glyphicons_css = ""  # names a font on a CDN
    start = folium.MacroElement()
    start._template = Template("{% macro script(this, kwargs) %}startMap({{ this._parent.get_name() }});{% endmacro %}")
    return page.add_child(start).get_root().render()
