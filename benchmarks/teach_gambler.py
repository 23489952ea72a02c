"""Remakes the weights of `gambler`: `python benchmarks/teach_gambler.py [REGRET...]`.

A small network learns to copy the moves of `optimal,objective=tail`. It corrects a plain rule,
which holds the centre at the view's distance and is as good by itself on long horizons. The network
then plays, and learns what its teacher would have done in the states that it met. Only the best
episodes count, since no quantile depends on the others.
"""

import sys
from dataclasses import replace

import numpy as np
import torch

from bco_gym import make_problem
from bco_gym.adversaries.learned import SHIPPED, Learned
from bco_gym.adversaries.optimal import Optimal
from bco_gym.agents.ogd_two_point import OgdTwoPoint
from bco_gym.arrays import dot
from bco_gym.game.match import Match
from bco_gym.policies.actor import Actor
from bco_gym.policies.saved import Network, Policy
from bco_gym.policies.views.gambling import ADDED, PUSH, GamblingView
from bco_gym.policies.views.invariant import FEATURES
from bco_gym.problem import REGRETS

# d, T and G, with the problem's weight. On the long ones the plain rule teaches, so that the
# network's corrections fade as the horizon grows.
SOLVED = {
    (8, 256, 4): 4,
    (8, 1024, 4): 1,
    (8, 64, 4): 1,
    (4, 128, 3): 1,
    (2, 256, 4): 1,
    (32, 256, 4): 1,
    (128, 256, 4): 0.5,
    (16, 512, 6): 1,
    (8, 128, 1.5): 1,
    (8, 256, 13): 1,
}
LONG = {(8, 10_000, 4): 2, (2, 3000, 4): 1, (32, 6000, 4): 1, (8, 3000, 1.5): 1}
INPUTS, HIDDEN = FEATURES + len(ADDED), 24
PASSES, STEPS = 4, 2500
STAKES = (0.7, 1.0, 1.0, 2.2)
"""Targets, as multiples of the teacher's own distance above par."""
# The shortfall says all that these two do, and in the same way for every problem.
IGNORED = [FEATURES + ADDED.index(name) for name in ("target", "regret")]


def plain_rule(regret):
    """Play as `greedy` or `learned` does, but push the centre out while it is too close in."""
    layer = np.zeros((INPUTS + 1, 3))
    if regret == "fixed":
        layer[-1, 0] = 1
    else:
        layer[[*range(FEATURES), -1], :2] = Learned().actor.policy.networks[0].layers[0][0]
    layer[FEATURES + ADDED.index("steps to hold"), 2] = 1
    view = "gambling" if regret == "hindsight" else "gambling-fixed"
    return Policy("adversary", view, (Network((layer[None],)),))


def mover(policy, view, problem):
    """The policy as a function from a situation to a loss."""
    aim, actor = view.aim(problem), Actor(policy)

    def move(situation):
        observed = view.look(aim, situation)
        return view.loss(aim, observed, actor(observed.features, 3))

    return move


def play(problem, view, student, teacher, episodes, seed):
    """The student's regrets and, in some rounds, each state with the teacher's move in it."""
    match = Match(problem, OgdTwoPoint(), view, seed, np.arange(episodes), "teach")
    rounds = np.random.default_rng(seed).choice(problem.horizon - 1, 60, replace=False) + 2
    states = []
    for t in range(1, problem.horizon + 1):
        situation = match.commit()
        if teacher and t in rounds:
            observed = view.look(match.adversary_state, situation)
            *plane, away = observed.frame
            tilts = teacher(situation).tilts / problem.tilt_budget
            bearings = [dot(vectors, axis) for vectors in (away, tilts) for axis in plane]
            states.append(np.column_stack([observed.features, *bearings]))
        match.play_round(student(situation))
    return match.game.ledger.regret(view.regret), np.array(states)


def lesson(problem, regret, policy, seed):
    """States from the best episodes of the policy, or with None, of the teacher itself."""
    rule, safe = plain_rule(regret), GamblingView(regret, target=-1e9)
    par = play(problem, safe, mover(rule, safe, problem), None, 64, 0)[0].mean()
    if problem.horizon > 1024:
        view = GamblingView(regret, 1e-4 if seed % 2 else 0.01, par=par)
        teacher = mover(rule, view, problem)
        student = mover(policy or rule, view, problem)
        return play(problem, view, student, teacher, 64, seed)[1].reshape(-1, INPUTS + 4)
    solved, states = Optimal(regret, "tail").against(problem, OgdTwoPoint()), []
    for index, multiple in enumerate(STAKES):
        aimed = replace(solved, target=par + multiple * (solved.target - par))
        view = GamblingView(regret, target=aimed.target, par=par)

        def teacher(situation, aimed=aimed):
            return aimed.choose(None, situation, None)

        student = mover(policy, view, problem) if policy else teacher
        episodes = 2**16 // problem.horizon * (4 if problem.dim <= 8 else 2)
        regrets, met = play(problem, view, student, teacher, episodes, seed * len(STAKES) + index)
        states.append(met[:, np.argsort(regrets)[-episodes // 10 :]].reshape(-1, INPUTS + 4))
    return np.concatenate(states)


def fit(rule, network, lessons, weights):
    """Turn the tilts of the rule plus the network towards the teacher's."""
    states = torch.tensor(np.concatenate(lessons), dtype=torch.float32)
    states[:, IGNORED] = 0
    chances = np.concatenate(
        [np.full(len(x), w / len(x)) for x, w in zip(lessons, weights, strict=True)]
    )
    batches = np.random.default_rng(0).choice(len(states), (STEPS, 1024), p=chances / chances.sum())
    plain = torch.tensor(rule(states[:, :INPUTS].double().numpy(), 3), dtype=torch.float32)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, STEPS)
    for batch in batches:
        features, away, wanted = states[batch].split([INPUTS, 2, 2], dim=1)
        actions = plain[batch] + network(features)
        # An action past its limit still gets a little gradient, so that it can come back.
        actions = 0.05 * actions + 0.95 * actions.clamp(-1, 1)
        tilts = actions[:, :2] - PUSH * actions[:, 2:] * away
        loss = 1 - ((tilts * wanted).sum(dim=1) / (tilts.norm(dim=1) + 1e-3)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    layers = [torch.vstack([m.weight.T, m.bias]).detach().double().numpy() for m in network[::2]]
    layers[0][IGNORED] = 0
    return rule.plus([Network(tuple(layer[None] for layer in layers))])


def teach(regret):
    torch.manual_seed(0)
    nn, rule, policy, lessons, weights = torch.nn, plain_rule(regret), None, [], []
    network = nn.Sequential(nn.Linear(INPUTS, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, 3))
    for seed in range(PASSES):
        for (dim, horizon, lipschitz), weight in (SOLVED | LONG).items():
            problem = make_problem(dim=dim, horizon=horizon, lipschitz=lipschitz)
            lessons.append(lesson(problem, regret, policy, seed))
            weights.append(weight)
        policy = fit(rule, network, lessons, weights)
    return policy


if __name__ == "__main__":
    for name in sys.argv[1:] or REGRETS:
        (folder := SHIPPED / "gambler" / name).mkdir(parents=True, exist_ok=True)
        teach(name).save(folder, f"python benchmarks/teach_gambler.py {name}")
