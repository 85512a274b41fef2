"""Running one tool over many inputs. Each is worked out and checked as a single call is; all are written together."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fishbone import progress
from fishbone.data.changes import Change, WriteLayer
from fishbone.data.changes.several import PartFailed, Several, Written, written_by
from fishbone.data.targets import layer_target
from fishbone.errors import FishBoneError, collect_warnings, listing, warn
from fishbone.faults import explain
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.toolkit import Outcome, Tool
from fishbone.toolkit.many import Divisible, InputTexts, Outputs, check_change
from fishbone.toolkit.scope import Scope
from fishbone.tools import batch_plan

HEADINGS = {"layer": "图层", "part": "分区", "status": "状态", "count": "记录数", "output": "输出", "message": "说明"}
MAX_OUTPUTS = 5000
MAX_MEMBERS = 500  # each class that is added to a geodatabase takes longer than the one before
DONE, EMPTY, FAILED = "完成", "为空", "失败"


@dataclass
class _Job:
    layer: str
    outcome: Outcome = field(default_factory=lambda: Outcome(""))
    warnings: list[dict[str, str]] = field(default_factory=list)
    error: FishBoneError | None = None

    @property
    def status(self) -> str:
        return FAILED if self.error else EMPTY if self.outcome.data.get("count") == 0 else DONE


class Batch:
    def __init__(
        self, word: str, selection: InputTexts, args: dict[str, Any], output: str | None, report: str | None
    ) -> None:
        self._scope = scope = selection.scope
        self._plan = batch_plan.make(word, selection, args, output)
        self._tool: Tool = self._plan.tool
        self._report = layer_target(scope.workspace, report, "清单", None) if report else None
        self._written = Written()
        self._jobs: list[_Job] = []

    def run(self) -> Outcome:
        if self._report:
            self._accept(self._listed([]), self._scope)
        calls, files = self._plan.calls, Counter[Path]()
        for number, (layer, args) in progress.tracked(list(enumerate(calls.items(), 1)), "正在批量计算"):
            job = _Job(layer)
            with collect_warnings(job.warnings), progress.of_part(f"第 {number}/{len(calls)} 项"):
                try:
                    job.outcome = self._work_out(args)
                except Exception as error:
                    job.error = explain(error)
            self._jobs.append(job)
            claims = job.outcome.change.claims() if job.outcome.change else []
            files.update(claim.item.file for claim in claims if claim.need == "create")
            if files.total() > MAX_OUTPUTS or max(files.values(), default=0) > MAX_MEMBERS:
                raise FishBoneError(
                    "too_large",
                    f"一批最多生成 {MAX_OUTPUTS} 个图层，写进同一个库的最多 {MAX_MEMBERS} 个。请分几批执行。",
                )
        return self._outcome()

    def _work_out(self, args: dict[str, Any]) -> Outcome:
        scope = Scope(self._scope.workspace)
        try:
            outcome = self._tool.body(**self._tool.resolve(self._tool.parse(args), scope))
            if better := self._plan.refitted(args, outcome):
                return self._work_out(better)
            if outcome.change:
                self._accept(outcome.change, scope)
            return outcome
        finally:  # the session then notices if any of it changes before the writing
            self._scope.seen = scope.seen | self._scope.seen
            self._scope.inputs += [ref for ref in scope.inputs if ref not in self._scope.inputs]

    def _accept(self, change: Change, scope: Scope) -> None:
        check_change(change, scope)
        self._written.add(change)

    def _without(self, failure: PartFailed) -> Outcome:
        job = next((job for job in self._jobs if job.outcome.change is failure.part), None)
        if job is None:  # the list itself
            raise failure
        job.outcome, job.error = Outcome(""), failure
        return self._outcome()

    def _outcome(self) -> Outcome:
        jobs = self._jobs
        errors = {job.layer: job.error for job in jobs if job.error}
        causes = "".join(f"「{layer}」：{error}" for layer, error in list(errors.items())[:3])
        if len(errors) == len(jobs):
            raise FishBoneError(next(iter(errors.values())).code, f"{len(jobs)} 项全部失败。{causes}")
        empty = [job.layer for job in jobs if job.status == EMPTY]
        message = f"批量「{self._tool.title}」{'只完成了一部分' if errors else '已完成'}："
        message += f"共 {len(jobs)} 项，成功 {len(jobs) - len(errors)} 项"
        message += f"（{listing(empty, 5)} 的结果为空）" if empty else ""
        message += f"，失败 {len(errors)} 项（{listing(errors, 5)}）。" if errors else "。"
        if errors:
            warn("partial", f"有 {len(errors)} 项没有完成，原因见清单。{causes}")
        self._pass_on_warnings()
        rows = [row for job in jobs for row in self._rows(job)]
        changes = [job.outcome.change for job in jobs if job.outcome.change]
        if written := [ref for change in changes for ref in written_by(change)]:
            message += f"{'结果存放在' if self._tool.effect == 'create' else '涉及'} {listing(written, 3)}。"
        if hollow := sum(row["status"] == EMPTY and row["part"] is not None for row in rows):
            message += f"另有 {hollow} 份没有要素，未生成图层，见清单。"
        if self._plan.skipped:
            message += f"{listing(self._plan.skipped)} 用作参数，没有处理。"
        if self._report:
            changes.append(self._listed(rows))
            changes[-1].check()
            message += f"清单存放在 {self._report.item.ref}。"
        data = {"count": len(jobs), "succeeded": len(jobs) - len(errors), "empty": len(empty), "failed": len(errors)}
        change = Several(changes, are_checked=True) if changes else None
        return Divisible(message, data | {"skipped": self._plan.skipped}, rows, change, without=self._without)

    def _pass_on_warnings(self) -> None:
        """Each once, with the items that it is about."""
        about: dict[tuple[str, str], list[str]] = {}
        for job in self._jobs:
            for warning in [] if job.error else job.warnings:
                about.setdefault((warning["code"], warning["message"]), []).append(job.layer)
        for (code, message), layers in about.items():
            warn(code, f"{listing(layers, 5)}：{message}")

    def _rows(self, job: _Job) -> list[dict[str, Any]]:
        outcome = job.outcome
        row = {
            "layer": job.layer,
            "part": None,
            "ok": job.error is None,
            "status": job.status,
            "count": outcome.data.get("count"),
            "output": listing(written_by(outcome.change)) if outcome.change else None,
            "message": job.error.message if job.error else outcome.message,
            "error": job.error and job.error.code,
            "data": outcome.data,
        }
        if not outcome.rows or not any(isinstance(param.kind, Outputs) for param in self._tool.params):
            return [row]
        return [
            row
            | {"part": part["value"], "count": part["count"], "output": part["path"], "data": {}}
            | ({"message": ""} if part["count"] else {"status": EMPTY, "message": "没有要素，未生成图层。"})
            for part in outcome.rows
        ]

    def _listed(self, rows: list[dict[str, Any]]) -> Change:
        assert self._report
        columns = {
            Field(label, "LONG" if key == "count" else "TEXT"): [row[key] for row in rows]
            for key, label in HEADINGS.items()
        }
        return WriteLayer(self._report, Features.build("清单", columns))
