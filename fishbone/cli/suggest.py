"""`fishbone suggest`: the tools and arguments that a sentence asks for, with no model. Nothing is run."""

import json
import os
import re
import shlex
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from fishbone.cli import commands, terminal
from fishbone.errors import FishBoneError, listing

if TYPE_CHECKING:
    from fishbone.agent.sentence import Draft
    from fishbone.toolkit import Tool


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("sentence", metavar="一句话")


def run(options: Namespace) -> int:
    session = commands.open_session(options)
    from fishbone.agent.sentence import MAX_LENGTH
    from fishbone.agent.suggesting import suggest

    if len(options.sentence) > MAX_LENGTH:
        raise FishBoneError("too_large", f"这句话超过了 {MAX_LENGTH} 个字。请一次只说一件事。")
    found = suggest(options.sentence, session.overview(options.sentence))
    if options.json:
        keys = "args", "missing", "unused", "strange", "question"
        tools = [{"name": tool.name} | {key: getattr(one, key) for key in keys} for tool, one in found]
        terminal.show_json({"tools": tools})
    elif not found:
        terminal.say("没有找到合适的工具。请换个说法，或用 fishbone tools 查看全部工具。")
    else:
        for tool, one in found:
            _show(tool, one, options.workspace)
    return 0


def _show(tool: "Tool", draft: "Draft", workspace: str | None) -> None:
    args = draft.args | ({"workspace": workspace} if workspace else {})
    words = [f"--{name} {_quoted(item)}" for name, value in args.items() for item in _items(value)]
    terminal.say(f"{tool.title}：{' '.join(['fishbone run', tool.name, *words])}")
    if draft.missing:
        terminal.say(f"  还缺：{listing(f'--{name}（{tool.param(name).kind.label}）' for name in draft.missing)}")
    if draft.strange:
        terminal.say(f"  工作空间里没有：{listing(draft.strange)}")
    if others := [word for word in draft.unused if word not in draft.strange]:
        terminal.say(f"  没用上：{listing(others)}")
    if draft.question:
        terminal.say(f"  先别运行：{draft.question}")


def _items(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else json.dumps(item, ensure_ascii=False) for item in items]


def _quoted(text: str) -> str:
    """Double quotes serve every shell, unless the text has a character that one of them still acts on inside."""
    if re.fullmatch(r"[\w./:-]+", text):
        return text
    if not re.search(r'["$`\\!]', text):
        return f'"{text}"'
    return "'{}'".format(text.replace("'", "''")) if os.name == "nt" else shlex.quote(text)  # PowerShell's way
