"""The luck of a search is part of every error."""

import math
from dataclasses import replace
from pathlib import Path

import pandas
import pytest
from support import HERE

import bco_gym
from bco_gym.commands.compare.result import summary
from bco_gym.commands.harden.result import notes
from bco_gym.search.worst_case import SearchReport
from bco_gym.sweeps import sweep

SMALL = {"adversary": "leader", "dim": 2, "episodes": 200, "tune_rounds": 0, **HERE}
UNSETTLED = SearchReport(rounds=1000, settled=False, spread=0.1)


@pytest.fixture
def with_luck(monkeypatch):
    """Calls a command twice, and the second time its searches differed by a tenth."""
    honest = sweep.worst_case

    def unsettled(*given):
        return replace((yield from honest(*given)), search=UNSETTLED, failure="It overflowed.")

    def twice(command, **options):
        plain = command(**SMALL, **options)
        monkeypatch.setattr(sweep, "worst_case", unsettled)
        return plain, command(out="out", **SMALL, **options)

    return twice


def reach(ends):
    return (ends[1] - ends[0]) / 2


def test_a_leaderboard_and_its_files_have_the_luck(with_luck):
    plain, lucky = with_luck(bco_gym.compare, learner=["shamir", "adx"], horizon=32)
    lucks = [0.1 * row.score for row in plain.leaderboard]
    for old, new, luck in zip(plain.leaderboard, lucky.leaderboard, lucks, strict=True):
        assert (new.score, new.search) == (old.score, UNSETTLED)
        assert new.se == pytest.approx(math.hypot(old.se, luck))
        assert reach(new.ci) == pytest.approx(math.hypot(reach(old.ci), 1.96 * luck))
    best, second = lucky.leaderboard
    assert best.behind_best_ci == (0, 0)
    sampling = reach(plain.leaderboard[1].behind_best_ci)
    both = 1.96 * math.hypot(*lucks)
    assert reach(second.behind_best_ci) == pytest.approx(math.hypot(sampling, both))

    table = pandas.read_csv("out/leaderboard.csv")
    assert [*table.se, *table.search_spread] == pytest.approx([best.se, second.se, 0.1, 0.1])
    curves = pandas.read_csv("out/regret-by-time.csv").query("round == 32").set_index("learner")
    assert curves.se[best.learner] == pytest.approx(best.se)
    marked = rf"$^\dagger$$^\ddagger$\,{{\tiny$\pm${second.se:.1f}}}"
    assert marked in Path("out/leaderboard.tex").read_text()
    for shown in (str([*summary(lucky)]), Path(lucky.report).read_text()):
        assert f"has not settled for {best.learner}; {second.learner}" in shown
        assert "It overflowed." in shown
    assert "settled" not in Path(plain.report).read_text()
    assert "Only the named attacks" in Path(plain.report).read_text()


@pytest.mark.parametrize("statistic", ["mean", "quantile"])
@pytest.mark.usefixtures("_no_page")
def test_a_law_is_fitted_with_the_luck(with_luck, statistic):
    options = {"learner": "shamir", "values": [32, 64, 128], "statistic": statistic, "delta": 0.1}
    [plain], [lucky] = (result.laws for result in with_luck(bco_gym.growth, **options))
    for old, new in zip(plain.points, lucky.points, strict=True):
        below = math.hypot(old.regret - old.ci[0], 1.96 * 0.1 * old.regret)
        assert (new.regret, new.search) == (old.regret, UNSETTLED)
        assert new.regret - new.ci[0] == pytest.approx(below)
    assert lucky.power == plain.power
    assert reach(lucky.power_ci) >= 1.96 * 0.1 / (math.sqrt(2) * math.log(2))


@pytest.mark.usefixtures("_no_page")
def test_a_gain_within_the_luck_is_not_clear(with_luck):
    learner = {"learner": "ogd-two-point,step_scale=1.1", "vary": "step_scale=1:1.1"}
    plain, lucky = with_luck(bco_gym.harden, horizon=32, cycles=1, **learner)
    assert (plain.improved, lucky.improved) == (True, False)
    assert any("has not settled for the learner before" in note for note in notes(lucky))
