"""Per-episode results in a folder. `docs/reference/files.md` describes the files."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bco_gym.errors import InputError
from bco_gym.game.cost import is_vectorised
from bco_gym.loading.players import Loaded
from bco_gym.plumbing import files
from bco_gym.problem import PerRegret, Regret, regret_key
from bco_gym.runs.chunks import Chunk
from bco_gym.runs.folder import relative
from bco_gym.runs.jobs import Identity, Job
from bco_gym.runs.outcomes import Outcome
from bco_gym.runs.witness import Witness


def save_chunk(folder: Path, job: Job, episodes: range, chunk: Chunk) -> None:
    import pyarrow as pa
    import pyarrow.parquet as parquet

    table_path, extras_path = _paths(folder, job, episodes)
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
    # A long point would take much memory if each row had a copy.
    point, places = [",".join(map(repr, job.comparator))], np.zeros(len(episodes), np.int32)
    columns["comparator"] = pa.DictionaryArray.from_arrays(places, point)
    columns["episode"] = np.array(episodes)
    columns |= {name: chunk[name] for name in _episode_columns(job)}
    header = files.stamp() | {"config": job.identity}
    buffer = pa.BufferOutputStream()
    table = pa.table(columns, metadata={"bco_gym": json.dumps(header)})
    parquet.write_table(table, buffer, write_page_checksum=True)
    content = buffer.getvalue().to_pybytes()
    extras = {name: value for name, value in chunk.items() if name not in columns}
    files.write_arrays(extras_path, extras | {"checksum": hashlib.sha256(content).hexdigest()})
    files.write(table_path, content)  # Last: it marks the chunk as done.


def load_chunk(folder: Path, job: Job, episodes: range) -> Chunk | None:
    """None where the chunk is missing or damaged, so that it is played again."""
    table_path, extras_path = _paths(folder, job, episodes)
    if not (table_path.exists() and extras_path.exists()):
        return None
    import pyarrow.parquet as parquet

    try:
        extras, content = files.read_arrays(extras_path), table_path.read_bytes()
    except (OSError, InputError):
        return None
    if extras.pop("checksum", None) != hashlib.sha256(content).hexdigest():
        return None
    table = parquet.ParquetFile(table_path).read(_episode_columns(job))
    return extras | {name: np.array(table[name]) for name in table.column_names}


def stored_regrets(
    folder: Path, key: str, episode: int, kinds: Iterable[Regret]
) -> PerRegret[float] | None:
    """One episode's regrets, or None where its chunk is gone or damaged."""
    import pyarrow.parquet as parquet

    for path in folder.glob(f"episodes/{key}-*.parquet"):
        start, stop = map(int, path.stem.split("-")[1:])
        with suppress(OSError, ValueError, KeyError):
            if start <= episode < stop:
                table = parquet.ParquetFile(path, page_checksum_verification=True).read()
                [row] = table.slice(episode - start, 1).to_pylist()
                return PerRegret(**{kind: row[regret_key(kind)] for kind in kinds})
    return None


@dataclass(frozen=True)
class PlayerRecord:
    label: str
    spec: str | list[str] | None
    """A pool has several, and an object that exists only in memory has none."""


@dataclass(frozen=True)
class RunRecord:
    """What `replay` needs to play a job's episodes again. Its paths start from the folder."""

    identity: Identity
    setting: dict[str, Any]
    mean_hindsight: float
    worst_episode: int
    learner: PlayerRecord
    adversary: PlayerRecord
    format_version: int = files.FORMAT_VERSION
    witness: Witness | None = None
    """Format version 1 has none."""
    vectorised: bool = False
    """Whether the learner was, on which an attack's practice games may depend."""
    mean_moving: float | None = None
    """Of its switching, dynamic or interval regret, if it has one."""


def save_run(folder: Path, outcome: Outcome) -> None:
    job, witness = outcome.job, Witness.worst_of(outcome["hindsight"], outcome.course)
    record = RunRecord(
        identity=job.identity,
        setting=job.setting.moved(partial(relative, folder=folder)),
        mean_hindsight=float(outcome["hindsight"].mean()),
        worst_episode=int(outcome[job.problem.main_regret].argmax()),
        learner=_player_record(folder, job.learner),
        adversary=_player_record(folder, job.adversary),
        witness=witness,
        vectorised=is_vectorised(job.learner.player),
        mean_moving=float(outcome[moving].mean())
        if (moving := job.problem.moving_regret)
        else None,
    )
    files.write_json(folder / "runs" / f"{job.key}.json", record)


def load_runs(folder: Path) -> dict[str, RunRecord]:
    paths = sorted(folder.glob("runs/*.json"))
    return {path.stem: files.read_typed(path, RunRecord) for path in paths}


def _episode_columns(job: Job) -> list[str]:
    return [*map(regret_key, job.problem.regrets), *["variation"] * job.problem.keeps_variation]


def _player_record(folder: Path, loaded: Loaded[Any]) -> PlayerRecord:
    specs = [str(spec.moved(partial(relative, folder=folder))) for spec in loaded.specs]
    return PlayerRecord(loaded.label, specs[0] if len(specs) == 1 else specs or None)


def _paths(folder: Path, job: Job, episodes: range) -> tuple[Path, Path]:
    name = f"{job.key}-{episodes.start:08d}-{episodes.stop:08d}"
    return folder / "episodes" / f"{name}.parquet", folder / "cache" / f"{name}.npz"
