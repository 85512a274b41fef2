"""The B-tree in which both attribute indexes (`.atx`) and spatial indexes (`.spx`) are stored."""

import struct
from pathlib import Path

import numpy as np

_PAGE = 4096


def write_tree(path: Path, keys: np.ndarray, ids: np.ndarray, key_type: int) -> None:
    """`keys` is sorted, and has one element or one row for each of `ids`."""
    width = keys.itemsize * int(np.prod(keys.shape[1:]))
    key_bytes = np.frombuffer(keys.tobytes(), np.uint8).reshape(len(ids), width)
    capacity = (_PAGE - 12) // (4 + width)
    # Pages are numbered from 1, level by level from the root. Neighbouring branches share a child.
    sizes = [max(1, -(-len(ids) // capacity))]
    while sizes[0] > 1:
        sizes.insert(0, -(-(sizes[0] - 1) // capacity))
    with path.open("wb") as file:
        number = 1
        for level, size in enumerate(sizes):
            first_child = number + size
            for start in range(0, size * capacity, capacity):
                number += 1
                following = number if number < first_child else 0
                if level == len(sizes) - 1:
                    held = key_bytes[start : start + capacity]
                    pointers = np.append(0, ids[start : start + capacity])
                else:
                    children = np.arange(start, min(start + capacity + 1, sizes[level + 1]))
                    held = key_bytes[children[1:] * capacity ** (len(sizes) - 1 - level) - 1]  # each one's last key
                    pointers = first_child + children
                head = struct.pack("<II", following, len(held)) + pointers.astype("<u4").tobytes()
                file.write((head.ljust(12 + 4 * capacity, b"\0") + held.tobytes()).ljust(_PAGE, b"\0"))
        file.write(struct.pack("<BB5I", width, key_type, 1, len(sizes), len(ids), 0, 1))
