"""Files as phones, handsets and desktop programs write them."""

import pytest
from pytest import approx

from fishbone.data.formats import text
from tests.support import codes, done

POINT = "<Point><coordinates>114.5, 30.5,0</coordinates></Point>"
TRACK = """<gpx><wpt lat="30" lon="114"><ele>21.5</ele><name>001</name></wpt><wpt lat="" lon="114"/>
<trk><name>巡查</name>
<trkseg><trkpt lat="0" lon="0"><time>2024-01-31T00:30:00Z</time></trkpt><trkpt lat="0" lon="0.01"/></trkseg>
<trkseg><trkpt lat="0" lon="1"><extensions><x:e><x:hr>90</x:hr></x:e></extensions></trkpt><trkpt lat="0" lon="1.01"/>
</trkseg></trk></gpx>"""


def query(session, folder, body, encoding="utf-8"):
    document = f'<?xml version="1.0" encoding="{encoding}"?><kml><Document>{body}</Document></kml>'
    (folder / "点.kml").write_text(document, encoding=encoding)
    result = done(session, "query_features", layer="点.kml")
    return [{key: value for key, value in row.items() if key != "FID"} for row in result.rows], codes(result)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_untyped_values_become_numbers_but_codes_do_not(session, tmp_path, encoding):
    data = '<Data name="代码"><value>0101</value></Data><Data name="面积"><value>1.5</value></Data>'
    body = f"<Placemark><name>界址点</name><gx:drawOrder/><ExtendedData>{data}</ExtendedData>{POINT}</Placemark>"
    assert query(session, tmp_path, body, encoding) == ([{"Name": "界址点", "代码": "0101", "面积": 1.5}], [])
    assert done(session, "describe", path="点.kml").data["extent"] == [114.5, 30.5, 114.5, 30.5]


def test_the_table_that_arcgis_puts_in_a_description(session, tmp_path):
    table = '<table><tr>\n<td>地类</td>\n<td>水田</td></tr><tr bgcolor="#D4E4F3"><td>人口</td><td>12</td></tr></table>'
    body = f"<Placemark><description><![CDATA[{table}]]></description>{POINT}</Placemark>"
    assert query(session, tmp_path, body) == ([{"地类": "水田", "人口": 12}], [])


def test_folders_and_unreadable_shapes_are_named(session, tmp_path):
    shapes = {"学校": POINT, "医院": POINT.replace("114.5", "东")}
    body = "".join(f"<Folder><name>{name}</name><Placemark>{one}</Placemark></Folder>" for name, one in shapes.items())
    assert query(session, tmp_path, body) == (
        [{"Folder": "学校"}, {"Folder": "医院"}],
        ["folders_merged", "shapes_unread"],
    )


def test_a_track_with_a_pause(session, tmp_path):
    (tmp_path / "外业.gpx").write_text(TRACK, encoding="utf-8")
    assert [row["name"] for row in done(session, "list_files", path="外业.gpx").rows] == [
        "waypoints",
        "tracks",
        "track_points",
    ]
    (track,) = done(session, "query_features", layer="外业.gpx/tracks", fields="name;@length").rows
    assert (track["name"], track["@length"]) == ("巡查", approx(0.02 * 111_319.49))
    points = done(session, "query_features", layer="外业.gpx/track_points").rows
    assert (len(points), points[0]["time"], points[2]["hr"]) == (4, "2024-01-31T00:30:00Z", 90)
    result = done(session, "table_to_points", layer="外业.gpx/waypoints")
    assert (result.outputs[0]["count"], codes(result)) == (2, ["shapes_unread"])


def test_a_large_file_is_parsed_only_when_it_is_named(session, tmp_path, monkeypatch):
    padding = f"<!--{' ' * text.LARGE_XML_BYTES}-->"
    (tmp_path / "大.gpx").write_text(padding + TRACK, encoding="utf-8")
    (tmp_path / "大.kml").write_text(f"<kml><Placemark>{POINT}</Placemark></kml>{padding}", encoding="utf-8")
    (tmp_path / "大.dxf").write_text(padding)
    with monkeypatch.context() as patch:
        patch.setattr(text, "MAX_BYTES", 0)  # any reading would now be a problem
        assert [row["problem"] for row in session.overview()["items"]] == [""] * 3
    assert [done(session, "feature_count", layer=ref).data["count"] for ref in ("大.kml", "大.gpx/tracks")] == [1, 1]
