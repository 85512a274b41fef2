"""Splits a message into its tasks."""

import re
from typing import NamedTuple

from fishbone.agent.sentence.mentions import mended
from fishbone.agent.sentence.new_names import ANY_FORMAT

_STYLING = (
    "[上设着配分]颜?色|配个色|渲染|[改设换调变涂弄][成为].{0,3}色"
    "|标注|标[上出]|高亮|透明|隐藏|关[掉了]|打开$|缩放|底图|热力图"
)
_DOING = (
    f"{_STYLING}|缓冲|外扩|内缩|裁|擦除|[扣抠挖][掉除]|相交|叠加|联合|[融溶]合|合并|连接|关联|挂[接到上]|统计|汇总|计算"
    "|算(?!了)|导[出成入]|另存"
    "|删|[添追]加|加[到上个一载]|新[建增]|建[一个]|创建|生成|提取|选[中出上择起]|[筛挑找列提]出|筛选|转[成为换]"
    "|投影|投到|检查|修复|改名"
    "|重命名|复制|备份|打包|撤销|画|出[一个张图]|做|拆|分割|插值|平差|编号|展点|赋值|保存|[改设][成为]|显示"
    "|放大|缩小|定位|移除|清除"
)
_ACTION = re.compile(
    f"{_DOING}|查|看|有没有|数一?[下数]|求|多少|几[个所条块种类]|哪|什么|啥|多[大长远]|填|存|修|去掉|取消|打开|切|定义"
    f"|分.{{1,2}}级|[移放挪]到?最|置[顶底]|告诉|列(?:一?下|给|出|最)|也(?:一样|照|这[样么]|来)"
)
_JOINT = re.compile(
    r"(?P<item>(?:(?<![^\s,;。:])\d{1,2}(?:\.(?!\d)|[、)](?![\d.]))|\(\d{1,2}\)"
    r"|第[一二三四五六七八九]步[,:、]?|第[一二三四五][,、:])\s*)"
    r"|(?P<word>然后|接着|接下来|随后|(?<!在)最后(?![一面的几\d])|另外(?![一的])|顺便|顺手|同时(?![满在是位])"
    r"|(?<=,)[改删算做加填裁弄]完了?(?=[算看查统数导])|完了|完事|(?:完|好)?[之以]后(?!的)"
    r"|再(?!乘|除以|[按分]\w{0,8}(?:分组|分类|细分)|(?:.一?[次遍]|做一个)(?:[,。]|$))|(?<![合归撤兼吞一])并且?(?![集入到成列排])|(?<=,)还[要得有]"
    r"|(?<![最前背落])后(?=[再把用拿对给按与和跟导裁统算做转看出检查生删缓融合投计汇]))"
    r"|(?P<stop>[;。?!\n])|(?P<comma>,)"
)
_FIRST = re.compile(r"^(?:首先|先)(?=.{3})")
_SUBJECT_FIRST = re.compile(rf",(?:(?!{_ACTION.pattern}|[完好后])[^\d,;。]){{1,6}}再")  # ，里面再建一个库
# Clauses that only say more about the task before them.
_DETAIL = re.compile(
    r"(?:把|将)?(?:结果|它|剩下的|输出|新图层|名字|字段)?(?:就|要|都|请|直接)?"
    r"(?:叫|命名|起名|取名|保留|单位|坐标系[同跟和与用是为]|[放写][到在进回入]|否则|其[他它余]|不要|别|不用|只要|不然"
    r"|(?:算|计算|填)(?:出来|好|上)$|(?:出|生成|另?存)[成为]?一?个新?图层$|另存$|看(?!.*(?:哪|几|啥|什么|多少))\w+图层$"
    r"|[按用以]\w{1,6}(?:[算计报来]|统计|口径|标准)$)"
)
_SAVE = re.compile(
    rf"(?:把|将)?(?:结果|它|剩下的|统计结果|.[完好]的)?(?:单独)?(?:另存|保存|存|输出|导出?)(?:[为成到]|一[下份个]|出来|{ANY_FORMAT}|$)"
)
_WRITES_NOTHING = re.compile(f"{_STYLING}|选[中出上择]|字段|删|[改设][成为]|赋值|显示|编号|平差|定义|追加|地图")
_AND = "(?<=..)(?:[、和跟]|还有)(?=..)"
_SEVERAL = re.compile(
    rf"(?:请|帮我|先)?[把将给]?(?P<names>[^,的把]{{2,12}}?(?:{_AND}[^,的把]{{2,12}}?){{1,5}})(?:这?[两三四几]个)?(?:图层)?(?:先?都先?|全部|一起)?"
    "(?P<deed>(?:隐藏|关[掉闭了]|藏起来|打开|显示出来|(?:添?加|加载|放)[到进](?:地图|图上|来)|加载|(?:从地?图上)?(?:移除|拿掉)"
    "|[设改调][成为]半透明|的?透明度|的?标注|标上名)[^和跟、]*)"
)
_EACH = re.compile(
    "(?P<names>[^,的里、和跟]{2,8}(?:[、和跟][^,的里、和跟]{2,8}?){1,5})(?:各|分别)(?P<deed>有?(?:多少|几)[^,和]*)"
)
_BOTH_AXES = re.compile("(?<![a-z])x[ ,、和与/]?y(?![a-z])|经纬度|经度[、和与]?纬度|横纵坐标|纵横坐标")
_PRODUCT = "面积|亩数|周长|坡度图?|坡向图?|山体阴影图?|等高线"
_EXTREMES = re.compile("(最[多少大小高低长短宽窄])的?[和跟与、](最[多少大小高低长短宽窄])(?=.*[哪谁])")
_PRODUCTS = re.compile(f"(?:{_PRODUCT})(?:[、和跟与及 ]?(?:{_PRODUCT}))+(?:[两三四][样个项])?(?![都的]?[大小超不最])")
_INTO_FIELDS = re.compile(
    "[提写填算加存放][到进入].{0,4}(?:属性|字段|表里)|(?:属性|表)[里中].{0,2}[补加填写添]|[加算].{0,12}(?:字段|两列)|^[^,]*计算"
)
_FROM_FIELDS = re.compile("[转生]成|转点|展点|导[出成]|图幅|带号|多少|[按用据](?:x|经)")
_OPENING = re.compile("[把将给对]|[用按].{2,}")
# People leave out punctuation, or type a space for it.
_BREAK = re.compile(
    f"{_JOINT.pattern}|(?<![a-z0-9:,]) +(?![a-z0-9])"
    "|(?<=[^,]{4})(?=[标写]上.{0,4}名|缩放|放大过去|画[个张成].{1,3}图|追加|[放移挪]到?最)"
    "|(?<=[进出]来|进去)(?=[跟和与用拿按])|(?<=[算做]完..)(?=[按用把])|(?<=[图库层夹b])(?=把)"
)
_ORDER = re.compile(
    f"{_ACTION.pattern}|[导报配编算存弄刷涂拷连扩留叠切转标铺出建改裁套擦截]|落图|上图|写上|注记|回到|一个?色|说一[声下]|挂上|压缩|加一下|报一下|[放加]上来|[放加]到地?图|加进|新开|填充"
)
# It tells what is so, or holds back a part of what was ordered before. Done alone, that order would do too much.
_NO_ORDER = re.compile(
    "^我[要得好]?[拷发交传拿]给|^刚(?!才?[生做算]|刚)|^.{2,5}说(?!一)|(?<![删关隐藏做裁掉好出清改])了$|^但|没[有带].{1,4}$|除[了外]"
    "|不[要用含算包能](?!填)|别[动删改]|保留|留[下着]"
)


