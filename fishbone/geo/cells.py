"""What a cell means to a person: how numbers and dates are read from text, and written as text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal

import numpy as np
import pandas as pd

from fishbone.errors import warn
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, find_field

EXACT_IN_DOUBLE = 2**53
# Full-width letters, digits and punctuation, one character for one. Quotes are left to each language.
HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "＇＂"} | {0x3000: 0x20}

_NUMBER = re.compile(r"[+-]?(?:(?P<whole>[0-9]{1,300})(?:\.0*)?|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)")
_DAY = r"(?:(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[日号]?|(\d{4})(\d\d)(\d\d))"
_DATE = re.compile(_DAY + r"(?:(?:[ T]+|(?<=日))(\d\d?)[:时点](\d\d?)分?(?::?(?<=[:分])(\d\d?)(?:\.(\d{1,9}))?秒?)?)?")
STORED_MEASURES = ("shape_area", "shape_length", "shape_leng")


def differing(one: pd.Series, other: pd.Series) -> np.ndarray:
    """Where two columns differ. A null equals a null."""
    return ~((one == other).fillna(False) | (one.isna() & other.isna())).to_numpy(dtype=bool)


def parse_number(text: str) -> int | float | None:
    """The number that `text` spells, with every digit of a whole number kept; None if it is no number."""
    match = _NUMBER.fullmatch(text.translate(HALF_WIDTH).strip())
    if not match:
        return None
    if match["whole"]:
        return int(match[0].partition(".")[0])
    return float(match[0]) if math.isfinite(float(match[0])) else None


def parse_date(text: str) -> datetime | None:
    """2024-01-31, 2024/1/31, 2024年1月31日 or 20240131, with or without a time; None for anything else."""
    match = _DATE.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not match:
        return None
    parts = match.groups()
    year, month, day = (int(part) for part in parts[:6] if part)
    hour, minute, second = (int(part or 0) for part in parts[6:9])
    try:
        return datetime(year, month, day, hour, minute, second, int((parts[9] or "").ljust(6, "0")[:6]))
    except ValueError:
        return None


def as_text(value: object) -> str:
    """A value as a person writes it: 12 and not 12.0, a date without its midnight."""
    if isinstance(value, float):
        return np.format_float_positional(value + 0.0, trim="-")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(int(value) if isinstance(value, bool) else value)


def round_half_up(value: float, digits: int = 0) -> int | float:
    """四舍五入 of the digits that a person sees: 2.675 gives 2.68, and -2.5 gives -3."""
    rounded = Decimal(str(value)).quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP, Context(prec=700))
    return int(rounded) if isinstance(value, int) else float(rounded)


def widen(values: np.ndarray) -> np.ndarray:
    """Single-precision numbers as the doubles that a person sees: 0.1, not 0.10000000149."""
    distinct, positions = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype("float64")[positions]


def find_typed_field(fields: Sequence[Field], name: str, layer_name: str) -> Field:
    """`find_field`, where full-width and half-width characters also stand for each other."""
    wanted = name.translate(HALF_WIDTH).casefold()
    alike = [field for field in fields if field.name.translate(HALF_WIDTH).casefold() == wanted]
    return alike[0] if len(alike) == 1 else find_field(fields, name, layer_name)


def read_column(features: Features, field: Field) -> pd.Series:
    """The values of `field`, as filters and expressions see them."""
    table = features.table
    if field.type == "OID":
        return table.index.to_series()
    if field.name.casefold() in STORED_MEASURES and features.crs is not None and features.crs.is_geographic:
        warn(
            "degree_units",
            f"「{features.name}」是经纬度坐标，字段「{field.name}」的单位通常是度或平方度，不是米。"
            "要按米或平方米计算，请改用 !shape.length! 或 !shape.area!。",
        )
    if field.type == "FLOAT":
        return pd.Series(widen(table[field.name].to_numpy()), index=table.index)
    return table[field.name]
