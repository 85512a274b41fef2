"""How the page offers a result: as a link, and a picture as itself too."""

import posixpath
from typing import Any
from urllib.parse import urlencode

from fishbone.web.markup import Html, join, tag

PICTURES = {".png": "image/png", ".svg": "image/svg+xml"}
_MAX_LINKS = 5


def download_link(path: str, label: str = "下载") -> Html:
    return _link(label, f"/fb/download?{urlencode({'path': path})}")


def of_result(result: dict[str, Any], token: str) -> Html:
    """`token` names the step. The browser keeps its picture, even if a later step writes another in its place."""
    paths = [output["path"] for output in result.get("outputs") or []]
    pictures = [_picture(path, token) for path in paths if posixpath.splitext(path)[1].lower() in PICTURES]
    if len(paths) > _MAX_LINKS and (holder := posixpath.commonpath(paths)):
        paths = [holder]
    links = [download_link(path, f"下载 {posixpath.basename(path)}") for path in paths]
    if rows := result.get("rows"):
        links.append(_link(f"下载这张表（{len(rows):,} 行）", f"/fb/download/rows?step={token}"))
    return join(pictures[:_MAX_LINKS], bool(links) and tag("div.fb-downloads", links))


def _link(label: str, address: str) -> Html:
    return tag("a.fb-download", label, href=address, target="fb-download")  # a hidden frame; see drop.js


def _picture(path: str, token: str) -> Html:
    address = f"/fb/picture?{urlencode({'path': path, 'step': token})}"
    picture = tag("img", src=address, alt=f"{path}（已被删除或撤销时无法显示）")
    return tag("a.fb-picture", picture, href=address, target="_blank", title="点击看大图")
