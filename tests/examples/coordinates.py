from tests.support import box, write


def define_crs(session, folder, request):
    write(folder, "草图.shp", [box(0, 0, 10, 10)], 名称=["甲"])
    (folder / "草图.prj").unlink()
