"""The map as a working surface, in Chromium. Pixels and elements are checked, and the files behind them."""

import json

import numpy as np
import pytest
import rasterio
import shapely
from playwright.sync_api import expect
from rasterio.transform import from_origin

from fishbone import Session
from tests.maps.mock_tianditu import KEY
from tests.scripted_model import call
from tests.support import done, read, write
from tests.web.driver import GROUND, Page

HOSTILE = "<img src=x onerror=hacked=1>"
RED, BLUE, GREEN = (255, 0, 0), (0, 0, 255), (0, 160, 0)


def at(x, y):
    """Hundredths of a degree from 114° E, 30° N."""
    return 114 + x / 100, 30 + y / 100


def is_selection(color):
    return color[0] < 80 and min(color[1:]) > 170


def assert_apart(labels):
    boxes = shapely.polygons([label["corners"] for label in labels])
    assert shapely.union_all(boxes).area == pytest.approx(shapely.area(boxes).sum())


def village(folder):
    """Four squares in a row, a road through them, and thirty wells in a huddle; each layer in another system."""
    squares = [shapely.box(*at(x, 0), *at(x + 1, 1)) for x in range(4)]
    write(folder, "地块.shp", squares, 4490, 地类=["甲", "乙", "甲", HOSTILE], 人口=[30, 10, 40, 20])
    write(folder, "源.gpkg/路", [shapely.LineString([at(-0.5, 0.25), at(4.5, 0.25)])], 4490, 名=["大路"])
    wells = [shapely.Point(at(2 + n % 6 / 20, 1.4 + n // 6 / 20)) for n in range(30)]
    write(folder, "源.gpkg/井", wells, 4490, 名=[f"第{n}号水井" for n in range(30)])
    session = Session(folder, approve=True)
    done(session, "export", layer="源.gpkg/路", output="村.gdb/道路", crs=4547)
    done(session, "export", layer="源.gpkg/井", output="水井.geojson")


def test_a_map_is_made_saved_and_found_again_after_a_restart(page, server, model, tmp_path):
    village(tmp_path)
    page.switch_workspace(tmp_path)
    for path in ("地块.shp", "水井.geojson", "村.gdb/道路"):
        page.item(path).get_by_role("button", name="加到地图").click()
        expect(page.item(path).get_by_role("button", name="定位")).to_be_visible()
    page.look_at(*at(2, 0.7), 14)
    assert page.drawn() == {"水井": 30, "道路": 1, "地块": 4}
    view = page.extent()

    model.add(
        [
            call("set_unique_value_renderer", layer="地块", field="地类", colors=["甲:#ff0000", "乙:#0000ff"]),
            call("set_layer_transparency", layer="地块", percent=0),
            call("set_simple_renderer", layer="道路", color="#00a000", size=6),
            call("set_labels", layer="水井", field="名"),
            call("set_labels", layer="地块", field="地类"),
        ],
        "好了。",
    )
    page.ask("按地类上色，再标上名称")
    expect(page.layer("地块").locator(".legend div")).to_have_text([HOSTILE, "甲", "乙"])
    assert [page.color_at(*at(*place)) for place in ((0.5, 0.8), (1.5, 0.8), (1.5, 0.25), (1.5, -0.3))] == [
        RED,
        BLUE,
        GREEN,
        GROUND,
    ]
    texts = [label["text"] for label in page.labels()]
    assert texts.count("甲") == 2 and 2 <= sum("水井" in text for text in texts) < 30
    assert_apart(page.labels())

    page.ask("/过滤图层 地块 人口 > 10")
    expect(page.layer("地块")).to_have_attribute("data-drawn", "3")
    assert page.color_at(*at(1.5, 0.8)) == GROUND
    assert page.extent() == view

    # The table and the map share one selection.
    page.item("地块.shp").get_by_text("地块.shp").click()
    rows, chosen = page.tab.locator("#fb-table tbody tr"), page.tab.locator("#fb-table tr[aria-selected=true]")
    page.tab.locator("#fb-table th", has_text="人口").click()
    expect(rows.locator("td:last-child")).to_have_text(["20", "30", "40"])
    rows.nth(1).click()
    expect(page.layer("地块")).to_contain_text("已选 1 个")
    assert is_selection(page.color_at(*at(0.5, 0.8))) and page.color_at(*at(2.5, 0.8)) == RED
    page.map.get_by_role("button", name="选择", exact=True).click()
    page.drag_map(at(1.5, 0.6), at(3.2, 0.9))
    expect(chosen.locator("td:last-child")).to_have_text(["20", "40"])
    assert is_selection(page.color_at(*at(2.5, 0.8))) and page.color_at(*at(0.5, 0.8)) == RED

    page.menu("绘制").get_by_role("button", name="画范围").click()
    for corner in ((0.5, -0.4), (2.5, -0.4), (2.5, 0.6)):
        page.click_map(*at(*corner))
    page.click_map(*at(0.5, 0.6), click_count=2)
    expect(page.layer("我画的范围")).to_have_attribute("data-drawn", "1")
    page.wait()
    model.add(call("clip", layer="地块", overlay="我画的范围"), "裁好了。")
    page.ask("用我画的范围裁剪地块")
    expect(page.steps.last).to_contain_text("只用了选中的")
    [piece] = read(tmp_path, "结果.gdb/地块_裁剪").geometry
    assert piece.bounds == pytest.approx((*at(2, 0), *at(2.5, 0.6)), abs=1e-4)  # a pixel is 0.00009°

    page.menu("书签").get_by_placeholder("书签名称").fill("村口")
    page.tab.keyboard.press("Enter")
    expect(page.map.locator(".toolbar button", has_text="村口")).to_be_attached()
    page.look_at(*at(2, 0.7), 13)
    page.menu("地图").get_by_placeholder("地图名称").fill("现状图")
    page.tab.keyboard.press("Enter")
    expect(page.steps.last).to_contain_text("地图已保存为「现状图」")
    page.ask("/新建地图")
    expect(page.layer("地块")).to_have_count(0)
    assert page.map.locator("img[src=x]").count() == page.tab.locator("img[src=x]").count() == 0

    page.tab.goto("about:blank")
    server.stop()
    server.start()
    page.open()
    page.menu("地图").get_by_role("button", name="现状图").click()
    expect(page.layer("地块")).to_contain_text("已选 2 个")
    page.menu("书签").get_by_role("button", name="村口").click()
    expect(page.map.locator(".leaflet-control-scale-line")).to_have_text("500 米")
    assert page.extent() == pytest.approx(view, abs=1e-4)
    assert page.drawn() == {"我画的范围": 1, "水井": 30, "道路": 1, "地块_裁剪": 1, "地块": 3}
    assert [page.color_at(*at(*place)) for place in ((0.3, 0.8), (1.5, 0.8), (1.5, 0.25))] == [RED, GROUND, GREEN]
    assert any("水井" in label["text"] for label in page.labels())
    # The command line sees the same map.
    assert Session(tmp_path).run("get_map_extent").data["extent"] == pytest.approx(page.extent())


def test_pictures_rasters_paging_and_measuring(page, tmp_path):
    x, y = (axis.ravel() for axis in np.mgrid[:110, :100])
    cells = shapely.box(*at(x / 50, y / 50), *at((x + 1) / 50, (y + 1) / 50))
    write(tmp_path, "县.gdb/图斑", cells, 4490, 类=np.where(x < 50, "西", "东"), 号=np.arange(len(x)))
    grid = {"transform": from_origin(*at(3, 2), 0.001, 0.001), "crs": "EPSG:4490", "dtype": "uint8"}
    with rasterio.open(tmp_path / "影像.tif", "w", "GTiff", 10, 20, 3, **grid) as raster:
        raster.write(np.reshape(GREEN, (3, 1, 1)) * np.ones((3, 20, 10), "uint8"))
    session = Session(tmp_path)
    done(session, "set_unique_value_renderer", layer="图斑", field="类", colors="西:#ff0000,东:#0000ff")
    done(session, "set_simple_renderer", layer="图斑", outline="无")
    done(session, "set_layer_transparency", layer="图斑", percent=0)
    done(session, "add_layer", layer="影像")
    page.switch_workspace(tmp_path)
    expect(page.layer("图斑")).to_have_attribute("data-drawn", "11000")
    for zoom in (14, 17):
        page.look_at(*at(1, 1), zoom)
        assert [page.color_at(*at(x, 1.01)) for x in (0.95, 1.05)] == [RED, BLUE]
    page.click_map(*at(1.01, 1.01))
    expect(page.map.locator(".attributes")).to_contain_text(f"类东号{50 * 100 + 50}")
    page.map.get_by_role("button", name="选中").click()
    expect(page.layer("图斑")).to_contain_text("已选 1 个")
    assert is_selection(page.color_at(*at(1.01, 1.01)))
    page.look_at(*at(2, 1), 14)
    assert [page.color_at(*at(x, 1)) for x in (2.9, 3.1)] == [GROUND, GREEN]

    page.layer("图斑").get_by_role("button", name="更多").click()
    page.layer("图斑").get_by_role("button", name="下移").click()
    expect(page.map.locator(".layers .name")).to_have_text(["影像", "图斑"])
    page.layer("图斑").get_by_role("button", name="属性表").click()
    page.tab.get_by_role("button", name="最后一页").click()
    expect(page.tab.locator("#fb-table tbody td:last-child").first).to_have_text("10900")
    page.tab.get_by_role("button", name="只看已选").click()
    expect(page.tab.locator("#fb-table tbody td:last-child")).to_have_text(["5050"])

    page.menu("测量").get_by_role("button", name="量距离").click()
    page.click_map(*at(0, 1))
    page.click_map(*at(3, 1))
    figure = page.map.locator(".hint b")
    expect(figure).to_contain_text("椭球面距离")
    # A degree of longitude is 96,476 m at 30.01° north, and a pixel 8 m.
    assert float(figure.inner_text().split()[1].replace(",", "")) == pytest.approx(0.03 * 96_476, abs=12)
    page.menu("绘制").get_by_role("button", name="画轨迹").click()
    page.drag_map(at(0, 0), at(1, 1), at(2, 0))
    expect(page.layer("我画的轨迹")).to_be_visible()
    page.wait()
    assert read(tmp_path, "结果.gdb/手绘").total_bounds == pytest.approx((*at(0, 0), *at(2, 1)), abs=2e-4)


def test_a_landmark_and_the_restaurants_near_it_are_marked(page, model, tmp_path):
    page.switch_workspace(tmp_path)
    page.show("设置")
    expect(page.tab.locator("#fb-TIANDITU_KEY input")).to_have_attribute("placeholder", "还没有填写")
    page.type("#fb-TIANDITU_KEY", KEY)
    page.tab.locator("#fb-save").click()
    expect(page.map.locator(".leaflet-control-attribution")).to_contain_text("天地图")
    model.add(
        call("geocode", address="天安门"),
        call("search_poi", keyword="餐厅", address="天安门", distance="500米"),
        "都标出来了。",
    )
    page.ask("天安门的坐标是多少？它周围500米有哪些餐厅？")

    places = json.loads((tmp_path / ".fishbone" / "map.json").read_text("utf-8"))["places"]
    expect(page.map.locator(".pin.landmark")).to_have_count(1)
    expect(page.map.locator(".pin.poi")).to_have_count(3)
    page.drawn()
    for place, pin in zip(places, page.map.locator(".pin").all(), strict=True):
        box = pin.bounding_box()
        assert (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) == pytest.approx(
            page.point(place["lon"], place["lat"]), abs=2
        )
        expect(pin).to_be_in_viewport()
    assert "天安门" in [label["text"] for label in page.labels()]
    page.click_map(places[0]["lon"] - 0.003, places[0]["lat"] - 0.003)
    expect(page.map.locator(".attributes .address")).to_contain_text("北京")
    page.map.get_by_role("button", name="存为图层").click()
    expect(page.map.locator(".layers li[data-drawn='4']")).to_be_visible()


def test_the_exported_page_opens_with_no_server(browser, tmp_path):
    village(tmp_path)
    session = Session(tmp_path)
    done(session, "set_unique_value_renderer", layer="地块", field="地类", colors="甲:#ff0000")
    done(session, "set_layer_transparency", layer="地块", percent=0)
    done(session, "set_labels", layer="地块", field="地类")
    done(session, "set_heatmap", layer="水井")
    done(session, "export_map", output="图.html", title="</title></script>" + HOSTILE)

    context = browser.new_context(offline=True)
    tab, requests, errors = context.new_page(), [], []
    tab.on("request", lambda request: requests.append(request.url[:5]))
    tab.on("pageerror", errors.append)
    tab.goto((tmp_path / "图.html").as_uri())
    expect(tab.locator("h1")).to_have_text("</title></script>" + HOSTILE)
    expect(tab.locator(".legend div")).to_have_text([HOSTILE, "甲", "乙"])
    assert tab.evaluate("sheet.placed.map((label) => label.text)").count("甲") == 2
    assert tab.locator("img.leaflet-image-layer").evaluate("(image) => image.decode().then(() => image.naturalWidth)")
    point = tab.evaluate("([lon, lat]) => ({...map.latLngToContainerPoint([lat, lon])})", at(2.5, 0.8))
    assert Page.color_in(tab, **point) == RED
    tab.mouse.click(**point)
    expect(tab.locator(".attributes")).to_contain_text("地类甲人口40")
    assert set(requests) <= {"file:", "data:"} and errors == [] and tab.evaluate("window.hacked") is None
    context.close()
