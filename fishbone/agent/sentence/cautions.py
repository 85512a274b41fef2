"""Signs that a call would take other rows than were meant, though every word has found a place in it."""

import re
from collections.abc import Iterator
from itertools import combinations

from fishbone.agent.sentence.conditions import OTHERS
from fishbone.agent.sentence.follow_ups import THOSE
from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.lookups import standards
from fishbone.agent.sentence.questions import READERS, is_about_individuals

_ASKING = "(?:了[吗么没]有?|(?:可以|行|好|对)[吗么不])[?。]?(?=,|$)"
_BESIDE = re.compile("的?(?:旁边|附近|周[边围]|[以之往][前后]|[前后]面|开始|起(?=[的到]))")
_COMPARED_WITH = "(?<![对占相配分])比(?=[ⒻⓋ□最它所全平])|(?<=[□‥])(?:一样|相同).?(?=的)"
_PEOPLE = "老师|师傅|领导"  # elsewhere only a form of address
_COUNTED_PEOPLE = f"(?:{_PEOPLE})(?=[一总]?共?有?(?:多少|几)|的?[人总]?数[量呢是有]?$)|(?<=[少个名位])(?:{_PEOPLE})"
_LEAVING_OUT = "不计|不用?[算管统]|剔除|刨[去掉]|除外"


def cautions(form: Form) -> Iterator[str]:
    yield from _mixed_tests(form)
    yield from _other_rows(form)
    yield from _by_other_rows(form)
    if form.tests and form.param("where"):
        yield from _beside_a_value(form)
    if form.tool.alters and form.tool.name != "undo":
        yield from (match[0] for match in re.finditer(_ASKING, form.text))
        yield from _unsure_target(form)
    elif form.tool.name in READERS:
        yield from (form.words(match.span()) for match in form.find(_LEAVING_OUT))
        yield from (match[0] for match in form.find(_COUNTED_PEOPLE))
        if " IN " not in form.args.get("where", "") and "where" in form.earlier:  # it has only the latter
            yield from re.findall("(?:[两二三]者|[俩仨])(?=一?[共合加总])", form.text)
        yield from re.findall("(?<=[小大多少序])编个?号", form.text)  # a verb here, though a field is called so
    if form.tool.name in ("delete_features", "calculate_field"):
        counted = [one for one in form.free("number") if any(one.end == start for (start, _), _ in form.tests)]
        yield from (form.words(one.span) for one in counted if not form.follows("[这那每]", one))  # 一块耕地
    if form.tool.effect == "delete" and not form.says("删|清|扔|作废|delete"):  # it may mean labels, or a selection
        yield from (form.words(match.span()) for match in form.find("(?<=的)不要了?") if form.param("path"))
        yield from re.findall("不要了?|去掉|[去剔排移]除|只保?留", form.text) if _was_about_looks(form) else ()
    if len(form.layers) > 1 and not form.earlier and _has_unsaid_layers(form):
        yield form.sentence.text
    if form.tool.name == "number_features":  # it starts in the north-west, and sorts by no field
        yield from re.findall("[从自由][南东下右][到向往至].|排序", form.rest)
    if form.tool.name == "query_features" and "sort" not in form.args:
        yield from re.findall("前.{1,2}名", form.text)
    if form.tool.name == "list_layers" and "图" not in form.text.replace("图层", ""):
        yield from re.findall("里面|库|生成", form.rest)
    if form.tool.name == "join_table" and _may_be_by_place(form):
        yield form.layers["table"].title
    if form.tool.name == "raster_statistics":
        yield from re.findall("范围[内里]|哪[所条家宗]", form.rest)
    if form.param("layers") and form.sentence.it:
        yield from re.findall("[两三几]个结果", form.text)
    if form.tool.effect == "delete":
        counts = [one for one in form.free("number") if one.unit and not form.follows("[这那]", one)]
        yield from (form.words(one.span) for one in counts)  # 删掉一条 is not all that match
        yield from re.findall("重复", form.rest)
    elif (form.tool.name == "erase" and form.says("删.*外")) or (form.param("mode") and "选" not in form.text):
        yield from re.findall("删[除掉]?", form.text)


def _by_other_rows(form: Form) -> Iterator[str]:
    """比DK020大的 is not DK020. And what a lookup has found is a filter, and nothing else."""
    yield from (lookup.words for lookup in standards(form.sentence))
    values = [one for one in form.sentence.mentions if one.kind == "value"]
    for match in form.find(_COMPARED_WITH) if form.param("where") and form.layers else ():
        is_of_two = " IN " in form.args.get("where", "") and any(one.end <= match.start() for one in values)
        if not is_of_two and ("by" not in form.args or values):  # 第一中学比第二中学多多少 is answered by listing both
            yield form.words(match.span())
    if values:
        yield from (form.words(match.span()) for match in form.find("(?<=[□‥])在同[一Ⓝ]"))
    if form.tool.name in READERS:
        yield from re.findall("[几少]倍|平均每[户人]|不[分管论限](?![组类])|同.{1,3}的平均", form.text)
    if "limit" in form.args and len(ends := re.findall("最[多少大小高低长短宽窄]", form.text)) > 1:
        yield ends[1]
    tested = [span for span, _ in form.tests]
    for mention in form.sentence.mentions:
        if mention.is_looked_up and mention.span not in tested:
            yield mention.name


