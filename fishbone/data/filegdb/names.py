"""Which names ArcGIS accepts in a geodatabase."""

from typing import Literal

from fishbone.errors import FishBoneError, excerpt, listing

Role = Literal["class", "dataset", "field"]

_LABELS = {"class": "要素类或表", "dataset": "要素数据集", "field": "字段"}
_LIMITS = {"class": 160, "dataset": 160, "field": 64}
_SYSTEM_PREFIXES = ("gdb_", "sde_", "delta_")
_SQL_WORDS = frozenset(
    "ADD ALTER AND AS ASC BETWEEN BY COLUMN CREATE DATE DELETE DESC DROP EXISTS FOR FROM GROUP IN INSERT INTO IS LIKE "  # noqa: SIM905
    "NOT NULL OR ORDER SELECT SET TABLE UPDATE VALUES WHERE".split()
)


def check_name(name: str, role: Role) -> None:
    if fault := _fault(name, role):
        message = f"「{excerpt(name)}」不能用作{_LABELS[role]}的名称：{fault}。可以改用「{clean_name(name, role)}」。"
        raise FishBoneError("bad_argument", message)


def clean_name(name: str, role: Role) -> str:
    """The nearest valid name; a valid name is left as it is."""
    if not _fault(name, role):
        return name
    cleaned = "".join(char if _is_allowed(char) else "_" for char in name).strip("_")
    if not cleaned[:1].isalpha() or _has_system_prefix(cleaned, role):
        cleaned = ("F" if role == "field" else "T") + cleaned
    return cleaned + "_" if cleaned.upper() in _SQL_WORDS else cleaned[: _LIMITS[role]]


def _fault(name: str, role: Role) -> str:
    if not name:
        return "名称是空的"
    if len(name) > _LIMITS[role]:
        return f"超过了 {_LIMITS[role]} 个字"
    if others := dict.fromkeys(char for char in name if not _is_allowed(char)):
        return "只能用汉字、字母、数字和下划线，不能有" + listing(f"「{char}」" for char in others)
    if not name[0].isalpha():
        return "必须以汉字或字母开头"
    if _has_system_prefix(name, role):
        return "以 gdb_、sde_、delta_ 开头的名称是留给系统的"
    return "它是 SQL 保留字" if name.upper() in _SQL_WORDS else ""


def _is_allowed(char: str) -> bool:
    # GDAL cuts names that hold characters beyond the basic plane.
    return char in "0123456789_" or (char.isalpha() and ord(char) <= 0xFFFF)


def _has_system_prefix(name: str, role: Role) -> bool:
    return role != "field" and name.lower().startswith(_SYSTEM_PREFIXES)
