"""The benchmarks that fill in whatever `compare` is not given."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Suite:
    """A benchmark as data. A released suite never changes: a new one gets a new name."""

    learners: tuple[str, ...]
    problems: tuple[tuple[int, int], ...]
    """Dimension and horizon, on the default ball with G = 4 and μ = 1."""
    episodes: int
    tune_rounds: int


SUITES = {
    "standard-v1": Suite(
        learners=(
            *("ogd-two-point", "adx", "shamir", "l1-two-point", "optimistic", "spsa", "idle"),
            *("fkm", "adx-multipoint", "ogd"),
        ),
        problems=((8, 256), (8, 1024), (8, 4096), (2, 1024), (32, 1024)),
        episodes=256,
        tune_rounds=4_000_000,
    )
}
