"""Sums that look right and are not, reached through several tools in a row."""

import shapely

from tests.support import box, codes, done, line, parcels, read, write


def test_split_says_that_totals_were_copied_onto_pieces(session, tmp_path):
    parcels(tmp_path)
    write(tmp_path, "区.shp", [box(0, 0, 20, 10), box(20, 0, 100, 10)], 区名=["西", "东"])
    write(tmp_path, "镇.shp", [box(0, 0, 30, 10), box(30, 0, 100, 10)], 区名=["西", "东"])
    assert codes(done(session, "split", layer="地块", overlay="区", field="区名", output="甲")) == ["copied_total"]
    assert codes(done(session, "split", layer="地块", overlay="镇", field="区名", output="乙")) == []


def test_field_statistics_names_its_field_and_sees_copies(session, tmp_path):
    write(
        tmp_path, "块.shp", [box(0, 0, 1, 1)] * 3, FID_村=[1, 1, 2], 人口=[5, 5, 7], 高程=[3, 4, -9999], 单价=[1, 2, 3]
    )
    assert codes(done(session, "field_statistics", layer="块", field="人口")) == ["copied_total"]
    assert "「高程」" in done(session, "field_statistics", layer="块", field="高程").warnings[0].message
    prices = done(session, "field_statistics", layer="块", field="单价")
    assert codes(prices) == [] and "加权" in prices.message


def test_a_total_joined_to_several_rows_warns_and_a_rate_does_not(session, tmp_path):
    write(tmp_path, "块.shp", [box(0, 0, 1, 1), box(1, 0, 2, 1)], 村=["甲", "甲"])
    (tmp_path / "村表.csv").write_text("村,人口,单价\n甲,90,3\n", encoding="utf-8")
    assert codes(done(session, "join_table", layer="块", table="村表", field="村")) == ["copied_total"]
    assert codes(done(session, "join_table", layer="块", table="村表", field="村", fields="单价")) == []


def test_messages_state_no_empty_or_doubled_total(session, tmp_path):
    parcels(tmp_path)
    write(tmp_path, "路.shp", [line((0, 5), (100, 5))])
    counted = done(session, "summarize", layer="地块", by="地类", statistics="count")
    assert counted.message == "「地块」的 4 条记录按 地类 分成 3 组。"
    assert "总计：SUM_length 100。" in done(session, "summarize_within", layer="地块", overlay="路").message


def test_matching_by_centre_gives_each_parcel_one_zone(session, tmp_path):
    # The horseshoe's centroid lies in the yard that it surrounds.
    yard = box(22, 2, 28, 10)
    write(tmp_path, "块.shp", [box(0, 0, 14, 10), box(20, 0, 30, 10) - yard])
    zones = [box(0, 0, 10, 10), box(10, 0, 40, 10) - yard, yard]
    write(tmp_path, "区.shp", zones, 区名=["西", "东", "院"])
    assert yard.contains(shapely.centroid(box(20, 0, 30, 10) - yard))
    result = done(session, "spatial_join", layer="块", overlay="区", match="HAVE_THEIR_CENTER_IN")
    assert (read(tmp_path, result.outputs[0]["path"])["区名"].tolist(), codes(result)) == (["西", "东"], [])


def test_merge_takes_a_folder_or_a_pattern(session, tmp_path):
    for number, name in enumerate(["东村", "西村", "北镇"]):
        write(tmp_path, f"各地/{name}.shp", [box(number, 0, number + 1, 1)])
    (tmp_path / "各地/清单.csv").write_text("名称,备注\n东村,已交\n", encoding="utf-8")
    assert done(session, "merge", layers="各地").data["count"] == 3
    assert done(session, "merge", layers="各地/*村.shp").data["count"] == 2


def test_merging_an_earlier_merge_again_warns(session, tmp_path):
    write(tmp_path, "库.gdb/东", [box(0, 0, 1, 1)], 号=[1])
    write(tmp_path, "库.gdb/西", [box(0, 0, 1, 1)], 号=[2])
    assert codes(done(session, "merge", layers="库.gdb")) == []
    assert codes(done(session, "merge", layers="库.gdb", add_source=True)) == ["duplicate_geometry"]


def test_summarize_says_why_a_drawing_was_not_measured(session, tmp_path):
    write(tmp_path, "图.shp", [box(0, 0, 10, 20)], crs=None)
    assert "写明单位" in done(session, "summarize", layer="图").message
    assert done(session, "summarize", layer="图", unit="平方米").data["totals"]["SUM_area"] == 200
