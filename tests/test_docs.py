"""The Python in the docs does what its page says, and the links lead somewhere."""

import ast
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import EXAMPLES, ROOT, regrets

import bco_gym

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BESIDE = [ROOT / "CHANGELOG.md", EXAMPLES / "README.md"]
BLOCKS = {
    f"{page.stem}-{index}": code
    for page in PAGES
    for index, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}
CHECKS = {}


def checks(*blocks):
    """Registers a check of the variables that these blocks leave, and of what they print."""

    def register(check):
        CHECKS.update(dict.fromkeys(blocks, check))
        return check

    return register


def stored_run():
    [folder] = Path("results").iterdir()
    return bco_gym.load(folder)


@checks("README-0")
def _a_run_and_an_environment(left, printed):
    expected = regrets(adversary="learned", horizon=256, episodes=256)
    assert float(printed) == pytest.approx(expected.mean())
    assert left.env.unwrapped.problem.dim == 2


@checks("environments-0")
def _a_gamble_is_rewarded_with_fixed_regret(left, printed):
    left.env.reset(seed=0)
    steps = [left.env.step(np.ones(3)) for _ in range(256)]
    assert sum(reward for _, reward, *_ in steps) == pytest.approx(steps[-1][-1]["regret_fixed"])
    assert left.view.aim(left.env.unwrapped.problem).target == 340


@checks("tasks-0")
def _the_expert_scores_about_1(left, printed):
    score, threshold = map(float, printed.split())
    assert score == pytest.approx(1, abs=0.15)
    assert bco_gym.tasks.TASKS["bco_gym/Shifts-v0"].score(threshold) == pytest.approx(0.9)


@checks("python-0")
def _a_result_has_attributes_and_json(left, printed):
    mean, bounds = printed.split(" ", 1)
    expected = regrets(adversary="leader,weight=0.5", horizon=256, episodes=128)
    assert float(mean) == pytest.approx(expected.mean())
    assert ast.literal_eval(bounds)["sharp"]["hindsight"] > expected.max()


@checks("use-an-rl-library-1")
def _options_override_the_drawn_problem(left, printed):
    assert int(printed) in (2, 32)
    env = left.env.unwrapped
    assert (env.problem.dim, env.problem.horizon) == (4, 64)
    assert env.get_wrapper_attr("opponent") == "shamir"


@checks("bring-a-model-0")
def _the_saved_model_plays_as_the_one_in_memory(left, printed):
    in_memory = stored_run()
    assert "under VecNormalize" in " ".join(in_memory.models.values())
    saved = regrets(left.learner, "model.zip,normalize=statistics.pkl", horizon=32)
    assert saved.mean() == pytest.approx(in_memory.regret.hindsight.mean)


@checks("bring-a-model-1")
def _a_function_plays_under_its_wrapper(left, printed):
    assert list(stored_run().models.values()) == ["the raw view, under FrameStackObservation"]


@checks("use-an-rl-library-0")
def _the_last_opponent_plays(left, printed):
    assert left.env.unwrapped.get_wrapper_attr("opponent") == "switch"


@checks("tune-a-live-system-0")
def _a_saved_optimiser_goes_on(left, printed):
    assert (left.first + left.second) / 2 == pytest.approx([0.5, 2.5])
    assert np.linalg.norm(left.first - left.second) == pytest.approx(2 * 0.05)
    assert np.linalg.norm(left.optimizer.center) < np.linalg.norm([0.5, 2.5])
    assert printed == f"{left.optimizer.center}\n"


@checks("bring-an-optimiser-0")
def _a_function_is_played(left, printed):
    assert printed.startswith("Liberties(rounds=200, queries=400, ")
    assert left.result.learner == "nelder_mead"


@checks("speed-up-a-learner-0")
def _a_torch_optimiser_learns(left, printed):
    idle = regrets("idle", "constant", 1, dim=2, horizon=200)[0]
    assert 0 < left.result.regret.hindsight.mean < 0.2 * idle


@checks("test-dynamic-regret-0")
def _the_rewards_sum_to_switching_regret(left, printed):
    left.env.reset(seed=0)
    steps = [left.env.step(left.env.action_space.high) for _ in range(256)]
    assert sum(step[1] for step in steps) == pytest.approx(steps[-1][-1]["regret_switching"])


