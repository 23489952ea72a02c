"""Trained policies as plain arrays, which play without torch and are saved without a pickle."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.arrays import Array, zeros
from bco_gym.errors import InputError
from bco_gym.kernels import kernel
from bco_gym.plumbing import files

_OUTPUTS = ("linear", "clip", "tanh")
_VIEW = "view_"
_SHORTEST_VECTOR = 8
"""A loop over fewer episodes costs more to start than vector instructions save."""


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers with tanh between them. It reads the first of the observation's entries.

    A layer has shape (variants, inputs + 1, outputs), with the bias as its last row. A search
    tries many variants at once, and each plays an equal run of the batch's episodes.
    """

    layers: tuple[Array, ...]
    output: str = "linear"
    rough: bool = False
    """Whether it takes a tanh that is ten times as fast as NumPy's, and differs by rounding."""

    def __call__(self, observations: Array) -> Array:
        signals = observations
        for layer in self.layers[:-1]:
            signals = _dense(signals, layer)
            if self.rough:
                _tanh(signals.ravel("K"))
            else:
                np.tanh(signals, out=signals)
        signals = _dense(signals, self.layers[-1])
        if self.output == "linear":
            return signals
        return np.tanh(signals) if self.output == "tanh" else np.clip(signals, -1, 1)


@dataclass(frozen=True, eq=False)
class Policy:
    """The sum of its networks. Training from a saved policy adds a network, and loses nothing."""

    seat: str
    view: str
    networks: tuple[Network, ...]
    view_data: dict[str, Any] = field(default_factory=dict)
    """Arrays that its view needs: for the view `full`, an aim and a predictor."""

    def __call__(self, observations: Array, width: int) -> Array:
        actions = zeros(len(observations), width)
        for network in self.networks:
            _add_outputs(actions, network(observations))
        return actions

    @property
    def inputs(self) -> int:
        return max((network.layers[0].shape[1] - 1 for network in self.networks), default=0)

    @property
    def digest(self) -> str:
        layers = (layer.tobytes() for network in self.networks for layer in network.layers)
        view = self.view + (files.digest(self.view_data) if self.view_data else "")
        return hashlib.sha256(view.encode() + b"".join(layers)).hexdigest()

    def roughly(self) -> "Policy":
        return replace(self, networks=tuple(replace(n, rough=True) for n in self.networks))

    def plus(self, networks: Sequence[Network]) -> "Policy":
        return replace(self, networks=(*self.networks, *networks))

    def arrays(self) -> dict[str, Any]:
        named: dict[str, Any] = {"outputs": np.array([n.output for n in self.networks], dtype=str)}
        for index, network in enumerate(self.networks):
            named |= {f"layer_{index}_{k}": layer[0] for k, layer in enumerate(network.layers)}
        return named | {_VIEW + name: value for name, value in self.view_data.items()}

    @classmethod
    def from_arrays(cls, seat: str, view: str, named: dict[str, Any]) -> "Policy":
        networks = []
        for index, output in enumerate(named["outputs"].tolist()):
            layers: list[Array] = []
            while (name := f"layer_{index}_{len(layers)}") in named:
                layers.append(np.ascontiguousarray(named[name], dtype=np.float64)[None])
            sound = all(layer.ndim == 3 and np.isfinite(layer).all() for layer in layers)
            chained = sound and all(a.shape[2] + 1 == b.shape[1] for a, b in pairwise(layers))
            if not (layers and chained and output in _OUTPUTS):
                raise ValueError(f"network {index} is malformed or not finite")
            networks.append(Network(tuple(layers), output))
        data = {k.removeprefix(_VIEW): value for k, value in named.items() if k.startswith(_VIEW)}
        return cls(seat, view, tuple(networks), data)

    def save(self, folder: Path, command: str) -> None:
        files.write_arrays(folder / "policy.npz", self.arrays())
        header = {"seat": self.seat, "view": self.view, "digest": self.digest, "command": command}
        files.write_json(folder / "policy.json", header)

    @classmethod
    def load(cls, folder: Path, seat: str) -> "Policy":
        header = files.read_json(folder / "policy.json")
        named = files.read_arrays(folder / "policy.npz")
        try:
            policy = cls.from_arrays(header["seat"], header["view"], named)
            if policy.digest != header["digest"]:
                raise ValueError("its arrays do not match policy.json")
        except (KeyError, ValueError, TypeError, AttributeError) as error:
            raise files.damaged(folder, error) from None
        if policy.seat != seat:
            raise InputError(f"{folder} holds a policy for the {policy.seat}'s seat, not a {seat}.")
        return policy


@kernel
def _add_outputs(actions: Array, outputs: Array) -> None:
    """A network may have fewer outputs than there are actions, or more."""
    for k in range(min(actions.shape[1], outputs.shape[1])):
        for i in range(len(actions)):
            actions[i, k] += outputs[i, k]


@kernel
def _tanh(signals: Array) -> None:
    """In place: Lambert's continued fraction at x/8, and three doublings of its argument."""
    for i in range(len(signals)):
        x = min(max(signals[i], -20.0), 20.0) / 8
        square = x * x
        odd = x * (135135 + square * (17325 + square * (378 + square)))
        even = 135135 + square * (62370 + square * (3150 + square * 28))
        for _ in range(3):
            odd, even = 2 * odd * even, odd * odd + even * even
        signals[i] = odd / even


@kernel
def _dense(signals: Array, layer: Array) -> Array:
    variants, inputs, width = layer.shape[0], layer.shape[1] - 1, layer.shape[2]
    run, whole = len(signals) // variants, inputs - inputs % 4
    sums = np.empty((width, len(signals))).T
    row = np.empty(width)
    for variant in range(variants):
        weights, first = layer[variant], np.uint64(variant * run)
        places = range(first, first + np.uint64(run))  # Unsigned, or the loops do not vectorise.
        if run < _SHORTEST_VECTOR:  # The same sums in the same order, with the outputs innermost.
            for i in places:
                for k in range(width):
                    row[k] = weights[inputs, k]
                for j in range(0, whole, 4):
                    for k in range(width):
                        row[k] += _four_terms(signals, weights, i, j, k)
                for j in range(whole, inputs):
                    for k in range(width):
                        row[k] += weights[j, k] * signals[i, j]
                for k in range(width):
                    sums[i, k] = row[k]
            continue
        for k in range(width):
            for i in places:
                sums[i, k] = weights[inputs, k]
            for j in range(0, whole, 4):
                for i in places:
                    sums[i, k] += _four_terms(signals, weights, i, j, k)
            for j in range(whole, inputs):
                for i in places:
                    sums[i, k] += weights[j, k] * signals[i, j]
    return sums


@kernel
def _four_terms(signals: Array, weights: Array, i: Any, j: int, k: int) -> Any:
    first = weights[j, k] * signals[i, j] + weights[j + 1, k] * signals[i, j + 1]
    return first + (weights[j + 2, k] * signals[i, j + 2] + weights[j + 3, k] * signals[i, j + 3])
