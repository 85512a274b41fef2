"""Loading the big libraries sooner, in processes that are FishBone's own."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_libraries() -> Iterator[None]:
    """What is loaded here stays to the end, so the garbage collector need not walk it: not now, later or at exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
