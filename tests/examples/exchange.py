def table_to_points(session, folder, request):
    (folder / "点位.csv").write_text("名称,经度,纬度\n甲,114.1,32.1\n", encoding="gbk")
