"""From a filter as people type it to plain SQL in which every name is quoted and every other word is known."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fishbone.errors import FishBoneError, excerpt
from fishbone.geo.cells import HALF_WIDTH, find_typed_field
from fishbone.geo.fields import Field

MAX_LENGTH = 100_000
MAX_OPERATORS = 2_000
MAX_NESTING = 25
# Marks the functions with plain arguments, so that sqlglot leaves them as written.
PLAIN = "F_"

_TOKENS = r"""
    (?P<text>N?'(?:[^']|'')*+'|[‘’＇][^‘’＇']*+[‘’＇'])
  | (?P<quoted>"(?:[^"]|"")*+"|[“”＂][^“”＂"]*+[“”＂"])
  | (?P<name>\[[^\[\]]++\]|【[^【】]++】|`[^`]++`|![^!=][^!]*+!)
  | (?P<comment>--|/\*|\#)
  | (?P<number>(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:E[+-]?[0-9]++)?(?!\w))
  | (?P<word>{odd_names}shape\.\w+|@?\w+)
  | (?P<symbol><>|<=|>=|==|!=|\|\||&&|\S)
"""
_SYNONYMS = {"==": "=", "!=": "<>", "≠": "<>", "≥": ">=", "≤": "<=", "、": ",", "×": "*", "÷": "/", "&&": "AND"}
_SYNONYMS |= {"且": "AND", "并且": "AND", "或": "OR", "或者": "OR"}
_SYMBOLS = {"=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "||", "(", ")", ","}
_INFIXES = {"AND", "OR", "IN", "IS", "LIKE", "ESCAPE", "BETWEEN", "FROM", "FOR", "AS"}
_CONSTANTS = {"NULL", "TRUE", "FALSE", "CURRENT_DATE", "CURRENT_TIMESTAMP"}
_SPECIAL_FUNCTIONS = {"CAST", "EXTRACT", "POSITION", "SUBSTRING", "SUBSTR", "TRIM"}
_MEASURES = {"@area": "area", "shape.area": "area", "@length": "length", "shape.length": "length"}
_ADVICE = {
    "SELECT": "不支持 SELECT 和子查询。请只写条件本身；需要统计值时，先算出它，再把数值写进条件",
    ";": "只能写一个条件，不能有多条语句。请用 AND 或 OR 连接",
    "CASE": "不支持 CASE。请改用 AND 和 OR",
    **dict.fromkeys("'\"‘’“”＇＂", "引号没有成对。文本请写在一对英文单引号里，文本中的单引号写两次"),
}


class _Token(NamedTuple):
    kind: str
    typed: str
    key: str  # half-width, upper case


@dataclass(frozen=True)
class Statement:
    """`sql` names only keys of `fields`, of `measures`, and double-quoted words that may be meant as text."""

    sql: str
    fields: dict[str, Field]
    measures: dict[str, str]
    unknown: dict[str, FishBoneError]
    names: set[str]  # of all the layer's fields, case-folded


def refusal(reason: str) -> FishBoneError:
    return FishBoneError("bad_expression", f"筛选条件有误：{reason}。")


def quote(text: str, mark: str = "'") -> str:
    return mark + text.replace(mark, mark * 2) + mark


def standardize(text: str, fields: Sequence[Field], layer_name: str) -> Statement:
    if len(text) > MAX_LENGTH:
        raise FishBoneError("too_large", f"筛选条件超过 {MAX_LENGTH} 个字符。请缩短，或把取值放进表格后做连接。")
    tokens = list(_tokens(text, fields))
    while tokens and tokens[-1].key == ";":
        tokens.pop()
    if len(tokens) > 1 and tokens[0].key == "WHERE" and (tokens[1].kind != "symbol" or tokens[1].key == "("):
        tokens.pop(0)
    if not tokens:
        raise refusal("条件是空的。请写成 面积 > 100 这样的比较")
    _check_size(tokens)
    return _Writer(fields, layer_name).write(tokens)


def _tokens(text: str, fields: Sequence[Field]) -> Iterator[_Token]:
    # A name such as 面积（亩） is one word, unless it could also be read as arithmetic or a number.
    names = (name.translate(HALF_WIDTH).strip() for field in fields for name in (field.name, field.alias))
    odd = [name for name in names if re.search(r"\W", name) and not re.search(r"[-+*/<>=,']", name) and name]
    odd_names = "".join(rf"{re.escape(name)}(?!(?<=\w)\w)|" for name in sorted(odd, key=len, reverse=True))
    pattern = re.compile(_TOKENS.format(odd_names=odd_names), re.VERBOSE | re.IGNORECASE)
    for match in pattern.finditer(text.translate(HALF_WIDTH)):
        yield _Token(str(match.lastgroup), text[match.start() : match.end()], match[0].upper())


def _check_size(tokens: list[_Token]) -> None:
    depth = 0
    for token in tokens:
        depth += (token.key == "(") - (token.key == ")")
        if depth > MAX_NESTING:
            raise FishBoneError("too_large", f"筛选条件的括号超过 {MAX_NESTING} 层。请简化条件。")
    if depth:
        raise refusal("括号没有成对。请检查左右括号")
    if sum(token.kind in ("symbol", "word") and token.key != "," for token in tokens) > MAX_OPERATORS:
        raise FishBoneError("too_large", f"筛选条件的字段和运算符超过 {MAX_OPERATORS} 个。多个取值请写成 IN (…)。")


class _Writer:
    """Writes tokens out as SQL. sqlglot forgives a missing operator or list item, so their order is checked here."""

    def __init__(self, fields: Sequence[Field], layer_name: str) -> None:
        self.available, self.layer_name = fields, layer_name
        self.fields: dict[str, Field] = {}
        self.measures: dict[str, str] = {}
        self.unknown: dict[str, FishBoneError] = {}
        self.parts: list[str] = []
        self.after_value = False

    def write(self, tokens: list[_Token]) -> Statement:
        for token, following in zip(tokens, [*tokens[1:], _Token("end", "", "")], strict=True):
            sql, is_value = self._translate(token, following)
            if is_value and self.after_value:
                raise refusal(f"「{excerpt(token.typed)}」前面缺少运算符或逗号。多个条件请用 AND 或 OR 连接")
            if sql in (",", ")") and not self.after_value:
                raise refusal(f"「{token.typed}」前面缺少一个值。请补上，或去掉多余的符号")
            self.parts.append(sql)
            self.after_value = is_value or sql == ")"
        if not self.after_value:
            raise refusal(f"「{excerpt(tokens[-1].typed)}」后面缺少内容。请把条件写完整")
        names = {field.name.casefold() for field in self.available}
        return Statement(" ".join(self.parts), self.fields, self.measures, self.unknown, names)

    def _translate(self, token: _Token, following: _Token) -> tuple[str, bool]:
        """The token's SQL, and whether it is a value."""
        inner = token.typed[1:-1]
        match token.kind:
            case "text":
                return quote(token.typed.lstrip("NnＮｎ")[1:-1].replace("''", "'")), True
            case "number":
                return token.key, True
            case "quoted":
                return self._name(inner.replace('""', '"'), may_be_text=True), True
            case "name":
                return self._name(inner), True
            case "comment":
                raise refusal(f"不能含有注释符号「{token.typed}」。请删去注释；日期请写成 date '2024-01-31'")
            case "word":
                return self._word(token, following)
        symbol = _SYNONYMS.get(token.key, token.key)
        if symbol not in _SYMBOLS and symbol != "AND":
            raise refusal(_ADVICE.get(symbol, f"不认识符号「{token.typed}」。文本请写在单引号里，比较请用 = <> < >"))
        return symbol, False

    def _word(self, token: _Token, following: _Token) -> tuple[str, bool]:
        word = _SYNONYMS.get(token.key, token.key)
        previous = self.parts[-1] if self.parts else ""
        if word in _INFIXES and (self.after_value or previous in ("NOT", "BOTH", "LEADING", "TRAILING")):
            return word, False
        if previous == "AS" or self.parts[-2:] == ["EXTRACT", "("]:
            return word, following.key in (")", "FROM")
        if word == "PRECISION" and previous == "DOUBLE":
            return word, True
        if word == "NOT" or (word in ("DATE", "TIME", "TIMESTAMP") and following.kind == "text"):
            return word, False
        if word in ("BOTH", "LEADING", "TRAILING") and self.parts[-2:] == ["TRIM", "("]:
            return word, False
        if word in _CONSTANTS:
            return word, True
        if following.key == "(" and word not in _ADVICE and word not in _INFIXES and word.isidentifier():
            return (word if word in _SPECIAL_FUNCTIONS else PLAIN + word), False
        try:
            return self._name(token.typed), True
        except FishBoneError:
            if word in _ADVICE:
                raise refusal(_ADVICE[word]) from None
            if word[0].isdigit():
                raise refusal(f"「{excerpt(token.typed)}」不是数值。数值不带单位，请先换算；文本请加单引号") from None
            if word in _INFIXES:
                raise refusal(f"「{token.typed}」前面缺少字段或值。每个比较都要写出字段名") from None
            raise

    def _name(self, name: str, may_be_text: bool = False) -> str:
        if measure := _MEASURES.get(name.translate(HALF_WIDTH).casefold()):
            self.measures[f"@{measure}"] = measure
            return quote(f"@{measure}", '"')
        try:
            field = find_typed_field(self.available, name, self.layer_name)
        except FishBoneError as error:
            if error.code != "not_found":
                raise
            hint = f"如果它是文本，请加单引号：{quote(excerpt(name))}；数值不带单位；图形面积（平方米）写作 @area。"
            unknown = FishBoneError("not_found", error.message + hint)
            if not may_be_text:
                raise unknown from None
            self.unknown[name] = unknown
            return quote(name, '"')
        self.fields[field.name] = field
        return quote(field.name, '"')
