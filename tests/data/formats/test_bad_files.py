"""Files that are cut short, mislabelled, or made to reach beyond themselves."""

import shutil
import zipfile
from pathlib import Path

import pytest

from fishbone import Session
from fishbone.data import archives
from tests.support import done, parcels, point, refused, write

WRITTEN = ["shp", "gpkg", "geojson", "fgb", "parquet", "kml", "kmz", "gpx", "dxf", "xlsx", "zip"]
ENTITIES = '<!DOCTYPE x [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;"><!ENTITY c SYSTEM "../别处.txt">]>'


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    ref = write(folder, "源.fgb", [point(n, n) for n in range(50)], 名称=[f"点{n}" for n in range(50)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FISHBONE_HOME", str(tmp_path_factory.mktemp("home")))
        for suffix in WRITTEN:
            done(Session(folder), "export", layer=ref, output=f"样.{suffix}")
    shutil.copy(Path(__file__).parents[1] / "tables" / "ledger.xls", folder / "样.xls")
    return folder


def refusal(session, folder, name, code="bad_file"):
    message = refused(session, folder, code, "feature_count", layer=name)
    assert name in message or Path(name).stem in message
    return message


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("suffix", [*WRITTEN, "xls"])
def test_a_cut_or_mislabelled_file(session, tmp_path, samples, suffix):
    for file in samples.glob("样.*" if suffix == "shp" else f"样.{suffix}"):
        shutil.copy(file, tmp_path)
    path = tmp_path / f"样.{suffix}"
    whole, other = path.read_bytes(), (samples / ("样.kml" if suffix == "gpx" else "样.gpx")).read_bytes()
    for content in (b"", whole[:9], whole[: len(whole) // 2], whole[: len(whole) * 3 // 4], other):
        path.write_bytes(content)
        refusal(session, tmp_path, path.name)


@pytest.mark.parametrize("part", [".shx", ".dbf"])
def test_a_shapefile_that_lacks_a_part(session, tmp_path, part):
    (tmp_path / parcels(tmp_path, "shp")).with_suffix(part).unlink()
    assert part in refusal(session, tmp_path, "地块.shp")


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "fgb", "parquet", "kml", "gpx", "dxf", "csv"])
def test_a_vrt_in_disguise(session, tmp_path, samples, suffix):
    layer = f'<OGRVRTLayer name="源"><SrcDataSource>{samples / "源.fgb"}</SrcDataSource></OGRVRTLayer>'
    (tmp_path / f"假.{suffix}").write_text(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>", encoding="utf-8")
    assert "不是" in refusal(session, tmp_path, f"假.{suffix}")


def test_a_network_link(session, tmp_path, samples):
    link = f"<NetworkLink><Link><href>{samples / '样.kml'}</href></Link></NetworkLink>"
    zipped(tmp_path / "链.kmz", {"doc.kml": f"<kml><Document>{link}</Document></kml>"})
    assert "NetworkLink" in refusal(session, tmp_path, "链.kmz", "unsupported")


def test_xml_entities(session, tmp_path):
    for root in ("kml", "gpx"):
        (tmp_path / f"胀.{root}").write_text(f"{ENTITIES}<{root}>&b;&c;</{root}>", encoding="utf-8")
    zipped(tmp_path / "胀.xlsx", {"xl/workbook.xml": f"{ENTITIES}<workbook>&b;</workbook>"})
    for suffix in ("kml", "gpx", "xlsx"):
        assert "实体" in refusal(session, tmp_path, f"胀.{suffix}")


@pytest.mark.parametrize("name", ["包.zip", "包.kmz"])
def test_an_archive_that_escapes_or_swells(session, tmp_path, monkeypatch, name):
    zipped(tmp_path / name, {"../doc.kml": "<kml/>"})
    assert "包外" in refusal(session, tmp_path, name)
    monkeypatch.setattr(archives, "SMALL_BYTES", 2**20)
    zipped(tmp_path / name, {"doc.kml": " " * 2**21})
    assert "上限" in refusal(session, tmp_path, name, "too_large")
