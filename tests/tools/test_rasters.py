import numpy as np
import pytest
import rasterio
import shapely
from pyproj import Transformer
from pytest import approx

from fishbone import Session
from fishbone.data.changes.rasters import WriteRaster
from tests.rasters import cells_of, plane, write_raster
from tests.support import X, Y, box, codes, done, files, refused, write

NAN = np.nan


def test_statistics_say_where_the_extremes_lie_and_how_large_each_class_is(session, tmp_path):
    write_raster(tmp_path, "a.tif", [[0, 0, 0], [0, 7, 1], [0, 1, 3]], dtype="uint8", nodata=0)
    result = done(session, "raster_statistics", raster="a", unit="亩")
    expected = {"count": 4, "nulls": 5, "mean": 3, "std": 6**0.5, "area": 0.6}
    assert {key: result.data[key] for key in expected} == approx(expected)
    assert result.data["max_at"] == [X + 15, Y + 15]
    assert result.data["footprint"] == [X + 10, Y, X + 30, Y + 20]
    assert [(row["class"], row["area"], row["share"]) for row in result.rows] == [
        (1, 0.3, 50),
        (3, 0.15, 25),
        (7, 0.15, 25),
    ]
    refused(session, tmp_path, "bad_argument", "raster_statistics", raster="a", band=2)


def test_describe_gives_size_system_and_extent(session, tmp_path):
    write_raster(tmp_path, "a.tif", np.ones((2, 3)))
    for path in ("a.tif", "."):
        (row,) = done(session, "describe", path=path).rows
        assert (row["width"], row["height"], row["extent"]) == (3, 2, [X, Y, X + 30, Y + 20]) and "4547" in row["crs"]


def test_a_class_includes_its_upper_limit_as_it_was_typed(session, tmp_path):
    write_raster(tmp_path, "a.tif", [[0.1, 0.11, 2, 2.01, NAN]])
    result = done(session, "reclassify", raster="a", breaks="0.1,2,6")
    np.testing.assert_equal(cells_of(tmp_path, result), [[1, 2, 2, 3, NAN]])
    assert [(row["label"], row["cells"]) for row in result.rows] == [("≤0.1", 1), ("0.1～2", 2), ("2～6", 1), (">6", 0)]
    scores = done(session, "reclassify", raster="a", breaks=[0.1, 2], values=[300, 0, 300])
    np.testing.assert_equal(cells_of(tmp_path, scores), [[300, 0, 0, 300, NAN]])
    for wrong in ({"breaks": "6,2"}, {"breaks": "二"}, {"breaks": "2", "values": "1"}, {"breaks": "2", "unit": "米"}):
        refused(session, tmp_path, "bad_argument", "reclassify", raster="a", **wrong)


def test_clipping_keeps_cells_colours_and_holes(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1, 5, base=0), dtype="uint8", colors={7: (1, 2, 3)})
    write(tmp_path, "z.shp", [box(12, 12, 38, 38) - box(22, 22, 28, 28)])
    result = done(session, "clip_raster", raster="a", overlay="z")
    np.testing.assert_equal(cells_of(tmp_path, result), [[16, 17, 18], [11, NAN, 13], [6, 7, 8]])
    with rasterio.open(tmp_path / "a_裁剪.tif") as file:
        assert (file.bounds, file.colormap(1)[7], codes(result)) == (box(10, 10, 40, 40).bounds, (1, 2, 3, 255), [])
    far = write(tmp_path, "far.shp", [box(100, 100, 110, 110)])
    assert "没有重叠" in refused(session, tmp_path, "bad_argument", "clip_raster", raster="a", overlay=far)


def test_an_image_keeps_its_black_and_its_white(session, tmp_path):
    write_raster(tmp_path, "a.tif", np.tile([[0, 255], [9, 9]], (3, 1, 1)), dtype="uint8")
    result = done(
        session, "clip_raster", raster="a", overlay=write(tmp_path, "z.shp", [box(0, 0, 20, 20) - box(10, 0, 20, 10)])
    )
    np.testing.assert_equal(cells_of(tmp_path, result, 3), [[0, 255], [9, NAN]])
    with rasterio.open(tmp_path / "a_裁剪.tif") as file:
        assert (file.dtypes[0], file.colorinterp[0].name) == ("uint8", "red")


