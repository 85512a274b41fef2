import pytest

from fishbone.errors import FishBoneError
from fishbone.web.commands import parse


@pytest.mark.parametrize(
    "text",
    [
        "/buffer layer=道路 distance=500米",
        "/缓冲区 道路 500米",
        "／Buffer　道路　距离＝500米",
        '/buffer  distance="500米"\nin_features=“道路” ',
    ],
)
def test_spellings_of_one_command(text):
    assert parse(text) == ("buffer", {"layer": "道路", "distance": "500米"})


@pytest.mark.parametrize(
    "where",
    ["地类 = '耕地'", "a=1 AND limit=2 or b=3", "名称 = 'x limit=3  y'", '"地类" = \'林地\' AND "权属" IS NULL'],
)
def test_a_filter_is_kept_whole(where):
    assert parse(f"/query_features layer=我的 地块 where={where} limit=5")[1] == {
        "layer": "我的 地块",
        "where": where,
        "limit": "5",
    }


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("/", "写出工具"),
        ("/no_such_tool", "没有叫"),
        ("/buffer layer=a distnce=5", "没有参数「distnce」"),
        ("/buffer a layer=b", "写了两次"),
        ("/list_layers 多余", "哪个参数"),
    ],
)
def test_mistakes_are_named(text, said):
    with pytest.raises(FishBoneError, match=said):
        parse(text)
