from tests.support import done


def goto_bookmark(session, folder, request):
    done(session, "add_bookmark", name="城东")


list_bookmarks = remove_bookmark = goto_bookmark
