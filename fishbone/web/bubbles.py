"""How the conversation's entries look."""

import json
import weakref
from typing import Any

from fishbone.agent.checklist import STATE_LABELS
from fishbone.errors import excerpt, listing
from fishbone.tools.catalogue import TOOLS
from fishbone.web import transfer, wording
from fishbone.web.markup import Html, button, join, prose, records, tag
from fishbone.web.transcript import Entry, Plan, Said, Step, Suggestions, Summary

_SHOWN_ROWS = 50
_finished: dict[int, Html] = {}  # by the id of an entry that will not change, for as long as it lives


def bubble(entry: Entry, number: int) -> Html:
    """Asked for every entry many times a second, while a job runs."""
    if id(entry) in _finished:
        return _finished[id(entry)]
    is_finished = entry.result is not None if isinstance(entry, Step) else isinstance(entry, Summary | Suggestions)
    html = _bubble(entry, number)
    if is_finished or (isinstance(entry, Said) and entry.role == "user"):
        _finished[id(entry)] = html
        weakref.finalize(entry, _finished.pop, id(entry), None)
    return html


def _bubble(entry: Entry, number: int) -> Html:
    if isinstance(entry, Step):
        return _step(entry)
    if isinstance(entry, Plan):
        return _plan(entry)
    if isinstance(entry, Suggestions):
        return tag("div.fb-suggestions", tag("p.note", "不用模型也能做，你要的是不是："), map(_suggestion, entry.forms))
    return _said(entry, number) if isinstance(entry, Said) else _summary(entry)


def _said(said: Said, number: int) -> Html:
    if said.role == "thinking":
        return tag("details.fb-thinking", tag("summary", "思考过程"), tag("p", said.text), data_key=number)
    return tag(f"div.fb-said.{said.role}", prose(said.text) if said.role == "model" else said.text)


def _step(step: Step) -> Html:
    state, status = _state(step)
    head = tag("div.head", tag("span.icon"), tag("b", excerpt(step.title)), tag("span.status", status))
    body = _result(step.result, step.token) if step.result else _question(step) if step.is_asking else None
    args = tag("div.args", _arguments(step.tool, step.args, is_whole=step.is_asking))
    return tag(f"div.fb-step.{state}", head, args, body, data_tool=excerpt(step.tool))


def _state(step: Step) -> tuple[str, str]:
    if step.result is None:
        return ("asking", "等你确认") if step.is_asking else ("running", f"{step.progress or '正在执行'}…")
    if step.result["ok"]:
        engine = "ArcGIS" if step.result["engine"] == "arcgis" else "内置"
        return "ok", f"{engine} · {max(step.result['seconds'], 0.1):.1f} 秒"
    is_cancelled = (step.result.get("error") or {}).get("code") == "cancelled"
    return ("cancelled", "未执行") if is_cancelled else ("failed", "未完成")


def _arguments(tool: str, args: object, *, is_whole: bool) -> list[Html]:
    # A person who is asked to approve a filter or an expression must see all of it.
    return [
        tag("span", tag("i", excerpt(label)), text if is_whole else excerpt(text, 160))
        for label, text in wording.arguments(tool, args)
    ]


def _result(result: dict[str, Any], token: str) -> Html:
    rows = wording.rows(result)
    return join(
        tag("p.message", result["message"]),
        _warnings(result),
        records(rows[:_SHOWN_ROWS]) if rows else None,
        len(rows) > _SHOWN_ROWS and tag("p.note", f"这里只列出 {len(rows):,} 行中的前 {_SHOWN_ROWS} 行。"),
        transfer.of_result(result, token),
    )


def _question(step: Step) -> Html:
    preview = step.preview or {}
    count, total = preview.get("count"), preview.get("total")
    amount = count is not None and total is not None and tag("b.amount", f"{count:,} / {total:,} 条")
    return join(
        tag("div.target", amount, tag("span", preview["target"])),
        tag("p.message", preview["message"]),
        _warnings(preview),
        records(preview["rows"]) if preview.get("rows") else None,
        tag(
            "div.answers",
            button("确认", "approve", "primary", token=step.token),
            button("取消", "refuse", token=step.token),
            tag("span.note", "之后可在「操作记录」里撤销" if preview["undoable"] else "确认后不能反悔"),
        ),
    )


def _warnings(holder: dict[str, Any]) -> list[Html]:
    return [tag("p.warning", warning["message"]) for warning in holder.get("warnings") or []]


def _plan(plan: Plan) -> Html:
    def line(task: dict[str, str]) -> Html:
        state = task["state"]
        cause = state not in ("done", "waiting", "running") and tag("p", task["message"])
        return tag(f"li.{state}", tag("span.state", STATE_LABELS[state]), task["text"], cause)

    done = sum(task["state"] == "done" for task in plan.tasks)
    return tag("div.fb-plan", tag("b", f"{len(plan.tasks)} 项中完成了 {done} 项"), tag("ol", map(line, plan.tasks)))


def _suggestion(form: dict[str, Any]) -> Html:
    tool = TOOLS[form["tool"]]
    missing = listing(tool.param(name).kind.label for name in form["missing"])
    call = {"tool": tool.name, "args": json.dumps(form["args"], ensure_ascii=False)}
    return tag(
        "div.fb-step.suggested",
        tag("div.head", tag("b", tool.title)),
        tag("div.args", _arguments(tool.name, form["args"], is_whole=True)),
        bool(missing) and tag("p.warning", f"还要填：{missing}。"),
        bool(form["unused"]) and tag("p.warning", f"没有用上你说的「{listing(form['unused'])}」。"),
        bool(form.get("question")) and tag("p.warning", form["question"]),
        tag(
            "div.answers",
            not (missing or form["unused"] or form.get("question")) and button("运行", "run", "primary", **call),
            button("打开表单", "fill", **call),
        ),
        data_tool=tool.name,
    )


def _summary(summary: Summary) -> Html:
    done = "、".join(step["title"] for step in summary.succeeded)
    return tag(
        "div.fb-summary",
        bool(done) and tag("p.ok", f"已完成：{done}"),
        [tag("p.failed", f"未完成：{step['title']}。{excerpt(step['message'], 80)}") for step in summary.failed],
    )
