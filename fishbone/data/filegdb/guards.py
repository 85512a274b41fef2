"""What is refused because it cannot be changed without harm. Everything here only reads."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NoReturn

from fishbone.data.editor import Action
from fishbone.data.filegdb import indexes
from fishbone.data.filegdb.catalog import WORK_ON_A_COPY, Catalog, Item
from fishbone.data.filegdb.columns import REQUIRED, Column, Kind
from fishbone.data.filegdb.names import Role, check_name
from fishbone.data.filegdb.table import Table
from fishbone.errors import FishBoneError

_LABELS = {"relationship": "关系类", "topology": "拓扑", "network": "网络", "raster": "栅格数据", "other": "扩展数据集"}
_MEASURES = ("AreaFieldName", "LengthFieldName")
_TRACKING = ("CreatorFieldName", "CreatedAtFieldName", "EditorFieldName", "EditedAtFieldName")


def is_editable(item: Item, column: Column) -> bool:
    """False where ArcGIS keeps the value up itself."""
    if column.kind in (Kind.OID, Kind.GLOBALID, Kind.GEOMETRY, Kind.RASTER):
        return False
    if not item.definition:
        return not (column.flags & REQUIRED and column.name.casefold().endswith(("_area", "_length")))
    is_tracking = item.text("EditorTrackingEnabled") == "true" and _has_role(item, column, _TRACKING)
    is_locked = item.field_info(column.name).findtext("Editable") == "false"
    return not (is_tracking or is_locked or _has_role(item, column, _MEASURES))


def check_writable(catalog: Catalog, tables: Iterable[str] = ()) -> None:
    name = catalog.gdb.name
    if catalog.is_version_9:
        _refuse(f"「{name}」是 ArcGIS 9.x 格式的地理数据库，只能读取。")
    if (catalog.gdb / ".ogrtransaction_backup").exists():
        _refuse(f"「{name}」里留有其他程序（如 QGIS）没做完的编辑 .ogrtransaction_backup，不能再修改。")
    for path in (path for table in tables for path in catalog.files(table)):
        if not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222:
            _refuse(f"「{name}」里的文件 {path.name} 是只读的。请去掉整个文件夹的只读属性；也")


def check_can_remove(gdb: Path, name: str) -> None:
    """Raise if the item may not be deleted or renamed."""
    catalog = Catalog(gdb)
    check_writable(catalog)
    for item in catalog.with_members(catalog.find(name)):
        _check_is_users(catalog, item)
        if item.kind not in ("dataset", "feature_class", "table"):
            _refuse(f"「{item.name}」是{_LABELS[item.kind]}，只能在 ArcGIS 中删除或改名。")
        _check_not_in(catalog.controllers(item), item, "删除或改名")
        if f"fras_ras_{item.name.casefold()}" in catalog.numbers:
            _refuse(f"「{item.name}」含有栅格字段，只能在 ArcGIS 中删除或改名。")


def check_name_is_free(catalog: Catalog, name: str, role: Role, besides: Item | None = None) -> None:
    check_name(name, role)
    if (holder := catalog.get(name)) and holder != besides:
        raise FishBoneError("bad_argument", f"「{catalog.gdb.name}」里已经有「{holder.name}」。请换一个名称。")


def check_can_copy(catalog: Catalog, item: Item) -> None:
    if catalog.is_version_9:
        _refuse(f"「{catalog.gdb.name}」是 ArcGIS 9.x 格式的地理数据库，不能原样复制其中的数据。")
    if item.kind == "dataset":
        return
    if item.kind not in ("feature_class", "table"):
        raise FishBoneError("unsupported", f"「{item.name}」不是要素类或表，不能单独复制。可以复制整个地理数据库。")
    _check_is_users(catalog, item)
    _check_no_raster(item, catalog.table(item.name))
    if _is_special(item) and catalog.controllers(item):
        _refuse(f"「{item.name}」是依附于其他数据的特殊要素类（如关联注记、几何网络），不能原样复制。")


def check_can_edit(catalog: Catalog, item: Item, table: Table, action: Action, names: Sequence[str]) -> None:
    check_writable(catalog, [item.name])
    _check_is_users(catalog, item)
    _check_no_raster(item, table)
    if table.has_64_bit_ids:
        _refuse(f"「{item.name}」使用 64 位 OBJECTID，小鱼骨不能修改。")
    indexes.listed(table)
    columns = [column for name in names if (column := table.layout.find(name))]
    if action == "add_fields" or (action == "write_field" and names and not columns):
        return
    if _is_special(item):
        _refuse(f"「{item.name}」是注记、几何网络等特殊要素类，它的内容只能在 ArcGIS 中修改。")
    if action in ("delete_fields", "alter_field"):
        for column in columns:
            if use := _use_of(catalog, item, column):
                _refuse(f"「{item.name}」的字段「{column.name}」是{use}，不能删除或改名。")
    else:
        _check_can_change_rows(catalog, item, table, action)
        for column in columns:
            if not is_editable(item, column):
                _refuse(f"「{item.name}」的字段「{column.name}」由地理数据库自动维护，不能写入。请改用别的字段；也")
            if action == "write_field" and (tie := _tie_of(catalog, item, column)):
                _refuse(f"「{item.name}」的字段「{column.name}」是{tie}，改写它会使两者不一致。请在 ArcGIS 中操作；也")


def check_can_relabel(gdb: Path, name: str) -> None:
    """Raise if the coordinate system of this class, or of this feature dataset and its classes, may not be changed."""
    catalog = Catalog(gdb)
    for item in catalog.with_members(catalog.find(name)):
        if item.kind == "feature_class":
            _check_not_in([tie for tie in catalog.controllers(item) if tie.kind != "relationship"], item, "改坐标系")
            check_can_edit(catalog, item, catalog.table(item.name), "add_fields", [])
        elif item.kind not in ("dataset", "relationship"):
            _refuse(f"「{name}」里有{_LABELS.get(item.kind, '表')}「{item.name}」，改坐标系会使两者不一致。")


def _check_can_change_rows(catalog: Catalog, item: Item, table: Table, action: Action) -> None:
    if item.xml.find("AttributeRules/*") is not None:
        _refuse(f"「{item.name}」带有属性规则，只有 ArcGIS 能在修改时执行它们。")
    if "true" in (item.text("ChangeTracked"), item.text("ReplicaTracked")):
        _refuse(f"「{item.name}」开启了变更追踪或复本同步，在 ArcGIS 之外的修改不会被记录。")
    controllers = catalog.controllers(item)
    if action == "delete_rows":
        _check_not_in(controllers, item, "删除它的行")
    if action == "append_rows":
        _check_not_in([other for other in controllers if other.kind != "relationship"], item, "追加行")
        if table.layout.shape and table.layout.shape_type not in (1, 2, 3, 4):
            _refuse(f"「{item.name}」是多面体要素类，不能追加行。")


def _use_of(catalog: Catalog, item: Item, column: Column) -> str:
    """What depends on the field, if anything does."""
    name = column.name.casefold()
    if _has_role(item, column, _TRACKING):
        return "编辑者追踪字段"
    if _has_role(item, column, ["SubtypeFieldName"]):
        return "子类型字段"
    is_required = column.flags & REQUIRED or item.field_info(name).findtext("Required") == "true"
    if is_required or column.kind in (Kind.OID, Kind.GEOMETRY, Kind.GLOBALID) or _has_role(item, column, _MEASURES):
        return "必需字段"
    if _mentions(item.texts("AttributeRules//*") | item.texts("FieldGroups//*"), name):
        return "属性规则或条件值用到的字段"
    return _tie_of(catalog, item, column)


def _tie_of(catalog: Catalog, item: Item, column: Column) -> str:
    """The relationship class or network that relies on the field's values, if one does."""
    name = column.name.casefold()
    for other in [*catalog.controllers(item), *([item] if item.kind == "relationship" else [])]:
        if other.kind == "relationship" and name in _keys(other, item):
            return f"关系类「{other.name}」的关联字段"
        if other.kind != "relationship" and _mentions(other.texts(".//*"), name):
            return f"{_LABELS[other.kind]}「{other.name}」用到的字段"
    return ""


