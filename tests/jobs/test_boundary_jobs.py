"""Boundary and CASS jobs on public data. The figures were worked out with other programs."""

import math
from itertools import groupby, pairwise

import openpyxl
import shapely
from pytest import approx

from fishbone import Session
from tests.support import done, read


def test_boundary_text_to_polygons_with_its_areas_checked(real):
    folder = real("boundary")
    result = done(Session(folder), "import_boundary_txt", path="SampleData.txt", output="地块")
    parcels = read(folder, "结果.gdb/地块")
    assert len(parcels) == 5 and parcels.is_valid.all() and parcels.crs.to_epsg() == 4525 and not result.warnings
    assert parcels.area.sum() == approx(16693.30, abs=0.005) and "16,693.30 平方米" in result.message
    assert [len(part.interiors) for part in parcels.geometry[2].geoms] == [1]
    assert parcels.area[3] == approx(989.26, abs=0.005) and len(parcels.geometry[3].geoms) == 5
    assert [row["面积差"] for row in result.rows] == [0, -0.07, -0.01, 0.01, -0.01]
    assert "最大相差 0.07 平方米" in result.message


def test_parcels_to_boundary_text_and_a_table_of_points(real):
    folder = real("boundary")
    session, source = Session(folder), read(folder, "SampleData.shp")
    message = done(session, "export_boundary_txt", layer="SampleData.shp", output="报批.txt").message
    assert "GBK" in message and "公顷" in message
    header, *blocks = (folder / "报批.txt").read_bytes().decode("gbk").split("@\r\n")
    assert "\r\n带号=37\r\n" in header
    filed = [[line.split(",") for line in block.split() if line[0] == "J"] for block in blocks]
    for rows in filed:
        assert all(x.startswith("2369") and y.startswith("37465") and x[-4] == y[-4] == "." for *_, x, y in rows)
        rings = [list(ring) for _, ring in groupby(rows, lambda row: row[1])]
        assert all(ring[0] == ring[-1] for ring in rings) and rows[0][0] == "J1"
        outline = shapely.LinearRing([(float(y), float(x)) for *_, x, y in rings[0]])
        corner = outline.bounds[0], outline.bounds[3]
        assert not outline.is_ccw and min(outline.coords, key=lambda xy: math.dist(xy, corner)) == outline.coords[0]

    done(session, "boundary_points", layer="SampleData.shp", output="界址点成果表.xlsx")
    table = [row for row in openpyxl.load_workbook(folder / "界址点成果表.xlsx").active.values if row[1]][1:]
    assert [row[2:5] for row in table] == [(name, float(x), float(y)) for rows in filed for name, _, x, y in rows]
    for row, following in pairwise(table):
        edge = approx(math.dist(row[3:5], following[3:5]), abs=0.00501) if row[:2] == following[:2] else None
        assert row[5] == edge

    assert not done(session, "import_boundary_txt", path="报批.txt", output="读回").warnings
    back = read(folder, "结果.gdb/读回")
    assert (back.hausdorff_distance(source) < 0.001).all() and list(back.area) == approx(list(source.area), abs=0.1)


def test_cass_points_keep_their_numbers_heights_and_repeats(real):
    folder = real("survey")
    session = Session(folder)
    done(session, "table_to_points", layer="校园地形图.dat", output="高程点")
    repeats = done(session, "find_duplicates", layer="高程点")
    points = read(folder, "结果.gdb/高程点")
    assert (repeats.data["count"], repeats.step, points.crs) == (27, None, None)
    assert list(points["点号"]) == [str(number) for number in range(1, 381)]
    assert (points["高程"].min(), points["高程"].max()) == (124.66, 148.74)
    assert (points.geometry.x[0], points.geometry.y[0]) == approx((472023.502, 3831702.467), abs=1e-4)
