"""The expression that a sentence applies to a raster."""

import re

from fishbone.agent.sentence.comparisons import COMPARISON, operator
from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.formulas import OTHERWISE, SIGN, SIGNS
from fishbone.agent.sentence.numbers import written

_GIVEN = "(?:[设赋记改标]?值?[为成]|[标赋给记填]值?)"


def fill_raster_expression(form: Form) -> None:
    if not form.param("rasters"):
        return
    tests, outcomes = [], []
    if shift := form.first("(?:(?P<up>[抬升加提增垫]高|[抬提]升)|[降压减]低|下[降沉])了?(?P<by>Ⓝ)"):
        form.args["expression"] = f"A {'+' if shift['up'] else '-'} {written(form.at(shift.start('by')).number)}"
        form.spend(shift.span())
        return
    if cases := form.first(f"{_GIVEN}(Ⓝ),?(?:{OTHERWISE})(?:{_GIVEN}|是)(Ⓝ)"):
        outcomes = [written(form.at(cases.start(group)).number) for group in (1, 2)]
        form.spend(cases.span())
    for match in form.find(f"(?P<op>{COMPARISON})?(?P<number>Ⓝ)(?:(?P<bound>以[上下])|[到至~-](?P<high>Ⓝ))?"):
        number = written(form.at(match.start("number")).number)
        if match["high"]:
            tests += [f"A >= {number}", f"A <= {written(form.at(match.start('high')).number)}"]
        elif op := operator(match["op"], match["bound"]):
            tests.append(f"A { {'=': '==', '<>': '!='}.get(op, op) } {number}")
        else:
            continue
        form.spend(match.span())
    rasters = form.args.get("rasters", ())
    if tests and len(rasters) == 1:
        test = (
            tests[0] if len(tests) == 1 else (" | " if "或" in form.text else " & ").join(f"({one})" for one in tests)
        )
        form.args["expression"] = f"Con({test}, {', '.join(outcomes)})" if outcomes else test
        if not outcomes and re.search("[设赋记改]值?[为成]", form.text):
            del form.args["expression"]  # it gives values, and not only a test
    elif sum_of := form.first(f"Ⓛ(?:[都再]|整体|统一|全部)*(?P<sign>{SIGN})(?P<other>Ⓛ|Ⓝ)"):
        sign = next(sign for words, sign in SIGNS.items() if re.fullmatch(words, sum_of["sign"]))
        other = form.at(sum_of.start("other"))
        form.args["expression"] = f"A {sign} {'B' if other.data else written(form.take(other).number)}"
