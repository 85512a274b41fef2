import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
from pyproj import CRS

from fishbone.data.geopackage import GeoPackageEditor, check_idle, copy_layer, delete_layer, rename_layer, table_fields
from fishbone.errors import FishBoneError
from fishbone.geo.features import Features
from fishbone.geo.fields import Domain, Field

NAME = "地块"


def square(n):
    return shapely.box(10 * n, 0, 10 * n + 1, 1)


def grid(meridian):
    return CRS(f"+proj=tmerc +lon_0={meridian} +x_0=700000 +ellps=GRS80")


def write(path, name=NAME, meridian=101, version="1.4"):
    columns = {"fid": [2, 5, 9], "name": ["甲", "乙", None], "n": np.int32([1, 2, 3])}
    frame = gpd.GeoDataFrame(
        columns, geometry=[shapely.MultiPolygon([square(n)]) for n in range(3)], crs=grid(meridian)
    )
    pyogrio.write_dataframe(
        frame, path, layer=name, dataset_options={"VERSION": version}, layer_metadata={"来源": "三调"}
    )
    return path


def read(gpkg, name=NAME, **options):
    return pyogrio.read_dataframe(gpkg, layer=name, fid_as_index=True, **options)


def sql(gpkg, *statements):
    with closing(sqlite3.connect(gpkg)) as db, db:
        return [db.execute(statement).fetchall() for statement in statements][-1]


def gdal_alias(gpkg, name, field):
    schema = pyogrio.read_arrow(gpkg, layer=name)[1].schema
    return (schema.field(field).metadata or {}).get(b"GDAL:OGR:alternative_name", b"").decode()


def check_upkeep(gpkg, name):
    """GDAL can add to the layer, and its spatial index and row count follow."""
    before = len(read(gpkg, name))
    row = gpd.GeoDataFrame(geometry=[shapely.MultiPolygon([square(50)])], crs=read(gpkg, name).crs)
    pyogrio.write_dataframe(row, gpkg, layer=name, append=True)
    GeoPackageEditor(gpkg, name).append_rows(Features.build("新", {}, [square(51)], "polygon"))
    assert len(read(gpkg, name, bbox=(499, 0, 520, 1))) == 2
    assert sql(gpkg, f'SELECT count(*) FROM "rtree_{name}_geom"') == [(read(gpkg, name).geometry.notna().sum(),)]
    assert pyogrio.read_info(gpkg, layer=name)["features"] == before + 2
    assert sql(gpkg, "PRAGMA integrity_check") == [("ok",)]
    assert sql(gpkg, "PRAGMA foreign_key_check") == []


@pytest.fixture(params=["1.2", "1.4"])
def gpkg(tmp_path, request):
    return write(tmp_path / "库 #1%.gpkg", version=request.param)


def test_field_edits_leave_ids_and_blobs(gpkg):
    stored = sql(gpkg, f"SELECT * FROM {NAME}")
    editor = GeoPackageEditor(gpkg, NAME)
    editor.add_fields([Field('a"b', "TEXT", 8, alias="备注")])
    editor.write_field(Field('a"b', "TEXT"), pd.Series(["0101'--"], index=[5], dtype="str"))
    editor.alter_field('a"b', new_name="bz")
    assert read(gpkg)["bz"].fillna("空").to_dict() == {2: "空", 5: "0101'--", 9: "空"}
    assert gdal_alias(gpkg, NAME, "bz") == "备注"
    key, *_, added = table_fields(gpkg, NAME)
    assert (key.name, key.type, key.editable, added) == ("fid", "OID", False, Field("bz", "TEXT", 8, "备注"))
    sql(gpkg, f"CREATE INDEX by_bz ON {NAME} (bz)")
    editor.delete_fields(["bz"])
    assert sql(gpkg, f"SELECT * FROM {NAME}") == stored
    assert sql(gpkg, "SELECT * FROM gpkg_data_columns") == []


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("SHORT", -7),
        ("BIGINTEGER", 2**62 + 1),
        ("FLOAT", 0.5),
        ("DOUBLE", 0.1 + 0.2),
        ("BOOLEAN", True),
        ("DATE", pd.Timestamp("2024-02-29 13:14:15.678")),
        ("DATEONLY", pd.Timestamp("2024-02-29").date()),
        ("BLOB", b"\0\1"),
    ],
)
def test_each_type_is_read_back_by_gdal(tmp_path, kind, value):
    gpkg, field = write(tmp_path / "a.gpkg"), Field("v", kind)
    values = Features.build("", {field: [value, None]}).table["v"].set_axis([2, 5])
    GeoPackageEditor(gpkg, NAME).write_field(field, values)
    back = pyogrio.read_arrow(gpkg)[1]["v"]
    assert (back.cast("timestamp[ms]") if kind == "DATE" else back).to_pylist() == [value, None, None]
    assert table_fields(gpkg, NAME)[-1] == field


