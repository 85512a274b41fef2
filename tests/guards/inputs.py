"""The guards as a tool meets them."""

from fishbone.errors import collect_warnings
from fishbone.geo.crs import check_crs
from fishbone.geo.measure import areas
from fishbone.geo.overlay import clip
from fishbone.geo.shapes import make_usable


def taken(features):
    """What the `Shapes` kind of parameter does with a layer."""
    check_crs(features)
    return make_usable(features)


def area(features, method="auto"):
    return float(sum(value for value in areas(taken(features), method).values if value == value))


def clipped_area(features, overlay):
    return sum(shape.area for shape in clip(taken(features), taken(overlay)).shapes)


def heard(function, *args):
    """The result, and each warning's message by its code."""
    with collect_warnings() as warnings:
        result = function(*args)
    return result, {warning["code"]: warning["message"] for warning in warnings}
