"""One script, run in a fresh process of ArcGIS's Python."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from arcpy_scripts import _worker
from fishbone.arcgis.install import require_python
from fishbone.errors import FishBoneError, excerpt

TIME_LIMIT_SECONDS = 1800  # importing arcpy alone can take minutes under a virus scanner

# All that Windows and ArcGIS's licensing need. Keys, and FishBone's own Python, GDAL and PROJ, stay behind.
_PASSED_ON = re.compile(
    r"SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|PATHEXT|TEMP|TMP|OS|COMPUTERNAME|USER(NAME|DOMAIN|PROFILE)|HOME(DRIVE|PATH)?"
    r"|(LOCAL)?APPDATA|PROGRAMDATA|ALLUSERSPROFILE|PUBLIC|(COMMON)?PROGRAM(FILES|FILES\(X86\)|W6432)"
    r"|NUMBER_OF_PROCESSORS|PROCESSOR_ARCHITECTURE|ARCGIS_LICENSE_FILE|ESRI_SOFTWARE_CLASS(_PRO)?",
    re.IGNORECASE,
)
_PROBLEMS = {
    "no_arcpy": "这个 Python 里没有可用的 arcpy。请把 ARCGIS_PYTHON 设为 ArcGIS Pro 自带的 python.exe",
    "no_licence": "ArcGIS Pro 没有可用的许可。请打开 ArcGIS Pro 登录后重试",
    "needs_advanced": "所选的选项需要 ArcGIS Pro 的高级版许可。请去掉这个选项",
    "failed": "ArcGIS 执行失败。请按它的提示检查数据和参数",
}


def run_script(script: str, arguments: Mapping[str, object]) -> None:
    request = json.dumps({"script": script, "arguments": arguments}).encode("ascii")
    status, output, log = _run(require_python(), request)
    # A start-up hook of that Python may print before the worker has taken over the pipe.
    reply = re.search(rf"^{_worker.MARK}(.*)\n", output, re.MULTILINE)
    if reply is None:
        last_words = log.strip().rpartition("\n")[2]
        raise _error(f"ArcGIS 的 Python 意外退出（退出码 {status}）。请确认 ArcGIS Pro 能正常打开后重试", last_words)
    answer = json.loads(reply[1])
    if answer["status"] != "done":
        raise _error(_PROBLEMS[answer["status"]], answer["detail"])


def _run(python: Path, request: bytes) -> tuple[int, str, str]:
    # The log is a file because a helper process that ArcGIS leaves running would keep a pipe open.
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                [python, "-I", "-B", _worker.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=python.parent,
                env=_environment(python),
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise _error(f"无法启动「{python}」。请把 ARCGIS_PYTHON 设为 ArcGIS Pro 自带的 python.exe") from error
        with process:
            try:
                output, _ = process.communicate(request, TIME_LIMIT_SECONDS)
            except subprocess.TimeoutExpired:
                raise _error(f"ArcGIS 超过 {TIME_LIMIT_SECONDS} 秒还没有算完，已停止。请先筛选出一部分数据") from None
            finally:
                if process.poll() is None:
                    _kill_tree(process.pid)
        log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
        return process.returncode, output.decode("ascii", "replace"), log.read().decode("utf-8", "replace")


def _environment(python: Path) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
    folders = [python.parent, python.parent / "Library" / "bin", python.parent / "Scripts"]
    if windows := os.environ.get("SYSTEMROOT"):
        folders += [Path(windows, "System32"), Path(windows)]
    return environment | {"PATH": os.pathsep.join(map(str, folders))}


def _kill_tree(pid: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.Error):
                process.kill()


def _error(advice: str, detail: str = "") -> FishBoneError:
    """ArcGIS's own words are shortened, but every error code in them is kept: users search for those."""
    words = excerpt(" ".join(detail.split()), 300)
    cut_off = [code for code in dict.fromkeys(re.findall(r"ERROR \d{6}", detail)) if code not in words]
    quoted = f"（ArcGIS：{' '.join([words, *cut_off])}）" if words else ""
    return FishBoneError("engine", f"{advice}，或改用内置引擎。{quoted}")
