"""The operations of `fishbone.geo`, with the same signatures, computed by ArcGIS."""

from fishbone.errors import FishBoneError
from fishbone.geo.features import Features


def buffer(
    features: Features, distances: list[float], *, side: str, end: str, dissolve: bool, by: list[str]
) -> tuple[Features, str]:
    raise FishBoneError("unsupported", "缓冲区还不能用 ArcGIS 引擎执行。请改用内置引擎。")
