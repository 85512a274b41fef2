"""Write the catalogue in docs/tools.md from the tools' declarations: `python -m scripts.tool_reference`."""

import json
import re
from pathlib import Path

from fishbone.cli.terminal import example_command
from fishbone.toolkit import Param, Tool
from fishbone.tools.catalogue import FAMILIES

PAGE = Path(__file__).resolve().parents[1] / "docs" / "tools.md"
MARK = "<!-- What follows is generated: python -m scripts.tool_reference -->\n"
_EFFECTS = {
    "read": "Only reads",
    "map": "Changes the map",
    "create": "Makes new data",
    "edit": "Changes data",
    "delete": "Deletes data",
}


def current() -> str:
    """The page as it should be. The text above the mark is kept."""
    lines = ["", "## Catalogue", "", "| Family | Tools |", "|---|---|"]
    for family, tools in FAMILIES.items():
        lines.append(f"| {family} | {', '.join(f'[{tool.name}](#{tool.name})' for tool in tools)} |")
    for family, tools in FAMILIES.items():
        lines += ["", f"## {family}", *(line for tool in tools for line in _section(tool))]
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


def _section(tool: Tool) -> list[str]:
    aliases = f" Also called {', '.join(f'`{alias}`' for alias in tool.aliases)}." if tool.aliases else ""
    lines = ["", f"### {tool.name}", "", f"**{tool.title}**：{_text(tool.description)}"]
    lines += ["", f"{_EFFECTS[tool.effect]}.{aliases}"]
    if tool.params:
        lines += ["", "| Parameter | Meaning | Default |", "|---|---|---|", *map(_row, tool.params)]
    return [*lines, "", f"> {_text(tool.example[0])}", "", "```", example_command(tool), "```"]


def _row(param: Param) -> str:
    choices = "、".join(f"`{value}` {label}" for value, label in getattr(param.kind, "labels", {}).items())
    meaning = _text(param.description) + (f"：{choices}" if choices else "")
    default = "" if param.default is None else f"`{json.dumps(param.default, ensure_ascii=False).strip(chr(34))}`"
    return f"| `{param.name}`{' (list)' * param.kind.many} | {meaning} | {'required' if param.required else default} |"


def _text(text: str) -> str:
    return re.sub(r"([\\*|<`])", r"\\\1", " ".join(text.split()))


if __name__ == "__main__":
    PAGE.write_text(current(), encoding="utf-8", newline="\n")
