"""A stand-in for arcpy. It proves the shape of a call, not what ArcGIS answers.

It records what it sees in `seen.json`, and misbehaves as `behaviour.json` says; both lie in its Python's folder.
"""

import json
import os
import sys
from pathlib import Path

behaviour = json.loads(Path(sys.prefix, "behaviour.json").read_text(encoding="ascii"))
_seen = {}


def record(**facts):
    _seen.update(facts)
    Path(sys.prefix, "seen.json").write_text(json.dumps(_seen), encoding="ascii")


class ExecuteError(Exception):
    pass


def ProductInfo():
    return behaviour.get("licence", "ArcInfo")


record(environment=dict(os.environ), path=sys.path, pid=os.getpid())
if behaviour.get("absent"):
    raise ModuleNotFoundError("No module named 'arcpy'")
if ProductInfo() == "NotInitialized":
    raise RuntimeError("The Product License has not been initialized.")

from arcpy import analysis  # noqa: E402, F401
