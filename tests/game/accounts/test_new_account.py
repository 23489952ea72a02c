"""Another regret is one file and one line in the registry."""

import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pandas
import pytest
from support import HERE, match, write

import bco_gym
from bco_gym import InputError
from bco_gym.game import accounts
from bco_gym.protocols import Adversary

LATE = '''
    from dataclasses import dataclass

    import numpy as np

    from bco_gym.errors import InputError
    from bco_gym.game.accounts import Account


    @dataclass(frozen=True)
    class Late(Account):
        """The fixed regret of the rounds after round `after`."""

        after: int = 4

        def check_fits(self, problem):
            if self.after >= problem.horizon:
                raise InputError("The game ends too soon for late regret.")

        def start(self, problem, episodes):
            return np.zeros(episodes)

        def record(self, state, totals, loss, values):
            if totals.total.rounds <= self.after:
                state[:] = totals.fixed

        def regret(self, state, totals):
            return totals.fixed - state
'''
ONE_SWITCH = '''
    from dataclasses import dataclass

    import numpy as np

    from bco_gym.game.accounts import Account
    from bco_gym.losses.quadratic import TiltTotal


    @dataclass(frozen=True)
    class OneSwitch(Account):
        """Against a comparator that moves once, after a multiple of `every` rounds."""

        every: int = 1

        def start(self, problem, episodes):
            return np.zeros((episodes, problem.dim, problem.horizon + 1), order="F")

        def record(self, state, totals, loss, values):
            state[:, :, totals.total.rounds] = totals.total.tilt_sum

        def footprint(self, problem):
            return 8 * problem.dim * (problem.horizon + 1)

        def regret(self, state, totals):
            def gain(start, stop):
                tilt_sum = state[:, :, stop] - state[:, :, start]
                return TiltTotal(totals.problem, stop - start, tilt_sum).leader_gain()

            t = totals.total.rounds
            gains = [gain(0, cut) + gain(cut, t) for cut in range(0, t, self.every)]
            return totals.fixed + np.max(gains, axis=0)
'''
GAME = {"dim": 2, "horizon": 24}
REGRET = "late,after=10"


@pytest.fixture(autouse=True)
def _new_regrets(_own_folder, monkeypatch):
    write("accounts/late.py", LATE)
    write("accounts/one_switch.py", ONE_SWITCH)
    monkeypatch.setattr(accounts, "__path__", [*accounts.__path__, str(Path("accounts").resolve())])
    monkeypatch.setitem(accounts.ACCOUNTS, "late", "late:Late")
    monkeypatch.setitem(accounts.ACCOUNTS, "one_switch", "one_switch:OneSwitch")
    yield
    for name in ("late", "one_switch"):
        sys.modules.pop(f"bco_gym.game.accounts.{name}", None)


def by_definition(episodes):
    game = match(episodes=episodes, **GAME)
    early = game.play(10).game.ledger.regret("fixed")
    return game.play().game.ledger.regret("fixed") - early


def test_it_goes_through_run_its_files_and_replay():
    result = bco_gym.run(regret=REGRET, episodes=8, out="late", **GAME, **HERE)
    expected = by_definition(8)
    assert list(result.regret) == ["fixed", "hindsight", "late"]
    assert result.regret.late.max == result.regret["late"].max == expected.max()
    stored = json.loads(Path("late/result.json").read_text())
    assert stored["regret"]["late"]["mean"] == pytest.approx(expected.mean())
    assert bco_gym.load("late") == result
    assert pandas.read_parquet("late/episodes").regret_late.tolist() == expected.tolist()
    table = next(line for line in bco_gym.run.summary(result) if not isinstance(line, str))
    assert [row[0] for row in table.rows] == ["fixed", "hindsight", "late", "pseudo"]
    assert table.rows[2][-2:] == ["–", "–"]  # The bounds on the other regrets are not its own.

    replayed = bco_gym.replay("late", episode=5)
    assert (replayed.regret.late, replayed.drift) == (expected[5], None)
    assert replayed.to_json()["rounds"][-1]["regret_late"] == expected[5]

    resumed = bco_gym.run(regret=REGRET, episodes=8, out="late", **GAME, **HERE)
    assert resumed.regret == result.regret
    with pytest.raises(InputError, match="late"):
        bco_gym.run(regret="late,after=11", episodes=8, out="late", **GAME, **HERE)


