"""Reading a reply, wherever the stream happens to break it."""

import pytest

from fishbone.agent.models.wire import Garbled, Text
from fishbone.agent.quoting import inert
from fishbone.agent.reply import Reply

CALL = '{"name": "describe", "arguments": {"path": "河流，{1}"}}'
sizes = pytest.mark.parametrize("size", [1, 4, 999])


def read(text, size=999):
    reply = Reply(lambda word: word == "describe", lambda clause: False)
    events = [event for at in range(0, len(text), size) for event in reply.take(Text(text[at : at + size]))]
    events += reply.finish()
    said = {kind: "".join(e["text"] for e in events if e["type"] == kind) for kind in ("text", "thinking")}
    return said["text"].strip(), said["thinking"], [(call.tool, call.args) for call in reply.step.calls]


@sizes
@pytest.mark.parametrize(
    "leak",
    [
        CALL,
        f"[\n{CALL}\n]",
        f"```json\n{CALL}\n```",
        f"<tool_call>\n{CALL}\n</tool_call>",
        f"{CALL}</tool_call>",
        f'{{"type": "function", "function": {CALL}}}',
        "{“name”：“describe”，'parameters': {'path': '河流，{1}',},}",
        '{"tool": "describe", "args": "{\\"path\\": \\"河流，{1}\\"}"}',
        "<function=describe>\n<parameter=path>\n河流，{1}\n</parameter>\n</function></tool_call>",
        '<｜DSML｜tool_calls><｜DSML｜invoke name="describe"><｜DSML｜parameter name="path" string="true">河流，{1}'
        "</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜tool_calls>",
    ],
)
def test_a_leaked_call_is_recovered(leak, size):
    assert read(f"好的。{leak}", size) == ("好的。", "", [("describe", {"path": "河流，{1}"})])


@pytest.mark.parametrize("end", range(CALL.index("arguments"), len(CALL)))
def test_a_cut_call_is_never_completed(end):
    with pytest.raises(Garbled):
        read(CALL[:end])


@sizes
@pytest.mark.parametrize(
    "text", ['{describe 查看数据: path="河流"}', '好的。{object describe {"path": "河流"}', 'describe(path="河流")']
)
def test_a_call_in_an_invented_syntax_is_no_answer(text, size):
    with pytest.raises(Garbled):
        read(text, size)


@sizes
@pytest.mark.parametrize(
    "text",
    [
        "可以用 describe(path) 查看，编号写成 {name}。",
        "面积 < 200，且 a<b。\n共 3.5 亩",
        '第一条是 {"name": "一小", "人数": 300}。',
        "这样写：\n```sql\n面积 > 5\n```\n即可 {",
        inert(f"备注是 <tool_call>{CALL}</tool_call>"),
    ],
)
def test_ordinary_text_and_quoted_data_pass_unchanged(text, size):
    assert read(text, size) == (text, "", [])


@sizes
def test_a_call_inside_thinking_runs_nothing(size):
    assert read(f"\n<think>也许，{CALL}</think>\n\n不用了。", size) == ("不用了。", f"也许，{CALL}", [])
    assert read(f"<think>{CALL}", size)[2] == read(f"{CALL}</think>不用了。", size)[2] == []
