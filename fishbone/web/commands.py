"""A typed command, `/buffer layer=道路 distance=500米`, as a tool and its arguments."""

import re

from fishbone.errors import FishBoneError, excerpt
from fishbone.geo.cells import parse_number
from fishbone.toolkit import Distance, Param, Text, Tool, Where
from fishbone.tools import find_tool

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|“[^”]*”|\S)+""")
_NAMED = re.compile(r"(\w+)[=＝](?!=)")
_QUOTED = re.compile(r'"([^"]*)"|“([^”]*)”')
_JOINERS = ("and", "or", "not")
_HELP = (
    "请在 / 后面写出工具和参数，如 /缓冲区 道路 500米。参数按表单里的顺序写，或者写成 名称=值，如 输出=结果。"
    "全部工具见「工具」页。"
)


def is_command(text: str) -> bool:
    return text.startswith(("/", "／"))


def parse(text: str) -> tuple[str, dict[str, str]]:
    """Values without a name come first, in the tool's order. A named value runs on to the next name, spaces and all."""
    word, *rest = text[1:].split(maxsplit=1) or [""]
    if word.lower() in ("", "帮助", "help", "?", "？"):
        raise FishBoneError("bad_argument", _HELP)
    tool, line = find_tool(word), "".join(rest)
    unnamed = list(tool.params)
    values: dict[str, str] = {}
    current: Param | None = None
    previous, end, is_named = "", 0, False
    for match in _WORD.finditer(line):
        word, named = match[0], _NAMED.match(match[0])
        runs_on = current is not None and (is_named or _runs_on(current, values[current.name]))
        taker = current if runs_on else next(iter(unnamed), None)
        if named and _starts_argument(tool, named[1], taker, previous):
            current, is_named = tool.param(named[1]), True
            if current.name in values:
                raise FishBoneError("bad_argument", f"参数「{named[1]}」写了两次。请只留一个。")
            values[current.name] = word[named.end() :]
        elif current and runs_on:
            is_list = current.kind.many and not is_named and not isinstance(current.kind, Distance)
            values[current.name] += f"、{_unquoted(word)}" if is_list else line[end : match.end()]
        elif unnamed:
            current = unnamed.pop(0)
            values[current.name] = _unquoted(word) if current.kind.many else word
        else:
            raise FishBoneError("bad_argument", f"不知道「{excerpt(word)}」是哪个参数。请写成 参数名=值。")
        previous, end = word, match.end()
    return tool.name, {name: _unquoted(value.strip()) for name, value in values.items()}


def _runs_on(param: Param, so_far: str) -> bool:
    """Whether the next word belongs to this unnamed value. The 公里 of `1.5 公里` must not become the output's name."""
    if isinstance(param.kind, Distance):
        return parse_number(re.split("[;；,，、]", so_far)[-1]) is not None
    return isinstance(param.kind, Where) or param.name == "expression" or (param.kind.many and param.required)


def _starts_argument(tool: Tool, word: str, taker: Param | None, previous: str) -> bool:
    """In a filter or an expression, `b=2` may be part of the value."""
    if taker is None or not isinstance(taker.kind, Where | Text):
        return True
    try:
        tool.param(word)
    except FishBoneError:
        return False
    return previous.lower() not in _JOINERS


def _unquoted(value: str) -> str:
    quoted = _QUOTED.fullmatch(value)
    return quoted[1] or quoted[2] or "" if quoted else value