def test_row_edits_keep_the_index_count_and_extent(gpkg):
    editor = GeoPackageEditor(gpkg, NAME)
    editor.delete_rows(np.array([2, 9]))
    editor.append_rows(Features.build("新", {Field("name", "TEXT"): ["丁", "戊"]}, [square(4), None], "polygon"))
    assert read(gpkg)["name"].to_dict() == {5: "乙", 10: "丁", 11: "戊"}
    assert read(gpkg).geometry[10] == shapely.MultiPolygon([square(4)])
    assert sql(gpkg, f"SELECT id, minx FROM rtree_{NAME}_geom ORDER BY id") == [(5, 10), (10, 40)]
    assert sql(gpkg, "SELECT min_x, min_y, max_x, max_y FROM gpkg_contents") == [(10, 0, 41, 1)]
    check_upkeep(gpkg, NAME)


def test_points_take_the_layers_dimensions(tmp_path):
    gpkg = tmp_path / "a.gpkg"
    pyogrio.write_dataframe(gpd.GeoDataFrame(geometry=[shapely.Point(1, 2, 3)], crs=4490), gpkg, layer=NAME)
    GeoPackageEditor(gpkg, NAME).append_rows(Features.build("新", {}, [shapely.MultiPoint([(5, 6)])], "multipoint"))
    assert read(gpkg).geometry.to_wkt().tolist() == ["POINT Z (1 2 3)", "POINT Z (5 6 0)"]
    assert pyogrio.read_info(gpkg)["total_bounds"] == (1, 2, 5, 6)


@pytest.mark.parametrize("new_name", ["图斑 (2)", "O'Neil"])
def test_rename_and_delete_leave_no_trace_of_the_name(gpkg, new_name):
    write(gpkg, "其他")
    before = read(gpkg)
    GeoPackageEditor(gpkg, NAME).alter_field("n", alias="户数")
    rename_layer(gpkg, NAME, new_name)
    pd.testing.assert_frame_equal(read(gpkg, new_name), before)
    assert gdal_alias(gpkg, new_name, "n") == "户数"
    check_upkeep(gpkg, new_name)
    delete_layer(gpkg, new_name)
    with closing(sqlite3.connect(gpkg)) as db:
        dump = "".join(db.iterdump())
    assert NAME not in dump
    assert new_name[-3:] not in dump
    check_upkeep(gpkg, "其他")


def test_a_rename_may_change_only_the_letter_case(tmp_path):
    gpkg = write(tmp_path / "a.gpkg", "dltb")
    rename_layer(gpkg, "dltb", "DLTB")
    assert pyogrio.list_layers(gpkg)[:, 0].tolist() == ["DLTB"]
    check_upkeep(gpkg, "DLTB")


