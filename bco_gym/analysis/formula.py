"""A user's own bound, as a formula or a function of the problem's constants."""

import ast
import inspect
import math
from collections.abc import Callable

from simpleeval import DEFAULT_OPERATORS, InvalidExpression, SimpleEval

from bco_gym.errors import USER_ERRORS, InputError, real, unknown, user_frames
from bco_gym.problem import Problem

_FUNCTIONS = {name: getattr(math, name) for name in ("sqrt", "log", "log2", "log10", "exp")} | {
    "ln": math.log,
    "min": min,
    "max": max,
    "abs": abs,
}
_SIGNS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub, ast.UAdd)
# In floats, a tower of powers overflows at once. Whole numbers would fill the memory.
_OPERATORS = {sign: DEFAULT_OPERATORS[sign] for sign in _SIGNS} | {ast.Pow: math.pow}
_ARITHMETIC = (ast.Expr, ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Constant)
_LONGEST = 500
_LEAST, _MOST = 1e-100, 1e200
"""Of a bound. Its ratio to a regret, and a figure's axis around it, then stay within float64."""


def own_bound(given: object, problem: Problem, delta: float) -> float:
    """A function gets those of the formula's symbols that its parameters name."""
    symbols = {
        "d": problem.dim,
        "T": problem.horizon,
        "G": problem.lipschitz,
        "mu": problem.mu,
        "D": problem.domain.outer_radius,
        "r": problem.domain.inner_radius,
        "delta": delta,
    }
    value = _call(given, symbols) if callable(given) else _evaluate(str(given), symbols)
    if (bound := real("The bound", value)) <= 0:
        raise InputError(f"The bound is {bound:g} on this problem. It must be above 0.")
    if not _LEAST <= bound <= _MOST:
        raise InputError(
            f"The bound is {bound:g} on this problem, outside the limits {_LEAST:g} to {_MOST:g}."
        )
    return bound


def _evaluate(formula: str, symbols: dict[str, float]) -> object:
    names = symbols | {"e": math.e, "pi": math.pi}
    reader = SimpleEval(_OPERATORS, _FUNCTIONS, names)
    reader.nodes = {node: reader.nodes[node] for node in _ARITHMETIC}
    if len(formula) > _LONGEST:
        raise InputError(f"The bound is past the limit of {_LONGEST} characters.")
    try:
        return reader.eval(formula, ast.parse(formula.strip().replace("^", "**"), mode="eval").body)
    except RecursionError:
        raise InputError("The bound nests too deeply. Write it more simply.") from None
    except ArithmeticError as error:
        raise InputError(f"The bound {formula!r} has no value on this problem: {error}.") from None
    except (InvalidExpression, SyntaxError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"The bound {formula!r} cannot be worked out: {error}. It is arithmetic in "
            f"{', '.join(names)}, with {', '.join(_FUNCTIONS)}, as in 3*G*D*sqrt(d*T)."
        ) from None


def _call(function: Callable[..., object], symbols: dict[str, float]) -> object:
    try:
        wanted, parameters = {}, inspect.signature(function).parameters
    except ValueError:
        raise InputError(f"The bound must name its parameters: {', '.join(symbols)}.") from None
    for name, parameter in parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            wanted = symbols
        elif name in symbols:
            wanted[name] = symbols[name]
        elif parameter.default is parameter.empty:
            raise unknown("parameter of the bound", name, symbols)
    try:
        return function(**wanted)
    except USER_ERRORS as error:
        raise InputError(f"The bound {user_frames(error)}") from error
