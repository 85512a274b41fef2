import pytest

from fishbone.web.markup import cell, prose, tag
from fishbone.web.transcript import Transcript


def test_text_and_attributes_are_escaped():
    made = tag("p.a", "<b>", [tag("i", 0), None, False], title='"><b>')
    assert made == '<p class="a" title="&quot;&gt;&lt;b&gt;">&lt;b&gt;<i>0</i></p>'


@pytest.mark.parametrize(
    "text", ["1~2 和 3~4", "2*3*4", "2**3**4", "a_b_c 和 _缓冲_", "![a](b) [c](d)", r"D:\数据\_新\*.shp"]
)
def test_a_models_words_keep_every_character(text):
    assert prose(text) == f"<p>{text}</p>\n"


def test_bold_works_beside_chinese_punctuation():
    assert prose("面积**“<大于>”**五") == "<p>面积<strong>“&lt;大于&gt;”</strong>五</p>\n"


@pytest.mark.parametrize(
    ("value", "shown"),
    [(320102199001011234, "320102199001011234"), (38512345.6789, "38512345.6789"), (0.1 + 0.2, "0.3"), ("007", "007")],
)
def test_cells_show_the_value(value, shown):
    assert f">{shown}</td>" in cell(value)


def test_an_answer_counts_once_and_for_its_own_step():
    transcript = Transcript()
    for _ in range(2):
        transcript.close()
        transcript.take({"type": "tool_start", "tool": "delete", "args": {}})
        transcript.answer(transcript.entries[-1].token, True)  # before the question
        transcript.take({"type": "confirm", "preview": {}})
    first, second = transcript.entries
    transcript.answer(first.token, True)
    assert (first.answer, second.answer) == (None, None)
    transcript.answer(second.token, False)
    transcript.answer(second.token, True)
    assert second.answer is False