class Clause(NamedTuple):
    joint: int  # where what joins it to the clause before begins
    start: int
    end: int
    has_verb: bool
    is_announced: bool  # by a word such as 然后
    only_saves: bool  # as 存成shp does


def tasks(text: str) -> list[str]:
    return [task for stretch in stretches(text) for task in one_call_each(stretch)]


def stretches(text: str) -> list[str]:
    """The parts of a message, word for word. A clause with nothing to do stays with the task beside it."""
    plain = mended(text)
    found: list[tuple[int, int]] = []
    start, joints = 0, set[str | None]()
    for joint in (*_JOINT.finditer(plain), None):
        end = joint.start() if joint else len(plain)
        if joint and (_is_quoted(plain, end) or _has_its_subject(plain, joint)):
            continue
        if clause := plain[start:end].strip(" ,、:\r\t"):
            if found and not _is_new_task(plain[slice(*found[-1])], clause, joints):
                found[-1] = found[-1][0], end
            elif found or "item" in joints or not (joint and joint.lastgroup == "item") or _ACTION.search(clause[3:]):
                found.append((start, end))
            joints = set()
        if joint:
            start = joint.end()
            joints.add("word" if _SUBJECT_FIRST.match(plain, joint.start()) else joint.lastgroup)
    if len(found) < 2:
        return [text.strip()] if text.strip() else []
    # 另外 stays, as the sign that its task owes nothing to the one before.
    found = [(start - 2 * plain.endswith("另外", 0, start), end) for start, end in found]
    return [_FIRST.sub("", text[start:end].strip(" ,，、:：\r\t")) for start, end in found]


