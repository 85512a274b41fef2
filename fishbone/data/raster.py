"""Opening a GeoTIFF, and nothing that only claims to be one."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fishbone.data.items import KIND_LABELS, Item, sidecars
from fishbone.errors import FishBoneError

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

MAX_CELLS = 2_500_000_000
MAX_BANDS = 256
_MAX_SIDE = 500_000
_MAX_BLOCK_CELLS = 2**27  # GDAL unpacks a whole block to read one cell of it
_CACHE_BYTES = 128 * 2**20
_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def open_raster(item: Item) -> Iterator["DatasetReader"]:
    """The rasterio dataset. Cells that cannot be read inside the block become a refusal too."""
    _check_is_file(item)
    with gdal_settings(), reading(item):
        for file in sidecars(item.file):
            _check_sidecar(item, file)
        with _open_tiff(item, item.file) as dataset:
            _check_size(item, dataset)
            yield dataset


@contextmanager
def reading(item: Item) -> Iterator[None]:
    from rasterio.errors import RasterioIOError

    try:
        yield
    except RasterioIOError as error:
        raise _broken(item) from error


def gdal_settings() -> AbstractContextManager[object]:
    """GDAL's cache would otherwise grow to a twentieth of the computer's memory."""
    import rasterio

    return rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, GDAL_TIFF_INTERNAL_MASK=True)


def _check_is_file(item: Item) -> None:
    if item.kind != "raster":
        raise FishBoneError(
            "bad_argument",
            f"「{item.ref}」是{KIND_LABELS[item.kind]}，不是能读取的栅格。请选择 GeoTIFF（.tif）；"
            "其他栅格格式请先转成 GeoTIFF，矢量图层可以先用「矢量转栅格」。",
        )
    if item.member:
        raise FishBoneError(
            "unsupported", f"「{item.ref}」是存在地理数据库里的栅格，不能直接读取。请先在 ArcGIS 里把它导出成 TIFF。"
        )


def _check_sidecar(item: Item, file: Path) -> None:
    """GDAL opens pyramids and masks with any driver, so one of them could be a VRT that leads anywhere."""
    suffix = file.suffix.lower()
    if file.is_symlink():
        raise _points_elsewhere(item, file)
    if suffix in (".ovr", ".msk"):
        if not _head(file).startswith(_TIFF_MARKS):
            raise _points_elsewhere(item, file)
        _open_tiff(item, file).close()
    elif suffix == ".aux" and _head(file).upper().startswith(b"EHFA_HEADER_TAG") and _head(file)[15:] != b"\0":
        raise _points_elsewhere(item, file)


def _open_tiff(item: Item, file: Path) -> "DatasetReader":
    import rasterio

    if not _head(file).startswith(_TIFF_MARKS):
        raise FishBoneError(
            "bad_file", f"「{item.ref}」的内容不是 TIFF，可能只是改了扩展名。请用原来的软件重新导出成 GeoTIFF。"
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        dataset = rasterio.open(file, driver="GTiff")
    if dataset.tags(ns="OVERVIEWS"):  # names another file as its pyramid
        dataset.close()
        raise _points_elsewhere(item, file)
    return dataset


def _check_size(item: Item, dataset: "DatasetReader") -> None:
    rows, columns = dataset.block_shapes[0]
    if dataset.width * dataset.height > MAX_CELLS or max(dataset.shape) > _MAX_SIDE or dataset.count > MAX_BANDS:
        raise FishBoneError(
            "too_large",
            f"「{item.ref}」有 {dataset.width} × {dataset.height} 个像元、{dataset.count} 个波段，超过了上限"
            f"（{MAX_CELLS // 10**8} 亿个像元，每边 {_MAX_SIDE} 个，{MAX_BANDS} 个波段）。请先分幅。",
        )
    if rows * columns * dataset.count > _MAX_BLOCK_CELLS:
        raise FishBoneError("too_large", f"「{item.ref}」没有分块存储，内存装不下。请重新导出成分块（tiled）的 TIFF。")
    last = f"{(dataset.width - 1) // columns}_{(dataset.height - 1) // rows}"
    start, size = (dataset.get_tag_item(f"BLOCK_{tag}_{last}", "TIFF", dataset.count) for tag in ("OFFSET", "SIZE"))
    if int(start or 0) + int(size or 0) > item.file.stat().st_size:
        raise _broken(item)


def _head(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(16)


def _broken(item: Item) -> FishBoneError:
    return FishBoneError("bad_file", f"栅格「{item.ref}」不完整或已损坏，读不出像元。请重新拷贝或下载这个文件。")


def _points_elsewhere(item: Item, file: Path) -> FishBoneError:
    return FishBoneError(
        "bad_file",
        f"「{file.name}」或它的附属文件指向别处的数据，或者不是正常的金字塔文件，所以没有读取「{item.ref}」。"
        "请移走同名的 .ovr、.msk、.aux.xml 文件，或重新导出这个栅格。",
    )
