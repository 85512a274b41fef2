import pytest

from fishbone.data import filegdb
from fishbone.data.filegdb import TableEditor
from tests.data.filegdb.support import add_to_definition, refused, snapshot


@pytest.mark.parametrize(
    ("source", "name", "action", "fields", "words"),
    [
        ("testopenfilegdb93", "point", "add_fields", [], "9.x"),
        ("TestPro32", "TABLE64", "add_fields", [], "64 位"),
        ("testopenfilegdb", "multipatch", "append_rows", [], "多面体"),
        ("testopenfilegdb", "point", "delete_fields", ["OBJECTID"], "必需字段"),
        ("curves", "polygon", "write_field", ["SHAPE_Area"], "自动维护"),
        ("curves", "polygon", "alter_field", ["SHAPE_Area"], "必需字段"),
        ("testdatetimeutc", "surveyPoint", "delete_fields", ["Editor"], "编辑者追踪"),
        ("testdatetimeutc", "surveyPoint", "delete_rows", [], "surveyPoint__ATTACHREL"),
        ("relationships", "table1", "delete_fields", ["pk"], "关联字段"),
        ("relationships", "table2", "write_field", ["parent_pk"], "关联字段"),
        ("relationships", "points__ATTACH", "add_fields", [], "内部表"),
        ("campus", "AllRoad_wy", "delete_rows", [], "NetWork_wy_ND"),
        ("campus", "AllRoad_wy", "append_rows", [], "NetWork_wy_ND"),
        ("campus", "N_1_Desc", "add_fields", [], "内部表"),
    ],
)
def test_unsafe_edits_are_refused_by_name(esri_gdb, campus, source, name, action, fields, words):
    gdb = campus if source == "campus" else esri_gdb(source)
    before = snapshot(gdb)
    with refused("unsupported", f"{words}.*导出"):
        TableEditor(gdb, name).check_can(action, fields)
    assert snapshot(gdb) == before


def test_what_others_depend_on_cannot_be_removed(campus, esri_gdb):
    for name in ("AllRoad_wy", "NetWork_wy", "NetWork_wy_ND", "NetWork_wy_ND_Junctions"):
        with refused("unsupported", "网络"):
            filegdb.delete_item(campus, name)
    with refused("unsupported", "关系类"):
        filegdb.rename_item(esri_gdb("relationships"), "table1", "other")
    with refused("unsupported", "栅格"):
        filegdb.check_can_remove(esri_gdb("int8"), "int8")


def test_a_compressed_table(parcels):
    stored = next(path for path in filegdb.table_files(parcels, "地块") if path.suffix == ".gdbtable")
    stored.rename(stored.with_suffix(".gdbtable.cdf"))
    with refused("unsupported", "压缩"):
        TableEditor(parcels, "地块")


def test_a_damaged_list_of_indexes(parcels):
    next(path for path in filegdb.table_files(parcels, "地块") if path.suffix == ".gdbindexes").write_bytes(b"\xff" * 9)
    with refused("unsupported", "索引"):
        TableEditor(parcels, "地块").check_can("delete_rows")


def test_what_cannot_be_staged(parcels, esri_gdb):
    with refused("unsupported", "9.x"):
        filegdb.files_to_stage(esri_gdb("testopenfilegdb93"), [])
    filegdb.table_files(parcels, "地块")[0].chmod(0o444)
    with refused("unsupported", "只读"):
        filegdb.files_to_stage(parcels, ["地块"])
    (parcels / ".ogrtransaction_backup").mkdir()
    with refused("unsupported", "ogrtransaction_backup"):
        filegdb.files_to_stage(parcels, [])


@pytest.mark.parametrize(
    ("elements", "words"),
    [
        ("<AttributeRules><AttributeRule/></AttributeRules>", "属性规则"),
        ("<ChangeTracked>true</ChangeTracked>", "变更追踪"),
        ("<FeatureType>esriFTAnnotation</FeatureType>", "注记"),
    ],
)
def test_rows_that_arcgis_must_watch_are_not_changed(parcels, elements, words):
    add_to_definition(parcels, "地块", elements)
    editor = TableEditor(parcels, "地块")
    editor.check_can("write_field", ["a_new_one"])
    with refused("unsupported", words):
        editor.check_can("write_field", ["n"])
