"""From a map-algebra expression as people type it, in ArcGIS's or QGIS's style, to a Python syntax tree."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Sequence

import numpy as np

from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.geo.expression.limits import refusal
from fishbone.geo.raster.band import Band
from fishbone.geo.raster.operations import FUNCTIONS

MAX_LENGTH, MAX_BANDS = 4000, 32
# & and | become words, so that a > 1 & b > 2 means what it seems to.
_SPELLINGS = {"&": " and ", "&&": " and ", "|": " or ", "||": " or ", "~": " not ", "^": "**", "=": "==", "<>": "!="}
_SPELLINGS |= {"×": "*", "÷": "/", "≥": ">=", "≤": "<=", "≠": "!=", "且": " and ", "或": " or "}
_TOKENS = re.compile(
    r"""(?: ["'“‘「!](?!=)(?P<quoted>[^"'”’」!]+)["'”’」!]
          | (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
          | (?P<word>\w+(?i:\.tiff?)?) ) (?:\[(?P<index>\d{1,4})\]|@(?P<at>\d{1,4}))?
      | [<>!=]= | <> | && | \|\| | .""",
    re.VERBOSE | re.DOTALL,
)
_ARCPY = re.compile(r"""\bRaster\((?=\s*["'])""")  # Raster("a.tif") is just the name
_WORDS = {"and", "or", "not", "if", "else"}
CONSTANTS = {"nodata": np.nan, "null": np.nan, "none": np.nan, "pi": np.pi, "true": 1.0, "false": 0.0}


class Formula:
    """In `tree`, the name _0 stands for `bands[0]`, and so on."""

    def __init__(self, rasters: Sequence[Sequence[Band]], expression: str) -> None:
        self._rasters = rasters
        self.bands: list[Band] = []
        self.tree = self._parse(expression)

    @property
    def advice(self) -> str:
        names = listing(f'"{bands[0].name}"' for bands in self._rasters)
        return f"栅格写名称（{names}），或按顺序写 A、B；波段写 A[2]，第一个栅格的波段也可写 B2"

    def _parse(self, expression: str) -> ast.expr:
        if len(expression) > MAX_LENGTH:
            raise FishBoneError("too_large", f"表达式超过了 {MAX_LENGTH} 个字。请分几步计算。")
        python = _TOKENS.sub(self._translate, _ARCPY.sub("(", unicodedata.normalize("NFKC", expression)))
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(" ".join(python.split()), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise refusal(f"「{excerpt(expression)}」不符合语法。请写成 Con(A > 25, 1, 0) 这样，并检查括号") from None

    def _translate(self, match: re.Match[str]) -> str:
        name, number = match["quoted"] or match["word"], match["index"] or match["at"]
        if name is None:
            if match[0] == "#":
                raise refusal("表达式里不能有 #。请去掉它")
            return _SPELLINGS.get(match[0], match[0])
        word, is_called = _key(name), match.string[match.end() :].lstrip().startswith("(")
        if match["word"] and word in (*_WORDS, *_SPELLINGS):
            is_function = word == "if" and is_called and not re.search(r"[\w)\]\"']\s*$", match.string[: match.start()])
            return "con" if is_function else _SPELLINGS.get(word, f" {word} ")
        if match["word"] and is_called:
            if word not in FUNCTIONS:
                raise refusal(f"没有「{excerpt(name)}」这个函数。可用的有 {listing(FUNCTIONS, 40)}")
            return word
        band = self._find(name, number)
        if band is None and word in CONSTANTS:
            return f" {word} "
        if band is None:
            raise refusal(f"不认识「{excerpt(name)}」。{self.advice}")
        if band not in self.bands:
            self.bands.append(band)
        if len(self.bands) > MAX_BANDS:
            raise FishBoneError("too_large", f"一个表达式最多用 {MAX_BANDS} 个波段。请分几步计算。")
        return f" _{self.bands.index(band)} "

    def _find(self, name: str, number: str | None) -> Band | None:
        if number is None and (inside := re.fullmatch(r"(.+)@(\d{1,4})", name)):  # QGIS's "name@1"
            name, number = inside[1], inside[2]
        word = _key(name)
        named = [bands for bands in self._rasters if _key(bands[0].name) == word]
        if len(named) > 1:
            raise refusal(f"有几个栅格都叫「{excerpt(name)}」。请按顺序写 A、B")
        if not named and re.fullmatch("[a-z]", word):
            named = list(self._rasters[ord(word) - ord("a") :][:1])
        if not named and number is None:
            if titled := [band for bands in self._rasters for band in bands if _key(band.title) == word]:
                if len(titled) > 1:
                    raise refusal(f"有几个波段都叫「{excerpt(name)}」。请写成 A[1]、B[1] 这样")
                return titled[0]
            if numbered := re.fullmatch(r"(?:b|band_?|波段)(\d{1,4})", word):
                named, number = [self._rasters[0]], numbered[1]
        if not named:
            return None
        bands = named[0]
        if not (1 <= int(number) <= len(bands) if number else len(bands) == 1):
            raise refusal(f"「{bands[0].name}」有 {len(bands)} 个波段。请写明用哪一个，如 A[1]，从 1 数起")
        return bands[int(number or 1) - 1]


def _key(name: str) -> str:
    return re.sub(r"^.*[/\\]|\.tiff?$", "", unicodedata.normalize("NFKC", name).casefold().strip())
