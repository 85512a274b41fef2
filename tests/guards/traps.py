"""What the tests of the guards share."""

from contextlib import contextmanager

import pytest

from fishbone.errors import collect_warnings

trap_and_twin = pytest.mark.parametrize("is_trap", [True, False], ids=["trap", "twin"])


@contextmanager
def warned(*codes, when=True, saying=""):
    """The block raises exactly these warnings; or none, unless `when`."""
    with collect_warnings() as warnings:
        yield
    assert [warning["code"] for warning in warnings] == (list(codes) if when else []), warnings
    assert all(saying in warning["message"] for warning in warnings), warnings
