"""A band's values under each feature of a layer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import shapely

from fishbone.errors import FishBoneError, warn
from fishbone.geo.columns import carried, named_apart
from fishbone.geo.crs import align
from fishbone.geo.derived import warn_rows
from fishbone.geo.features import Features
from fishbone.geo.fields import Field, FieldType
from fishbone.geo.raster.band import AZIMUTH, Band
from fishbone.geo.raster.cover import Cover
from fishbone.geo.raster.ground import Ground
from fishbone.geo.raster.summary import MAX_CLASSES
from fishbone.geo.shapes import is_blank
from fishbone.progress import tracked

LABELS = {
    "count": "像元数",
    "area": "面积",
    "min": "最小值",
    "max": "最大值",
    "mean": "平均值",
    "sum": "总和",
    "std": "标准差",
    "range": "极差",
    "median": "中位数",
    "majority": "众数",
    "unique": "种类数",
    "classes": "各类面积",
}
MAX_TALLIED = 10_000_000
_TALLIED = {"median", "majority", "unique", "classes"}  # these need every distinct value of a zone
_ARITHMETIC = {"mean", "sum", "std", "range", "median"}
_OF_ONE_CELL = ("min", "max", "mean", "median", "majority")


def sample(band: Band, points: np.ndarray) -> np.ndarray:
    """The value of the cell that holds each x and y. A point on the raster's very edge is inside."""
    rows, columns = band.grid.position(*points.T)
    rows, columns = rows - (rows == band.grid.height) / 2, columns - (columns == band.grid.width) / 2
    values = np.full(len(points), np.nan)
    with band.open() as read:
        for window in tracked(band.grid.windows(), "正在读取栅格值"):
            down, right = rows - window.top, columns - window.left
            here = (down >= 0) & (down < window.shape[0]) & (right >= 0) & (right < window.shape[1])
            if here.any():
                values[here] = read(window)[down[here].astype(int), right[here].astype(int)]
    return values


def at_points(features: Features, band: Band) -> Features:
    values = _at_inner_points(align(features, band.footprint).shapes, band)
    warn_rows("outside_raster", features, np.isnan(values), f"不在「{band.name}」有数据的范围内，结果为空值")
    columns: dict[Field, object] = {Field("RASTERVALU", "DOUBLE", alias="栅格值"): band.as_typed(values)}
    if names := {code: each.name for code, each in band.classes.items() if each.name}:
        columns[Field("类别", "TEXT")] = [names.get(value) for value in values]
    return _with_columns(features, columns)


def in_zones(features: Features, band: Band, statistics: Sequence[str], ground: Ground | None) -> Features:
    """Zones may overlap: each gets all its own cells. `ground` is needed for area and classes."""
    if _ARITHMETIC & set(statistics) and (band.classes or band.unit == AZIMUTH):
        warn("classes_as_numbers", f"「{band.name}」的像元值是类别或方位，求平均、求和没有实际意义。建议改用众数。")
    zones = align(features, band.footprint)
    totals = _Totals(len(zones), is_tallied=bool(_TALLIED & set(statistics)))
    cover = Cover(zones, band.grid)
    with band.open() as read:
        for window in tracked(band.grid.windows(), "正在分区统计"):
            values = areas = None
            for owners, cells in cover.cells(window):
                if values is None or areas is None:
                    values = read(window).ravel()
                    areas = ground.areas(window).ravel() if ground else np.zeros(window.size)
                totals.add(owners, values[cells], areas[cells])
    found = totals.results()
    _fill_small_zones(zones, band, totals, found)
    found |= {name: band.as_typed(found[name]) for name in ("min", "max", "majority")}
    columns: dict[Field, object] = {}
    for name in statistics:
        if name == "classes":
            columns |= _class_columns(band, totals)
        else:
            kind: FieldType = "LONG" if name in ("count", "unique") else "DOUBLE"
            alias = LABELS[name] + ("（平方米）" if name == "area" else "")
            columns[Field(name.upper(), kind, alias=alias)] = found[name]
    return _with_columns(features, columns)


