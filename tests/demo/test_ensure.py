import subprocess
import sys
from pathlib import Path

import geopandas
import pyogrio
import pytest

from fishbone import demo
from fishbone.data import write
from fishbone.data.workspace import Workspace
from fishbone.maps import store


def test_the_town_is_written_and_shown(tmp_path):
    folder = tmp_path / "新建" / "示例"
    gdb = demo.ensure(folder)
    assert gdb == folder / "城区.gdb"
    assert set(pyogrio.list_layers(gdb)[:, 0]) == {"道路", "地块", "小区", "学校", "分区", "边界", "洪涝范围", "河流"}
    assert {file.name for file in folder.iterdir()} == {"城区.gdb", ".fishbone"}
    schools = geopandas.read_file(gdb, layer="学校")
    assert schools.crs.to_epsg() == 4547
    assert any(name in demo.EXAMPLES[-1] for name in schools["名称"])
    workspace = Workspace(folder)
    shown = [store.source_of(workspace, layer).name for layer in store.load(workspace).layers]
    assert shown[-3:] == ["河流", "道路", "学校"]


def test_what_is_there_is_left_alone(tmp_path):
    (tmp_path / "城区.gdb").mkdir()
    assert list(tmp_path.rglob("*")) == [demo.ensure(tmp_path)] == list(tmp_path.rglob("*"))


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    write_member = write.write_member

    def fill_the_disk(gdb, name, features):
        write_member(gdb, name, features)
        raise OSError("disk full")

    monkeypatch.setattr(write, "write_member", fill_the_disk)
    with pytest.raises(OSError, match="disk full"):
        demo.ensure(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_slower_of_two_starts_gives_way(tmp_path, monkeypatch):
    write_member, theirs = write.write_member, tmp_path / "城区.gdb" / "theirs"

    def be_overtaken(gdb, name, features):
        write_member(gdb, name, features)
        theirs.mkdir(parents=True, exist_ok=True)

    monkeypatch.setattr(write, "write_member", be_overtaken)
    assert list(demo.ensure(tmp_path).iterdir()) == [theirs]
    assert list(tmp_path.iterdir()) == [theirs.parent]


def test_importing_it_loads_no_heavy_library():
    check = "import sys, fishbone.demo; sys.exit(bool({'numpy', 'shapely', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check], cwd=Path(demo.__file__).parents[2]).returncode == 0
