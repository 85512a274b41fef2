"""Rasters, and arguments for them, as people bring them."""

import numpy as np
import pytest
from pyproj import CRS as System

from tests.rasters import cells_of, plane, write_raster
from tests.support import CRS, box, codes, done, point, refused, write


@pytest.mark.parametrize("breaks", ["101 103", "0-101，101～103度，>103", "101以下、101到103、103以上"])
def test_breaks(session, tmp_path, breaks):
    result = done(session, "reclassify", raster=write_raster(tmp_path, "a.tif", plane(1)), breaks=breaks)
    assert [row["cells"] for row in result.rows] == [10, 10, 5]


def test_ranges_with_a_gap_are_refused(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1))
    assert "首尾相接" in refused(session, tmp_path, "bad_argument", "reclassify", raster="a", breaks="0-2,3-6")


def test_arcpys_words(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1))
    assert done(session, "raster_calculator", rasters="a", expression='Raster("a.tif") * 2').data["mean"] == 204
    zones = write(tmp_path, "区.shp", [box(0, 0, 50, 50)])
    (row,) = done(session, "zonal_statistics", layer=zones, raster="a", statistics="ALL").rows
    assert (row["RANGE"], row["SUM"]) == (4, 25 * 102)


def test_a_zip_in_and_out(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(10))
    assert done(session, "slope", raster="a", output="坡度.zip").outputs[0]["path"] == "坡度.zip/坡度.tif"
    assert done(session, "raster_statistics", raster="坡度.zip").data["mean"] == 45


def test_a_missing_system_comes_from_a_prj_file_or_from_the_user(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1), crs=None)
    refused(session, tmp_path, "missing_crs", "project_raster", raster="a.tif", crs=4490)
    labelled = done(session, "project_raster", raster="a.tif", source_crs=CRS, output="b")
    assert np.array_equal(cells_of(tmp_path, labelled), plane(1))
    (tmp_path / "a.prj").write_text(System(CRS).to_wkt("WKT1_ESRI"))
    difference = done(session, "raster_calculator", rasters="a.tif,b.tif", expression="a - b")
    assert (difference.data["count"], difference.data["max"], codes(difference)) == (25, 0, [])


def test_an_observer_on_the_very_corner(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(0))
    tower = write(tmp_path, "塔.shp", [point(50, 0)])
    assert done(session, "viewshed", raster="a", layer=tower).data["visible_area"] == 2500
