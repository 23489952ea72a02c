"""docs/reference says what the code does: its generated parts are fresh, and the rest is whole."""

import dataclasses
import inspect
import re
import runpy

import gymnasium
import pytest
from support import ROOT, TABLE, commands_in

import bco_gym
from bco_gym.analysis import formula
from bco_gym.cli.app import _app
from bco_gym.commands import COMMANDS
from bco_gym.envs.one_agent import OneAgentCore
from bco_gym.loading.registry import REGISTRY
from bco_gym.policies.views import ADVERSARY_VIEWS, LEARNER_VIEWS
from bco_gym.problem import MOVING

REFERENCE = ROOT / "docs/reference"
GENERATOR = runpy.run_path(str(ROOT / "docs/generate.py"))
GENERATED = [page for page in sorted(REFERENCE.glob("*.md")) if "<!-- gen" in page.read_text()]


def section(page, heading=None):
    """The text under a heading of the second level, or else before the first such heading."""
    parts = (REFERENCE / page).read_text().split("\n## ")
    return next(part for part in parts if heading is None or part.startswith(heading))


def first_column(text):
    """The names that the rows of a text's tables begin with."""
    cells = re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`(\w[\w-]*)", cell)}


@pytest.mark.parametrize("page", GENERATED, ids=lambda page: page.stem)
def test_the_generated_parts_are_fresh(page):
    fresh = GENERATOR["filled"](page.read_text()) == page.read_text()
    assert fresh, "The page is stale. Run `make docs`."


def test_every_part_is_on_a_page():
    marked = {found[1] for p in GENERATED for found in GENERATOR["MARKED"].findall(p.read_text())}
    assert marked == GENERATOR["PARTS"].keys()


def test_a_changed_default_makes_the_page_stale(monkeypatch):
    monkeypatch.setattr(bco_gym.train.options.__dataclass_fields__["algorithm"], "default", "sac")
    page = (REFERENCE / "commands.md").read_text()
    assert "| `--algorithm` | `sac` |" in GENERATOR["filled"](page)
    assert "| `--algorithm` | `sac` |" not in page


def test_a_new_learner_makes_the_page_stale(monkeypatch):
    monkeypatch.setitem(REGISTRY["learner"], "another", REGISTRY["learner"]["idle"])
    assert "| `another` |" in GENERATOR["filled"]((REFERENCE / "components.md").read_text())


def test_an_option_without_a_docstring_is_refused():
    @dataclasses.dataclass
    class Options:
        silent: int = 0

    with pytest.raises(GENERATOR["Undocumented"], match=r"Options\.silent"):
        GENERATOR["option_rows"](Options)


def test_every_command_is_in_the_overview():
    assert re.findall(r"^\| \[`(\w+)`\]", section("commands.md"), re.MULTILINE) == [*COMMANDS]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_docs_commands_are_accepted_by_the_parser(name):
    app = _app(name)
    for page in ROOT.glob("docs/**/*.md"):
        for words in (words for words in commands_in(page) if words[0] == name):
            _, given, _ = app.parse_args(words, exit_on_error=False, print_error=False)
            assert len(given.arguments) >= len({word for word in words if word.startswith("--")})


@pytest.mark.parametrize(
    ("kind", "heading"), [("learners", "the learners"), ("adversaries", "the attacks")]
)
def test_every_option_of_a_player_is_explained(kind, heading):
    options = {name for entry in getattr(bco_gym.list(), kind) for name in entry.options}
    named = first_column(section("components.md", f"Options of {heading}"))
    assert named - REGISTRY["learner"].keys() == options


def test_the_options_of_the_optimiser():
    named = first_column(section("python.md", "Options of `Optimizer`"))
    assert named == inspect.signature(bco_gym.Optimizer).parameters.keys()


def test_the_symbols_and_functions_of_a_bound():
    symbols = formula.Formula("T")._symbols(bco_gym.make_problem())
    text = section("formulas.md")
    assert first_column(text) == {*symbols, *formula._DEFINED_BY, "e", "pi"}
    [functions] = re.findall(r"The functions\s+are(.*?)\.", text, re.DOTALL)
    assert set(re.findall(r"`(\w+)`", functions)) == formula._FUNCTIONS.keys()


def test_the_attributes_of_the_problem():
    problem, named = bco_gym.make_problem(), first_column(section("players.md", "The problem"))
    assert len(named) > 10
    assert [name for name in named if not hasattr(problem, name)] == []


def test_the_arguments_of_the_environments():
    own = inspect.signature(OneAgentCore).parameters.keys() - {"size", "options"}
    others = {"learner", "adversary", "horizon", "render_mode"}
    assert first_column(section("environments.md", "Arguments")) == own | others


def test_the_keys_of_info():
    keys = set()
    for regret, limit in MOVING.items():
        env = gymnasium.make("bco_gym/Adversary-v1", regret=regret, **{limit: 2})
        env.reset(seed=0)
        keys |= env.step(env.action_space.high)[-1].keys()
    env = gymnasium.make("bco_gym/Cycle-v0")
    env.reset(seed=0)
    keys |= [env.step(env.action_space.high) for _ in range(64)][-1][-1].keys()
    assert first_column(section("environments.md", "Info")) == keys


@pytest.mark.parametrize(
    ("seat", "views"), [("adversary", ADVERSARY_VIEWS), ("learner", LEARNER_VIEWS)]
)
def test_the_views_and_their_sizes(seat, views):
    text = section("environments.md", f"The {seat}'s views")
    rows = re.findall(r"^\| `([\w-]+)` \| (.*?) \| (.*?) \|", text, re.MULTILINE)
    assert {name for name, *_ in rows} == views.keys()
    for name, *sizes in rows:
        problem = bco_gym.make_problem(**TABLE if "rows" in name else {})
        stated = [eval(size.replace("2d", "2 * d"), {"d": problem.dim}) for size in sizes]
        assert tuple(stated) == views[name].sizes(problem), name
