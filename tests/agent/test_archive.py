"""Saved conversations: through the command line, on disk, and as the model is given them."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from fishbone import settings
from fishbone.agent import archive, export, profile_editing
from fishbone.agent.conversation import Call, Conversation, Step, size
from fishbone.cli import main
from fishbone.errors import FishBoneError
from fishbone.result import Result
from fishbone.web.recording import RecordedTranscript


def saved(*sentences, rows=()):
    transcript = RecordedTranscript(archive.Record("D:/数据"))
    for sentence in sentences:
        transcript.say("user", sentence)
        result = Result(True, "query_features", message=sentence, rows=list(rows)).to_dict()
        transcript.record.conversation.note("query_features", {}, result)
        transcript.take({"type": "tool_start", "tool": "query_features", "title": "查询", "args": {"where": sentence}})
        transcript.take({"type": "tool_end", "result": result})
        for piece in (sentence[:2], sentence[2:]):
            transcript.take({"type": "text", "text": piece})
        transcript.close()
    return transcript


def test_the_command_line_saves_continues_renames_exports_and_deletes(model, tmp_path, capsys):
    def run(*words, status=0):
        assert main([*words, "--json"]) == status
        return json.loads(capsys.readouterr().out.splitlines()[-1])

    profile_editing.save(
        "", {"name": "科里", "preset": "other", "base_url": model.url, "model": "m", "temperature": "0.7"}
    )
    model.add("你好，老王。", "你是老王。")
    run("ask", "你好，我是老王", "--model", "科里", "--workspace", str(tmp_path))
    [one] = run("conversations")
    run("conversations", "rename", one["id"], "寒暄")
    run("ask", "我是谁？", "--model", "科里", "--conversation", one["id"])

    assert "你好，我是老王" in str(model.requests[-1]["messages"]) and model.requests[-1]["temperature"] == 0.7
    assert [(one["title"], one["rounds"], one["workspace"]) for one in run("conversations")] == [
        ("寒暄", 2, str(tmp_path))
    ]
    run("conversations", "export", one["id"], str(tmp_path))
    assert "你是老王。" in (tmp_path / "对话_寒暄.md").read_text(encoding="utf-8")
    assert run("conversations", "export", one["id"], str(tmp_path), status=1)["error"]["code"] == "needs_confirmation"
    assert run("conversations", "delete", "../profiles", status=1)["error"]["code"] == "not_found"
    run("conversations", "delete", one["id"])
    assert run("conversations") == []


def test_a_conversation_that_broke_off_at_a_question_comes_back_with_nothing_to_approve():
    live = saved("第一句")
    live.take({"type": "novelty", "detail": [1]})
    live.take({"type": "error", "code": "service", "message": "连不上"})
    live.take({"type": "tool_start", "tool": "delete_features", "title": "删除要素", "args": {}})
    live.take({"type": "confirm", "preview": {"message": "删 9 条", "ids": list(range(9))}})

    record = archive.load(live.record.id)
    again = RecordedTranscript(record).entries

    assert record.conversation == live.record.conversation and {"type": "novelty", "detail": [1]} in record.events
    assert [getattr(entry, "text", "") for entry in again] == ["第一句", "", "第一句", "连不上", ""]
    assert live.entries[-1].is_asking and not again[-1].is_asking and "中断" in again[-1].result["message"]


def test_a_doubtful_turn_stays_so_and_a_file_without_the_mark_opens():
    live = saved("第一句")
    live.record.conversation.turns[0].is_doubtful = True
    live.say("user", "第二句")
    live.close()
    assert archive.load(live.record.id).conversation.turns[0].is_doubtful

    file = settings.home() / "conversations" / f"{live.record.id}.json"
    file.write_text(re.sub(r',\s*"is_doubtful": true', "", file.read_text(encoding="utf-8")), encoding="utf-8")
    assert not archive.load(live.record.id).conversation.turns[0].is_doubtful


@pytest.mark.parametrize(("cell", "kept"), [("短", 200), ("长" * 9990, 5)], ids=["many", "wide"])
def test_a_long_table_is_cut_and_says_so(cell, kept):
    live = saved("查一下", rows=[{"值": cell}] * 1000)
    record = archive.load(live.record.id)

    for result in (record.events[2]["result"], record.conversation.turns[0].calls[0].result):
        assert len(result["rows"]) == kept and f"1,000 行中的前 {kept} 行" in result["warnings"][0]["message"]
    assert len(live.entries[1].result["rows"]) == 1000


@pytest.mark.parametrize(
    "harm",
    [
        lambda text: text[:99],
        lambda text: "[" * 100_000,
        lambda text: text.replace('"ok"', '"no"'),
        lambda text: text.replace('"events": [', '"events": [7,'),
        lambda text: text.replace('"format": 1', '"format": 2'),
    ],
)
def test_a_damaged_or_newer_file_costs_only_itself(harm):
    good, bad = saved("好的").record.id, saved("坏的").record.id
    file = settings.home() / "conversations" / f"{bad}.json"
    file.write_text(harm(file.read_text(encoding="utf-8")), encoding="utf-8")

    assert {one.id: bool(one.problem) for one in archive.listing()} == {good: False, bad: True}
    with pytest.raises(FishBoneError, match=r"损坏|升级"):
        archive.load(bad)
    archive.delete(bad)
    assert [one.id for one in archive.listing()] == [good]


def test_two_windows_on_one_conversation_both_keep_what_they_said():
    first = saved("开头")
    second = RecordedTranscript(archive.load(first.record.id))
    first.say("user", "甲")
    second.say("user", "乙")

    assert sorted(archive.load(one.id).events[-1]["text"] for one in archive.listing()) == sorted("甲乙")


def test_a_home_that_cannot_be_written_is_told_and_stops_nothing():
    (settings.home() / "conversations").write_text("")
    live = saved("一句")
    assert len(live.entries) == 3 and "没能保存" in live.problem


def test_exported_text_stays_text():
    hostile = r"<img src=x> ![a](http://a.invalid) \[b](c) <http://a.invalid> a|b"
    text = export.markdown(archive.load(saved(hostile, rows=[{hostile: f"2*3*4\n{hostile}"}]).record.id))

    page = MarkdownIt("commonmark").enable("table").render(text)
    assert "<img" not in page and "<a " not in page and page.count("<td>") == 1 and "2*3*4" in page
    assert page.count(r"![a](http://a.invalid) \[b](c)") == 6  # sentence, argument, message, heading, cell, answer


@pytest.mark.parametrize(("budget", "whole_rounds"), [(60_000, [30]), (3000, range(10, 30))])
def test_old_rounds_become_a_digest_for_the_model_alone(budget, whole_rounds):
    conversation, record = Conversation(), archive.Record("D:/数据")
    for number in range(40):
        result = Result(True, "buffer", message="好了", outputs=[{"path": f"结果{number}号"}], rows=[{"值": "字" * 60}])
        conversation.begin(f"第{number}句").steps += [
            Step(calls=[Call("buffer", {}, result=result.to_dict())]),
            Step("好"),
        ]
        record.add({"type": "said", "role": "user", "text": f"第{number}句"})
    turn = conversation.begin("最后")

    _, digest, *rest = messages = conversation.messages(turn, budget, budget)

    whole = [message["content"] for message in rest if message["role"] == "user"][:-1]
    assert size(messages) <= budget and len(whole) in whole_rounds
    assert whole == [f"第{number}句" for number in range(40 - len(whole), 40)]
    assert digest["content"].endswith(f"「第{39 - len(whole)}句」→ buffer：结果{39 - len(whole)}号")
    assert [made["id"] for one in rest for made in one.get("tool_calls", [])] == [
        one["tool_call_id"] for one in rest if one["role"] == "tool"
    ]
    assert export.markdown(record).count("## 我") == 40
