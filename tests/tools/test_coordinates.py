import sqlite3
from contextlib import closing

import pyogrio
import pytest
import shapely
from pyproj import CRS
from pytest import approx

from fishbone import Session
from fishbone.data.filegdb.catalog import Catalog
from fishbone.geo.diagnosis import diagnose
from fishbone.geo.zone_choice import parse_open_zone, zone_to_project_to
from tests.data.filegdb import support as gdb
from tests.geo.layers import layer
from tests.support import EDITABLE, PLACES, box, codes, done, files, read, refused, write

pytestmark = pytest.mark.filterwarnings("ignore:'crs' was not provided")

BEIJING = shapely.Point(116.3975, 39.9087)
PLOT = shapely.box(39_448_000, 4_418_000, 39_448_100, 4_418_100)


@pytest.mark.parametrize(
    ("lon", "source", "words", "code"),
    [
        (116.3975, 4326, "3度带", 4527),
        (116.3975, 4490, "三度分带，不带带号", 4548),
        (116.3975, 4490, "CGCS2000 6°带 加带号", 4498),
        (116.3975, 4490, "6度带无带号", 4509),
        (116.3975, 4610, "3度带", 2363),
        (116.3975, 4490, "国家2000高斯投影", 4527),
        (116.3975, 4490, "40带", 4528),
        (116.3975, 4610, "3度带 中央经线114", 2383),
        (115.5, 4490, "3度带", 4527),
        (114, 4490, "6度带", 4498),
    ],
)
def test_the_zone_is_chosen(lon, source, words, code):
    assert zone_to_project_to(layer([shapely.Point(lon, 39.9)], source), parse_open_zone(words))[0].to_epsg() == code


@pytest.mark.parametrize(
    "words", ["CGCS2000", "4527", "CGCS2000 3度带 39带", "3度带 20带", "中央经线115", "WGS84 3度带", "经纬度"]
)
def test_other_words_leave_no_zone_open(words):
    assert parse_open_zone(words) is None


def test_project_keeps_rows_heights_and_faults(session, tmp_path):
    write(tmp_path, "库.gpkg/点", [shapely.force_3d(BEIJING, 45), None], 4490, 名=["甲", "乙"])
    result = done(session, "project", layer="点", crs="6度带", output="点.shp")
    made = read(tmp_path, "点.shp")
    assert made.geometry[0].coords[0] == approx((20_448_481.575, 4_419_565.435, 45), abs=0.001)
    assert (list(made["名"]), result.data["epsg"], codes(result)) == (["甲", "乙"], 4498, ["empty_geometry"])


def test_what_project_refuses(session, tmp_path):
    write(tmp_path, "旧.shp", [PLOT], 2363, 名=["甲"])
    write(tmp_path, "无.shp", [PLOT], None, 名=["甲"])
    write(tmp_path, "外.shp", [shapely.Point(2, 48)], 4326, 名=["甲"])
    done(session, "create_gdb", path="库.gdb")
    done(session, "create_dataset", path="库.gdb/集", crs=2363)
    refused(session, tmp_path, "unsafe_datum", "project", layer="旧", crs="CGCS2000 3度带")
    assert "定义坐标系" in refused(session, tmp_path, "missing_crs", "project", layer="无", crs="3度带")
    assert "分带范围" in refused(session, tmp_path, "bad_argument", "project", layer="外", crs="3度带")
    assert "适用范围" in refused(session, tmp_path, "bad_argument", "project", layer="旧", crs="36带")
    assert "数据集" in refused(
        session, tmp_path, "bad_argument", "project", layer="旧", crs=4610, output="库.gdb/集/新"
    )


def stored_rows(folder, ref):
    """Ids, attributes and shapes as GDAL reads them."""
    frame = read(folder, ref, fid_as_index=True)
    return frame.drop(columns="geometry").to_dict(), list(frame.geometry.to_wkb())


@pytest.mark.parametrize("kind", EDITABLE)
def test_define_changes_only_the_label_and_can_be_undone(session, tmp_path, kind):
    write(tmp_path, PLACES[kind].format("别的"), [box(0, 0, 1, 1)], 名=["丙"])
    ref = write(tmp_path, PLACES[kind].format("地块"), [PLOT, None], None, 名=["甲", "乙"])
    before, rows = files(tmp_path), stored_rows(tmp_path, ref)
    refused(Session(tmp_path), tmp_path, "needs_confirmation", "define_crs", layer=ref, crs=4527)
    result = done(session, "define_crs", layer=ref, crs="CGCS2000 3度带")
    assert (read(tmp_path, ref).crs.to_epsg(), stored_rows(tmp_path, ref), codes(result)) == (4527, rows, [])
    assert "东经 116.39" in result.message and "只改标注" in result.message
    assert len(read(tmp_path, ref, bbox=PLOT.centroid.buffer(1).bounds)) == 1
    assert read(tmp_path, PLACES[kind].format("别的")).crs.to_epsg() == 4547
    assert done(session, "define_crs", layer=ref, crs=4527).step is None

    custom = "+proj=tmerc +lon_0=116.5 +x_0=39450000 +ellps=GRS80"
    done(session, "define_crs", layer=ref, crs=custom)
    assert read(tmp_path, ref).to_crs(4490).total_bounds[0] == approx(116.5 - 2 / 85.5, abs=0.001)
    done(session, "define_crs", layer=ref, crs="未知")
    assert (done(session, "diagnose_crs", layer=ref).data["crs"], stored_rows(tmp_path, ref)) == (None, rows)
    done(session, "undo", step=result.step)
    assert files(tmp_path) == before


