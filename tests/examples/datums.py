def fit_transform(session, folder, request):
    rows = ["点名,原X,原Y,新X,新Y", "A,3400000,500000,3399950,500110", "B,3401000,502000,3400950,502110"]
    (folder / "公共点.csv").write_text("\n".join(rows), encoding="gbk")
