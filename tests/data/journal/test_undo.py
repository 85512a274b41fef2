import json
import shutil

import pytest

from fishbone import Session
from fishbone.data.journal import steps
from tests.support import EDITABLE, box, codes, done, files, parcels, read, refused, write


def double(session, ref):
    return done(session, "calculate_field", layer=ref, field="人口", expression="!人口! * 2")


@pytest.mark.parametrize("kind", EDITABLE)
def test_steps_come_back_one_by_one_after_the_workspace_has_moved(tmp_path, kind):
    old, new = tmp_path / "旧", tmp_path / "新 位置"
    ref, states = parcels(old, kind), []
    for _ in range(3):
        states.append(files(old))
        double(Session(old, approve=True), ref)
    shutil.copytree(old, new, copy_function=shutil.copyfile)  # new times, as a copy to a USB stick gives
    for state in reversed(states):
        done(Session(new, approve=True), "undo")
        assert files(new) == state
    assert "没有可以撤销" in refused(Session(new, approve=True), new, "not_found", "undo")


def test_undoing_an_earlier_step_takes_those_that_built_on_it_and_no_others(session, tmp_path):
    one, other = parcels(tmp_path, "shp"), parcels(tmp_path, "gdb")
    for ref in (one, other, one):
        double(session, ref)
    assert "一并撤销" in refused(Session(tmp_path), tmp_path, "needs_confirmation", "undo", step=1)
    assert done(session, "undo", step=1).data["undone"] == [3, 1]
    assert (list(read(tmp_path, one)["人口"]), list(read(tmp_path, other)["人口"])) == (
        [10, 20, 30, 40],
        [20, 40, 60, 80],
    )
    assert [(step["undone"], step["undoable"]) for step in session.history()] == [
        (True, False),
        (False, True),
        (True, False),
        (False, False),
    ]
    assert "已经撤销" in refused(session, tmp_path, "bad_argument", "undo", step=1)
    assert "第 2 步" in refused(session, tmp_path, "not_found", "undo", step=9)


@pytest.mark.parametrize("kind", EDITABLE)
def test_undo_refuses_to_erase_another_programs_rows(session, tmp_path, kind):
    ref = parcels(tmp_path, kind)
    double(session, ref)
    write(tmp_path, ref, [box(0, 20, 5, 25)], encoding="GBK" if kind == "shp" else None, 人口=[7])
    assert "别的程序改动过" in refused(session, tmp_path, "locked", "undo")


def test_a_foreign_change_between_two_steps_stops_the_earlier_one_only(session, tmp_path):
    ref = parcels(tmp_path)
    double(session, ref)
    write(tmp_path, ref, [box(0, 20, 5, 25)], 人口=[7])
    double(session, ref)
    refused(session, tmp_path, "locked", "undo", step=1)
    done(session, "undo")
    assert list(read(tmp_path, ref)["人口"]) == [20, 40, 60, 80, 7]


def test_a_foreign_change_to_another_table_does_not_stop_undoing_values(session, tmp_path):
    ref = parcels(tmp_path)
    double(session, ref)
    write(tmp_path, "库.gdb/别人的", [box(0, 0, 1, 1)], 值=[1])
    done(session, "undo")
    assert (list(read(tmp_path, ref)["人口"]), len(read(tmp_path, "库.gdb/别人的"))) == ([10, 20, 30, 40], 1)


@pytest.mark.parametrize(
    ("tool", "path", "theirs"),
    [("create_folder", "夹", "夹/文件.txt"), ("delete", "地块.shp", "地块.dbf"), ("delete", "库.gdb", "库.gdb/gdb")],
)
def test_undo_never_removes_a_file_that_someone_put_there_since(session, tmp_path, tool, path, theirs):
    parcels(tmp_path, "shp"), parcels(tmp_path, "gdb")
    done(session, tool, path=path)
    (tmp_path / theirs).parent.mkdir(exist_ok=True)
    (tmp_path / theirs).write_text("theirs")
    refused(session, tmp_path, "locked", "undo")