def test_an_account_can_keep_the_whole_sequence_of_losses():
    game, charges, tilts = match(adversary="switch", **GAME), 0.0, []
    for t in range(1, GAME["horizon"] + 1):
        charges += game.play(t).values.mean(axis=1)
        tilts.append(game.loss.tilts[0])

    def least_loss(stretch):
        """Of Σ |x|²/2 + ⟨b, x⟩ on the unit ball."""
        best = game.problem.domain.project(-np.mean(stretch, axis=0))
        return sum(best @ best / 2 + tilt @ best for tilt in stretch)

    least = min(least_loss(tilts[:cut]) + least_loss(tilts[cut:]) for cut in range(4, 24, 4))
    options = {"adversary": "switch", "regret": "one_switch,every=4", **GAME}
    regret = bco_gym.run(episodes=8, **options, **HERE).regret
    assert regret.one_switch.mean == pytest.approx(charges.mean() - least)
    assert regret.one_switch.mean > regret.hindsight.mean + 1
    assert match(**options).play(1).capacity() < match(**GAME).play(1).capacity() / 2


def test_a_run_that_does_not_ask_for_it_does_not_keep_it():
    result = bco_gym.run(regret="fixed", episodes=8, out="plain", **GAME, **HERE)
    assert list(result.regret) == ["fixed", "hindsight"]
    assert "regret_late" not in pandas.read_parquet("plain/episodes")
    assert "bco_gym.game.accounts.late" not in sys.modules
    with pytest.raises(InputError, match="Unknown regret in this game 'late'"):
        match(**GAME).play().game.ledger.regret("late")


@pytest.mark.parametrize(("name", "sign"), [("Adversary-v1", 1), ("Learner-v1", -1)])
def test_an_environments_rewards_sum_to_it(name, sign):
    env = gymnasium.make(f"bco_gym/{name}", regret=REGRET, running_info=True, **GAME)
    env.reset(seed=0)
    env.action_space.seed(0)
    steps = [env.step(env.action_space.sample()) for _ in range(GAME["horizon"])]
    infos = [step[4] for step in steps]
    late = infos[-1]["regret_fixed"] - infos[9]["regret_fixed"]
    assert sign * sum(step[1] for step in steps) == pytest.approx(infos[-1]["regret_late"])
    assert infos[-1]["regret_late"] == late != infos[-1]["regret_fixed"]


def test_a_copied_episode_takes_its_account_along():
    game = match(regret=REGRET, **GAME).play(15)
    before = game.game.ledger.regret("late")
    game.resample(np.full(8, 5))
    assert game.game.ledger.regret("late").tolist() == [before[5]] * 8


def test_each_member_of_a_pool_sees_it_for_its_own_episodes():
    seen = {}

    class Watching(Adversary):
        def choose(self, state, situation, stream):
            seen.update(zip(stream.episodes.tolist(), situation.regret("late"), strict=True))
            return greedy.choose(state, situation, stream)

    greedy = match().adversary
    game = match(adversary=[Watching(), Watching()], regret=REGRET, **GAME).play(15)
    before = game.game.ledger.regret("late")
    game.play(16)
    assert [seen[episode] for episode in range(8)] == before.tolist()


def test_its_tail_is_estimated():
    sample = by_definition(4096)
    threshold = float(np.quantile(sample, 0.9))
    result = bco_gym.tail(regret=REGRET, threshold=threshold, **GAME, **HERE)
    low, high = result.points[0].ci
    error = np.hypot((high - low) / 4, (0.1 * 0.9 / len(sample)) ** 0.5)
    assert result.points[0].probability == pytest.approx(0.1, abs=4 * error)
    assert "late regret" in Path(result.report).read_text()


@pytest.mark.parametrize(
    ("regret", "message"),
    [("lat", "Did you mean 'late'"), ("late,until=3", "option of late"), ("late,after=24", "soon")],
)
def test_a_regret_that_cannot_be_kept_is_refused_before_play(regret, message):
    with pytest.raises(InputError, match=message):
        bco_gym.run(regret=regret, out="refused", **GAME, **HERE)
    assert not Path("refused").exists()
