import os
import threading

import pytest

from fishbone import progress
from fishbone.errors import FishBoneError
from fishbone.worker import Pool, RemoteSession
from tests.support import done, files, parcels, read


def report_at_once():
    progress._QUIET_SECONDS = -1


@pytest.fixture
def pool():
    pool = Pool()
    yield pool
    pool.close()


def test_calls_run_in_another_process_and_ask_here(pool, tmp_path):
    ref, previews = parcels(tmp_path), []
    session = RemoteSession(pool, tmp_path, lambda preview: previews.append(preview["count"]) or len(previews) > 1)
    assert pool.apply(os.getpid) != os.getpid()
    assert session.run("delete_features", layer=ref, where="人口 > 10").error.code == "cancelled"
    done(session, "delete_features", layer=ref, where="人口 > 20")
    assert previews == [3, 2]
    assert len(read(tmp_path, ref)) == 2
    assert [step["tool"] for step in session.history()] == ["delete_features"]

    pool.apply(report_at_once)
    events = session.call("按属性分割", {"layer": ref, "field": "名称", "output": "分"})
    reports = [(event["tool"], event["message"]) for event in events if "done" in event]
    assert reports[:2] == [("split_by_attribute", "正在写入 0%"), ("split_by_attribute", "正在写入 50%")]


@pytest.mark.parametrize("moment", ["正在计算", "正在写入"])
def test_stop_ends_the_call_and_reports_what_really_happened(pool, tmp_path, moment):
    parcels(tmp_path)
    before, stop = files(tmp_path), threading.Event()
    for event in RemoteSession(pool, tmp_path, bool, stop=stop).call("buffer", {"layer": "地块", "distance": 5}):
        if event.get("message") == moment:
            stop.set()
    result = event["result"]
    assert result["ok"] == (files(tmp_path) != before)
    assert result["ok"] or result["error"]["code"] == "cancelled"


def test_a_crash_costs_one_step(pool, tmp_path):
    with pytest.raises(FishBoneError, match="意外退出"):
        pool.apply(os._exit, 1)
    assert done(RemoteSession(pool, tmp_path, bool), "feature_count", layer=parcels(tmp_path)).data["count"] == 4
