import re

import numpy as np
import pytest
import rasterio
import shapely
from pyproj import Transformer

from fishbone.data import glimpse
from fishbone.data.workspace import Workspace
from fishbone.maps import store
from fishbone.maps.document import Place, View
from fishbone.maps.printing import base
from fishbone.maps.printing.subject import subject_of
from tests.maps.mock_tianditu import SPENT_KEY, serving
from tests.maps.printing.reading import corners, painted, pdf, pixel_of, pixels, svg, texts
from tests.support import CRS, X, Y, box, codes, done, point, refused, write

RED, BLUE, WHITE, PAPER_MAP = (255, 0, 0), (0, 0, 255), (255, 255, 255), (245, 243, 235)
LONLAT = Transformer.from_crs(CRS, 4326, always_xy=True).transform


def show(session, folder, name, shapes, color, crs=CRS):
    write(folder, f"{name}.shp", shapes, crs, 名称=[f"{name}{n}" for n in range(len(shapes))])
    done(session, "add_layer", layer=name)
    done(session, "set_simple_renderer", layer=name, color=color)
    done(session, "set_layer_transparency", layer=name, percent=0)


@pytest.fixture
def field(session, tmp_path):
    """A red field of 1000 m by 600 m with a pond, whose ring runs the same way round as the field's."""
    show(
        session,
        tmp_path,
        "田",
        [shapely.Polygon(box(0, 0, 1000, 600).exterior, [box(100, 100, 300, 200).exterior])],
        "#ff0000",
    )


@pytest.fixture
def tianditu(monkeypatch):
    yield from serving(monkeypatch)


def colors_at(session, folder, places, **args):
    result = done(session, "export_map", output="图", **{"dpi": 100} | args)
    picture, (x, y) = pixels(folder / "图.png"), np.transpose(places)
    found = picture[pixel_of(picture, result.data["extent"], *LONLAT(X + x, Y + y))]
    return [tuple(color) for color in found.tolist()], result


def test_a_picture_has_the_pages_pixels_and_the_field_its_size_at_the_scale(session, tmp_path, field):
    colors, result = colors_at(session, tmp_path, [(200, 500), (200, 150), (-30, 300)], scale="1:1万", page="A3")
    picture = pixels(tmp_path / "图.png")
    assert picture.shape[:2] == (1169, 1654) and not result.warnings
    assert colors == [RED, WHITE, WHITE]
    red = painted(picture[:, :1300], RED)
    assert np.array([red.any(axis=0).sum(), red.any(axis=1).sum()]) * 0.254 == pytest.approx([100, 60], abs=1)


def test_a_pdf_is_a_page_of_shapes_whose_text_can_be_searched(session, tmp_path, field):
    done(session, "export_map", output="图.pdf", title="甲乙", layout="竖版")
    content = pdf(tmp_path / "图.pdf")
    size = re.search(r"/MediaBox \[ 0 0 ([\d.]+) ([\d.]+) \]", content).groups()
    assert [float(side) * 25.4 / 72 for side in size] == pytest.approx([210, 297])
    assert re.search(r"\b1\s+0\s+0\s+rg\b", content) and "/Subtype /Image" not in content
    assert all(f"<{ord(character):04x}>" in content.lower() for character in "甲乙图例北")


def test_an_svg_has_the_furniture_and_users_text_stays_text(session, tmp_path, field):
    done(session, "set_labels", layer="田", field="名称")
    done(session, "select_by_attribute", layer="田", where="名称 = '田0'")
    with store.editing(Workspace(tmp_path)) as document:
        document.places = [Place("<script>$x$", *LONLAT(X + 100, Y + 500), "landmark")]
    result = done(session, "export_map", output="图.svg", title="$a^2$", author="某局", note="内部使用", grid="方里网")
    tree = svg(tmp_path / "图.svg")
    shown = texts(tree)
    assert {"$a^2$", "北", "田0", "&lt;script&gt;$x$", "制图单位：某局", "说明：内部使用", "3400400"} <= set(shown)
    assert result.data["legend"] == ["标记的地点", "已选中", "田"] and not tree.findall(".//{*}script")
    assert any("EPSG:4547" in text for text in shown) and not any("底图" in text for text in shown)
    assert corners(tree, "north-arrow")[:, 1].argmin() == 0  # its tip is uppermost


@pytest.mark.parametrize(("grid", "text"), [("metres", "500000"), ("degrees", "114°00′00″E")])
def test_a_tick_stands_where_its_coordinate_is(session, tmp_path, field, grid, text):
    done(session, "export_map", output="图.svg", scale=10_000, grid=grid)
    tree = svg(tmp_path / "图.svg")
    frame = corners(tree, "frame")
    west_edge = (frame[:, 0].min() + frame[:, 0].max()) / 2 - 50  # of the field, on the central meridian
    groups = [group.get("id") for group in tree.iterfind(".//{*}g") if group.get("id", "").startswith("patch")]
    strokes = [points for points in (corners(tree, name) for name in groups) if len(points) == 2]
    assert sum(np.allclose(points[:, 0], west_edge, atol=0.05) for points in strokes) == 2  # above and below
    assert texts(tree).count(text) == 2


def test_the_view_is_printed_unless_it_shows_nothing_or_a_layer_is_named(session, tmp_path, field):
    show(session, tmp_path, "远", [box(50_000, 0, 50_100, 100)], "#0000ff")

    def printed(extent, **args):
        with store.editing(Workspace(tmp_path)) as document:
            document.view = extent and View(extent)
        data = done(session, "export_map", output="图.svg", **args).data
        return data["layers"], data["legend"]

    over_the_field = (*LONLAT(X + 400, Y), *LONLAT(X + 600, Y + 200))
    assert printed(over_the_field) == (["田"], ["田"])
    assert printed(over_the_field, layer="远") == (["远"], ["远"])
    assert printed((100, 20, 101, 21)) == (["田", "远"], ["远", "田"])


