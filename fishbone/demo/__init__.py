"""The demo town that a first start opens. It is invented, and generated the same way every time."""

import tempfile
from pathlib import Path

GEODATABASE = "城区.gdb"
DEM = "DEM.tif"
EXAMPLES = (
    "给道路做500米缓冲区",
    "每种地类各有多少个地块？",
    "哪些学校在洪涝范围内？",
    "把育才小学的学生数改为1200",
)
# Bottom first.
_MAP_COLORS = {
    "边界": "#b8b2a4",
    "地块": "#9dbf7f",
    "小区": "#e9a35c",
    "河流": "#4a9fdc",
    "道路": "#6b7280",
    "学校": "#d9453d",
}


def ensure(folder: Path) -> Path:
    """The town's geodatabase in `folder`. If it is missing, it is written and put on the map, with a DEM beside it."""
    gdb = folder / GEODATABASE
    if gdb.exists() or gdb.is_symlink():
        return gdb

    from fishbone.data.items import file_item
    from fishbone.data.workspace import Workspace
    from fishbone.data.write import write_member
    from fishbone.demo.relief import write_dem
    from fishbone.demo.town import build
    from fishbone.maps import store

    classes = build()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".demo-", dir=folder) as aside:
        built = Path(aside, GEODATABASE)
        for name, features in classes.items():
            write_member(built, name, features)
        write_dem(Path(aside, DEM))
        try:
            built.rename(gdb)
        except OSError:
            if gdb.exists():  # another start was quicker
                return gdb
            raise
        if not (folder / DEM).exists():
            Path(aside, DEM).rename(folder / DEM)
    with store.editing(Workspace(folder)) as shown:
        for name, color in _MAP_COLORS.items():
            item = file_item(GEODATABASE, gdb).inside(name, "feature_class")
            shown.add(item, classes[name].geometry).color = color
    return gdb
