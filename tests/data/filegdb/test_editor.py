import datetime
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fishbone.data import filegdb
from fishbone.data.filegdb import TableEditor, system, table
from fishbone.data.filegdb.catalog import Catalog
from fishbone.errors import collect_warnings
from fishbone.geo.fields import DTYPES, Domain, Field
from tests.data.filegdb.support import (
    about,
    add_to_definition,
    changed_files,
    definition,
    ids,
    read,
    refused,
    snapshot,
    squares,
    staged,
    stored,
    system_rows,
    write_class,
)

# Each geodatabase, and how many of its tables can be edited.
EDITABLE = {
    "curves": 2,
    "TestGeom": 7,
    "TestPro32": 1,
    "arcgis_pro_32_types": 3,
    "Domains": 1,
    "featuredataset": 4,
    "relationships": 9,
    "testdatetimeutc": 1,
    "sparse": 1,
    "testopenfilegdb": 37,
    "campus": 13,
}


def editable_tables(gdb):
    # table5 is listed but has no data file; TABLE64 has 64-bit ids.
    layers = [e.name for e in filegdb.entries(gdb) if e.kind in ("feature_class", "table") and not e.internal]
    return [name for name in layers if name not in ("table5", "TABLE64")]


@pytest.mark.parametrize("source", EDITABLE)
def test_field_edits_leave_all_else_as_it_was(source, esri_gdb, campus):
    gdb = campus if source == "campus" else esri_gdb(source)
    names = editable_tables(gdb)
    assert len(names) == EDITABLE[source]
    for name in names:
        values, cells, xml = read(gdb, name), stored(gdb, name), definition(gdb, name)
        rows = values.column(0).to_pylist()
        with staged(gdb, name) as copy:
            editor = TableEditor(copy, name)
            editor.add_fields([Field("备注", "TEXT", 20), Field("亩数", "DOUBLE")])
            editor.write_field(Field("亩数", "DOUBLE"), pd.Series([row / 4 for row in rows], rows, float))
            editor.alter_field("亩数", alias="面积<亩> & 分")
        edited = read(gdb, name)
        assert edited.drop_columns(["备注", "亩数"]).equals(values, check_metadata=True), name
        assert edited["亩数"].to_pylist() == [row / 4 for row in rows]
        assert (edited["备注"].null_count, about(edited, "备注", "width")) == (len(rows), "20")
        assert about(edited, "亩数", "alternative_name") == "面积<亩> & 分"
        assert "<AliasName>面积&lt;亩&gt; &amp; 分</AliasName>" in definition(gdb, name)
        with staged(gdb, name) as copy:
            TableEditor(copy, name).delete_fields(["备注", "亩数"])
        assert read(gdb, name).equals(values, check_metadata=True), name
        assert (stored(gdb, name), definition(gdb, name)) == (cells, xml), name


@pytest.mark.parametrize("source", ["curves", "TestGeom", "arcgis_pro_32_types", "sparse", "testopenfilegdb"])
def test_deleting_rows_leaves_the_others(source, esri_gdb):
    gdb = esri_gdb(source)
    for name in editable_tables(gdb):
        values, cells = read(gdb, name), stored(gdb, name)
        doomed = values.column(0).to_pylist()[::2]
        with staged(gdb, name) as copy:
            TableEditor(copy, name).delete_rows(np.array(doomed, int))
        assert read(gdb, name).to_pylist() == values.to_pylist()[1::2], name
        for column, (descriptor, rows) in stored(gdb, name).items():
            # A class that had no grid size for its spatial index, the descriptor's last 8 bytes, is given one.
            old = cells[column][0]
            assert descriptor == old or (old[-8:] == bytes(8) and descriptor[:-8] == old[:-8]), name
            assert rows == {row: cell for row, cell in cells[column][1].items() if row not in doomed}


MOMENT = datetime.datetime(2024, 2, 29, 8, 30, 1)
GUID = "{12345678-9ABC-DEF0-1234-56789ABCDEF0}"


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("SHORT", -32768, -32768),
        ("LONG", 2**31 - 1, 2**31 - 1),
        ("FLOAT", 0.5, 0.5),
        ("BOOLEAN", True, 1),
        ("TEXT", "水浇地" * 50, "水浇地" * 50),
        ("TEXT", "", ""),
        ("DATE", MOMENT, MOMENT),
        ("GUID", GUID.lower(), GUID),
        ("BLOB", b"\0\1", b"\0\1"),
        ("BIGINTEGER", 2**40, 2.0**40),
        ("DATEONLY", datetime.datetime(1850, 1, 2), datetime.datetime(1850, 1, 2)),
    ],
)
@pytest.mark.parametrize("keyword", ["DEFAULTS", "TEXT_UTF16"])
def test_each_type_is_written(empty, kind, value, expected, keyword):
    write_class(empty, "地块", squares(3), CONFIGURATION_KEYWORD=keyword)
    with collect_warnings() as warnings:
        TableEditor(empty, "地块").write_field(Field("v", kind), pd.Series([None, value], [3, 2], DTYPES[kind]))
    column = read(empty, "地块")["v"]
    column = column.cast(pa.timestamp("ms")) if kind.startswith("DATE") else column
    assert column.to_pylist() == [None, expected, None]
    assert [warning["code"] for warning in warnings] == ["type_changed"] * (kind in ("BIGINTEGER", "DATEONLY"))