def orders(task: str) -> list[Clause]:
    """The clauses of a task that might be tasks of their own."""
    plain, found = mended(task), []
    joint, start, is_announced = 0, 0, False
    for match in (*_BREAK.finditer(plain), None):
        end = match.start() if match else len(plain)
        if match and (_is_quoted(plain, end) or _has_its_subject(plain, match)):
            continue
        if match and not match[0] and not _ORDER.search(plain, start, end):
            continue  # what goes before the verb is only its subject
        if clause := plain[start:end].strip():
            if not _DETAIL.match(clause) and not _NO_ORDER.search(clause):
                has_verb = is_announced or bool(_ORDER.search(clause))
                found.append(Clause(joint, start, end, has_verb, is_announced, bool(_SAVE.match(clause))))
            joint, is_announced = end, False
        if match:
            start, is_announced = match.end(), is_announced or match.lastgroup == "word"
            is_announced = is_announced or bool(_SUBJECT_FIRST.match(plain, match.start()))
    return found


def one_call_each(task: str) -> list[str]:
    """道路和河流都隐藏, 坡度和坡向 and a point's two coordinates take two calls."""
    plain = mended(task)
    if match := _SEVERAL.fullmatch(plain):
        lead, deed = task[: match.start("names")], task[match.start("deed") :]
        return [lead + name + deed for name in re.split(_AND, task[slice(*match.span("names"))])]
    if (
        (made := _PRODUCTS.search(plain))
        and re.search("算|生成|提取|[做出]", plain)
        and not re.search("叫|字段", plain)
    ):
        return [task[: made.start()] + one + task[made.end() :] for one in re.findall(_PRODUCT, made[0])]
    if ends := _EXTREMES.search(plain):
        return [task[: ends.start()] + end + re.sub("分别|各", "", task[ends.end() :]) for end in ends.groups()]
    if each := _EACH.fullmatch(plain):
        return [name + task[each.start("deed") :] for name in re.split(_AND, task[: each.end("names")])]
    if (pair := _BOTH_AXES.search(plain)) and _INTO_FIELDS.search(plain) and not _FROM_FIELDS.search(plain):
        return [f"{task}（{axis}）" for axis in (("经度", "纬度") if "经" in pair[0] else ("X坐标", "Y坐标"))]
    return [task]


def _has_its_subject(text: str, joint: re.Match[str]) -> bool:
    lead = _SUBJECT_FIRST.match(text, max(text.rfind(",", 0, joint.start()), 0))
    return bool(lead and joint[0] == "再" and lead.end() == joint.end())


def _is_quoted(text: str, position: int) -> bool:
    before = text[max(0, position - 80) : position]
    return before.rfind("“") > before.rfind("”") or before.rfind("「") > before.rfind("」")


def _is_new_task(before: str, clause: str, joints: set[str | None]) -> bool:
    if "item" in joints:
        return True
    if re.fullmatch("那?[^,]{1,10}呢", clause) and re.search("多[少大长]|几|哪|呢$", before):  # the same question again
        return True
    if not _ACTION.search(before) or not _ACTION.search(clause) or _DETAIL.match(clause):
        return False
    if re.match("别|不要", before):
        return False
    if re.search("缓冲|外扩", before) and re.fullmatch("(?:把?(?:结果|重叠.{0,3}))?要?(?:融合|合并)[^把按]*", clause):
        return False
    if _SAVE.match(clause):
        is_selection = re.search("选[中起上]", before) and re.search(
            "[内里]的|边|近", before
        )  # by place, which no export can do
        return bool(is_selection) or (
            joints != {"comma"} and bool(_WRITES_NOTHING.search(before) or re.search("导出|存", before))
        )
    if joints != {"comma"}:
        return True
    if re.search(_DOING, before) and re.match(
        "(?:看看?|看一?下|数一?[下数]|统计|算|查)(?:一?下)?(?:里面|其中|范围内)", clause
    ):
        return True
    if re.search("导出|导成|备份|复制|另存", before) and re.match("删[除掉]|清空", clause):
        return True
    if any(verb in before and verb in clause[2:] for verb in ("缓冲", "外扩", "导出", "导成", "融合")):
        return True
    if re.search("..也(?:一样|照样?|这[样么]|[来做出算弄]一)", clause):
        return True
    if re.search("打开|加载|加[到上进]", before) and re.search("[移放挪]到?最|置[顶底]", clause):
        return True
    other = re.fullmatch("([^的把]{2,6}?)(?:改|设|调)[成为].+", clause)
    if other and other[1] not in before and re.fullmatch(".+的[^的,]{2,6}(?:改|设|调)[成为][^色]+", before):
        return not re.search(_STYLING + "|字[号体]|线宽|大小|类型改[成为].*型", f"{before},{clause}")  # one more field
    last = before.rpartition(",")[2]
    if re.search(_STYLING, last) and re.search(_STYLING, clause[2:]):
        return not re.match("边框|轮廓|描边|线宽|字|颜色|填充|半?透明|设", clause)
    is_about_result = re.match("[把将](?:结果|重叠|这条)", clause) or re.search("字段", before)
    return bool(re.search(_DOING, before) and _OPENING.match(clause) and re.search(_DOING, clause[2:])) and not (
        is_about_result or (clause[0] in "用按" and not re.search("它|结果", clause))
    )
