"""Drawings made with ezdxf, whose areas and lengths are known by arithmetic."""

import copy
import math

import ezdxf
import pytest
from pytest import approx

from tests.support import codes, done, refused

SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]


@pytest.fixture
def drawing():
    return ezdxf.new("R2000")


def rows(session, folder, drawing, layer="0", fields="@area", **options):
    """Of a copy that is moved off the origin, where coordinates might be degrees."""
    drawing = copy.deepcopy(drawing)
    for entity in drawing.modelspace():
        entity.translate(1000, 0, 0)
    drawing.saveas(folder / "图.dxf", **options)
    result = done(session, "query_features", layer=f"图.dxf/{layer}", fields=fields)
    return [tuple(row[name] for name in fields.split(";")) for row in result.rows], set(codes(result)) - {"missing_crs"}


def test_closed_outlines_with_arcs_are_polygons(session, tmp_path, drawing):
    space = drawing.modelspace()
    space.add_lwpolyline([(0, 0, 0), (10, 0, 1), (10, 10, 0), (0, 10, 0)], "xyb", close=True)
    space.add_polyline2d([(20, 0, 0), (30, 0, 0), (30, 10, 0), (20, 10, -1)], "xyb", close=True)
    space.add_lwpolyline([(40, 0), (50, 0), (50, 10), (40, 0)])
    space.add_circle((100, 0), 10)
    space.add_ellipse((200, 0), (10, 0), 0.5)
    found, warnings = rows(session, tmp_path, drawing)
    half = 12.5 * math.pi
    assert [area for (area,) in found] == approx([100 + half, 100 - half, 50, 100 * math.pi, 50 * math.pi], rel=2e-5)
    assert not warnings


def test_a_mirrored_arc_lies_where_cad_shows_it(session, tmp_path, drawing):
    drawing.modelspace().add_arc((100, 0), 10, 270, 90, dxfattribs={"extrusion": (0, 0, -1)})
    assert rows(session, tmp_path, drawing, fields="@length")[0] == [(approx(10 * math.pi, rel=1e-5),)]
    assert done(session, "describe", path="图.dxf/0").data["extent"] == approx([890, -10, 900, 10])


@pytest.mark.parametrize("kind", ["asc", "bin"])
def test_a_block_is_expanded_and_a_symbol_is_a_point(session, tmp_path, drawing, kind):
    drawing.encoding = "gbk"
    drawing.appids.add("SOUTH")
    block, space = drawing.blocks.new("房"), drawing.modelspace()
    block.add_lwpolyline(SQUARE, close=True)
    block.add_line((0, 0), (3, 4), dxfattribs={"layer": "墙"})
    drawing.blocks.new("没用到").add_point((0, 0), {"layer": "没用到"})
    space.add_blockref("房", (100, 0), {"layer": "JMD", "xscale": 2, "yscale": 3, "rotation": 90})
    symbol = space.add_blockref("房", (5, 6, 31.2), {"layer": "GCD"})
    symbol.add_attrib("height", "31.2")
    symbol.set_xdata("SOUTH", [(1000, "202101")])
    drawing.layout().add_line((0, 0), (1, 1), {"layer": "图框"})
    assert rows(session, tmp_path, drawing, "JMD", "Block;@area", fmt=kind) == (
        [("房", approx(600))],
        {"blocks_expanded"},
    )
    assert rows(session, tmp_path, drawing, "gcd", "Code;height;Elevation", fmt=kind) == (
        [("202101", 31.2, 31.2)],
        set(),
    )
    assert {row["name"] for row in done(session, "list_files", path="图.dxf").rows} == {"JMD", "GCD", "墙"}


def test_one_kind_of_shape_is_taken_from_a_mixed_layer(session, tmp_path, drawing):
    space = drawing.modelspace()
    space.add_lwpolyline(SQUARE, close=True)
    space.add_line((0, 0), (3, 4))
    space.add_mtext(r"{\fSimSun;宗地}\P一")
    space.add_xline((0, 0), (1, 0))
    assert rows(session, tmp_path, drawing, fields="Entity")[1] == {"mixed_geometry", "entities_skipped"}
    assert rows(session, tmp_path, drawing, "0/面")[0] == [(100,)]
    assert rows(session, tmp_path, drawing, "0/线", "@length")[0] == [(40,), (5,)]
    assert rows(session, tmp_path, drawing, "0/点", "Text")[0] == [("宗地\n一",)]
    refused(session, tmp_path, "unsupported", "delete", path="图.dxf/0/面")


def test_area_that_would_count_twice_is_left_out_or_named(session, tmp_path, drawing):
    space = drawing.modelspace()
    space.add_lwpolyline(SQUARE, close=True)
    space.add_hatch().paths.add_polyline_path(SQUARE)
    ring = space.add_hatch().paths
    ring.add_polyline_path([(x + 20, y) for x, y in SQUARE])
    ring.add_polyline_path([(21, 1), (23, 1), (23, 3), (21, 3)])
    assert rows(session, tmp_path, drawing) == ([(100,), (96,)], {"fills_skipped"})
    space.add_lwpolyline([(1, 1), (2, 1), (2, 2)], close=True)
    drawing.units = 4
    assert rows(session, tmp_path, drawing)[1] == {"fills_skipped", "nested_outlines", "drawing_units"}


@pytest.mark.parametrize("line_end", ["\n", "\r", " \r\n"])
def test_an_entity_of_a_plug_in_is_named(session, tmp_path, line_end):
    tags = "0 SECTION 2 ENTITIES 0 TCH_WALL 100 AcDbEntity 8 墙 0 POINT 8 墙 10 1 20 2 0 ENDSEC 0 EOF"
    (tmp_path / "图.dxf").write_bytes(tags.replace(" ", line_end).encode("gbk"))
    result = done(session, "feature_count", layer="图.dxf")
    assert (result.data["count"], "TCH_WALL 1 个" in result.warnings[0].message) == (1, True)


def test_external_references_and_endless_blocks_are_refused(session, tmp_path, drawing):
    def refusal(code):
        drawing.saveas(tmp_path / "图.dxf")
        return refused(session, tmp_path, code, "feature_count", layer="图.dxf")

    drawing.blocks.new("0").add_point((0, 0))
    for level in range(1, 10):
        block = drawing.blocks.new(str(level))
        for _ in range(10):
            block.add_blockref(str(level - 1), (0, 0))
    drawing.modelspace().add_blockref("9", (0, 0))
    assert "100 万" in refusal("too_large")
    drawing.blocks["0"].add_blockref("9", (0, 0))
    assert "引用了自己" in refusal("bad_file")
    drawing.add_xref_def("../底图.dwg", "底图")
    assert "底图.dwg" in refusal("unsupported")
