import os
import socket
import subprocess
import sys
import threading

import pytest

from fishbone import Session
from fishbone.data import journal, locks
from fishbone.data.journal import swaps
from fishbone.toolkit.scope import Scope
from tests.support import box, codes, done, parcels, read, refused, write

HOST = socket.gethostname().upper()
CALLS = {
    "read": ("feature_count", {"layer": "地块"}),
    "rows": ("delete_features", {"layer": "地块", "where": "人口 = 10"}),
    "schema": ("add_fields", {"layer": "地块", "fields": "x:LONG"}),
    "remove": ("delete", {"path": "地块"}),
}


@pytest.fixture(autouse=True)
def short_wait(monkeypatch):
    monkeypatch.setattr(locks, "_WAIT_SECONDS", 0.05)


def lock(folder, kind, ending, subject="地块"):
    file = folder / "库.gdb" / f"{subject}.{ending}.lock" if kind == "gdb" else folder / f"{subject}.shp.{ending}.lock"
    file.touch()
    return file


@pytest.mark.parametrize("kind", ["gdb", "shp"])
@pytest.mark.parametrize("need", CALLS)
@pytest.mark.parametrize(
    ("held", "allowed"), [("sr", ["read", "rows"]), ("rd", ["read"]), ("ed", ["read"]), ("wr", []), ("sw", [])]
)
def test_a_live_lock_stops_what_it_should(session, tmp_path, kind, need, held, allowed):
    parcels(tmp_path, kind)
    file = lock(tmp_path, kind, f"{HOST}.1.{os.getpid()}.{held}")
    tool, args = CALLS[need]
    if need in allowed:
        assert codes(done(session, tool, **args)) == ["open_elsewhere"] * (need == "rows")
    else:
        message = refused(session, tmp_path, "locked", tool, **args)
        assert HOST in message and str(os.getpid()) in message and "重试" in message
    assert file.exists()


def test_a_deleted_class_does_not_come_back_under_an_edit_session(session, tmp_path):
    write(tmp_path, "库.gdb/道路", [box(0, 0, 1, 1)])
    done(session, "delete", path=parcels(tmp_path))
    file = lock(tmp_path, "gdb", "OTHER.1.2.ed", "_gdb")
    refused(session, tmp_path, "locked", "undo")
    file.unlink()
    done(session, "undo")


@pytest.mark.parametrize("kind", ["gdb", "shp"])
def test_a_lock_left_by_a_crash_stops_nothing_and_stays(session, tmp_path, kind):
    parcels(tmp_path, kind)
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    file = lock(tmp_path, kind, f"{HOST}.{ended.pid}.{ended.pid}.ed")
    for tool, args in (*CALLS.values(), ("undo", {})):
        assert codes(done(session, tool, **args)) == []
    assert file.exists()


def test_a_process_younger_than_the_lock_is_not_its_holder(session, tmp_path):
    parcels(tmp_path)
    os.utime(lock(tmp_path, "gdb", f"{HOST}.{os.getpid()}.{os.getpid()}.ed"), (1e9, 1e9))
    done(session, "delete", path="地块")


@pytest.mark.parametrize(("kind", "ending"), [("gdb", "PC-07.corp.local.11.22.ed"), ("shp", "ed")])
def test_a_lock_that_cannot_be_judged_counts_as_live(session, tmp_path, kind, ending):
    parcels(tmp_path, kind)
    file = lock(tmp_path, kind, ending)
    message = refused(session, tmp_path, "locked", "delete_features", layer="地块")
    assert file.name in message and "手动删除" in message


def test_an_open_geodatabase_takes_new_classes_but_cannot_be_removed(session, tmp_path):
    parcels(tmp_path / "夹")
    lock(tmp_path / "夹", "gdb", "PC07.11.22.sr", subject="_gdb")
    done(session, "buffer", layer="地块", distance=1)
    done(session, "add_fields", layer="地块", fields="x:LONG")
    for tool, args in (
        ("delete", {"path": "库.gdb"}),
        ("delete", {"path": "夹"}),
        ("rename", {"path": "库.gdb", "name": "新"}),
    ):
        refused(session, tmp_path, "locked", tool, **args)


