"""Results in a notebook: `repr`, HTML, `to_frame()`, `plot()` and `out=False`."""

import json
import pickle
import shutil
import sys
import tempfile
from pathlib import Path

import matplotlib
import pytest
from pandas.testing import assert_frame_equal
from support import HERE, Plain, check_in_a_notebook, numbers, write

import bco_gym
from bco_gym import InputError
from bco_gym.cli import main
from bco_gym.commands import COMMANDS
from bco_gym.commands.reproduce import command as reproduce
from bco_gym.report.cell import cell_html
from bco_gym.report.text import Grid

pytestmark = pytest.mark.usefixtures("_no_page", "_few_held_out")

GAME = {"dim": 2, "horizon": 16, "episodes": 16, **HERE}
SEARCHED = {"adversary": "constant", "tune_rounds": 20_000}
SLOW = "ogd-two-point,step_scale=0.1"
FAILING = GAME | {"learner": SLOW, "bound": "20", "delta": 0.2, "ceiling": False}
SMALL = {
    "run": GAME,
    "stress": FAILING | {"tune_rounds": 20_000},
    "train": GAME | {"algorithm": "es", "steps": 20_000},
    "compare": GAME | SEARCHED | {"learner": "adx"},
    "growth": {"dim": 2, "values": [16, 20, 24], "episodes": 16, **SEARCHED, **HERE},
    "harden": GAME
    | {"adversary": "constant", "tune_rounds": 0, "vary": "step_scale=0.2:2", "cycles": 1}
    | {"candidates": 4, "learner": "ogd-two-point"},
    "tail": {"horizon": 8, "down_to": 0.1, "ceiling": False, **HERE},
}


@pytest.fixture(autouse=True)
def _own_temporary_folder(tmp_path, monkeypatch):
    """What a command leaves in the system's temporary folder then shows in the working one."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Each command's result without a folder and with one, and what the first left behind."""
    results = {}

    def pair(name):
        if name not in results:
            command = getattr(bco_gym, name)
            unsaved, left = command(out=False, **SMALL[name]), [*Path().iterdir()]
            results[name] = unsaved, command(out=tmp_path_factory.mktemp(name), **SMALL[name]), left
        return results[name]

    return pair


@pytest.mark.parametrize("name", SMALL)
def test_without_a_folder_the_numbers_are_the_same_and_nothing_is_left(made, name):
    unsaved, saved, left = made(name)
    assert left == []
    assert unsaved.out is getattr(unsaved, "report", None) is None
    shown = json.dumps(unsaved.to_json()) + unsaved._repr_html_() + unsaved.to_frame().to_csv()
    assert "bco-gym-" not in shown
    # A stored policy is named by its folder.
    expected = json.loads(json.dumps(numbers(saved)).replace(saved.out, "trained"))
    assert numbers(unsaved) == expected
    check_in_a_notebook(unsaved)
    loaded = bco_gym.load(saved.out)
    assert drawn(loaded.plot()) == drawn(unsaved.plot())
    assert_frame_equal(loaded.to_frame(), saved.to_frame(), check_dtype=False, check_exact=True)
    assert loaded.players.keys() == unsaved.players.keys()


def drawn(figure):
    return [line.get_xydata().tolist() for line in figure.axes[0].lines]


def test_every_command_with_a_folder_can_go_without_and_has_a_view(monkeypatch):
    commands = {name: getattr(bco_gym, name) for name in COMMANDS}
    assert all(command.result.command_name() == name for name, command in commands.items())
    with_out = {name for name, command in commands.items() if hasattr(command.options, "out")}
    assert with_out == {*SMALL, "reproduce"}
    stored = bco_gym.load(Path(__file__).parents[1] / "formats/version-2/results/reproduce")
    monkeypatch.setattr(reproduce, "_claims", lambda lab: stored.claims)
    result = bco_gym.reproduce(quick=True, out=False, **HERE)
    assert (result.out, [*Path().iterdir()]) == (None, [])
    assert result.to_frame().holds.sum() == 17
    assert drawn(result.plot()) == drawn(stored.plot())


