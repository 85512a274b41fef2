"""CASS point files."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated

from fishbone import storage
from fishbone.data.changes.files import WriteFile
from fishbone.data.items import Item
from fishbone.data.tables.dat import read_dat_lines
from fishbone.data.targets import Target
from fishbone.errors import FishBoneError, listing
from fishbone.geo.filing.dat_repair import repair
from fishbone.geo.filing.text import ENCODING, encoded
from fishbone.toolkit import Choice, Flag, Outcome, tool
from fishbone.toolkit.files import FileName, FileOutput

_LAYOUTS = {"A": "编码在第二列 CASS 标准", "B": "编码在最后 code_last", "C": "没有编码 无编码 no_code"}


@tool(
    "修复 DAT",
    "create",
    aliases="DatFix",
    keywords="dat cass 南方 逗号 错位 修复dat 展不了点",
    example=("修复测点.dat里错位的逗号", {"path": "测点.dat"}),
    headings={"line": "行号", "before": "原来", "after": "改后", "change": "改动"},
)
def fix_dat(
    path: Annotated[Item, FileName("DAT 文件")],
    layout: Annotated[str, Choice("改成的排法", _LAYOUTS)] = "A",
    current: Annotated[
        str | None, Choice("原来的排法", {key: _LAYOUTS[key] for key in "AB"}, hint="只在被问到时填")
    ] = None,
    swap: Annotated[bool, Flag("对调东、北坐标")] = False,
    *,
    output: Annotated[Target, FileOutput(suffix="修复", formats=("dat", "txt"), hint="以 .dat 结尾的路径")],
) -> Outcome:
    """把逗号错位的 CASS 点文件改成「点名,编码,东坐标,北坐标,高程」，另存一份，列出改过的每一行。"""
    if not path.file.is_file():
        raise FishBoneError("bad_argument", f"「{path.ref}」不是文件。请写出一个 .dat 文件；多个文件请用「批量处理」。")
    lines = read_dat_lines(path.file, current or "")
    texts, repairs = repair(path.file.name, lines, layout, swap)
    raw = path.file.read_bytes()
    is_gbk = storage.decode(raw, path.name).encode(ENCODING) == raw
    content = raw if is_gbk and not repairs else encoded(texts)
    count = sum(line.point is not None for line in lines)
    unreadable = [line.number for line in lines if not line.point and not line.is_blank]
    if repairs:
        kinds = "；".join(f"{change} {times} 行" for change, times in Counter(one.change for one in repairs).items())
        found = f"改了 {len(repairs)} 行（{kinds}）：第 {listing(one.line for one in repairs)} 行，坐标的数字未动"
    else:
        found = "读得懂的行无需修改" if unreadable else "逗号的位置本来就是对的，没有改动任何一行"
    found += f"；另有 {len(unreadable)} 行读不懂，仍需手工改正" if unreadable else ""
    saved = "已原样另存" if content == raw else "已按 GBK 编码存放"
    return Outcome(
        f"「{path.file.name}」有 {count} 个点，{found}。{saved}在 {output.item.ref}。",
        {"count": count, "repaired": len(repairs), "unreadable": unreadable},
        [asdict(one) for one in repairs],
        WriteFile(output, content, f"{count} 个点"),
    )
