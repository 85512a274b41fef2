import random

import openpyxl
import pytest

from fishbone import Session
from tests.support import box, codes, done, files, parcels, point, read, refused, write

ODD = ["a/b", "a_b", "A_B", "0101", "-1", "CON", "select", "../x.gdb", "{name}", " ", "空值", None, "长" * 90]


@pytest.mark.parametrize("output", ["分.gdb", "分", "分.gpkg"])
def test_every_value_gets_a_legal_name_of_its_own_in_one_step(session, tmp_path, output):
    write(tmp_path, "库.gpkg/点", [point(n, 0) for n in range(len(ODD))], 值=ODD, 号=range(len(ODD)))
    before = files(tmp_path)
    result = done(session, "split_by_attribute", layer="点", field="值", output=output)
    paths = {row["value"]: row["path"] for row in result.rows}
    assert [list(read(tmp_path, paths[value])["号"]) for value in ODD] == [[n] for n in range(len(ODD))]
    assert len({path.casefold() for path in paths.values()}) == len(result.outputs) == len(ODD)
    assert all(path.startswith(output[:2].rstrip("/")) and "/.." not in path for path in paths.values())
    assert "_2" in paths["a/b"] or "_3" in paths["a/b"]
    done(session, "undo")
    assert files(tmp_path) == before


def test_a_workbook_gets_a_sheet_for_each_value(session, tmp_path):
    done(session, "split_by_attribute", layer=parcels(tmp_path), field="地类", output="台账.xlsx")
    sheets = {sheet.title: sheet.max_row - 1 for sheet in openpyxl.load_workbook(tmp_path / "台账.xlsx")}
    assert sheets == {"耕地": 2, "林地": 1, "空值": 1}


def test_replacing_any_part_is_asked_first(session, tmp_path):
    write(tmp_path, "分/林地.shp", [point(0, 0)])
    args = {"layer": parcels(tmp_path), "field": "地类", "output": "分"}
    assert "分/林地.shp" in refused(Session(tmp_path), tmp_path, "needs_confirmation", "split_by_attribute", **args)
    assert "1 份替换" in done(session, "split_by_attribute", **args).message


def test_an_older_file_of_an_empty_zone_is_pointed_out(session, tmp_path):
    write(tmp_path, "分/东.shp", [point(0, 0)])
    write(tmp_path, "区.shp", [box(0, 0, 100, 10), box(200, 0, 300, 10)], 名=["西", "东"])
    result = done(session, "split", layer=parcels(tmp_path), overlay="区", field="名", output="分")
    assert [(row["value"], row["count"], row["path"]) for row in result.rows] == [
        ("东", 0, None),
        ("西", 4, "分/西.shp"),
    ]
    assert codes(result) == ["stale_output"]


@pytest.mark.parametrize("seed", range(2))
def test_split_then_merge_loses_nothing(session, tmp_path, seed):
    chance = random.Random(seed)
    corners = [(chance.uniform(0, 70), chance.uniform(0, 70)) for _ in range(30)]
    shapes = [box(x, y, x + chance.uniform(1, 30), y + chance.uniform(1, 30)) for x, y in corners]
    kinds = chance.choices(["0101", "水/田", "a", "A", "", None], k=30)
    source = read(tmp_path, write(tmp_path, "库.gdb/图斑", shapes, 号=range(30), 类=kinds))
    x, y = chance.uniform(20, 80), chance.uniform(20, 80)
    write(tmp_path, "库.gdb/区", [box(0, 0, x, 100), box(x, 0, 100, y), box(x, y, 100, 100)], 名=["甲", "乙", None])

    for tool, args in (("split_by_attribute", {"field": "类"}), ("split", {"overlay": "区", "field": "名"})):
        parts = done(session, tool, layer="图斑", output=f"{tool}.gdb", **args)
        merged = done(session, "merge", layers=[output["path"] for output in parts.outputs])
        back = read(tmp_path, merged.outputs[0]["path"])
        assert codes(parts) == [] and (tool == "split" or len(back) == 30)
        assert list(back.area.groupby(back["号"]).sum()) == pytest.approx(list(source.area), abs=0.01)
        whole = back.dissolve("号").reset_index()
        assert whole["类"].fillna("null").tolist() == source["类"].fillna("null").tolist()
        assert whole.symmetric_difference(source).area.max() < 0.01
