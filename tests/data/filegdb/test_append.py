import numpy as np
import pyogrio
import pytest
import shapely

from fishbone.data import filegdb
from fishbone.data.filegdb import TableEditor
from fishbone.data.filegdb.catalog import Catalog
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from tests.data.filegdb.support import (
    about,
    definition,
    ids,
    read,
    refused,
    shapes,
    squares,
    staged,
    stored,
    write_class,
)

KINDS = ["point", "multipoint", "linestring", "multilinestring", "polygon", "multipolygon"]


def append(gdb, name, geometries, columns=None):
    with staged(gdb, name) as copy:
        TableEditor(copy, name).append_rows(Features.build("新", columns or {}, list(geometries)))


@pytest.mark.parametrize("suffix", ["", "25D", "m", "zm"])
def test_shapes_get_the_bytes_that_esri_gave_them(esri_gdb, suffix):
    gdb = esri_gdb("testopenfilegdb")
    for name in (kind + suffix for kind in KINDS):
        before, extent = stored(gdb, name)["SHAPE"][1], Catalog(gdb).table(name).layout.shape.space.extent
        append(gdb, name, shapes(gdb, name))
        assert list(stored(gdb, name)["SHAPE"][1].values()) == 2 * list(before.values()), name
        assert Catalog(gdb).table(name).layout.shape.space.extent == pytest.approx(extent), name


def test_real_polygons_get_esris_bytes_and_measures(campus):
    before = read(campus, "教学楼")
    append(campus, "教学楼", shapes(campus, "教学楼"))
    cells = list(stored(campus, "教学楼")[filegdb.shape_field(campus, "教学楼")][1].values())
    assert cells[: len(before)] == cells[len(before) :]
    for name in (name for name in before.column_names if name.lower() in ("shape_area", "shape_length")):
        assert read(campus, "教学楼")[name].to_pylist() == pytest.approx(2 * before[name].to_pylist(), rel=1e-7)


def test_ids_measures_extent_and_missing_shapes(parcels):
    TableEditor(parcels, "地块").delete_rows(np.array([5]))
    far = shapely.box(600_000, 3_600_000, 600_030, 3_600_040) - shapely.box(600_001, 3_600_001, 600_003, 3_600_003)
    append(parcels, "地块", [None, far, shapely.Polygon()], {Field("n", "LONG"): [7, 8, None]})
    table = read(parcels, "地块").slice(4).to_pydict()
    assert (table["OBJECTID"], table["n"]) == ([6, 7, 8], [7, 8, None])
    assert (table["Shape_Area"], table["Shape_Length"]) == (pytest.approx([0, 1196, 0]), pytest.approx([0, 148, 0]))
    assert shapely.equals_exact(shapes(parcels, "地块")[5].geoms[0].normalize(), far.normalize(), 1e-6)
    assert pyogrio.read_info(parcels, "地块")["total_bounds"] == pytest.approx((500_000, 3_500_000, 600_030, 3_600_040))
    assert ids(parcels, "地块", bbox=(600_020, 3_600_020, 600_021, 3_600_021)) == [7]


def test_the_definition_gets_the_new_extent(campus):
    append(campus, "食堂", [shapely.box(540_000, 3_380_000, 540_010, 3_380_010)])
    assert float(definition(campus, "食堂").split("<XMax>")[1].split("<")[0]) == pytest.approx(540_010)


def test_global_ids_and_editor_tracking_are_filled(esri_gdb):
    gdb = esri_gdb("testdatetimeutc")
    append(gdb, "surveyPoint", [shapely.Point(120, 30), shapely.MultiPoint([(121, 31)])])
    rows = read(gdb, "surveyPoint").to_pylist()
    assert len({row["globalid"] for row in rows}) == 6
    assert rows[-1]["CreationDate"] > rows[0]["CreationDate"]
    assert ids(gdb, "surveyPoint", where=f"globalid = '{rows[-1]['globalid']}'") == [rows[-1]["objectid"]]


def test_missing_z_is_zero_and_missing_m_stays_missing(esri_gdb):
    gdb = esri_gdb("testopenfilegdb")
    lines = shapely.from_wkt(["LINESTRING (0 0, 1 1)", "LINESTRING ZM (0 0 5 6, 2 2 7 8)", "LINESTRING (3 3, 4 4)"])
    append(gdb, "linestringzm", lines)
    found = shapely.get_coordinates(shapes(gdb, "linestringzm")[1:], include_z=True, include_m=True)
    expected = [[0, 0, 0, np.nan], [1, 1, 0, np.nan], [0, 0, 5, 6], [2, 2, 7, 8], [3, 3, 0, np.nan], [4, 4, 0, np.nan]]
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_fields_that_are_not_given_get_their_defaults(esri_gdb):
    gdb = esri_gdb("arcgis_pro_32_types")
    append(gdb, "big_int", [None])
    table = read(gdb, "big_int")
    defaults = {name: about(table, name, "default") for name in ("short", "long", "big", "float", "double")}
    assert {name: table[name][-1].as_py() for name in defaults} == {
        name: pytest.approx(float(text), rel=1e-6) if text else None for name, text in defaults.items()
    }
    assert any(defaults.values())


def test_a_sparse_table_and_an_empty_class_grow(esri_gdb, empty):
    gdb = esri_gdb("sparse")
    before = ids(gdb, "ogr_fgdb_20")
    append(gdb, "ogr_fgdb_20", [None] * 1500)
    assert ids(gdb, "ogr_fgdb_20") == before + list(range(10_000_002, 10_001_502))
    write_class(empty, "地块", [])
    append(empty, "地块", [None])
    append(empty, "地块", squares(3))
    assert ids(empty, "地块", bbox=(500_021, 3_500_001, 500_022, 3_500_002)) == [3]


def test_shapes_that_do_not_fit_are_refused(parcels, esri_gdb):
    with refused("bad_argument", "1 个图形不是面"):
        append(parcels, "地块", [*squares(1), shapely.Point(0, 0)])
    with refused("bad_argument", "超出"):
        append(esri_gdb("testopenfilegdb"), "point", [shapely.Point(-500, 0)])
