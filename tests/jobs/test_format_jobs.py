"""Daily jobs on public drawings. The figures were worked out with other programs."""

import pyogrio
from pytest import approx

from fishbone import Session
from tests.support import codes, done, files, read


def test_loose_cad_lines_become_a_polygon_in_a_new_geodatabase(real):
    folder = real("survey")
    session, before = Session(folder), files(folder)
    assert done(session, "feature_count", layer="1m.dxf/hull").data["count"] == 10
    done(session, "create_gdb", path="成果.gdb")
    done(session, "convert_geometry", layer="1m.dxf/hull", to="polygons", output="成果.gdb/范围")
    measured = done(session, "summarize", layer="成果.gdb/范围", statistics="@area:sum")
    assert measured.rows[0]["SUM_area"] == approx(653.70, abs=0.005)
    assert "米" in next(warning.message for warning in measured.warnings if warning.code == "missing_crs")
    assert [name for name, _ in pyogrio.list_layers(folder / "成果.gdb")] == ["范围"]
    written = read(folder, "成果.gdb/范围")
    assert (list(written.area), written.crs) == ([approx(653.70, abs=0.005)], None)
    assert before.items() <= files(folder).items()


def test_what_is_in_these_drawings(real):
    session = Session(real("survey"))
    expected = {
        "1m.dxf": {"grid": ("line", 71), "hull": ("line", 10), "point": ("point", 31), "p_name": ("point", 31)},
        "图形.dxf": {"点层": ("point", 12), "注记": ("point", 12)},
    }
    for path, layers in expected.items():
        result = done(session, "describe", path=path)
        assert {row["name"]: (row["geometry"], row["count"]) for row in result.rows} == layers
        assert (codes(result), {row["crs"] for row in result.rows}) == ([], {None})
    assert done(session, "query_features", layer="图形.dxf/注记").rows[0]["Text"] == "GPS01"
