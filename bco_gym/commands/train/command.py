"""The options and steps of `train`."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from bco_gym.adversaries.gambler import Gambler
from bco_gym.analysis.verdict import PLAIN_SAMPLING_DOWN_TO
from bco_gym.commands.function import command
from bco_gym.commands.options import Bounded, Stored, budget, changed_options, command_line, several
from bco_gym.commands.stored import open_run, publish, report_figures
from bco_gym.commands.train.policy_map import policy_map
from bco_gym.commands.train.result import TRAINED, Charts, TrainResult, headline, rows, summary
from bco_gym.commands.view import View
from bco_gym.errors import InputError, count, one_of
from bco_gym.loading.assumptions import admitted
from bco_gym.loading.players import Loaded, load_player
from bco_gym.loading.setting import RegretSetting
from bco_gym.policies.actor import PolicyPlayer
from bco_gym.policies.saved import Policy
from bco_gym.policies.views import adversary_view, learner_view
from bco_gym.policies.views.full import FullView
from bco_gym.practice.viewing import predicting
from bco_gym.problem import REGRETS, Problem
from bco_gym.runs.budget import Budget
from bco_gym.runs.estimate import REPORT
from bco_gym.runs.jobs import MAX_EPISODES, Job
from bco_gym.runs.results import ProblemFacts
from bco_gym.training import recipes
from bco_gym.training.loop import optimise
from bco_gym.training.task import Task


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Stored, Bounded, RegretSetting):
    seat: str = "adversary"
    """Which player to train: adversary or learner."""
    learner: object = None
    """The learner to attack, ogd-two-point by default, and shamir where μ = 0."""
    adversary: object = ()
    """With --seat learner, the pool of attacks to train against: the scripts by default."""
    algorithm: str = "ppo"
    """The algorithm: ppo or sac, which need the rl extra, or es, an evolution strategy."""
    steps: int | None = None
    """The rounds of training. The default is 2e6 for ppo and 3e5 for sac. For es it is 8e7, or 6e8
    for a tail or a mix, or 1e7 where rounds are costly."""
    train_horizon: int | None = None
    """The horizon of training episodes, min(T, 256) by default. Both horizons are evaluated."""
    regret: str = "hindsight"
    """The regret to aim at: hindsight, fixed, switching, dynamic or interval."""
    objective: str = "mean"
    """What to aim at: mean, or tail for the (1 - δ)-quantile."""
    view: str | None = None
    """What the policy sees and does: invariant, extended, steering, full, gambling, gambling-fixed,
    raw, rows or sampled-rows. By default it is invariant against ogd-two-point on a ball, rows or
    sampled-rows for a table, and extended otherwise. A learner has step, the default, or raw."""
    start: object = None
    """A saved policy, or learned, to start from."""
    hidden: int | None = None
    """Units in each hidden layer: 32 for ppo and sac. es is linear unless this is given."""
    mix: bool = False
    """With es: train on a fixed mix of dimensions, horizons and slopes, as `learned` was."""
    optimal: bool = False
    """Also compute the tilts with the highest mean on the training problem, to compare with."""
    episodes: int | None = None
    """The fresh episodes of the final evaluation: 1,024 by default, or 128 where they are
    costly."""


@command(TrainOptions, View(summary, headline, rows, report_figures))
def train(options: TrainOptions) -> TrainResult:
    """Train a player, and save it in a folder that --adversary or --learner takes."""
    problem = options.problem()
    options.bounds(problem)
    horizon = options.train_horizon
    short = recipes.shortened(
        problem, None if horizon is None else count("train_horizon", horizon, most=10**6)
    )
    opponent = _opponent(options, problem)
    task = _task(options, short, opponent)
    steps = budget("steps", options.steps, recipes.default_steps(options.algorithm, task))
    hidden = None if options.hidden is None else count("hidden", options.hidden, most=512)
    usual = Budget.of(problem, opponent.player).evaluation
    episodes = budget("episodes", options.episodes, usual, most=MAX_EPISODES)

    def job(player: Loaded[Any], on: Problem) -> Job:
        pair = (opponent, player) if options.seat == "adversary" else (player, opponent)
        return Job(
            replace(options.setting(), horizon=on.horizon), on, *pair, options.seed, episodes
        )

    scripts = admitted(_scripts(problem), problem)
    names = scripts if options.seat == "adversary" else [problem.standard_learner]
    rivals = [job(load_player(task.role, name), on) for on in (short, problem) for name in names]
    if options.optimal:
        rivals.append(job(load_player("adversary", f"optimal,regret={task.regret}"), short))
    for rival in rivals:
        rival.chunks()
    config = {
        "problem": options.identity(problem),
        "opponent": opponent.identity,
        "start": task.start.digest,
        "training": [options.seat, options.algorithm, steps, short.horizon, hidden, options.mix],
        "aim": [task.regret, task.tail],
        "episodes": episodes,
    }
    with open_run("train", options, config) as runner:
        folder, workers = runner.folder, runner.workers
        evaluations = (rival.games() for rival in (*rivals, rivals[0], rivals[2 * len(names) - 1]))
        runner.announce(
            chain(recipes.workload(options.algorithm, task, steps), evaluations, [REPORT])
        )
        # First, as a resumed folder finds out by their stored episodes if the opponent has changed.
        beside = runner.play("Playing the rivals", list({r.key: r for r in rivals}.values()))
        method = recipes.method(options.algorithm, task, steps, hidden, workers)
        trained = optimise(method, folder, recipes.held_out(task), workers, "Training")
        repeat = command_line("train", changed_options(options))
        trained.policy.save(folder, repeat)
        saved = load_player(task.role, folder)
        saved = replace(saved, label=TRAINED) if options.out is False else saved
        outcomes = runner.play("Evaluating", [job(saved, short), job(saved, problem)]) + beside
        runs = [outcome.result(options.yardstick) for outcome in outcomes]
        result = TrainResult(
            problem=ProblemFacts.of(problem),
            seat=options.seat,
            algorithm=options.algorithm,
            view=task.start.view,
            regret=task.regret,
            objective=options.objective,
            steps=method.steps * method.rounds_per_step,
            train_horizon=short.horizon,
            curve=trained.curve,
            at_train_horizon=runs[0],
            evaluation=runs[1],
            rivals=runs[2:],
        )
        levels = {
            getattr(o.job, task.role).label: float(task.objective(o[task.regret]))
            for o in outcomes[2:]
            if o.job.problem.horizon == short.horizon and not options.mix
        }
        shown = policy_map(replace(task, problems=(short,)), trained.policy)
        return publish(options, folder, result, Charts(levels, shown, repeat))


def _scripts(problem: Problem) -> list[object]:
    return [*problem.family.scripts, *["stretches"] * bool(problem.moving_regret)]


def _opponent(options: TrainOptions, problem: Problem) -> Loaded[Any]:
    if one_of("seat", options.seat, ("adversary", "learner")) == "adversary":
        if several(options.adversary):
            raise InputError(
                "--adversary goes with --seat learner. To start from one, use --start."
            )
        return options.load("learner", options.learner or problem.standard_learner, problem)
    if options.learner is not None or options.optimal or options.mix:
        raise InputError("--learner, --optimal and --mix go with --seat adversary.")
    pool = several(options.adversary) or admitted(_scripts(problem), problem)
    return options.load("adversary", pool if len(pool) > 1 else pool[0], problem)


def _task(options: TrainOptions, problem: Problem, opponent: Loaded[Any]) -> Task:
    one_of("algorithm", options.algorithm, recipes.ALGORITHMS)
    if options.mix and (options.algorithm != "es" or problem.family.cost != 1):
        raise InputError("--mix needs --algorithm es, and quadratic losses.")
    if (options.mix or options.optimal) and options.regret_name not in REGRETS:
        raise InputError(f"--mix and --optimal do not cover {options.regret_name} regret.")
    tail = (
        options.delta
        if one_of("objective", options.objective, ("mean", "tail")) == "tail"
        else None
    )
    if tail and tail < PLAIN_SAMPLING_DOWN_TO:
        raise InputError(f"--objective tail needs --delta of {PLAIN_SAMPLING_DOWN_TO} or more.")
    view = options.view or recipes.default_view(options.seat, problem, opponent.player)
    start = Policy(options.seat, view, ())
    if options.start is not None:
        saved = _saved_policy(options.seat, options.start)
        widened = saved.view == "invariant" and view in ("extended", "full")
        if options.view not in (None, saved.view) and not widened:
            raise InputError(f"The policy to start from has the view {saved.view!r}. Drop --view.")
        start = replace(saved, view=view) if widened else saved
    if options.seat == "adversary":
        adversary_view(start.view, problem)
        if start.view == "full" and not (start.view_data or options.mix):
            start = replace(
                start, view_data=predicting(FullView(), problem, opponent.player).data()
            )
    else:
        learner_view(start.view)
    problems = recipes.mixed_problems() if options.mix else (problem,)
    return Task(start, problems, opponent.player, options.seed, options.regret_name, tail)


def _saved_policy(seat: Any, given: object) -> Policy:
    player = load_player(seat, given).player
    if isinstance(player, Gambler):
        return player.policy
    if isinstance(player, PolicyPlayer) and isinstance(player.actor.policy, Policy):
        return player.actor.policy
    raise InputError(f"--start takes a saved policy, `learned` or `gambler`, not {given!r}.")
