"""Which of a layer's fields a word stands for."""

import re

from fishbone.agent.sentence.form import Form
from fishbone.agent.sentence.mentions import AREA, LENGTH, Data, Mention


def field_of(mention: Mention, layer: Data | None) -> str | None:
    if places := mention.places_in(layer):
        return places[0].field
    shapes = {AREA: ("polygon",), LENGTH: ("polygon", "line")}.get(mention.name, ())
    return mention.name if layer and layer.shape in shapes else None


def measure_of(adjective: str, layer: Data) -> str | None:
    """大 is said of the area and 长 of the length, where the shapes have one."""
    measure = {"大": AREA, "小": AREA, "长": LENGTH, "短": LENGTH}.get(adjective, "")
    return field_of(Mention(0, 0, "field", measure), layer)


def name_field(layer: Data) -> str | None:
    return only_field(layer, "名称|name|mc") or only_field(layer, r"\w*(?<!地类)(名称|名)")


def only_field(layer: Data, pattern: str) -> str | None:
    names = [
        column.name
        for column in layer.columns
        if re.fullmatch(pattern, column.name.lower()) or re.fullmatch(pattern, column.alias)
    ]
    return names[0] if len(names) == 1 else None


def said_fields(form: Form, layer: Data, *, is_number: bool | None = None) -> list[tuple[Mention, str]]:
    found = [(one, field) for one in form.free("field") if (field := field_of(one, layer))]
    return [
        (mention, field)
        for mention, field in found
        if is_number in (None, column.is_number if (column := layer.column(field)) else True)
    ]
