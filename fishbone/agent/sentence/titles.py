"""What a new or renamed thing is called, and the texts that go on a map or into a file's header."""

import re

from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.new_names import CALLING, DEFINITION, NAME, SAVING, trimmed
from fishbone.toolkit import Param, Text
from fishbone.toolkit.map_names import Name

OPEN = "[: “「\"'‘《]*"
_THING = "(?:文件)?(?:地理)?(?:数据库|文件夹|目录|要素数据集|数据集|要素类|图层|(?<=[点线面])层|书签|地图|gdb|库)"
_RENAMING = "(?:改|换|更名|命名|修改|变更|设置?)(?:个?名[字称]?)?[成为叫作]+|改名|重命名"
_LINK = "(?:[就也要]|给它|帮我)*(?:[写填]上(?!海)|[改设写填换起取]置?)?(?:叫做?|[是为成写像如]|用(?!地)|类似)*"
# The words that introduce a text, by parameter.
_LABELS = {
    "title": "图名|标题|题目",
    "author": "制图单位|制图人|落款|署名",
    "note": "说明|备注|注明",
    "producer": "(?:数据)?(?:产生|生产|填报)单位",
    "alias": "别名",
    "pattern": "格式|形如|样式|类似",
}


def spend_name(form: Form, lead: str, end: str = "") -> str | None:
    """The name that follows the pattern `lead`, and comes before `end`."""
    for match in re.finditer(
        f"(?:{lead}){OPEN}(?=(?P<name>{NAME}{{1,60}}{'?' * bool(end)})[”」\"'’]?(?:{end}))", form.rest
    ):
        start = match.start("name")
        quoted = [one for one in form.free("name") if one.start == start]
        name = trimmed(match["name"].partition("□")[0])
        if quoted or name:
            return form.spend(quoted[0].span if quoted else (start, start + len(name)))
    return None


def fill_names(form: Form) -> None:
    """Before the layers, since a new name may contain an old one."""
    for param in form.empty(Text, Name):
        name = None
        if param.name in _LABELS:
            lead = f"(?:{_LABELS[param.name]}){_LINK}"
            name = spend_name(form, lead)
            if (label := form.says(lead)) and name:
                form.spend(label.span())
        elif param.name == "name" and not (form.param("alias") and "别名" in form.text and "字段名" not in form.text):
            name = _known_bookmark(form, param) or given_name(form) or spend_name(form, _RENAMING)
            name = name or (_beside_its_kind(form) if not form.param("layer") and not form.param("path") else None)
        elif param.name == "path":
            name = given_name(form) or spend_name(form, ",名[字称][是为]?") or _beside_its_kind(form)
        if name and form.param("field") and re.fullmatch(DEFINITION, name.lower()):
            form.doubts.append(name)
        elif name:
            form.args[param.name] = re.sub("^书签(?=..)", "", name) if "书签" in param.kind.label else name
    pattern = form.param("pattern")
    if pattern and "pattern" not in form.args and (sample := form.says(r"[a-z]+[-_]?0+1(?!\d)")):
        form.args["pattern"] = form.spend(sample.span())
    led = form.says("([a-z]+-?)[开打]头,?(?:后面|加)?(?=[^,]位)")  # XQ开头三位数
    if pattern and led and (digits := form.first("Ⓝ数?字?", (led.end(), len(form.text)))):
        form.args["pattern"] = form.words(led.span(1)) + "1".zfill(min(int(form.at(digits.start()).number), 20))
        form.spend(led.span())
        form.spend(digits.span())


def _known_bookmark(form: Form, param: Param) -> str | None:
    for name in sorted(form.sentence.bookmarks, key=len, reverse=True) if "书签" in param.kind.label else ():
        if not form.free("name") and (match := form.says(re.escape(name.lower()))):
            return form.spend(match.span())
    return None


def given_name(form: Form) -> str | None:
    names = form.free("name")
    called = [
        one for one in names if form.follows(f"(?:{CALLING}|{SAVING}|{_RENAMING}|名字|[制贝份][为成]){OPEN}", one)
    ]
    chosen = called[-1:] or [one for one in names if "." in one.name or not form.param("where")][-1:]
    if not chosen or (
        form.follows("^|[把将给对] ?", chosen[0]) and "." in chosen[0].name and form.tool.effect != "map"
    ):
        return None
    if cue := re.compile(f"(?:名字|名称)就?(?:{CALLING}|[是用为叫]|{_RENAMING})?{OPEN}$").search(
        form.rest, 0, chosen[0].start
    ):
        form.spend(cue.span())
    return form.take(chosen[0]).name


def _beside_its_kind(form: Form) -> str | None:
    """新建文件夹 成果, or 建一个成果文件夹."""
    verb = (
        "(?:[新创]建|建立?|打开|回到|[跳转切]到|删[除掉]|移除|去掉|[添加存]加?[成为]?|把)(?:一?[个张]"
        "|一下)?(?:空的?|新的?)?"
    )
    for pattern in (
        f"{_THING}[: ]*(?P<name>{NAME}+)(?=,|$)",
        f"{verb}(?P<name>{NAME}+?)的?(?:这个|那个|那张)?{_THING}",
    ):
        for match in re.finditer(pattern, form.rest):
            name = trimmed(match["name"])
            if name and not re.search(
                "^[里中下吧一点线面空个新]$|^[里中下]|删|保存|存一|□|^(这|那|当前|现在)|^一?[个张]", name
            ):
                return form.spend((match.start("name"), match.start("name") + len(name)))
    return None