@pytest.mark.parametrize("where", ["new file", "same file", "file with another custom CRS"])
def test_a_copy_loses_nothing(gpkg, tmp_path, where):
    GeoPackageEditor(gpkg, NAME).alter_field("n", alias="户数")
    sql(
        gpkg,
        f"CREATE UNIQUE INDEX by_n ON {NAME} (n)",
        "UPDATE gpkg_data_columns SET constraint_name = 'd'",
        "INSERT INTO gpkg_data_column_constraints (constraint_name, constraint_type, value, description) "
        "VALUES ('d', 'enum', '1', '一')",
    )
    target = gpkg if where == "same file" else tmp_path / "b.gpkg"
    if "CRS" in where:
        write(target, "其他", meridian=99)
    copy_layer(gpkg, NAME, target, "副本")
    pd.testing.assert_frame_equal(read(target, "副本"), read(gpkg))
    assert read(target, "副本").crs.equals(read(gpkg).crs)
    assert table_fields(target, "副本")[2] == Field("n", "LONG", alias="户数", domain=Domain("d", ((1, "一"),)))
    assert pyogrio.read_info(target, layer="副本")["layer_metadata"] == {"来源": "三调"}
    (srs_id,) = sql(target, "SELECT srs_id FROM gpkg_contents WHERE table_name = '副本'")[0]
    stored = [blob[:4] + srs_id.to_bytes(4, "little") + blob[8:] for (blob,) in sql(gpkg, f"SELECT geom FROM {NAME}")]
    assert [blob for (blob,) in sql(target, "SELECT geom FROM 副本")] == stored
    check_upkeep(target, "副本")
    with pytest.raises(FishBoneError, match="约束"):
        GeoPackageEditor(target, "副本").write_field(Field("n", "LONG"), pd.Series([1], index=[5]))


def test_refusals_name_the_cause(gpkg):
    sql(
        gpkg,
        f"CREATE VIEW 视图 AS SELECT * FROM {NAME}",
        "CREATE TABLE 户 (id INTEGER PRIMARY KEY, code TEXT UNIQUE)",
        "CREATE TABLE 人 (home INTEGER REFERENCES 户 (id))",
    )
    editor = GeoPackageEditor(gpkg, NAME)
    editor.alter_field("n", alias="数")
    before = gpkg.read_bytes()
    for attempt, cause in [
        (lambda: editor.check_can("write_field", ["fid"]), "主键"),
        (lambda: editor.add_fields([Field("GEOM", "TEXT")]), "图形"),
        (lambda: editor.alter_field("name", alias="数"), "别名"),
        (lambda: editor.delete_rows(np.array([2, 3])), "1 条"),
        (lambda: editor.append_rows(Features.build("点", {}, [shapely.Point(0, 0)], "point")), "Point"),
        (lambda: GeoPackageEditor(gpkg, "视图").check_can("delete_rows"), "视图"),
        (lambda: GeoPackageEditor(gpkg, "户").check_can("delete_rows"), "关联"),
        (lambda: GeoPackageEditor(gpkg, "户").check_can("delete_fields", ["code"]), "唯一"),
        (lambda: GeoPackageEditor(gpkg, "人").check_can("write_field", ["home"]), "主键"),
        (lambda: delete_layer(gpkg, NAME), "视图"),
        (lambda: rename_layer(gpkg, NAME, "户"), "已经有"),
        (lambda: table_fields(gpkg, "无"), "没有图层"),
    ]:
        with pytest.raises(FishBoneError, match=cause):
            attempt()
    assert gpkg.read_bytes() == before


def test_another_programs_log_is_a_lock_and_reading_leaves_none(gpkg):
    with closing(sqlite3.connect(gpkg)) as other:
        other.execute("PRAGMA journal_mode = WAL")
        other.execute("SELECT * FROM gpkg_contents").fetchall()
        with pytest.raises(FishBoneError, match="-wal") as refusal:
            check_idle(gpkg)
    assert refusal.value.code == "locked"
    table_fields(gpkg, NAME)
    read(gpkg)
    check_idle(gpkg)
    GeoPackageEditor(gpkg, NAME).delete_rows(np.array([2]))
    assert list(gpkg.parent.iterdir()) == [gpkg]


def test_a_file_of_another_kind_is_refused(tmp_path):
    (tmp_path / "a.gpkg").write_text("not a database" * 20)
    with pytest.raises(FishBoneError) as refusal:
        table_fields(tmp_path / "a.gpkg", NAME)
    assert refusal.value.code == "bad_file"
