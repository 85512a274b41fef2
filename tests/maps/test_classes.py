from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fishbone.errors import FishBoneError
from fishbone.maps import colors
from fishbone.maps.breaks import class_limits
from fishbone.maps.document import Theme
from fishbone.maps.symbols import class_labels, classify


def spread(values, uppers):
    classes = np.searchsorted(uppers, values)
    return sum(values[classes == one].var() * (classes == one).sum() for one in set(classes))


@given(st.lists(st.integers(-50, 200), min_size=4, max_size=9, unique=True), st.integers(2, 4))
def test_natural_breaks_are_the_best_of_all_ways_to_part_the_values(values, count):
    values = np.array(sorted(values), float)
    best = min(spread(values, cuts) for cuts in combinations(values[:-1], count - 1))
    assert spread(values, class_limits(values, count, "natural_breaks")[1:]) == pytest.approx(best)


def test_natural_breaks_find_the_gaps_among_many_values():
    values = np.concatenate([np.linspace(0, 1, 5000), np.linspace(50, 51, 30), np.linspace(90, 91, 3)])
    assert class_limits(values, 3, "natural_breaks") == [0, 1, 51, 91]


def test_the_other_methods():
    values = np.arange(1.0, 101)
    assert class_limits(values, 3, "equal_interval") == [1, 34, 67, 100]
    assert class_limits(values, 4, "quantile") == [1, 25, 50, 75, 100]
    assert class_limits(np.array([0.0, 4, 4, 4, 4, 4, 4, 8]), 4, "std") == [0, 2, 4, 6, 8]
    assert class_limits(np.array([7.0, 7]), 5, "quantile") == [7, 7]


@given(
    st.lists(st.floats(-1e7, 1e7).map(lambda value: round(value, 6)), min_size=1, max_size=30),
    st.sampled_from(["natural_breaks", "quantile", "equal_interval"]),
)
def test_every_value_falls_in_the_class_whose_legend_holds_it(values, method):
    limits = class_limits(np.array(values), 5, method)
    theme = Theme("graduated", "值", ["#000000"] * (len(limits) - 1), limits)
    for value, number in zip(values, classify(theme, pd.Series(values)), strict=True):
        low, high = (float(limit.lstrip(">")) for limit in class_labels(theme)[number].split(" – "))
        assert low - 1e-4 <= value <= high + 1e-4


def test_upper_limits_count_and_nulls_and_new_values_are_set_apart():
    graded = Theme("graduated", "值", ["#000000"] * 2, [0, 10, 20])
    assert classify(graded, pd.Series([0, 10, 10.5, 20, 21, -1, None])).tolist() == [0, 0, 1, 1, 2, 2, 3]
    kinds = Theme("unique", "值", ["#000000"] * 2, ["耕地", "林地"])
    assert classify(kinds, pd.Series(["林地", "耕地 ", "水域", "", None])).tolist() == [1, 0, 2, 3, 3]


@pytest.mark.parametrize("word", ["#F00", "ff0000", "red", "255，0，0", "rgb(255, 0, 0)"])
def test_a_colour_in_its_usual_spellings(word):
    assert colors.parse_color(word) == "#ff0000"


def test_shades_ramps_and_refusals():
    assert (
        sum(colors.rgb(colors.parse_color("浅蓝色")))
        > sum(colors.rgb(colors.parse_color("蓝")))
        > sum(colors.rgb(colors.parse_color("深蓝")))
    )
    assert colors.parse_ramp(["从红到绿"]) == list(colors.RAMPS["绿红"][::-1])
    assert colors.blend(colors.parse_ramp(["黑色", "白色"]), 4) == ["#000000", "#555555", "#aaaaaa", "#ffffff"]
    for word in ("五彩斑斓", "300,0,0", "red;background:url(x)"):
        with pytest.raises(FishBoneError, match="不认识"):
            colors.parse_color(word)


def test_land_classes_get_their_customary_hues_and_other_names_do_not():
    farm, forest, pond, dry = map(colors.rgb, colors.for_classes(["水田", "乔木林地", "坑塘水面", "旱地"], False))
    assert min(farm[:2]) > farm[2] and np.argmax(forest) == 1 and np.argmax(pond) == 2 and dry != farm
    districts = colors.for_classes(["溧水县", "玄武区", "鼓楼区"], False)
    assert districts == colors.for_classes(["甲", "乙", "丙"], False)
    assert len(set(colors.for_classes(list(map(str, range(100))), False))) == 100
