"""Drawing a chart."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from fishbone.geo.chart import Chart, Panel
from fishbone.maps.document import COLORS
from fishbone.maps.printing import paper
from fishbone.maps.printing.lettering import width_of, wrapped

DPI = 200
_WIDTH = 180  # millimetres: the text of an A4 page
_ROOM = _WIDTH / paper.MM_PER_INCH * 72 - 30  # points
_SIZE = 9
_REST = "#b4b9c0"
_DATE_FORMATS = ["%Y", "%m", "%m-%d", "%H:%M", "%H:%M", "%H:%M:%S"]
_FIRST_DATE_FORMATS = ["", "%Y-%m", "%m-%d", "%m-%d", "%H:%M", "%H:%M"]
_DATE_OFFSETS = ["", "%Y", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d"]


def draw(chart: Chart, title: str, note: str, format: str) -> bytes:
    count = len(chart.classes.names)
    heights = {"bar": 22 + 5.5 * count * max(1, len(chart.series_names) * 0.7), "pie": 8 * count}
    is_tall = chart.kind == "pie" or _is_sideways(chart)
    height = min(max(heights[chart.kind], 50 if chart.kind == "bar" else 85), 600) if is_tall else 85
    with paper.blank(_WIDTH, 25 + height * len(chart.panels)) as figure:
        figure.set_layout_engine("constrained", w_pad=0.15, h_pad=0.1)
        figure.suptitle(wrapped(title, 14, _ROOM, 3), size=14)
        figure.supxlabel(wrapped(note, 7.5, _ROOM, 4), x=0.025, ha="left", size=7.5, color=paper.GREY)
        drawer = {"bar": _bars, "pie": _pie, "line": _lines, "histogram": _histogram}[chart.kind]
        for number, panel in enumerate(chart.panels, 1):
            drawer(figure.add_subplot(len(chart.panels), 1, number), chart, panel)
        if chart.series_names:
            _series_legend(figure, chart.series_names)
        return paper.finished(figure, format, DPI, title)


def figure_text(value: float) -> str:
    """No exponent, and no small amount shown as 0."""
    if 0 < abs(value) < 1:
        return np.format_float_positional(value, precision=3, fractional=False, trim="-")
    return f"{value:,.2f}".removesuffix(".00") if value == value else ""


def _is_sideways(chart: Chart) -> bool:
    """Whether the bars' names or figures would not fit side by side."""
    room = (_ROOM - 50) / len(chart.classes.names) - 4
    figures = (figure_text(value) for panel in chart.panels for value in panel.values.flat)
    return chart.kind == "bar" and (
        bool(chart.classes.folded)
        or any(width_of(name[:100], _SIZE) > room for name in chart.classes.names)
        or any(width_of(text, 8) > 0.8 * room / max(1, len(chart.series_names)) for text in figures)
    )


def _bars(axes: Axes, chart: Chart, panel: Panel) -> None:
    is_sideways, places = _is_sideways(chart), np.arange(len(chart.classes.names))
    thickness = (0.8 if chart.series_names else 0.62) / len(panel.values)
    lengths = np.nan_to_num(panel.values)
    # The sum of many small classes would dwarf the classes that the chart is about.
    is_rest_cut = chart.classes.folded and np.abs(lengths[:, -1]).max() > np.abs(lengths[:, :-1]).max()
    for number, values in enumerate(panel.values):
        colors, figures = [COLORS[number]] * len(values), [figure_text(value) for value in values]
        if chart.classes.folded and not chart.series_names:
            colors[-1] = _REST
        if is_rest_cut and figures[-1]:
            lengths[number, -1], figures[-1] = 0, f"{figures[-1]}（未画出）"
        shift = (number - (len(panel.values) - 1) / 2) * thickness
        bars = (axes.barh if is_sideways else axes.bar)(places + shift, lengths[number], thickness, color=colors)
        axes.bar_label(bars, figures, padding=2, size=8)
    names = [wrapped(name, _SIZE, 170) for name in chart.classes.names]
    (axes.yaxis if is_sideways else axes.xaxis).set_ticks(places, names)
    if is_sideways:
        axes.margins(x=0.2)
        axes.set_ylim(len(places) - 0.4, -0.6)
    else:
        axes.margins(y=0.1)
        spare = max(0.6, (5 - len(places)) / 2)
        axes.set_xlim(-spare, len(places) - 1 + spare)
    _dress(axes, chart, panel, is_sideways)


