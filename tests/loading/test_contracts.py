import functools

import numpy as np
import pytest
from support import EXAMPLES, MY_LEARNER, Plain, match, regrets, standard_errors_from, write

from bco_gym import InputError, PlayerError, check_adversary, check_learner


class Stale(Plain):
    def ask(self):
        return super().ask() / 2 + 0.01


class Outside(Plain):
    def tell(self, values):
        self.center = self.center + 0.1


class Lost(Plain):
    def tell(self, values):
        self.center = self.center * np.nan


class Flat(Plain):
    def ask(self):
        return super().ask()[0]


class Unseeded(Plain):
    def __init__(self, problem, rng):
        super().__init__(problem, np.random.default_rng())


class OneSeed(Plain):
    def __init__(self, problem, rng):
        super().__init__(problem, np.random.default_rng(0))


class Mute:
    def __init__(self, problem, rng): ...


@pytest.mark.parametrize(
    ("learner", "remedy"),
    [
        (Stale, "neither the midpoint"),
        (Outside, "outside K"),
        (Lost, "round 2: its center holds a NaN"),
        (Flat, r"shape \(2, 8\), not shape \(8,\)"),
        (Unseeded, "Draw all randomness from the `rng`"),
        (OneSeed, "same seed in every episode"),
        (Mute, "needs a method ask"),
    ],
)
def test_check_learner_says_how_to_fix_it(learner, remedy):
    with pytest.raises(InputError, match=remedy):
        check_learner(learner)


def test_check_adversary_catches_outside_randomness():
    class Loose(Mute):
        def choose(self, t, x):
            return np.random.default_rng().uniform(size=len(x))

    with pytest.raises(PlayerError, match="played differently twice"):
        check_adversary(Loose)


def test_sound_players_pass():
    check_learner(MY_LEARNER, domain="box")
    for name in ("MyAdversary", "MyLosses"):
        check_adversary(f"{EXAMPLES}/my_adversary.py:{name}", horizon=32)


def test_the_short_form_scores_as_the_built_in():
    assert standard_errors_from(regrets(Plain, episodes=128, horizon=256, kind="fixed"), 294.52) < 4


def test_a_learner_cannot_spoil_the_game_by_changing_what_it_is_told():
    class Scribbler(Plain):
        def tell(self, values):
            super().tell(values)
            values[:] = 0

    assert np.array_equal(regrets(Scribbler), regrets(Plain))


def test_float32_queries_on_the_wall_are_accepted():
    class Coarse(Plain):
        def ask(self):
            u = self.direction().astype(np.float32)
            return np.array([u, -u])

        def tell(self, values): ...

    assert regrets(Coarse, kind="fixed") == pytest.approx(32)


@pytest.mark.parametrize(
    ("feedback", "queries", "told"),
    [("one-point", 1, 1), ("multi-point", 4, 4), ("gradient", 1, 3)],
)
def test_other_feedback_in_the_short_form(feedback, queries, told):
    class Other(Plain):
        def ask(self):
            return 0.01 * np.eye(queries, 3, -1)

        def tell(self, values):
            self.told = values.shape

    Other.feedback = feedback
    assert match(Other, dim=3).play(1).learner_state.members[0].told == (told,)


def test_a_users_exception_shows_only_their_frames():
    write(
        "broken.py",
        """
        from support import Plain

        class Broken(Plain):
            def tell(self, values):
                self.t += 1
                return 1 / (3 - self.t)
        """,
    )
    with pytest.raises(PlayerError, match="episode 0, round 3") as caught:
        check_learner("broken.py:Broken")
    assert "1 / (3 - self.t)" in str(caught.value)
    assert "short_form.py" not in str(caught.value)


def test_a_file_a_module_and_a_class_are_one_learner(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from my_learner import MyLearner

    given = [
        f"{MY_LEARNER},gain=1",
        "my_learner:MyLearner,gain=1",
        functools.partial(MyLearner, gain=1),
        lambda problem, rng: MyLearner(problem, rng, gain=1),
    ]
    first, *rest = map(regrets, given)
    assert all(np.array_equal(first, other) for other in rest)
    assert not np.array_equal(first, regrets(MyLearner))


def test_a_pool_gives_each_episode_one_members_own_result():
    names = ["greedy", "random", "learned"]
    pooled = regrets(adversary=names, episodes=60)
    owners = np.array([regrets(adversary=name, episodes=60) == pooled for name in names])
    assert (owners.sum(axis=0) == 1).all()
    assert owners.sum(axis=1).min() > 5