def _keys(relationship: Item, item: Item) -> set[str]:
    """The key fields of a relationship class that lie in `item`."""

    def keys(*roles: str) -> set[str]:
        return {
            key for role in roles for key in relationship.texts(f".//*[KeyRole='esriRelKeyRole{role}']/ObjectKeyName")
        }

    if item is relationship:
        return keys("OriginForeign", "DestinationForeign")
    found = set()
    if item.name.casefold() in relationship.texts("OriginClassNames/Name"):
        found |= keys("OriginPrimary")
    if item.name.casefold() in relationship.texts("DestinationClassNames/Name"):
        found |= keys("DestinationPrimary") or keys("OriginForeign")
    return found


def _mentions(texts: Iterable[str], name: str) -> bool:
    """Whether a text is the field's name or refers to it in a script: [name], !name!, "name", $feature.name."""
    reference = re.compile(rf"""(^|[\[!"'.]){re.escape(name)}(?!\w)""")
    return any(reference.search(text) for text in texts)


def _has_role(item: Item, column: Column, roles: Iterable[str]) -> bool:
    return any(item.text(role).casefold() == column.name.casefold() for role in roles)


def _is_special(item: Item) -> bool:
    return item.text("FeatureType") not in ("", "esriFTSimple")


def _check_is_users(catalog: Catalog, item: Item) -> None:
    if catalog.is_internal(item):
        _refuse(f"「{item.name}」是 ArcGIS 为网络、拓扑、栅格或附件自动维护的内部表，不能单独改动。")
    if not item.definition:
        _refuse(f"「{item.name}」没有在地理数据库中注册，不能改动。")


def _check_no_raster(item: Item, table: Table) -> None:
    if any(column.kind == Kind.RASTER for column in table.layout.columns):
        _refuse(f"「{item.name}」含有栅格字段，小鱼骨不能修改或原样复制它。")


def _check_not_in(controllers: Sequence[Item], item: Item, verb: str) -> None:
    if controllers:
        first = controllers[0]
        _refuse(
            f"「{item.name}」参与了{_LABELS[first.kind]}「{first.name}」，{verb}会使两者不一致。请在 ArcGIS 中操作；也"
        )


def _refuse(cause: str) -> NoReturn:
    raise FishBoneError("unsupported", cause + WORK_ON_A_COPY)
