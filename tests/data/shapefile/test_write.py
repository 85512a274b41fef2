import pandas as pd
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import CRS

from fishbone.data import shapefile
from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import Field


def points(columns, crs=None):
    count = len(next(iter(columns.values())))
    return Features.build("点", columns, [shapely.Point(n, n) for n in range(count)], "point", crs)


def test_gdal_reads_back_values_shapes_and_crs_unaided(tmp_path):
    columns = {
        Field("地类编码", "TEXT", 4): ["0101", None],
        Field("面积", "DOUBLE"): [123456789.12345679, 1e-7],
        Field("户数", "LONG"): [-(2**31), None],
        Field("日期", "DATEONLY"): ["2024-02-29", None],
    }
    assert shapefile.write_shapefile(tmp_path / "a.shp", points(columns, CRS(4528))) == {}
    back = pyogrio.read_dataframe(tmp_path / "a.shp")
    assert back.iloc[0].tolist() == [
        "0101",
        123456789.12345679,
        -(2**31),
        pd.Timestamp("2024-02-29"),
        shapely.Point(0, 0),
    ]
    assert back.iloc[1].isna().tolist() == [True, False, True, True, False]
    assert back["面积"][1] == 1e-7
    assert back.crs.to_epsg() == 4528


def test_shortened_names_are_distinct_and_listed(tmp_path):
    columns = {Field("权属单位名称", "TEXT"): ["甲"], Field("权属单位名", "TEXT"): ["乙"]}
    with collect_warnings() as warnings:
        assert shapefile.write_shapefile(tmp_path / "a.shp", points(columns)) == {"权属单位名称": "权属单位_1"}
    assert "权属单位名称 → 权属单位_1" in warnings[0]["message"]
    assert pyogrio.read_dataframe(tmp_path / "a.shp").iloc[0, :2].to_dict() == {"权属单位_1": "甲", "权属单位名": "乙"}


@given(st.lists(st.text("aA_1面积😀", min_size=1, max_size=14), unique=True), st.sampled_from(["GBK", "UTF-8"]))
def test_short_names_fit_and_never_collide(names, encoding):
    short = shapefile.short_names(names, encoding).values()
    assert len({name.casefold() for name in short}) == len(names)
    assert all(0 < len(name.encode(encoding)) <= 10 for name in short)


def test_a_character_outside_gbk_makes_the_file_utf8(tmp_path):
    shapefile.write_shapefile(tmp_path / "a.shp", points({Field("名", "TEXT"): ["刘䶮"]}))
    assert shapefile.encoding(tmp_path / "a.shp") == "UTF-8"
    assert pyogrio.read_dataframe(tmp_path / "a.shp")["名"][0] == "刘䶮"


def test_what_a_dbf_cannot_hold_becomes_text_or_is_refused(tmp_path):
    columns = {Field("id", "BIGINTEGER"): [320102199001011234], Field("at", "DATE"): ["2024-01-02 03:04:05"]}
    shapefile.write_shapefile(tmp_path / "a.shp", points(columns))
    assert pyogrio.read_dataframe(tmp_path / "a.shp").iloc[0, :2].tolist() == [
        "320102199001011234",
        "2024-01-02 03:04:05",
    ]
    with pytest.raises(FishBoneError, match="256 字节"):
        shapefile.write_shapefile(tmp_path / "b.shp", points({Field("t", "TEXT"): ["字" * 128]}))


@pytest.mark.parametrize("name", ["nanjing/行政区划", "nanjing/小学", "boundary/SampleData", "bad_crs/townshp"])
def test_gbk_is_recognised_without_a_cpg(shared, name):
    shp = shared / "data" / "real" / f"{name}.shp"
    assert shapefile.encoding(shp) == "GBK"
    assert [field.name for field in shapefile.table_fields(shp)] == [
        "FID",
        *pyogrio.read_info(shp, encoding="GBK")["fields"],
    ]


@pytest.mark.parametrize("extension", [".shp", ".shx", ".dbf"])
def test_a_cut_or_missing_part_is_refused(tmp_path, extension):
    shp = tmp_path / "a.shp"
    shapefile.write_shapefile(shp, points({Field("n", "LONG"): [1, 2, 3]}))
    shapefile.check_whole(shp)
    part = shp.with_suffix(extension)
    part.write_bytes(part.read_bytes()[:-6])
    with pytest.raises(FishBoneError, match="不完整"):
        shapefile.check_whole(shp)
    part.unlink()
    with pytest.raises(FishBoneError, match="缺少"):
        shapefile.check_whole(shp)


def test_parts_are_this_shapefiles_alone(tmp_path):
    ours = ["a.DBF", "a.NAME.atx", "a.shp", "a.shp.xml"]
    for name in [*ours, "a.txt", "a.b.shp", "ab.dbf"]:
        (tmp_path / name).touch()
    assert {part.name for part in shapefile.parts(tmp_path / "a.shp")} == set(ours)
