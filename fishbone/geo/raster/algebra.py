"""Map algebra. The expression is parsed, checked and turned into array operations; it is never run as Python."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from fishbone.errors import FishBoneError, listing, warn
from fishbone.geo.expression.limits import refusal
from fishbone.geo.raster.band import Band, Class, Read, computed
from fishbone.geo.raster.classes import MAX_CODE, as_stored, distinct_classes
from fishbone.geo.raster.formula import CONSTANTS, Formula
from fishbone.geo.raster.grid import Window
from fishbone.geo.raster.operations import COMPARISONS, FUNCTIONS, OPERATORS, both, choose
from fishbone.geo.raster.resample import aligned
from fishbone.geo.raster.summary import summarize

MAX_DEPTH = 60
Term = Callable[[Sequence[np.ndarray]], np.ndarray]
_YES_NO = {0: Class("否", (217, 217, 217)), 1: Class("是", (227, 74, 51))}


def calculate(rasters: Sequence[Sequence[Band]], expression: str) -> Band:
    """The result lies on the grid of the first raster that the expression uses."""
    formula = Formula(rasters, expression)
    tree, compiler = formula.tree, _Compiler(formula.bands)
    term = compiler.term(tree)
    used = [bands[0] for bands in rasters if set(bands) & set(formula.bands)]
    if not used:
        raise refusal(f"表达式里没有用到栅格。{formula.advice}")
    if unused := [bands[0].name for bands in rasters if bands[0] not in used]:
        warn("raster_unused", f"表达式里没有用到「{listing(unused)}」。名称是数字时请加引号。")
    sources = [aligned(band, used[0]) for band in formula.bands]

    def compute(window: Window, *reads: Read) -> np.ndarray:
        cells = [read(window) for read in reads]
        with np.errstate(all="ignore"):
            values = np.broadcast_to(term(cells), window.shape).astype(float)
        if compiler.is_undefined and (~np.isfinite(values) & ~reduce(np.logical_or, map(np.isnan, cells))).any():
            warn("undefined_result", "有些像元除以了 0、对负数开方或取对数，或数值过大，结果记为无数据。")
        return np.where(np.isfinite(values), values, np.nan)

    # Writing widens the type to whatever the values need.
    is_double = not _gives_codes(tree) and any(band.dtype == "float64" for band in sources)
    band = Band(used[0].name, used[0].grid, computed(compute, sources), "float64" if is_double else "uint8")
    if isinstance(tree, ast.Compare | ast.BoolOp):
        return replace(band, classes=_YES_NO)
    codes = sorted(summarize(band).cells) if _gives_codes(tree) else []
    if codes and codes[0] >= 0 and codes[-1] <= MAX_CODE:
        return replace(band, classes=distinct_classes(dict.fromkeys(codes, "")))
    return band


def _gives_codes(node: ast.expr) -> bool:
    """Whether cells only choose among the expression's own numbers, as in Con(A > 25, 1, 0)."""
    match node:
        case ast.Call(func=ast.Name(id="con" | "where" | "setnull"), args=[_, *parts]):
            return all(map(_gives_codes, parts))
        case ast.IfExp(body=one, orelse=other) | ast.BinOp(left=one, right=other):
            return _gives_codes(one) and _gives_codes(other)
        case ast.Name(id=name):
            return name in CONSTANTS
        case ast.Call(func=ast.Name(id="isnull")) | ast.UnaryOp(op=ast.Not()):
            return True
    return isinstance(node, ast.Constant | ast.Compare | ast.BoolOp)


class _Compiler:
    def __init__(self, bands: Sequence[Band]) -> None:
        self.bands = bands
        self.is_undefined = False  # set once an operation has had no answer for some cell

    def term(self, node: ast.expr, depth: int = 0) -> Term:
        if depth > MAX_DEPTH:
            raise FishBoneError("too_large", f"表达式的嵌套超过了 {MAX_DEPTH} 层。请分几步计算。")

        def applied(function: Callable[..., np.ndarray], *nodes: ast.expr) -> Term:
            terms = [self.term(each, depth + 1) for each in nodes]
            return lambda cells: self._apply(function, [term(cells) for term in terms])

        match node:
            case ast.Constant(value=int() | float() as number):
                return lambda _: np.array(float(str(number)))  # through text, a huge integer is infinite
            case ast.Name(id=name) if name in CONSTANTS:
                return lambda _: np.array(CONSTANTS[name])
            case ast.Name(id=name):
                return lambda cells: cells[int(name[1:])]
            case ast.UnaryOp(op=operator, operand=operand) if type(operator) in OPERATORS:
                return applied(OPERATORS[type(operator)], operand)
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in OPERATORS:
                return applied(OPERATORS[type(operator)], left, right)
            case ast.BoolOp(op=operator, values=values):
                return applied(OPERATORS[type(operator)], *values)
            case ast.IfExp(test=test, body=body, orelse=other):
                return applied(choose, test, body, other)
            case ast.Compare(left=left, ops=operators, comparators=rest) if all(
                type(o) in COMPARISONS for o in operators
            ):
                return applied(self._comparison(operators, [left, *rest]), left, *rest)
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FUNCTIONS:
                function, fewest, most = FUNCTIONS[name]
                if not fewest <= len(arguments) <= most:
                    raise refusal(f"函数 {name} 的参数个数不对，至少 {fewest} 个，至多 {most} 个")
                return applied(function, *arguments)
        raise refusal("表达式里有不支持的写法。只能用栅格、数字、+ - * / **、比较、& | 和 Con 等函数")

    def _apply(self, function: Callable[..., np.ndarray], arguments: list[np.ndarray]) -> np.ndarray:
        values = function(*arguments)
        if isinstance(function, np.ufunc):  # NumPy's own may give infinity, or an answer for NoData
            known, finite = ~reduce(np.logical_or, map(np.isnan, arguments)), np.isfinite(values)
            self.is_undefined |= bool((known & ~finite).any())
            return np.where(known & finite, values, np.nan)
        return values

    def _comparison(self, operators: list[ast.cmpop], nodes: list[ast.expr]) -> Callable[..., np.ndarray]:
        names = [node.id for node in nodes if isinstance(node, ast.Name)]
        if any(np.isnan(CONSTANTS.get(name, 0)) for name in names):
            raise refusal("不能与 NoData 比较。判断无数据请写 IsNull(A)")
        bands = [self.bands[int(name[1:])] for name in names if name not in CONSTANTS]

        def compare(*sides: np.ndarray) -> np.ndarray:
            values = [
                as_stored(side, bands[0]) if bands and side.ndim == 0 else side for side in map(np.asarray, sides)
            ]
            return both(*(COMPARISONS[type(operator)](*values[at : at + 2]) for at, operator in enumerate(operators)))

        return compare