@pytest.mark.parametrize(("crs", "code"), [(4490, 4490), ("6度带", 4498), (4548, 4548)])
def test_each_projected_cell_has_the_value_of_its_place(session, tmp_path, crs, code):
    write_raster(tmp_path, "a.tif", plane(10, 0, (20, 20), base=5.5), corner=(X + 9000, Y))  # metres east, plus 0.5
    result = done(session, "project_raster", raster="a", crs=crs)
    with rasterio.open(tmp_path / "a_投影.tif") as file:
        x, _ = Transformer.from_crs(code, 4547, always_xy=True).transform(*file.xy(9, 12))
        assert file.crs.to_epsg() == code and file.read(1)[9, 12] == approx(x - X - 9000 + 0.5, abs=0.01)
    assert result.data["count"] == approx(400, abs=21)


def test_projecting_refuses_a_guess_and_an_absurd_size(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1), crs=2435)  # Beijing 1954
    refused(session, tmp_path, "unsafe_datum", "project_raster", raster="a", crs=4490)
    refused(session, tmp_path, "too_large", "project_raster", raster="a", cell_size="0.1毫米")
    write_raster(tmp_path, "a.tif", plane(1), crs=None)
    refused(session, tmp_path, "missing_crs", "project_raster", raster="a", crs=4490)


@pytest.fixture
def calculate(session, tmp_path):
    write_raster(tmp_path, "2020.tif", [[0.1, 2, 4, NAN]])
    write_raster(tmp_path, "影像.tif", [[[1, 1, 3, 0]], [[3, 1, 1, 0]]], dtype="uint16", descriptions=["red", "nir"])
    return lambda expression: session.run("raster_calculator", rasters=["2020", "影像"], expression=expression)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ('"2020" * 0 + 影像[2]', [3, 1, 1, NAN]),
        ("(nir - red) / (NIR + RED)", [0.5, 0, -0.5, NAN]),
        ('"影像@2" ^ 2', [9, 1, 1, 0]),
        ("A > 1 & B[1] < 2", [0, 1, 0, NAN]),
        ("a = 0.1 或 a ≥ 4", [1, 0, 1, NAN]),
        ("Con（IsNull（A），-1，Int(A)）", [0, 2, 4, -1]),
        ("if(A != 2, 7, 8)", [7, 8, 7, NAN]),
        ("5 if 1 < A <= 2 else 6", [6, 5, 6, NAN]),
        ("SetNull(A > 3, Round(A + 0.5))", [1, 3, NAN, NAN]),
        ("A ** 0", [1, 1, 1, NAN]),
        ("1 / (A - 2) > 0", [0, NAN, 1, NAN]),
    ],
)
def test_the_calculator(calculate, tmp_path, expression, expected):
    result = calculate(expression)
    np.testing.assert_equal(cells_of(tmp_path, result), [expected])
    assert ("undefined_result" in codes(result)) == ("/" in expression)


@pytest.mark.parametrize(
    "expression",
    ["__import__('os')", "A.real", "[A]", "lambda: A", "A +", "C", "影像 + 1", "B[3]", "2020 + 1",
     "Con(A)", "A == NoData", "_0", "A # 2", "con", "A(1)", "if + A"],
)  # fmt: skip
def test_what_is_not_map_algebra_is_refused(calculate, expression):
    assert calculate(expression).error.code == "bad_expression"


def test_an_endless_expression_ends_at_once(calculate):
    assert calculate("-" * 500 + "A").error.code == "too_large"
    assert "empty_result" in codes(calculate("A + 9 ** 9 ** 9 ** 9"))


