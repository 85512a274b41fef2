import json

import pytest

from tests.support import codes, done, refused

POINT = {"type": "Point", "coordinates": [118, 32]}


def save(folder, **second):
    first = {"type": "Feature", "properties": {"名称": "甲"}, "geometry": POINT}
    collection = {"type": "FeatureCollection", "features": [first, first | second, first]}
    (folder / "点.geojson").write_text(json.dumps(collection, ensure_ascii=False), encoding="gbk")


@pytest.mark.parametrize("kind", ["feature", "Feature ", "", None])
def test_a_feature_is_never_skipped_in_silence(session, tmp_path, kind):
    save(tmp_path, type=kind)
    assert "第 2 个" in refused(session, tmp_path, "bad_file", "feature_count", layer="点")


@pytest.mark.parametrize(
    ("geometry", "warnings"),
    [(POINT, []), (None, []), ({"type": "Circle", "coordinates": [118, 32]}, ["shapes_unread"])],
)
def test_an_unreadable_shape_is_reported_and_a_missing_one_is_not(session, tmp_path, geometry, warnings):
    save(tmp_path, geometry=geometry)
    result = done(session, "feature_count", layer="点")
    assert (result.data["count"], codes(result)) == (3, warnings)
