"""Changing the coordinate system that a layer declares, in place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pyproj import CRS

from fishbone.data import filegdb, geopackage, shapefile
from fishbone.data.changes.base import Change, Claim, Preview, mismatch, stage
from fishbone.data.changes.edits import check_editable
from fishbone.data.items import Item, children
from fishbone.data.journal import Transaction
from fishbone.data.layer import Layer, open_layer
from fishbone.errors import FishBoneError, warn
from fishbone.geo.crs import crs_label, is_local, same_crs

_COARSEST_DEGREES = 1e-7  # about a centimetre


def labelled_together(layer: Layer) -> tuple[Item, list[Layer]]:
    """What holds the layer's label, and all the layers under it: the classes of a feature dataset share one."""
    item = layer.item
    check_editable(layer, "add_fields")
    holder = item.container.inside(item.dataset, "dataset") if item.dataset else item
    if item.format == "gdb":
        filegdb.check_can_relabel(item.file, holder.member)
    members = [child for child in children(holder) if child.kind == "feature_class"] if item.dataset else [item]
    # Opened afresh, since a label holds for every row, whatever is selected on the map.
    return holder, [open_layer(member) for member in members]


@dataclass
class Relabel(Change):
    holder: Item
    layers: list[Layer]
    crs: CRS | None
    message: str

    def check(self) -> None:
        item = self.holder
        if self.crs is None or item.format != "gdb":
            return
        if is_local(self.crs):
            raise FishBoneError("unsupported", "地理数据库存不了独立坐标系的定义。请写成投影坐标系，或让它保持未定义。")
        step = max(filegdb.resolution(item.file, layer.item.member) for layer in self.layers)
        if self.crs.is_geographic and step > _COARSEST_DEGREES:
            warn(
                "coarse_grid",
                f"「{item.name}」的坐标只存到 {step:g}，作为经纬度约合 {step * 111_320:.2g} 米，容差也同样偏大。"
                "以后要编辑它，请先用「导出」另存一份。",
            )

    def claims(self) -> list[Claim]:
        return [Claim(layer.item, "schema") for layer in self.layers]

    def preview(self) -> Preview:
        count = sum(layer.count for layer in self.layers)
        return Preview(self.holder.ref, self.message, count, count)

    def apply(self, transaction: Transaction) -> None:
        item = self.holder
        if item.format == "shp":
            labels = [part for part in shapefile.parts(item.file) if part.suffix.lower() in (".prj", ".qpj")]
            transaction.check_out(labels)
            shapefile.set_crs(stage(transaction, item), self.crs)
        else:
            (filegdb if item.format == "gdb" else geopackage).set_crs(stage(transaction, item), item.member, self.crs)

    def verify(self) -> list[dict[str, Any]]:
        outputs = []
        for before in self.layers:
            after = open_layer(before.item)
            if not same_crs(after.crs, self.crs):
                raise mismatch(before.item, f"读回的坐标系是 {crs_label(after.crs)}")
            if after.count != before.count or not np.array_equal(after.extent or (), before.extent or ()):
                raise mismatch(before.item, "记录数或范围变了")
            outputs.append({"path": before.item.ref, "count": after.count, "geometry": after.geometry})
        return outputs
