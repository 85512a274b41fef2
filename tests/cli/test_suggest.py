import json
import shlex

import pytest

from fishbone.agent.sentence import MAX_LENGTH
from fishbone.cli import main
from tests.support import box, files, write


@pytest.fixture
def fishbone(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "库.gdb/鱼塘", [box(0, 0, 10, 10)] * 3, 品种=["草鱼", "草鱼", "鲈鱼"])

    def run(*words):
        return main(words), "".join(capsys.readouterr())

    return run


def test_the_command_that_is_printed_answers_the_sentence(fishbone):
    _, printed = fishbone("suggest", "草鱼的鱼塘有几个")
    status, out = fishbone(*shlex.split(printed.splitlines()[0].partition("fishbone")[2]), "--json")
    assert (status, json.loads(out)["data"]["count"]) == (0, 2)


def test_a_suggestion_says_what_it_lacks_and_runs_nothing(fishbone, tmp_path):
    before = files(tmp_path)
    best = json.loads(fishbone("suggest", "给铁路做50米缓冲", "--json")[1])["tools"][0]
    lacks = {"missing": ["layer"], "unused": ["铁路"], "strange": ["铁路"], "question": ""}
    assert best == {"name": "buffer", "args": {"distance": "50米"}, **lacks}
    assert "工作空间里没有：铁路" in fishbone("suggest", "给铁路做50米缓冲")[1]
    assert "delete_features" in fishbone("suggest", "删掉鲈鱼")[1]
    assert "先别运行：「第一条」" in fishbone("suggest", "删掉第一条鲈鱼")[1]
    assert files(tmp_path) == before


def test_chat_gets_no_tool_and_an_overlong_sentence_is_refused(fishbone):
    assert json.loads(fishbone("suggest", "晚上好呀", "--json")[1]) == {"tools": []}
    status, out = fishbone("suggest", "裁" * (MAX_LENGTH + 1))
    assert status == 1
    assert f"{MAX_LENGTH} 个字" in out
