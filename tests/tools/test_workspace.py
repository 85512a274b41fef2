import pyogrio
import pytest
from PIL import Image

from tests.support import EDITABLE, PLACES, done, files, parcels, read, refused


def test_a_geodatabase_is_built_from_nothing(session, tmp_path):
    done(session, "create_gdb", path="成果/规划")
    done(session, "create_dataset", path="成果/规划.gdb/现状", crs=4548)
    done(
        session, "create_feature_class", path="成果/规划.gdb/现状/井", geometry="点", fields="编号:TEXT:20", has_z=True
    )
    done(session, "create_feature_class", path="成果/规划.gdb/台账", geometry="none")
    info = pyogrio.read_info(tmp_path / "成果/规划.gdb", layer="井")
    assert (info["crs"], info["geometry_type"], list(info["fields"])) == ("EPSG:4548", "Point Z", ["编号"])
    rows = done(session, "describe", path="规划.gdb").rows
    assert {(row["name"], row["dataset"], row["count"]) for row in rows} == {("井", "现状", 0), ("台账", "", 0)}
    args = {"path": "成果/规划.gdb/现状/面", "geometry": "polygon", "crs": 4490}
    assert "4548" in refused(session, tmp_path, "bad_argument", "create_feature_class", **args)


@pytest.mark.parametrize("kind", EDITABLE)
@pytest.mark.parametrize("geometry", ["point", "multipoint", "line", "polygon"])
def test_an_empty_class_has_its_kind_and_the_default_crs(session, kind, geometry):
    path = PLACES[kind].format("空")
    done(session, "create_feature_class", path=path, geometry=geometry, has_z=True, has_m=True)
    row = done(session, "describe", path=path).data
    assert (row["geometry"], row["count"], "4490" in row["crs"]) == (geometry, 0, True)


def test_a_result_is_projected_into_its_feature_dataset(session, tmp_path):
    parcels(tmp_path)
    done(session, "create_dataset", path="库.gdb/经纬")
    done(session, "export", layer="地块", output="库.gdb/经纬/副本")
    assert read(tmp_path, "库.gdb/副本").total_bounds[0] == pytest.approx(114)


def test_creating_what_exists_never_empties_it(session, tmp_path):
    parcels(tmp_path)
    before = files(tmp_path)
    assert "已经存在" in done(session, "create_gdb", path="库").message
    refused(session, tmp_path, "bad_argument", "create_dataset", path="库.gdb/地块")
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    ("kind", "source", "output", "copy"),
    [
        ("gdb", "地块", "副本", "库.gdb/副本"),
        ("gdb", "地块", "另.gdb", "另.gdb/地块"),
        ("gdb", "地块", "地块.shp", "地块.shp"),
        ("gdb", "库.gdb", "备份", "备份.gdb/地块"),
        ("gdb", "库.gdb", "夹", "夹/库.gdb/地块"),
        ("shp", "地块", "副本", "副本.shp"),
        ("shp", "地块", "夹", "夹/地块.shp"),
        ("shp", "地块", "新夹/", "新夹/地块.shp"),
        ("shp", "地块", "另.gdb/副本", "另.gdb/副本"),
        ("gpkg", "地块", "副本", "库.gpkg/副本"),
        ("gpkg", "地块", "另.gpkg/副本", "另.gpkg/副本"),
        ("geojson", "地块", "副本.geojson", "副本.geojson"),
    ],
)
def test_copy_and_its_undo(session, tmp_path, kind, source, output, copy):
    ref = parcels(tmp_path, kind)
    (tmp_path / "夹").mkdir()
    before = files(tmp_path)
    done(session, "copy", path=source, output=output)
    assert read(tmp_path, copy)[["名称", "人口"]].equals(read(tmp_path, ref)[["名称", "人口"]])
    done(session, "undo")
    assert files(tmp_path) == before


@pytest.mark.parametrize("kind", PLACES)
def test_rename_and_delete_and_their_undo(session, tmp_path, kind):
    ref = parcels(tmp_path / "夹", kind)
    before = files(tmp_path)
    done(session, "rename", path="地块", name="宗地")
    done(session, "rename", path="夹", name="新夹")
    assert len(read(tmp_path / "新夹", ref.replace("地块", "宗地"))) == 4
    done(session, "delete", path="宗地")
    refused(session, tmp_path, "not_found", "feature_count", layer="宗地")
    done(session, "delete", path="新夹")
    assert files(tmp_path) == {}
    assert done(session, "undo", step=1).data["undone"] == [4, 3, 2, 1]
    assert files(tmp_path) == before


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("delete", {"path": "."}),
        ("delete", {"path": "夹/.."}),
        ("rename", {"path": ".", "name": "别的"}),
        ("rename", {"path": "地块", "name": "../外"}),
        ("rename", {"path": "地块", "name": "a b"}),
        ("rename", {"path": "库.gdb", "name": "库.shp"}),
        ("rename", {"path": "空夹", "name": "夹"}),
        ("copy", {"path": "夹", "output": "夹/里"}),
        ("copy", {"path": "地块", "output": "地块"}),
        ("copy", {"path": "库.gdb", "output": "夹"}),
        ("create_folder", {"path": "夹/库.gdb/里"}),
        ("create_folder", {"path": "a?b"}),
    ],
)
def test_what_would_do_harm_is_refused(session, tmp_path, tool, args):
    parcels(tmp_path / "夹")
    (tmp_path / "空夹").mkdir()
    refused(session, tmp_path, "bad_argument", tool, **args)


def test_the_map_lists_only_layers_whose_data_exists(session, tmp_path):
    done(session, "add_layer", layer=parcels(tmp_path), name="现状")
    done(session, "delete", path="库.gdb")
    assert done(session, "list_layers").rows == []
    done(session, "undo")
    assert [(row["name"], row["path"]) for row in done(session, "list_layers").rows] == [("现状", "库.gdb/地块")]


def test_a_geopackage_that_lost_its_last_layer_takes_a_new_one(session, tmp_path):
    done(session, "delete", path=parcels(tmp_path, "gpkg"))
    assert done(session, "describe", path="库.gpkg").rows == []
    done(session, "export", layer=parcels(tmp_path, "shp"), output="库.gpkg/新")
    done(session, "export", layer="地块", output="库.gpkg/新", where="人口 > 10")
    assert len(read(tmp_path, "库.gpkg/新")) == 3


def test_a_tiff_takes_its_world_file_along(session, tmp_path):
    Image.new("L", (4, 4)).save(tmp_path / "图.tif")
    (tmp_path / "图.tfw").write_text("1\n0\n0\n-1\n500000\n3400000\n")
    done(session, "copy", path="图.tif", output="副本")
    done(session, "rename", path="图.tif", name="原图")
    assert set(files(tmp_path)) == {"副本.tif", "副本.tfw", "原图.tif", "原图.tfw"}
    done(session, "delete", path="副本.tif")
    assert set(files(tmp_path)) == {"原图.tif", "原图.tfw"}
