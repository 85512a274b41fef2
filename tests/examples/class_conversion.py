def convert_classes(session, folder, request):
    (folder / "对照表.csv").write_text("原地类,用地用海\n耕地,耕地\n住宅用地,居住用地\n", encoding="gbk")
