from tests.support import done


def open_document(session, folder, request):
    done(session, "save_document", name="现状图")
