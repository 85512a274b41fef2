"""One stock of awkward layers. Each is written by GDAL, and known here as the plain shapes in metres that it means."""

import struct
from dataclasses import dataclass

import geopandas
import numpy as np
import pyogrio.raw
import shapely
from shapely import MultiLineString, MultiPoint, MultiPolygon, Polygon

from tests.support import CRS, X, Y, box, line, point, read, write

KINDS = ("面", "线", "点")
PLAIN = {
    "面": [box(0, 0, 100, 100), box(100, 0, 200, 100)],
    "线": [line((0, 50), (100, 50)), line((100, 50), (200, 50), (200, 90))],
    "点": [point(10, 10), point(90, 50), point(160, 80)],
}
# What the awkward layers are laid over.
WINDOW = box(50, -50, 150, 60)
ZONES = [box(-100, -100, 70, 300), box(70, -100, 300, 300)]
KNIFE = line((30, -50), (30, 250))
START, END = point(0, 50), point(200, 90)


def _ring(*corners):
    return Polygon(line(*corners).coords)


def _arc(*points):
    """A CircularString as WKB, since Shapely has no curves."""
    return struct.pack("<BII", 1, 8, len(points)) + b"".join(struct.pack("<dd", X + x, Y + y) for x, y in points)


def _first(**shapes):
    return {kind: [shapes.get(kind, first), *rest] for kind, (first, *rest) in PLAIN.items()}


@dataclass
class Stock:
    meant: dict  # for each kind, a shape or None for every row
    stored: dict | None = None  # what is written, where that differs
    crs: int | None = CRS
    container: str = "库.gpkg"
    output: str = "出.shp"

    def build(self, folder):
        for kind in KINDS:
            shapes = (self.stored or self.meant)[kind]
            self._write(folder, kind, [one if isinstance(one, bytes) else self._wkb(one) for one in shapes])
        for name, shapes in {"窗": [WINDOW], "区": ZONES, "刀": [KNIFE], "起": [START], "止": [END]}.items():
            stored = shapely.from_wkb([self._wkb(shape) for shape in shapes])
            write(folder, f"{self.container}/{name}", stored, self.crs, 名=["西", "东"][: len(shapes)])

    def read(self, folder, ref):
        """A result, in metres."""
        frame = read(folder, ref)
        return frame.to_crs(CRS) if frame.crs else frame

    def _wkb(self, shape):
        return geopandas.GeoSeries([shape], crs=CRS).to_crs(self.crs or CRS).to_wkb()[0]

    def _write(self, folder, kind, shapes):
        path, numbers = folder / self.container, np.arange(1, len(shapes) + 1, dtype="int32")
        kinds = {"面": "MultiPolygon", "线": "MultiLineString", "点": "Point"}
        first = next(iter(self.meant[kind]), None)
        geometry = "MultiPoint" if isinstance(first, MultiPoint) else kinds[kind]
        pyogrio.raw.write(
            path,
            np.array(shapes, dtype=object),
            [numbers, np.array(["甲"] * len(shapes), dtype=object)],
            ["号", "类"],
            layer=kind,
            driver="OpenFileGDB" if path.suffix == ".gdb" else "GPKG",
            geometry_type=geometry + " Z" * bool(first and first.has_z),
            promote_to_multi=geometry != "Point",
            crs=self.crs and f"EPSG:{self.crs}",
            append=path.exists(),
        )


_EMPTY = {"面": Polygon(), "线": shapely.LineString(), "点": shapely.Point()}
_HALF_CIRCLE = np.linspace(np.pi, 0, 2000)

STOCKS = {
    "no rows": Stock({kind: [] for kind in KINDS}, output="出.gpkg"),
    "null and empty": Stock(
        {kind: [None, *PLAIN[kind], None] for kind in KINDS},
        {kind: [None, *PLAIN[kind], _EMPTY[kind]] for kind in KINDS},
        output="出.gdb",
    ),
    "holes": Stock(
        _first(面=box(0, 0, 100, 100) - box(20, 20, 60, 70), 线=line((100, 50), (0, 50), (0, 0), (100, 0), (100, 50)))
    ),
    "multipart": Stock(
        _first(
            面=MultiPolygon([box(0, 0, 100, 100), box(0, 150, 40, 190)]),
            线=MultiLineString([line((0, 50), (100, 50)), line((0, 150), (40, 150))]),
            点=MultiPoint([point(10, 10), point(100, 20)]),
        )
    ),
    "Z": Stock({kind: list(shapely.force_3d(PLAIN[kind], 25)) for kind in KINDS}),
    "invalid": Stock(
        _first(面=MultiPolygon([_ring((0, 0), (50, 50), (0, 100)), _ring((100, 0), (100, 100), (50, 50))]))
        | {"线": [*PLAIN["线"], None]},
        _first(面=_ring((0, 0), (100, 100), (100, 0), (0, 100))) | {"线": [*PLAIN["线"], line((5, 5), (5, 5))]},
    ),
    "curves": Stock(
        _first(
            面=point(50, 50).buffer(45, 500),
            线=line(*zip(50 + 50 * np.cos(_HALF_CIRCLE), 50 + 50 * np.sin(_HALF_CIRCLE), strict=True)),
        ),
        _first(
            面=struct.pack("<BII", 1, 10, 1) + _arc((5, 50), (50, 95), (95, 50), (50, 5), (5, 50)),
            线=_arc((0, 50), (50, 100), (100, 50)),
        ),
        container="库.gdb",
    ),
    "degrees": Stock(PLAIN, crs=4490, output="出.gdb"),
    "no CRS": Stock(PLAIN, crs=None),
}
