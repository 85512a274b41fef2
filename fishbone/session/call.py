"""The one path of a call, whoever makes it: check, resolve, compute, preview, approve, write, verify, record."""

import hashlib
import time
from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fishbone import arcgis, settings
from fishbone.data import journal, locks
from fishbone.data.changes import Change
from fishbone.data.changes.several import PartFailed, written_by
from fishbone.errors import FishBoneError, warn
from fishbone.faults import explain
from fishbone.maps import following
from fishbone.result import Event, Result, failure, jsonable
from fishbone.session.freshness import check_committed, check_unchanged, reading
from fishbone.toolkit import Outcome, Output, Tool
from fishbone.toolkit.many import Divisible, check_change
from fishbone.toolkit.scope import Scope
from fishbone.tools import find_tool

if TYPE_CHECKING:
    from fishbone.session import Session

WRITING = "正在写入"
_ATTEMPTS, _SAME_REFUSALS = 20, 5
_ASKED_AGAIN = {
    "code": "data_changed",
    "message": "等你确认的时候，数据被别人或别的程序改动过，所以还没有执行。这是按现在的数据重新算的，请再看一遍。",
}


class _Unapproved(FishBoneError):
    preview: dict[str, Any]


class Call:
    def __init__(self, session: "Session", word: str, args: Mapping[str, Any], call_id: str, approved: str) -> None:
        self.session, self.workspace = session, session._workspace
        self.name, self.args, self.id = word, args, call_id
        self.warnings: list[dict[str, str]] = []
        self.started = time.perf_counter()
        self.approved = approved
        self.engine = arcgis.Choice(session._engine)

    def steps(self) -> Iterator[Event]:
        try:
            tool = find_tool(self.name)
        except FishBoneError as error:
            yield {"type": "tool_start", "tool": self.name, "title": self.name, "args": jsonable(self.args)}
            yield {"type": "tool_end", "result": failure(self.name, error.code, error.message).to_dict()}
            return
        self.name = tool.name
        yield {"type": "tool_start", "tool": tool.name, "title": tool.title, "args": jsonable(self.args)}
        try:
            result = yield from self._run(tool)
        except Exception as error:
            problem = explain(error)
            result = failure(tool.name, problem.code, problem.message, not isinstance(error, journal.Unsettled))
            result.engine = self.engine.used
            if isinstance(error, _Unapproved):
                result.data = {"preview": error.preview}
            result = replace(result, warnings=self.warnings)
        result.seconds = self._seconds()
        yield {"type": "tool_end", "result": result.to_dict()}

    def _run(self, tool: Tool) -> Generator[Event, None, Result]:
        parsed = tool.parse(self.args)
        if _will_write(tool, parsed):  # to spare the computing; every change is checked again
            self.workspace.check_may_write()
        self.session._start(is_eager=True)
        noted = len(self.warnings)
        causes = Counter[str]()
        for _ in range(_ATTEMPTS):
            try:
                return (yield from self._attempt(tool, parsed))
            except journal.DataChanged as changed:
                # Where others write all the time, a true refusal would be put down to them for ever.
                if isinstance(cause := changed.__cause__, FishBoneError) and cause.code != "bad_file":
                    causes[cause.message] += 1
                    if causes[cause.message] == _SAME_REFUSALS:
                        raise cause from None
                # Another process wrote first. The call is planned anew, and a person asked again if that matters.
                del self.warnings[noted:]
                self.session._start()
            except FishBoneError as error:
                notes = None if isinstance(error, journal.Unsettled) else self.engine.fall_back(error)
                if notes is None:
                    raise
                self.warnings[noted:] = notes
        raise FishBoneError("locked", "数据刚刚被别的程序或别人改动过，这一步依据的内容已经过时。请重新执行。")

    def _attempt(self, tool: Tool, parsed: dict[str, Any]) -> Generator[Event, None, Result]:
        scope, noted = Scope(self.workspace), len(self.warnings)
        with reading(scope):
            values = tool.resolve(parsed, scope)
            if tool.effect == "create":
                yield {"type": "progress", "tool": tool.name, "message": "正在计算"}
            self.engine.make(tool.name)
            outcome = tool.body(**values)
            check_committed(scope)
            check_unchanged(scope)
            if outcome.change is None:
                return self._result(tool, outcome)
            self.workspace.check_may_write()
            outcome.change = arcgis.take_over(tool.name, outcome.change)
            check_change(outcome.change, scope)
        planned = len(self.warnings)
        yield from self._get_approval(tool, outcome.change, scope)
        with reading(scope):
            outcome.change = self.session._made_ready(outcome.change)
        standing = self.warnings[:noted] + self.warnings[planned:]
        yield {"type": "progress", "tool": tool.name, "message": WRITING, "stage": "writing"}
        while outcome.change:
            try:
                result = self._write(tool, outcome, outcome.change, scope)
                if isinstance(outcome, Divisible):
                    outcome.tidy()
                return result
            except PartFailed as failed:  # all was taken back; what remains is part of what was approved
                if not isinstance(outcome, Divisible):
                    raise
                self.warnings[:] = standing
                outcome = outcome.without(failed)
        return self._result(tool, outcome)

    def _write(self, tool: Tool, outcome: Outcome, change: Change, scope: Scope) -> Result:
        with reading(scope):
            claims = change.claims()
        with journal.transaction(self.workspace, [claim.item.file for claim in claims]) as transaction:
            check_unchanged(scope)
            for claim in claims:
                locks.check(claim.item, claim.need)
            change.apply(transaction)
            arcgis.release()
            transaction.swap()
            result = self._result(tool, outcome)
            result.outputs, result.step = change.verify(), transaction.number
            result.warnings = list(self.warnings)
            touched = written_by(change)
            args = jsonable({tool.param(word).name: value for word, value in tool.given(self.args).items()})
            transaction.commit(
                tool.title,
                args,
                result,
                call_id=self.id,
                inputs=scope.inputs,
                touched=touched,
                restrictions=scope.restrictions,
                names=scope.names,
            )
        following.after(self.workspace, change)
        return replace(result, warnings=self.warnings)

    def _get_approval(self, tool: Tool, change: Change, scope: Scope) -> Iterator[Event]:
        approve = self.session._approve
        level = self.session._approval or settings.get("FISHBONE_APPROVAL").lower()
        with reading(scope):
            too_large = journal.over_budget(change.restore_bytes())
        if too_large and not callable(approve):
            raise FishBoneError("too_large", f"{too_large}请调高 FISHBONE_RESTORE_MB，或在页面或终端里看过预览后确认。")
        is_waived = level == "never" or (level != "always" and not change.is_risky)
        is_waived &= not (scope.must_be_approved or change.touches_others_work)
        if not too_large and (approve is True or is_waived):
            return
        with reading(scope):
            preview = {"tool": tool.name, "title": tool.title, **jsonable(vars(change.preview()))}
        preview |= {"undoable": not too_large and tool.name != "undo", "warnings": list(self.warnings)}
        preview["message"] += f"{too_large}执行后无法撤销。" if too_large else ""
        if not callable(approve):
            unapproved = _Unapproved("needs_confirmation", f"{preview['message']}这一步需要确认（命令行请加 --yes）。")
            unapproved.preview = preview
            raise unapproved
        # A yes holds for this preview of these very files and rows.
        basis = hashlib.sha256(ascii((preview, scope.seen, scope.restrictions)).encode()).hexdigest()
        if basis != self.approved:
            preview["warnings"][:0] = [_ASKED_AGAIN] * bool(self.approved)
            asked_at = time.perf_counter()
            yield {
                "type": "confirm",
                "tool": tool.name,
                "args": jsonable(self.args),
                "preview": preview,
                "basis": basis,
            }
            if approve(preview) is not True:
                raise FishBoneError("cancelled", "已取消，没有执行。")
            self.approved = basis
            self.started += time.perf_counter() - asked_at
        if too_large:
            warn("no_restore_point", "这一步没有还原点，无法撤销。")

    def _result(self, tool: Tool, outcome: Outcome) -> Result:
        return Result(
            True,
            tool.name,
            self.engine.used,
            seconds=self._seconds(),
            message=outcome.message,
            data=jsonable(outcome.data),
            rows=jsonable(outcome.rows),
            warnings=list(self.warnings),
        )

    def _seconds(self) -> float:
        return round(time.perf_counter() - self.started, 3)


def _will_write(tool: Tool, parsed: Mapping[str, Any]) -> bool:
    outputs = [(param.name, param.kind.suffix) for param in tool.params if isinstance(param.kind, Output)]
    return tool.alters or any(suffix or parsed.get(name) for name, suffix in outputs)
