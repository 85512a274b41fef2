import math

import numpy as np
import pytest
import rasterio
import shapely
from pytest import approx

from tests.rasters import cells_of, plane, write_raster
from tests.support import X, Y, box, codes, done, line, point, read, refused, write

NAN = np.nan


def test_each_zone_gets_all_its_own_cells_and_odd_ones_are_named(session, tmp_path):
    write_raster(tmp_path, "a.tif", [[1, 2, 2, NAN], [9, 4, 5, 6]])
    zones = [box(0, 0, 30, 20), box(20, 0, 40, 20), box(1, 1, 3, 3), box(90, 0, 99, 9)]
    write(tmp_path, "z.shp", zones, 名称=list("甲乙丙丁"))
    wanted = "count,高程:sum,平均,std,min,max,median,众数,unique,area"
    result = done(session, "zonal_statistics", layer="z", raster="a", statistics=wanted)
    table = read(tmp_path, result.outputs[0]["path"]).loc[:, "COUNT":"AREA"]
    expected = [
        [6, 23, 23 / 6, np.std([1, 2, 2, 9, 4, 5]), 1, 9, 3, 2, 5, 600],
        [3, 13, 13 / 3, np.std([2, 5, 6]), 2, 6, 5, 2, 3, 300],
        [0, NAN, 9, NAN, 9, 9, 9, 9, 0, 0],
        [0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0, 0],
    ]
    np.testing.assert_allclose(table.to_numpy(float), expected)
    assert codes(result) == ["smaller_than_cell", "outside_raster", "partly_covered"]


def test_zones_in_another_system_get_the_area_of_each_class(session, tmp_path):
    write_raster(tmp_path, "a.tif", [[1.5, 7, 7], [1.5, 7, 30]])
    done(session, "reclassify", raster="a", breaks=[2, 6, 15], output="级别")
    done(
        session,
        "export",
        layer=write(tmp_path, "z.shp", [box(0, 0, 20, 20), box(10, 0, 30, 10)]),
        output="度.shp",
        crs=4490,
    )
    result = done(session, "zonal_statistics", layer="度", raster="级别")
    areas = [[row[f"VALUE_{code}"] for code in (1, 2, 3, 4)] for row in result.rows]
    assert areas == [[200, 0, 200, 0], [0, 0, 100, 100]] and codes(result) == ["crs_differs"]
    assert read(tmp_path, result.outputs[0]["path"]).crs.to_epsg() == 4490
    assert codes(done(session, "zonal_statistics", layer="z", raster="级别", statistics="mean")) == [
        "classes_as_numbers"
    ]


def test_points_sample_and_lines_count_each_cell_once(session, tmp_path):
    write_raster(tmp_path, "a.tif", [[1, 2], [3, 4]])
    write(tmp_path, "p.shp", [point(9, 11), point(20, 0), point(-1, 5), None])
    assert [row["RASTERVALU"] for row in done(session, "zonal_statistics", layer="p", raster="a").rows] == [
        1,
        4,
        None,
        None,
    ]
    write(tmp_path, "l.shp", [line((1, 1), (19, 2), (2, 3), (2, 18))])
    assert done(session, "zonal_statistics", layer="l", raster="a", statistics="sum").rows[0]["SUM"] == 3 + 4 + 1


def test_idw_weighs_by_the_inverse_square_and_skips_nulls(session, tmp_path):
    write(tmp_path, "p.shp", [point(5, 5), point(35, 5), point(35, 5), point(15, 5)], 值=[0, 8, 12, None])
    result = done(session, "interpolate", layer="p", field="值", cell_size=10)
    assert cells_of(tmp_path, result) == approx(np.array([[0, 2, 8, 10]]))
    assert codes(result) == ["null_values", "duplicate_points"]
    for method in ("tin", "kriging"):
        refused(session, tmp_path, "bad_argument", "interpolate", layer="p", field="值", method=method)


