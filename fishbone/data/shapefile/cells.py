"""Values as .dbf cells. Nothing is cut: a number widens its column, and the rest is refused."""

import numpy as np
import pandas as pd

from fishbone.data.shapefile.dbf import Column
from fishbone.errors import FishBoneError, excerpt, warn
from fishbone.geo.fields import Field

TEXT_BYTES = 254
INTEGER_WIDTH = 18  # GDAL reads a wider integer as a double
_NUMBER_WIDTH = 32
# ArcGIS declares 11 decimals, and GDAL 15, for any floating-point number. Fewer are somebody's choice.
_FLOATING_DECIMALS = 11
_LAYOUTS = {
    "SHORT": ("N", 4, 0),
    "LONG": ("N", 9, 0),
    "BIGINTEGER": ("N", INTEGER_WIDTH, 0),
    "OID": ("N", INTEGER_WIDTH, 0),
    "FLOAT": ("N", 24, 15),
    "DOUBLE": ("N", 24, 15),
    "BOOLEAN": ("L", 1, 0),
    "DATE": ("D", 8, 0),
    "DATEONLY": ("D", 8, 0),
}
_USE_GDB = "请改存到地理数据库（.gdb）"


def new_column(name: bytes, field: Field) -> Column:
    return Column.new(name, *_LAYOUTS.get(field.type, ("C", min(field.length or TEXT_BYTES, TEXT_BYTES), 0)))


def has_time_of_day(values: pd.Series) -> bool:
    return bool((values.dropna() != values.dropna().dt.normalize()).any())


def encode(column: Column, name: str, values: pd.Series, encoding: str) -> tuple[Column, np.ndarray]:
    """The values as a byte matrix, and the column widened to hold them."""
    present = values.notna().to_numpy()
    texts = np.full(len(values), b"?" if column.kind == "L" else b"", dtype=object)
    if present.any():
        texts[present] = _texts(column, name, values[present], encoding)
    width = max(column.width, max(map(len, texts), default=0))
    pad = bytes.rjust if column.kind in "NF" else bytes.ljust
    cells = np.frombuffer(b"".join([pad(text, width) for text in texts]), np.uint8)
    return column.widened(width), cells.reshape(len(values), width)


def _texts(column: Column, name: str, values: pd.Series, encoding: str) -> list[bytes]:
    if column.kind == "L":
        return [b"T" if value else b"F" for value in values.tolist()]
    if column.kind == "D":
        return _dates(name, values)
    if column.kind not in "NF":
        return _strings(name, values, encoding)
    is_integer = not column.decimals and column.width <= INTEGER_WIDTH
    texts = [b"%d" % value for value in values.tolist()] if is_integer else _reals(column, name, values)
    longest = max(texts, key=len)
    if len(longest) > max(column.width, INTEGER_WIDTH if is_integer else _NUMBER_WIDTH):
        cause = f"字段「{name}」的值 {excerpt(longest.decode('ascii'))} 位数太多，Shapefile 存不下。"
        raise FishBoneError("bad_argument", f"{cause}{_USE_GDB}，或改用文本字段。")
    return texts


def _dates(name: str, values: pd.Series) -> list[bytes]:
    if has_time_of_day(values):
        cause = f"Shapefile 的日期字段「{name}」只能存年月日，存不下时分秒。"
        raise FishBoneError("unsupported", f"{cause}{_USE_GDB}，或改用文本字段。")
    return [b"%08d" % day for day in (values.dt.year * 10000 + values.dt.month * 100 + values.dt.day).tolist()]


def _reals(column: Column, name: str, values: pd.Series) -> list[bytes]:
    # Through text, so that a single-precision 0.1 does not become 0.10000000149.
    numbers = (values.to_numpy().astype(str) if values.dtype == "float32" else values.to_numpy()).astype(float)
    if np.isinf(numbers).any():
        raise FishBoneError("bad_argument", f"字段「{name}」中有无穷大，Shapefile 存不下。请先把它改成空值或具体的数。")
    if column.decimals >= _FLOATING_DECIMALS:
        return [b"%r" % number for number in numbers.tolist()]
    texts = [b"%.*f" % (column.decimals, number) for number in numbers.tolist()]
    rounded = np.flatnonzero(~np.isclose([float(text) for text in texts], numbers, rtol=1e-13, atol=0))
    if len(rounded):
        example = f"{numbers[rounded[0]]} 存为 {texts[rounded[0]].decode('ascii')}"
        cause = f"字段「{name}」只保留 {column.decimals} 位小数，{len(rounded)} 个值已舍入（如 {example}）。"
        warn("rounded", cause + "需要更多小数时，请写入新的双精度字段。")
    return texts


def _strings(name: str, values: pd.Series, encoding: str) -> list[bytes]:
    try:
        texts = [value.encode(encoding) for value in values.tolist()]
    except UnicodeEncodeError as error:
        cause = f"字段「{name}」的值 {excerpt(error.object)!r} 中有 {encoding} 编码存不下的字。"
        raise FishBoneError("unsupported", f"{cause}{_USE_GDB}。") from error
    longest = max(texts, key=len)
    if len(longest) > TEXT_BYTES:
        cause = f"字段「{name}」有长 {len(longest)} 字节的文字（{excerpt(longest.decode(encoding), 20)}）"
        raise FishBoneError("too_large", f"{cause}，Shapefile 最多存 {TEXT_BYTES} 字节。{_USE_GDB}，或去掉这个字段。")
    if b"\0" in b"".join(texts):
        raise FishBoneError("unsupported", f"字段「{name}」的文字中有空字符，Shapefile 会在那里截断。{_USE_GDB}。")
    return texts
