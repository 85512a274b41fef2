"""Daily jobs with many outputs, on public data. The figures were worked out with other programs."""

import openpyxl
from pyproj import Geod
from pytest import approx

from fishbone import Session
from tests.support import codes, done, files, read, refused


def test_cut_every_layer_of_a_folder_by_district(real):
    folder = real("nanjing")
    (folder / "坏.shp").write_bytes((folder / "小学.shp").read_bytes())
    session, before = Session(folder), files(folder)
    job = {"tool": "split", "layers": ".", "args": {"overlay": "行政区划", "field": "NAME"}, "output": "分区"}

    result = done(session, "batch", **job, report="清单.xlsx")

    districts = sorted(read(folder, "行政区划.shp", encoding="GBK")["NAME"])
    assert len(districts) == 13 and sorted(path.name for path in (folder / "分区").iterdir()) == districts
    assert sum(len(read(folder, f"分区/{name}/小学.shp")) for name in districts) == 436
    roads = {path.parent.name: read(path.parent, path.name) for path in folder.glob("分区/*/国道_polyline.shp")}
    metres = sum(Geod(ellps="WGS84").geometry_length(line) for part in roads.values() for line in part.geometry)
    assert metres == approx(252_520, rel=1e-4)

    _, *listed = openpyxl.load_workbook(folder / "清单.xlsx").active.values
    assert [row[:3] for row in listed] == [(row["layer"], row["part"], row["status"]) for row in result.rows]
    assert sorted(row[1] for row in listed if row[2] == "为空") == sorted(set(districts) - set(roads)) != []
    [failed] = [row for row in listed if row[2] == "失败"]
    assert failed[0] == "坏.shp" and ".shx" in failed[-1]
    assert "只完成了一部分" in result.message and "partial" in codes(result)

    assert before.items() <= files(folder).items()
    assert "将被替换" in refused(session, folder, "needs_confirmation", "batch", **job)
