"""How soon the page is usable and a command answers: `python -m benchmarks.start`. Needs Chromium."""

import compileall
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.web.driver import PROJECT, Page, Server, chromium

RUNS = 5


def page_seconds(browser, home, settings):
    """From starting the process until the layers are drawn and listed, in a browser with an empty cache."""
    start = time.perf_counter()
    with Server(None, home, settings) as server:
        page = Page(browser, server.url)
        expect(page.tab.locator("#fb-items tr[data-item]").first).to_be_visible()
        assert page.drawn()["道路"]
        seconds = time.perf_counter() - start
        page.close()
    return seconds


def command_seconds(*words):
    start = time.perf_counter()
    subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def median_seconds(*words):
    return statistics.median(command_seconds(*words) for _ in range(RUNS))


if __name__ == "__main__":
    compileall.compile_dir(PROJECT / "fishbone", quiet=1)  # as an installer does
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser, socket.socket() as no_model:
        no_model.bind(("127.0.0.1", 0))
        settings = {"OLLAMA_BASE_URL": f"http://127.0.0.1:{no_model.getsockname()[1]}"}
        homes = [Path(scratch, str(run)) for run in range(RUNS)]
        first, later = (statistics.median(page_seconds(browser, home, settings) for home in homes) for _ in range(2))
        town = str(homes[0] / "示例城区")
        describe = median_seconds("-m", "fishbone", "run", "describe", "--path", "地块", "--workspace", town)
    gradio, geopandas = median_seconds("-c", "import gradio"), median_seconds("-c", "import geopandas, pyogrio")
    print(f"Page, first start  {first:.1f} s, {first / gradio:.1f}× importing Gradio")
    print(f"Page, later starts {later:.1f} s, {later / gradio:.1f}× importing Gradio")
    print(f"run describe       {describe:.2f} s, {describe / geopandas:.1f}× importing GeoPandas and pyogrio")
