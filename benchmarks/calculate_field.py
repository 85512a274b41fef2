"""Calculating a field, with its restore point, on N and 10 N polygons: `python -m benchmarks.calculate_field [N]`."""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyogrio
import shapely

from fishbone import Session
from tests.support import EDITABLE, PLACES, X, Y, done, read, write

RUNS = 3
JOBS = {
    "number from a field": ({"field": "单价", "expression": "!人口! * 1.5"}, lambda f: f["人口"] * 1.5),
    "flag from the area": (
        {"field": "标记", "expression": "1 if !shape.area! > 200 else 0"},
        lambda f: (f.area > 200).astype(int),
    ),
    "text from two fields": (
        {"field": "全称", "expression": "!名称! + '-' + str(!人口!)"},
        lambda f: f["名称"] + "-" + f["人口"].astype(str),
    ),
}


def build(folder, ref, rows):
    """Polygons of 29 vertices and 77 to 450 m²."""
    n = np.arange(rows)
    shapes = shapely.buffer(shapely.points(X + n % 500 * 30, Y + n // 500 * 30), 5 + n % 8, quad_segs=7)
    write(folder, ref, shapes, 名称=[f"地块{i}" for i in n], 地类=["0101"] * rows, 人口=n % 1000, 单价=n / 7)


def seconds(template, ref, args, expected):
    """Median of fresh copies. The values are checked against GeoPandas."""
    times, folder = [], template.with_name("run")
    for _ in range(RUNS):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(template, folder)
        session, start = Session(folder, approve=True), time.perf_counter()
        done(session, "calculate_field", layer=ref, **args)
        times.append(time.perf_counter() - start)
    frame = read(folder, ref)
    assert (frame[args["field"]] == expected(frame)).all() and session.history()[0]["undoable"]
    return statistics.median(times)


def rewrite_seconds(template, ref):
    """For scale: GeoPandas reads the layer and writes it anew, with no restore point."""
    start = time.perf_counter()
    target = template.with_name("rewritten") / Path(ref).parts[0]
    target.parent.mkdir(exist_ok=True)
    driver = "OpenFileGDB" if target.suffix == ".gdb" else None
    pyogrio.write_dataframe(read(template, ref, use_arrow=True), target, driver=driver, use_arrow=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    few = int(sys.argv[1]) if sys.argv[1:] else 20_000
    print(f"| Format | Job | {few:,} rows (s) | {few * 10:,} rows (s) | Growth | Against a GeoPandas rewrite |")
    for kind in EDITABLE:
        ref = PLACES[kind].format("地块")
        with tempfile.TemporaryDirectory() as scratch:
            templates = [Path(scratch) / name for name in ("small", "large")]
            for template, rows in zip(templates, (few, few * 10), strict=True):
                build(template, ref, rows)
            rewrite = rewrite_seconds(templates[1], ref)
            for job, (args, expected) in JOBS.items():
                small, large = (seconds(template, ref, args, expected) for template in templates)
                print(f"| {kind} | {job} | {small:.2f} | {large:.2f} | {large / small:.1f}× | {large / rewrite:.2f}× |")
