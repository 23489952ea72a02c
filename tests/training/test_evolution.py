from dataclasses import dataclass

from bco_gym.training.evolution import Entry, Evolution, proven

import bco_gym
from bco_gym.adversaries.phases import Phases, playbook
from bco_gym.agents.idle import Idle


@dataclass
class Pushes:
    """Against the idle learner, a harder push always forces more."""

    start: float
    name = "pushes"
    least_episodes = least_founders = 1
    progress = 0.01

    def founders(self, problem, size, rng):
        return [self.start] * size

    def children(self, problem, ranked, size, rng):
        return [min(1.0, ranked[0] * rng.uniform(1, 1.3)) for _ in range(size)]

    def adversary(self, problem, candidates, first):
        pushes = [candidates[(k - first) % len(candidates)] for k in range(len(candidates))]
        return playbook([Phases(push=push) for push in pushes], problem, Idle())


def search(start, rounds, shares=1):
    def compute(pieces, seconds):
        return [piece() for piece in pieces.values()]

    problem = bco_gym.make_problem(dim=2, horizon=16)
    return Evolution(problem, Idle(), 0, compute, shares=shares).run(Pushes(start), rounds)


def test_it_climbs_within_its_rounds_however_it_is_shared_out():
    whole, shared = (search(0.2, 16 * 300, shares) for shares in (1, 3))
    assert proven(whole, "hindsight")[0].candidate > 0.4
    assert sum(entry.episodes for entry in whole) <= 300
    assert [entry.regrets for entry in whole] == [entry.regrets for entry in shared]


def test_it_stops_once_there_is_no_progress():
    assert sum(entry.episodes for entry in search(1.0, 16 * 600)) <= 3 * 101


def test_one_lucky_episode_does_not_win():
    lucky, steady = (Entry(0, {"fixed": own}) for own in ([9.0], [5.0, 5.1, 4.9]))
    assert proven([lucky, steady], "fixed")[0] is steady
