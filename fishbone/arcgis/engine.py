"""Which engine runs a call."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import arcpy_scripts
from fishbone.arcgis.install import require_python

_engine: ContextVar[str] = ContextVar("engine", default="open")


def has_script(tool_name: str) -> bool:
    modules = (module.name for module in pkgutil.iter_modules(arcpy_scripts.__path__))
    return not tool_name.startswith("_") and tool_name in modules


def choose(engine: str, tool_name: str) -> str:
    """The engine, "open" or "arcgis", that runs this tool when the user asks for `engine`."""
    if engine != "arcgis" or not has_script(tool_name):
        return "open"
    require_python()
    return "arcgis"


@contextmanager
def using(engine: str) -> Iterator[None]:
    token = _engine.set(engine)
    try:
        yield
    finally:
        _engine.reset(token)


def is_active() -> bool:
    return _engine.get() == "arcgis"
