"""Looking at what was printed, without FishBone's code."""

import re
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageColor


def pixels(file):
    with Image.open(file) as picture:
        return np.asarray(picture.convert("RGB")).astype(int)


def painted(picture, color, within=3):
    """Where the picture has this colour."""
    return (np.abs(picture - (ImageColor.getrgb(color) if isinstance(color, str) else color)) <= within).all(axis=-1)


def svg(file):
    """Matplotlib draws text as outlines, and writes the text itself in a comment before them."""
    return ElementTree.parse(file, ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True)))


def texts(tree):
    return [node.text.strip() for node in tree.iter() if node.tag is ElementTree.Comment]


def fonts(tree):
    """The fonts whose outlines are in the file."""
    names = (node.get("id", "") for node in tree.iterfind(".//{*}defs/{*}path"))
    return {name.rpartition("-")[0] for name in names if "-" in name}


def corners(tree, name):
    """The vertices of the paths in the group of this id, in millimetres from the page's top left."""
    paths = tree.find(f".//*[@id='{name}']").iterfind(".//{*}path")
    numbers = [float(number) for path in paths for number in re.findall(r"-?[\d.]+", path.get("d"))]
    return np.reshape(numbers, (-1, 2)) * 25.4 / 72
