"""Names that a sentence gives to what it asks for: 结果叫…, 存成…, a quotation, or a file that is not there."""

import re
from collections.abc import Iterator

from fishbone.agent.sentence.mentions import Mention
from fishbone.toolkit import FIELD_TYPE

FORMATS = {
    "xlsx": "excel|xlsx?|电子表格",
    "shp": "shapefile|shape文件|shp",
    "dxf": "dxf|cad",
    "geojson": "geojson|json",
    "gpkg": "geopackage|gpkg",
    "dat": "cass|dat",
    "kml": "kml|谷歌地球|奥维",
    "jpg": "jpe?g",
    "tif": "geotiff|tiff?",
    "png": "png|图片",
    "zip": "zip|压缩包",
    "html": "html|网页",
    **{name: name for name in ("csv", "kmz", "gpx", "fgb", "parquet", "pdf", "svg", "txt", "gdb")},
}
ANY_FORMAT = "|".join(FORMATS.values())
NAME = r"[^\s,。;!?:“”「」\"'‘’《》、]"
QUOTES = "[ :“”「」\"'‘’]*"
SAVING = (
    "(?:另存|保存|存|导出|输出|导|生成)(?:一份|出来)?[为成到至]|另存|输出(?:图层名?|名[称字]?|文件名?)?[是为叫:]?"
    "|[存放写][到在进入]|存放[到在]|导入到?|入库到"
)
CALLING = (
    "(?:命名|起名|取名|起个名字?|改名|更名|重命名)[为叫成]?|名[字称]?就?(?:叫做?|为)|叫[做作]?|名字(?:是|用(?!地))"
    "|(?<!输出)文件名(?![要带里有不字称叫为改换])(?:[是写]|用(?!地))?"
)
_TYPES = {word for name, words in FIELD_TYPE.options.items() for word in (name.lower(), *words.split())}
FIELD_TYPES = "|".join(sorted(_TYPES, key=len, reverse=True))
DEFINITION = rf"\d+个?(?:位|字符?)长?|(?:{FIELD_TYPES})(?:类?型)?的?"  # of a field: neither its name nor a value
_QUOTED = re.compile(r"[“「\"'‘《]([^“”「」\"'‘’《》]{1,80})[”」\"'’》]")
_FILE = re.compile(rf"(?:[a-z]:)?{NAME}{{1,120}}?\.(?:{ANY_FORMAT}|dwg|docx?)(?![a-z])(?:[/\\]{NAME}+)?")
_BEFORE_FILE = re.compile(  # after a verb of naming, 用 and 的 belong to the name
    rf".*(?:{SAVING}|{CALLING}|名字|(?:表|结果)存)|.*(?:[转打包换制贝份改压缩][成为到]|新建|创建|[建出做存弄]个|导[出入]|修复|打开|读取|一下|一个|[把将给用在从的])|.*?(?=\.\./)|.{{2,}}为|[存放出](?![量档线样让入行图])"
)
_CALLED = re.compile(
    rf"(?:{CALLING}|(?:另存|保存|存|导出|输出|复制|拷贝)(?:一份)?[为成]|(?:另存|副本|(?<=,)名字)(?=[^,.一到]*[_\d])|输出(?![到至])(?:图层名?"
    rf"|文件名|名[称字]?)?[是为叫]?)[: ]*(?P<name>{NAME}{{1,60}})"
)
_TAIL = re.compile(
    "(?:就行|就好|就可以|即可|给我|发我|好了|了?[吧啊哈]|谢谢)了?$|的(?:新?图层|字段|文件|数据|[点线面]图层|文本|整|地理|书签).*"
    "|(?<=..)(?:这个|图层$|放[到在进]|存[到在进]|并且|然后).*"
)
_NO_NAME = re.compile(
    r"(?:一?[个份张]|单独的?|新的?|[点线面]|图层|文件|格式|表格?|数据库?|要素类?|结果|书签|栅格|矢量|地图"
    rf"|报表|的|a[34]|{ANY_FORMAT})*"
    rf"|.*(?:什么|啥).*|.*(?:{ANY_FORMAT})(?:文件|格式|表格?)?(?<!\.)|(?:{ANY_FORMAT}|表格)[以之]?[给发交后].*|.{{3,}}删[掉除了]|.*坐标.*|.*格式|为.*|成(?![果品片交]).*"
)


def trimmed(words: str) -> str:
    """A name without the words that run on after it."""
    shorter = _TAIL.sub("", words)
    return trimmed(shorter) if shorter != words else words


def new_names(text: str, original: str) -> Iterator[Mention]:
    """In order of certainty. `text` is `original`, folded."""

    def mention(start: int, end: int) -> Mention:
        return Mention(start, end, "name", original[start:end])

    for match in _QUOTED.finditer(text):
        yield mention(*match.span(1))
    for match in _FILE.finditer(text):
        stem = match[0].partition(".")[0] if not re.search(r"\.\./", match[0]) else match[0]
        lead = _BEFORE_FILE.match(re.split(r"(?<!\.\.)[/\\]", stem)[0])
        start = match.start() + (lead.end() if lead else 0)
        if text[start] != "." or text[start + 1] == ".":
            yield mention(start, match.end())
    position = 0
    while called := _CALLED.search(text, position):
        name = trimmed(called["name"])
        position = called.start("name")
        if not _NO_NAME.fullmatch(name) and not re.search("叫|命名|的(?:[有多]|$|.*(?:多少|几|哪))", name):
            yield mention(position, position + len(name))
