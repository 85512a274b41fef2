import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import CRS

from fishbone.errors import FishBoneError, collect_warnings
from fishbone.geo.features import Features
from fishbone.geo.fields import Field
from fishbone.geo.split import MAX_PARTS, by_attribute, by_zone
from tests.support import box, line, point

HALVES = [box(0, 0, 10, 20), box(10, 0, 20, 20)]


def layer(shapes, geometry, names=None):
    column = {Field("名", "TEXT"): names or [f"{n:03}" for n in range(len(shapes))]}
    return Features.build("图层", column, shapes, geometry, CRS(4547))


def cut(shapes, geometry, zones=HALVES, names=None):
    with collect_warnings() as warnings:
        parts = by_zone(layer(shapes, geometry), layer(zones, "polygon", names), "名")
    return [part.features for part in parts], [warning["message"] for warning in warnings]


def test_what_lies_on_a_shared_border_is_given_to_one_zone():
    (left, right), warnings = cut([point(10, 5), point(20, 5)], "point")
    assert (list(left.table.index), list(right.table.index), warnings) == ([1], [2], [])
    (left, right), warnings = cut([line((5, 2), (10, 2), (10, 9), (13, 9))], "line")
    assert (left.shapes[0].length, right.shapes[0].length, warnings) == (5 + 7, 3, [])


def test_zones_of_one_name_are_one_part_and_zones_with_no_name_are_kept():
    zones = [box(0, 0, 2, 10), box(2, 0, 5, 10), box(5, 0, 10, 10), box(50, 0, 60, 10)]
    parts, _ = cut([box(0, 0, 10, 10)], "polygon", zones, ["a", None, "a", "b"])
    assert [list(shapely.area(part.shapes)) for part in parts] == [[70], [], [30]]


def test_all_that_is_left_out_or_counted_twice_is_listed():
    shapes = [None, box(50, 0, 51, 1), box(19, 0, 21, 1), box(1, 1, 2, 2), box(6, 6, 7, 7)]
    _, (blank, outside, partly, twice) = cut(shapes, "polygon", [*HALVES, box(0, 0, 3, 3)])
    assert [text[-2] for text in (blank, outside, partly, twice)] == list("1234")
    assert "没有图形" in blank and "一部分" in partly and "重复" in twice


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=2, unique=True),
        min_size=1,
        max_size=6,
    )
)
def test_lines_on_a_grid_of_zones_add_up(ends):
    lines = [line(*((x * 5, y * 5) for x, y in pair)) for pair in ends]
    parts, warnings = cut(lines, "line", [box(x, y, x + 10, y + 10) for x in (0, 10) for y in (0, 10)])
    assert sum(shapely.length(part.shapes).sum() for part in parts) == pytest.approx(sum(one.length for one in lines))
    assert not warnings


def test_numbers_are_named_as_they_are_written():
    table = Features.build("表", {Field("值", "FLOAT"): [2.0, None, 0.1, 2.0]})
    assert [(part.value, len(part.features)) for part in by_attribute(table, "值")] == [("0.1", 1), ("2", 2), (None, 1)]


def test_too_many_values_are_refused():
    with pytest.raises(FishBoneError, match=f"最多拆成 {MAX_PARTS}"):
        by_attribute(Features.build("表", {Field("值", "LONG"): range(MAX_PARTS + 1)}), "值")
