"""Walking about a real campus. The figures were worked out with other programs."""

import pyogrio
import shapely
from pytest import approx

from fishbone import Session
from tests.support import codes, done, files, read, refused


def test_the_way_between_two_gates_and_five_minutes_from_one(real):
    folder = real("campus")
    session, before = Session(folder), files(folder)
    roads = pyogrio.read_dataframe(folder / "TestNet.gdb.zip", layer="AllRoad_wy").union_all()
    spots = pyogrio.read_dataframe(folder / "TestNet.gdb.zip", layer="定位点").set_index("name").geometry
    south, north = spots["信息学部南门"], spots["信息学部北一门"]

    route = done(session, "shortest_path", roads="AllRoad_wy", start="信息学部南门", end="北一门")
    assert (route.data["metres"], route.data["straight_metres"]) == approx((1109.6, 937.3), abs=0.05)
    assert codes(route) == []
    assert all(text in route.message for text in ("信息学部北一门", "1,109.57 米", "平面", "0.1 米", "结果.gdb"))
    line = read(folder, route.outputs[0]["path"]).geometry[0]
    assert line.length == approx(1109.6, abs=0.05)
    assert roads.buffer(0.1).contains(line) and shapely.dwithin(line.boundary, [south, north], 0.001).all()

    args = {"layer": "定位点", "start": "信息学部南门", "roads": "AllRoad_wy", "minutes": 5}
    walk = done(session, "service_area", **args, output="范围", roads_output="能到的路")
    assert "每分钟 80 米，即 400 米" in walk.message
    area, reached = (read(folder, output["path"]).union_all() for output in walk.outputs)
    circle = south.buffer(400, 64)
    assert roads.buffer(0.5).contains(reached) and circle.contains(reached)
    assert reached.length == approx(walk.data["road_metres"], rel=1e-4)
    assert reached.length < 0.8 * roads.intersection(circle).length
    assert circle.contains(area) and area.area < 0.5 * circle.area
    # The route to the north gate leaves the reach after 400 m, since no way to its points is shorter.
    line = shapely.line_merge(line)
    assert reached.distance(line.interpolate(399)) < 0.01 < reached.distance(line.interpolate(401))
    assert before.items() <= files(folder).items()

    assert "教一楼南门" in refused(session, folder, "ambiguous", "service_area", **args | {"start": "南门"})
