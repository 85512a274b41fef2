"""Calls that arrive malformed, or in the text. Their form is repaired; a call that was cut short is never completed."""

import json
import re
from collections.abc import Callable
from typing import Any

from fishbone.agent.conversation import Call
from fishbone.agent.models.wire import garbled

# Where text stops being safe to show before the reply is complete.
OPENING = re.compile(r"\[?\s{0,9}\{|```|<[A-Za-z/|｜]")

_NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|“[^“”]*+”|\w+|\s+|.""", re.DOTALL)
_ESCAPE = re.compile(r'\\u[0-9a-fA-F]{4}|\\.|"')
_STRICT = {"：": ":", "，": ",", "True": "true", "False": "false", "None": "null"}
_XML_CALL = re.compile(
    r'<(?:function=|[｜|]DSML[｜|]invoke name=")([\w-]+)"?>(.*?)(</(?:function|[｜|]DSML[｜|]invoke)>|\Z)', re.DOTALL
)
_XML_ARGUMENT = re.compile(
    r'<(?:parameter=|[｜|]DSML[｜|]parameter name=")(\w+)[^>]*>(.*?)</(?:[｜|]DSML[｜|])?parameter>', re.DOTALL
)
_TAG = re.compile(r"</?(?:tool_calls?|[｜|]DSML[｜|]\w+)>")
_LEFTOVER = re.compile(r"```\w*[\s\[\],]*(?:```|\Z)|\[[\s,]*\]")
_LOOKS_LIKE_CALL = re.compile(r"""["'“](?:name|tool|function)["'”]\s*[:：]\s*["'“]([\w-]+)""")
# {buffer layer="道路"} and buffer(layer="道路"): meant as calls, in no syntax that can be read with certainty.
_INVENTED_SYNTAX = re.compile(r"\{\s*(?:[a-z_]+ +){0,3}[a-z_]+|\A[\s`\[]*\w+(?=\()")


def arguments(raw: object) -> dict[str, Any]:
    """A call's arguments as an object, however they were wrapped or encoded."""
    for _ in range(4):
        if isinstance(raw, str):
            raw = _loads(raw) if raw.strip() else {}
        elif isinstance(raw, dict) and len(raw) == 1 and raw.keys() & {"arguments", "parameters"}:
            (raw,) = raw.values()
        elif isinstance(raw, dict):
            return raw
    raise garbled()


def recover(text: str, is_tool: Callable[[str], bool]) -> tuple[str, list[Call]]:
    """The text without the calls in it, and those calls."""
    calls: list[Call] = []
    is_tagged = bool(_TAG.search(text))

    def take_xml(found: re.Match[str]) -> str:
        if not found[3]:
            raise garbled()
        calls.append(Call(found[1], {name: value.strip("\n") for name, value in _XML_ARGUMENT.findall(found[2])}))
        return ""

    rest, kept, position = _XML_CALL.sub(take_xml, text), [], 0
    while (start := rest.find("{", position)) >= 0:
        end = _end_of_object(rest, start)
        found = _calls(_loads(rest[start:end]), is_tool, is_tagged)
        if not found and any(map(is_tool, _LOOKS_LIKE_CALL.findall(rest[start:end]))):
            raise garbled()
        calls += found
        kept.append(rest[position : start if found else end])
        position = end
    attempted = re.findall(r"\w+", " ".join(_INVENTED_SYNTAX.findall(rest)))
    if not calls and (is_tagged or any(map(is_tool, attempted))):
        raise garbled()
    rest = "".join(kept) + rest[position:]
    return (_LEFTOVER.sub("", _TAG.sub("", rest)).strip() if calls else text), calls


def _calls(value: Any, is_tool: Callable[[str], bool], is_tagged: bool) -> list[Call]:
    if not isinstance(value, dict):
        return []
    for wrapper in ("tool_calls", "tool_call", "function", "function_call"):
        if isinstance(inner := value.get(wrapper), dict | list):
            members = inner if isinstance(inner, list) else [inner]
            return [call for member in members for call in _calls(member, is_tool, is_tagged)]
    name = next((value[key] for key in _NAME_KEYS if isinstance(value.get(key), str)), "")
    given = next((value[key] for key in _ARGUMENT_KEYS if key in value), None)
    if not name or (given is None and len(value) > 1):
        return []
    # An invented tool goes to the session too when it is plainly meant as a call: the refusal names the real ones.
    return [Call(name, arguments(given or {}))] if is_tool(name) or is_tagged or "arguments" in value else []


def _end_of_object(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return token.end()
    return len(text)


def _loads(text: str) -> Any:
    """JSON, also with full-width or Python punctuation outside its values; None if it is anything else."""
    parts: list[str] = []
    for token in _TOKEN.findall(text):
        if token in ("}", "]") and parts[-1:] == [","]:
            parts.pop()
        if len(token) > 1 and token[0] in "\"'“":
            parts.append(f'"{_ESCAPE.sub(_escape, token[1:-1])}"')
        elif token.strip():
            parts.append(_STRICT.get(token, token))
        elif parts and parts[-1][-1].isalnum():
            parts.append(" ")
    try:
        return json.loads("".join(parts), strict=False)
    except (ValueError, RecursionError):
        return None


def _escape(found: re.Match[str]) -> str:
    text = found[0]
    if text == "\\'":
        return "'"
    is_valid = len(text) == 6 or (len(text) == 2 and text[1] in '"\\/bfnrt')
    return text if is_valid else "\\" + text  # a bare quote, or a Windows path's lone backslash
