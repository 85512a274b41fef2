"""Every vector tool over the stock in awkward.py. What is right is worked out from the shapes that the stock means."""

import re
import shutil
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pytest
import shapely
from pytest import approx

from fishbone.tools.catalogue import FAMILIES, TOOLS
from tests.support import CRS, files, read
from tests.tools.awkward import END, KNIFE, START, STOCKS, WINDOW, ZONES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

VECTOR_FAMILIES = ("空间分析", "图形处理", "拆分与批量", "坐标系与质检")
MAY_BE_REFUSED = ("no rows", "no CRS")
CASES = {}


def case(tool, kind, /, **args):
    """A check of this call, which is about the stock's layer of this kind."""
    return lambda check: CASES.update({check.__name__: (tool, kind, args, check)})


@dataclass
class Run:
    stock: object
    folder: object
    kind: str
    result: object

    @property
    def rows(self):
        """The shape that each input row means, by its field 号."""
        return dict(enumerate(self.stock.meant[self.kind], 1))

    @property
    def shapes(self):
        return {number: shape for number, shape in self.rows.items() if shape}

    @property
    def whole(self):
        return shapely.union_all(list(self.shapes.values()))

    @cached_property
    def made(self):
        frames = [self.stock.read(self.folder, output["path"]) for output in self.result.outputs]
        return pd.concat(frames) if frames else pd.DataFrame({"号": [], "geometry": []})

    def gives(self, expected, *, rows=None):
        """For each 号, the output's valid shapes cover `expected(shape)` once."""
        made = self.made[self.made["号"].notna()]
        assert rows is None or len(made) == rows
        assert set(made["号"]) <= set(self.rows)
        for number, shape in self.rows.items():
            assert_same(made["geometry"][made["号"] == number], shape and expected(shape))


def size(shape):
    return shape.area or shape.length or shapely.get_num_coordinates(shape) if shape else 0


def assert_same(pieces, expected):
    pieces = [piece for piece in pieces if piece]
    assert sum(map(size, pieces)) == approx(size(expected), rel=2e-3) and all(shapely.is_valid(pieces))
    if expected:
        found = shapely.union_all(pieces)
        assert shapely.get_dimensions(found) == shapely.get_dimensions(expected)
        assert found.buffer(0.1).covers(expected) and expected.buffer(0.1).covers(found)


@case("buffer", "线", layer="线", distance="5米")
def buffer(run):
    run.gives(lambda shape: shape.buffer(5, 64))


@case("clip", "面", layer="面", overlay="窗")
def clip(run):
    run.gives(lambda shape: shape & WINDOW)


@case("erase", "面", layer="面", overlay="窗")
def erase(run):
    run.gives(lambda shape: shape - WINDOW)


@case("intersect", "面", layers=["窗", "面"])
def intersect(run):
    run.gives(lambda shape: shape & WINDOW)


@case("union", "面", layers=["面", "窗"])
def union(run):
    run.gives(lambda shape: shape)
    assert_same(run.made.geometry, run.whole | WINDOW)


@case("identity", "线", layer="线", overlay="窗")
def identity(run):
    run.gives(lambda shape: shape)
    assert_same(run.made.geometry[run.made["名"].notna()], run.whole & WINDOW)


@case("symmetric_difference", "面", layer="面", overlay="窗")
def symmetric_difference(run):
    assert_same(run.made.geometry, run.whole ^ WINDOW)


@case("spatial_join", "面", layer="面", overlay="区")
def spatial_join(run):
    assert list(run.made["Join_Count"]) == [shapely.intersects(ZONES, shape).sum() for shape in run.rows.values()]


@case("summarize_within", "面", layer="区", overlay="面")
def summarize_within(run):
    assert list(run.made["SUM_area"]) == approx([size(run.whole & zone) for zone in ZONES], rel=2e-3)


@case("near", "面", layer="面", overlay="起")
def near(run):
    expected = [shape.distance(START) if shape else -1 for shape in run.rows.values()]
    assert list(run.made["NEAR_DIST"]) == approx(expected, abs=0.05)


@case("dissolve", "面", layer="面", by="类")
def dissolve(run):
    assert_same(run.made.geometry, run.whole)
    assert len(run.made) == bool(run.rows)


@case("merge", "面", layers=["面", "窗"])
def merge(run):
    assert list(run.made["号"].fillna(0)) == [*run.rows, 0]
    for shape, expected in zip(run.made.make_valid(), [*run.rows.values(), WINDOW], strict=True):
        assert_same([shape], expected)


@case("convert_geometry", "面", layer="面", to="centroid")
def centroids(run):
    run.gives(lambda shape: shape.centroid)


@case("cut_polygons", "面", layer="面", overlay="刀")
def cut_polygons(run):
    run.gives(lambda shape: shape)
    assert not any(piece and piece.buffer(-0.1).intersects(KNIFE) for piece in run.made.geometry)


