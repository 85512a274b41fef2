"""What a sentence says that no argument took: the sign of a wrong tool or a lost condition."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath

from fishbone.agent.sentence.amounts import unit_words
from fishbone.agent.sentence.asides import SPOKEN_WORDS, asides, is_qualifier
from fishbone.agent.sentence.cautions import cautions
from fishbone.agent.sentence.deeds import undone
from fishbone.agent.sentence.form import SPENT, Form, Span, words_of
from fishbone.agent.sentence.mentions import MAX_LENGTH, Mention
from fishbone.agent.sentence.new_names import ANY_FORMAT, FORMATS
from fishbone.agent.sentence.numbers import COUNTERS
from fishbone.agent.sentence.questions import unanswered
from fishbone.agent.sentence.vocabulary import HAN, PLAIN_WORDS, is_name, senses
from fishbone.toolkit import Tool

_RESTRICTING = (
    "[大小高低多少]于|超过|不[到足满]|[以之]外|(?<=[ⓁⓋⓃ□‥围])外(?![扩接包框面侧圈围轮边延放推])|外[面边头](?![包围扩套画])|远离|[去往前上]年|同比|环比"
    "|(?:[涨降多少]|增加|减少|变化)了(?=多少|几)"
    "|不在|不(?:相交|挨|靠|包含|属于)|除了|(?<!有)[没未]有?被?(?=Ⓛ|Ⓥ|Ⓕ|[压落在和跟与])"
    "|最(?:[大小多少长短高低新老早晚远宽窄]|[Ⓕ□])的|(?:较|偏|特别|很)[大小长短高低宽窄多少]的|一半|随机|偶数|奇数|第Ⓝ?[二三四五]?[大小多长高]|倒数|比(?=Ⓛ)"
    "|[东西南北](?:[边侧面部岸]|半)|以[东西南北]"
)
# A denial that singles rows out, as in 不临河的小区 or 哪些小区不临河.
_DENIAL = (
    "(?<![有是在])[不没未无非](?![同要用是对错了])[^,的]{1,12}的(?=[ⓁⓋ□]|有|都)"
    "|(?<=哪[些几个])[^,]*?(?P<no>(?<!有)[不没未])"
)
_SLOT = re.compile(f"(?<=[把将给对用按离各])[{HAN}]{{2,5}}?(?=[做的按都里有在]|[^{HAN}]|$)")
_WORD = re.compile(f"[{HAN}]{{2,}}|(?<![a-z])(?:[a-z]+[0-9]|[a-z]{{3}})[a-z0-9_]*|(?<=字段)[a-z]+")
_ANY_WORD = re.compile(f"[{HAN}]+|[a-z0-9_]+")  # before a deletion, one letter is doubt enough
_ASKED_FOR = PLAIN_WORDS | {*SPOKEN_WORDS, *COUNTERS, *"米度级带号幅段格钱"}
_LATIN = re.compile("[a-z]{2}")
_REMARK = re.compile("[^,]{0,2}[了着](?:,|$)")  # 撤并了 gives a reason, and asks for nothing
_AS_IT_IS = re.compile(
    "[了着]$|留|不[用要必]?再?[动变改管看删]|别[动改删]|一起|图层$|[这那]个$|过来$|带上|谢|急|快|看|就行|画出来$|另存$|吧$"
    "|^[^转导打删改加建算查列排选切裁拆并标画填不]{0,4}$"
)


def unused(form: Form) -> list[str]:
    words = [*form.doubts, *(form.words(one.span) for one in form.mentions if _matters(form, one))]
    if form.layers:
        restricting = [match for match in form.find(_RESTRICTING) if not _is_tool_word(form, match[0][:2])]
        words += [form.words(match.span()) for match in restricting] or _denials(form)
        words += unanswered(form)
    elif form.param("sheet"):
        words += [match[0] for match in form.find("[左右上下东西南北][边面侧]|相邻|[旁周]边|四周")]
    words += [*undone(form), *cautions(form)]
    # An argument has taken the words, and left their denial behind.
    words += [form.words(match.span()) for match in form.find("(?:不[要用必]?|无需)[按分带含加]?□+")]
    words += [form.words(span) for span in _unknown_words(form)]
    words += [match[0] for match in form.find(f"多少[{HAN}](?=[,?。]|$)") if match[0][-1] not in _ASKED_FOR]
    words += [clause for clause in _idle_clauses(form) if not any(word in clause for word in words)]
    if form.tool.effect == "read" and not form.param("unit") and not form.param("lon"):
        words += [match[0] for match in unit_words(form) if match[0] not in ("米", "平方米", "平米")]
    can_save = form.param("output") or form.tool.name == "save_document"
    if not can_save and (saving := form.first(f"excel|另存|导出|[导存][成为个份]*(?:{ANY_FORMAT})")):
        words.append(form.words(saving.span()))
    written = PurePosixPath(str(form.args.get("output", ""))).suffix[1:].lower()
    if (written := written or "zip" * bool(form.param("paths"))) or "raster" in form.args:  # one format a call
        others = "|".join(words for name, words in FORMATS.items() if name != written)
        words += [form.words(match.span(1)) for match in form.find(f"(?:[份个和跟、成导存]|Ⓝ)({others})(?![a-z])")]
    words += [match[0] for match in form.find("[红橙黄绿青蓝紫黑白灰粉棕]色|[深浅淡][红橙黄绿青蓝紫灰]")]
    if len(form.sentence.text) > MAX_LENGTH:
        words.append(form.sentence.text[MAX_LENGTH : MAX_LENGTH + 20] + "…")
    return list(dict.fromkeys(word.strip() for word in words))


def strange(form: Form) -> list[str]:
    """The unused words that stand where a name would, and name nothing in the workspace."""
    files = [one for one in form.free("name") if "." in one.name and form.follows("^|[把将给用对] ?", one)]
    spans, shape = [one.span for one in form.free("unknown") + files], form.shape
    for start, end in _unknown_words(form):
        is_led = re.search("(?:[把将给对用按离的]|[各每]个?|哪些|多少)$", shape[:start])
        clause = form.clause(start)
        is_apart = "," in shape and not re.search("[ⓁⒻⓋⓃ□]|字段|图层", clause) and form.subject  # it only tells a story
        is_placed = is_led or re.match("的|字段|图层|两[侧边岸]|周[边围]|附近|沿线", shape[end:])
        if (is_placed and not is_apart) or is_name(form.text[start:end]):
            spans.append((start, end))
    return list(dict.fromkeys(form.words(span) for span in sorted(spans)))


def _idle_clauses(form: Form) -> Iterator[str]:
    """A later clause of everyday words may still ask for something, if nothing in it went into the call."""
    for clause in re.finditer("(?<=,)[^,。;]+", form.text):
        earlier = {one.name for one in form.mentions if one.end <= clause.start()}
        is_news = any(clause.start() <= one.start < clause.end() and one.name not in earlier for one in form.mentions)
        is_read = is_news or SPENT in form.rest[slice(*clause.span())]
        is_read = is_read or any(word in clause[0] for word in words_of(form.tool) if len(word) > 1)
        is_order = not re.search("多[少大长远]|几|哪|什么|啥|谁", clause[0])  # a question is held against the answer
        is_announced = re.match("然后|接着|顺便|最后|另外", clause[0])
        is_aside = (_AS_IT_IS.search(clause[0]) and not is_announced) or any(
            clause.start() <= start < clause.end() for start, _ in asides(form)
        )
        if is_order and not is_read and not is_aside and not set(clause[0]) & set(form.tool.title):
            yield form.words(clause.span())


def _denials(form: Form) -> list[str]:
    if form.param("checks"):
        return []
    spans = [(match.start("no"), match.end() + 1) if match["no"] else match.span() for match in form.find(_DENIAL)]
    return [form.words(span).rstrip("的") for span in spans]


def _is_tool_word(form: Form, word: str) -> bool:
    return word in form.tool.description or any(word in known for known in words_of(form.tool))


def _matters(form: Form, mention: Mention) -> bool:
    word = form.text[slice(*mention.span)]
    if mention.data:
        is_used = any(f"{layer.path}/".startswith(f"{mention.data.path}/") for layer in form.layers.values())
        is_used = is_used or any(
            mention.data.path.startswith(f"{layer.path}/") and layer.title == mention.data.title
            for layer in form.layers.values()
        )
        is_phrase = any(word in known and known != word and known in form.text for known in words_of(form.tool))
        is_phrase = is_phrase or (mention.is_loose and word in PLAIN_WORDS and bool(form.follows("□的?", mention)))
        is_phrase = is_phrase or (not form.layers.keys() - {"path"} and word in form.tool.description + form.tool.title)
        is_view = mention.is_loose and form.tool.effect == "map" and not form.param("layer")
        is_each = form.tool.name.startswith("split") and form.precedes("[出存]?Ⓝ", mention)  # 一个区一个图层
        is_phrase = is_phrase or is_view or bool(is_each)
        return not is_used and not is_phrase and not (form.sentence.is_pronoun(mention) and word[0] not in "其里")
    if mention.kind == "number":
        if mention.unit and mention.name in form.args.values():
            return False
        if mention.is_loose and form.text[mention.start : mention.end + 1] in senses():
            return False  # 二级类
        if mention.is_loose and form.tool.name.startswith("split"):
            return False  # the data decides how many parts there are, and the result says
        counts = {1, *(len(one if isinstance(one, list) else str(one).split(";")) for one in form.args.values())}
        if mention.unit == "个" and any(layer.count == mention.number for layer in form.layers.values()):
            return False  # 13个区 are all of them
        if mention.number == 1 and form.precedes("[比:]多少", mention):
            return False
        if mention.is_loose:
            counts |= {
                sum(one.kind == kind and one.name[0] != "@" for one in form.sentence.mentions)
                for kind in ("field", "value")
            }
        return not (
            mention.is_loose
            and (mention.number in counts or form.precedes("图层|字段|都|[的]?Ⓛ?(?:[,叠]|合(?!计))", mention))
        )
    if mention.kind == "field":
        given = str(list(form.args.values()))
        is_known = any(re.search(rf"(?<!\w){re.escape(one.field)}(?!\w)", given) for one in mention.places)
        is_height = word == "高程" and any(layer.geometry == "raster" for layer in form.layers.values())
        is_known = is_known or is_height or _is_tool_word(form, word)
        if form.subject and word.removeprefix(form.subject.title) in words_of(form.tool):
            return False  # 给地块编号, though a field is called 地块编号
        is_shown = form.tool.effect == "read" and not form.param("field") and mention.is_loose and word in "名字名称"
        return not is_known and not is_shown and not (mention.name.startswith("@") and form.param("unit"))
    return True


@cache
def _known(tool: Tool) -> frozenset[str]:
    general = {word for word in senses() if len(word) > 1 and not is_name(word)}
    everyday = PLAIN_WORDS | {word for word in SPOKEN_WORDS if len(word) == 1} | general
    return everyday | words_of(tool) | {*ANY_FORMAT.split("|"), *(param.name for param in tool.params)}


def _unknown_words(form: Form) -> Iterator[Span]:
    """Where two characters or more are part of no everyday word, no word of the tool and no argument."""
    shape, text, known = form.shape, form.text, _known(form.tool)
    coarse = list(shape)  # without the known words of two characters or more
    for start in range(len(text)):
        for end in range(start + 2, min(start + 24, len(text)) + 1):
            word = text[start:end]
            is_spoken = word in SPOKEN_WORDS and not is_qualifier(form, (start, end))
            if (word in known or is_spoken) and not _LATIN.match(text, end - 1):
                coarse[start:end] = " " * (end - start)
    fine = [" " if letter in known else letter for letter in coarse]
    # A name may have everyday characters in it, as 高压线 and 单价 do.
    pairs = [pair.span(1) for pair in re.finditer("(?=(..))", shape) if is_name(pair[1])]
    for start, end in pairs + [slot.span() for slot in _SLOT.finditer("".join(coarse))]:
        if "".join(fine[start:end]).strip():
            fine[start:end] = shape[start:end]
    for gap in re.finditer(f"(?<=[{HAN}]{{2}}) (?=[{HAN}]{{2}})", "".join(fine)):  # 永久基本农田 is one name
        fine[gap.start()] = shape[gap.start()] if shape[gap.start()] not in "的和与跟给把" else " "
    for start, end in asides(form):
        fine[start:end] = " " * (end - start)
    for run in (_ANY_WORD if form.tool.effect == "delete" else _WORD).finditer("".join(fine)):
        is_remark = _REMARK.match(text, run.end()) and not re.search("[把将给的]$", text[: run.start()])
        if not is_remark and run[0] not in " ".join(words_of(form.tool)):
            yield run.span()
