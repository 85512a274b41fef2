"""How the conversation's entries look."""

from typing import Any

from fishbone.errors import FishBoneError, excerpt
from fishbone.toolkit import Choice
from fishbone.tools.catalogue import TOOLS
from fishbone.web import transfer, wording
from fishbone.web.markup import Html, button, join, prose, records, tag
from fishbone.web.transcript import Entry, Said, Step, Summary

_SHOWN_ROWS = 50


def bubble(entry: Entry, number: int) -> Html:
    if isinstance(entry, Step):
        return _step(entry)
    return _said(entry, number) if isinstance(entry, Said) else _summary(entry)


def _said(said: Said, number: int) -> Html:
    if said.role == "thinking":
        return tag("details.fb-thinking", tag("summary", "思考过程"), tag("p", said.text), data_key=number)
    return tag(f"div.fb-said.{said.role}", prose(said.text) if said.role == "model" else said.text)


def _step(step: Step) -> Html:
    state, status = _state(step)
    head = tag("div.head", tag("span.icon"), tag("b", excerpt(step.title)), tag("span.status", status))
    body = _result(step.result, step.token) if step.result else _question(step) if step.is_asking else None
    return tag(f"div.fb-step.{state}", head, tag("div.args", _arguments(step)), body, data_tool=excerpt(step.tool))


def _state(step: Step) -> tuple[str, str]:
    if step.result is None:
        return ("asking", "等你确认") if step.is_asking else ("running", f"{step.progress or '正在执行'}…")
    if step.result["ok"]:
        engine = "ArcGIS · " if step.result["engine"] == "arcgis" else ""
        return "ok", f"{engine}{max(step.result['seconds'], 0.1):.1f} 秒"
    is_cancelled = (step.result.get("error") or {}).get("code") == "cancelled"
    return ("cancelled", "未执行") if is_cancelled else ("failed", "未完成")


def _arguments(step: Step) -> list[Html]:
    shown = []
    for word, value in step.args.items() if isinstance(step.args, dict) else ():
        label = word
        try:
            kind = TOOLS[step.tool].param(word).kind
            label = kind.label
            value = kind.labels.get(str(value), value) if isinstance(kind, Choice) else value
        except (KeyError, FishBoneError):
            pass  # the step's own result explains an unknown tool or parameter
        if isinstance(value, bool):
            value = "是" if value else "否"
        text = "、".join(map(str, value)) if isinstance(value, list) else value
        if text not in (None, ""):
            # A person who is asked to approve a filter or an expression must see all of it.
            shown.append(tag("span", tag("i", excerpt(label)), text if step.is_asking else excerpt(text, 160)))
    return shown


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


def _summary(summary: Summary) -> Html:
    done = "、".join(step["title"] for step in summary.succeeded)
    return tag(
        "div.fb-summary",
        bool(done) and tag("p.ok", f"已完成：{done}"),
        [tag("p.failed", f"未完成：{step['title']}。{excerpt(step['message'], 80)}") for step in summary.failed],
    )
