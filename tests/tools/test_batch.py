import json
import math

import pytest

from fishbone import Session
from fishbone.cli import main
from tests.support import box, codes, done, files, parcels, point, read, refused, write


@pytest.fixture
def folder(tmp_path):
    for count, ref in enumerate(("入/井.shp", "入/库.gdb/井", "入/树.geojson", "入/下/灯.shp"), 1):
        write(tmp_path, ref, [point(n * 100, 0) for n in range(count)], 号=range(count))
    (tmp_path / "入/说明.txt").write_text("x")
    return tmp_path


@pytest.mark.parametrize(
    ("layers", "counts"),
    [
        ("入", [1, 2, 3]),
        ("入\\*.SHP", [1]),
        ("**/*.shp", [1, 4]),
        ("入/库.gdb/?", [2]),
        (["灯", "入/库.gdb", "入/下", "灯"], [2, 4]),
    ],
)
def test_inputs_come_from_a_list_a_folder_or_a_pattern(session, folder, layers, counts):
    result = done(session, "batch", tool="feature_count", layers=layers)
    assert (sorted(row["count"] for row in result.rows), result.step) == (counts, None)


@pytest.mark.parametrize(
    ("output", "paths"),
    [
        (None, ["结果.gdb/井_缓冲", "入/库.gdb/库_井_缓冲", "结果.gdb/树_缓冲"]),
        ("出", ["出/井_缓冲.shp", "出/库_井_缓冲.shp", "出/树_缓冲.shp"]),
        ("出.gdb/新{name}", ["出.gdb/新井", "出.gdb/新库_井", "出.gdb/新树"]),
    ],
)
def test_each_result_has_a_place_of_its_own_and_one_undo_takes_all_back(session, folder, output, paths):
    before = files(folder)
    result = done(Session(folder), "batch", tool="buffer", layers="入", args={"distance": 10}, output=output)
    assert [row["output"] for row in result.rows] == paths
    assert [read(folder, path).area.sum() for path in paths] == pytest.approx(
        [n * 100 * math.pi for n in (1, 2, 3)], 0.01
    )
    done(session, "undo")
    assert files(folder) == before


def test_a_name_that_is_both_a_layer_and_a_folder_means_what_it_does_in_a_single_call(session, folder):
    write(folder, "树/桩.shp", [point(0, 0)])
    counts = [done(session, "batch", tool="feature_count", layers=name).rows[0]["count"] for name in ("树", "树/")]
    assert counts == [3, 1]
    refused(session, folder, "ambiguous", "batch", tool="delete", layers="树")


def test_a_table_goes_into_a_folder_as_a_workbook(session, folder):
    result = done(session, "batch", tool="summarize", layers="树", args={"by": "号"}, output="出")
    assert [output["path"] for output in result.outputs] == ["出/树.xlsx"]


def test_edits_are_previewed_and_approved_once_for_the_lot(folder):
    job, previews = {"tool": "delete_features", "layers": "入", "args": {"where": "号 = 0"}}, []
    refused(Session(folder), folder, "needs_confirmation", "batch", **job)
    refused(Session(folder, lambda _: False), folder, "cancelled", "batch", **job)
    result = done(Session(folder, lambda preview: previews.append(preview) or True), "batch", **job)
    [preview] = previews
    assert [row["数据"] for row in preview["rows"]] == ["入/井.shp", "入/库.gdb/井"]
    assert [len(read(folder, ref)) for ref in ("入/井.shp", "入/库.gdb/井", "入/树.geojson")] == [0, 1, 3]
    assert [row["error"] for row in result.rows] == [None, None, "unsupported"]


def test_each_item_meets_the_checks_of_a_single_call(session, folder):
    (folder / "入/井.shp.ed.lock").touch()
    layers = ["入/井.shp", "没有", "../外.shp", "灯"]
    result = done(session, "batch", tool="add_fields", layers=layers, args={"fields": "备注:TEXT"})
    assert [row["error"] for row in result.rows] == ["locked", "not_found", "outside_workspace", None]
    assert (result.data["failed"], codes(result)) == (3, ["partial"]) and "只完成了一部分" in result.message


def test_an_item_that_fails_only_in_the_writing_does_not_stop_the_rest(session, folder):
    write(folder, "入/杂.geojson", [point(0, 0), box(0, 0, 1, 1)])
    result = done(session, "batch", tool="export", layers="入/*.geojson;灯", output="出.gdb", report="清单.csv")
    assert [row["status"] for row in result.rows] == ["失败", "完成", "完成"]
    assert [output["path"] for output in result.outputs] == ["出.gdb/树", "出.gdb/灯", "清单.csv"]
    assert "混有点、线、面" in (folder / "清单.csv").read_text("utf-8") and codes(result) == ["partial"]


def test_the_layer_that_cuts_is_left_out_and_an_empty_result_is_shown(session, folder):
    write(folder, "入/范围.shp", [box(150, -1, 250, 1)])
    result = done(session, "batch", tool="clip", layers="入", args={"overlay": "范围"}, output="出.gdb")
    assert [row["status"] for row in result.rows] == ["为空", "为空", "完成"]
    assert result.data["skipped"] == ["入/范围.shp"] and len(result.outputs) == 3


def test_two_items_never_write_the_same_layer(session, folder):
    result = done(session, "batch", tool="append", layers="树;灯", args={"target": "入/井.shp"})
    assert ([row["ok"] for row in result.rows], len(read(folder, "入/井.shp"))) == ([True, False], 1 + 3)


@pytest.mark.parametrize(
    ("code", "job"),
    [
        ("bad_argument", {"tool": "batch"}),
        ("bad_argument", {"tool": "undo"}),
        ("bad_argument", {"tool": "buffer", "args": "[1]"}),
        ("bad_argument", {"tool": "buffer", "args": {"distance": "很远"}}),
        ("bad_argument", {"tool": "delete_features", "args": {"where": ""}}),
        ("not_found", {"tool": "unique_values", "args": {"field": "没有"}}),
        ("not_found", {"tool": "delete", "layers": "*.dwg"}),
        ("outside_workspace", {"tool": "delete", "layers": "../*"}),
        ("outside_workspace", {"tool": "export", "output": "../出"}),
    ],
)
def test_what_is_wrong_for_every_item_is_refused(session, tmp_path, code, job):
    refused(session, tmp_path, code, "batch", **{"layers": parcels(tmp_path)} | job)


def test_on_the_command_line_args_are_those_of_the_tool_that_is_run(folder, capsys):
    words = ["run", "batch", "--tool", "feature_count", "--layers", "灯", "--args", '{"where": "号 > 0"}']
    assert main([*words, "--json", "--workspace", str(folder)]) == 0
    assert json.loads(capsys.readouterr().out)["rows"][0]["count"] == 3
