"""From an expression and code block as people type them to Python syntax trees."""

import ast
import re
import textwrap
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from fishbone.errors import FishBoneError, excerpt
from fishbone.geo.cells import HALF_WIDTH, find_typed_field
from fishbone.geo.expression.limits import refusal
from fishbone.geo.expression.shapes import Property, parse_property
from fishbone.geo.fields import Field

MAX_LENGTH = 50_000
MAX_DEPTH = 100
_REFERENCE = r"[!！](?P<name>[^!！=＝\n{}'\"][^!！\n{}'\"]{0,200}+)[!！]"
_TOKENS = re.compile(
    r"""(?P<prefix>\b[rRuUfF]{1,2})?
        (?: (?P<text>'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^\\'\n])*+'|"(?:\\.|[^\\"\n])*+")
          | (?P<curly>[‘’＇][^‘’＇\n]*+[‘’＇]|[“”＂][^“”＂\n]*+[“”＂]) )
      | (?P<comment>\#[^\n]*+) | (?P<unpaired>['"‘’＇“”＂]) | (?P<hidden>__\w*+) | """
    + _REFERENCE
    + r"| (?P<wide>[^\x00-\x7f])",
    re.VERBOSE | re.DOTALL,
)
_SYMBOLS = {"×": "*", "÷": "/", "≥": ">=", "≤": "<=", "≠": "!=", "【": "[", "】": "]", "、": ","}
_SYMBOLS |= {"\xa0": " ", "\ufeff": "", "\u200b": ""}  # from web pages


class Source:
    """Each `!name!` becomes a variable, which `inputs` maps to a field or to a property of the shape."""

    def __init__(self, text: str, code_block: str, fields: Sequence[Field], layer_name: str) -> None:
        if len(text) + len(code_block) > MAX_LENGTH:
            raise FishBoneError(
                "too_large", f"表达式和代码块超过 {MAX_LENGTH} 个字符。很长的对照表请放进表格后做连接。"
            )
        if not text.strip():
            raise refusal("表达式是空的。空文本请写 ''，空值请写 None")
        self.fields, self.layer_name = fields, layer_name
        self.inputs: dict[str, Field | Property] = {}
        self._sizes: Counter[ast.AST] = Counter()
        self._variables: dict[str, str] = {}
        self.block: ast.Module = self._parse(code_block, "exec")
        self.expression: ast.expr = self._parse(text.strip(), "eval").body

    def is_field(self, name: str) -> bool:
        return any(name.casefold() in (field.name.casefold(), field.alias.casefold()) for field in self.fields)

    def size(self, *nodes: ast.AST) -> int:
        """How many steps one pass through these nodes can take."""
        return sum(self._sizes[node] for node in nodes)

    def _parse(self, typed: str, mode: str) -> Any:
        typed = typed.replace("\r\n", "\n")
        python = textwrap.dedent(_TOKENS.sub(self._translate, typed))
        too_deep = FishBoneError("too_large", f"表达式的嵌套超过 {MAX_DEPTH} 层。请简化，或把对照关系写成字典。")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(python, mode=mode)
        except (RecursionError, MemoryError):
            raise too_deep from None
        except (SyntaxError, ValueError) as error:
            if "too many" in str(error):
                raise too_deep from None
            raise _syntax_refusal(error, typed, mode) from None
        nodes: list[tuple[ast.AST, ast.AST, int]] = [(child, tree, 1) for child in ast.iter_child_nodes(tree)]
        for node, _, depth in nodes:  # grows as it is read
            if depth > MAX_DEPTH:
                raise too_deep
            nodes += [(child, node, depth + (child is not next_branch(node))) for child in ast.iter_child_nodes(node)]
        for node, parent, _ in reversed(nodes):
            self._sizes[node] += node._fields != ()  # an operator counts with its operation
            self._sizes[parent] += self._sizes[node]
        return tree

    def _translate(self, match: re.Match[str]) -> str:
        if match["text"] or match["curly"]:
            return self._text(match["prefix"] or "", match["text"] or repr(match["curly"][1:-1]))
        if match["unpaired"]:
            raise refusal("引号没有成对。文本请写在一对英文引号里")
        if match["hidden"]:
            raise refusal(f"不能使用「{excerpt(match[0])}」这类内部名称。请只用字段、运算符和常用函数")
        if match["name"]:
            return self._variable(match)
        return "" if match["comment"] else _SYMBOLS.get(match[0], match[0].translate(HALF_WIDTH))

    def _text(self, prefix: str, literal: str) -> str:
        if "f" in prefix.lower():
            literal = re.sub(r"\{\{|\{[^{}]*+", lambda part: re.sub(_REFERENCE, self._variable, part[0]), literal)
        for match in re.finditer(_REFERENCE, literal):
            if self.is_field(match["name"]) or match["name"].lower().startswith("shape."):
                raise refusal(f"{match[0]} 写在引号里，不会换成字段的值。请去掉引号，如 '前缀' + str({match[0]})")
        return prefix + literal

    def _variable(self, match: re.Match[str]) -> str:
        name = match["name"].strip()
        if name not in self._variables:
            self._variables[name] = f"__{len(self._variables)}"
            self.inputs[self._variables[name]] = self._input(name)
        # The space keeps `!a!if` two words; at the start of a line it would be indentation.
        before = match.string[match.start() - 1 : match.start()]
        return f"{' ' if before.isalnum() else ''}{self._variables[name]} "

    def _input(self, name: str) -> Field | Property:
        shape = re.fullmatch(r"shape(?:[.@](.*))?", name.translate(HALF_WIDTH), re.IGNORECASE)
        if shape and not self.is_field(name):
            return parse_property(shape[1] or "")
        try:
            return find_typed_field(self.fields, name, self.layer_name)
        except FishBoneError as error:
            hint = "图形的面积和长度写作 !shape.area!、!shape.length!。" if error.code == "not_found" else ""
            raise FishBoneError(error.code, error.message + hint) from None


def next_branch(node: ast.AST) -> ast.If | None:
    """The `elif` that follows an `if`. A run of them is one level, however long."""
    if isinstance(node, ast.If) and len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If):
        return node.orelse[0]
    return None


def _syntax_refusal(error: Exception, typed: str, mode: str) -> FishBoneError:
    lines = typed.split("\n")
    number = min(getattr(error, "lineno", None) or 1, len(lines))
    if isinstance(error, IndentationError):
        advice = "请检查缩进：def、if、for 下面的行要多缩进 4 个空格，不要混用制表符"
    elif "leading zeros" in str(error):
        advice = "以 0 开头的编码和日期请加引号，如 '0101'、'2024-01-31'"
    elif mode == "eval":
        advice = (
            "请用 Python 写法，如 1 if !面积! > 100 else 0：字段写在两个 ! 之间，文本加引号，相等写 ==；"
            "只写等号右边的部分，多行语句放进代码块"
        )
    else:
        advice = "请用 Python 写法，并检查冒号和括号；相等写 =="
    place = f"代码块第 {number} 行" if mode == "exec" else ""
    line = lines[number - 1].strip().encode("utf-8", "replace").decode("utf-8")
    return refusal(f"{place}「{excerpt(line)}」不符合语法。{advice}")
