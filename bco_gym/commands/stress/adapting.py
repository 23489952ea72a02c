"""The attacks that are made for the learner under test."""

from dataclasses import replace
from functools import partial

import numpy as np

from bco_gym.adversaries.gambler import can_gamble
from bco_gym.commands.options import budget
from bco_gym.commands.stress.options import POLICY_NAMES, Plan
from bco_gym.loading.players import Loaded, load_adversary
from bco_gym.policies.saved import Policy
from bco_gym.problem import PerRegret
from bco_gym.protocols import Attack
from bco_gym.runs.runner import Runner
from bco_gym.training import recipes
from bco_gym.training.aiming import aim_gamblers
from bco_gym.training.evolution import Evolution
from bco_gym.training.loop import optimise
from bco_gym.training.scripts import SCRIPTS_SHARE, takes_scripts, tuned_scripts
from bco_gym.training.task import Task
from bco_gym.training.tuning import tuned_policies


def adapt(plan: Plan, runner: Runner) -> list[Loaded[Attack]]:
    attacks = [*_gamblers(plan, runner), *(_tuned(plan, runner) if plan.tune_rounds else ())]
    if algorithm := plan.options.train:
        origin = f"trained by bco-gym stress --train {algorithm}"
        attacks.append(_saved(_trained(plan, algorithm, runner), algorithm, origin, runner))
    named = {attack.label for attack in plan.attacks}
    return [attack for attack in attacks if attack.label not in named and plan.allows(attack)]


def _gamblers(plan: Plan, runner: Runner) -> list[Loaded[Attack]]:
    """For each regret, the attack on its quantile at the δ that was asked."""
    problem, options = plan.job.problem, plan.options
    if not can_gamble(problem):
        return []
    names = PerRegret.of(lambda kind: f"gambler,regret={kind}")
    if plan.tune_rounds:
        names = aim_gamblers(problem, plan.job.learner.player, options.delta, runner.workers)
    return [options.load("adversary", name, problem) for name in names.values()]


def _tuned(plan: Plan, runner: Runner) -> list[Loaded[Attack]]:
    """Scripts, which their options name in full, and then policies, each saved under its label."""
    job, options = plan.job, plan.options
    compute, shares = partial(runner.compute, ""), runner.workers.count
    evolution = Evolution(
        job.problem, job.learner.player, job.seed, compute, shares=shares, quiet=False
    )
    rounds = round(SCRIPTS_SHARE * plan.tune_rounds) if takes_scripts(job.problem) else 0
    policies, attacks = tuned_policies(evolution, plan.tune_rounds - rounds), []
    if rounds:
        forced = np.array([mean for _, mean in policies.values()])
        scripts = tuned_scripts(evolution, rounds, options.delta, options.smooth_only, forced)
        attacks += [load_adversary(str(script)) for script in scripts]
    for kind, (policy, _) in policies.items():
        attacks.append(_saved(policy, POLICY_NAMES[kind], "tuned by bco-gym stress", runner))
    return attacks


def _trained(plan: Plan, algorithm: str, runner: Runner) -> Policy:
    problem, learner, workers = plan.job.problem, plan.job.learner.player, runner.workers
    start = Policy("adversary", recipes.default_view("adversary", problem, learner), ())
    task = Task(start, (recipes.shortened(problem),), learner, plan.job.seed)
    steps = budget("steps", plan.options.steps, recipes.default_steps(algorithm, task))
    method = recipes.method(algorithm, task, steps, None, workers)
    label, folder = f"Training an attack with {algorithm.upper()}", runner.folder / algorithm
    return optimise(method, folder, recipes.held_out(task), workers, label).policy


def _saved(policy: Policy, name: str, origin: str, runner: Runner) -> Loaded[Attack]:
    policy.save(runner.folder / name, origin)
    return replace(load_adversary(runner.folder / name), label=name)
