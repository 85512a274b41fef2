import json
import os
import sysconfig
import venv
from pathlib import Path

import pytest


class OtherPython:
    """A second Python that has the stand-in for arcpy, and prints in GBK as it starts."""

    def __init__(self, folder):
        self.folder = folder
        venv.create(folder, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
        self.python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")
        folders = [str(Path(__file__).with_name("stand_in")), sysconfig.get_path("platlib")]
        hook = f"import os, sys; sys.path += {folders!a}; os.write(1, {'正在启动'.encode('gbk')!r})\n"
        Path(paths["purelib"], "stand_in.pth").write_text(hook, encoding="ascii")
        self.behave()

    def behave(self, **behaviour):
        (self.folder / "behaviour.json").write_text(json.dumps(behaviour), encoding="ascii")

    @property
    def seen(self):
        file = self.folder / "seen.json"
        return json.loads(file.read_text(encoding="ascii")) if file.exists() else {}


@pytest.fixture
def pro(tmp_path_factory, monkeypatch):
    other = OtherPython(tmp_path_factory.mktemp("pro") / "地理 软件")
    monkeypatch.setenv("ARCGIS_PYTHON", str(other.python))
    return other