def test_replacing_needs_approval_takes_the_old_sidecars_away_and_can_be_undone(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1))
    (tmp_path / "a.tif.aux.xml").write_text("<PAMDataset/>")
    before = files(tmp_path)
    args = {"rasters": "a", "expression": "a * 2", "output": "a"}
    refused(Session(tmp_path), tmp_path, "needs_confirmation", "raster_calculator", **args)
    assert cells_of(tmp_path, done(session, "raster_calculator", **args))[0, 0] == 200
    assert list(files(tmp_path)) == ["a.tif"]
    done(session, "undo")
    assert files(tmp_path) == before


def test_cells_that_do_not_read_back_undo_the_step(session, tmp_path, monkeypatch):
    write_whole = WriteRaster._write

    def lose_cells(change, path):
        write_whole(change, path)
        with rasterio.open(path, "r+") as file:
            file.write(np.zeros((1, 5, 5), "float32"))

    monkeypatch.setattr(WriteRaster, "_write", lose_cells)
    refused(session, tmp_path, "engine", "slope", raster=write_raster(tmp_path, "a.tif", plane(1)))


def test_outputs_are_geotiffs_with_free_names(session, tmp_path):
    write_raster(tmp_path, "a.tif", plane(1))
    paths = [
        done(session, "slope", raster="a", output=name).outputs[0]["path"] for name in (None, None, "成果/", "2.5度")
    ]
    assert paths == ["a_坡度.tif", "a_坡度_2.tif", "成果/a_坡度.tif", "2.5度.tif"]
    for name in ("库.gdb/坡度", "坡度.img"):
        refused(session, tmp_path, "unsupported", "slope", raster="a", output=name)
    assert "a_坡度.tif" in refused(session, tmp_path, "not_found", "slope", raster="没有的")
    refused(session, tmp_path, "outside_workspace", "slope", raster="a", output="../b.tif")


def test_only_true_and_whole_geotiffs_are_opened(session, tmp_path):
    whole = (tmp_path / write_raster(tmp_path, "a.tif", plane(1, shape=(99, 99)))).read_bytes()
    source = '<SimpleSource><SourceFilename relativeToVRT="1">a.tif</SourceFilename></SimpleSource>'
    vrt = f'<VRTDataset rasterXSize="9" rasterYSize="9"><VRTRasterBand>{source}</VRTRasterBand></VRTDataset>'.encode()
    pointer = b'<PAMDataset><Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">a.tif</MDI></Metadata></PAMDataset>'
    for number, parts in enumerate(
        [{"": vrt}, {"": whole[:-999]}, {"": b""}, {"": whole, ".ovr": vrt}, {"": whole, ".aux.xml": pointer}]
    ):
        for ending, content in parts.items():
            (tmp_path / f"{number}.tif{ending}").write_bytes(content)
        refused(session, tmp_path, "bad_file", "raster_statistics", raster=f"{number}.tif")
    refused(session, tmp_path, "bad_argument", "slope", raster=write(tmp_path, "z.shp", [shapely.Point(X, Y)]))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_an_absurd_size_and_a_mere_picture_are_refused(session, tmp_path):
    sparse = {"dtype": "uint8", "sparse_ok": True, "tiled": True, "blockxsize": 4096, "blockysize": 4096}
    rasterio.open(tmp_path / "huge.tif", "w", "GTiff", 200_000, 200_000, 1, **sparse).close()
    refused(session, tmp_path, "too_large", "slope", raster="huge")
    write_raster(tmp_path, "scan.tif", plane(1), crs=None, transform=None)
    refused(session, tmp_path, "missing_crs", "slope", raster="scan")
    (tmp_path / "scan.tfw").write_text(f"1\n0\n0\n-1\n{X}\n{Y}\n")
    assert done(session, "slope", raster="scan").data["mean"] == approx(45)


def test_a_raster_in_a_geodatabase_is_refused_with_the_cause(session, tmp_path, esri_gdb):
    esri_gdb("int8")
    (raster,) = done(session, "describe", path="int8.gdb").rows
    assert "导出成 TIFF" in refused(session, tmp_path, "unsupported", "slope", raster=raster["path"])
