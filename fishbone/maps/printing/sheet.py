"""The printed page: a title over the neat line, a panel for north, scale and legend, and notes below."""

from dataclasses import dataclass

import numpy as np
import shapely

from fishbone.errors import FishBoneError, warn
from fishbone.maps.document import Extent, Place
from fishbone.maps.labelling import Label
from fishbone.maps.mercator import Placement, in_metres
from fishbone.maps.printing import captions, furniture, paper
from fishbone.maps.printing.base import draw_base_map
from fishbone.maps.printing.frame import MM_PER_PIXEL, Frame, meet
from fishbone.maps.printing.labels import Labeller
from fishbone.maps.printing.layers import draw_layer, draw_shapes
from fishbone.maps.printing.legend import Legend, Row, rows_of
from fishbone.maps.printing.pen import Pen, inset
from fishbone.maps.printing.subject import Subject, is_cut, shows
from fishbone.maps.symbols import Symbol
from fishbone.progress import tracked

PAGES = {"A4": (297, 210), "A3": (420, 297)}
_MARGIN, _TITLE_BAND, _FOOT, _GUTTER = 12, 17, 12, 2.5  # millimetres
_COMPASS = (48, 42)  # the cell of the north arrow and the scale
_PLACE_SYMBOLS = {
    "poi": Symbol("搜索到的地点", "#f97316", "#ffffff", 2, 11),
    "landmark": Symbol("标记的地点", "#dc2626", "#ffffff", 2, 18),
}
_PLACE_NAMES = {"poi": (12.0, "#9a3412"), "landmark": (13.0, "#b91c1c")}  # size and colour, as in static/parts.js


@dataclass(frozen=True)
class Setup:
    title: str
    page: str
    layout: str  # landscape, portrait or auto
    dpi: int
    scale: int | None = None
    grid: str = "degrees"  # or metres, or none
    author: str = ""
    note: str = ""


@dataclass(frozen=True)
class Printed:
    content: bytes
    layout: str
    frame: Frame
    layers: list[str]
    legend: list[str]
    labels: int
    attribution: str


def print_map(subject: Subject, setup: Setup, format: str) -> Printed:
    west, south, east, north = subject.bounds
    is_tall = north - south > 1.15 * (east - west) if setup.layout == "auto" else setup.layout == "portrait"
    width, height = PAGES[setup.page][:: -1 if is_tall else 1]
    body = (_MARGIN, _MARGIN + _FOOT - 2, width - _MARGIN, height - _MARGIN - _TITLE_BAND + 2)
    # The legend's size decides the frame, and the frame which layers are in the legend.
    roomy = _legend(subject, None, body, is_tall)
    outer, compass, panel = _boxes(body, roomy, is_tall)
    frame = Frame.around(subject.bounds, inset(outer, furniture.BAND), not subject.unplaced, setup.scale)
    if setup.scale and subject.unplaced:
        warn("scale_ignored", f"这个图层{subject.unplaced}，不能按比例尺出图。请先为它定义坐标系。")
    elif setup.scale and is_cut(subject, frame.bounds):
        warn("map_cut", f"按 1:{setup.scale}，这张纸只容得下中间的一部分。要看全，请不填比例尺，或改用更大的纸。")
    legend = _legend(subject, frame.bounds, body, is_tall)
    legend = legend if np.less_equal(legend.size, np.subtract(panel[2:], panel[:2]) + 0.01).all() else roomy
    shown = [at for at, one in enumerate(subject.drawings) if shows(one, frame.bounds)]
    placements = [subject.placements[at] for at in shown]
    grid = _projection(placements) if setup.grid == "metres" and frame.scale else None

    with paper.blank(width, height) as figure:
        pen = Pen(figure)
        pen.within = frame.box
        attribution = draw_base_map(pen, frame, subject.basemap)
        for at in tracked(shown, "正在画图层"):
            draw_layer(pen, frame, subject.drawings[at], setup.dpi)
        labels = _draw_places_and_labels(pen, frame, subject)
        pen.within = None

        pen.box(frame.box, 0.2, name="frame")
        pen.box(outer, 0.6)
        for cell in (compass, panel):
            pen.box(cell, 0.3)
        if frame.scale and setup.grid != "none":
            furniture.ticks(pen, frame, grid)
        captions.draw_title(pen, setup.title, body)
        _draw_compass(pen, compass, frame, subject.unplaced)
        legend.draw(pen, panel)
        sources = captions.sources(placements, frame, grid, attribution)
        captions.draw_notes(pen, body, sources, setup.author, setup.note)
        content = paper.finished(figure, format, setup.dpi, setup.title)
    entries = [row.label for column in legend.columns for row in column if isinstance(row.look, Symbol)]
    names = list(dict.fromkeys(subject.drawings[at].layer.name for at in shown))
    return Printed(content, "portrait" if is_tall else "landscape", frame, names, entries, labels, attribution)


