"""One typed function becomes a tool: its schema, form, command and help all come from here."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from fishbone.data.changes import Change
from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.toolkit.names import Output, Where
from fishbone.toolkit.scope import Scope
from fishbone.toolkit.values import Kind, plain

Effect = Literal["read", "map", "create", "edit", "delete"]
ALTERING = ("edit", "delete")  # the effects that change data which is there already

# Other words for a parameter: arcpy's, and what models tend to say. They are accepted and never shown.
_OTHER_NAMES = {
    "layer": "input input_layer in_features in_table layer_name target_features path 图层",
    "layers": "inputs input_layers in_features 图层",
    "overlay": "overlay_layer clip_features clip_layer join_features join_layer",
    "path": "layer input in_data folder 路径",
    "output": "out output_layer output_name output_path out_feature_class 输出",
    "field": "field_name column 字段",
    "fields": "field field_names columns 字段",
    "by": "group_by dissolve_field",
    "where": "where_clause filter condition 条件",
    "distance": "distances radius buffer_distance search_radius 距离",
    "name": "new_name",
    "crs": "epsg spatial_reference",
}


@dataclass
class Outcome:
    """What a tool's body gives back. It writes nothing itself: the session carries out `change`."""

    message: str
    data: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    change: Change | None = None


@dataclass(frozen=True)
class Param:
    name: str
    kind: Kind
    required: bool
    default: Any = None

    @property
    def description(self) -> str:
        return f"{self.kind.label}（{self.kind.hint}）" if self.kind.hint else self.kind.label


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    title: str
    description: str
    effect: Effect
    params: tuple[Param, ...]
    aliases: tuple[str, ...]
    keywords: tuple[str, ...]
    example: tuple[str, dict[str, Any]]  # a sentence about the demo town, and the arguments that it means
    body: Callable[..., Outcome]
    headings: Mapping[str, str]  # the Chinese headings of its rows, if their keys are not the user's field names

    @property
    def alters(self) -> bool:
        return self.effect in ALTERING

    def schema(self) -> dict[str, Any]:
        """JSON Schema of the arguments."""
        properties = {param.name: {**param.kind.schema(), "description": param.description} for param in self.params}
        for param in self.params:
            if param.default is not None:
                properties[param.name]["default"] = param.default
        required = [param.name for param in self.params if param.required]
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}

    def given(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """A blank counts as not given, except as the filter of a deletion, where it would mean every row."""
        blank = [word for word, value in args.items() if _is_blank(value)]
        if self.effect == "delete" and any(isinstance(self.param(word).kind, Where) for word in blank):
            raise FishBoneError("bad_argument", "筛选条件是空的。请写出条件；确实要删除全部记录，就不要给这个参数。")
        return {word: value for word, value in args.items() if value is not None and word not in blank}

    def parse(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments under their proper names, each checked for form."""
        given: dict[str, Any] = {}
        for word, value in self.given(args).items():
            param = self.param(word)
            parsed = param.kind.parse(value)
            if param.name == "fields" and not param.required and parsed == ["*"]:
                continue
            if given.setdefault(param.name, parsed) != parsed:
                raise FishBoneError("bad_argument", f"「{param.kind.label}」给了两个不同的值。请只留一个。")
        if missing := [param for param in self.params if param.required and param.name not in given]:
            wanted = listing(f"{param.name}（{param.kind.label}）" for param in missing)
            raise FishBoneError("bad_argument", f"「{self.title}」还缺少参数：{wanted}。请补上后重试。")
        return given

    def param(self, word: str) -> Param:
        for words in (
            lambda param: (param.name, param.kind.label),
            lambda param: _OTHER_NAMES.get(param.name, "").split(),
        ):
            for param in self.params:
                if plain(word) in map(plain, words(param)):
                    return param
        known = listing((f"{param.name}（{param.kind.label}）" for param in self.params), 20) or "无"
        raise FishBoneError("bad_argument", f"「{self.title}」没有参数「{excerpt(word)}」。可用的参数：{known}。")

    def resolve(self, parsed: Mapping[str, Any], scope: Scope) -> dict[str, Any]:
        """The body's arguments. A parameter may refer to those declared before it."""
        scope.effect = self.effect
        for param in self.params:
            value = parsed.get(param.name)
            if value is None and param.default is not None:
                value = param.kind.parse(param.default)
            is_made_up = isinstance(param.kind, Where) or (isinstance(param.kind, Output) and param.kind.suffix)
            scope.values[param.name] = param.kind.resolve(value, scope) if value is not None or is_made_up else None
        wants_workspace = "workspace" in inspect.signature(self.body).parameters
        return {**scope.values, "workspace": scope.workspace} if wants_workspace else scope.values


def tool(
    title: str,
    effect: Effect,
    *,
    keywords: str,
    example: tuple[str, dict[str, Any]],
    aliases: str = "",
    headings: Mapping[str, str] | None = None,
) -> Callable[[Callable[..., Outcome]], Tool]:
    """Declare a tool. Its Chinese docstring is what users and models read.

    Each parameter is `Annotated[what the body gets, Kind]`. A default is written as a user would write it.
    A parameter named `workspace` is given the workspace and is not shown.
    """

    def declare(body: Callable[..., Outcome]) -> Tool:
        declared = inspect.signature(body).parameters.values()
        params = tuple(_param(parameter) for parameter in declared if parameter.name != "workspace")
        description = " ".join(inspect.cleandoc(body.__doc__ or "").split())
        names = tuple(aliases.split()), tuple(keywords.split())
        return Tool(body.__name__, title, description, effect, params, *names, example, body, headings or {})

    return declare


def _is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else isinstance(value, list) and not value


def _param(parameter: inspect.Parameter) -> Param:
    _, kind = get_args(parameter.annotation)
    has_default = parameter.default is not parameter.empty
    is_optional = has_default or (isinstance(kind, Output) and bool(kind.suffix))
    return Param(parameter.name, kind, not is_optional, parameter.default if has_default else None)
