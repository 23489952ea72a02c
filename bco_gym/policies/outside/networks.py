"""A user's network or function, frozen, and called so that no episode depends on its batch."""

import copy
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import cloudpickle
import numpy as np
from gymnasium import Space

from bco_gym.arrays import Indices
from bco_gym.errors import InputError

Batch = dict[str | None, Any]
"""Observations with one row for each episode: under a `Dict` space's keys, or else under None."""
Hidden = tuple[Any, ...]
"""A recurrent network's state, as arrays of shape (episodes, layers, units)."""

BLOCK = 64
_NOT_SETTINGS = (
    *("_modules", "_parameters", "_flat_weights", "_flat_weight_refs"),
    *("optimizer", "action_dist"),  # What training leaves behind.
)


class FrozenNetwork:
    """An object with Stable-Baselines3's `predict`, a torch module, or a function."""

    def __init__(self, policy: Any, batched: bool = False) -> None:
        torch = sys.modules.get("torch")
        self.in_torch = torch is not None and isinstance(policy, torch.nn.Module)
        self.predicts = hasattr(policy, "predict")
        self.batched = batched or self.predicts or self.in_torch
        self.spaces = [getattr(policy, f"{part}_space", None) for part in ("observation", "action")]
        if self.in_torch:
            policy = _snapshot(policy)
        elif self.predicts:
            policy = copy.deepcopy(policy)
        self.policy = policy

    def fingerprint(self) -> Any:
        if not self.in_torch:
            return self.policy, self.batched
        return [(name, type(part), _settings(part)) for name, part in self.policy.named_modules()]

    def __call__(self, seen: Batch, hidden: Hidden, episodes: Indices) -> tuple[Any, Hidden]:
        """Each episode's action, and the state after it.

        A matrix product rounds according to the size of its batch and a row's place in it. So the
        network always gets `BLOCK` rows, and an episode's number decides its row.
        """
        if not self.batched:
            rows = (_plain(_pick(seen, place)) for place in range(len(episodes)))
            return [_numbers(self.policy(row)) for row in rows], ()
        rows_of = _rows(episodes)
        # Spare rows repeat the first episode, which is sure to be a valid input.
        places = np.zeros((rows_of.max() // BLOCK + 1, BLOCK), dtype=np.int64)
        places.flat[rows_of] = np.arange(len(episodes))
        with _inference() if self.in_torch else nullcontext():
            answers = [
                self._block(_pick(seen, block), tuple(part[block] for part in hidden))
                for block in places
            ]
        actions, *after = (np.concatenate(parts)[rows_of] for parts in zip(*answers, strict=True))
        return actions, tuple(after)

    def _block(self, seen: Batch, hidden: Hidden) -> tuple[Any, ...]:
        after = None
        if self.predicts:
            memory = {"state": tuple(part.swapaxes(0, 1) for part in hidden)} if hidden else {}
            actions, after = self.policy.predict(_plain(seen), deterministic=True, **memory)
        elif self.in_torch:
            actions = self.policy(_plain(self._tensors(seen)))
        else:
            actions = self.policy(_plain(seen))
        actions, parts = _numbers(actions), [] if after is None else list(map(_numbers, after))
        if actions.shape[:1] != (BLOCK,):
            raise InputError(
                f"Given {BLOCK} observations, the policy returned shape {actions.shape}. "
                "It must return one action for each, and nothing else."
            )
        if any(part.shape[1:2] != (BLOCK,) for part in parts):
            raise InputError("The state from predict() must be arrays of (layers, batch, units).")
        return actions, *(part.swapaxes(0, 1) for part in parts)

    def _tensors(self, seen: Batch) -> Batch:
        import torch

        dtype = next(self.policy.parameters(), torch.empty(0)).dtype
        return {key: torch.tensor(part, dtype=dtype) for key, part in seen.items()}


@contextmanager
def _inference() -> Iterator[None]:
    """Without gradients, and on one thread, as the number of threads changes the rounding."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.no_grad():
            yield
    finally:
        torch.set_num_threads(threads)


def _snapshot(module: Any) -> Any:
    """A copy on the CPU. `deepcopy` refuses a module that still holds a tensor from training."""
    import torch

    if not hasattr(module, "predict") and type(module).forward is torch.nn.Module.forward:
        raise InputError(
            f"{type(module).__name__} has no forward(). Pass the part of it that maps observations "
            "to the mean action, such as a CleanRL agent's actor_mean."
        )
    buffer = io.BytesIO()
    torch.save(module, buffer, pickle_module=cloudpickle)
    buffer.seek(0)
    return torch.load(buffer, map_location="cpu", weights_only=False).eval()


def _settings(module: Any) -> dict[str, Any]:
    """A module's own weights and options. Its empty tables differ between releases of torch."""
    weights = module.named_parameters(recurse=False)
    return {name: tensor.detach().double().numpy() for name, tensor in weights} | {
        name: _without_generators(value)
        for name, value in sorted(vars(module).items())
        if name not in _NOT_SETTINGS and not (isinstance(value, dict | set) and not value)
    }


def _without_generators(value: Any) -> Any:
    """A space has one, which training seeds and draws from."""
    if type(value) is dict:
        return {name: _without_generators(part) for name, part in value.items()}
    return str(value) if isinstance(value, Space) else value


def _rows(episodes: Indices) -> Indices:
    """Episode e gets row e mod `BLOCK`, in the first block where that row is free."""
    lanes = episodes % BLOCK
    order = np.argsort(lanes, kind="stable")
    blocks = np.empty_like(lanes)
    blocks[order] = np.arange(len(lanes)) - np.searchsorted(lanes[order], lanes[order])
    return blocks * BLOCK + lanes


def _pick(seen: Batch, places: Indices | int) -> Batch:
    return {key: part[places] for key, part in seen.items()}


def _plain(seen: Batch) -> Any:
    return seen.get(None, seen)


def _numbers(answer: Any) -> Any:
    try:
        return np.array(answer.detach().cpu().numpy() if hasattr(answer, "detach") else answer)
    except (TypeError, ValueError):
        raise InputError(f"An action must be numbers, not {answer!r:.200}.") from None