def test_define_keeps_the_bytes_of_curves_that_arcgis_wrote(session, tmp_path, esri_gdb):
    path = esri_gdb("curves")

    def records():
        return [record for rows in Catalog(path).table("polygon").blocks() for record in rows.records.to_pylist()]

    before = records()
    assert "abroad" in codes(done(session, "define_crs", layer="polygon", crs=4490))
    assert (records(), pyogrio.read_info(path, layer="polygon")["crs"]) == (before, "EPSG:4490")
    assert "WGS_1984" not in gdb.definition(path, "polygon") and "4326" not in gdb.definition(path, "polygon")
    assert any("China_2000" in row["SRTEXT"] for row in gdb.system_rows(path, "GDB_SpatialRefs"))


def test_a_feature_dataset_is_relabelled_whole_unless_it_has_a_network(session, tmp_path, esri_gdb, real):
    path = esri_gdb("featuredataset")
    assert "fd1_lyr2" in done(session, "define_crs", layer="fd1_lyr1", crs=4490).message
    labels = {name: pyogrio.read_info(path, layer=name)["crs"] for name in ("fd1_lyr1", "fd1_lyr2")}
    assert set(labels.values()) == {"EPSG:4490"} and "<WKID>4490" in gdb.definition(path, "fd1")
    assert "4490" not in gdb.definition(path, "fd2")
    real("campus")
    assert "压缩包" in refused(session, tmp_path, "unsupported", "define_crs", layer="教工楼", crs=4547)
    done(session, "copy", path="campus/TestNet.gdb.zip/TestNet.gdb", output="校园.gdb")
    assert "网络" in refused(session, tmp_path, "unsupported", "define_crs", layer="校园.gdb/教工楼", crs=4547)


def test_define_fires_no_trigger_and_restamps_each_blob(session, tmp_path):
    write(tmp_path, "库.gpkg/地块", [PLOT], None, 次数=[0])
    with closing(sqlite3.connect(tmp_path / "库.gpkg")) as db:
        db.execute("CREATE TRIGGER counter AFTER UPDATE OF geom ON 地块 BEGIN UPDATE 地块 SET 次数 = 次数 + 1; END")
    done(session, "define_crs", layer="地块", crs=4527)
    with closing(sqlite3.connect(tmp_path / "库.gpkg")) as db:
        blob, count = db.execute("SELECT geom, 次数 FROM 地块").fetchone()
        assert (int.from_bytes(blob[4:8], "little"), count) == (4527, 0)
        assert db.execute("SELECT count(*) FROM sqlite_master WHERE name = 'counter'").fetchone() == (1,)


@pytest.mark.parametrize("kind", EDITABLE)
def test_define_keeps_the_height_datum(session, tmp_path, kind):
    ref = write(tmp_path, PLACES[kind].format("地块"), [shapely.force_3d(PLOT, 5)], "EPSG:2363+5737", 名=["甲"])
    done(session, "define_crs", layer=ref, crs=4527)
    assert [CRS(part).to_epsg() for part in read(tmp_path, ref).crs.sub_crs_list] == [4527, 5737]


def test_degrees_on_a_lattice_for_metres_are_pointed_out(session, tmp_path):
    write(tmp_path, "库.gdb/点", [BEIJING], None, 名=["甲"])
    assert codes(done(session, "define_crs", layer="点", crs=4490)) == ["coarse_grid"]


def test_define_guesses_neither_datum_nor_meridian(session, tmp_path):
    write(tmp_path, "地块.shp", [box(0, 0, 1, 1)], None, 名=["甲"])
    assert "基准" in refused(session, tmp_path, "bad_argument", "define_crs", layer="地块", crs="3度带")
    assert "中央经线" in refused(session, tmp_path, "bad_argument", "define_crs", layer="地块", crs="西安80 3度带")


@pytest.mark.parametrize(
    ("x", "y", "crs", "verdict", "said", "candidates"),
    [
        (39_448_000, 4_418_000, "EPSG:4527", "consistent", "东经 116.3920°、北纬 39.8946°", []),
        (448_000, 4_418_000, 4547, "consistent", "中央经线是否标对", []),
        (39_448_000, 4_418_000, 4548, "contradicted", "3度带 39带", [4527, 2363, 2415]),
        (4_418_000, 20_448_000, None, "missing", "写反了", [4498, 2334, 21420]),
        (448_000, 4_418_000, None, "missing", "中央经线无法确定", []),
        (116.4, 39.9, 4548, "contradicted", "像是经纬度", [4490, 4326]),
        (13_500_000, 3_600_000, None, "missing", "墨卡托坐标或6度带 13带", [3857, 4491, 2327, 21413]),
    ],
)
def test_diagnosis(x, y, crs, verdict, said, candidates):
    found = diagnose(layer([shapely.Point(x, y)], crs))
    assert (found.verdict, [row["epsg"] for row in found.candidates]) == (verdict, candidates)
    assert said in found.message
