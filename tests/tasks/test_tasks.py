"""The RL benchmark: its anchors hold, its names keep their meaning, and its tasks need skill."""

import functools
import pickle
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import yaml
from gymnasium.utils.env_checker import check_env
from support import ROOT, regrets, standard_errors_from

import bco_gym
from bco_gym import InputError
from bco_gym.envs.sb3 import make_vec_env
from bco_gym.moves.language import Move
from bco_gym.policies.views.full import actions_of, move_of, signal_in
from bco_gym.tasks import TASKS, ZOO_FILES
from bco_gym.tasks.experts import FLAT, PUSH, Expert

NAMED = {task.name: task for task in TASKS.values()}
each_task = pytest.mark.parametrize("task", TASKS.values(), ids=NAMED)


def play(task, act, episodes=256):
    """The rewards of each round, the last info, and all the observations."""
    envs = gymnasium.make_vec(task.id, episodes)
    seen, rewards = [envs.reset(seed=3)[0]], []
    for _ in range(task.options["horizon"]):
        observations, reward, _, _, info = envs.step(act(seen[-1]))
        seen.append(observations)
        rewards.append(reward)
    return np.array(rewards), info, np.array(seen)


def at_random():
    rng = np.random.default_rng(0)
    return lambda observations: rng.uniform(-1, 1, (len(observations), 27))


@functools.cache
def played_by(name, player):
    def greedy(observations):
        return np.tile(actions_of(PUSH), (len(observations), 1))

    acts = {"expert": Expert(NAMED[name].id).act, "greedy": greedy, "random": at_random()}
    return play(NAMED[name], acts[player])[:2]


@each_task
def test_random_play_scores_0_and_the_best_attack_1_and_greedy_does_not_solve_it(task):
    for player, expected in (("random", 0), ("expert", 1)):
        rewards, info = played_by(task.name, player)
        assert rewards.sum(axis=0) == pytest.approx(info["regret_hindsight"])
        score = (info["regret_hindsight"] - task.random) / (task.best - task.random)
        assert info["score"] == pytest.approx(score)
        rounding = 0.03 / (task.best - task.random)
        assert standard_errors_from(info["score"], expected, rounding) < 4
    assert played_by(task.name, "greedy")[1]["score"].mean() < 0.7
    assert task.score(gymnasium.spec(task.id).reward_threshold) == pytest.approx(0.9)


PUBLISHED = {
    "bco_gym/Cycle-v0": (12.9, 208.7, 12.0616, 3.513065),
    "bco_gym/Repeat-v0": (9.8, 178.3, 11.51126, 3.544248),
    "bco_gym/Windup-v0": (15.8, 248.5, 19.42247, 6.312681),
    "bco_gym/Shifts-v0": (12.1, 257.3, 13.00069, 4.238802),
    "bco_gym/Restart-v0": (16.0, 145.0, 20.56139, 3.495619),
    "bco_gym/Jam-v0": (20.6, 445.4, 20.56139, 3.495619),
    "bco_gym/Rhythm-v0": (18.2, 550.5, 10.96402, 3.413977),
    "bco_gym/WarmUp-v0": (10.2, 289.0, 8.696314, 3.285979),
    "bco_gym/Lull-v0": (11.9, 282.8, 15.17591, 3.949896),
}
"""The anchors, and the mean regret and a weighted mean of the observations in four episodes."""


@each_task
def test_a_name_keeps_its_meaning(task):
    """If this fails, undo the change or give the changed task a new id. Never edit the figures."""
    _, info, seen = play(task, at_random(), episodes=4)
    weighted = (seen.astype(float) * np.arange(1, 40)).mean()
    found = task.random, task.best, info["regret_hindsight"].mean(), weighted
    assert found == pytest.approx(PUBLISHED[task.id], rel=1e-5)


def test_the_list_has_three_tiers_and_every_ability():
    listed = bco_gym.list().to_json()["tasks"]
    assert [entry["id"] for entry in listed] == [*PUBLISHED]
    assert [entry["tier"] for entry in listed] == 3 * ["easy"] + 3 * ["medium"] + 3 * ["hard"]
    assert all(entry["random"] < entry["best"] and entry["about"] for entry in listed)
    assert len({entry["needs"] for entry in listed}) == 5


@pytest.mark.parametrize(("name", "rounds"), [("Windup", 11), ("WarmUp", 8), ("Lull", 12)])
def test_a_lure_costs_reward_first(name, rounds):
    lure, greedy = (played_by(name, p)[0][:rounds].sum(axis=0) for p in ("expert", "greedy"))
    assert lure.mean() < 0.5 * greedy.mean()


def test_the_best_attack_on_jam_often_ends_below_all_of_safe_play():
    gamble, safe = (played_by("Jam", p)[1]["regret_hindsight"] for p in ("expert", "greedy"))
    assert np.mean(gamble < np.quantile(safe, 0.01)) > 0.05


@pytest.mark.parametrize("name", ["Cycle", "Repeat"])
def test_the_best_attack_fails_without_its_prediction(name):
    expert, blind = Expert(NAMED[name].id), actions_of(Move(bend_next=1)) == 0
    assert play(NAMED[name], lambda seen: blind * expert.act(seen), 64)[1]["score"].mean() < 0.6


