"""Per-episode results in a folder. `docs/results.md` describes the files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.loading.players import Loaded
from bco_gym.plumbing import files
from bco_gym.problem import REGRETS
from bco_gym.runs.jobs import Chunk, Identity, Job
from bco_gym.runs.outcomes import Outcome

INSIDE = "./"
"""Begins the name of a policy that lies in the folder itself, and moves with it."""


def save_chunk(folder: Path, job: Job, episodes: range, chunk: Chunk) -> None:
    import pyarrow as pa
    import pyarrow.parquet as parquet

    table_path, extras_path = _paths(folder, job, episodes)
    files.write_arrays(extras_path, {k: v for k, v in chunk.items() if k != "regrets"})
    shared = {
        "run": job.key,
        "purpose": job.purpose,
        "learner": job.learner.label,
        "adversary": job.adversary.label,
        "problem": job.setting.describe(),
        "dim": job.problem.dim,
        "horizon": job.problem.horizon,
        "seed": job.seed,
    }
    columns = {name: pa.repeat(value, len(episodes)) for name, value in shared.items()}
    columns["episode"] = np.array(episodes)
    columns |= {f"regret_{kind}": row for kind, row in zip(REGRETS, chunk["regrets"], strict=True)}
    header = files.stamp() | {"config": job.identity}
    buffer = pa.BufferOutputStream()
    parquet.write_table(pa.table(columns, metadata={"bco_gym": json.dumps(header)}), buffer)
    files.write(table_path, buffer.getvalue().to_pybytes())  # Last: it marks the chunk as done.


def load_chunk(folder: Path, job: Job, episodes: range) -> Chunk | None:
    """None where the chunk is missing or unreadable, so that it is played again."""
    table_path, extras_path = _paths(folder, job, episodes)
    if not (table_path.exists() and extras_path.exists()):
        return None
    import pyarrow.parquet as parquet

    try:
        table = parquet.ParquetFile(table_path).read([f"regret_{kind}" for kind in REGRETS])
        regrets = np.array([column.to_numpy() for column in table.columns])
        return files.read_arrays(extras_path) | {"regrets": regrets}
    except (OSError, ValueError):
        return None


@dataclass(frozen=True)
class PlayerRecord:
    label: str
    spec: str | list[str] | None
    """A pool has several, and an object that exists only in memory has none."""


@dataclass(frozen=True)
class RunRecord:
    """What `replay` needs to play one of a job's episodes again."""

    identity: Identity
    setting: dict[str, Any]
    mean_hindsight: float
    worst_episode: int
    learner: PlayerRecord
    adversary: PlayerRecord


def save_run(folder: Path, outcome: Outcome) -> None:
    job, regrets = outcome.job, outcome["hindsight"]
    players = (_player_record(folder, loaded) for loaded in (job.learner, job.adversary))
    record = RunRecord(
        job.identity, job.setting.anywhere(), float(regrets.mean()), int(regrets.argmax()), *players
    )
    files.write_json(folder / "runs" / f"{job.key}.json", record)


def load_runs(folder: Path) -> dict[str, RunRecord]:
    paths = sorted(folder.glob("runs/*.json"))
    return {path.stem: files.read_typed(path, RunRecord) for path in paths}


def _player_record(folder: Path, loaded: Loaded[Any]) -> PlayerRecord:
    home = folder.resolve()
    specs = [
        INSIDE + spec.folder.relative_to(home).as_posix()
        if spec.folder and spec.folder.is_relative_to(home)
        else str(spec)
        for spec in loaded.specs
    ]
    return PlayerRecord(loaded.label, specs[0] if len(specs) == 1 else specs or None)


def _paths(folder: Path, job: Job, episodes: range) -> tuple[Path, Path]:
    name = f"{job.key}-{episodes.start:08d}-{episodes.stop:08d}"
    return folder / "episodes" / f"{name}.parquet", folder / "cache" / f"{name}.npz"
