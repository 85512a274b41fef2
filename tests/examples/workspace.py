from tests.support import done


def undo(session, folder, request):
    done(session, "create_folder", path="成果")
