from tests.support import done


def import_boundary_txt(session, folder, request):
    done(session, "export_boundary_txt", layer="地块", output="报批.txt")
