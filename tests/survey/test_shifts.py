import pytest

from fishbone.survey.shifts import to_gcj02


@pytest.mark.parametrize(
    ("true", "shifted"),
    [
        ((116.3975, 39.9087), (116.4037436, 39.9101035)),
        ((118.675, 24.874), (118.6795453, 24.8710903)),
        ((2.35, 48.85), (2.35, 48.85)),
    ],
)
def test_the_shift_matches_published_values_and_stops_outside_china(true, shifted):
    assert to_gcj02(*true) == pytest.approx(shifted, abs=1e-6)
