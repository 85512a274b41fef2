"""A thing in the workspace, and what is inside it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from fishbone.data import filegdb, geopackage, shapefile, tables, unzip
from fishbone.data.ogr import list_layers
from fishbone.errors import FishBoneError

# Extension → format and kind.
_FORMATS = {
    ".gdb": ("gdb", "gdb"),
    ".gpkg": ("gpkg", "gpkg"),
    ".xlsx": ("xlsx", "workbook"),
    ".gpx": ("gpx", "gpx"),
    ".zip": ("zip", "zip"),
    ".shp": ("shp", "feature_class"),
    ".geojson": ("geojson", "feature_class"),
    ".json": ("geojson", "file"),
    ".csv": ("csv", "table"),
    ".tsv": ("csv", "table"),
    ".dat": ("dat", "table"),
    ".txt": ("csv", "file"),
    ".tif": ("file", "raster"),
    ".tiff": ("file", "raster"),
}
KIND_LABELS = {
    "folder": "文件夹",
    "gdb": "地理数据库",
    "gpkg": "GeoPackage",
    "workbook": "Excel 工作簿",
    "gpx": "GPX 轨迹",
    "zip": "压缩包",
    "dataset": "要素数据集",
    "feature_class": "要素类",
    "table": "表",
    "raster": "栅格",
    "relationship": "关系类",
    "domain": "属性域",
    "network": "网络",
    "topology": "拓扑",
    "other": "其他",
    "file": "文件",
}
LAYER_KINDS = ("feature_class", "table")
CONTAINER_KINDS = ("folder", "gdb", "gpkg", "workbook", "gpx", "zip", "dataset")
_LAYER_DRIVERS = {"gpkg": "GPKG", "gpx": "GPX"}

Signature = tuple[tuple[str, int, int, int], ...]


@dataclass(frozen=True)
class Item:
    ref: str  # as users write it, relative to the workspace: 城区.gdb/交通/道路
    file: Path  # the file or folder that holds it; inside a zip, the unpacked copy
    format: str
    kind: str
    member: str = ""  # its name inside `file`
    dataset: str = ""
    alias: str = ""
    zipped: bool = False
    internal: bool = False  # a table that a network or raster keeps for itself

    @property
    def name(self) -> str:
        return self.member or (self.file.name if self.kind == "folder" else self.file.stem)

    def inside(self, member: str, kind: str, dataset: str = "") -> "Item":
        """A member of this container, which need not exist yet."""
        ref = "/".join(part for part in (self.ref, dataset, member) if part)
        return replace(self, ref=ref, kind=kind, member=member, dataset=dataset)

    @property
    def container(self) -> "Item":
        """The file or geodatabase that holds this member."""
        if not self.member:
            return self
        return file_item(self.ref.rsplit("/", 2 if self.dataset else 1)[0], self.file, self.zipped)


def file_item(ref: str, file: Path, zipped: bool = False) -> Item:
    """A file or folder, known by its extension. It need not exist yet."""
    suffix = file.suffix.lower()
    if suffix != ".gdb" and file.is_dir():
        return Item(ref, file, "folder", "folder", zipped=zipped)
    return Item(ref, file, *_FORMATS.get(suffix, ("file", "file")), zipped=zipped)


def children(item: Item) -> list[Item]:
    """What lies directly inside. A shapefile is one item; a geodatabase lists the members of its datasets too."""
    if item.kind == "folder":
        return _folder_children(item.ref, item.file, item.zipped)
    if item.kind == "zip":
        if item.zipped:
            raise FishBoneError("unsupported", f"「{item.ref}」是压缩包里的压缩包。请先把外层解压。")
        return _folder_children(item.ref, unzip.unpacked(item.file), zipped=True)
    if item.kind == "gdb":
        return [
            replace(item.inside(entry.name, entry.kind, entry.dataset), alias=entry.alias, internal=entry.internal)
            for entry in filegdb.entries(item.file)
        ]
    if item.kind == "dataset":
        return [child for child in children(item.container) if child.dataset == item.member]
    if item.kind == "workbook":
        return [item.inside(sheet, "table") for sheet in tables.sheet_names(item.file)]
    if item.kind == "gpkg" and geopackage.has_no_layers(item.file):
        return []
    if item.kind in _LAYER_DRIVERS:
        layers = list_layers(item.file, _LAYER_DRIVERS[item.kind])
        return [item.inside(name, "feature_class" if has_shapes else "table") for name, has_shapes in layers]
    return []


def files_of(item: Item) -> list[Path]:
    """The files that hold this item's data."""
    if item.format == "shp":
        return shapefile.parts(item.file)
    if item.format == "gdb" and item.member:
        return filegdb.table_files(item.file, item.member)
    return list(files_under(item.file))


def files_under(path: Path) -> Iterator[Path]:
    """Every file at or below `path`, without the lock files that ArcGIS leaves."""
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file() and file.suffix != ".lock":
            yield file


def signature(item: Item) -> Signature:
    """Differs once the item's data has changed. Cheap: no content is read."""
    if not item.file.exists():
        return ()
    stats = ((file, file.stat()) for file in files_of(item))
    return tuple((file.name, stat.st_size, stat.st_mtime_ns, stat.st_ino) for file, stat in stats)


def _folder_children(ref: str, folder: Path, zipped: bool) -> list[Item]:
    # A name that starts with "~$" is the marker that Excel keeps beside an open workbook.
    files = [file for file in sorted(folder.iterdir()) if not file.name.startswith((".", "~$", "__MACOSX"))]
    stems = {file.stem.casefold() for file in files if file.suffix.lower() == ".shp"}
    return [
        file_item(f"{ref}/{file.name}" if ref else file.name, file, zipped)
        for file in files
        if file.suffix != ".lock" and not shapefile.is_sidecar(file.name, stems)
    ]
