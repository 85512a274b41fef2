import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely

from fishbone.data import filegdb
from fishbone.data.filegdb import TableEditor, indexes
from fishbone.data.filegdb.catalog import Catalog
from fishbone.errors import collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from tests.data.filegdb.support import ids, shapes, snapshot, write_class


def tree(raw):
    """An index file's key type and its (key, id) pairs, found by walking down from the root."""
    width, key_type, _, depth = struct.unpack("<BBII", raw[-22:-12])
    keys_at, pages = 12 + 4 * (4084 // (4 + width)), [1]
    for level in range(depth, 0, -1):
        children, pairs = [], []
        for page in (raw[(number - 1) * 4096 :][:4096] for number in dict.fromkeys(pages)):
            (count,) = struct.unpack_from("<I", page, 4)
            pointers = struct.unpack_from(f"<{count + 1}I", page, 8)
            children += pointers if level > 1 else []
            pairs += [(page[keys_at + n * width :][:width], pointers[n + 1]) for n in range(count)]
        pages = children
    return key_type, pairs


@pytest.mark.parametrize("source", ["testopenfilegdb", "arcgis_pro_32_types", "testdatetimeutc", "relationships"])
def test_rebuilt_attribute_indexes_hold_what_esris_held(esri_gdb, source):
    gdb = esri_gdb(source)
    before, catalog = snapshot(gdb), Catalog(gdb)
    compared = 0
    for name in catalog.numbers:
        if {".gdbtable", ".gdbindexes"} <= {path.suffix for path in catalog.files(name)}:
            for path in (paths := [path for path in catalog.files(name) if path.suffix == ".atx"]):
                path.unlink()
            indexes.rebuild(catalog.table(name))
            for path in paths:
                assert tree(path.read_bytes()) == tree(before[path.name]), path.name
            compared += len(paths)
    assert compared > 15


def test_rebuilt_spatial_indexes_hold_all_that_esris_held(campus):
    catalog = Catalog(campus)
    for entry in filegdb.entries(campus):
        if entry.kind == "feature_class" and not entry.internal:
            table = catalog.table(entry.name)
            before = tree(table.sibling("spx").read_bytes())[1]
            indexes.rebuild(table)
            assert set(before) <= set(tree(table.sibling("spx").read_bytes())[1]), entry.name


def test_queries_through_a_deep_index(esri_gdb):
    gdb = esri_gdb("testopenfilegdb")
    # A page holds 24 keys of text, so this tree has three levels.
    names = [f"地块{n * 7 % 1000:03}" for n in range(2000)]
    editor = TableEditor(gdb, "point")
    editor.append_rows(Features.build("新", {Field("str", "TEXT"): names, Field("int", "LONG"): range(-1000, 1000)}))
    editor.delete_rows(np.arange(1, 6))
    editor.write_field(Field("str", "TEXT"), pd.Series(["改过"], [6]))
    names[0] = "改过"
    for name in [*names[::37], "地块000", "地块999"]:
        assert ids(gdb, "point", where=f"str = '{name}'") == [n + 6 for n, text in enumerate(names) if text == name]
    assert ids(gdb, "point", where="int < -990") == list(range(6, 16))
    assert ids(gdb, "point", where="int >= 200") == list(range(1206, 2006))


@pytest.mark.parametrize("corner", [(500_000, 3_500_000), (-3_000, -2_000), (3_500_000, 39_500_000)])
def test_spatial_queries_after_appending_and_deleting(empty, corner):
    random = np.random.default_rng(1)

    def boxes(count, size):
        low = corner + random.uniform(0, 5000, (count, 2))
        return shapely.box(*low.T, *(low + random.uniform(1, size, (count, 2))).T)

    write_class(empty, "地块", boxes(5, 2), {"n": pa.array(range(5), pa.int32())})
    editor = TableEditor(empty, "地块")
    editor.append_rows(Features.build("新", {}, np.concatenate([boxes(1500, 50), boxes(5, 4000)])))
    editor.delete_rows(np.arange(1, 1500, 3))
    rows, held = np.array(ids(empty, "地块")), shapes(empty, "地块")
    for window in boxes(20, 400):
        assert ids(empty, "地块", bbox=window.bounds) == rows[shapely.intersects(held, window)].tolist()


def test_an_index_on_several_fields_is_dropped_with_a_warning(campus):
    table = Catalog(campus).table("N_1_Desc")
    with collect_warnings() as warnings:
        indexes.rebuild(table, ["UserID"])
    assert "N_1_Desc_0" in warnings[0]["message"]
    assert not table.sibling("N_1_Desc_0.atx").exists()
    assert [index.name for index in indexes.listed(table) if index.name.startswith("N_")] == ["N_1_Desc_1"]
