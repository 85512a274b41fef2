import pytest

from fishbone.survey.shifts import to_bd09, to_gcj02, unshifted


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


@pytest.mark.parametrize(
    ("shift", "true", "shifted"),
    [
        (to_gcj02, (118.675, 24.874), (118.6795453, 24.8710903)),
        (to_bd09, (116.3975, 39.9087), (116.4101166, 39.9164427)),
        (to_bd09, (118.675, 24.874), (118.6859902, 24.8774503)),
    ],
)
def test_there_and_back(shift, true, shifted):
    assert shift(*true) == pytest.approx(shifted, abs=1e-6)
    assert unshifted(shift, *shifted) == pytest.approx(true, abs=1e-6)
