"""Chinese text in Matplotlib: the font, and fitting text into the room there is."""

import re
import unicodedata
from functools import cache

import pylopdf_fonts_zh_cn
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font, LoadFlags
from matplotlib.text import Text

from fishbone.errors import listing, warn

_FONT_FILE = str(pylopdf_fonts_zh_cn.sans_path())
# Windows may have a variable "Noto Sans SC", which Matplotlib would draw at its thinnest weight.
_FAMILY = "FishBone Sans"
_WORD = re.compile(r"[（「“(]*(?:[!-~°′″]{1,12}|.)[，。、；：）」”)]*")  # what a line is not broken in


@cache
def family() -> str:
    """The name of the font that comes with FishBone, made known to Matplotlib."""
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(fname=_FONT_FILE, name=_FAMILY, size="scalable"))
    return _FAMILY


@cache
def _font() -> FT2Font:
    return FT2Font(_FONT_FILE)


@cache
def _advance(character: str) -> float:
    index = _font().get_char_index(ord(character))
    _font().set_size(100, 72)
    return _font().load_glyph(index, LoadFlags.NO_HINTING).linearHoriAdvance / 2**16 / 100 if index else 1.0


def width_of(text: str, size: float) -> float:
    """Of the longest line, in the unit of `size`."""
    return size * max(sum(map(_advance, line)) for line in text.split("\n"))


def one_line(text: str) -> str:
    """Without line breaks, and without the characters that have no shape or that XML forbids."""
    words = " ".join(text.split())
    return "".join(c for c in words if unicodedata.category(c) not in ("Cc", "Cf", "Cs") and c not in "\ufffe\uffff")


def wrapped(text: str, size: float, room: float, most_lines: int = 1) -> str:
    """The text in lines no wider than `room`. What does not fit is left out of the middle, since names that are alike
    mostly differ at the end."""
    text = one_line(text[:1000])
    kept = min(len(text), int(most_lines * room / size * 5) + 1)
    while True:
        tail = kept // 3
        lines = _lines(text if kept == len(text) else f"{text[: kept - tail]}…{text[len(text) - tail :]}", size, room)
        if len(lines) <= most_lines or not kept:
            return "\n".join(lines)
        kept -= 1


def _lines(text: str, size: float, room: float) -> list[str]:
    lines, used = [""], 0.0
    for word in _WORD.findall(text):
        for piece in word if width_of(word, size) > room else [word]:
            width = width_of(piece, size)
            if used and used + width > room + 1e-6:
                lines, used = [*lines, ""], 0.0
            lines[-1] += piece
            used += width
    return [line.strip() for line in lines]


def find_rare_characters(figure: Figure) -> None:
    """Let installed fonts draw what the own font lacks, and name the characters that none has."""
    texts = figure.findobj(Text)
    missing = {c for text in texts for c in text.get_text() if c != "\n" and not _font().get_char_index(ord(c))}
    families = [family()]
    for entry in font_manager.fontManager.ttflist:
        if not missing:
            break
        if entry.style == "normal" and (found := _covered(entry, missing)):
            families.append(entry.name)
            missing -= found
    for text in texts:
        text.set_fontfamily(families)
    if missing:
        named = listing(f"{character}（U+{ord(character):04X}）" for character in sorted(missing))
        warn("missing_glyphs", f"这台电脑的字体里没有这些字，图上显示为方框：{named}。请换字，或安装含有它们的字体。")


def _covered(entry: font_manager.FontEntry, characters: set[str]) -> set[str]:
    if "lastresort" in entry.name.lower().replace(" ", ""):  # it has a box for every character
        return set()
    try:
        font = FT2Font(entry.fname)
    except (OSError, RuntimeError):  # removed since Matplotlib listed it
        return set()
    return {character for character in characters if font.get_char_index(ord(character))}
