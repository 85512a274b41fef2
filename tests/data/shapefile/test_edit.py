import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

from fishbone.data.shapefile import ShapefileEditor, encoding, fit_field
from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

REAL = ["nanjing/行政区划", "nanjing/国道_polyline", "landuse/2018", "boundary/SampleData", "bad_crs/同济新村房屋"]


def read(shp, **options):
    return pyogrio.read_dataframe(shp, fid_as_index=True, **options)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def shp(tmp_path):
    """Written by GDAL in UTF-8, with narrow columns."""
    frame = gpd.GeoDataFrame(
        {"name": ["甲", "乙", None], "n": np.int32([1, 2, 3])},
        geometry=shapely.points([[0, 0], [1, 5], [2, 9]]),
        crs=4490,
    )
    pyogrio.write_dataframe(frame, tmp_path / "a.shp", layer_options={"RESIZE": "YES"})
    return tmp_path / "a.shp"


@pytest.fixture(params=REAL)
def real_shp(request, real):
    folder, name = request.param.split("/")
    return real(folder) / f"{name}.shp"


def test_a_field_added_filled_renamed_and_deleted_leaves_every_byte(real_shp):
    files, before = contents(real_shp.parent), read(real_shp, encoding="GBK")
    editor = ShapefileEditor(real_shp)
    editor.write_field(Field("椭球面积", "DOUBLE"), pd.Series(before.index / 3, index=before.index))
    editor.alter_field("椭球面积", new_name="平差后面积")
    after = read(real_shp, encoding="GBK")
    assert after.pop("平差后面积").tolist() == [n / 3 for n in range(len(before))]
    pd.testing.assert_frame_equal(after, before)
    editor.delete_fields(["平差后面积"])
    assert {name: content for name, content in contents(real_shp.parent).items() if not name.endswith(".cpg")} == files


def test_deleting_rows_keeps_the_others_and_drops_stale_indexes(real_shp):
    for extension in (".sbn", ".SBX", ".qix"):
        real_shp.with_suffix(extension).touch()
    before = read(real_shp, encoding="GBK")
    ShapefileEditor(real_shp).delete_rows(np.array([3, 0]))
    after = read(real_shp, encoding="GBK")
    pd.testing.assert_frame_equal(after.reset_index(drop=True), before.drop([0, 3]).reset_index(drop=True))
    assert pyogrio.read_info(real_shp)["total_bounds"] == pytest.approx(after.total_bounds, abs=1e-9)
    assert not [file for file in real_shp.parent.iterdir() if file.suffix in (".sbn", ".SBX", ".qix")]


def test_the_first_chinese_text_in_an_ascii_table_is_declared(real):
    shp = real("landuse") / "2018.shp"
    ShapefileEditor(shp).write_field(Field("DLMC", "TEXT"), pd.Series(["小学"], index=[5], dtype="str"))
    assert read(shp)["DLMC"][5] == "小学"
    assert encoding(shp) == "GBK"


def test_gbk_stays_gbk_when_the_remaining_text_also_reads_as_utf8(shp):
    frame = gpd.GeoDataFrame({"name": ["小学", "南京市第一中学"]}, geometry=shapely.points([[0, 0], [1, 1]]), crs=4490)
    pyogrio.write_dataframe(frame, shp, encoding="GBK")
    shp.with_suffix(".cpg").unlink()
    ShapefileEditor(shp).delete_rows(np.array([1]))
    assert read(shp, encoding=encoding(shp))["name"].tolist() == ["小学"]


def test_a_narrow_column_is_widened_and_nothing_is_cut(shp):
    editor = ShapefileEditor(shp)
    with collect_warnings() as warnings:
        editor.write_field(Field("n", "LONG"), pd.Series([-(2**31)], index=[1], dtype="Int32"))
        editor.write_field(Field("name", "TEXT"), pd.Series(["很长的名称"], index=[2], dtype="str"))
    assert read(shp)[["name", "n"]].to_numpy().tolist() == [["甲", 1], ["乙", -(2**31)], ["很长的名称", 3]]
    assert [warning["code"] for warning in warnings] == ["field_widened"]


