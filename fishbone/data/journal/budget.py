"""Keeping a workspace's restore points within their share of the disk."""

import shutil
from contextlib import suppress

from fishbone import settings, storage
from fishbone.data.journal import steps
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError, listing, warn

FORMAT = 1
_SIZES = "journal/sizes.json"
# For each step that has a restore point: its bytes, and whether the step is an undo.
_Points = dict[int, tuple[int, bool]]


def over_budget(size: int) -> str:
    """Why a restore point of this size cannot be kept; empty if it can."""
    if size <= _budget():
        return ""
    return f"这一步的还原点需要 {size / 2**20:.1f} MB，超过了 {_budget() / 2**20:g} MB 的磁盘预算。"


def prune(workspace: Workspace) -> None:
    """Drop the oldest restore points until the rest fit the budget. What an undo displaced goes before any of them."""
    numbers = steps.numbers(workspace)
    points, budget, total, lost = _points(workspace, numbers), _budget(), 0, []
    if sum(size for size, _ in points.values()) > budget:
        for number in sorted(points, key=lambda number: (points[number][1], -number)):
            (size, is_undo), before = points.pop(number), steps.folder_of(workspace, number) / "before"
            if not before.exists():
                continue
            total += 0 if size > budget else size  # too large by itself, it takes no others with it
            if max(size, total) <= budget:
                points[number] = size, is_undo
                continue
            shutil.rmtree(before, ignore_errors=True)
            lost += [] if is_undo or number == numbers[-1] else [steps.load(workspace, number).label]
    if lost:
        warn("restore_points_dropped", f"还原点超出了磁盘预算，{listing(lost)}已不能再撤销。")
    storage.save(workspace.store / _SIZES, {"through": max(numbers, default=0), "points": points}, version=FORMAT)


def _points(workspace: Workspace, numbers: list[int]) -> _Points:
    """From the last tally and the steps made since. A tally that is lost or damaged is made again."""
    points: _Points = {}
    through = 0
    with suppress(FishBoneError, AttributeError, KeyError, TypeError, ValueError):
        tally = storage.load(workspace.store / _SIZES, version=FORMAT) or {}
        if tally["through"] in numbers[:-1]:
            points = {int(number): (int(size), bool(undo)) for number, (size, undo) in tally["points"].items()}
            through = tally["through"]
    for step in (steps.load(workspace, number) for number in numbers if number > through):
        for number in step.undoes:
            points.pop(number, None)
        if step.restore_bytes:
            points[step.number] = step.restore_bytes, bool(step.undoes)
    return points


def _budget() -> float:
    try:
        return float(settings.get("FISHBONE_RESTORE_MB")) * 2**20
    except ValueError as error:
        raise FishBoneError("bad_argument", "设置 FISHBONE_RESTORE_MB 应是一个数（单位 MB）。请改正后重试。") from error