def test_the_commands_without_a_folder_suit_a_notebook_too(made):
    folder = made("tail")[1].out
    replay, bound, listed = bco_gym.replay(folder), bco_gym.bound(), bco_gym.list()
    for result in (replay, bound, listed, bco_gym.render(folder)):
        check_in_a_notebook(result)
    last = replay.to_frame().iloc[-1]
    assert (last.regret_fixed, last.center_8) == (replay.regret.fixed, replay.rounds[-1].center[7])
    assert bound.to_frame().set_index("bound").hindsight["sharp"] == bound.bounds.sharp.hindsight
    assert "greedy" in listed.to_frame().query("kind == 'adversaries'").name.tolist()
    with pytest.raises(InputError, match="nothing to draw"):
        listed.plot()


def test_stress_shows_its_verdict_and_every_attack_at_full_precision(made):
    result = made("stress")[0]
    assert repr(result).startswith("<StressResult: Verdict exceeds.")
    assert "<strong>Verdict exceeds" in result._repr_html_()
    frame = result.to_frame()
    assert frame.adversary.tolist() == [run.adversary for run in result.attacks]
    assert frame.hindsight_mean.tolist() == [run.regret.hindsight.mean for run in result.attacks]
    assert "exceeds" in frame.hindsight_verdict.tolist()
    assert "fixed_bound_own" not in frame  # The user's bound is on hindsight regret alone.
    parts = result.attacks[0], result.attacks[0].regret, result.worst, result.problem, result.bounds
    assert all(len(repr(part)) < 450 for part in parts)
    check_in_a_notebook(result.attacks[0])


def test_a_run_says_which_statistic_and_which_regret_its_bounds_are_on():
    claim = {"statistic": "mean", "bound": "1000", "tune_rounds": 0, "ceiling": False}
    run = bco_gym.stress(**GAME, **claim, out=False).worst.hindsight
    [row] = run.to_frame().to_dict("records")
    assert (row["bounds_are_on"], row["hindsight_bound_own"]) == ("mean", 1000)
    assert "fixed_bound_own" not in row
    assert "The bounds are on the mean." in run._repr_html_()


def test_a_frame_tells_apart_runs_whose_figures_differ():
    game = GAME | {"adversary": "constant", "out": False}
    changes = {}, {"comparator": "0.5,0"}, {"domain": "ball,radius=0.9"}, {"oblivious": True}
    runs = [bco_gym.run(**game | {"horizon": 32} | change) for change in changes]
    rows = [run.to_frame().iloc[0] for run in runs]
    settings = [str(row[["comparator", "outer_radius", "oblivious"]].tolist()) for row in rows]
    assert len(set(settings)) == 4
    assert rows[1]["comparator"] == "0.5,0.0"
    assert "mean fixed regret" in repr(runs[1])


def test_a_bound_that_says_little_is_no_plain_pass():
    result = bco_gym.stress(out=False, tune_rounds=0, **FAILING | {"bound": "1e6", "episodes": 32})
    assert "Verdict within, but the bound says little here" in repr(result)


def test_the_found_attacks_and_the_counterexample_outlive_the_folder(made):
    unsaved, saved, _ = made("stress")
    unsaved = pickle.loads(pickle.dumps(unsaved))
    assert (unsaved.policies, unsaved.counterexample.path) == ({}, None)
    assert saved.players == saved.policies != {}
    game = GAME | {"learner": SLOW, "out": False}
    for name, attack in unsaved.players.items():
        attacks = attack, attack.save(f"kept-{name}"), saved.players[name]
        in_memory, kept, stored = (bco_gym.run(adversary=each, **game) for each in attacks)
        assert in_memory.regret == kept.regret == stored.regret
        assert in_memory.adversary == name
    with pytest.raises(InputError, match="holds other things"):
        attack.save(f"kept-{name}")
    assert unsaved.counterexample_code == Path(saved.counterexample.path).read_text()
    with pytest.raises(InputError, match="counterexample_code"):
        unsaved.counterexample_command()
    with pytest.raises(InputError, match=f"no player.*'{name}'"):
        bco_gym.run(adversary=unsaved, **game)


@pytest.mark.parametrize("name", ["compare", "growth"])
def test_a_sweeps_found_attacks_outlive_the_folder(made, name):
    unsaved, saved, _ = made(name)
    key = next(iter(saved.players))
    ours, theirs = (bco_gym.run(adversary=r.players[key], **GAME) for r in (unsaved, saved))
    assert ours.regret == theirs.regret