def _pie(axes: Axes, chart: Chart, panel: Panel) -> None:
    values = np.nan_to_num(panel.values[0])
    shares = 100 * values / values.sum()
    colors = [COLORS[n % len(COLORS)] for n in range(len(values))]
    if chart.classes.folded:
        colors[-1] = _REST
    axes.pie(
        values,
        colors=colors,
        startangle=90,
        counterclock=False,
        autopct=lambda share: f"{share:.1f}%" if share >= 4 else "",
        pctdistance=0.76,
        wedgeprops={"edgecolor": "white", "linewidth": 0.8},
        textprops={"color": "white", "size": _SIZE},
    )
    axes.set(xlim=(-1.05, 3.2), ylim=(-1.05, 1.05))
    entries = [
        Patch(color=color, label=f"{wrapped(name, _SIZE, 110)}　{figure_text(value)}（{share:.2f}%）")
        for name, color, value, share in zip(chart.classes.names, colors, panel.values[0], shares, strict=True)
    ]
    axes.legend(
        entries,
        [str(entry.get_label()) for entry in entries],
        title=wrapped(f"{panel.caption}，合计 {figure_text(values.sum())}", _SIZE, 220, 2),
        loc="center left",
        bbox_to_anchor=(0.53, 0.5),
        alignment="left",
        frameon=False,
        fontsize=_SIZE,
        title_fontsize=_SIZE,
        handlelength=1,
        labelspacing=0.8,
    )


def _lines(axes: Axes, chart: Chart, panel: Panel) -> None:
    names, places = chart.classes.names, chart.classes.places
    along = np.arange(len(names)) if places is None else places
    for color, values in zip(COLORS, panel.values, strict=False):
        axes.plot(along, values, color=color, linewidth=1.6, marker="o", markersize=4 if len(names) <= 60 else 1)
    if len(names) <= 12 and not chart.series_names:
        for place, value in zip(along, panel.values[0], strict=True):
            axes.annotate(figure_text(value), (place, value), (0, 6), textcoords="offset points", ha="center", size=8)
    axes.margins(x=0.06, y=0.12)
    if places is None:
        every = math.ceil(len(names) / 12)
        room = (_ROOM - 60) / len(names[::every]) - 3
        axes.set_xticks(along[::every], [wrapped(name, _SIZE, room, 3) for name in names[::every]])
    elif places.dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=9)
        axes.xaxis.set_major_locator(locator)
        formatter = ConciseDateFormatter(locator, None, _DATE_FORMATS, _DATE_OFFSETS, _FIRST_DATE_FORMATS)
        axes.xaxis.set_major_formatter(formatter)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=_are_whole(places)))
        axes.ticklabel_format(axis="x", style="plain", useOffset=False)  # 2018, not 2,018
    _dress(axes, chart, panel)


def _histogram(axes: Axes, chart: Chart, panel: Panel) -> None:
    edges, values = np.asarray(chart.classes.places), panel.values[0]
    bars = axes.bar(edges[:-1], np.nan_to_num(values), np.diff(edges), align="edge", color=COLORS[0], edgecolor="white")
    figures, limits = [figure_text(value) for value in values], [f"{edge:.10g}" for edge in edges]
    room = (_ROOM - 60) / len(values)
    if max(width_of(text, 8) for text in figures) < room:
        axes.bar_label(bars, figures, padding=2, size=8)
    every = math.ceil((max(width_of(text, _SIZE) for text in limits) + 8) / room)
    axes.set_xticks(edges[::every], limits[::every])
    axes.margins(x=0.02, y=0.1)
    _dress(axes, chart, panel)


def _dress(axes: Axes, chart: Chart, panel: Panel, is_sideways: bool = False) -> None:
    classes, amounts = (axes.yaxis, axes.xaxis) if is_sideways else (axes.xaxis, axes.yaxis)
    classes.set_label_text(wrapped(chart.axis, _SIZE, 200), size=_SIZE)
    amounts.set_label_text(wrapped(panel.caption, _SIZE, 200), size=_SIZE)
    amounts.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=_are_whole(panel.values)))
    amounts.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 12) + 0.0:,.12g}"))
    amounts.grid(color="#e3e5e8", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(paper.GREY)
    axes.tick_params(labelsize=_SIZE, color=paper.GREY, length=2.5)


def _series_legend(figure: Figure, names: list[str]) -> None:
    entries = [Patch(color=color) for color in COLORS[: len(names)]]
    figure.axes[0].legend(
        entries,
        [wrapped(name, _SIZE, 80, 2) for name in names],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=_SIZE,
        handlelength=1,
    )


def _are_whole(values: np.ndarray) -> bool:
    return bool((np.nan_to_num(values) % 1 == 0).all())
