"""Zones and sheets, from a sentence alone."""

from tests.support import codes, done, files


def test_the_zone_and_sheet_of_a_point(session, tmp_path):
    zone = done(session, "zone_calc", lon=110.668, width=3)
    sheet = done(session, "sheet_number", lon=110.668, lat=21.419, scale="1比1万")
    assert (zone.data["zone"], zone.data["central_meridian"], sheet.data["sheet"]) == (37, 111, "F49G062043")
    assert "第 37 带，中央经线 111°" in zone.message and "F49G062043" in sheet.message
    assert (codes(zone), codes(sheet), files(tmp_path)) == ([], [], {})
