"""Kill the process at random moments of every kind of write: `python -m benchmarks.crash [KILLS] [SEED]`.

After each kill the data must be wholly as before or wholly as after. A third of the recoveries are killed too.
"""

import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from fishbone import Session
from tests.data.journal.writes import WRITES, Trial, build


def processes():
    """Where it can, a new process starts with FishBone already loaded."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    own = ["fishbone.session", "fishbone.tools.catalogue", "fishbone.geo.where.evaluate", "tests.data.journal.writes"]
    context.set_forkserver_preload([*own, "pytest", "geopandas", "openpyxl", "rasterio", "matplotlib.figure"])
    return context


def _write(folder, tool, args, pipe):
    def announce_swap(event, details):
        if event == "os.rename" and "plan-" in str(details[1]):
            pipe.send("swap")

    sys.addaudithook(announce_swap)
    for event in Session(folder, approve=True).call(tool, args):
        if event.get("message") == "正在写入":
            pipe.send("write")
    pipe.send("end")


def _recover(folder, pipe):
    pipe.send("recover")
    Session(folder).history()


def _start(target, *args):
    near, far = processes().Pipe()
    process = processes().Process(target=target, args=(*args, far))
    process.start()
    far.close()
    return process, near


def _wait_for(pipe, mark):
    while pipe.recv() != mark:
        pass
    return time.perf_counter()


def _kill(process, pipe, mark, seconds):
    """Whether the process was still running, that long after the mark."""
    _wait_for(pipe, mark)
    time.sleep(seconds)
    process.kill()
    process.join()
    return process.exitcode != 0


def _durations(trial):
    """Seconds from the start of staging, and of swapping, to the end of an undisturbed call."""
    trial.reset()
    process, pipe = _start(_write, trial.folder, trial.tool, trial.args)
    write, swap, end = (_wait_for(pipe, mark) for mark in ("write", "swap", "end"))
    process.join()
    return {"write": end - write, "swap": end - swap}


def run(folder, kills, seed, rows):
    """How many kills ended each way. Any loss or half state raises."""
    chance, outcomes = random.Random(seed), Counter()
    build(folder / "template", rows)
    names = chance.sample(list(WRITES), len(WRITES))
    for name, count in Counter(names[n % len(names)] for n in range(kills)).items():
        trial = Trial(folder / "template", folder / "trial", name)
        durations = _durations(trial)
        while count:
            trial.reset()
            # Swapping is the short and dangerous part, so half of the kills are aimed at it.
            mark = chance.choice(list(durations))
            writer = _start(_write, trial.folder, trial.tool, trial.args)
            if not _kill(*writer, mark, chance.uniform(0, durations[mark])):
                durations[mark] *= 0.8
                continue
            count -= 1
            outcomes["cut off between the plan and the journal entry"] += (
                any(trial.folder.glob(".fishbone/work/plan-*"))
                and not (trial.folder / ".fishbone/work/step.json").exists()
            )
            if chance.random() < 1 / 3:
                outcomes["recoveries killed"] += _kill(
                    *_start(_recover, trial.folder), "recover", chance.uniform(0, 0.01)
                )
            outcomes[trial.outcome()] += 1
    return outcomes


if __name__ == "__main__":
    kills, seed = (*map(int, sys.argv[1:]), *(200, 1)[len(sys.argv) - 1 :])
    with tempfile.TemporaryDirectory() as scratch:
        counts = run(Path(scratch), kills, seed, rows=5000)
    print(f"{kills} kills over {min(kills, len(WRITES))} kinds of write; no loss and no half state")
    for outcome, number in sorted(counts.items()):
        print(f"{number:5} {outcome}")
