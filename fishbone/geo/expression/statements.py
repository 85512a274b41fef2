"""Turns the statements of a code block into functions, as `terms` does for expressions."""

import ast
import builtins
import operator
from collections.abc import Iterator, Sequence
from typing import Any

from fishbone.errors import excerpt, listing
from fishbone.geo.expression.library import METHODS, MODULES
from fishbone.geo.expression.limits import refusal, spend
from fishbone.geo.expression.operators import calculate, known
from fishbone.geo.expression.source import next_branch
from fishbone.geo.expression.terms import Names, Scope, Term, Terms, parameter_names, unsupported

# What a row can raise. A refusal is none of these, so a code block cannot catch one.
ROW_ERRORS = (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError)
# A statement gives None to carry on, one of these two, or a returned value in a tuple.
_BREAK, _CONTINUE = "break", "continue"


class Statements(Terms):
    def block(self, module: ast.Module) -> Term:
        self.global_names |= _assigned(module.body) | _declared_global(ast.walk(module))
        for node in ast.walk(module):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._import(node)
        _check_placement(module)
        if any(getattr(node, "id", "") in self.columns for node in _own_nodes(module.body)):
            raise refusal("代码块中函数之外的语句只运行一次，不能读取字段。请把 !字段! 作为参数传给函数")
        return self._body(module.body, frozenset())

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        """Nothing is loaded: the line only gives a name to part of the allow-list."""
        for alias in node.names:
            module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
            if module not in MODULES:
                raise refusal(f"不能导入「{excerpt(module)}」。请删去这一行；可用的模块只有 {listing(MODULES)}")
            members = MODULES[module].members if isinstance(node, ast.ImportFrom) else MODULES
            if alias.name != "*" and alias.name not in members:
                raise refusal(f"不能使用 {module} 的「{excerpt(alias.name)}」。可用的有 {listing(members, 40)}")
            named = members if alias.name == "*" else {alias.asname or alias.name: members[alias.name]}
            self.globals |= named
            self.global_names |= named.keys()

    def _body(self, nodes: Sequence[ast.stmt], local: Names) -> Term:
        steps = [self._statement(node, local) for node in nodes]

        def run(scope: Scope) -> Any:
            for step in steps:
                if signal := step(scope):
                    return signal
            return None

        return steps[0] if len(steps) == 1 else run

    def _statement(self, node: ast.stmt, local: Names) -> Term:
        match node:
            case ast.Return():
                result = self.term(node.value or ast.Constant(None), local)
                return lambda scope: (result(scope),)
            case ast.Expr():
                return self._assignment([], node.value, local)
            case ast.Assign():
                return self._assignment(node.targets, node.value, local)
            case ast.AugAssign():
                return self._update(node, local)
            case ast.If():
                return self._choice(node, local)
            case ast.For() | ast.While():
                return self._loop(node, local)
            case ast.Try() if not node.finalbody:
                return self._attempt(node, local)
            case ast.FunctionDef() if not node.decorator_list:
                names = local | parameter_names(node.args) | _assigned(node.body)
                body = self._body(node.body, names - _declared_global(_own_nodes(node.body)))
                define = self.function(node, local, lambda scope: (body(scope) or (None,))[0])
                store = self.store(ast.Name(node.name), local)
                return lambda scope: store(scope, define(scope))
            case ast.Break():
                return lambda _: _BREAK
            case ast.Continue():
                return lambda _: _CONTINUE
            case ast.Pass() | ast.Global() | ast.Import() | ast.ImportFrom():
                return lambda _: None
        raise unsupported(node)

    def _assignment(self, targets: list[ast.expr], node: ast.expr, local: Names) -> Term:
        term, stores = self.term(node, local), [self.store(target, local) for target in targets]

        def run(scope: Scope) -> None:
            value = term(scope)
            for store in stores:
                store(scope, value)

        return run

    def _update(self, node: ast.AugAssign, local: Names) -> Term:
        store, operation = self.store(node.target, local), self.operation(node.op)
        if any(isinstance(part, ast.Call) and _may_change_state(part) for part in ast.walk(node.target)):
            raise refusal("+= 左边的下标里不能调用自己的函数或 pop。请先把下标存入变量")  # it is evaluated twice
        old, change = self.term(node.target, local), self.term(node.value, local)

        def run(scope: Scope) -> None:
            value = old(scope)
            if type(value) is list and operation is operator.add:
                METHODS[list]["extend"](value, known(change(scope)))
            else:
                store(scope, calculate(operation, value, change(scope)))

        return run

    def _choice(self, node: ast.If, local: Names) -> Term:
        chain = [node]
        while following := next_branch(chain[-1]):
            chain.append(following)
        branches = [(self.term(branch.test, local), self._body(branch.body, local)) for branch in chain]
        otherwise = self._body(chain[-1].orelse, local)

        def run(scope: Scope) -> Any:
            for test, body in branches:
                if test(scope):
                    return body(scope)
            return otherwise(scope)

        return run

    def _loop(self, node: ast.For | ast.While, local: Names) -> Term:
        body, otherwise = self._body(node.body, local), self._body(node.orelse, local)
        cost = self.source.size(node)
        head = self.term(node.iter if isinstance(node, ast.For) else node.test, local)
        store = self.store(node.target, local) if isinstance(node, ast.For) else None

        def run(scope: Scope) -> Any:
            for item in known(head(scope)) if store else iter(lambda: bool(head(scope)), False):
                spend(cost)
                if store:
                    store(scope, item)
                signal = body(scope)
                if signal and signal is not _CONTINUE:
                    return None if signal is _BREAK else signal
            return otherwise(scope)

        return run

    def _attempt(self, node: ast.Try, local: Names) -> Term:
        body, otherwise = self._body(node.body, local), self._body(node.orelse, local)
        handlers = [(_caught(handler.type), self._body(handler.body, local)) for handler in node.handlers]

        def run(scope: Scope) -> Any:
            try:
                signal = body(scope)
            except ROW_ERRORS as error:
                spend(20)
                for kinds, handler in handlers:
                    if isinstance(error, kinds):
                        return handler(scope)
                raise
            return signal or otherwise(scope)

        return run


