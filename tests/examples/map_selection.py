from tests.support import done


def zoom_to_selected(session, folder, request):
    done(session, "select_by_attribute", layer="小区", where="人口 > 3000")


get_selected_features = clear_selection = zoom_to_selected
