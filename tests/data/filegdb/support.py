"""GDAL as the independent reader, and the partial copy on which changes are made."""

import shutil
import tempfile
import warnings
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyogrio
import pytest
import shapely
from pyproj import CRS

from fishbone.data import filegdb
from fishbone.data.filegdb import system
from fishbone.data.filegdb.catalog import Catalog
from fishbone.errors import FishBoneError

GAUSS = CRS.from_epsg(4549)


def read(gdb, name, **options):
    """All of a table as GDAL sees it: the ids first, and aliases, widths and domains in the schema."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pyogrio.read_arrow(gdb, layer=name, return_fids=True, **options)[1]


def ids(gdb, name, **options):
    return sorted(read(gdb, name, **options).column(0).to_pylist())


def shapes(gdb, name):
    table = read(gdb, name)
    return shapely.from_wkb(table.column(table.num_columns - 1).to_pylist())


def about(table, field, key):
    return (table.schema.field(field).metadata or {}).get(f"GDAL:OGR:{key}".encode(), b"").decode()


def system_rows(gdb, name):
    path = Catalog(gdb).table(name).path
    return pyogrio.read_arrow(path, read_geometry=False)[1].to_pylist()


def definition(gdb, name):
    return next(row["Definition"] for row in system_rows(gdb, "GDB_Items") if row["Name"] == name)


def add_to_definition(gdb, name, elements):
    catalog = Catalog(gdb)
    item = catalog.find(name)
    system.redefine(catalog, item, item.definition.replace("<CLSID>", f"{elements}<CLSID>"))


def stored(gdb, name):
    """Each column's descriptor, and the bytes of its cells by row id."""
    table = Catalog(gdb).table(name)
    found = {column.name: (column.to_bytes(), {}) for column in table.layout.columns}
    for block_ids, cells in table.cells():
        for column, values in cells.items():
            found[column][1].update(zip(block_ids.tolist(), values.to_pylist(), strict=True))
    return found


def snapshot(gdb):
    return {path.name: path.read_bytes() for path in gdb.iterdir()}


def changed_files(before, gdb):
    after = snapshot(gdb)
    return {name for name in before | after if before.get(name) != after.get(name)}


@contextmanager
def staged(gdb, *names):
    """A folder with only the files that a change to these items needs. They replace the live ones afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / gdb.name
        copy.mkdir()
        files = filegdb.files_to_stage(gdb, names)
        for file in files:
            shutil.copyfile(file, copy / file.name)
        yield copy
        for file in files:
            file.unlink()
        for file in copy.iterdir():
            assert not (gdb / file.name).exists(), "a new file has the name of one that was not staged"
            shutil.copyfile(file, gdb / file.name)


def write_class(gdb, name, geometries, columns=None, kind="MultiPolygon", crs=GAUSS, **options):
    table = pa.table({**(columns or {}), "SHAPE": pa.array(shapely.to_wkb(geometries), pa.binary())})
    pyogrio.write_arrow(
        table,
        gdb,
        name,
        "OpenFileGDB",
        geometry_name="SHAPE",
        geometry_type=kind,
        crs=crs and crs.to_wkt(),
        append=True,
        layer_options={"CREATE_SHAPE_AREA_AND_LENGTH_FIELDS": "YES", **options},
    )


def squares(count, start=0):
    """10 m squares, 20 m apart, a hundred to a row."""
    corners = [(500_000 + n % 100 * 20, 3_500_000 + n // 100 * 20) for n in range(start, start + count)]
    return [shapely.box(x, y, x + 10, y + 10) for x, y in corners]


@contextmanager
def refused(code, words):
    with pytest.raises(FishBoneError, match=words) as caught:
        yield
    assert caught.value.code == code
