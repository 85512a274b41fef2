"""Changing the fields or rows of a table in place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fishbone.data import filegdb, geopackage, shapefile
from fishbone.data.changes.base import Change, Claim, Preview, check_unzipped, mismatch, stage
from fishbone.data.editor import Action, Editor
from fishbone.data.items import Item
from fishbone.data.journal import Transaction
from fishbone.data.layer import Layer, open_layer
from fishbone.errors import FishBoneError, collect_warnings, listing
from fishbone.geo.cells import differing


@dataclass
class Edit(Change):
    """`run` makes the edit; the rest says what the table must look like afterwards."""

    layer: Layer
    shown: Preview
    run: Callable[[Editor], None]
    added_fields: Sequence[str] = ()
    removed_fields: Sequence[str] = ()
    added_rows: int = 0  # negative when rows are deleted
    written: dict[str, pd.Series] = field(default_factory=dict)
    changes_schema: bool = False

    def check(self) -> None:
        """The tool has called `check_editable` before it computed anything."""

    def claims(self) -> list[Claim]:
        is_schema = self.changes_schema or self.added_fields or self.removed_fields
        return [Claim(self.layer.item, "schema" if is_schema else "rows")]

    def preview(self) -> Preview:
        return self.shown

    def apply(self, transaction: Transaction) -> None:
        item = self.layer.item
        if item.format == "shp":
            transaction.check_out(shapefile.parts(item.file))
        self.run(_editor(item, stage(transaction, item)))

    def verify(self) -> list[dict[str, Any]]:
        item, before = self.layer.item, self.layer
        after = open_layer(item)
        if after.count != before.count + self.added_rows:
            raise mismatch(item, f"应有 {before.count + self.added_rows} 条记录，读回 {after.count} 条")
        meant = ({field.name for field in before.fields} - set(self.removed_fields)) | set(self.added_fields)
        if strays := meant ^ {field.name for field in after.fields}:
            raise mismatch(item, f"字段 {listing(strays)} 与预期不符")
        with collect_warnings():
            table = after.read(list(self.written), shapes=False).table if self.written else pd.DataFrame()
        for name, values in self.written.items():
            if (wrong := _misread(item, name, table[name].reindex(values.index), values)).any():
                raise mismatch(item, f"编号 {listing(values.index[wrong], 5)} 的「{name}」与算出的值不同")
        return [{"path": item.ref, "count": after.count, "geometry": after.geometry}]


def check_editable(layer: Layer, action: Action, field_names: Sequence[str] = (), **details: str | None) -> None:
    """Refuse by name what this table's format, or its role in its geodatabase, does not allow."""
    item = layer.item
    check_unzipped(item)
    if item.format not in ("gdb", "shp", "gpkg"):
        raise FishBoneError(
            "unsupported", f"「{item.ref}」这种格式不能原地修改。请先用「导出」把它存到地理数据库，再改那一份。"
        )
    _editor(item, item.file).check_can(action, field_names, **details)


def _editor(item: Item, file: Path) -> Any:
    if item.format == "shp":
        return shapefile.ShapefileEditor(file)
    return (filegdb.TableEditor if item.format == "gdb" else geopackage.GeoPackageEditor)(file, item.member)


def _misread(item: Item, name: str, stored: pd.Series, meant: pd.Series) -> np.ndarray:
    if item.format == "shp" and meant.dtype.kind == "f":  # it keeps numbers as text with a fixed number of decimals
        rounding = 0.51 * 10.0 ** -shapefile.decimals(item.file)[name]
        noise = 1e-6 if meant.dtype == "float32" else 1e-14
        return ~np.isclose(stored.astype("float64"), meant.astype("float64"), noise, rounding, equal_nan=True)
    if item.format == "shp" and meant.dtype == "str":  # and pads text with spaces
        return (stored.fillna("").str.strip() != meant.fillna("").str.strip()).to_numpy()
    if item.format == "gdb" and meant.dtype.kind == "M":  # an ordinary date field is read to the nearest second
        return differing(stored, meant) & ~((stored - meant).abs() <= pd.Timedelta(milliseconds=500)).to_numpy()
    return differing(stored, meant)
