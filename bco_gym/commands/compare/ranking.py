"""From each learner's worst case to the leaderboard."""

from dataclasses import replace

from bco_gym.analysis.statistics import mean_interval, standard_error
from bco_gym.commands.compare.result import FEEDBACK_ORDER, Standing
from bco_gym.problem import Regret
from bco_gym.protocols import queries_per_round
from bco_gym.runs.worst import WorstCase
from bco_gym.sweeps.entries import Entry


def leaderboard(cases: dict[Entry, WorstCase], regret: Regret) -> list[Standing]:
    problems: dict[str, list[Entry]] = {}
    for entry in cases:
        problems.setdefault(entry.setting.describe(), []).append(entry)
    standings = []
    for entries in problems.values():
        for feedback in FEEDBACK_ORDER:
            group = [(e, cases[e]) for e in entries if e.learner.player.feedback == feedback]
            ranked = [(entry, case.worst[regret]) for entry, case in group if not case.error]
            ranked.sort(key=lambda pair: float(pair[1][regret].mean()))
            for rank, (entry, final) in enumerate(ranked, start=1):
                sample, behind = final[regret], final[regret] - ranked[0][1][regret]
                standings.append(
                    replace(
                        _unranked(entry),
                        rank=rank,
                        score=float(sample.mean()),
                        se=standard_error(sample),
                        ci=mean_interval(sample),
                        worst_attack=final.job.adversary.label,
                        behind_best=float(behind.mean()),
                        behind_best_ci=mean_interval(behind),
                    )
                )
            standings += [replace(_unranked(e), error=str(c.error)) for e, c in group if c.error]
    return standings


def _unranked(entry: Entry) -> Standing:
    problem, feedback = entry.problem, entry.learner.player.feedback
    name, queries = entry.setting.describe(), queries_per_round(feedback, problem.dim)
    return Standing(name, problem.dim, problem.horizon, entry.learner.label, feedback, queries)