def test_the_oldest_restore_points_give_way_to_the_budget(session, tmp_path, monkeypatch):
    ref = parcels(tmp_path, "gpkg")
    monkeypatch.setenv("FISHBONE_RESTORE_MB", str((tmp_path / "库.gpkg").stat().st_size * 2.5 / 2**20))
    assert [codes(double(session, ref)) for _ in range(4)] == [[], []] + [["restore_points_dropped"]] * 2
    assert [step["undoable"] for step in session.history()] == [False, False, True, True]
    assert "磁盘预算" in refused(session, tmp_path, "not_found", "undo", step=2)
    for _ in range(2):  # an undo takes no room from the steps before it
        done(session, "undo")
    assert list(read(tmp_path, ref)["人口"]) == [40, 80, 120, 160]


@pytest.mark.parametrize("tally", [None, "[", '{"format": 1, "through": 99, "points": {}}'])
def test_a_write_reads_no_older_step_unless_the_tally_of_sizes_is_lost(session, tmp_path, monkeypatch, tally):
    ref, loaded, load = parcels(tmp_path, "gpkg"), [], steps.load
    monkeypatch.setenv("FISHBONE_RESTORE_MB", str((tmp_path / "库.gpkg").stat().st_size * 2.5 / 2**20))
    double(session, ref)
    with monkeypatch.context() as patch:
        patch.setattr(steps, "load", lambda workspace, number: loaded.append(number) or load(workspace, number))
        double(session, ref)
    assert loaded == [2]
    sizes = tmp_path / ".fishbone/journal/sizes.json"
    sizes.write_text(tally) if tally else sizes.unlink()
    assert codes(double(session, ref)) == ["restore_points_dropped"]


def test_a_committed_step_is_reported_as_done_whatever_fails_in_tidying_up(session, tmp_path, monkeypatch):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr("fishbone.data.journal.budget.prune", refuse)
    assert double(session, parcels(tmp_path)).step == 1


def test_a_step_too_large_for_a_restore_point_says_so_first_and_needs_a_person(session, tmp_path, monkeypatch):
    parcels(tmp_path)
    monkeypatch.setenv("FISHBONE_RESTORE_MB", "0.001")
    assert "磁盘预算" in refused(session, tmp_path, "too_large", "delete", path="库.gdb")
    previews = []
    asking = Session(tmp_path, lambda preview: previews.append(preview) or True, approval="never")
    assert codes(done(asking, "delete", path="库.gdb")) == ["no_restore_point"]
    assert not previews[0]["undoable"] and "无法撤销" in previews[0]["message"]
    assert not session.history()[0]["undoable"]


def test_a_damaged_restore_point_is_not_put_back(session, tmp_path):
    double(session, parcels(tmp_path, "shp"))
    kept = next(tmp_path.glob(".fishbone/journal/*/before/*.dbf"))
    kept.write_bytes(kept.read_bytes()[:-20])
    assert "还原点" in refused(session, tmp_path, "not_found", "undo")


@pytest.mark.parametrize("path", ["../外面.txt", "{outside}"])
def test_a_journal_from_elsewhere_cannot_reach_outside_the_workspace(tmp_path, path):
    folder, outside = tmp_path / "工作空间", tmp_path / "外面.txt"
    folder.mkdir()
    outside.write_text("mine")
    session = Session(folder, approve=True)
    done(session, "create_folder", path="夹")
    record = next(folder.glob(".fishbone/journal/*/step.json"))
    step = json.loads(record.read_bytes())
    step["swaps"][0]["live"] = path.format(outside=outside)
    record.write_text(json.dumps(step))
    refused(session, tmp_path, "bad_file", "undo")


def test_a_journal_from_a_later_version_is_left_alone(session, tmp_path):
    done(session, "create_folder", path="夹")
    record = next(tmp_path.glob(".fishbone/journal/*/step.json"))
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"format": 99}))
    assert "升级" in refused(session, tmp_path, "unsupported", "undo")
