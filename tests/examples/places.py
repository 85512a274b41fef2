from tests.maps.mock_tianditu import serving
from tests.support import done


def geocode(session, folder, request):
    mock = serving(request.getfixturevalue("monkeypatch"))
    next(mock)
    request.addfinalizer(mock.close)


reverse_geocode = search_poi = geocode


def save_places(session, folder, request):
    geocode(session, folder, request)
    done(session, "search_poi", keyword="餐厅", address="天安门")