def test_a_lock_covers_its_feature_dataset_and_no_more(session, tmp_path):
    parcels(tmp_path)
    done(session, "create_dataset", path="库.gdb/现状", crs=4547)
    for name in ("甲", "乙"):
        done(session, "export", layer="地块", output=f"库.gdb/现状/{name}")
    lock(tmp_path, "gdb", "PC07.11.22.sr", subject="甲")
    refused(session, tmp_path, "locked", "add_fields", layer="乙", fields="x:LONG")
    done(session, "add_fields", layer="地块", fields="x:LONG")


def test_undo_respects_a_lock(session, tmp_path):
    done(session, "delete_features", layer=parcels(tmp_path), where="人口 = 10")
    lock(tmp_path, "gdb", "PC07.11.22.ed")
    refused(session, tmp_path, "locked", "undo")


def test_a_brief_lock_is_waited_for(session, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_WAIT_SECONDS", 60)
    parcels(tmp_path)
    threading.Timer(0.3, lock(tmp_path, "gdb", "PC07.11.22.rd").unlink).start()
    done(session, "delete_features", layer="地块", where="人口 = 10")


def test_a_lock_taken_while_the_question_is_open_still_counts(tmp_path):
    parcels(tmp_path)
    result = Session(tmp_path, lambda _: bool(lock(tmp_path, "gdb", "PC07.11.22.ed"))).run("delete", path="地块")
    assert result.error.code == "locked" and len(read(tmp_path, "库.gdb/地块")) == 4


ADD_ONES = """
import sys
from fishbone import Session
for _ in range(8):
    result = Session(sys.argv[1], approve=True).run("calculate_field", layer="地块", field="n", expression="!n! + 1")
    print(result.ok or ascii(result.message))
"""


@pytest.mark.parametrize("workspaces", [("夹", "夹", "夹"), (".", "夹", "夹")], ids=["one workspace", "nested"])
def test_processes_that_write_one_table_lose_no_update(tmp_path, workspaces):
    ref = write(tmp_path, "夹/库.gdb/地块", [box(0, 0, 1, 1)] * 500, n=[0] * 500)
    command = [sys.executable, "-X", "utf8", "-c", ADD_ONES]
    running = [subprocess.Popen([*command, tmp_path / name], stdout=subprocess.PIPE, text=True) for name in workspaces]
    assert [process.communicate()[0].split() for process in running] == [["True"] * 8] * 3
    assert set(read(tmp_path, ref)["n"]) == {24}


def test_data_that_another_process_is_swapping_in_is_not_called_broken(session, tmp_path, monkeypatch):
    ref, is_swapping, has_failed = parcels(tmp_path, "shp"), threading.Event(), threading.Event()
    place, find = swaps._place, Scope.find

    def pause_in_mid_swap(new, live):
        is_swapping.set()
        has_failed.wait(30)
        place(new, live)

    def find_once_swapping(scope, *args):
        if threading.current_thread() is not writer and not is_swapping.is_set():
            writer.start()
            assert is_swapping.wait(30)
        return find(scope, *args)

    def noting_failure(workspace):
        was_disturbed = watch(workspace)
        return lambda files: (was_disturbed(files), has_failed.set())[0]

    edit = {"layer": ref, "field": "人口", "expression": "1"}
    writer = threading.Thread(target=Session(tmp_path, approve=True).run, args=["calculate_field"], kwargs=edit)
    watch = journal.watch
    monkeypatch.setattr(swaps, "_place", pause_in_mid_swap)
    monkeypatch.setattr(Scope, "find", find_once_swapping)
    monkeypatch.setattr(journal, "watch", noting_failure)
    assert done(session, "feature_count", layer=ref, where="人口 = 1").data["count"] == 4
    assert has_failed.is_set()
    writer.join()