def _legend(subject: Subject, bounds: Extent | None, body: Extent, is_tall: bool) -> Legend:
    kinds = {place.kind for place in subject.places if bounds is None or meet(_at(place), bounds)}
    rows = [Row(symbol.label, symbol, "point") for kind, symbol in reversed(_PLACE_SYMBOLS.items()) if kind in kinds]
    shown = [one for one in reversed(subject.drawings) if bounds is None or shows(one, bounds)]
    groups = [rows_of(one, is_alone=len(shown) == 1) for one in shown]
    # Single symbols go first, or they would seem to belong under a heading; long lists last, where a legend is cut.
    rows += [row for group in sorted(groups, key=lambda group: (len(group) > 1, len(group) > 20)) for row in group]
    width, height = body[2] - body[0], body[3] - body[1]
    if is_tall:
        return Legend.fitted(rows, width - _COMPASS[0], 0.3 * height, is_wide=True)
    return Legend.fitted(rows, 0.42 * width, height - _COMPASS[1], is_wide=False)


def _boxes(body: Extent, legend: Legend, is_tall: bool) -> tuple[Extent, Extent, Extent]:
    """The outer neat line, the cell of north and scale, and that of the legend."""
    left, bottom, right, top = body
    if is_tall:
        above, beside = bottom + max(legend.size[1], _COMPASS[1]), right - _COMPASS[0]
        return (left, above + _GUTTER, right, top), (beside, bottom, right, above), (left, bottom, beside, above)
    beside, below = right - max(legend.size[0], _COMPASS[0]), top - _COMPASS[1]
    return (left, bottom, beside - _GUTTER, top), (beside, below, right, top), (beside, bottom, right, below)


def _draw_places_and_labels(pen: Pen, frame: Frame, subject: Subject) -> int:
    """Places first, then the layers from the top down. Returns how many labels found room."""
    styled = []
    for kind, symbol in _PLACE_SYMBOLS.items():
        places = [place for place in subject.places if place.kind == kind and meet(_at(place), frame.bounds)]
        if places:
            points = shapely.points(frame.on_paper(np.array([_at(place)[:2] for place in places])))
            draw_shapes(pen, points, [symbol] * len(places))
            names = [Label(one.name, *_at(one)[:2], 0, 0) for one in places]
            styled.append((names, *_PLACE_NAMES[kind], symbol.diameter))
    styled.reverse()
    for one in reversed(subject.drawings):
        if style := one.layer.labels:
            labels = one.labels(frame.bounds, frame.size[0] / MM_PER_PIXEL)
            styled.append((labels, style.size, style.color, one.symbols[0].diameter))
    labeller = Labeller(pen, frame)
    for labels, _, _, diameter in styled:
        labeller.keep_clear(labels, diameter * MM_PER_PIXEL / 2)
    for labels, size, color, diameter in tracked(styled, "正在放标注"):
        labeller.write(labels, size * MM_PER_PIXEL, color, diameter * MM_PER_PIXEL / 2)
    return labeller.count


def _at(place: Place) -> Extent:
    return in_metres((place.lon, place.lat) * 2)


def _draw_compass(pen: Pen, cell: Extent, frame: Frame, unplaced: str) -> None:
    x, y = (cell[0] + cell[2]) / 2, (cell[1] + cell[3]) / 2
    if frame.scale is None:
        pen.text(x, y, f"示意图\n{unplaced}\n比例尺和方向未知", 3.2)
        return
    furniture.north_arrow(pen, x, y + 8)
    furniture.scale_bar(pen, x, y - 12, frame.scale, min(cell[2] - cell[0], 64) - 14)


def _projection(placements: list[Placement]) -> Placement:
    """That of the lowest layer that has one in metres."""
    for one in placements:
        if one.crs and one.crs.is_projected and one.crs.axis_info[0].unit_conversion_factor == 1:
            return one
    raise FishBoneError(
        "bad_argument", "图上的数据都不是以米为单位的投影坐标，注不了平面坐标。请改注经纬度，或先投影。"
    )