def test_the_result_of_train_is_a_player(made):
    unsaved, saved, _ = made("train")
    ours, theirs = (bco_gym.run(adversary=result, **GAME) for result in (unsaved, saved))
    assert ours.regret == theirs.regret == unsaved.evaluation.regret
    assert bco_gym.replay(ours.out, adversary=unsaved).drift is None
    assert bco_gym.replay(theirs.out).drift is None
    options = FAILING | {"bound": "1e6", "learner": "ogd-two-point", "tune_rounds": 0}
    stressed = bco_gym.stress(adversary=unsaved, out=False, **options)
    assert "trained" in stressed.to_frame().adversary.tolist()
    again = bco_gym.train(start=unsaved, out=False, **SMALL["train"] | {"steps": 1})
    assert again.curve[0][1] == max(score for _, score in unsaved.curve)
    with pytest.raises(InputError, match="plays the other seat"):
        bco_gym.run(learner=unsaved, **GAME)


def test_a_figure_leaves_the_users_matplotlib_alone(made):
    result = made("stress")[0]
    with matplotlib.rc_context({"font.size": 31, "axes.grid": False}):
        before = dict.copy(matplotlib.rcParams)
        figure = result.plot("tail-sharp-hindsight")
        assert figure._repr_png_()[0].startswith(b"\x89PNG")
        assert {label.get_fontsize() for label in figure.axes[0].get_xticklabels()} == {9.5}
        assert dict.copy(matplotlib.rcParams) == before
    assert figure.canvas.manager is None  # pyplot would show it a second time.
    assert {"time-hindsight", "trick-regret"} < {*result.plot_names()}
    with pytest.raises(InputError, match="Did you mean 'path'"):
        result.plot("paths")


def test_a_loaded_result_draws_once_its_folder_is_gone_and_says_if_its_charts_were(made):
    shutil.copytree(made("tail")[1].out, "copy")
    loaded = bco_gym.load("copy")
    Path("copy/charts.json").unlink()
    assert drawn(loaded.plot())
    with pytest.raises(InputError, match=r"has no charts\.json"):
        bco_gym.load("copy").plot()


def test_a_users_name_stays_text():
    name = "<img src=x>&$\\frac$\x1b"
    result = bco_gym.run(learner=type(name, (Plain,), {}), out=False, vectorise=False, **GAME)
    assert "<img" not in result._repr_html_()
    assert "&lt;img src=x&gt;&amp;" in result._repr_html_()
    assert "\x1b" not in repr(result)
    assert result.to_frame().learner[0] == name
    assert result.plot()._repr_png_()


def test_a_long_summary_is_cut_and_says_so():
    tables = [part for k in range(40) for part in (f"title {k}", Grid(["x"], [["1"]] * 30))]
    html = cell_html("", iter([*tables, "a caveat"]))
    assert (html.count("<table"), html.count("title"), html.count("5 more rows")) == (5, 5, 5)
    assert "35 more tables.</p><p>a caveat" in html


def test_the_command_line_and_a_config_file_go_without_a_folder_too(capsys):
    small = ["run", "--horizon", "16", "--episodes", "2", "--workers", "1", "--quiet"]
    main([*small, "--no-out", "--json"])
    assert json.loads(capsys.readouterr().out)["out"] is None
    main([*small, "--config", write("none.toml", "out = false")])
    assert "Results:" not in capsys.readouterr().out
    assert [path.name for path in Path().iterdir()] == ["none.toml"]
    with pytest.raises(SystemExit):
        main([*small, "--no-out", "--out", "here"])
    assert "not both" in capsys.readouterr().err


def test_a_failed_command_leaves_nothing_either():
    class Crashes(Plain):
        def tell(self, values):
            super().tell(values)
            assert self.t < 16 or self.rng.random() < 0.9

    with pytest.raises(InputError, match="AssertionError"):
        bco_gym.run(learner=Crashes, out=False, vectorise=False, **GAME | {"episodes": 200})
    assert [*Path().iterdir()] == []


def test_what_cannot_be_done_is_refused_clearly(made, monkeypatch):
    with pytest.raises(InputError, match="a path, or false"):
        bco_gym.run(out=True)
    result = made("run")[0]
    for command in (bco_gym.load, bco_gym.replay, bco_gym.render):
        with pytest.raises(InputError, match="out=False has none"):
            command(result.out)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(InputError, match=r'pip install ".\[pandas\]"'):
        result.to_frame()
