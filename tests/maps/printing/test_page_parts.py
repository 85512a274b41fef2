from itertools import combinations

import numpy as np
import pytest
import shapely
from pyproj import Geod, Transformer

from fishbone.errors import collect_warnings
from fishbone.maps.labelling import Label
from fishbone.maps.printing import paper
from fishbone.maps.printing.frame import Frame
from fishbone.maps.printing.furniture import degrees_text
from fishbone.maps.printing.labels import Labeller
from fishbone.maps.printing.legend import Legend, Row
from fishbone.maps.printing.pen import Pen
from fishbone.maps.symbols import Symbol

MERCATOR = Transformer.from_crs(4326, 3857, always_xy=True)
SQUARE = Frame((0, 0, 100, 100), (0, 0, 100, 100), 1000)


@pytest.mark.parametrize("latitude", [0, 18.2, 34, 53.5, -33])
def test_the_scale_is_true_on_the_ellipsoid_in_both_directions(latitude):
    x, y = MERCATOR.transform(114, latitude)
    frame = Frame.around((x - 1, y - 1, x + 1, y + 1), (10, 20, 210, 120), True, 10_000)
    (west, east), (south, north) = MERCATOR.transform(frame.bounds[::2], frame.bounds[1::2], direction="INVERSE")
    geod = Geod(ellps="GRS80")
    assert geod.inv(west, latitude, east, latitude)[2] == pytest.approx(2000, abs=0.01)
    assert geod.inv(114, south, 114, north)[2] == pytest.approx(1000, abs=0.01)


def test_a_fitted_scale_is_the_next_round_one_that_shows_everything():
    assert Frame.around((0, -10, 1930, 10), (0, 0, 200, 100), True).scale == 10_000  # 9,650 would just fit


@pytest.mark.parametrize(
    ("degrees", "step", "text"),
    [
        (113.05, 30, "113°03′00″E"),
        (113.05, 60, "113°03′E"),
        (-70, 3600, "70°W"),
        (190, 3600, "170°W"),
        (1 + 59.9 / 3600, 0.1, "1°00′59.9″E"),
    ],
)
def test_degrees_are_written_as_finely_as_the_step(degrees, step, text):
    assert degrees_text(degrees * 3600, step, "EW") == text


def written(labels):
    """The box, in millimetres, that Matplotlib gives each line of text."""
    with paper.blank(100, 100) as figure:
        labeller = Labeller(Pen(figure), SQUARE)
        labeller.keep_clear(labels, 1)
        labeller.write(labels, 3, "#000000", 1)
        texts = [text for text in figure.axes[0].texts if not text.get_path_effects()]
        assert len(figure.axes[0].texts) == 2 * len(texts)  # each has its halo
        return [(t.get_text(), shapely.box(*t.get_window_extent().extents * 25.4 / figure.dpi)) for t in texts]


def test_labels_avoid_each_other_the_points_and_the_neat_line():
    points = np.random.default_rng(4).uniform(0, 100, (120, 2))
    boxes = [box for _, box in written([Label("实验小学", x, y, 0, 0) for x, y in points])]
    assert 30 < len(boxes) < 120
    assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
    assert all(
        shapely.box(0, 0, 100, 100).contains(box) and box.distance(shapely.MultiPoint(points)) > 0.5 for box in boxes
    )


def test_a_name_is_folded_into_its_parcel_but_a_number_is_not_and_a_steep_road_reads_downwards():
    labels = [Label("锦绣家园", 20, 20, 0, 7), Label("12345678", 50, 20, 0, 7), Label("文化路", 80, 50, 88, 60)]
    found = written(labels)
    assert [text for text, _ in found] == ["锦绣", "家园", "文", "化", "路"]
    assert found[2][1].centroid.y > found[4][1].centroid.y


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("count", [0, 5, 40, 400])
def test_a_legend_keeps_to_its_room_and_counts_what_it_leaves_out(count, is_wide):
    rows = [Row(f"地类{n}", Symbol("", "#000000", "", 1, 8)) for n in range(count)]
    legend = Legend.fitted(rows, 110, 90, is_wide)
    listed = [row for column in legend.columns for row in column if row.look]
    assert legend.size[0] <= 110 and legend.size[1] <= 90
    assert listed == rows[: count - legend.left_out] and bool(legend.left_out) == (count == 400)
    if count == 400:
        with collect_warnings() as warnings, paper.blank(110, 90) as figure:
            legend.draw(Pen(figure), (0, 0, 110, 90))
        assert f"{400 - len(listed)} 项" in warnings[0]["message"]