@pytest.mark.parametrize(("method", "error"), [("tin", 1e-4), ("kriging", 0.5)])
def test_a_plane_is_recovered_from_points_on_it(session, tmp_path, method, error):
    places = np.r_[np.random.default_rng(1).uniform(-50, 150, (150, 2)), [[45, 55]]]
    write(tmp_path, "p.shp", [point(*xy) for xy in places], 值=places @ [0.1, 0.2])
    write(tmp_path, "z.shp", [box(0, 0, 100, 100)])
    cells = cells_of(
        tmp_path, done(session, "interpolate", layer="p", field="值", method=method, cell_size=10, overlay="z")
    )
    assert cells == approx(plane(1, 2, (10, 10), base=1.5), abs=error) and cells[4, 4] == approx(15.5)


@pytest.mark.parametrize("crs", [4547, 4490, 3857])
def test_density_adds_up_to_the_weight_in_any_system(session, tmp_path, crs):
    write(tmp_path, "p.shp", [point(5, 5), point(905, 305)], 人=[30, 10])
    done(session, "export", layer="p", output="q.shp", crs=crs)
    result = done(session, "density", layer="q", field="人", distance="200米", cell_size=10)
    assert cells_of(tmp_path, result).sum() * 100 / 1e6 == approx(40, rel=1e-3)
    assert result.data["max"] == approx(30 * 3 / (math.pi * 0.2**2), rel=3e-3)


def test_the_density_of_lines_adds_up_to_their_kilometres(session, tmp_path):
    result = done(session, "density", layer=write(tmp_path, "l.shp", [line((0, 0), (300, 400))]), distance=100)
    assert cells_of(tmp_path, result).sum() * np.prod(result.data["cell_size"]) / 1e6 == approx(0.5, rel=1e-3)
    refused(session, tmp_path, "bad_argument", "density", layer="l")
    refused(session, tmp_path, "bad_argument", "density", layer="l", distance=100, cell_size=80)


def test_text_goes_to_coloured_classes_and_comes_back(session, tmp_path):
    shapes = [box(0, 0, 30, 30) - box(10, 10, 20, 20), box(30, 0, 50, 30), box(11, 11, 12, 12), box(50, 0, 60, 30)]
    write(tmp_path, "z.shp", shapes, 地类=["0101", "0301", "0301", None])
    raster = done(session, "rasterize", layer="z", field="地类", cell_size=10)
    np.testing.assert_equal(cells_of(tmp_path, raster)[1], [1, NAN, 1, 2, 2, NAN])
    assert codes(raster) == ["null_values", "smaller_than_cell"]
    with rasterio.open(tmp_path / "z_栅格.tif") as file:
        assert file.colormap(1)[1] != file.colormap(1)[2]
    back = read(tmp_path, done(session, "vectorize", raster="z_栅格").outputs[0]["path"]).sort_values("gridcode")
    assert back["类别"].tolist() == ["0101", "0301"] and shapely.equals(back.geometry.array, shapes[:2]).all()
    refused(session, tmp_path, "too_large", "rasterize", layer="z", cell_size="0.1毫米")


def test_rasterizing_onto_a_raster_s_grid_says_where_features_overlap(session, tmp_path):
    write_raster(tmp_path, "a.tif", np.ones((1, 4)), corner=(X + 3, Y + 10))
    write(tmp_path, "z.shp", [box(0, 0, 20, 10), box(10, 0, 30, 10)], 值=[70000, -2])
    result = done(session, "rasterize", layer="z", field="值", raster="a")
    np.testing.assert_equal(cells_of(tmp_path, result), [[70000, -2, -2, NAN]])
    assert codes(result) == ["overlap"]


def test_cells_become_points_at_their_centres(session, tmp_path):
    write_raster(tmp_path, "a.tif", [[0.1, NAN], [2, 3]])
    made = read(tmp_path, done(session, "vectorize", raster="a", geometry="点", field="高程").outputs[0]["path"])
    assert made["高程"].tolist() == [0.1, 2, 3] and made.geometry[0].distance(point(5, 15)) < 1e-3
    assert "重分类" in refused(session, tmp_path, "bad_argument", "vectorize", raster="a")
