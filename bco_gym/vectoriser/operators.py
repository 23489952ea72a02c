"""Gives `Batched` the operators and methods of a number and of an array."""

import functools
import operator
from typing import Any

import numpy as np

from bco_gym.vectoriser import algebra_rules, arithmetic, functions, indexing, layout
from bco_gym.vectoriser import array_rules as array_rules  # It registers its rules.
from bco_gym.vectoriser.arithmetic import Function, operate
from bco_gym.vectoriser.attempt import agreed, failed, unsupported
from bco_gym.vectoriser.batched import (
    ARRAY,
    PYTHON,
    SCALAR,
    Batched,
    aligned,
    checked,
    each,
    padded,
)

_OPERANDS = (np.ndarray, np.generic, float, int, list, tuple)
_AS_FUNCTIONS = "sum mean prod max min any all std var argmax argmin argsort cumsum cumprod dot"
_AS_FUNCTIONS += " clip round trace repeat take"


def guarded(function: Function) -> Function:
    """An error may be one episode's alone, so the user's handlers must not see it for all."""

    def method(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except Exception as error:
            failed(error)

    return method


def as_method(function: Function, owner: object, name: str) -> Function:
    """A player may keep a bound method. With these two names it is found again elsewhere."""
    method: Any = guarded(function)
    method.__self__, method.__name__ = owner, name
    return method  # type: ignore[no-any-return]


def _binary(operation: Function, reflected: bool) -> Function:
    simple = operation is not operator.pow

    def method(self: Batched, other: Any) -> Any:
        try:
            kind = type(other)
            # The common cases first: this is the innermost step of every round.
            if simple and (kind is Batched or kind is float or kind is int):
                mine, theirs = self.data, other.data if kind is Batched else other
                if kind is Batched and mine.ndim != theirs.ndim:
                    ndim = max(mine.ndim, theirs.ndim) - 1
                    mine, theirs = padded(mine, ndim), padded(theirs, ndim)
                if self.kind != PYTHON or (kind is Batched and other.kind != PYTHON):
                    data = operation(theirs, mine) if reflected else operation(mine, theirs)
                    return Batched(data, ARRAY if data.ndim > 1 else SCALAR)
                return arithmetic.in_python(
                    operation, *((theirs, mine) if reflected else (mine, theirs))
                )
            if kind is not Batched and not isinstance(other, _OPERANDS):
                return NotImplemented
            return operate(operation, other, self) if reflected else operate(operation, self, other)
        except Exception as error:
            failed(error)

    return method


def _in_place(operation: Function, in_place: Function) -> Function:
    def method(self: Batched, other: Any) -> Any:
        if self.kind != ARRAY:
            return operation(self, other)
        data = self.writable()
        if operation in (operator.pow, operator.matmul):
            np.copyto(data, aligned(operation(self, other), self)[0])
        else:
            in_place(data, aligned(other, self)[0])
        return self

    return method


def _truth(self: Batched) -> bool:
    if self.size != 1:
        unsupported("the truth of a whole array", "Use .any() or .all()")
    return bool(agreed(self.data.reshape(-1).astype(bool, copy=False)))


def _as_plain_array(self: Batched, dtype: Any = None, copy: Any = None) -> Any:
    if self.kind == ARRAY and self.data.flags.writeable:
        unsupported("the function that is given this array")
    return np.array(self.episode(0) if self.kind == ARRAY else self.concrete(), dtype)


def _ufunc(self: Batched, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    # A NumPy scalar's `**` comes here too, and is not quite `np.power`.
    if ufunc is np.power and method == "__call__" and not options:
        return operate(operator.pow, *inputs)
    function = ufunc if method == "__call__" else getattr(ufunc, method)
    return functions.call(function, *inputs, **options)


def _attribute(self: Batched, name: str) -> Any:
    if name.startswith("_") or not hasattr(self.__class__, name):
        raise AttributeError(name)
    if name == "real":
        return self
    if name == "flat" and layout.is_dense(self.data):
        return _reshape(self, -1)
    if not callable(getattr(self.__class__, name)):
        unsupported(f"the attribute {name}")
    return functools.partial(functions.call, getattr(self.__class__, name), self)


def _copy(self: Batched, order: str = "C") -> Batched:
    if order not in "CK":
        unsupported(f"the order {order}")
    return Batched(self.data.copy(order), self.kind)


def _reshape(self: Batched, *shape: Any) -> Any:
    if not layout.is_dense(self.data) or self.kind != ARRAY:
        return each(np.reshape, self, shape[0] if len(shape) == 1 else shape)
    data = self.viewable()
    return Batched(data.reshape(len(data), *self.episode(0).reshape(*shape).shape))


def _transposed(self: Batched) -> Batched:
    return Batched(self.viewable().transpose(0, *range(self.ndim, 0, -1)), self.kind)


def _to_list(self: Batched) -> Any:
    if self.ndim:
        return [_to_list(Batched(self.data[:, index])) for index in range(len(self))]
    return Batched(self.data.copy(), PYTHON) if len(self.data) > 1 else self.data[0].item()


def _convert(self: Batched, dtype: Any, copy: bool = True) -> Batched:
    if not copy and self.dtype == dtype:
        return self
    return Batched(checked(self.data.astype(dtype)), self.kind)


def _round(self: Batched, digits: Any = None) -> Any:
    return arithmetic.MATH[round](self) if digits is None else each(round, self, digits)


_METHODS: dict[str, Function] = {
    "__bool__": _truth,
    "__index__": lambda self: operator.index(self.concrete()),
    "__int__": lambda self: int(self.concrete()),
    "__float__": lambda self: float(self.concrete()),
    "__hash__": lambda self: hash(self.concrete()),
    "__format__": lambda self, form: format(self.concrete(), form),
    "__str__": lambda self: str(self.concrete()),
    "__round__": _round,
    "__divmod__": lambda self, other: (self // other, self % other),
    "__contains__": lambda self, item: bool(functions.call(np.any, self == item)),
    "__getitem__": indexing.get,
    "__setitem__": indexing.put,
    "__matmul__": lambda self, other: algebra_rules.matmul(None, self, other),
    "__rmatmul__": lambda self, other: algebra_rules.matmul(None, other, self),
    "__imatmul__": _in_place(operator.matmul, operator.imatmul),
    "__array__": _as_plain_array,
    "__array_ufunc__": _ufunc,
    "__array_function__": lambda self, f, _, given, named: functions.call(f, *given, **named),
    "__copy__": lambda self: _copy(self, "K"),
    "__deepcopy__": lambda self, memo: _copy(self, "K"),
    "copy": _copy,
    "astype": _convert,
    "reshape": _reshape,
    "flatten": lambda self: _reshape(_copy(self), -1),
    "tolist": _to_list,
    "item": lambda self: _to_list(Batched(self.data.reshape(len(self.data)))),
    "fill": lambda self, value: indexing.put(self, ..., value),
    "sort": lambda self: indexing.put(self, ..., functions.call(np.sort, self)),
}


def equip() -> None:
    methods: dict[str, Any] = {name: guarded(method) for name, method in _METHODS.items()}
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
        operation, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
        methods[f"__{name}__"] = _binary(operation, reflected=False)
        methods[f"__r{name}__"] = _binary(operation, reflected=True)
        methods[f"__i{name}__"] = guarded(_in_place(operation, in_place))
    for name in ("lt", "le", "gt", "ge", "eq", "ne"):
        methods[f"__{name}__"] = _binary(getattr(operator, name), reflected=False)
    for name in ("neg", "pos", "abs", "invert"):
        methods[f"__{name}__"] = guarded(
            functools.partial(arithmetic.unary, getattr(operator, name))
        )
    for name in _AS_FUNCTIONS.split():
        methods[name] = guarded(functools.partial(functions.call, getattr(np, name)))
    methods["__iter__"] = lambda self: (self[index] for index in range(len(self)))
    methods |= {"__getattr__": _attribute, "T": property(_transposed)}
    for name, method in methods.items():
        setattr(Batched, name, method)
