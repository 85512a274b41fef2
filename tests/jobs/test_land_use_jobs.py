"""Land-survey jobs on public data. The figures were worked out with other programs."""

from decimal import Decimal

import openpyxl
from pytest import approx

from fishbone import Session
from tests.support import box, codes, done, files, read, refused, write


def test_adjusting_to_a_control_area(real):
    folder = real("landuse")
    before = files(folder)
    result = done(Session(folder, True), "adjust_area", layer="2018", field="平差面积", total="282.70公顷")
    areas = read(folder, "2018.shp")["平差面积"]
    assert sum(Decimal(str(area)) for area in areas) == Decimal("2827000.00")
    assert (len(areas), (areas >= 0).all(), areas.equals(areas.round(2))) == (120, True, True)
    assert result.data["difference"] == approx(-299, abs=1)
    assert all(words in result.message for words in ("差值 -29", "椭球", "按面积比例", "0.01"))
    assert [name for name, digest in files(folder).items() if before.get(name, digest) != digest] == ["2018.dbf"]


def test_numbering_schools_by_district(real):
    folder = real("nanjing")
    session = Session(folder, True)
    args = {"layer": "小学", "field": "编号", "overlay": "行政区划", "pattern": "玄武区-001"}
    done(session, "number_features", **args)
    schools = read(folder, "小学.shp", encoding="GBK")
    districts = read(folder, "行政区划.shp", encoding="GBK")
    for name, shape in zip(districts["NAME"], districts.geometry, strict=True):
        inside = schools[schools.within(shape)].sort_values("编号")
        assert list(inside["编号"]) == [f"{name}-{n:03}" for n in range(1, len(inside) + 1)]
        assert inside.geometry.y.is_monotonic_decreasing
    assert schools["编号"].nunique() == 436
    assert schools["编号"][schools["编号"].str.startswith("玄武区")].max() == "玄武区-026"
    assert done(session, "number_features", by="NAME", order="从北到南", **args).data["changed"] == 0


def test_converting_land_classes(real):
    folder = real("tables")
    (book,) = folder.glob("*.xlsx")
    _, *pairs = openpyxl.load_workbook(book)["通用"].values
    names = [*(name for name, _ in pairs), "月球用地"]
    stored = ["0101" if name == "水田" else None for name in names]
    write(folder, "库.gdb/图斑", [box(n, 0, n + 1, 1) for n in range(69)], DLBM=stored, DLMC=names)
    session, args = Session(folder, True), {"layer": "图斑", "field": "用地用海"}
    assert "通用" in refused(session, folder, "ambiguous", "convert_classes", table=book.name, **args)

    result = done(session, "convert_classes", table=f"{book.name}/通用", **args)
    undecided = {name: new for name, new in pairs if new == "待细分"}
    assert {row["value"]: row["reason"] for row in result.rows} == undecided | {"月球用地": "对照表里没有"}
    assert (len(undecided), codes(result)) == (7, ["not_converted"])
    parcels = read(folder, "库.gdb/图斑")
    assert list(parcels["用地用海"].fillna("待细分")) == [*(new for _, new in pairs), "待细分"]
    assert list(parcels["DLBM"].dropna()) == ["0101"]

    (folder / "代码.csv").write_text("名称,代码\n水田,0101\n旱地,0103\n", encoding="gbk")
    done(session, "convert_classes", layer="图斑", table="代码.csv", field="新代码")
    assert sorted(read(folder, "库.gdb/图斑")["新代码"].dropna()) == ["0101", "0103"]
