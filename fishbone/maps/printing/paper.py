"""A Matplotlib figure, from blank to the bytes of a file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from fishbone.maps.printing import lettering

MM_PER_INCH = 25.4
INK, GREY = "#1a1a1a", "#555555"
_STYLE = {
    "text.parse_math": False,  # "$" in a name is a dollar sign
    "text.color": INK,
    "text.hinting": "no_hinting",  # so that letters lie exactly on their halo
    "svg.fonttype": "path",  # the reader may have no Chinese font
    "agg.path.chunksize": 20_000,
}


@contextmanager
def blank(width: float, height: float) -> Iterator[Figure]:
    """A figure of so many millimetres, whatever the user's own Matplotlib settings."""
    style: list[Any] = ["default", _STYLE | {"font.family": lettering.family()}]
    with matplotlib.style.context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `finished` tells the user instead
        figure = Figure((width / MM_PER_INCH, height / MM_PER_INCH))
        FigureCanvasAgg(figure)
        yield figure


def finished(figure: Figure, format: str, dpi: int, title: str) -> bytes:
    lettering.find_rare_characters(figure)
    if format in ("png", "jpg"):  # Matplotlib rounds down, to 3507 pixels for the usual 3508
        figure.set_size_inches(*((figure.get_size_inches() * dpi).round() + 1e-6) / dpi)
    is_jpeg = format == "jpg"
    options: dict[str, Any] = (
        {"pil_kwargs": {"quality": 95, "subsampling": 0}}
        if is_jpeg
        else {"metadata": {"Title": lettering.one_line(title)}}
    )
    file = io.BytesIO()
    figure.savefig(file, format=format, dpi=dpi, **options)
    return file.getvalue()
