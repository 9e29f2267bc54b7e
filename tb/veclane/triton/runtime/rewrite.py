"""Making a kernel's Python mean what it means in Triton.

Python cannot overload ``and``, ``or``, ``not``, ``assert``, assignment or ``return``, so those
become calls in the syntax tree. Lines keep their numbers.
"""

import ast
import builtins
import inspect
from collections.abc import Callable
from functools import partial, reduce
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from ..language import control, operators
from ..language.core import Number, named, tensor, to_tensor
from ..language.memory import WITHOUT_RESULT


def _chain(join: Callable[..., tensor], decides: bool, *operands: Callable[[], Any]) -> Any:
    """A Python value short-circuits as it does in Python. Tensors combine."""
    tensors, value = [], None
    for operand in operands:
        if isinstance(value := operand(), tensor):
            tensors.append(value)
        elif bool(value) == decides:
            return value
    return reduce(join, tensors) if tensors else value


def _not(value: Any) -> Any:
    return operators.logical_not(value) if isinstance(value, tensor) else not value


def _assigned(value: Any) -> Any:
    """A variable that is not marked ``tl.constexpr`` is a tensor, and so is what is returned."""
    if type(value) is tuple:
        return tuple(map(_assigned, value))
    return to_tensor(value) if isinstance(value, Number) else value


def _chosen(test: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """What a tensor chooses is a tensor."""
    value = if_true() if test else if_false()
    return _assigned(value) if isinstance(test, tensor) else value


def _without_result(function: Any) -> Any:
    if isinstance(function, MethodType) and function.__func__ in WITHOUT_RESULT:
        return partial(WITHOUT_RESULT[function.__func__], function.__self__)
    return WITHOUT_RESULT.get(function, function) if inspect.isfunction(function) else function


def _extreme(of_numbers: Callable[..., Any], of_tensors: Callable[..., tensor]) -> Any:
    of_tensors = named(of_numbers.__name__)(of_tensors)

    def extreme(*values: Any, **options: Any) -> Any:
        if any(isinstance(value, tensor) for value in values):
            return reduce(partial(of_tensors, **options), values)
        return of_numbers(*values, **options)

    return extreme


_HELPERS: dict[str, Any] = {
    "_triton_And": partial(_chain, named("and")(operators.logical_and), False),
    "_triton_Or": partial(_chain, named("or")(operators.logical_or), True),
    "_triton_not": _not,
    "_triton_assert": control.device_assert,
    "_triton_assigned": _assigned,
    "_triton_chosen": _chosen,
    "_triton_without_result": _without_result,
}
_BUILTINS: dict[str, Any] = {
    "range": control.range,
    "print": control.device_print,
    "min": _extreme(builtins.min, operators.minimum),
    "max": _extreme(builtins.max, operators.maximum),
    "abs": lambda x: operators.abs(x) if isinstance(x, tensor) else abs(x),
}


def _call(helper: str, at: ast.AST, *arguments: ast.expr) -> ast.Call:
    call = ast.Call(ast.Name(f"_triton_{helper}", ast.Load()), list(arguments), [])
    return ast.copy_location(call, at)


def _deferred(value: ast.expr) -> ast.expr:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)


class _Rewriter(ast.NodeTransformer):
    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        return _call(type(node.op).__name__, node, *map(_deferred, node.values))

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        return _call("chosen", node, node.test, _deferred(node.body), _deferred(node.orelse))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _call("not", node, node.operand) if isinstance(node.op, ast.Not) else node

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        self.generic_visit(node)
        call = _call("assert", node, *filter(None, (node.test, node.msg)))
        return ast.copy_location(ast.Expr(call), node)

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign | ast.Return) -> ast.stmt:
        self.generic_visit(node)
        is_constexpr = isinstance(node, ast.AnnAssign) and "constexpr" in ast.unparse(
            node.annotation
        )
        if node.value and not is_constexpr:
            node.value = _call("assigned", node, node.value)
        return node

    visit_AnnAssign = visit_Return = visit_Assign

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        self.generic_visit(node)
        if isinstance(call := node.value, ast.Call):
            call.func = _call("without_result", call.func, call.func)
        return node


def rewritten(function: FunctionType) -> FunctionType:
    """A copy that shares its globals and closure. It has no defaults."""
    code = function.__code__
    try:
        lines, first = inspect.getsourcelines(function)
    except OSError:
        raise ValueError(
            f"the source of {function.__name__} cannot be read: as in Triton, a @jit function "
            "must be defined in a file or a notebook"
        ) from None
    # Indented source parses as the body of an `if`.
    is_indented = lines[0][0].isspace()
    tree = ast.parse("if True:\n" * is_indented + "".join(lines))
    ast.increment_lineno(tree, first - 1 - is_indented)
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    definition.decorator_list = []
    definition.body = [_Rewriter().visit(statement) for statement in definition.body]

    visible = {name: each for name, each in _BUILTINS.items() if name not in function.__globals__}
    cells = {name: CellType(each) for name, each in (_HELPERS | visible).items()}
    cells |= zip(code.co_freevars, function.__closure__ or (), strict=True)
    # Inside a function that takes them, those names compile as closure variables.
    outer = ast.parse(f"def outer({', '.join(cells)}): pass")
    [factory] = outer.body
    assert isinstance(factory, ast.FunctionDef)
    factory.body = [definition]
    if definition.name not in cells:
        factory.body.insert(0, ast.Global([definition.name]))
    module = compile(ast.fix_missing_locations(outer), code.co_filename, "exec", dont_inherit=True)
    inner = _code_named(_code_named(module, "outer"), definition.name)
    closure = tuple(cells[name] for name in inner.co_freevars)
    return FunctionType(inner, function.__globals__, function.__name__, None, closure)


def _code_named(code: CodeType, name: str) -> CodeType:
    return next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
