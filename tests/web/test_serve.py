import base64
import hashlib
import socket
import subprocess
import sys
from importlib.resources import files

import pytest

from fishbone.errors import FishBoneError
from fishbone.web import frame, serve
from tests.web.driver import PROJECT


def test_a_taken_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(FishBoneError, match="已被占用"):
        serve(tmp_path, port=taken.getsockname()[1], open_browser=False, engine="open")


def test_a_missing_workspace_is_refused(tmp_path):
    with pytest.raises(FishBoneError, match="不存在"):
        serve(tmp_path / "missing", port=0, open_browser=False, engine="open")


def test_neither_the_package_nor_its_workers_import_gradio():
    code = "import sys, fishbone.web.reading, fishbone.web.frame; sys.exit('gradio' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=PROJECT, check=True)


def test_the_map_names_no_other_server():
    assert "://" not in frame.render()


def test_leaflet_is_the_published_release():
    script = (files("js_lib_leaflet") / "static" / "js_lib_leaflet" / "leaflet.js").read_bytes()
    assert base64.b64encode(hashlib.sha256(script).digest()) == b"20nQCchB9co0qIjJZRGuk2/Z9VM+kNiyxNV1lvTlZBo="


def test_a_pasted_path_means_its_folder(tmp_path):
    from fishbone.web.picker import folder_of

    (tmp_path / "城区.gdb").mkdir()
    (tmp_path / "a.shp").touch()
    for text in (f' "{tmp_path}" ', tmp_path / "a.shp", tmp_path / "城区.gdb", tmp_path / "城区.gdb" / "道路"):
        assert folder_of(str(text)) == tmp_path
    for text in ("", "\0", str(tmp_path / "missing")):
        with pytest.raises(FishBoneError, match="找不到文件夹"):
            folder_of(text)
