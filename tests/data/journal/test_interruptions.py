import errno
import itertools
import os
import sys
from pathlib import Path

import pytest

from benchmarks import crash
from fishbone import Session
from tests.data.journal.writes import WRITES, Trial, build
from tests.support import codes, done, files

MANY_FILES = ["delete rows shp", "replace gdb", "rename shp", "calculate gpkg", "undo three steps"]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    build(folder, 20)
    return folder


def _die_at_rename(folder, tool, args, nth):
    renames = itertools.count()
    sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == nth and os._exit(9))
    session = Session(folder, approve=True)
    session.run(tool, **args) if tool else session.history()


def dies_at_rename(folder, nth, tool=None, args=None):
    process = crash.processes().Process(target=_die_at_rename, args=(folder, tool, args, nth))
    process.start()
    process.join()
    assert process.exitcode in (0, 9)
    return process.exitcode == 9


def test_kills_at_random_moments(tmp_path):
    outcomes = crash.run(tmp_path, kills=16, seed=7, rows=200)
    assert outcomes["before"] + outcomes["after"] == 16


@pytest.mark.parametrize("name", MANY_FILES)
def test_death_at_every_rename_of_a_write_and_again_in_its_recovery(template, tmp_path, name):
    trial, outcomes = Trial(template, tmp_path / "trial", name), []
    for nth in itertools.count():
        trial.reset()
        if not dies_at_rename(trial.folder, nth, trial.tool, trial.args):
            break
        dies_at_rename(trial.folder, nth // 2)
        outcomes.append(trial.outcome())
    # The last two renames only file the committed step and its size.
    assert len(outcomes) >= 6 and outcomes == ["before"] * (len(outcomes) - 2) + ["after"] * 2


@pytest.mark.parametrize("name", MANY_FILES)
def test_a_full_disk_at_every_rename(template, tmp_path, monkeypatch, name):
    trial = Trial(template, tmp_path / "trial", name)
    for nth in itertools.count():
        trial.reset()
        renames = itertools.count()

        def failing(real, nth=nth, renames=renames):
            def rename(*args):
                if next(renames) == nth:
                    raise OSError(errno.ENOSPC, "No space left on device")
                return real(*args)

            return rename

        with monkeypatch.context() as patch:
            patch.setattr(os, "rename", failing(os.rename))
            patch.setattr(os, "replace", failing(os.replace))
            result = Session(trial.folder, approve=True).run(trial.tool, **trial.args)
        if result.ok:
            break
        assert "磁盘空间不足" in result.message and files(trial.folder) == trial.before
        assert trial.outcome() == "before"
    assert nth >= 4 and trial.outcome() == "after"


def _run_with_small_files(folder, tool, args, limit, pipe):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    pipe.send(Session(folder, approve=True).run(tool, **args).to_dict())


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on file size to stand in for a full disk")
@pytest.mark.parametrize("name", [name for name in WRITES if name.startswith(("append", "replace", "new", "copy"))])
def test_writes_that_the_system_cuts_short(template, tmp_path, name):
    trial, outcomes = Trial(template, tmp_path / "trial", name), []
    for limit in (300, 1500, 5000, 50_000):
        trial.reset()
        near, far = crash.processes().Pipe()
        process = crash.processes().Process(
            target=_run_with_small_files, args=(trial.folder, trial.tool, trial.args, limit, far)
        )
        process.start()
        far.close()
        result = near.recv()
        process.join()
        outcomes.append(trial.outcome())
        assert outcomes[-1] == ("after" if result["ok"] else "before")
        assert result["ok"] or "磁盘空间" in result["message"]
    assert outcomes[0] == "before"


def test_the_next_call_says_that_it_recovered(template, tmp_path):
    trial = Trial(template, tmp_path / "trial", "delete rows shp")
    trial.reset()
    assert dies_at_rename(trial.folder, 3, trial.tool, trial.args) and files(trial.folder) != trial.before
    result = done(Session(trial.folder), "feature_count", layer="地块.shp")
    assert (result.data["count"], codes(result)) == (20, ["recovered"])


def test_recovery_keeps_what_another_program_wrote_after_the_crash(template, tmp_path):
    trial = Trial(template, tmp_path / "trial", "replace geojson")
    trial.reset()
    old = (trial.folder / "地块.geojson").read_bytes()
    assert dies_at_rename(trial.folder, 3, trial.tool, trial.args)
    (trial.folder / "地块.geojson").write_text("theirs")
    Session(trial.folder).overview()  # as the page does first, with nobody to warn
    assert codes(done(Session(trial.folder), "list_files")) == ["not_recovered"]
    assert (trial.folder / "地块.geojson").read_text() == "theirs"
    assert next(trial.folder.glob(".fishbone/interrupted-*/before/地块.geojson")).read_bytes() == old


@pytest.mark.parametrize("name", ["calculate gdb", "new class", "delete rows shp"])
def test_files_that_windows_will_not_rename_are_overwritten_in_place(template, tmp_path, monkeypatch, name):
    trial = Trial(template, tmp_path / "trial", name)
    trial.reset()
    held = {path for path in trial.folder.rglob("*") if path.suffix in (".gdbtable", ".gdbtablx", ".shp", ".dbf")}
    held = {path: path.stat().st_ino for path in held if ".fishbone" not in path.parts}

    def refusing(real):
        def rename(source, target):
            if {Path(source), Path(target)} & held.keys():
                raise PermissionError(errno.EACCES, "in use", str(source))
            return real(source, target)

        return rename

    monkeypatch.setattr(os, "rename", refusing(os.rename))
    monkeypatch.setattr(os, "replace", refusing(os.replace))
    done(Session(trial.folder, approve=True), trial.tool, **trial.args)
    assert trial.outcome() == "after"
    assert held == {path: path.stat().st_ino for path in held}


def test_a_step_whose_folder_cannot_be_filed_yet_stands_and_holds_up_the_next(template, tmp_path, monkeypatch):
    trial, real = Trial(template, tmp_path / "trial", "calculate gdb"), os.rename
    trial.reset()

    def rename(source, target):
        if Path(source).name == "work":
            raise PermissionError(errno.EACCES, "in use", str(source))
        real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", rename)
        session = Session(trial.folder, approve=True)
        done(session, trial.tool, **trial.args)
        assert session.run(trial.tool, **trial.args).error.code == "locked"
    assert trial.outcome() == "after"