@case("bounding_geometry", "面", layer="面", shape="hull")
def hulls(run):
    run.gives(lambda shape: shape.convex_hull)


@case("generalize", "面", layer="面", method="simplify", distance="2厘米")
def simplify(run):
    run.gives(lambda shape: shape, rows=len(run.rows))


@case("fishnet", "面", layer="面", size="70米")
def fishnet(run):
    left, bottom, right, top = run.whole.bounds
    assert list(run.made.area) == approx(
        [70**2] * int(np.ceil((right - left) / 70) * np.ceil((top - bottom) / 70)), 1e-3
    )
    assert run.made.union_all().buffer(0.1).covers(run.whole)


@case("thiessen", "点", layer="点")
def thiessen(run):
    made = run.made[run.made.area > 0]
    assert set(made["号"]) == set(run.shapes) and made.area.sum() == approx(made.union_all().area, rel=1e-4)
    for number, cell in zip(made["号"], made.geometry, strict=True):
        for corner in shapely.points(shapely.get_coordinates(cell)):
            assert corner.distance(run.shapes[number]) == approx(corner.distance(run.whole), abs=0.05)


@case("shortest_path", "线", roads="线", start="起", end="止")
def shortest_path(run):
    first = 50 * np.pi if run.stock is STOCKS["curves"] else 100
    assert run.result.data["metres"] == approx(first + 140, rel=1e-3)
    assert run.made.length.sum() == approx(first + 140, rel=1e-3) and run.made.distance(END).min() < 0.1


@case("service_area", "线", layer="起", roads="线", distance="60米")
def service_area(run):
    ways = 2 if run.stock is STOCKS["holes"] else 1  # there the road is a ring
    assert run.result.data["road_metres"] == approx(60 * ways, rel=1e-3)
    assert run.made.distance(START).min() == 0 and run.made.distance(END).min() > 0


@case("split", "线", layer="线", overlay="区", field="名")
def split(run):
    run.gives(lambda shape: shape)
    for row, zone in zip(run.result.rows, ZONES[::-1], strict=True):
        assert_same(run.stock.read(run.folder, row["path"]).geometry if row["path"] else [], run.whole & zone)


@case("split_by_attribute", "点", layer="点", field="类")
def split_by_attribute(run):
    run.gives(lambda shape: shape, rows=len(run.rows))


@case("batch", "点", tool="clip", layers=["点"], args={"overlay": "窗"})
def batch(run):
    run.gives(lambda shape: shape & WINDOW)


@case("project", "线", layer="线", crs=4546)
def project(run):
    assert read(run.folder, run.result.outputs[0]["path"]).crs.to_epsg() == 4546 and len(run.made) == len(run.rows)
    for number, shape in run.shapes.items():
        assert_same(run.made.geometry[run.made["号"] == number], shape)


@case("define_crs", "点", layer="点", crs="未知")
def define_crs(run):
    frame = read(run.folder, f"{run.stock.container}/{run.kind}")
    assert frame.crs is None or frame.crs.name.startswith("Undefined")  # as a GeoPackage spells it
    assert_same(frame.set_crs(run.stock.crs or CRS, allow_override=True).to_crs(CRS).geometry, run.whole)


@case("diagnose_crs", "面", layer="面")
def diagnose_crs(run):
    assert run.result.data["epsg"] == run.stock.crs


@case("check_geometry", "面", layer="面", checks="empty;invalid;multipart;overlaps")
def check_geometry(run):
    expected = {"empty": 2 * (run.stock is STOCKS["null and empty"]), "overlaps": 0}
    expected |= {name: int(run.stock is STOCKS[name]) for name in ("invalid", "multipart")}
    assert run.result.data["counts"] == expected


@case("repair_geometry", "面", layer="面")
def repair_geometry(run):
    run.gives(lambda shape: shape, rows=len(run.rows))


def test_no_vector_tool_is_missed():
    assert {tool for tool, *_ in CASES.values()} == {tool.name for name in VECTOR_FAMILIES for tool in FAMILIES[name]}


@pytest.fixture(scope="module", params=STOCKS)
def stocked(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    STOCKS[request.param].build(folder)
    return request.param, folder


@pytest.mark.parametrize("name", CASES)
def test_a_right_result_or_a_clear_refusal(session, tmp_path, stocked, name):
    (trouble, template), (tool, kind, args, check) = stocked, CASES[name]
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)
    stock = STOCKS[trouble]
    has_output = any(param.name == "output" for param in TOOLS[tool].params)
    result = session.run(tool, **({"output": stock.output} if has_output else {}) | args)
    if result.ok:
        check(Run(stock, tmp_path, kind, result))
        return
    assert trouble in MAY_BE_REFUSED and result.error.code != "engine", result.message
    assert re.search("请[\u4e00-\u9fff]", result.message) and files(tmp_path) == files(template)
