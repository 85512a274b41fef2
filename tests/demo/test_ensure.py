import subprocess
import sys
from pathlib import Path

import geopandas
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

from fishbone import demo
from fishbone.data import write
from fishbone.data.workspace import Workspace
from fishbone.maps import store


def test_the_town_is_written_and_shown(tmp_path):
    folder = tmp_path / "新建" / "示例"
    gdb = demo.ensure(folder)
    assert gdb == folder / "城区.gdb"
    assert set(pyogrio.list_layers(gdb)[:, 0]) == {"道路", "地块", "小区", "学校", "分区", "边界", "洪涝范围", "河流"}
    assert {file.name for file in folder.iterdir()} == {"城区.gdb", "DEM.tif", ".fishbone"}
    schools = geopandas.read_file(gdb, layer="学校")
    assert schools.crs.to_epsg() == 4547
    assert any(name in demo.EXAMPLES[-1] for name in schools["名称"])
    workspace = Workspace(folder)
    shown = [store.source_of(workspace, layer).name for layer in store.load(workspace).layers]
    assert shown[-3:] == ["河流", "道路", "学校"]


def test_the_dem_covers_the_town_and_the_river_lies_low(tmp_path):
    gdb = demo.ensure(tmp_path)
    with rasterio.open(tmp_path / "DEM.tif") as dem:
        assert (dem.crs.to_epsg(), dem.res) == (4547, (30, 30))
        assert shapely.box(*dem.bounds).contains(geopandas.read_file(gdb, layer="边界").geometry[0])
        (water,) = dem.sample(geopandas.read_file(gdb, layer="河流").representative_point()[0].coords)
        assert water < np.percentile(dem.read(), 15)


def test_a_first_start_does_not_load_rasterio(tmp_path):
    start = "from fishbone import Session, demo; demo.ensure(folder); Session(folder).overview()"
    check = f"import sys, pathlib; folder = pathlib.Path(sys.argv[1]); {start}; sys.exit('rasterio' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check, tmp_path], cwd=Path(demo.__file__).parents[2]).returncode == 0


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