def test_the_newer_types_are_kept_where_the_table_already_has_them(esri_gdb):
    gdb = esri_gdb("arcgis_pro_32_types")
    editor = TableEditor(gdb, "date_types")
    editor.write_field(Field("big", "BIGINTEGER"), pd.Series([2**53 - 1], [1], "Int64"))
    editor.write_field(Field("time_only", "TIMEONLY"), pd.Series(["06:00:30"], [1]))
    editor.write_field(Field("timestamp_offset", "TIMESTAMPOFFSET"), pd.Series(["2024-01-01T08:00:00+08:00"], [1]))
    row = read(gdb, "date_types", datetime_as_string=True).to_pylist()[0]
    assert (row["big"], row["time_only"]) == (2**53 - 1, datetime.time(6, 0, 30))
    assert pd.Timestamp(row["timestamp_offset"]) == pd.Timestamp("2024-01-01T00:00Z")


def test_only_the_given_rows_change_across_blocks(empty, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK_ROWS", 7)
    write_class(empty, "地块", squares(50), {"n": pa.array(range(50), pa.int32())})
    before = snapshot(empty)
    chosen = [50, 8, 7, 1, 29]
    TableEditor(empty, "地块").write_field(Field("n", "LONG"), pd.Series([-row for row in chosen], chosen, "Int32"))
    assert read(empty, "地块")["n"].to_pylist() == [-row if row in chosen else row - 1 for row in range(1, 51)]
    assert changed_files(before, empty) <= {path.name for path in filegdb.table_files(empty, "地块")}


def test_renaming_keeps_values_and_the_index(esri_gdb):
    gdb = esri_gdb("testopenfilegdb")
    before = read(gdb, "point")
    editor = TableEditor(gdb, "point")
    editor.alter_field("id", new_name="编号")
    assert read(gdb, "point")["编号"] == before["id"]
    editor.write_field(Field("编号", "LONG"), pd.Series([77], [2], "Int32"))
    assert ids(gdb, "point", where='"编号" = 77') == [2]
    editor.delete_fields(["编号"])
    assert read(gdb, "point").equals(before.drop_columns("id"))
    assert "a0000000a.idx_id.atx" not in snapshot(gdb)


def test_domains_follow_their_fields(esri_gdb):
    gdb = esri_gdb("Domains")
    editor, links = TableEditor(gdb, "Roads"), len(system_rows(gdb, "GDB_ItemRelationships"))
    median = next(field for field in filegdb.table_fields(gdb, "Roads") if field.name == "MedianType")
    editor.delete_fields(["MedianType"])
    assert len(system_rows(gdb, "GDB_ItemRelationships")) == links - 1
    with collect_warnings() as warnings:
        editor.add_fields([Field("a", "SHORT", domain=median.domain), Field("b", "SHORT", domain=Domain("别处的"))])
    assert [about(read(gdb, "Roads"), name, "domain_name") for name in "ab"] == ["MedianType", ""]
    assert len(system_rows(gdb, "GDB_ItemRelationships")) == links
    assert [warning["code"] for warning in warnings] == ["domain_dropped"]


def test_values_that_cannot_be_stored_are_refused(parcels):
    editor = TableEditor(parcels, "地块")
    with refused("not_found", "OBJECTID 为 9"):
        editor.write_field(Field("n", "LONG"), pd.Series([1], [9], "Int32"))
    with refused("bad_argument", "文本字段"):
        editor.write_field(Field("code", "BIGINTEGER"), pd.Series([320102199001011234], [1], "Int64"))
    with refused("bad_argument", "不允许空值"):
        editor.add_fields([Field("m", "LONG", nullable=False)])
    for alias in ("长" * 256, "a\0b"):
        with refused("bad_argument", "别名"):
            editor.alter_field("n", alias=alias)


def test_subtypes_limit_their_field_and_follow_the_others(parcels):
    editor = TableEditor(parcels, "地块")
    editor.add_fields([Field("等级", "SHORT")])
    info = "<FieldInfos><SubtypeFieldInfo><FieldName>等级</FieldName></SubtypeFieldInfo></FieldInfos>"
    subtype = f"<Subtype><SubtypeName>耕地</SubtypeName><SubtypeCode>1</SubtypeCode>{info}</Subtype>"
    add_to_definition(parcels, "地块", f"<SubtypeFieldName>n</SubtypeFieldName><Subtypes>{subtype}</Subtypes>")
    assert [field.domain.codes for field in filegdb.table_fields(parcels, "地块") if field.domain] == [((1, "耕地"),)]
    editor = TableEditor(parcels, "地块")
    with refused("unsupported", "子类型"):
        editor.delete_fields(["n"])
    editor.alter_field("等级", new_name="级别")
    assert "<FieldName>级别</FieldName>" in definition(parcels, "地块")
    editor.delete_fields(["级别"])
    assert "级" not in definition(parcels, "地块")


def test_an_alias_is_set_on_a_field_that_the_definition_leaves_out(parcels):
    catalog = Catalog(parcels)
    item = catalog.find("地块")
    xml = re.sub(r"<GPFieldInfoEx [^>]*>\s*<Name>n</Name>.*?</GPFieldInfoEx>", "", item.definition, flags=re.DOTALL)
    assert xml != item.definition
    system.redefine(catalog, item, xml)
    TableEditor(parcels, "地块").alter_field("n", alias="序号")
    TableEditor(parcels, "地块").alter_field("Shape_Area", alias="面积")
    assert "<Name>n</Name><AliasName>序号</AliasName>" in definition(parcels, "地块")
    assert about(read(parcels, "地块"), "Shape_Area", "alternative_name") == "面积"
