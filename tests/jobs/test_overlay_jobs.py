"""Daily overlay jobs on public data. The figures were worked out with other programs."""

import openpyxl
import shapely
from pytest import approx

from fishbone import Session
from tests.support import codes, done, files, read

CLASSES = ["city", "farmland", "garden", "water", "woodland"]


def sheet(path):
    head, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(head, row, strict=True)) for row in rows]


def test_transfer_matrix_and_what_farmland_became(real):
    folder = real("landuse")
    session = Session(folder)
    change = done(session, "intersect", layers=["2015", "2018"], output="变化")
    assert "DLMC_1 是「2018」的 DLMC" in change.message and "「2018」约 9,55" in change.message
    # 2018 covers 2,827,299 m² in all.
    assert change.data["outside"][1] == {"layer": "2018", "area": approx(2_827_299 - 2_817_745, abs=3)}

    matrix = done(session, "summarize", layer="变化", by="DLMC", pivot="DLMC_1", output="转移矩阵.xlsx")
    *rows, total = sheet(folder / "转移矩阵.xlsx")
    assert [row["DLMC"] for row in rows] == CLASSES == list(total)[1:6]
    assert [rows[1][name] for name in ("water", "city", "farmland")] == approx([78_057, 39_030, 5_416], rel=1e-4)
    assert (total["DLMC"], total["合计"]) == ("合计", approx(2_817_745, rel=1e-4))
    assert [row["合计"] for row in rows] == approx([sum(row[name] for name in CLASSES) for row in rows])
    assert [total[name] for name in CLASSES] == approx([sum(row[name] for row in rows) for name in CLASSES])
    assert "椭球面积，单位平方米" in rows[0]["说明"] and codes(change) == codes(matrix) == []

    guess = done(session, "summarize", layer="变化", by="DLMC_1", where="DLMC = '耕地'")
    assert codes(guess) == ["empty_result"] and "farmland" in guess.warnings[0].message


def test_schools_and_kilometres_of_road_in_each_district(real):
    folder = real("nanjing")
    session = Session(folder)
    done(session, "summarize_within", layer="行政区划", overlay="小学", output="各区")
    result = done(session, "summarize_within", layer="各区", overlay="国道_polyline", unit="公里", output="各区.xlsx")
    rows = sheet(folder / "各区.xlsx")
    schools, km = ({row["NAME"]: row[name] for row in rows} for name in ("Point_Count", "SUM_length"))
    assert (len(rows), sum(schools.values()), schools["六合区"]) == (13, 436, 76)
    assert (round(sum(km.values()), 2), round(km["江宁区"], 2)) == (252.52, 76.72)
    assert {name for name in km if km[name] == 0} == {"建邺区", "溧水县", "高淳县"}
    assert "椭球长度计，单位千米" in rows[0]["说明"] and codes(result) == []


def test_ground_taken_by_a_restricted_zone_and_what_is_left(real):
    folder = real("landuse")
    session, before = Session(folder), files(folder)
    cut = done(session, "intersect", layers=["2018", "restrictedArea"], output="压占")
    taken = done(session, "summarize", layer="压占", by="DLMC", unit="亩、平方米")
    left = done(session, "erase", layer="2018", overlay="restrictedArea", output="剩余")
    assert "DLMC_1 是「restrictedArea」的 DLMC" in cut.message
    assert round(taken.data["totals"]["SUM_area_亩"], 2) == 490.31
    assert round(next(row for row in taken.rows if row["DLMC"] == "farmland")["SUM_area_亩"], 2) == 27.33
    assert (left.data["area"], left.data["removed_area"]) == approx((2_500_424, 326_875), abs=1)
    assert left.data["area"] + taken.data["totals"]["SUM_area_平方米"] == approx(2_827_299, abs=1)
    rest = read(folder, "结果.gdb/剩余")
    assert rest.to_crs("+proj=cea +ellps=GRS80").area.sum() == approx(2_500_424, rel=1e-5)
    assert set(rest.geom_type) == {"MultiPolygon"} and rest.is_valid.all() and "椭球面积" in left.message
    assert before.items() <= files(folder).items() and codes(cut) == codes(taken) == codes(left) == []


def test_each_parcel_gets_the_earlier_class_that_covers_most_of_it(real):
    folder = real("landuse")
    result = done(Session(folder), "spatial_join", layer="2018", overlay="2015", match="重叠最大", output="对比.shp")
    joined, parcels, old = (read(folder, name) for name in ("对比.shp", "2018.shp", "2015.shp"))
    assert (len(joined), (joined["DLMC"] != joined["DLMC_1"]).sum()) == (120, 71)
    assert shapely.equals(joined.geometry, parcels.geometry).all()
    cover = old.dissolve("DLMC").geometry[joined["DLMC_1"]].to_numpy()
    shares = 100 * shapely.area(shapely.intersection(parcels.geometry, cover)) / parcels.area
    assert list(joined["OVERLAP_PC"]) == approx(list(shares), abs=0.01)
    assert "并列时取记录靠前的" in result.message and result.data["unmatched"] == 0


def test_schools_within_500_metres_of_a_national_road(real):
    folder = real("nanjing")
    args = {"layer": "小学", "overlay": "国道_polyline", "distance": "500米"}
    done(Session(folder), "spatial_join", **args, keep_all=False, output="临路")
    found, schools = read(folder, "结果.gdb/临路"), read(folder, "小学.shp", encoding="GBK")
    assert len(found) == found["TARGET_FID"].nunique() == 33
    fields = ["NAME", "KIND", "POP"]
    assert found[fields].to_numpy().tolist() == schools.loc[found["TARGET_FID"], fields].to_numpy().tolist()
    done(Session(folder), "near", layer="小学", overlay="国道_polyline", output="距离.shp")
    metres = read(folder, "距离.shp")["NEAR_DIST"]
    assert list(metres.index[metres <= 500]) == list(found["TARGET_FID"]) and (abs(metres - 500) < 2).sum() == 3
