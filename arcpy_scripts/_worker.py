"""Runs one script: a JSON request on standard input, a marked line of JSON on standard output, both ASCII."""

from __future__ import annotations

import importlib
import io
import json
import os
import sys
import types
from pathlib import Path
from typing import Any

MARK = "FISHBONE-REPLY "


def main() -> None:
    # Read to the end first: on Windows, a pending read of this pipe can hang the loading of native libraries.
    request = json.loads(sys.stdin.buffer.read())
    with os.fdopen(os.dup(1), "wb") as replies:
        # Tools print progress, some from native code. It joins the log.
        os.dup2(2, 1)
        sys.stdout = sys.stderr = io.TextIOWrapper(sys.stderr.buffer, "utf-8", "backslashreplace", line_buffering=True)
        reply = answer(request["script"], request["arguments"])
        replies.write(f"\n{MARK}{json.dumps(reply)}\n".encode("ascii"))


def answer(script: str, arguments: dict[str, Any]) -> dict[str, str]:
    """`status` is done, no_arcpy, no_licence, needs_advanced or failed. The caller words it for the user."""
    try:
        importlib.import_module("arcpy")
    except ImportError as error:
        return {"status": "no_arcpy", "detail": str(error)}
    except RuntimeError as error:
        return {"status": "no_licence", "detail": str(error)}
    # Putting the parent folder on sys.path would offer FishBone's numpy and GDAL to ArcGIS as well.
    package = sys.modules["arcpy_scripts"] = types.ModuleType("arcpy_scripts")
    package.__path__ = [str(Path(__file__).parent)]
    from arcpy_scripts._licence import NeedsAdvanced

    try:
        getattr(importlib.import_module(f"arcpy_scripts.{script}"), script)(**arguments)
    except NeedsAdvanced as error:
        return {"status": "needs_advanced", "detail": str(error)}
    except Exception as error:
        return {"status": "failed", "detail": str(error) or type(error).__name__}
    return {"status": "done", "detail": ""}


if __name__ == "__main__":
    main()
