"""Daily raster jobs on public data. The figures were worked out with other programs."""

import numpy as np
import openpyxl
import rasterio
from pytest import approx

from fishbone import Session
from tests.support import codes, done, files


def test_hectares_in_five_slope_classes(real):
    folder, hectares = real("dem"), [89.82, 223.56, 524.88, 214.20, 27.54]
    session, before = Session(folder), files(folder)
    slope = done(session, "slope", raster="ywzdem30m.tif", output="坡度")
    graded = done(session, "reclassify", raster="坡度", breaks="2、6、15、25度", unit="公顷", table="坡度面积.xlsx")

    assert [row["area"] for row in graded.rows] == approx(hectares, abs=1e-6)
    assert all(words in slope.message for words in ("度", "Horn", "最外一圈", "无数据", "坡度.tif"))
    assert all(words in graded.message for words in ("含上限", "89.82 公顷", "平面面积", "坡度面积.xlsx"))
    assert codes(slope) == codes(graded) == []
    assert graded.outputs[0] == {"path": "坡度_分级.tif", "count": 125 * 96, "geometry": "raster"}
    with rasterio.open(folder / "坡度_分级.tif") as file:
        assert file.crs.to_epsg() == 2415
        assert np.bincount(file.read(1, masked=True).compressed())[1:] * 0.09 == approx(hectares)
        assert len({file.colormap(1)[code] for code in range(1, 6)}) == 5
    head, *rows, total = openpyxl.load_workbook(folder / "坡度面积.xlsx").active.values
    column = head.index("面积_公顷")
    assert [row[column] for row in rows] == approx(hectares) and total[column] == approx(1080)
    assert before.items() <= files(folder).items()
