"""DXF drawings, through ezdxf. Each CAD layer that holds something in model space is a member."""

from dataclasses import replace
from pathlib import Path

from fishbone.data.formats.base import FID, Contents, Format, Keeps, Member, Placing, in_memory, larger_than
from fishbone.data.formats.dxf.outline import BINARY_START, outline
from fishbone.errors import listing, warn
from fishbone.geo.features import Features
from fishbone.geo.fields import Field

# The fields that a drawing has a place for. ArcGIS gives the first three these names too.
_FIELDS = {"Layer": ("layer", "图层"), "Text": ("text", "注记"), "Entity": ("entity",)}


# ezdxf is slow to load, so the modules that import it are loaded when a drawing is read or written.
def _members(path: Path) -> list[Member]:
    with path.open("rb") as file:
        is_binary = file.read(len(BINARY_START)) == BINARY_START
    if not is_binary:
        return [Member(name) for name in outline(path)]
    from fishbone.data.formats.dxf.read import layer_names

    return [Member(name) for name in layer_names(path)]


def _open(path: Path, member: str) -> Contents:
    from fishbone.data.formats.dxf.read import read_layer

    return in_memory(read_layer(path, member), FID)


def _reopen(path: Path) -> tuple[str, Features]:
    from fishbone.data.formats.dxf.read import read_written

    features = read_written(path)
    layers = set(features.table["Layer"])
    return layers.pop() if len(layers) == 1 else "", features


def _prepare(features: Features) -> Features:
    kept = {}
    for name, spellings in _FIELDS.items():
        if found := next((field for field in features.fields if field.name.casefold() in spellings), None):
            kept[found.name] = name
    # What reading a drawing adds is no attribute of the user's.
    lost = [field.name for field in features.fields if field.name not in (*kept, "Handle", "Elevation")]
    if lost:
        advice = "" if "Text" in kept.values() else "要把某个字段标在图上，请在导出的字段里写“字段名:注记”。"
        warn("attributes_dropped", f"DXF 没有属性表，{listing(lost)} 未写入。{advice}")
    table = features.table[list(kept)].astype("str").rename(columns=kept)
    return replace(features, fields=tuple(Field(name, "TEXT") for name in kept.values()), table=table)


def _write(path: Path, features: Features, placing: Placing) -> None:
    from fishbone.data.formats.dxf.write import write_dxf

    write_dxf(path, features, placing.member)


DXF = Format(
    "dxf",
    "DXF",
    (".dxf",),
    "drawing",
    _open,
    _write,
    _members,
    Keeps(attributes=False, measures=False, rows_without_shape=False, crs="none"),
    _prepare,
    _reopen,
    is_large=larger_than(2**20),
    has_parts=True,
    outlines_are_lines=True,
)
