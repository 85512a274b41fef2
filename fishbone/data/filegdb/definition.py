"""Changes to an item's XML definition. They are made in its text, so that the rest stays exactly as Esri wrote it."""

import re
from collections.abc import Callable, Sequence
from html import escape, unescape

from fishbone.data.filegdb.columns import Column, Kind

_ESRI_TYPES = {
    Kind.SHORT: "SmallInteger",
    Kind.LONG: "Integer",
    Kind.BIGINTEGER: "BigInteger",
    Kind.FLOAT: "Single",
    Kind.DOUBLE: "Double",
    Kind.TEXT: "String",
    Kind.DATE: "Date",
    Kind.DATEONLY: "DateOnly",
    Kind.TIMEONLY: "TimeOnly",
    Kind.TIMESTAMPOFFSET: "TimestampOffset",
    Kind.OID: "OID",
    Kind.GEOMETRY: "Geometry",
    Kind.BLOB: "Blob",
    Kind.GUID: "GUID",
    Kind.GLOBALID: "GlobalID",
    Kind.XML: "XML",
}


def with_text(xml: str, tag: str, text: str) -> str:
    """With this text in the first element of this name, if there is one."""
    return _with_content(xml, tag, lambda _: escape(text, quote=False))


def with_texts_replaced(xml: str, tag: str, old: str, new: str) -> str:
    """With `new` in every element of this name that holds `old`."""
    return _element(tag).sub(
        lambda found: with_text(found[0], tag, new) if _holds(found[0], tag, old) else found[0], xml
    )


def with_location(xml: str, name: str, path: str) -> str:
    old_name = _text(xml, "Name")

    def follow(found: re.Match[str]) -> str:
        return with_texts_replaced(found[0], "AliasName", old_name, name)

    # The class's alias comes after those of its fields. One that only repeats the name goes on doing so.
    xml = re.sub(r"<CLSID[\s>/].*", follow, xml, count=1, flags=re.DOTALL)
    return with_text(with_text(xml, "Name", name), "CatalogPath", path)


def with_field(xml: str, column: Column, domain: str = "") -> str:
    prefix = found[1] if (found := re.search(r"""xsi:type=["'](\w+:)""", xml)) else ""
    parts = {
        "Name": column.name,
        "AliasName": column.alias,
        "DomainName": domain,
        "FieldType": f"esriFieldType{_ESRI_TYPES[column.kind]}",
        "IsNullable": str(column.nullable).lower(),
    }
    content = "".join(f"<{tag}>{escape(text, quote=False)}</{tag}>" for tag, text in parts.items() if text)
    info = f'<GPFieldInfoEx xsi:type="{prefix}GPFieldInfoEx">{content}</GPFieldInfoEx>'
    return _with_content(xml, "GPFieldInfoExs", lambda others: others + info)


def without_field(xml: str, name: str) -> str:
    xml = _with_each(xml, "GPFieldInfoEx", "Name", name, lambda _: "")
    return _with_each(xml, "SubtypeFieldInfo", "FieldName", name, lambda _: "")


def with_field_renamed(xml: str, name: str, new_name: str) -> str:
    def rename(info: str) -> str:
        for tag in ("Name", "AliasName", "ModelName"):
            info = with_texts_replaced(info, tag, name, new_name)
        return info

    xml = _with_each(xml, "GPFieldInfoEx", "Name", name, rename)
    return _with_each(xml, "SubtypeFieldInfo", "FieldName", name, lambda info: with_text(info, "FieldName", new_name))


def with_field_alias(xml: str, column: Column) -> str:
    def set_alias(info: str) -> str:
        if not _element("AliasName").search(info):
            info = info.replace("</Name>", "</Name><AliasName/>", 1)
        return with_text(info, "AliasName", column.alias or column.name)

    # Esri leaves plain fields out of the definition.
    if not any(_holds(info[0], "Name", column.name) for info in _element("GPFieldInfoEx").finditer(xml)):
        return with_field(xml, column) if column.alias else xml
    return _with_each(xml, "GPFieldInfoEx", "Name", column.name, set_alias)


def with_extent(xml: str, extent: Sequence[float]) -> str:
    """A definition that states no extent is left without one."""

    def fill(content: str) -> str:
        for tag, value in zip(("XMin", "YMin", "XMax", "YMax"), extent, strict=False):
            content = with_text(content, tag, repr(value))
        return content

    return _element("Extent").sub(lambda found: fill(found[0]), xml, count=1)


def with_reference(xml: str, kind: str, wkt: str, code: int | None) -> str:
    """With this system, of Esri's `kind`, wherever one is stated. Lattices, tolerances and height datums stay."""

    def relabel(found: re.Match[str]) -> str:
        attributes = re.sub(r"\w+CoordinateSystem", kind, found[1] or "")
        content = found[2] or ""
        gone = ["WKT", "WKID", "LatestWKID"]
        gone += ["LeftLongitude"] * (not kind.startswith("Geographic")) + ["VCSWKID", "LatestVCSWKID"] * (not wkt)
        for tag in gone:
            content = _element(tag).sub("", content)
        # The schema fixes the order: WKT first, and the codes last but for those of the heights.
        codes = f"<WKID>{code}</WKID><LatestWKID>{code}</LatestWKID>" if code else ""
        head, mark, tail = content.partition("<VCSWKID>")
        text = f"<WKT>{escape(wkt)}</WKT>" if wkt else ""
        return f"<SpatialReference{attributes}>{text}{head}{codes}{mark}{tail}</SpatialReference>"

    return _element("SpatialReference").sub(relabel, xml)


def _element(tag: str) -> re.Pattern[str]:
    """Matches an element that holds no other of its name. The groups are its attributes and its content."""
    return re.compile(rf"<{tag}(\s[^>]*?)??(?:/>|(?<!/)>(.*?)</{tag}>)", re.DOTALL)


def _text(xml: str, tag: str) -> str:
    return unescape(found[2] or "") if (found := _element(tag).search(xml)) else ""


def _holds(xml: str, tag: str, text: str) -> bool:
    return _text(xml, tag).casefold() == text.casefold()


def _with_content(xml: str, tag: str, change: Callable[[str], str]) -> str:
    return _element(tag).sub(lambda found: f"<{tag}{found[1] or ''}>{change(found[2] or '')}</{tag}>", xml, count=1)


def _with_each(xml: str, tag: str, key: str, name: str, change: Callable[[str], str]) -> str:
    """Change the elements whose child `key` holds `name`."""
    return _element(tag).sub(lambda found: change(found[0]) if _holds(found[0], key, name) else found[0], xml)
