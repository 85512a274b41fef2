"""Colours: of a fill, an outline, a ramp, or each value."""

import re

from fishbone.agent.sentence.form import Form
from fishbone.maps.colors import COLOR_WORDS, RAMPS
from fishbone.toolkit.map_names import Color

_COLOR = (
    rf"#[0-9a-f]{{6}}|#[0-9a-f]{{3}}|[浅淡亮深暗大鲜纯]?(?:{'|'.join(sorted(COLOR_WORDS, key=len, reverse=True))})色?"
)
_HOLLOW = "空心|镂空|[不无][要用]?填[充色]?|去掉填充|只[留要显]示?个?(?=.{0,2}(?:框|轮廓|边线))"
_OUTLINE = "(?:边框|轮廓|描边|边线|外框)线?"


def fill_colors(form: Form) -> None:
    names = {param.name for param in form.empty(Color)}
    for hollow in form.find(_HOLLOW) if "color" in names else ():
        form.args["color"] = "空心"
        form.spend(hollow.span())
    if form.param("colors"):
        _fill_ramp(form)
    last = re.sub("^[浅淡深]|色$", "", str(form.earlier.get("color", "")))
    if "color" in names and last in COLOR_WORDS and (shade := form.first("([浅淡深])一?[点些]")):
        form.args["color"] = form.spend(shade.span())[0] + last
    for match in form.find(_COLOR) if names else ():
        if _is_color(form, match):
            before, after = form.text[: match.start()], form.text[match.end() :]
            is_outline = re.search(f"{_OUTLINE}[^,色]{{0,6}}$", before) or re.match(f"的?(?:{_OUTLINE}|[边框])", after)
            name = "outline" if is_outline and "outline" in names else "color"
            if "字" in form.param(name).kind.label and re.match("[点线面框]|的[,。]", after):  # type: ignore[union-attr]
                continue  # of the shapes, and not of their labels
            if name in form.args:
                form.doubts.append(form.words(match.span()))
            form.args.setdefault(name, form.spend(match.span()))


def _is_color(form: Form, match: re.Match[str]) -> bool:
    before, after = form.text[: match.start()], form.text[match.end() :]
    if match[0].rstrip("色")[-1] in "米金" and not match[0].endswith("色"):
        return False
    return len(match[0]) > 1 or bool(
        re.search("[成为标涂用变染到从由]$", before) or re.match("的|[字边框到]|$|,", after)
    )


def _fill_ramp(form: Form) -> None:
    param = form.param("colors")
    if param and param.default is None:  # a colour for each value
        colors = []
        for match in form.find(
            f"(?P<value>Ⓥ)[^,Ⓥ]{{0,4}}?(?P<color>{_COLOR})".replace("[^,Ⓥ]", "[的用是为设改涂标成:]")
        ):
            places = form.at(match.start()).places_in(form.subject)
            if places:
                colors += [f"{value}:{match['color']}" for value in places[0].values]
                form.args.setdefault("field", places[0].field)
                form.spend(match.span())
    elif ramp := form.first("|".join(name for name in RAMPS if name != "热力")):
        colors = [form.spend(ramp.span())]
    else:
        colors = [form.spend(match.span()) for match in form.find(_COLOR) if _is_color(form, match)]
    if colors:
        form.args["colors"] = colors
