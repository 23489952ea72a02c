"""From a stored run back to its job, which must be of the same code, table and files."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from bco_gym.agents.version_1 import as_it_played
from bco_gym.errors import InputError
from bco_gym.loading import inputs, models, rl_zoo
from bco_gym.loading.players import Loaded, Role, load_player
from bco_gym.loading.preparing import vectorised
from bco_gym.loading.setting import RegretSetting
from bco_gym.loading.spec import Spec
from bco_gym.runs import version_1
from bco_gym.runs.folder import Config, locate
from bco_gym.runs.jobs import Job
from bco_gym.runs.records import PlayerRecord, RunRecord
from bco_gym.runs.witness import EARLY
from bco_gym.tables.options import IN_MEMORY, as_in_version_1
from bco_gym.tables.table import DIGEST_PREFIX


def restore(
    folder: Path, record: RunRecord, learner: object, adversary: object, data: object
) -> Job:
    """A player or a table that no file holds must be given again."""
    stored, version = record.identity, record.format_version
    old = version == 1
    options = dict(record.setting)
    for name in options.keys() & {"domain", "loss"}:
        spec = _located(Spec.parse(name, options[name]), folder)
        if old and version_1.code_changed(spec, stored["problem"][name]):
            refuse(f"The {name}'s file")
        options[name] = str(spec)
    if data is not None:
        options["data"] = data
    elif options.get("data", IN_MEMORY) != IN_MEMORY:
        options["data"] = locate(Path(options["data"]), folder)
    setting = RegretSetting(**(as_in_version_1(options) if old else options))
    digest, unchecked = stored["problem"].get("data"), {"domain", "loss"} if old else set()
    if digest and not digest.startswith(DIGEST_PREFIX):
        setting, unchecked = _as_played(setting, digest), unchecked | {"data"}
    problem = setting.problem()
    if digest and math.isclose(problem.lipschitz, stored["problem"]["lipschitz"], rel_tol=1e-12):
        unchecked.add("lipschitz")  # A table's G comes from sums, whose last bits may differ.
    identity = setting.identity(problem)
    for name in sorted(identity.keys() - unchecked, key=lambda name: name != "data"):
        if identity[name] != stored["problem"].get(name):
            refuse(f"The problem's {name}")
    loaded = _player("learner", folder, record.learner, learner, stored["learner"], version)
    if record.vectorised:
        loaded = replace(loaded, player=vectorised(loaded.player, problem))
    players = (
        loaded,
        _player("adversary", folder, record.adversary, adversary, stored["adversary"], version),
    )
    job = Job(setting, problem, *players, stored["seed"], stored["episodes"], stored["purpose"])
    divergence = record.witness and record.witness.divergence(job, EARLY)
    check_inputs(folder)
    if divergence and divergence.beyond_rounding:
        refuse(f"Round {divergence.round} plays differently. Something that the game depends on")
    return job


def _as_played(setting: RegretSetting, digest: str) -> RegretSetting:
    """For a table whose digest is that of format 1 or 2."""
    from bco_gym.tables.stored import as_played

    if (options := as_played(setting, digest)) is None:
        setting.problem()  # If the table cannot be read at all, this says why.
        refuse("The problem's data")
    return replace(setting, **options)


def check_inputs(folder: Path) -> None:
    """Refuse to go on if a file that this command has read differs from the stored run's."""
    if changed := Config.of(folder).changed(inputs.current().digests):
        refuse(changed[0])


def refuse(what: str) -> NoReturn:
    raise InputError(
        f"{what} has changed since this run, so the episode would be another. Restore it, or make "
        "a new run."
    )


def _located(spec: Spec, folder: Path) -> Spec:
    """With its paths as they lead now. A file that is not the run's own is refused unopened."""
    module, config = not (spec.saved or spec.place.endswith(".py")), Config.of(folder)

    def checked(stored: Path) -> Path:
        path = locate(stored, folder, module)
        as_module = path.parent / f"{path.name.replace('.', '/')}.py"
        file = as_module if module and not path.is_file() else path
        if (digest := inputs.digest_of(file)) and config.changed({file: digest}):
            refuse(file.name)
        return path

    return spec.moved(checked)


def _as_in_version_2(spec: Spec, folder: Path) -> Spec:
    """Up to format 2, an RL Zoo run's folder stood for its model, and its config was trusted."""
    if spec.saved and spec.saved.is_dir() and not models.holds_arrays(spec.saved):
        read = {Path(name).name for name in Config.of(folder).inputs}
        if archives := [path for path in rl_zoo.models_in(spec.saved) if path.name in read]:
            spec = _located(replace(spec, source=str(archives[0])), folder)
    if spec.source.endswith(".zip") and "trust" not in spec.options:
        options, written = spec.options | {"trust": True}, spec.written_options + ",trust=true"
        return replace(spec, options=options, written_options=written)
    return spec


def _player(
    role: Role, folder: Path, record: PlayerRecord, given: object, identity: str, version: int
) -> Loaded[Any]:
    old = version == 1
    if given is None or isinstance(given, str):
        if record.spec is None:
            raise InputError(
                f"The {role} {record.label} was an object that no file holds. "
                f"Pass it again, as in bco_gym.replay(folder, {role}=...)."
            )
        named = [record.spec] if isinstance(record.spec, str) else record.spec
        if old and role == "learner":
            named = [as_it_played(text) for text in named]
        found = [_located(Spec.parse(role, text), folder) for text in named]
        if version <= 2:
            found = [_as_in_version_2(spec, folder) for spec in found]
        given = found[0] if isinstance(record.spec, str) else found
    loaded = load_player(role, given)
    if old:
        changed = any(version_1.code_changed(spec, identity) for spec in loaded.specs)
        changed |= any(o.code not in identity for o in loaded.origins if o.spec and o.spec.saved)
    else:
        changed = not loaded.matches(identity)
    if changed:
        refuse(f"The {role}'s code")
    models.accept_as_played(loaded.player)
    return replace(loaded, label=record.label)
