"""What the owner lets outside agents do. It is read at every request, so a switch takes effect at once."""

from fishbone import settings
from fishbone.errors import FishBoneError, excerpt
from fishbone.toolkit import Tool
from fishbone.tools.catalogue import TOOLS

ON, PRIVILEGED = "FISHBONE_MCP", "FISHBONE_MCP_PRIVILEGED"
_WHERE = "请机主到小鱼骨页面的「共享」里"
_ARRANGING_THE_MAP = ("add_layer", "remove_layer", "save_document", "open_document", "new_document")


def is_set(switch: str) -> bool:
    """A value that is not understood means off."""
    return settings.get(switch).lower() in ("on", "1", "true", "yes")


def check_on() -> None:
    if not is_set(ON):
        raise FishBoneError("unsupported", f"MCP 已关闭。{_WHERE}打开。")


def is_privileged(tool: Tool) -> bool:
    return tool.alters or tool.name in _ARRANGING_THE_MAP


def offered() -> list[Tool]:
    with_privileged = is_set(PRIVILEGED)
    return [tool for tool in TOOLS.values() if with_privileged or not is_privileged(tool)] if is_set(ON) else []


def allowed(name: str) -> Tool:
    """Only a listed name will do: no title or alias leads round the switch."""
    check_on()
    if name not in TOOLS:
        raise FishBoneError("not_found", f"没有叫「{excerpt(name)}」的工具。请用工具列表里的英文名称。")
    tool = TOOLS[name]
    if is_privileged(tool) and not is_set(PRIVILEGED):
        raise FishBoneError("unsupported", f"「{tool.title}」没有对外开放。需要时，{_WHERE}打开「高权限工具」。")
    return tool


def approval_level() -> str:
    """`never` is for what the owner does, and does not extend to an agent."""
    return "always" if settings.get("FISHBONE_APPROVAL").lower() == "always" else "risky"
