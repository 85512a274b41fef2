"""A quick pass over a drawing's tags: which CAD layers it uses, and whether it is whole."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from fishbone import storage
from fishbone.data.formats.text import check_size
from fishbone.errors import FishBoneError, excerpt

BINARY_START = b"AutoCAD Binary DXF"
CASS = "SOUTH"  # the application under which CASS keeps an entity's code
XREF = 4  # in a block's flags
_START = re.compile(rb"(\xef\xbb\xbf)?\s*(0\s+SECTION|999\s)")
_LINE_END = re.compile(r"\r?\r\n|\r|\n")
_ESCAPE = re.compile(r"\\U\+([0-9A-Fa-f]{4})|\\M\+5([0-9A-Fa-f]{4})")
_WANTED = {"0", "1", "2", "8", "66", "67", "70", "1001"}
_NOT_ENTITIES = ("SECTION", "ENDSEC", "BLOCK", "ENDBLK", "VERTEX", "SEQEND", "ATTRIB", "ATTDEF", "VIEWPORT")


def drawing_text(path: Path) -> str:
    """In the encoding that the text shows: Chinese programs seldom declare theirs."""
    check_size(path.name, path.stat().st_size)
    raw = path.read_bytes()
    if raw.startswith(b"AC10"):
        raise FishBoneError("bad_file", f"「{path.name}」其实是 DWG 文件。请在 CAD 里另存为 DXF 后重试。")
    if not _START.match(raw[:4096]):
        raise FishBoneError("bad_file", f"「{path.name}」不是 DXF 文件。请核对扩展名，或在 CAD 里重新另存为 DXF。")
    if b"EOF" not in raw[-4096:]:
        raise damaged(path)
    lines = _LINE_END.split(storage.decode(raw, path.name).lstrip())
    return "\n".join(map(str.rstrip, lines))  # ezdxf would not know "TEXT " for TEXT


def damaged(path: Path) -> FishBoneError:
    return FishBoneError("bad_file", f"「{path.name}」不完整或已损坏。请重新拷贝，或在 CAD 里修复后另存为 DXF。")


def external(path: Path, address: str) -> FishBoneError:
    cause = f"「{path.name}」有外部参照，指向「{excerpt(unescaped(address))}」，图形不全在这个文件里。"
    return FishBoneError("unsupported", cause + "请在 CAD 里绑定或拆离外部参照，再另存为 DXF。")


def unescaped(text: str) -> str:
    r"""\U+5B97 and \M+5D7DA both spell 宗."""
    spelled = _ESCAPE.sub(lambda m: chr(int(m[1], 16)) if m[1] else bytes.fromhex(m[2]).decode("gbk", "replace"), text)
    return spelled.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def member_name(layer: str) -> str:
    return re.sub(r"[/\\]", "_", unescaped(layer)).strip() or "0"


def outline(path: Path) -> list[str]:
    stat = path.stat()
    return _outline(path, stat.st_size, stat.st_mtime_ns)


@lru_cache(maxsize=1024)
def _outline(path: Path, *_version: int) -> list[str]:
    layers: dict[str, list[str]] = defaultdict(list)  # of each block; model space is ""
    inserts: dict[str, set[str]] = defaultdict(set)
    section = block = ""
    for tags in _records(drawing_text(path)):
        if tags["0"] == "SECTION":
            section, block = tags.get("2", ""), ""
        elif tags["0"] == "BLOCK":
            block = tags.get("2", "").casefold()
            if tags.get("70", "").isdecimal() and int(tags["70"][:9]) & XREF:
                raise external(path, tags.get("1") or block)
        if section not in ("BLOCKS", "ENTITIES") or tags["0"] in _NOT_ENTITIES or tags.get("67") == "1":
            continue
        if not block or tags.get("8", "0") != "0":  # in a block, layer 0 means that of the insertion
            layers[block].append(tags.get("8", "0"))
        if tags["0"] == "INSERT" and tags.get("66") != "1" and tags.get("1001") != CASS:
            inserts[block].add(tags.get("2", "").casefold())
    reached, seen = [""], {""}
    for name in reached:
        reached += sorted(inserts[name] - seen)
        seen |= inserts[name]
    names: dict[str, str] = {}
    for layer in dict.fromkeys(layer for name in reached for layer in layers[name]):
        names.setdefault(member_name(layer).casefold(), member_name(layer))
    return list(names.values())


def _records(text: str) -> Iterator[dict[str, str]]:
    """The first value of each wanted group code, for each record."""
    lines = iter(text.split("\n"))
    tags = {"0": ""}
    for code, value in zip(map(str.strip, lines), lines, strict=False):
        if code == "0":
            yield tags
            tags = {}
        if code in _WANTED and (code not in tags or value == CASS):
            tags[code] = value.strip()
