"""Looking at what was printed, without FishBone's code."""

import re
import zlib
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageColor
from pyproj import Transformer


def pixels(file):
    with Image.open(file) as picture:
        return np.asarray(picture.convert("RGB")).astype("int16")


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


def pdf(file):
    """Its text, with the compressed streams unpacked."""
    content = file.read_bytes()
    streams = re.findall(rb"stream\r?\n(x\x9c.*?)endstream", content, re.DOTALL)
    return b"\n".join([content, *(zlib.decompressobj().decompress(stream) for stream in streams)]).decode("latin-1")


def neat_line(picture):
    """Left, top, right and bottom of the inner neat line, in pixels: the long lines next inside the outer one."""
    red, green, blue = np.moveaxis(picture, -1, 0)
    dark = (green < 150) & (abs(red - green) < 30) & (abs(blue - green) < 30)

    def long_lines(marks, least):
        runs = np.flatnonzero(marks.mean(axis=0) > least)
        return [group.mean() + 0.5 for group in np.split(runs, np.flatnonzero(np.diff(runs) > 1) + 1)]

    _, top, bottom, *_ = long_lines(dark.T, 0.65)
    _, left, right, *_ = long_lines(dark[int(top) : int(bottom)], 0.95)
    return left, top, right, bottom


def pixel_of(picture, extent, lon, lat):
    """The row and column of a place, given the degrees at the neat line."""
    left, top, right, bottom = neat_line(picture)
    to_mercator = Transformer.from_crs(4326, 3857, always_xy=True).transform
    (west, east), (south, north) = to_mercator(extent[::2], extent[1::2])
    x, y = np.array(to_mercator(lon, lat))
    row, column = (
        top + (north - y) / (north - south) * (bottom - top),
        left + (x - west) / (east - west) * (right - left),
    )
    return row.astype(int), column.astype(int)
