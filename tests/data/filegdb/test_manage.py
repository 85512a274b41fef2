import pyogrio
import pytest
from pyproj import CRS
from shapely import box

from fishbone.data import filegdb
from fishbone.data.filegdb import Entry, system
from fishbone.data.filegdb.catalog import Catalog
from fishbone.errors import collect_warnings
from tests.data.filegdb.support import (
    GAUSS,
    about,
    changed_files,
    definition,
    ids,
    read,
    refused,
    snapshot,
    squares,
    staged,
    system_rows,
    write_class,
)


def tree(gdb):
    """Each item's path and the path of what holds it, by the ties in the system tables."""
    paths = {row["UUID"]: row["Path"] for row in system_rows(gdb, "GDB_Items")}
    ties = [(paths[row["DestID"]], paths[row["OriginID"]]) for row in system_rows(gdb, "GDB_ItemRelationships")]
    return {child: parent for child, parent in ties if child}


def layers(gdb):
    return sorted(pyogrio.list_layers(gdb)[:, 0])


@pytest.mark.parametrize("source", ["curves", "Domains", "TestPro32"])
def test_a_class_is_added_to_a_new_dataset_on_partial_copies(esri_gdb, source):
    gdb = esri_gdb(source)
    before, others = snapshot(gdb), {name: read(gdb, name) for name in layers(gdb)}
    with staged(gdb, "规划") as copy:
        filegdb.create_dataset(copy, "规划", GAUSS)
    assert filegdb.dataset_crs(gdb, "规划").to_epsg() == 4549
    with staged(gdb, "地块") as copy:
        write_class(copy, "地块", squares(3), FEATURE_DATASET="规划")
        filegdb.reindex_catalog(copy)
    assert Entry("地块", "feature_class", "规划") in filegdb.entries(gdb)
    assert (layers(gdb), ids(gdb, "地块")) == (sorted([*others, "地块"]), [1, 2, 3])
    assert all(read(gdb, name).equals(table, check_metadata=True) for name, table in others.items())
    assert set(before) - set(snapshot(gdb)) <= {name for name in before if name.endswith(".freelist")}


@pytest.mark.parametrize(("source", "dataset"), [("featuredataset", "fd1"), ("campus", "NetWork_wy")])
@pytest.mark.parametrize("inherit", [False, True])
@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_a_class_is_added_to_esris_dataset_on_a_partial_copy(esri_gdb, campus, source, dataset, inherit):
    gdb = campus if source == "campus" else esri_gdb(source)
    before = layers(gdb)
    with staged(gdb, "地块") as copy:
        crs = None if inherit else filegdb.dataset_crs(copy, dataset)
        write_class(copy, "地块", [box(1, 1, 2, 2)], crs=crs, FEATURE_DATASET=dataset)
    assert pyogrio.read_info(gdb, "地块")["crs"] == {"fd1": "EPSG:4326", "NetWork_wy": "EPSG:2435"}[dataset]
    assert Entry("地块", "feature_class", dataset) in filegdb.entries(gdb)
    assert (layers(gdb), ids(gdb, "地块")) == (sorted([*before, "地块"]), [1])


@pytest.mark.parametrize("crs", [None, CRS.from_epsg(4490)])
def test_a_new_dataset_is_empty(empty, crs):
    filegdb.create_dataset(empty, "基础", crs)
    assert (filegdb.entries(empty), tree(empty)) == ([Entry("基础", "dataset")], {"\\基础": "\\"})
    assert (found := filegdb.dataset_crs(empty, "基础")) is crs or found.equals(crs, ignore_axis_order=True)


def test_names_must_be_free_in_any_case(esri_gdb):
    gdb = esri_gdb("featuredataset")
    before = snapshot(gdb)
    for attempt in (
        lambda: filegdb.create_dataset(gdb, "STANDALONE", GAUSS),
        lambda: filegdb.rename_item(gdb, "standalone", "FD1"),
        lambda: filegdb.copy_item(gdb, "standalone", gdb, "Fd2_lyr"),
        lambda: filegdb.create_gdb(gdb),
    ):
        with refused("bad_argument", "已经"):
            attempt()
    assert snapshot(gdb) == before


def test_deleting_a_dataset_takes_its_classes_and_nothing_else(esri_gdb):
    gdb = esri_gdb("featuredataset")
    files = filegdb.table_files(gdb, "fd1")
    with staged(gdb, "fd1") as copy:
        filegdb.delete_item(copy, "FD1")
    assert layers(gdb) == ["fd2_lyr", "standalone"]
    assert tree(gdb) == {"\\fd2": "\\", "\\fd2\\fd2_lyr": "\\fd2", "\\standalone": "\\"}
    assert files and not any(file.exists() for file in files)


