import numpy as np
import pandas as pd
import pytest

from fishbone import Session
from fishbone.maps.document import COLORS
from tests.maps.printing.reading import painted, pixels, svg, texts
from tests.support import done, files, parcels, point, refused, write


def test_bars_are_as_tall_as_the_figures_that_the_rows_give(session, tmp_path):
    result = done(session, "chart", layer=parcels(tmp_path), by="名称", unit="公顷")
    assert result.outputs[0]["path"] == "地块_统计图.png" and not result.warnings
    assert "平面面积，单位公顷" in result.message
    assert {row["名称"]: row["SUM_area"] for row in result.rows} == pytest.approx(
        {"甲": 0.01, "乙": 0.02, "丙": 0.03, "丁": 0.04}
    )
    heights = painted(pixels(tmp_path / "地块_统计图.png"), COLORS[0]).sum(axis=0)
    rises = np.flatnonzero(np.diff((heights > 0).astype(int)) == 1)
    assert heights[rises + 10] / heights.max() == pytest.approx([1, 0.75, 0.5, 0.25], abs=0.01)


def test_slices_are_as_large_as_their_shares(session, tmp_path):
    done(session, "chart", layer=parcels(tmp_path), by="名称", statistics="人口:sum", kind="饼图", output="图/饼.jpg")
    picture = pixels(tmp_path / "图" / "饼.jpg")
    slices = np.array([painted(picture, color, 8).sum() for color in COLORS[:4]])
    assert slices / slices.sum() == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=0.01)


def test_a_line_runs_along_dates_and_a_histogram_along_areas(session, tmp_path):
    days = pd.to_datetime(["2023-03-01", "2023-09-01", "2024-06-01"])
    write(tmp_path, "库.gpkg/井", [point(0, 0)] * 3, 日期=days, 水位=[1.5, 2.25, 0.004])
    done(session, "chart", layer="井", by="日期", statistics="水位:mean", kind="line", title="$1<b>$", output="a.svg")
    assert {"1.50", "2.25", "0.004", "水位平均值", "2024-01", "$1&lt;b&gt;$"} <= set(texts(svg(tmp_path / "a.svg")))
    result = done(session, "chart", layer=parcels(tmp_path), by="@area", kind="histogram", classes=2, output="b.svg")
    assert result.rows == [{"下限": 100, "上限": 250, "COUNT": 2}, {"下限": 250, "上限": 400, "COUNT": 2}]
    assert {"面积（平方米）", "250"} <= set(texts(svg(tmp_path / "b.svg")))


def test_many_long_names_are_folded_and_stay_apart(session, tmp_path):
    names = [f"{'很长的单位名称' * 8}{number:03}" for number in range(200)]
    write(tmp_path, "点.gpkg/点", [point(0, 0)] * 200, 单位=names, 值=range(200))
    result = done(session, "chart", layer="点.gpkg", by="单位", statistics="值:sum", classes=4, output="图.svg")
    shown = texts(svg(tmp_path / "图.svg"))
    assert [text[-3:] for text in shown if "…" in text] == ["199", "198", "197"]
    assert {"其余 197 类", f"{sum(range(197)):,}（未画出）"} <= set(shown)
    assert result.data["count"] == 200


def test_a_picture_is_replaced_only_with_approval_and_comes_back_on_undo(session, tmp_path):
    args = {"layer": parcels(tmp_path), "by": "地类", "output": "图.pdf"}
    (tmp_path / "图.pdf").write_bytes(b"signed")
    before = files(tmp_path)
    refused(Session(tmp_path), tmp_path, "needs_confirmation", "chart", **args)
    assert "替换了" in done(session, "chart", **args).message
    assert (tmp_path / "图.pdf").read_bytes().startswith(b"%PDF-")
    done(session, "undo")
    assert files(tmp_path) == before


def test_a_made_up_name_is_free(session, tmp_path):
    (tmp_path / "地块_统计图.png").write_bytes(b"signed")
    assert done(session, "chart", layer=parcels(tmp_path), by="地类").outputs[0]["path"] == "地块_统计图_2.png"


@pytest.mark.parametrize(
    ("code", "args"),
    [
        ("unsupported", {"output": "图.shp"}),
        ("bad_argument", {"output": "库.gdb/图"}),
        ("outside_workspace", {"output": "../图.png"}),
        ("not_found", {"by": "没有"}),
        ("bad_argument", {"where": "人口 > 99"}),
    ],
)
def test_refusals(session, tmp_path, code, args):
    refused(session, tmp_path, code, "chart", **{"layer": parcels(tmp_path), "by": "地类", **args})
