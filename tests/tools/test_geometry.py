"""Awkward layers for the options that test_awkward.py does not reach, and the arguments that are refused."""

from types import SimpleNamespace

import numpy as np
import pytest
import shapely

from fishbone.data.targets import Target
from fishbone.data.workspace import Workspace
from fishbone.errors import FishBoneError
from fishbone.geo.shapes import DIMENSIONS, is_blank, make_usable
from fishbone.tools.catalogue import TOOLS
from tests.geo.layers import in_crs, layer
from tests.support import box, codes, done, line, point, read, refused, write

PLAIN = {
    "point": ["POINT (0 0)", "POINT (90 0)", "POINT (0 90)"],
    "line": ["LINESTRING (0 0, 90 0, 90 90, 80 90)", "MULTILINESTRING ((80 90, 0 90, 0 0), (200 0, 290 0, 290 80))"],
    "polygon": [
        shapely.box(0, 0, 90, 90) - shapely.box(9, 9, 20, 20) | shapely.box(200, 0, 209, 9),
        shapely.box(90, 0, 99, 9),
    ],
}
INVALID = {"point": [], "line": ["LINESTRING (5 5, 5 5)"], "polygon": ["POLYGON ((0 99, 9 108, 9 99, 0 108, 0 99))"]}
CALLS = [
    *(("convert_geometry", {"to": to}) for to in TOOLS["convert_geometry"].param("to").kind.options),
    *(("bounding_geometry", {"shape": shape}) for shape in ("envelope", "rectangle", "circle")),
    *(("generalize", {"method": each, "distance": 2, "area": 100}) for each in ("smooth", "aggregate", "eliminate")),
    ("service_area", {"minutes": [2], "method": "straight"}),
]


def placed(shapes, kind, variant):
    features = layer(shapes, kind=kind, 名称=["甲"] * len(shapes))
    if variant == "no crs":
        return features.build(
            "图层", dict(zip(features.fields, [features.table["名称"]], strict=True)), features.shapes, kind
        )
    return in_crs(features, 4490) if variant.endswith("degrees") else features


def awkward(kind, variant):
    shapes = list(shapely.from_wkt([str(shape) for shape in PLAIN[kind]]))
    blanks = [None, shapely.from_wkt(f"{shapes[0].geom_type} EMPTY")]
    return {
        "no rows": [],
        "all blank in degrees": blanks,
        "blanks in degrees": [*blanks, *shapes],
        "heights": list(shapely.force_3d(shapes, 7)),
        "invalid": [*shapes, *INVALID[kind]],
    }.get(variant, shapes)


def run(name, args, kind, variant, folder):
    """The layer that the tool's body makes, with no file written."""
    tool, given = TOOLS[name], make_usable(placed(awkward(kind, variant), kind, variant))
    if kind not in tool.params[0].kind.geometry:
        return None
    source = SimpleNamespace(read=lambda where: given) if name == "service_area" else given
    try:
        return tool.body(source, output=Target(Workspace(folder).item_for(["果.shp"]), None), **args).change.features
    except FishBoneError:
        return None


def size(features):
    shapes = in_crs(features, 4527).shapes if features.crs else features.shapes
    return (~is_blank(shapes)).sum(), np.nansum(shapely.area(shapes)), np.nansum(shapely.length(shapes))


@pytest.mark.parametrize(("name", "args"), CALLS, ids=str)
def test_awkward_layers_give_what_the_plain_one_gives(name, args, tmp_path):
    plain = {kind: made for kind in PLAIN if (made := run(name, args, kind, "plain", tmp_path)) is not None}
    assert any(map(len, plain.values()))
    for kind, expected in plain.items():
        for variant in ("no rows", "all blank in degrees"):
            made = run(name, args, kind, variant, tmp_path)
            assert made is None or is_blank(made.shapes).all(), (kind, variant)
        for variant in ("blanks in degrees", "heights", "no crs", "invalid"):
            made = run(name, args, kind, variant, tmp_path)
            shapes = made.shapes[~is_blank(made.shapes)]
            assert shapely.is_valid(shapes).all() and set(shapely.get_dimensions(shapes)) <= {DIMENSIONS[made.geometry]}
            if variant != "invalid" or kind != "polygon":
                assert size(made) == pytest.approx(size(expected), rel=1e-3), (kind, variant)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("convert_geometry", {"layer": "面", "to": "polygons"}),
        ("convert_geometry", {"layer": "线", "to": "track"}),
        ("convert_geometry", {"layer": "线", "to": "polygons", "distance": -1}),
        ("cut_polygons", {"layer": "线", "overlay": "面"}),
        ("generalize", {"layer": "面", "method": "simplify"}),
        ("generalize", {"layer": "面", "method": "eliminate", "distance": 5}),
        ("generalize", {"layer": "线", "method": "aggregate", "distance": 5}),
        ("thiessen", {"layer": "面"}),
    ],
)
def test_what_makes_no_sense_is_refused(session, tmp_path, name, args):
    write(tmp_path, "面.shp", [box(0, 0, 9, 9)])
    write(tmp_path, "线.shp", [line((0, 0), (9, 9))])
    refused(session, tmp_path, "bad_argument", name, **args)


def test_a_track_sorted_downwards_keeps_its_heights(session, tmp_path):
    write(tmp_path, "点.shp", shapely.force_3d([point(0, 0), point(3, 4), point(3, 0)], 7), 序号=[1, 3, 2])
    assert codes(done(session, "convert_geometry", layer="点", to="轨迹", sort="序号 DESC", output="线")) == []
    track = read(tmp_path, "结果.gdb/线")
    assert (track.length[0], track["START_序号"][0], track.has_z[0]) == (pytest.approx(7), 3, True)