@checks("players-0")
def _sound_components_pass_in_silence(left, printed):
    """`tests/loading/test_contracts.py` shows that these checks can fail."""
    assert not printed
    assert [path.name for path in Path().iterdir()] == ["examples"]


@checks("work-with-results-0")
def _the_episodes_are_those_of_the_result(left, printed):
    result = left.result
    assert left.episodes.episode.tolist() == list(range(result.episodes))
    assert left.episodes.regret_hindsight.mean() == pytest.approx(result.regret.hindsight.mean)


@checks("use-a-table-0")
def _arrays_make_a_problem(left, printed):
    assert left.problem.family.table.features.shape == (200, left.problem.dim)
    assert left.problem.family.targets.tolist() == np.sign(left.X[:, 0] - left.X[:, 1]).tolist()


@checks("train-an-adversary-0")
def _the_return_is_the_regret(left, printed):
    total, regret = map(float, printed.split())
    assert total == pytest.approx(regret)
    assert regret > 0
    assert (left.observation.shape, left.env.action_space.shape) == ((10,), (2,))


@checks("train-an-adversary-1")
def _the_model_is_scored_beside_the_scripts(left, printed):
    """`tests/test_examples.py` trains for longer with these settings, and beats `greedy`."""
    scores = {name: float(score) for name, score in map(str.split, printed.splitlines())}
    assert scores["greedy"] == pytest.approx(regrets(episodes=256).mean())
    assert scores["PPO"] == left.result.regret.hindsight.mean
    assert "under VecNormalize" in " ".join(left.result.models.values())


@checks("write-a-learner-0")
def _the_learner_is_about_algorithm_one(left, printed):
    expected = regrets(dim=2, horizon=200, episodes=64).mean()
    assert left.result.regret.hindsight.mean == pytest.approx(expected, rel=0.2)


@checks("write-an-adversary-0")
def _the_adversary_turns(left, printed):
    pushing = regrets(adversary="constant", dim=2, horizon=200, episodes=16).mean()
    assert left.result.regret.hindsight.mean != pytest.approx(pushing, rel=0.1)
    assert left.result.certified


@checks("notebooks-0")
def _a_loop_gives_one_frame_and_no_folder(left, printed):
    expected = [regrets(horizon=horizon, episodes=128).mean() for horizon in (64, 256)]
    assert left.frame.hindsight_mean.tolist() == pytest.approx(expected)
    assert left.figure.axes[0].has_data()
    assert not Path("results").exists()


@checks("notebooks-1")
def _a_trained_attack_plays_without_a_folder_and_can_be_saved(left, printed):
    saved = regrets(adversary="./attack", episodes=64, dim=2, horizon=32)
    assert left.played.regret.hindsight.mean == pytest.approx(saved.mean())
    assert not Path("results").exists()


def test_each_block_has_a_check():
    assert BLOCKS.keys() == CHECKS.keys()


@pytest.mark.parametrize("block", BLOCKS)
def test_the_python_in_the_docs_does_what_it_says(block, capsys):
    Path("examples").symlink_to(EXAMPLES)
    names = {"__name__": "__main__"}
    exec(BLOCKS[block].replace("learn(200_000)", "learn(1)"), names)
    CHECKS[block](SimpleNamespace(**names), capsys.readouterr().out)


@pytest.mark.parametrize("page", [*PAGES, *BESIDE], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_index_lists_every_page():
    docs = ROOT / "docs"
    listed = set(re.findall(r"\]\(([^)#]*)", (docs / "README.md").read_text()))
    assert {page.relative_to(docs).as_posix() for page in docs.glob("*/*.md")} <= listed


def test_the_pages_that_the_code_names_exist():
    sources = [*ROOT.glob("bco_gym/**/*.py"), *EXAMPLES.rglob("*.py"), *EXAMPLES.rglob("*.toml")]
    named = {name for path in sources for name in re.findall(r"docs/\S+\.md", path.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize(
    ("page", "example"),
    [("README.md", "early_stopping"), ("docs/tutorials/test-a-learner.md", "adaptive_learner")],
)
def test_quoted_code_is_that_of_the_example(page, example):
    [quoted] = re.findall(r"```py\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert quoted in (EXAMPLES / f"{example}.py").read_text()