def _has_unsaid_layers(form: Form) -> bool:
    """Nothing says which of two layers plays which part, or one is only what the other was made from."""
    mentions, layers = form.sentence.mentions, form.layers.values()
    unnamed = [layer for layer in layers if all(one.data != layer for one in mentions)]
    is_source = any(other.title.startswith(f"{layer.title}_") for layer in unnamed for other in layers)
    return (is_source and not form.param("layers")) or not any(one.data or one.places for one in mentions)


def _may_be_by_place(form: Form) -> bool:
    """In 把分区的名称挂到学校上 the field is what to bring, and nothing joins the two but where they are."""
    has_shapes = len(form.layers) > 1 and all(layer.shape != "table" for layer in form.layers.values())
    return has_shapes and not re.search("按|[根依]据|通过|字段|相同|对应|[用以]", form.text)


def _was_about_looks(form: Form) -> bool:
    return form.sentence.last_tool.startswith(("set_", "add_layer", "select"))


def _mixed_tests(form: Form) -> Iterator[str]:
    """One filter says neither 河西的果园和城东的水浇地 nor a value that a remark happens to name."""
    is_grouped = {*form.args.get("by", ())} if isinstance(form.args.get("by"), list) else set()
    is_branching = " if " in form.args.get("expression", "")
    for (first, one), (second, other) in combinations(sorted(form.tests, key=lambda test: test[0]), 2):
        if one.field != other.field or is_branching or first[1] > second[0]:
            continue
        is_parted = any(test.field != one.field and first < span < second for span, test in form.tests)
        is_apart = one.op == other.op and bool(re.search("[,;。]", form.text[first[1] : second[0]]))
        if is_parted or (is_apart and one.field not in is_grouped):
            yield form.words(second)


def _beside_a_value(form: Form) -> Iterator[str]:
    """DK003旁边的 and DK210以后的 are not that row."""
    for (start, end), test in form.tests:
        if test.op != "=" or not isinstance(test.values[0], str):
            continue
        if not form.param("distance") and (beside := _BESIDE.match(form.rest, end)):
            yield form.words((start, beside.end()))
    if len({test.field for _, test in form.tests}) > 1:  # the other test may not hold for them
        yield from re.findall("(?:[和跟与、]|以及|还有)(?:所有|全部)", form.rest)


def _other_rows(form: Form) -> Iterator[str]:
    """After a step about some rows, 其余的 and 加上… are not those rows, nor simply new ones."""
    tool, before = form.sentence.last_tool, form.sentence.last_args
    latest, layer = next(iter(form.sentence.it), None), form.subject
    is_part = latest and layer and latest.shape == layer.shape and latest.title.startswith(f"{layer.title}_")
    if len(form.layers) == 1 and layer != latest and (is_part or tool == "summarize_within"):
        yield from re.findall(THOSE, form.text)  # the call takes the whole layer, and not what was found in it
    elif tool == "summarize_within" and form.tool.name in READERS[:2] and "SUM_" not in str(form.args):
        yield from re.findall("面积|长度|多[大长]|亩|公顷", form.text)  # of the regions, or of what is in them
    if form.tool.name in READERS and len(form.layers) == 1:
        yield from _lost_place(form)
    if not before.keys() & {"where", "rows"} or not form.param("where") or form.tool.alters:
        return
    if "<>" not in form.args.get("where", "") and tool not in ("delete_features", "export"):
        yield from re.findall(OTHERS, form.rest)
    if form.tests and form.tool.name in READERS:
        yield from re.findall("^(?:那么?)?(再?加上|算上|去掉|减去|不含)", form.rest)


def _lost_place(form: Form) -> Iterator[str]:
    """A question about what lies in an area, answered from one of the two layers alone."""
    sentence, layer = form.sentence, form.subject
    for one in sentence.mentions:
        is_area = one.data == layer or (one.places_in(layer) and is_about_individuals(form))
        inside = re.match("(?:范围)?[里内]?面?的(?:有|多少|几)", form.text[one.end :])
        if is_area and inside and form.text[: one.start].endswith("在"):
            yield form.words((one.start - 1, one.end))
    is_bare = not any(one.data or one.kind == "value" for one in sentence.mentions) and "全" not in form.text
    if layer and is_bare and (sentence.has_just_summed(layer) or (layer.count == 1 and "sort" in form.args)):
        yield sentence.text


def _unsure_target(form: Form) -> Iterator[str]:
    """A change whose rows come from the step before, and not from these words."""
    if not form.earlier:
        return
    if re.search("呢|除外", form.text):  # a question or a regret is no order to do it again
        yield form.sentence.text
    if form.tests and (correction := re.search("错了|不对|应该|换成", form.text)):  # the first edit would stay
        yield correction[0]
    changed = form.earlier.get("field")
    is_stale = changed and re.search(rf"(?<!\w){re.escape(changed)}(?!\w)", str(form.earlier.get("where", "")))
    if is_stale and not form.tests:  # the last edit has taken its rows out of its own condition
        yield str(form.earlier["where"])
