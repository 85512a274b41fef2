"""What the live map should show. It names the layers; their shapes are fetched apart, when `version` changes."""

import hashlib
from dataclasses import asdict
from typing import Any

from fishbone.data.items import signature
from fishbone.data.workspace import Workspace
from fishbone.maps import store


def layers(workspace: Workspace) -> list[dict[str, Any]]:
    """The map's layers whose data exists, bottom first."""
    found = []
    for layer in store.load(workspace).layers:
        if item := store.source_of(workspace, layer):
            version = hashlib.sha256(ascii((item.file, item.ref, signature(item))).encode()).hexdigest()[:16]
            found.append({**asdict(layer), "version": version})
    return found
