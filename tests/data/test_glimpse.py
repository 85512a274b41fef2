"""The quick readers agree with GDAL, on geodatabases that Esri's software wrote."""

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

from fishbone.data import glimpse
from fishbone.data.filegdb import scan
from fishbone.data.layer import open_layer
from fishbone.data.workspace import Workspace
from tests.support import PLACES, box, done, parcels, write


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["testopenfilegdb", "sparse", "TestGeom"])
def test_boxes_and_columns_are_those_that_gdal_reads(esri_gdb, name, monkeypatch):
    monkeypatch.setattr(scan, "_BLOCK_BYTES", 2000)
    gdb, compared = esri_gdb(name), 0
    for layer, geometry in pyogrio.list_layers(gdb):
        if geometry and (found := scan.boxes(gdb, layer)) and len(found[0]):
            ids, bounds = pyogrio.read_bounds(gdb, layer=layer)
            assert found[0].tolist() == ids.tolist()
            has_shape = np.nan_to_num(bounds.T).any(axis=1)  # GDAL gives a multipatch no box
            np.testing.assert_allclose(found[1][has_shape], bounds.T[has_shape], atol=1e-6)
            compared += 1
        table = pyogrio.read_dataframe(gdb, layer=layer, read_geometry=False, fid_as_index=True, columns=None)
        for field in table:
            if (values := scan.values(gdb, layer, field)) is not None:
                assert values.dropna().to_dict() == table[field].dropna().to_dict()
                compared += 1
    assert compared


@pytest.mark.parametrize("kind", PLACES)
def test_rows_and_shapes_come_in_the_order_asked(tmp_path, kind, monkeypatch):
    monkeypatch.setattr(glimpse, "FEW_ROWS", 0)
    layer = open_layer(Workspace(tmp_path).find(parcels(tmp_path, kind)))
    ids = glimpse.boxes(layer)[0][[3, 1]]
    assert glimpse.rows(layer, ids, ["单价", "名称", "地类"]) == [[4, "丁", None], [None, "乙", "林地"]]
    assert shapely.area(glimpse.shapes(layer, ids)) == pytest.approx([400, 200])


def test_deleted_rows_and_rows_without_a_shape_keep_their_ids(session, tmp_path):
    ref = write(
        tmp_path, "库.gdb/面", [box(0, 0, 1, 1), box(2, 0, 3, 1), None, box(4, 0, 6, 1)], 名=["a", "b", None, ""]
    )
    done(session, "delete_features", layer=ref, where="名 = 'b'")
    layer = open_layer(Workspace(tmp_path).find(ref))
    ids, boxes = glimpse.boxes(layer)
    assert ids.tolist() == [1, 3, 4]
    np.testing.assert_allclose(boxes[:, 2] - boxes[:, 0], [1, np.nan, 2], atol=1e-6)
    pd.testing.assert_series_equal(glimpse.column(layer, "名"), pd.Series(["a", None, ""], [1, 3, 4], dtype="str"))
