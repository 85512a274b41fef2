import json
import os
import signal
import subprocess
import sys

import pytest

from fishbone import Session, progress
from fishbone.cli import main
from fishbone.data.changes import WriteLayer
from fishbone.data.journal import budget
from tests.scripted_model import ScriptedModel, call
from tests.support import files, parcels

SPLIT = ["run", "split_by_attribute", "--layer", "地块", "--field", "名称", "--output", "分"]

# One native call that takes minutes, in which Python cannot see the key.
STUCK = """
import hashlib, signal, sys
from fishbone.cli import main
from fishbone.geo import split
split.by_attribute = lambda *_: (print(file=sys.stderr, flush=True), hashlib.pbkdf2_hmac("sha1", b"", b"", 2**31 - 1))
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
main(sys.argv[1:])
"""


@pytest.fixture(autouse=True)
def eager(tmp_path, monkeypatch):
    parcels(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_terminal_shows_progress_and_json_output_stays_one_result(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main([*SPLIT, "--json"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["ok"] and "正在写入 75%\r" in err and not err.split("\r")[-2].strip()


def test_ctrl_c_in_mid_write_leaves_nothing(tmp_path, capsys, monkeypatch):
    before = files(tmp_path)
    monkeypatch.setattr(WriteLayer, "verify", interrupt)
    assert main([*SPLIT, "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["error"] == {"code": "cancelled", "message": "已停止。数据未改动。"}
    assert files(tmp_path) == before


def test_asking_gives_progress_events_and_ends_with_an_error_event_at_ctrl_c(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(WriteLayer, "verify", interrupt)
    with ScriptedModel(call("split_by_attribute", layer="地块", field="名称", output="分")) as model:
        monkeypatch.setenv("OLLAMA_BASE_URL", model.url)
        assert main(["ask", "把地块按名称拆开", "--model", "local", "--json"]) == 1
    *events, last = map(json.loads, capsys.readouterr().out.splitlines())
    assert {
        "type": "progress",
        "tool": "split_by_attribute",
        "message": "正在写入 50%",
        "done": 2,
        "total": 4,
    } in events
    assert (last["type"], last["code"], len(last["failed"])) == ("error", "cancelled", 1)
    assert not (tmp_path / "分").exists()


def test_ctrl_c_that_comes_too_late_reports_the_step(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(budget, "prune", interrupt)
    assert main([*SPLIT, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["step"] == len(Session(tmp_path).history()) == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl+C to one process")
def test_ctrl_c_ends_a_long_native_call():
    command = [sys.executable, "-c", STUCK, *SPLIT, "--json"]
    root = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=os.environ | root) as process:
        try:
            process.stderr.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.send_signal(signal.SIGINT)
            out, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, json.loads(out)["error"]["code"]) == (1, "cancelled")
