"""The words above and below the map: its title, and where it comes from."""

import datetime

from fishbone.errors import listing, warn
from fishbone.geo.crs_names import crs_label, datum_name
from fishbone.maps.document import Extent
from fishbone.maps.mercator import Placement
from fishbone.maps.printing import furniture
from fishbone.maps.printing.frame import Frame
from fishbone.maps.printing.lettering import one_line, width_of, wrapped
from fishbone.maps.printing.paper import INK
from fishbone.maps.printing.pen import Pen

_NOTE_SIZE, _NOTE_LINES = 2.5, 4


def draw_title(pen: Pen, title: str, body: Extent) -> None:
    room = body[2] - body[0]
    size = min(8.5, max(5, 0.98 * room / max(width_of(one_line(title), 1), 1)))
    pen.text(body[0] + room / 2, body[3] + 9, _fitted(title, "图名", size, room, 2), size, halo=(INK, size / 110))


def sources(placements: list[Placement], frame: Frame, grid: Placement | None, attribution: str) -> list[str]:
    systems = [one.crs for one in (grid, *placements) if one and one.crs]
    if frame.scale is None:
        return [f"坐标系：{placements[0].unplaced}，图形按数据自身的坐标画出"]
    lines = [f"数据坐标系：{listing(dict.fromkeys(map(crs_label, systems)), 2)}"] if systems else []
    latitude = furniture.degrees_text(round(frame.latitude * 60) * 60, 60, "NS")
    drawn = f"图面：墨卡托投影，比例尺按纬度 {latitude} 计"
    if frame.scale_error > 0.01:
        drawn += f"，南北边缘相差达 {frame.scale_error:.0%}"
    if grid:
        drawn += (
            "；图廓注记为" + ("第一个" if len(set(map(crs_label, systems))) > 1 else "数据") + "坐标系的平面坐标（米）"
        )
    elif any(datum_name(crs) not in ("CGCS2000", "WGS84") for crs in systems):
        drawn += "；经纬度是近似换算，可差百米"
    if frame.scale_error > 0.1:
        warn("scale_varies", f"图幅跨的纬度很大，比例尺只在 {latitude} 附近准确。请不要在图上量距离和面积。")
    return [*lines, drawn, *([f"底图：{attribution}"] if attribution else [])]


def draw_notes(pen: Pen, body: Extent, sources: list[str], author: str, note: str) -> None:
    left, bottom, right, _ = body
    today = datetime.date.today()
    credits = [_fitted(f"制图单位：{author}", "制图单位", _NOTE_SIZE, 80, 2)] if author else []
    credits.append(f"制图日期：{today.year}年{today.month}月{today.day}日")
    room = right - left - width_of("\n".join(credits), _NOTE_SIZE) - 6
    notes = [wrapped(line, _NOTE_SIZE, room) for line in sources]
    if note:
        notes.append(_fitted(f"说明：{note}", "说明", _NOTE_SIZE, room, _NOTE_LINES - len(sources)))
    for x, align, texts in ((left, "left", notes), (right, "right", credits)):
        for number, line in enumerate("\n".join(texts).split("\n")):
            pen.text(x, bottom - 3.4 - 3.7 * number, line, _NOTE_SIZE, align)


def _fitted(text: str, what: str, size: float, room: float, most_lines: int) -> str:
    lines = wrapped(text, size, room, most_lines)
    if "".join(lines.split()) != "".join(one_line(text).split()):
        warn("text_shortened", f"{what}太长，图上省略了一部分。请缩短，或改用更大的纸。")
    return lines
