"""Colouring parcels by class and printing them, on public data, with tools alone and no network."""

import socket

import numpy as np
import pyogrio
import pytest
import shapely
from pyproj import Geod

from fishbone import Session
from tests.maps.printing.reading import corners, fonts, neat_line, painted, pixel_of, pixels, svg, texts
from tests.support import done

TITLE = "2018年土地利用现状图"
DPI = 150
CLASSES = {"city", "farmland", "garden", "water", "woodland"}


def test_parcels_are_coloured_by_class_and_printed(real, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was used"))
    folder = real("landuse")
    session = Session(folder)
    done(session, "add_layer", layer="2018.shp")
    done(session, "set_unique_value_renderer", layer="2018", field="DLMC")
    done(session, "zoom_to_layer", layer="2018")
    result = done(session, "export_map", output="现状图.png", title=TITLE, dpi=DPI)
    done(session, "export_map", output="现状图.svg", title=TITLE)
    picture, tree = pixels(folder / "现状图.png"), svg(folder / "现状图.svg")
    west, south, east, north = extent = result.data["extent"]
    assert not result.warnings and west < 113.05 < east and south < 22.96 < north

    # A character that the font lacks would be a box from another font.
    assert {TITLE, "图　例", "北", "113°03′00″E", "22°58′00″N"} <= set(texts(tree))
    assert fonts(tree) == {"NotoSansSC-Regular"}

    # Each class has, wherever it is wide enough to sample, the colour of the swatch before its name.
    assert set(result.data["legend"]) == CLASSES and len(result.data["legend"]) == 5
    parcels = pyogrio.read_dataframe(folder / "2018.shp")
    cores = parcels.set_geometry(parcels.buffer(-12)).loc[lambda rows: ~rows.is_empty]
    spots = cores.set_geometry(cores.representative_point())
    spots = spots[[parcels.intersects(spot).sum() == 1 for spot in spots.geometry]].to_crs(4326)
    swatches = {name: _swatch(picture, tree, name) for name in CLASSES}
    assert len(set(swatches.values())) == 5 and set(spots.DLMC) == CLASSES and len(spots) > 50
    found = picture[pixel_of(picture, extent, *shapely.get_coordinates(spots.geometry).T)]
    assert all(painted(color, swatches[name]) for color, name in zip(found, spots.DLMC, strict=True))

    # The neat line's ground size gives the scale both ways, and the bar is as long as its last figure says.
    scale, geod, (left, top, right, bottom) = result.data["scale"], Geod(ellps="GRS80"), neat_line(picture)
    ground = geod.inv(west, (south + north) / 2, east, (south + north) / 2)[2], geod.inv(west, south, west, north)[2]
    assert ground / (np.array([right - left, bottom - top]) * 0.0254 / DPI) == pytest.approx([scale] * 2, rel=1.5e-3)
    shown = texts(tree)
    assert f"比例尺　1:{scale // 1000} {scale % 1000:03}" in shown
    metres = float(shown[shown.index("米") - 1])
    assert np.ptp(corners(tree, "scale-bar")[:, 0]) == pytest.approx(metres / scale * 1000, abs=0.01)


def _swatch(picture, tree, name):
    """The picture's colour 6 mm to the left of where the SVG puts this text."""
    group = next(group for group in tree.iterfind(".//{*}g") if len(group) and (group[0].text or "").strip() == name)
    x, y = map(float, group[1].get("transform").partition("(")[2].partition(")")[0].split())
    return tuple(picture[round((y / 72 - 1 / 25.4) * DPI), round((x / 72 - 6 / 25.4) * DPI)].tolist())
