from tests.support import codes, done, parcels, point, refused, write

GOOD = "房1,,448000.120,4418000.456,45.678\n2,FW,448001.000,4418001.000,45.000"


def test_a_good_file_comes_back_byte_for_byte(session, tmp_path):
    (tmp_path / "点.dat").write_bytes(GOOD.encode("gbk"))
    result = done(session, "fix_dat", path="点.dat")
    assert "本来就是对的" in result.message and not result.rows and not result.warnings
    assert (tmp_path / "点_修复.dat").read_bytes() == GOOD.encode("gbk")


def test_a_repair_is_listed_and_a_second_changes_nothing(session, tmp_path):
    spoiled = "房1,448000.120,4418000.456,45.678,\n\n2,FW,448001.000,4418001.000,45.000"
    (tmp_path / "点.dat").write_text(spoiled, encoding="utf-8-sig")
    result = done(session, "DatFix", path="点.dat", output="一")
    assert [(row["line"], row["after"]) for row in result.rows] == [(1, GOOD.split()[0]), (2, "")]
    assert not done(session, "fix_dat", path="一.dat", output="二").rows
    for name in ("一.dat", "二.dat"):
        assert (tmp_path / name).read_bytes() == f"{GOOD}\n".replace("\n", "\r\n").encode("gbk")


def test_a_line_with_two_readings_writes_nothing_until_answered(session, tmp_path):
    (tmp_path / "点.dat").write_bytes(b"1,2,3,4,5")
    assert "第 1 行" in refused(session, tmp_path, "ambiguous", "fix_dat", path="点.dat")
    assert done(session, "fix_dat", path="点.dat", current="编码在最后").rows[0]["after"] == "1,5,2,3,4"


def test_points_go_back_to_the_file_they_came_from(session, tmp_path):
    content = f"{GOOD}\n".replace("\n", "\r\n").encode("gbk")
    (tmp_path / "点.dat").write_bytes(content)
    done(session, "table_to_points", layer="点.dat", output="高程点")
    assert not done(session, "export", layer="高程点", output="回.dat").warnings
    assert (tmp_path / "回.dat").read_bytes() == content


def test_any_point_layer_is_written_east_first_and_no_height_is_made_up(session, tmp_path):
    write(tmp_path, "桩.shp", [point(1.23456, 2), point(3, 4)], 桩号=["K0,1", "K2"], H=[7.5, None])
    result = done(session, "export", layer="桩", output="桩.dat", fields="桩号:点号,H")
    assert sorted(codes(result)) == ["crs_dropped", "no_height", "text_changed"]
    expected = ["K0、1,,500001.235,3400002.000,7.500", "K2,,500003.000,3400004.000,"]
    assert (tmp_path / "桩.dat").read_text("gbk").splitlines() == expected
    assert "只能存点" in refused(session, tmp_path, "unsupported", "export", layer=parcels(tmp_path), output="面.dat")