class _Totals:
    def __init__(self, zones: int, is_tallied: bool) -> None:
        self.cells, self.count, self.sum, self.squares, self.area = np.zeros((5, zones))
        self.low, self.high, self._first = np.full((3, zones), np.nan)
        self._tallies: list[pd.DataFrame] | None = [] if is_tallied else None

    def add(self, owners: np.ndarray, values: np.ndarray, areas: np.ndarray) -> None:
        np.add.at(self.cells, owners, 1.0)
        valid = ~np.isnan(values)
        owners, values, areas = owners[valid], values[valid], areas[valid]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        zones = owners[starts]
        # Squares are taken about one of the zone's own values, or a small spread would be lost in rounding.
        self._first[zones] = np.where(self.count[zones] > 0, self._first[zones], values[starts])
        self.squares[zones] += np.add.reduceat((values - self._first[owners]) ** 2, starts)
        self.count[zones] += np.diff(starts, append=len(owners))
        self.sum[zones] += np.add.reduceat(values, starts)
        self.area[zones] += np.add.reduceat(areas, starts)
        self.low[zones] = np.fmin(self.low[zones], np.minimum.reduceat(values, starts))
        self.high[zones] = np.fmax(self.high[zones], np.maximum.reduceat(values, starts))
        if self._tallies is not None:
            self._tallies.append(_tally(pd.DataFrame({"zone": owners, "value": values, "cells": 1, "area": areas})))
            if sum(map(len, self._tallies)) > MAX_TALLIED:
                raise FishBoneError(
                    "too_large",
                    f"各区里不同的像元值合计超过了 {MAX_TALLIED // 10_000} 万个，求不了中位数、众数或各类面积。"
                    "请改求平均值，或先重分类。",
                )

    @property
    def tally(self) -> pd.DataFrame:
        """The cells and area of each value in each zone, sorted."""
        empty = pd.DataFrame({"zone": 0, "value": 0.0, "cells": 0, "area": 0.0}, index=[])
        self._tallies = [_tally(pd.concat([empty, *(self._tallies or [])]))]
        return self._tallies[0]

    def results(self) -> dict[str, np.ndarray]:
        count = np.where(self.count > 0, self.count, np.nan)
        mean = self.sum / count
        found = {"count": self.count, "area": self.area, "min": self.low, "max": self.high, "mean": mean}
        found["sum"], found["range"] = np.where(self.count > 0, self.sum, np.nan), self.high - self.low
        found["std"] = np.sqrt(np.maximum(self.squares / count - (mean - self._first) ** 2, 0))
        tally = self.tally
        zones, values = tally["zone"].to_numpy(), tally["value"].to_numpy()
        found["unique"] = np.bincount(zones, minlength=len(count))
        found["median"], found["majority"] = np.full((2, len(count)), np.nan)
        present, passed = np.unique(zones), tally["cells"].cumsum().to_numpy()
        middles = (np.cumsum(self.count) - (self.count + 1) / 2)[present]
        either = [values[np.searchsorted(passed, side(middles), "right")] for side in (np.floor, np.ceil)]
        found["median"][present] = np.mean(either, axis=0)
        found["majority"][present] = values[tally.groupby("zone")["cells"].idxmax().to_numpy(int)]
        return found


def _tally(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.groupby(["zone", "value"], as_index=False).sum()


def _fill_small_zones(zones: Features, band: Band, totals: _Totals, found: dict[str, np.ndarray]) -> None:
    """A parcel that holds no cell's centre takes the value of the cell that it lies in. Gaps are warned of."""
    values = _at_inner_points(zones.shapes, band, totals.cells == 0)
    small = ~np.isnan(values)
    for name in _OF_ONE_CELL:
        found[name] = np.where(small, values, found[name])
    warn_rows("smaller_than_cell", zones, small, "太小，没有包住任何像元的中心，取的是所在像元的值，像元数和面积记为 0")
    warn_rows("outside_raster", zones, (totals.count == 0) & ~small, f"不在「{band.name}」有数据的范围内，结果为空值")
    is_cut = ~shapely.covers(shapely.box(*band.grid.part(band.grid.whole.grown(1)).bounds), zones.shapes)
    partial = (totals.count > 0) & (is_cut | (totals.count < totals.cells))
    warn_rows("partly_covered", zones, partial, "有一部分没有栅格数据，只统计了有数据的像元")


def _class_columns(band: Band, totals: _Totals) -> dict[Field, object]:
    tally = totals.tally
    codes = sorted({*tally["value"].unique(), *(code for code, each in band.classes.items() if each.name)})
    if len(codes) > MAX_CLASSES or any(code % 1 for code in codes):
        raise FishBoneError(
            "bad_argument", f"各类面积只能用于 {MAX_CLASSES} 类以内的整数栅格。请先对「{band.name}」做「重分类」。"
        )
    columns: dict[Field, object] = {}
    for code in map(int, codes):
        rows = tally[tally["value"] == code]
        name = band.classes[code].name if code in band.classes else ""
        field = Field(f"VALUE_{code}".replace("-", "_"), "DOUBLE", alias=f"{name or code}（平方米）")
        columns[field] = np.where(totals.count > 0, np.bincount(rows["zone"], rows["area"], len(totals.count)), np.nan)
    return columns


def _at_inner_points(shapes: np.ndarray, band: Band, wanted: np.ndarray | bool = True) -> np.ndarray:
    present, values = ~is_blank(shapes) & wanted, np.full(len(shapes), np.nan)
    values[present] = sample(band, shapely.get_coordinates(shapely.point_on_surface(shapes[present])))
    return values


def _with_columns(features: Features, columns: dict[Field, object]) -> Features:
    named = named_apart([*carried(features, np.arange(len(features))), *columns.items()])
    return Features.build(features.name, named, features.shapes, features.geometry, features.crs)
