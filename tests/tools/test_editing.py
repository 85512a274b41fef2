import pytest
import shapely
from pytest import approx

from fishbone import Session
from tests.support import EDITABLE, X, box, codes, done, files, parcels, point, read, refused, write

pytestmark = pytest.mark.parametrize("kind", EDITABLE)


def test_calculating_creates_the_field_and_leaves_other_rows_empty(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    block = "def 级(面积):\n    if 面积 > 250:\n        return '大'\n    return '小'"
    done(
        session,
        "calculate_field",
        layer=ref,
        field="级别",
        expression="级(!shape.area!)",
        code_block=block,
        where="人口 > 10",
    )
    assert list(read(tmp_path, ref)["级别"].fillna("")) == ["", "小", "大", "大"]


def test_messages_name_field_types_in_chinese(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    added = done(session, "add_fields", layer=ref, fields=["备注:TEXT:50", "总价:DOUBLE"])
    kept = done(session, "calculate_field", layer=ref, field="总价", expression="1", type="LONG")
    made = done(session, "calculate_field", layer=ref, field="倍数", expression="1.5")

    length = done(session, "list_fields", layer=ref).rows[-3]["length"]  # in a shapefile, bytes
    assert f"备注（文本，长度 {length}）、总价（双精度）" in added.message and length >= 50
    assert "类型仍是双精度" in kept.warnings[0].message and "新字段「倍数」（双精度）" in made.message


def test_a_land_class_whose_code_and_name_part_is_pointed_out(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    done(session, "calculate_field", layer=ref, field="DLBM", expression="'0101'")
    named = done(session, "calculate_field", layer=ref, field="DLMC", expression="'水田'")
    parted = done(session, "calculate_field", layer=ref, field="DLMC", expression="'果园'", where="人口 > 10")
    mended = done(session, "calculate_field", layer=ref, field="DLBM", expression="'0201'", where="人口 > 10")

    assert "3 条的「DLBM」没有跟着改" in parted.message and "没有跟着改" not in named.message + mended.message


def test_nulls_stay_null_and_are_reported(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    result = done(session, "calculate_field", layer=ref, field="总价", expression="!单价! * !人口!")
    assert (list(read(tmp_path, ref)["总价"].fillna(-1)), codes(result)) == ([15, -1, 75, 160], ["null_result"])


@pytest.mark.parametrize(
    ("code", "args"),
    [
        ("bad_expression", {"field": "x", "expression": "__import__('os').getcwd()"}),
        ("bad_expression", {"field": "x", "expression": "open('a.txt', 'w')"}),
        ("bad_expression", {"field": "x", "expression": "!名称!.__class__"}),
        ("bad_expression", {"field": "x", "expression": "9**9**9"}),
        ("bad_expression", {"field": "x", "expression": "1 / (!人口! - 30)"}),
        ("not_found", {"field": "x", "expression": "!没有!"}),
        ("bad_argument", {"field": "1 x", "expression": "1"}),
        ("bad_argument", {"field": "人口", "expression": "!名称!"}),
        ("bad_argument", {"field": "短", "expression": "'太长太长太长'"}),
        ("bad_argument", {"field": "x", "expression": "70000", "type": "SHORT"}),
    ],
)
def test_a_bad_calculation_changes_nothing(session, tmp_path, kind, code, args):
    ref = parcels(tmp_path, kind)
    done(session, "add_fields", layer=ref, fields="短:TEXT:4")
    refused(session, tmp_path, code, "calculate_field", layer=ref, **args)


def test_geometry_values(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    done(session, "calculate_geometry", layer=ref, field="亩数", unit="亩", decimals=1)
    done(session, "calculate_geometry", layer=ref, field="周长", measure="length", unit="km")
    done(session, "calculate_geometry", layer=ref, field="东", measure="x")
    table = read(tmp_path, ref)
    assert list(table["亩数"].iloc[[1, 3]]) == [0.3, 0.6]
    assert list(table["周长"]) == approx([0.04, 0.06, 0.08, 0.1])
    assert list(table["东"] - X) == approx([5, 20, 45, 80])
    refused(session, tmp_path, "bad_argument", "calculate_geometry", layer=ref, field="错", measure="length", unit="亩")


def test_deleting_without_a_filter_says_that_it_is_every_row(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    assert "全部 4 条" in refused(Session(tmp_path), tmp_path, "needs_confirmation", "delete_features", layer=ref)
    done(session, "delete_features", layer=ref)
    assert len(read(tmp_path, ref)) == 0
    assert done(session, "feature_count", layer=ref).data["count"] == 0


def test_deleting_is_case_sensitive_and_no_match_is_no_step(session, tmp_path, kind):
    ref = write(tmp_path, parcels(tmp_path, kind).replace("地块", "点"), [point(0, 0)] * 2, 码=["ab", "AB"])
    before = files(tmp_path)
    result = done(session, "delete_features", layer=ref, where="码 = 'Ab'")
    assert (result.step, codes(result), files(tmp_path)) == (None, ["empty_result"], before)
    done(session, "delete_features", layer=ref, where="码 = 'AB'")
    assert list(read(tmp_path, ref)["码"]) == ["ab"]


def test_append_matches_fields_by_name_and_aligns_the_crs(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    write(tmp_path, "原.shp", [box(0, 20, 10, 25)])
    write(
        tmp_path,
        "新.geojson",
        read(tmp_path, "原.shp").to_crs(4490).geometry,
        crs=4490,
        人口=["7"],
        名称=["戊"],
        多=[1],
    )
    result = done(session, "append", layer="新", target=ref)
    last = read(tmp_path, ref).iloc[-1]
    assert (last["名称"], last["人口"], last.geometry.area) == ("戊", 7, approx(50, rel=1e-4))
    assert sorted(codes(result)) == ["crs_differs", "fields_unmatched"]
    write(tmp_path, "井.shp", [shapely.Point(X, 0)])
    refused(session, tmp_path, "bad_argument", "append", layer="井", target=ref)


def test_fields_are_added_renamed_and_deleted(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    done(session, "add_fields", layer=ref, fields=["备注：文本：50", {"name": "日期", "type": "DATE"}, "n:short"])
    done(session, "alter_field", layer=ref, field="人口", name="户数")
    done(session, "calculate_field", layer=ref, field="日期", expression="'2024/1/31'")
    done(session, "delete_fields", layer=ref, fields="单价、N")
    table = read(tmp_path, ref)
    assert list(table.columns) == ["名称", "地类", "户数", "备注", "日期", "geometry"]
    assert (list(table["户数"]), str(table["日期"][0])[:10]) == ([10, 20, 30, 40], "2024-01-31")


@pytest.mark.parametrize("fields", ["人口:LONG", "a:LONG;A:TEXT", "a b:LONG", "a", "a:BLOB", "a:TEXT:0", "select:TEXT"])
def test_bad_new_fields_are_refused(session, tmp_path, kind, fields):
    refused(session, tmp_path, "bad_argument", "add_fields", layer=parcels(tmp_path, kind), fields=fields)


def test_the_row_id_cannot_be_touched(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    name = done(session, "list_fields", layer=ref).rows[0]["name"]
    refused(session, tmp_path, "unsupported", "delete_fields", layer=ref, fields=name)
    refused(session, tmp_path, "unsupported", "calculate_field", layer=ref, field=name, expression="1")
    done(session, "calculate_field", layer=ref, field="号", expression=f"!{name}!")
    table = read(tmp_path, ref, fid_as_index=True)
    assert list(table["号"]) == list(table.index)


def test_the_present_moment_can_be_stored(session, tmp_path, kind):
    ref, moment = parcels(tmp_path, kind), "datetime.datetime(2024, 5, 6, 7, 8, 9, 654321)"
    done(session, "calculate_field", layer=ref, field="时间", expression=moment + ".date()" * (kind == "shp"))
    assert str(read(tmp_path, ref)["时间"][0]).startswith("2024-05-06")


def test_a_total_that_rounding_changes_is_given_both_ways(session, tmp_path, kind):
    # 0.15, 0.3, 0.45 and 0.6 亩, of which only the last rounds to 1.
    result = done(session, "calculate_geometry", layer=parcels(tmp_path, kind), field="人口", unit="亩")
    assert "合计 1.50 亩" in result.message and "相加是 1。" in result.message
