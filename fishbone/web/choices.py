"""The rules for saving what a person enters under 设置."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from fishbone import settings
from fishbone.errors import FishBoneError

LABELS = {
    "OLLAMA_BASE_URL": "本地模型地址",
    "OLLAMA_MODEL": "本地模型名称",
    "DEEPSEEK_BASE_URL": "API 地址",
    "DEEPSEEK_MODEL": "API 模型名称",
    "DEEPSEEK_API_KEY": "API 密钥",
    "TIANDITU_KEY": "天地图密钥",
    "FISHBONE_BASEMAPS": "其他底图",
    "FISHBONE_APPROVAL": "何时需要确认",
}
KEYS = ("DEEPSEEK_API_KEY", "TIANDITU_KEY")
_API_ADDRESS, _API_KEY = "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY"


def save(entered: Mapping[str, str]) -> str:
    """Save all or nothing, and say what happened. A blank key is kept; any other blank becomes the default."""
    values = {name: value.strip() for name, value in entered.items() if not settings.is_fixed(name)}
    values = {name: value for name, value in values.items() if value or name not in KEYS}
    for name, value in values.items():
        if name.endswith("_URL") and value:
            if "://" not in value:  # a server in the office has a port and no certificate
                values[name] = f"{'http' if re.search(':[0-9]', value) else 'https'}://{value}"
            _server(values[name], LABELS[name])
        if name in KEYS and not re.fullmatch(r"[!-~]{1,500}", value):
            raise FishBoneError("bad_argument", f"「{LABELS[name]}」里有空格或中文字符。请重新复制后粘贴。")

    message = "设置已保存。"
    if _API_ADDRESS in values and settings.get(_API_KEY) and _is_another_server(values[_API_ADDRESS]):
        if settings.is_fixed(_API_KEY):
            raise FishBoneError(
                "bad_argument", "API 密钥写在 .env 或环境变量里，只改地址会把它发给新的服务器。请到那里一起修改。"
            )
        settings.save(_API_KEY, "")  # first, so that the old key and the new address are never stored together
        if _API_KEY not in values:
            message += "API 地址变了，原来的密钥已清除，请填入新地址的密钥。"
    for name in sorted(values, key=lambda name: name in KEYS):
        settings.save(name, values[name])
    return message


def forget_keys() -> None:
    for name in KEYS:
        settings.save(name, "")


def _is_another_server(address: str) -> bool:
    try:
        return _server(address or settings.DEFAULTS[_API_ADDRESS]) != _server(settings.get(_API_ADDRESS))
    except FishBoneError:
        return True


def _server(address: str, label: str = "") -> tuple[str, str, int | None]:
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and not re.search(r"[@\s\\]", parts.netloc):
            return parts.scheme, parts.hostname, parts.port
    except ValueError:
        pass
    raise FishBoneError("bad_argument", f"「{label}」应是以 http:// 或 https:// 开头的网址。请改正后再保存。")