@pytest.mark.parametrize("wait", range(2, 8))
def test_no_fixed_wait_stands_in_for_memory_of_the_period(wait):
    moves = np.array([actions_of(move) for move in (PUSH, Move(center=-1), FLAT)])

    def act(observations):
        due = signal_in(observations, "still_for") > wait - 0.5
        return moves[due * (1 + (observations[:, 2] > 0.94))]

    assert play(NAMED["Rhythm"], act, 64)[1]["score"].mean() < 0.7


def test_actions_of_undoes_move_of():
    move = Move(center=0.5, chase=-2.0, size=0.25, hold=0.5, bend_next=-3.0)
    assert move_of(actions_of(move)) == pytest.approx(move)


def test_a_task_is_one_game_in_every_form():
    task = NAMED["Rhythm"]
    expected = played_by("Rhythm", "expert")[1]["score"]
    single, expert = gymnasium.make(task.id), Expert(task.id)
    for episode in range(2):
        observation, info = single.reset(seed=None if episode else 3)
        for t in range(128):
            assert "score" not in info
            single = pickle.loads(pickle.dumps(single)) if t == 20 else single
            observation, *_, info = single.step(expert.act(observation))
        assert info["score"] == expected[episode]
    batched = make_vec_env(task.id, 2, seed=3)
    observations = batched.reset()
    for _ in range(128):
        observations, _, _, infos = batched.step(expert.act(observations))
    assert [info["score"] for info in infos] == [*expected[:2]]


def test_a_policy_plays_in_a_command_as_in_the_task():
    task, actions = NAMED["Repeat"], actions_of(Move(center=1, bend_next=-0.75))

    def act(observations):
        return np.tile(actions, (len(observations), 1))

    options = dict(task.options)
    attack = bco_gym.PolicyAdversary(act, view="full", batched=True)
    played = regrets(options.pop("learner"), attack, 8, seed=3, **options)
    assert played == pytest.approx(play(task, act, 8)[1]["regret_hindsight"])


def test_gymnasium_accepts_a_task_and_its_spec():
    env = gymnasium.make("bco_gym/Jam-v0", render_mode="rgb_array")
    check_env(env.unwrapped)
    again = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert (again.spec.max_episode_steps, again.spec.reward_threshold) == (128, 402.92)
    assert (
        gymnasium.make("bco_gym/Jam-v0", reward="excess", threshold=1).spec.reward_threshold is None
    )


@pytest.mark.parametrize(
    "change", [{"horizon": 8}, {"learner": "idle"}, {"view": "raw"}, {"regret": "fixed"}]
)
def test_nothing_changes_the_game_of_a_task(change):
    env, envs = gymnasium.make("bco_gym/Lull-v0"), gymnasium.make_vec("bco_gym/Lull-v0", 2)
    [(name, value)] = change.items()
    for attempt in (
        lambda: gymnasium.make("bco_gym/Lull-v0", **change),
        lambda: env.reset(options=change),
        lambda: env.set_wrapper_attr(name, value),
        lambda: envs.set_attr(name, value),
        lambda: envs.set_opponent("idle"),
    ):
        with pytest.raises(InputError, match=r"Lull-v0 fixes .*Adversary-v1"):
            attempt()


def test_neither_edited_options_nor_another_tasks_name_change_a_task():
    TASKS["bco_gym/Lull-v0"].options["horizon"] = 128
    assert gymnasium.make("bco_gym/Lull-v0").unwrapped.problem.horizon == 64
    for make in (gymnasium.make, gymnasium.make_vec, make_vec_env):
        with pytest.raises(InputError, match="Leave out task="):
            make("bco_gym/Lull-v0", task="bco_gym/Cycle-v0")


@pytest.mark.parametrize("algorithm", ["ppo", "ppo_lstm"])
def test_the_zoo_files_cover_every_task_without_discounting(algorithm):
    settings = yaml.safe_load((ZOO_FILES / f"{algorithm}.yml").read_text())
    assert {name: entry["gamma"] for name, entry in settings.items()} == dict.fromkeys(TASKS, 1)


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return runpy.run_path(str(ROOT / "benchmarks/tasks.py"))


def test_the_benchmark_fills_its_table_and_resumes(benchmark, monkeypatch):
    words = "tasks.py --tasks Lull --players random greedy --seeds 2 --workers 1 --out table"
    monkeypatch.setattr(sys, "argv", words.split())
    benchmark["main"]()
    assert "| Lull | hard | 0.00 ± 0.0" in Path("table/table.md").read_text()
    [stored] = Path("table/runs").glob("Lull-greedy-1-*")
    stored.write_text('{"regret": 5.0, "seconds": 0}')
    record = functools.partial(
        benchmark["record"], player="greedy", seed=1, steps=0, out=Path("table")
    )
    assert record(NAMED["Lull"])["regret"] == 5
    longer = replace(NAMED["Lull"], options=NAMED["Lull"].options | {"horizon": 65})
    assert record(longer)["regret"] > 50


def test_the_benchmarks_quick_lstm_computes_what_the_librarys_does(benchmark):
    import torch

    players = benchmark["task_players"]
    generator, lstm = torch.Generator().manual_seed(0), torch.nn.LSTM(3, 4)
    features = torch.randn(10, 3, generator=generator)
    states = tuple(torch.randn(2, 1, 2, 4, generator=generator))
    for first_rounds in ([0], [0, 5], [0, 7]):
        starts = torch.zeros(10).index_fill(0, torch.tensor(first_rounds), 1)
        quick, usual = (
            policy._process_sequence(features, states, starts, lstm)
            for policy in (players.QuickLstmPolicy, players.MlpLstmPolicy)
        )
        torch.testing.assert_close(quick, usual)
