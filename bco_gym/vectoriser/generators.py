"""Every episode's NumPy generator as a row of words, drawn from by NumPy's own samplers.

NumPy exports its samplers as C functions of a `bitgen_t`: the address of a state, and four
functions that advance it. Here the state is a row, and the functions are PCG64 (O'Neill, 2014).
"""

import ctypes
import functools
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numba.np.random._constants import ki_double, wi_double

from bco_gym.kernels import callback, kernel

_WORD = 2**64 - 1
_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_STATE = numba.types.CPointer(numba.uint64)


def words_of(generator: np.random.Generator) -> list[int]:
    state = generator.bit_generator.state
    position, step = state["state"]["state"], state["state"]["inc"]
    halves = [position >> 64, position & _WORD, step >> 64, step & _WORD]
    return [*halves, state["has_uint32"], state["uinteger"]]


def restore(generator: np.random.Generator, words: Any) -> None:
    high, low, step_high, step_low, has_spare, spare = words.tolist()
    generator.bit_generator.state = {
        "bit_generator": "PCG64",
        "state": {"state": high << 64 | low, "inc": step_high << 64 | step_low},
        "has_uint32": has_spare,
        "uinteger": spare,
    }


@intrinsic  # type: ignore[untyped-decorator]
def _advance(context: Any, state: Any) -> Any:
    """One step of PCG64, which needs numbers of 128 bits."""

    def emit(_: Any, build: Any, __: Any, arguments: Any) -> Any:
        word, wide = ir.IntType(64), ir.IntType(128)
        cells = [build.gep(arguments[0], [word(index)]) for index in range(4)]
        parts = [build.zext(build.load(cell), wide) for cell in cells]
        position, step = (build.or_(build.shl(parts[i], wide(64)), parts[i + 1]) for i in (0, 2))
        position = build.add(build.mul(position, wide(_MULTIPLIER)), step)
        high, low = build.trunc(build.lshr(position, wide(64)), word), build.trunc(position, word)
        build.store(high, cells[0])
        build.store(low, cells[1])
        mixed, turn = build.xor(high, low), build.lshr(high, word(58))
        back = build.and_(build.neg(turn), word(63))
        return build.or_(build.lshr(mixed, turn), build.shl(mixed, back))

    return numba.uint64(state), emit


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(context: Any, address: Any) -> Any:
    pointer = ir.IntType(64).as_pointer()
    return _STATE(address), lambda _, build, __, given: build.inttoptr(given[0], pointer)


def _caller(returns: Any) -> Any:
    """An intrinsic that calls the C function at an address with a tuple of arguments."""

    def typed(context: Any, address: Any, given: Any) -> Any:
        def emit(target: Any, build: Any, _: Any, arguments: Any) -> Any:
            values = [build.extract_value(arguments[1], index) for index in range(len(given))]
            kind = ir.FunctionType(target.get_value_type(returns), [x.type for x in values])
            return build.call(build.inttoptr(arguments[0], kind.as_pointer()), values)

        return returns(address, given), emit

    return intrinsic(typed)


_call_for_real, _call_for_word = _caller(numba.float64), _caller(numba.int64)


def _next_word(state: Any) -> Any:
    return _advance(state)


def _next_half(state: Any) -> Any:
    if state[4]:
        state[4] = 0
        return np.uint32(state[5])
    word = _advance(state)
    state[4], state[5] = 1, word >> np.uint64(32)
    return np.uint32(word)


def _next_real(state: Any) -> Any:
    return np.int64(_advance(state) >> np.uint64(11)) * 2.0**-53


@functools.cache
def _callbacks() -> list[Any]:
    word = callback(_next_word, numba.uint64(_STATE))
    half = callback(_next_half, numba.uint32(_STATE))
    return [word, half, callback(_next_real, numba.float64(_STATE)), word]


@functools.cache
def sampler(name: str) -> Any:
    """The address of NumPy's `random_<name>`, followed by the four functions of a `bitgen_t`."""
    function = getattr(ctypes.CDLL(np.random._generator.__file__), f"random_{name}")
    address = ctypes.cast(function, ctypes.c_void_p).value
    return np.array([address, *(compiled.address for compiled in _callbacks())], np.uint64)


@kernel
def filled(addresses: Any, states: Any, width: int) -> Any:
    """From a sampler that fills an array and has no parameters."""
    bitgen, draws = addresses.copy(), np.empty((len(states), width))
    for i in range(len(states)):
        bitgen[0] = states[i].ctypes.data
        _call_for_word(addresses[0], (bitgen.ctypes.data, width, draws[i].ctypes.data))
    return draws


@kernel
def normals(addresses: Any, states: Any, width: int) -> Any:
    """The ziggurat's first try, which settles 99 draws in 100. NumPy's sampler does the others."""
    bitgen, draws = addresses.copy(), np.empty((len(states), width))
    for j in range(width):
        for i in range(len(states)):
            state = _pointer(states.ctypes.data + np.uint64(i * states.strides[0]))
            high, low = state[0], state[1]
            word = _advance(state)
            layer, size = word & np.uint64(255), word >> np.uint64(9) & np.uint64(2**52 - 1)
            sign = 1 - np.int64(word >> np.uint64(7) & np.uint64(2))
            draws[i, j] = sign * np.int64(size) * wi_double[layer]
            if not 0 < size < ki_double[layer]:
                state[0], state[1] = high, low
                bitgen[0] = states[i].ctypes.data
                draws[i, j] = _call_for_real(addresses[0], (bitgen.ctypes.data,))
    return draws


@kernel
def reals(addresses: Any, states: Any, first: Any, second: Any) -> Any:
    """From a sampler with up to two real parameters, given for each draw."""
    bitgen, draws = addresses.copy(), np.empty(first.shape)
    for i in range(len(states)):
        bitgen[0] = states[i].ctypes.data
        for j in range(first.shape[1]):
            given = (bitgen.ctypes.data, first[i, j], second[i, j])
            draws[i, j] = _call_for_real(addresses[0], given)
    return draws


@kernel
def bounded(addresses: Any, states: Any, most: Any) -> Any:
    """Whole numbers from 0 to `most`, from `bounded_uint64`."""
    bitgen, draws = addresses.copy(), np.empty(most.shape, np.int64)
    for i in range(len(states)):
        bitgen[0] = states[i].ctypes.data
        for j in range(most.shape[1]):
            draws[i, j] = _call_for_word(addresses[0], (bitgen.ctypes.data, 0, most[i, j], 0, 0))
    return draws


@kernel
def binomials(addresses: Any, states: Any, trials: Any, chances: Any) -> Any:
    bitgen, draws = addresses.copy(), np.empty(trials.shape, np.int64)
    cache = np.zeros(32)  # Room for NumPy's `binomial_t`.
    for i in range(len(states)):
        bitgen[0] = states[i].ctypes.data
        for j in range(trials.shape[1]):
            given = (bitgen.ctypes.data, chances[i, j], trials[i, j], cache.ctypes.data)
            draws[i, j] = _call_for_word(addresses[0], given)
    return draws


@kernel
def orders(addresses: Any, states: Any, length: int) -> Any:
    """Permutations, from `interval`."""
    bitgen, draws = addresses.copy(), np.empty((len(states), length), np.int64)
    for i in range(len(states)):
        bitgen[0] = states[i].ctypes.data
        for j in range(length):
            draws[i, j] = j
        for j in range(length - 1, 0, -1):
            k = _call_for_word(addresses[0], (bitgen.ctypes.data, j))
            draws[i, j], draws[i, k] = draws[i, k], draws[i, j]
    return draws
