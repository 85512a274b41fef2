from tests.support import done


def export_map(session, folder, request):
    done(session, "add_layer", layer="地块")
