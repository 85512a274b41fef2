"""Writing a new layer or table, and checking it afterwards."""

import csv
import io
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from fishbone import storage
from fishbone.data import filegdb, shapefile, tables
from fishbone.data.changes.base import Creation, Preview, mismatch, reading_back, stage
from fishbone.data.journal import Transaction
from fishbone.data.layer import open_layer
from fishbone.data.targets import Target
from fishbone.data.write import for_geojson, write_geojson, write_member
from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.columns import own_fields
from fishbone.geo.crs import align
from fishbone.geo.features import Features
from fishbone.geo.shapes import is_blank, tolerance


@dataclass
class WriteLayer(Creation):
    target: Target
    features: Features
    total: dict[str, object] | None = None  # a last row, in a spreadsheet
    dimensions: str = ""

    def check(self) -> None:
        super().check()
        item = self.target.item
        if item.format == "geojson":
            self.features = for_geojson(self.features)
        if item.format == "gdb" and item.file.exists():
            filegdb.files_to_stage(item.file, [])
        if item.dataset and self.features.geometry == "none":
            raise FishBoneError(
                "bad_argument", f"要素数据集里不能放表。请改放到「{item.container.ref}」下，用别的名称。"
            )
        if item.dataset:
            crs = filegdb.dataset_crs(item.file, item.dataset)
            dataset = Features.build(item.dataset, {}, [], self.features.geometry, crs)
            self.features = replace(align(self.features, dataset), crs=crs)

    def preview(self) -> Preview:
        item, count = self.target.item, len(self.features)
        if self.target.existing and item.format == "xlsx" and item.member:
            return Preview(
                item.ref, f"将把 {count} 条记录写入已有的工作簿「{item.container.ref}」，替换同名工作表。", count
            )
        return replace(self._preview(f"{count} 条记录"), count=count)

    def apply(self, transaction: Transaction) -> None:
        item = self.target.item
        is_sheet = item.format == "xlsx" and item.member
        path = stage(transaction, item) if is_sheet else self._make_room(transaction)
        if item.format in ("gdb", "gpkg"):
            with reading_back():
                write_member(path, item.member, self.features, item.dataset, self.dimensions)
        elif item.format == "shp":
            transaction.discard([] if self.target.existing else shapefile.parts(item.file))  # a stray .prj would apply
            shapefile.write_shapefile(path, self.features, self.dimensions)
        elif item.format == "geojson":
            write_geojson(path, self.features)
        else:
            tables.write_table(path, self.features, sheet=item.member, total=self.total)

    def verify(self) -> list[dict[str, Any]]:
        item, count = self.target.item, len(self.features)
        if item.format in ("csv", "xlsx"):
            found, geometry = self._count_table_rows() - 1 - bool(self.total), "none"
        else:
            with collect_warnings(), reading_back():
                written = open_layer(item).read()
            found, geometry = len(written), written.geometry
            if found == count and count:
                self._compare(written)
        if found != count:
            raise mismatch(item, f"应有 {count} 条记录，读回 {found} 条")
        return [{"path": item.ref, "count": count, "geometry": geometry}]

    def _compare(self, written: Features) -> None:
        meant = self.features
        # Formats rename fields, and a shapefile has no binary field and no empty text.
        if _cell_count(written) < _cell_count(meant):
            raise mismatch(self.target.item, "有属性值没有写进去")
        blank = is_blank(meant.shapes)
        if blank.all():
            return
        if (meant.crs is not None and written.crs is None) or (blank != is_blank(written.shapes)).any():
            raise mismatch(self.target.item, "坐标系或部分图形没有写进去")
        drift = np.abs(shapely.bounds(meant.shapes[~blank]) - shapely.bounds(written.shapes[~blank])).max(axis=1)
        # Rounding to a geodatabase's grid may take off a spike, so a rare shape may differ.
        if np.median(drift) > tolerance(meant):
            raise mismatch(self.target.item, "图形的位置变了")

    def _count_table_rows(self) -> int:
        item = self.target.item
        if item.format == "csv":
            csv.field_size_limit(2**31 - 1)
            return sum(
                1 for _ in csv.reader(io.StringIO(storage.decode(item.file.read_bytes(), item.name), newline=""))
            )
        import openpyxl

        with closing(openpyxl.load_workbook(item.file, read_only=True)) as workbook:
            sheets = {name.casefold(): workbook[name] for name in workbook.sheetnames}
            return sum(1 for _ in sheets.get(item.member.casefold(), workbook.worksheets[0]).iter_rows(max_col=1))


def _cell_count(features: Features) -> int:
    columns = (features.table[field.name] for field in own_fields(features) if field.type != "BLOB")
    return sum(
        int((column.fillna("").str.strip() != "").sum() if column.dtype == "str" else column.count())
        for column in columns
    )
