"""A typed command, `/buffer layer=道路 distance=500米`, as a tool and its arguments."""

import re

from fishbone.errors import FishBoneError, excerpt
from fishbone.toolkit import Text, Tool, Where
from fishbone.tools import find_tool

_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|“[^”]*”|\S)+""")
_NAMED = re.compile(r"(\w+)[=＝](?!=)")
_QUOTED = re.compile(r'"([^"]*)"|“([^”]*)”')
_JOINERS = ("and", "or", "not")


def is_command(text: str) -> bool:
    return text.startswith(("/", "／"))


def parse(text: str) -> tuple[str, dict[str, str]]:
    """Values without a name come first, in the tool's order. A named value runs on to the next name, spaces and all."""
    word, *rest = text[1:].split(maxsplit=1) or [""]
    if not word:
        raise FishBoneError("bad_argument", "请在 / 后面写出工具和参数，如 /缓冲区 layer=道路 distance=500米。")
    tool, line = find_tool(word), "".join(rest)
    unnamed = iter(param.name for param in tool.params)
    spans: dict[str, tuple[int, int]] = {}
    current = previous = ""
    for match in _WORD.finditer(line):
        named = _NAMED.match(match[0])
        if named and _starts_argument(tool, named[1], current, previous):
            current = tool.param(named[1]).name
            if current in spans:
                raise FishBoneError("bad_argument", f"参数「{named[1]}」写了两次。请只留一个。")
            spans[current] = match.start() + named.end(), match.end()
        elif current:
            spans[current] = spans[current][0], match.end()
        elif name := next(unnamed, None):
            spans[name] = match.span()
        else:
            raise FishBoneError("bad_argument", f"不知道「{excerpt(match[0])}」是哪个参数。请写成 参数名=值。")
        previous = match[0]
    return tool.name, {name: _unquoted(line[start:end].strip()) for name, (start, end) in spans.items()}


def _starts_argument(tool: Tool, word: str, current: str, previous: str) -> bool:
    """Inside a filter or an expression, `b=2` may be part of the value."""
    if not current or not isinstance(tool.param(current).kind, Where | Text):
        return True
    try:
        tool.param(word)
    except FishBoneError:
        return False
    return previous.lower() not in _JOINERS


def _unquoted(value: str) -> str:
    quoted = _QUOTED.fullmatch(value)
    return quoted[1] or quoted[2] or "" if quoted else value