def test_renaming_touches_only_system_tables(esri_gdb):
    gdb = esri_gdb("featuredataset")
    before, files = snapshot(gdb), {path.name for path in filegdb.table_files(gdb, "fd1")}
    for name, new_name in [("fd1", "现状"), ("fd1_lyr1", "界址点"), ("standalone", "STANDALONE")]:
        with staged(gdb, name) as copy:
            filegdb.rename_item(copy, name, new_name)
    assert layers(gdb) == ["STANDALONE", "fd1_lyr2", "fd2_lyr", "界址点"]
    assert tree(gdb)["\\现状\\界址点"] == tree(gdb)["\\现状\\fd1_lyr2"] == "\\现状"
    assert "<CatalogPath>\\现状\\界址点</CatalogPath><Name>界址点</Name>" in definition(gdb, "界址点")
    assert files.isdisjoint(changed_files(before, gdb))


@pytest.mark.parametrize(
    ("source", "name"),
    [("curves", "line"), ("TestGeom", "POLYSZ"), ("TestPro32", "TABLE64"), ("testdatetimeutc", "surveyPoint")],
)
def test_a_copy_has_the_same_bytes(esri_gdb, parcels, source, name):
    gdb = esri_gdb(source)
    before = snapshot(gdb)
    with staged(parcels, "副本") as copy:
        filegdb.copy_item(gdb, name, copy, "副本")
    assert read(parcels, "副本").equals(read(gdb, name), check_metadata=True)
    contents = [path.read_bytes() for path in filegdb.table_files(parcels, "副本")]
    assert contents == [path.read_bytes() for path in filegdb.table_files(gdb, name)]
    assert (tree(parcels), snapshot(gdb)) == ({"\\地块": "\\", "\\副本": "\\"}, before)
    filegdb.delete_item(parcels, "副本")
    assert layers(parcels) == ["地块"]


def test_domains_are_copied_once_and_never_overwritten(esri_gdb, empty):
    gdb = esri_gdb("Domains")
    filegdb.copy_item(gdb, "Roads", empty, "a")
    catalog = Catalog(gdb)
    limit = catalog.find("SpeedLimit", "domain")
    system.update(catalog.table("GDB_Items"), limit.row, {"Definition": limit.definition.replace(">100<", ">120<")})
    filegdb.copy_item(gdb, "Roads", empty, "b")
    filegdb.copy_item(gdb, "Roads", empty, "c")
    domains = sorted(entry.name for entry in filegdb.entries(empty) if entry.kind == "domain")
    assert domains == ["MedianType", "RoadSurfaceType", "SpeedLimit", "SpeedLimit_1"]
    names = [about(read(empty, name), "MaxSpeed", "domain_name") for name in "abc"]
    assert names == ["SpeedLimit", "SpeedLimit_1", "SpeedLimit_1"]
    highs = [f.domain.high for name in "ab" for f in filegdb.table_fields(empty, name) if f.name == "MaxSpeed"]
    assert highs == [100, 120]


def test_a_dataset_is_copied_without_its_network(campus):
    with staged(campus, "路网") as copy, collect_warnings() as warnings:
        filegdb.copy_item(campus, "NetWork_wy", copy, "路网")
    assert tree(campus)["\\路网\\AllRoad_wy_1"] == "\\路网"
    assert read(campus, "AllRoad_wy_1").equals(read(campus, "AllRoad_wy"))
    assert "NetWork_wy_ND" in warnings[-1]["message"]
    assert not any(
        entry.internal or entry.kind == "network" for entry in filegdb.entries(campus) if entry.dataset == "路网"
    )
    filegdb.TableEditor(campus, "AllRoad_wy_1").check_can("delete_rows")


def test_a_class_goes_only_into_a_dataset_with_its_crs(esri_gdb):
    gdb = esri_gdb("featuredataset")
    with refused("bad_argument", "坐标系"):
        filegdb.copy_item(gdb, "fd1_lyr1", gdb, "副本", "fd2")
    filegdb.copy_item(gdb, "fd1_lyr1", gdb, "副本", "FD1")
    assert tree(gdb)["\\fd1\\副本"] == "\\fd1"


def test_esris_and_gdals_spelling_of_a_crs_are_the_same(campus, empty):
    assert filegdb.dataset_crs(campus, "NetWork_wy").to_epsg() == 2435
    filegdb.create_dataset(empty, "校园", CRS.from_epsg(2435))
    filegdb.copy_item(campus, "AllRoad_wy", empty, "道路", "校园")
    assert tree(empty)["\\校园\\道路"] == "\\校园"