def _may_change_state(call: ast.Call) -> bool:
    if isinstance(call.func, ast.Attribute):
        return call.func.attr == "pop"
    return getattr(call.func, "id", "") not in ("str", "int", "float", "len", "round", "tuple")


def _caught(node: ast.expr | None) -> tuple[type, ...]:
    if node is None:
        return (Exception,)
    items = node.elts if isinstance(node, ast.Tuple) else [node]
    kinds: list[Any] = [vars(builtins).get(getattr(item, "id", "")) for item in items]
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
        raise refusal("except 后面请写 ValueError、TypeError、ZeroDivisionError 这类错误名，或不写")
    return tuple(kinds)


def _own_nodes(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """These nodes and all inside them, short of other scopes."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, ast.FunctionDef | ast.Lambda | ast.comprehension):
            pending += ast.iter_child_nodes(node)


def _assigned(body: Sequence[ast.stmt]) -> Names:
    return frozenset(
        node.name if isinstance(node, ast.FunctionDef) else node.id
        for node in _own_nodes(body)
        if isinstance(node, ast.FunctionDef) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    )


def _declared_global(nodes: Iterator[ast.AST]) -> Names:
    return frozenset(name for node in nodes if isinstance(node, ast.Global) for name in node.names)


def _check_placement(module: ast.Module) -> None:
    """Python checks these after parsing, so `ast.parse` lets them through."""
    pending: list[tuple[ast.AST, bool, bool]] = [(module, False, False)]
    while pending:
        node, in_function, in_loop = pending.pop()
        if isinstance(node, ast.Return) and not in_function:
            raise refusal(f"代码块第 {node.lineno} 行的 return 不在函数里。请用 def 定义函数，再在表达式里调用它")
        if isinstance(node, ast.Break | ast.Continue) and not in_loop:
            raise refusal(f"代码块第 {node.lineno} 行的 break 或 continue 不在循环里。请检查缩进")
        starts_function = isinstance(node, ast.FunctionDef)
        repeated = set(node.body) if isinstance(node, ast.For | ast.While) else ()
        pending += [
            (child, in_function or starts_function, child in repeated or (in_loop and not starts_function))
            for child in ast.iter_child_nodes(node)
        ]