def test_rounding_to_a_columns_decimals_is_reported(shp):
    editor = ShapefileEditor(shp)
    editor.add_fields([Field("area", "DOUBLE")])
    dbf = bytearray(shp.with_suffix(".dbf").read_bytes())
    dbf[3 * 32 + 17] = 2  # the third descriptor's decimals
    shp.with_suffix(".dbf").write_bytes(dbf)
    with collect_warnings() as warnings:
        editor.write_field(Field("area", "DOUBLE"), pd.Series([1.25, 3.14159], index=[0, 1]))
    assert read(shp)["area"][:2].tolist() == [1.25, 3.14]
    assert "3.14159 存为 3.14" in warnings[0]["message"]


def test_ids_count_records_that_are_marked_deleted(shp):
    dbf = bytearray(shp.with_suffix(".dbf").read_bytes())
    dbf[int.from_bytes(dbf[8:10], "little")] = ord("*")
    shp.with_suffix(".dbf").write_bytes(dbf)
    assert read(shp).index.tolist() == [1, 2]
    ShapefileEditor(shp).delete_rows(np.array([1]))
    assert read(shp)["n"].tolist() == [3]


def test_appended_rows_follow_the_stored_bytes_even_after_all_were_deleted(shp):
    stored = shp.read_bytes()[100:]
    rows = Features.build("新", {Field("name", "TEXT"): ["丙", "丁"]}, [shapely.Point(-4, 3, 7), None], "point")
    editor = ShapefileEditor(shp)
    with collect_warnings() as warnings:
        editor.append_rows(rows)
    after = read(shp)
    assert shp.read_bytes()[100:].startswith(stored)
    assert after.geometry[3:].tolist() == [shapely.Point(-4, 3), None]
    assert after["n"].isna().tolist() == [False] * 3 + [True] * 2
    assert pyogrio.read_info(shp)["total_bounds"] == (-4, 0, 2, 9)
    assert [warning["code"] for warning in warnings] == ["dimension_dropped"]
    editor.delete_rows(np.arange(5))
    editor.append_rows(rows)
    assert read(shp)["name"].tolist() == ["丙", "丁"]


def test_only_the_index_of_a_changed_field_is_dropped(shp):
    for name in ("a.n.atx", "a.name.atx", "a.sbn"):
        shp.with_name(name).touch()
    ShapefileEditor(shp).write_field(Field("n", "LONG"), pd.Series([9], index=[0], dtype="Int32"))
    assert [shp.with_name(name).exists() for name in ("a.n.atx", "a.name.atx", "a.sbn")] == [False, True, True]


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda editor: editor.alter_field("n", alias="数"), "别名"),
        (lambda editor: editor.check_can("alter_field"), "别名"),
        (lambda editor: editor.check_can("add_fields", ["图斑面积"]), "如「图斑面」"),
        (lambda editor: editor.alter_field("n", new_name="eleven_long"), "10 字节"),
        (lambda editor: editor.check_can("write_field", ["FID"]), "行号"),
        (lambda editor: editor.check_can("delete_fields", ["n", "name"]), "至少"),
        (lambda editor: editor.check_can("add_fields", [f"f{n}" for n in range(254)]), "255"),
        (lambda editor: editor.delete_rows(np.array([-1])), "-1"),
        (lambda editor: editor.write_field(Field("x", "DOUBLE"), pd.Series([np.inf])), "无穷大"),
        (lambda editor: editor.write_field(Field("x", "BIGINTEGER"), pd.Series([2**63 - 1])), "位数太多"),
        (lambda editor: editor.append_rows(Features.build("面", {}, [shapely.box(0, 0, 1, 1)], "polygon")), "Polygon"),
    ],
)
def test_refusals_name_the_cause(shp, attempt, cause):
    before = contents(shp.parent)
    with pytest.raises(FishBoneError, match=cause):
        attempt(ShapefileEditor(shp))
    assert contents(shp.parent) == before


def test_a_false_cpg_stops_edits(real):
    shp = real("nanjing") / "小学.shp"
    shp.with_suffix(".cpg").write_text("UTF-8")
    with pytest.raises(FishBoneError, match="cpg"):
        ShapefileEditor(shp).check_can("write_field", ["NAME"])


def test_fit_field_gives_the_stored_type(shp):
    assert fit_field(shp, Field("t", "TEXT", 500, alias="文字")) == Field("t", "TEXT", 254)
    assert fit_field(shp, Field("d", "DATE")) == Field("d", "DATEONLY")
    assert fit_field(shp, Field("f", "FLOAT")) == Field("f", "DOUBLE")
