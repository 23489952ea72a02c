from support import HERE, write

import bco_gym

FAMILY = """
    from dataclasses import dataclass

    from bco_gym.adversaries.greedy import Greedy
    from bco_gym.losses import Tilt
    from bco_gym.problem import Family

    @dataclass(frozen=True)
    class HalfGreedy(Greedy):
        def choose(self, state, situation, stream):
            return Tilt(situation.problem, super().choose(state, situation, stream).tilts / 2)

    class Gentle(Family):
        default_attack = HalfGreedy
        attacks = scripts = (HalfGreedy,)
        tail_attacks = ()

        def shape(self, tilt, centers, action):
            return Tilt(tilt.problem, tilt.tilts / 2)
"""


def test_one_file_sets_a_familys_attacks_and_what_an_agent_can_play():
    loss = write("gentle.py", FAMILY) + ":Gentle"
    result = bco_gym.stress(loss=loss, horizon=32, episodes=8, tune_rounds=2000, **HERE)
    assert [run.adversary for run in result.attacks] == ["HalfGreedy", "tuned-fixed", "tuned"]
    full = bco_gym.run(adversary="learned", horizon=32, episodes=128, **HERE).regret.hindsight
    assert result.attacks[-1].regret.hindsight.mean < 0.7 * full.mean