def test_a_screens_empty_sides_are_left_off_but_an_extent_that_was_asked_for_is_kept(tmp_path, field):
    document = store.load(Workspace(tmp_path))
    extent = (*LONLAT(X - 1000, Y - 75), *LONLAT(X + 2000, Y + 675))
    widths = []
    for screen in ((1600, 400), (900, 480)):
        document.view = View(extent, screen)
        west, _, east, _ = subject_of(Workspace(tmp_path), document).bounds
        widths.append((east - west) * np.cos(np.radians(extent[1])))
    assert widths == pytest.approx([1040, 3000], rel=0.01)


def test_a_web_page_holds_the_title_as_text_and_the_layers(session, tmp_path, field):
    done(session, "export_map", output="图.html", title="<i>甲</i>")
    page = (tmp_path / "图.html").read_text(encoding="utf-8")
    assert "<title>&lt;i&gt;甲&lt;/i&gt;</title>" in page and "<i>甲" not in page and "#ff0000" in page


def test_data_or_words_that_do_not_fit_warn(session, field):
    result = done(session, "export_map", output="图.svg", scale=1000, note="长" * 300)
    assert codes(result) == ["map_cut", "text_shortened"]


def test_data_that_is_not_on_the_map_prints_without_being_added(session, tmp_path):
    write(tmp_path, "井.shp", [point(0, 0)])
    assert "添加图层" in refused(session, tmp_path, "bad_argument", "export_map", output="图.png")
    assert done(session, "export_map", output="图.svg", layer="井").data["legend"] == ["井"]
    assert not store.load(Workspace(tmp_path)).layers


def test_a_layer_with_no_place_prints_alone_with_no_scale(session, tmp_path, field, tianditu):
    with pytest.warns(UserWarning, match="crs"):
        show(session, tmp_path, "草图", [shapely.box(0, 0, 30, 20)], "#0000ff", None)
    result = done(session, "export_map", output="图.svg", layer="草图", scale=500)
    tree = svg(tmp_path / "图.svg")
    assert (result.data["layers"], result.data["scale"], codes(result)) == (["草图"], None, ["scale_ignored"])
    assert not any(re.search(r"°|1:\d|^北$", text) for text in texts(tree)) and not tianditu.queries
    assert "没有坐标系" in texts(tree) and tree.find(".//*[@id='scale-bar']") is None
    done(session, "set_basemap", basemap="none")
    result = done(session, "export_map", output="图.svg", layer="田")
    assert (result.data["layers"], codes(result)) == (["田"], ["layer_left_out"])


def test_a_layer_whose_data_is_gone_is_named_and_the_rest_print(session, tmp_path, field):
    show(session, tmp_path, "井", [point(0, 0)], "#0000ff")
    for file in tmp_path.glob("井.*"):
        file.unlink()
    result = done(session, "export_map", output="图.svg")
    assert result.data["layers"] == ["田"] and "「井」" in result.warnings[0].message


def test_rasters_and_very_large_layers_are_pictures_the_right_way_up(session, tmp_path, monkeypatch):
    cells = np.zeros((3, 2, 2), "uint8")
    cells[0, 0], cells[2, 1] = 255, 255
    grid = {"crs": f"EPSG:{CRS}", "transform": rasterio.Affine(500, 0, X, 0, -300, Y + 600)}
    with rasterio.open(tmp_path / "影像.tif", "w", "GTiff", 2, 2, 3, dtype="uint8", **grid) as raster:
        raster.write(cells)
    done(session, "add_layer", layer="影像.tif")
    show(session, tmp_path, "林", [box(0, 400, 200, 600), box(0, 0, 10, 10)], "#00ff00")
    monkeypatch.setattr(glimpse, "FEW_ROWS", 1)
    colors, _ = colors_at(session, tmp_path, [(800, 500), (800, 100), (100, 500)], layer="影像")
    assert colors == [RED, BLUE, (0, 255, 0)]


def test_the_base_map_lies_under_the_layers_with_its_approval_number(session, tmp_path, field, tianditu, monkeypatch):
    monkeypatch.setenv("TIANDITU_APPROVAL_NUMBER", "GS(2099)1号")
    monkeypatch.setattr(base, "MAX_TILES", 6)
    monkeypatch.setattr(base, "_DPI", 40)
    colors, result = colors_at(session, tmp_path, [(200, 500), (200, 150)])
    assert colors == [RED, PAPER_MAP] and not result.warnings and 2 <= len(tianditu.queries) <= 12
    done(session, "export_map", output="图.svg")
    assert "底图：© 天地图 GS(2099)1号" in texts(svg(tmp_path / "图.svg"))


def test_a_base_map_that_fails_warns_and_is_not_credited(session, tmp_path, field, tianditu, monkeypatch):
    monkeypatch.setenv("TIANDITU_KEY", SPENT_KEY)
    colors, result = colors_at(session, tmp_path, [(200, 500), (200, 150)])
    assert (colors, codes(result), result.data["basemap"]) == ([RED, WHITE], ["no_base_map"], None)
    assert len(tianditu.queries) <= 8 and SPENT_KEY not in result.warnings[0].message


@pytest.mark.parametrize(
    ("code", "args"),
    [("unsupported", {"output": "图.dwg"}), ("bad_argument", {"dpi": 5000}), ("bad_argument", {"scale": "1:0"})],
)
def test_refusals(session, tmp_path, code, args):
    refused(session, tmp_path, code, "export_map", **{"output": "图.png"} | args)
