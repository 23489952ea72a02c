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
    expected = regrets(adversary="learned", horizon=256, episodes=1000)
    assert float(re.search(r"mean=([\d.]+)", printed)[1]) == pytest.approx(expected.mean())
    assert left.env.unwrapped.problem.dim == 2


@checks("ceilings-0")
def _a_gamble_is_rewarded_with_fixed_regret(left, printed):
    left.env.reset(seed=0)
    steps = [left.env.step(np.ones(3)) for _ in range(256)]
    assert sum(reward for _, reward, *_ in steps) == pytest.approx(steps[-1][-1]["regret_fixed"])
    assert left.view.aim(left.env.unwrapped.problem).target == 340


@checks("commands-0")
def _a_result_has_attributes_and_json(left, printed):
    mean, bounds = printed.split(" ", 1)
    expected = regrets(adversary="leader,weight=0.5", horizon=256, episodes=512)
    assert float(mean) == pytest.approx(expected.mean())
    assert ast.literal_eval(bounds)["sharp"]["hindsight"] > expected.max()


@checks("environments-0", "learner-environment-0")
def _one_round_is_played(left, printed):
    assert left.observation in left.env.observation_space
    assert left.observation[0] == pytest.approx(1 / 256)  # Both views begin with the clock.
    assert (left.terminated, left.truncated) == (False, False)
    assert left.info.keys() == {"regret_fixed", "regret_hindsight"}


@checks("environments-1")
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


@checks("write-a-batched-learner-0")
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


@checks("files-0")
def _the_episodes_are_those_of_the_result(left, printed):
    result = stored_run()
    assert left.episodes.episode.tolist() == list(range(result.episodes))
    assert left.episodes.regret_hindsight.mean() == pytest.approx(result.regret.hindsight.mean)


@checks("tables-0")
def _arrays_make_a_problem(left, printed):
    assert left.problem.family.table.features.shape == (200, left.problem.dim)
    assert left.problem.family.targets.tolist() == np.sign(left.X[:, 0] - left.X[:, 1]).tolist()


def test_each_block_has_a_check():
    assert BLOCKS.keys() == CHECKS.keys()


@pytest.mark.parametrize("block", BLOCKS)
def test_the_python_in_the_docs_does_what_it_says(block, capsys):
    Path("examples").symlink_to(EXAMPLES)
    names = {"__name__": "__main__"}
    exec(BLOCKS[block], names)
    CHECKS[block](SimpleNamespace(**names), capsys.readouterr().out)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
