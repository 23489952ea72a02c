"""From a stored run back to its job, which must be of the same code, table and files."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from bco_gym.agents.version_1 import as_it_played
from bco_gym.errors import InputError
from bco_gym.loading import inputs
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


def restore(
    folder: Path, record: RunRecord, learner: object, adversary: object, data: object
) -> Job:
    """A player or a table that no file holds must be given again."""
    stored, old = record.identity, record.format_version == 1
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
    problem = setting.problem()
    for name, value in setting.identity(problem).items():
        if value != stored["problem"].get(name) and not (old and name in ("domain", "loss")):
            refuse(f"The problem's {name}")
    seated = _player("learner", folder, record.learner, learner, stored["learner"], old)
    if record.vectorised:
        seated = replace(seated, player=vectorised(seated.player, problem))
    players = (
        seated,
        _player("adversary", folder, record.adversary, adversary, stored["adversary"], old),
    )
    job = Job(setting, problem, *players, stored["seed"], stored["episodes"], stored["purpose"])
    parting = record.witness and record.witness.parting(job, EARLY)
    check_inputs(folder)
    if parting and parting.jump:
        refuse(f"Round {parting.round} plays differently. Something that the players depend on")
    return job


def check_inputs(folder: Path) -> None:
    """Of the files that this command has read so far."""
    if changed := Config.of(folder).changed(inputs.current().digests):
        refuse(changed[0])


def refuse(what: str) -> NoReturn:
    raise InputError(
        f"{what} has changed since this run, so the episode would be another. Restore it, or make "
        "a new run."
    )


def _located(spec: Spec, folder: Path) -> Spec:
    module = not (spec.saved or spec.place.endswith(".py"))
    return spec.moved(partial(locate, folder=folder, module=module))


def _player(
    role: Role, folder: Path, record: PlayerRecord, given: object, identity: str, old: bool
) -> Loaded[Any]:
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
        given = found[0] if isinstance(record.spec, str) else found
    loaded = load_player(role, given)
    if old:
        changed = any(version_1.code_changed(spec, identity) for spec in loaded.specs)
        changed |= any(o.code not in identity for o in loaded.origins if o.spec and o.spec.saved)
    else:
        changed = not loaded.matches(identity)
    if changed:
        refuse(f"The {role}'s code")
    return replace(loaded, label=record.label)
