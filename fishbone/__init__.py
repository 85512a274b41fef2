"""小鱼骨, a GIS assistant. `Session` and `Result` are the public interface; every other module is private."""

from typing import TYPE_CHECKING

from fishbone.result import Result

if TYPE_CHECKING:
    from fishbone.session import Session

__all__ = ["Result", "Session"]


def __getattr__(name: str) -> object:
    # The GIS libraries take most of a second to load, which `fishbone --help` should not pay.
    if name == "Session":
        from fishbone.session import Session

        return Session
    raise AttributeError(f"module 'fishbone' has no attribute {name!r}")
