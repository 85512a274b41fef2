import pytest

from fishbone.errors import collect_warnings
from fishbone.maps.printing import paper
from fishbone.maps.printing.lettering import width_of, wrapped
from tests.maps.printing.reading import fonts, svg, texts


def printed(folder, text):
    with collect_warnings() as warnings, paper.blank(60, 20) as figure:
        figure.text(0.1, 0.5, wrapped(text, 10, 1000))
        (folder / "字.svg").write_bytes(paper.finished(figure, "svg", 72, text))
    return svg(folder / "字.svg"), warnings


def test_chinese_and_the_rarer_characters_of_place_names_come_from_the_own_font(tmp_path):
    tree, warnings = printed(tmp_path, "塆垴硚埇镕 ㎡ ² 22°57′30″")
    assert (fonts(tree), warnings) == ({"NotoSansSC-Regular"}, [])


def test_another_font_draws_what_the_own_one_lacks(tmp_path):
    tree, warnings = printed(tmp_path, "地ب")  # DejaVu Sans, which comes with Matplotlib, has Arabic
    assert (len(fonts(tree)), warnings) == (2, [])
    assert not any("LastResort" in name for name in fonts(tree))


def test_a_character_that_no_font_has_is_named(tmp_path):
    _, (warning,) = printed(tmp_path, "地\U000e0fff")
    assert warning["code"] == "missing_glyphs" and "U+E0FFF" in warning["message"]


def test_formulas_markup_and_control_characters_stay_text(tmp_path):
    tree, _ = printed(tmp_path, "$\\frac{$ \x01--><script>")
    assert texts(tree)[0].startswith("$\\frac{$ ") and not tree.findall(".//{*}script")


def test_long_text_is_wrapped_and_then_loses_its_middle():
    assert width_of("地块", 10) == pytest.approx(20, rel=1e-3)
    assert wrapped("一二三四五六", 10, 40, 2) == "一二三四\n五六"
    assert wrapped("一二三四，五", 10, 40, 2) == "一二三\n四，五"
    assert wrapped("幸福镇红旗村村民委员会第十二组", 10, 70) == "幸福镇红…二组"
