"""Installs the wheel, or with `git` the last commit, into a fresh environment and uses it away from the checkout."""

import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
# Read by the installed package at run time, so a wheel without them would import and then fail.
ASSETS = ("fishbone/agent/prompt.md", "fishbone/maps/static/offline.js", "arcpy_scripts/buffer.py")


def check(requirement: str, folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
    programs = folder / "env" / "bin"
    subprocess.run(
        [programs / "pip", "install", "-q", "--no-compile", "--only-binary", ":all:", requirement], check=True
    )
    (packages,) = folder.glob("env/lib/*/site-packages")
    assert all((packages / asset).is_file() for asset in ASSETS)

    fishbone, env = programs / "fishbone", os.environ | {"FISHBONE_HOME": str(folder / "home")}
    serve = [fishbone, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(serve, cwd=folder, env=env, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = next(found[0] for line in server.stdout or () if (found := re.search(r"http://[\d.:]+", line)))
            assert "小鱼骨" in fetch(url)
            scripts = re.findall(r'(?:src|href)="(/fb/[^"]+)"', fetch(f"{url}/fb/map"))
            assert scripts and all(fetch(url + script) for script in scripts)
        finally:
            server.terminate()

    def run(*words: str) -> dict:
        command = [fishbone, "run", *words, "--layer", "道路", "--json"]
        return json.loads(subprocess.check_output(command, cwd=folder / "home" / "示例城区", env=env))

    roads = run("feature_count")["data"]["count"]
    (made,) = run("buffer", "--distance", "500米")["outputs"]
    assert (made["path"], made["count"]) == ("城区.gdb/道路_缓冲", roads)
    print(f"{requirement} serves the page and runs a buffer")


def build_wheel(folder: Path) -> str:
    subprocess.run([sys.executable, "-m", "build", "-o", folder, PROJECT], check=True, stdout=subprocess.DEVNULL)
    (wheel,) = folder.glob("*.whl")
    return str(wheel)


def fetch(url: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return response.read().decode()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(f"git+{PROJECT.as_uri()}" if sys.argv[1:] == ["git"] else build_wheel(Path(scratch)), Path(scratch))
