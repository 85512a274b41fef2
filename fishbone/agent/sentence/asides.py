"""What people say around a request: who wants it, why, and what was wrong. Such words name no data."""

import re
from collections.abc import Iterator

from fishbone.agent.sentence.form import Form, Span
from fishbone.agent.sentence.vocabulary import HAN

# Unlike the plain words, these may still be the name of a layer or a value.
_SPOKEN = """
拢共 统共 总的 一总 大致 差不多 大体 顺手 顺带 顺道 干脆 索性 反正 毕竟 其实 确实 居然 竟然 刚好 正好 待会 一会 等下
稍后 立马 立刻 抓紧 尽快 随便 随手 挨个 逐个 统统 通通 一并 一块 一道 一套 一份 一版 一趟 一把 一刀 一声 劳驾 拜托 有劳
帮忙 帮着 帮个忙 好不 行不 成不 可否 能否 晓得 清不清楚 明白 了解 记不清 忘了 忘记 估计 怕是 恐怕 好似 似乎 感觉 觉得
怀疑 担心 发现 听说 据说 看着 看样子 瞄 瞟 扫一眼 过一遍 捋 摸个底 摸底 心里有数 有数 说说 讲讲 念 报 报个 报一下 摊上
摊到 分到 轮到 算上 带上 拉 拉个 拉出 拽 扒 拎 捞 揪 抓 凑 攒 归拢 归置 收拾 整理 理一下 捯饬 鼓捣 折腾 搞定 弄好 办 干
干活 跑一下 跑个 来个 来一个 来张 来份 给个 打个 起个 起名 取名 命名 配 配个 备 备个 刷 刷成 涂成 染成 进去 进来 过来
过去 上去 上来 下去 出去 回去 回来 跟前 底下 库 空库 新库 框 框框 圈 圈圈 玩意 东西 家伙 那种 这种 那样 这样 那么 这么
多么 挺 蛮 特别 非常 比较 有点 有些 太 更 老是 总是 随意 合适 好使 管用 镜头 视野 推 推过去 不清楚 不清 落图 丢 丢进
眼下 目前 铺 望见 看见 拖 拖进 一眼 从左到右 从上到下 编个 插个 相隔 怪怪 怪怪的 不对劲 修完 修好 做完 算完 裁完 改完
弄完 加完 切开 核实 哎 哎呀 唉 嗯 哦 噢 喔 呗 咯 喽 啦 嘞 咧 哟 呐 哇 对了 好了 行了 得了 算了 好的 不错 没事 就好 即可
完事 为止
"""
SPOKEN_WORDS = frozenset(_SPOKEN.split())

_PEOPLE = (
    "领导|[局科所处股队院组镇乡县]长|家长|居民(?=[问来])|主任|书记|同事|甲方|业主"
    "|客户|群众|专家|[省市县区][厅局里]|上[面头级]|[部局院所科]里"
)
_STORY = re.compile(
    f"{_PEOPLE}|^要|^因为|[没不][有装能会法]|怕|.[要说让催问]|[要得该准]备?[交报写开]|开会|汇报|[上下这本][周午月]|[明今昨后]天|月底|年底|刚[接来到]|急|[了啦]$"
)
_NARROWING = re.compile(
    "[村镇乡街](?![长里])|[这那][边块片儿里一]|[里内外的]$|[只仅除]|不[要含算包]|[去往前上]年"
)  # 东湖村要报数 says whose figures
_SPEAKER = re.compile(
    f"(?:^|(?<=,))(?:[{HAN}]{{1,5}}?(?:[队院办局科所厅组处站室委司方]|的人|那边)|{_PEOPLE})(?=[想只]?[要说让催问]|来|需要|等着|反映|通知)"
)
_PURPOSE = re.compile(
    f"(?:[发交报传拿]给|给.{{1,5}}[队局院方站办](?=[,。]|$)|发[^,]{{2,6}}用(?=,|$)|[发交报](?:{_PEOPLE})|用[来于]|为了|以便|方便|免得|省得|等会|待会|回头|(?<!^)(?<!,)我[要得好]|(?<=,)(?:我[要得]|要|好)[发交报传打拿插贴])[^,]*"
    f"|(?<=,)[^,]*(?:{_PEOPLE}|来人)[^,]*|能[^,的]{{1,8}}(?:的|那种)|(?:{_PEOPLE})的"
)
_COMPLAINT = re.compile(
    "(?:[盖挡压遮]得)?太[深浅粗细密乱挤亮暗花丑死淡浓艳]了?|(?:老|总|一直)?报错|看不[见清懂到出]楚?|挡[着住]?(?:视线|眼)|碍[事眼]|是?[废错旧]的(?=,)|用不[上着]了?"
    "|(?:数据|原[图件]|文件)(?:本身)?先?(?:别|不要|不用|不)[动删改]"
)


def asides(form: Form) -> Iterator[Span]:
    """Not what singles rows out, as 甲方的地块 and 主任批过的那几条 do."""
    for start, end in _remarks(form):
        if not is_qualifier(form, (start, end)):
            yield start, end


def is_qualifier(form: Form, span: Span) -> bool:
    start, end = span
    rows = [one for one in form.sentence.mentions if one.kind in ("layer", "value")]
    is_before_rows = any(start < one.start <= end + 1 and form.text[one.start - 1] == "的" for one in rows)
    return is_before_rows or bool(re.search("的(?:[这那][几些]|$)", form.text[start:end]) and form.param("where"))


def _remarks(form: Form) -> Iterator[Span]:
    """Unknown words might be the data that is meant, so a story counts only where the sentence names other data."""
    yield from (match.span() for match in _COMPLAINT.finditer(form.text))
    if form.tool.effect == "delete" or form.tool.name == "calculate_field":
        return  # here any remark may be a condition
    yield from (match.span() for match in _PURPOSE.finditer(form.text))
    named = [one for one in form.sentence.mentions if one.data == form.subject or one.places_in(form.subject)]
    if form.subject and not named:
        return
    yield from (match.span() for match in _SPEAKER.finditer(form.text) if not _NARROWING.search(match[0][:-1]))
    for clause in re.finditer("[^,:;。]+[,:;。]", form.text):
        if any(clause.start() <= one.start < clause.end() and not one.is_loose for one in form.sentence.mentions):
            return
        if _STORY.search(clause[0][:-1]) and not _NARROWING.search(clause[0][:-1]):
            yield clause.span()
