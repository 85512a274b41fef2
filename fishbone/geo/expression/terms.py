"""Turns each allowed kind of expression node into a small function of its local variables."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from fishbone.errors import FishBoneError, excerpt, listing
from fishbone.geo.expression.formatting import convert, format_value
from fishbone.geo.expression.library import BUILTINS, attribute, is_attribute
from fishbone.geo.expression.limits import MAX_NUMBER, Progress, made, refusal, spend, too_big, weigh
from fishbone.geo.expression.operators import ARITHMETIC, COMPARISONS, NUMBERS, ORDERINGS, calculate, item_of, known
from fishbone.geo.expression.source import Source
from fishbone.geo.fields import Field

Scope = dict[str, Any]
Term = Callable[[Scope], Any]
Store = Callable[[Scope, Any], None]
Names = frozenset[str]
_OPERATOR_ADVICE = {ast.BitXor: "乘方请写 **，不是 ^", ast.BitAnd: "连接文本请用 +，“并且”请写 and，不是 &"}


def unsupported(node: ast.AST) -> FishBoneError:
    return refusal(f"不支持 {type(node).__name__} 这种 Python 写法。请改用 if、for、def、运算符和常用函数")


class Terms:
    """`local` always holds the names that live in the scope; any other is a field, a global or a builtin."""

    def __init__(self, source: Source, columns: dict[str, list[Any]], progress: Progress) -> None:
        self.source, self.columns, self.progress = source, columns, progress
        self.globals: Scope = dict(BUILTINS)
        self.global_names = set(BUILTINS)

    def term(self, node: ast.expr, local: Names) -> Term:
        match node:
            case ast.Constant(value=None | str() | int() | float() as value):
                made(value)
                return lambda _: value
            case ast.Name():
                return self._name(node.id, local)
            case ast.BinOp():
                return self._arithmetic(node, local)
            case ast.UnaryOp(op=ast.Not() | ast.USub() | ast.UAdd()):
                operand = self.term(node.operand, local)
                if isinstance(node.op, ast.Not):
                    return lambda scope: not operand(scope)
                if isinstance(node.op, ast.USub):
                    return lambda scope: -known(operand(scope))
                return lambda scope: +known(operand(scope))
            case ast.BoolOp():
                return self._logic(isinstance(node.op, ast.Or), self._terms(node.values, local))
            case ast.Compare():
                return self._comparison(node, local)
            case ast.IfExp():
                test, then, otherwise = self._terms([node.test, node.body, node.orelse], local)
                return lambda scope: then(scope) if test(scope) else otherwise(scope)
            case ast.Call():
                return self._call(node, local)
            case ast.Attribute(attr=name):
                owner = self.term(node.value, local)
                if not is_attribute(name):
                    raise refusal(
                        f"不能使用属性或方法「{excerpt(name)}」。请只用文本、日期、列表、字典和 math 的常用方法"
                    )
                return lambda scope: attribute(owner(scope), name)
            case ast.Subscript():
                collection, key = self._terms([node.value, node.slice], local)
                return lambda scope: item_of(collection(scope), key(scope))
            case ast.Slice():
                ends = [end and self.term(end, local) for end in (node.lower, node.upper, node.step)]
                return lambda scope: slice(*[known(end(scope)) if end else None for end in ends])
            case ast.JoinedStr():
                pieces = self._terms(node.values, local)
                return lambda scope: made("".join([piece(scope) for piece in pieces]))
            case ast.FormattedValue():
                shown, spec = self._terms([node.value, node.format_spec or ast.Constant("")], local)
                conversion = chr(node.conversion) if node.conversion > 0 else None
                return lambda scope: format_value(convert(shown(scope), conversion), spec(scope))
            case ast.Lambda():
                names = local | parameter_names(node.args)
                return self.function(node, local, self.term(node.body, names))
        return self._collection(node, local)

    def _terms(self, nodes: list[Any], local: Names) -> list[Term]:
        return [self.term(node, local) for node in nodes]

    def _name(self, name: str, local: Names) -> Term:
        if name in self.columns:
            column, progress = self.columns[name], self.progress
            return lambda _: column[progress.position]
        if name not in local and name not in self.global_names:
            if self.source.is_field(name) or name.lower() == "shape":
                raise refusal(f"字段名要写在两个感叹号之间：!{name}!；如果它是文本，请加引号：'{name}'")
            raise refusal(
                f"不认识「{excerpt(name)}」。文本请加引号，字段写成 !字段名!，空值写 None，自己的函数请在代码块里定义；"
                f"可用的函数和模块有 {listing(BUILTINS, 40)}"
            )
        shared = None if name in local else self.globals

        def read(scope: Scope) -> Any:
            try:
                return (scope if shared is None else shared)[name]
            except KeyError:
                raise NameError(name) from None

        return read

    def operation(self, node: ast.operator) -> Callable[[Any, Any], Any]:
        if type(node) not in ARITHMETIC:
            raise refusal(_OPERATOR_ADVICE.get(type(node), "不支持位运算。“或者”请写 or，连接文本请用 +"))
        return ARITHMETIC[type(node)]

    def _arithmetic(self, node: ast.BinOp, local: Names) -> Term:
        operation = self.operation(node.op)
        left, right = self._terms([node.left, node.right], local)
        for side in (node.left, node.right) if isinstance(node.op, ast.Mult) else ():
            field = self.source.inputs.get(getattr(side, "id", ""))
            if isinstance(field, Field) and field.type == "TEXT":  # '12' * 2 would be '1212'
                raise refusal(f"「{field.name}」是文本字段，不能直接相乘。请先转成数值：float(!{field.name}!)")

        def run(scope: Scope) -> Any:
            first, second = left(scope), right(scope)
            if type(first) not in NUMBERS or type(second) not in NUMBERS:
                return calculate(operation, first, second)
            result = operation(first, second)
            if type(result) is int and abs(result) > MAX_NUMBER:
                raise too_big()
            return result

        return run

    def _logic(self, stop_at: bool, operands: list[Term]) -> Term:
        def run(scope: Scope) -> Any:
            for operand in operands:
                if bool(value := operand(scope)) is stop_at:
                    break
            return value

        return run

    def _comparison(self, node: ast.Compare, local: Names) -> Term:
        for sign, other in zip(node.ops, node.comparators, strict=True):
            if isinstance(sign, ast.Is | ast.IsNot) and not isinstance(getattr(other, "value", 0), bool | None):
                raise refusal("is 只用于 is None。比较两个值请写 == 或 !=")
        first, *others = self._terms([node.left, *node.comparators], local)
        links = [
            (ORDERINGS.get(type(sign)), COMPARISONS[type(sign)], other)
            for sign, other in zip(node.ops, others, strict=True)
        ]

        def run(scope: Scope) -> bool:
            left = first(scope)
            for plain, checked, other in links:
                right = other(scope)
                if not (plain if plain and type(left) in NUMBERS and right is not None else checked)(left, right):
                    return False
                left = right
            return True

        return run

    def _call(self, node: ast.Call, local: Names) -> Term:
        function, *values = self._terms([node.func, *node.args], local)
        named = {str(keyword.arg): self.term(keyword.value, local) for keyword in node.keywords}
        if any(keyword.arg is None for keyword in node.keywords):
            raise refusal("不支持 ** 形式的参数。请逐个写出参数")
        if not named:
            return lambda scope: function(scope)(*[value(scope) for value in values])
        return lambda scope: function(scope)(
            *[value(scope) for value in values], **{name: value(scope) for name, value in named.items()}
        )

    def function(self, node: ast.Lambda | ast.FunctionDef, local: Names, body: Term) -> Term:
        """A term whose value is the function. A lambda sees the variables of the scope that made it."""
        names = [parameter.arg for parameter in node.args.args]
        rest = node.args.vararg and node.args.vararg.arg
        defaults, cost = self._terms(node.args.defaults, local), self.source.size(node) + 8

        def define(outer: Scope) -> Callable[..., Any]:
            preset = {name: default(outer) for name, default in zip(names[::-1], defaults[::-1], strict=False)}

            def call(*values: Any, **named: Any) -> Any:
                spend(cost + len(outer))
                given = dict(zip(names, values, strict=False))
                if named or len(values) != len(names):
                    given = preset | given | named
                    extra = (len(values) > len(names) and not rest) or named.keys() - names[len(values) :]
                    if extra or len(given) != len(names):
                        raise refusal(f"函数 {getattr(node, 'name', 'lambda')} 需要 {len(names)} 个参数。请核对调用")
                if rest:
                    given[rest] = values[len(names) :]
                return body(outer | given if outer else given)

            return call

        return define

    def store(self, target: ast.expr, local: Names) -> Store:
        match target:
            case ast.Name(id=name) if name not in self.columns:
                shared = None if name in local else self.globals
                return lambda scope, value: (scope if shared is None else shared).__setitem__(name, value)
            case ast.Subscript() if not isinstance(target.slice, ast.Slice):
                collection, key = self._terms([target.value, target.slice], local)

                def put(scope: Scope, value: Any) -> None:
                    weigh(place := key(scope))
                    known(collection(scope))[place] = value

                return put
            case ast.Tuple() | ast.List():
                stores = [self.store(item, local) for item in target.elts]

                def unpack(scope: Scope, values: Any) -> None:
                    for store, value in zip(stores, known(values), strict=True):
                        store(scope, value)

                return unpack
        raise refusal("只能给变量或字典、列表的一项赋值。要写入字段的值请用 return 返回")

    def _collection(self, node: ast.expr, local: Names) -> Term:
        match node:
            case ast.List() | ast.Tuple() | ast.Set():
                items = self._terms(node.elts, local)
                make: Any = {ast.List: list, ast.Tuple: tuple, ast.Set: BUILTINS["set"]}[type(node)]
                return lambda scope: make([item(scope) for item in items])
            case ast.Dict() if None not in node.keys:
                keys, values = self._terms(node.keys, local), self._terms(node.values, local)
                pairs = list(zip(keys, values, strict=True))
                return lambda scope: {_key(key(scope)): value(scope) for key, value in pairs}
            case ast.ListComp() | ast.GeneratorExp():
                return self._comprehension(node, node.elt, local)
            case ast.SetComp():
                members = self._comprehension(node, node.elt, local)
                return lambda scope: BUILTINS["set"](members(scope))
            case ast.DictComp():
                entries = self._comprehension(node, ast.Tuple([node.key, node.value]), local)
                return lambda scope: {_key(key): value for key, value in entries(scope)}
        raise unsupported(node)

    def _comprehension(self, node: Any, element: ast.expr, local: Names) -> Term:
        loops, cost = [], self.source.size(node) + 4
        for clause in node.generators:
            items = self.term(clause.iter, local)
            local |= {name.id for name in ast.walk(clause.target) if isinstance(name, ast.Name)}
            loops.append((items, self.store(clause.target, local), self._terms(clause.ifs, local)))
        result = self.term(element, local)

        def walk(scope: Scope, level: int) -> Iterator[Any]:
            items, store, tests = loops[level]
            for item in known(items(scope)):
                spend(cost)
                store(scope, item)
                if all(test(scope) for test in tests):
                    yield from walk(scope, level + 1) if level + 1 < len(loops) else [result(scope)]

        return lambda scope: list(walk(dict(scope), 0))


def _key(value: Any) -> Any:
    weigh(value)
    return value


def parameter_names(arguments: ast.arguments) -> Names:
    if arguments.posonlyargs or arguments.kwonlyargs or arguments.kwarg:
        raise refusal("函数只能有普通参数。请逐个写出参数")
    return frozenset(parameter.arg for parameter in (*arguments.args, arguments.vararg) if parameter)
