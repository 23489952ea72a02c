import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLES, HERE, numbers, write

import bco_gym
from bco_gym import InputError
from bco_gym.cli.app import main
from bco_gym.commands.harden.options import HardenOptions, Plan
from bco_gym.commands.harden.result import notes, sentence, summary

SMALL = {"dim": 2, "horizon": 32, "episodes": 64, "cycles": 2, **HERE}
QUICK = {**SMALL, "adversary": ["constant", "leader"], "tune_rounds": 0}
RASH = {"learner": "ogd-two-point,step_scale=8", "vary": "step_scale=0.01:10"}


@pytest.fixture(scope="module")
def hardened(tmp_path_factory):
    options = RASH | QUICK | {"tune_rounds": 40_000, "out": tmp_path_factory.mktemp("harden") / "o"}
    return bco_gym.harden(**options), options


def test_it_lowers_the_worst_case_and_its_string_plays(hardened):
    result, _ = hardened
    assert result.learner == f"ogd-two-point,step_scale={result.options['step_scale']}"
    assert result.worst_after == result.after.regret.hindsight.mean < 0.6 * result.worst_before
    assert result.improved
    assert not any("edge" in note or "worse" in note for note in notes(result))
    played = bco_gym.run(learner=result.learner, adversary="leader", dim=2, horizon=32, **HERE)
    assert played.regret.hindsight.mean < result.worst_after + 4 * result.after.regret.hindsight.se


def test_the_judges_share_no_episode_and_no_tuned_attack_with_the_search(hardened):
    result, _ = hardened
    episodes = pd.read_parquet(Path(result.out, "episodes"))
    assert result.before.seed == result.after.seed == 0
    assert 0 not in set(episodes[episodes.purpose == "screen"].seed)
    runs = [json.loads(path.read_text()) for path in Path(result.out).glob("runs/*.json")]
    tuned = {True: set(), False: set()}
    for run in (run for run in runs if run["adversary"]["label"] == "tuned"):
        tuned[run["identity"]["seed"] == 0].add(run["adversary"]["spec"])
    assert len(tuned[True]) == 2
    assert tuned[False]
    assert not tuned[True] & tuned[False]


def test_it_resumes_without_playing_and_loads_and_replays(hardened, monkeypatch):
    result, options = hardened
    assert "The worst case against step_scale" in Path(result.report).read_text()
    assert bco_gym.load(result.out) == result
    assert bco_gym.replay(result.out).learner == result.learner
    for work in (
        "runs.chunks._play",
        "search.arena._play",
        "commands.stored.make_page",
    ):
        monkeypatch.setattr(f"bco_gym.{work}", lambda *_: None)
    assert numbers(bco_gym.harden(**options)) == numbers(result)
    with pytest.raises(InputError, match="vary"):
        bco_gym.harden(**options | {"vary": "step_scale=0.01:9"})


def test_values_that_do_worse_than_the_given_ones_are_not_offered():
    result = bco_gym.harden(learner="ogd-two-point", vary="step_scale=3:9", **QUICK)
    assert (result.learner, result.options) == ("ogd-two-point", {"step_scale": 1})
    assert (result.after, result.worst_after) == (result.before, result.worst_before)
    assert result.rejected.options == {"step_scale": 3}
    assert result.rejected.worst > result.worst_before
    assert "at the lower edge" in notes(result)[0]
    assert sentence(result).startswith("Keep the learner as it is.")
    assert not any("--learner" in str(line) for line in summary(result))
    assert "<pre>ogd-two-point,step_scale=3" not in Path(result.report).read_text()
    assert bco_gym.load(result.out) == result


def test_a_clear_gain_on_one_problem_is_none_overall_where_another_may_undo_it(hardened):
    result, _ = hardened
    gain = replace(result.problems[0], worst_before=100, worst_after=97, saving_ci=(2, 4))
    for reach, clear in ((1, True), (10, False)):
        even = replace(gain, worst_after=100, saving_ci=(-reach, reach))
        both = replace(result, problems=[gain, even], worst_before=100, worst_after=98.5)
        assert both.improved == clear
        assert ("no clear gain" in sentence(both)) != clear


@pytest.mark.usefixtures("figures")
def test_values_at_which_a_class_fails_are_passed_over():
    code = (EXAMPLES / "my_learner.py").read_text().replace("gain=1.5):", "gain, wait=1):")
    code = code.replace("self.t += 1", "self.t += 1\n        assert self.gain < 3, '<b>'")
    learner = write("mine.py", code) + ":MyLearner,label=Mine"
    options = QUICK | {"episodes": 4, "cycles": 1, "candidates": 4, "vectorise": False}
    result = bco_gym.harden(learner=learner, vary=["gain=0.1:10", "wait=1:9"], **options)
    assert result.options["gain"] < 3
    assert isinstance(bco_gym.load(result.out).options["wait"], int)
    assert (result.before.learner, result.profiles[0].worst[-1]) == ("Mine", None)
    assert result.learner.startswith("mine.py:MyLearner,gain=")
    assert "<b>" in notes(result)[-1]
    assert "<b>" not in Path(result.report).read_text()


@pytest.mark.usefixtures("_no_page")
def test_the_tail_over_a_suite_from_the_command_line(capsys):
    write("s.toml", 'learner = "idle"\nadversary = "leader"\ntune-rounds = 0\ndim = [2, 3]')
    flags = "--suite s.toml --horizon 16 --objective tail --delta 0.1 --cycles 1 --workers 1 --json"
    main(["harden", "--learner", RASH["learner"], "--vary", RASH["vary"], *flags.split()])
    result = json.loads(capsys.readouterr().out)
    first, second = (change["after"]["regret"]["hindsight"] for change in result["problems"])
    assert result["worst_after"] == pytest.approx((first["quantile"] * second["quantile"]) ** 0.5)
    assert all(change["saving_ci"][0] > 0 for change in result["problems"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": None}, "Name the learner"),
        ({"learner": ["adx", "idle"]}, "one learner with options"),
        ({"objective": "worst"}, "Choose from: mean, tail"),
        ({"objective": "tail"}, "episodes must be at least 100"),
        ({"objective": "tail", "delta": 1e-9}, "--delta must be at least"),
        ({"mu": 0}, "needs μ > 0"),
    ],
)
def test_bad_options_are_refused_before_a_folder_is_made(options, message):
    with pytest.raises(InputError, match=message):
        bco_gym.harden(**RASH | QUICK | options)
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("options", "judging", "self_play"),
    [
        ({}, 10**8, 6 * 10**6),
        ({"suite": "standard-v2"}, 10**7, 5 * 10**6),
        ({"suite": "standard-v2", "horizon": 10_000}, 10**8, 6 * 10**6),
        ({"tune_rounds": 4e7}, 4 * 10**7, 2 * 10**7),
    ],
)
def test_each_cycle_gets_half_of_the_rounds_and_by_default_no_more_than_a_baseline(
    options, judging, self_play
):
    plan = Plan.of(HardenOptions(**RASH | options))
    assert plan.judging.budget(plan.before[0]).search_rounds == judging
    assert plan.practice[0].search_rounds == self_play
