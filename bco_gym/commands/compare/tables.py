"""The comparison's tables as CSV and LaTeX."""

import math
from pathlib import Path

from bco_gym.commands.compare.result import Charts, CompareResult, Standing, overview, rows
from bco_gym.plumbing import files
from bco_gym.report.exports import SYMBOLS, latex, printed_options, write_csv
from bco_gym.report.frames import Row


def write_tables(folder: Path, result: CompareResult, charts: Charts) -> None:
    # With relative paths, the files stay true when the folder is moved.
    write_csv(folder / "leaderboard.csv", [*rows(result.located(Path()))])
    write_csv(folder / "runs.csv", _runs(result))
    files.write(folder / "leaderboard.tex", _latex_table(result).encode())
    for name, courses in charts.by_time.items():
        if courses:
            write_csv(folder / f"{name}.csv", [row for course in courses for row in course.rows()])


def _runs(result: CompareResult) -> list[Row]:
    flat_runs = []
    for problem, run in zip(result.run_problems, result.runs, strict=True):
        flat: Row = {"problem": problem, "learner": run.learner, "adversary": run.adversary}
        flat |= {"queries_per_round": run.queries_per_round, "episodes": run.episodes}
        for kind, found in run.regret.items():
            flat |= {f"{kind}_mean": found.mean, f"{kind}_se": found.se}
            flat |= {f"{kind}_quantile": found.quantile}
        flat_runs.append(flat)
    return flat_runs


def _latex_table(result: CompareResult) -> str:
    """Learners by problems, in LaTeX that needs no package."""
    problems, groups = overview(result)
    options = [printed_options(problem) for problem in problems]
    shared = [word for word in options[0] if all(word in own for own in options)]
    titles = [r" \\ ".join(_option(word) for word in own if word not in shared) for own in options]
    lines = [_line("learner", *(rf"\shortstack[r]{{{title or 'regret'}}}" for title in titles))]
    for feedback, learners in groups.items():
        heading = rf"\multicolumn{{{1 + len(problems)}}}{{l}}{{\emph{{{feedback} feedback}}}}"
        lines += [r"\hline", _line(heading)]
        for learner, cells in learners.items():
            lines.append(_line(latex(learner), *(_cell(cell, len(learners) > 1) for cell in cells)))
    where = f", at {', '.join(map(_option, shared))}" if shared else ""
    caption = (
        rf"Mean {result.regret} regret under the worst attack found for each learner, "
        rf"$\pm$ one standard error{where}. "
        "The lowest among learners with the same feedback is in bold."
    )
    if result.regret == "fixed":
        caption += (
            " Where a problem sets no comparator, this is against the worst one found, and is the "
            "pseudo-regret."
        )
    if result.searched:
        caption += " The error includes the gap between two independent searches for the attack."
    elif any(row.search for row in result.leaderboard):
        caption += " Only named attacks were played, and none was searched for."
    if any(row.search and row.search.unsettled for row in result.leaderboard):
        caption += r" At a $\dagger$ the search had not settled, so the worst case may be higher."
    if any(row.search_failure for row in result.leaderboard):
        caption += (
            r" At a $\ddagger$ the learner failed once constants above $GD$ were added to its "
            "losses, and the score leaves those out."
        )
    if any(row.stale_center for row in result.leaderboard):
        caption += r" At a $\ast$ the attacks saw a stale centre, so the score may be too low."
    return "\n".join(
        [
            r"\begin{table}\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{caption}}}\smallskip",
            rf"\begin{{tabular}}{{l{'r' * len(problems)}}}",
            r"\hline\noalign{\smallskip}",
            *lines,
            r"\hline",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"


def _option(word: str) -> str:
    name, _, value = word.partition("=")
    if name in SYMBOLS:
        return f"${latex(SYMBOLS[name])} = {float(value):.10g}$"
    return latex(name.replace("_", " ") if value == "True" else value if name == "domain" else word)


def _cell(standing: Standing | None, has_rivals: bool) -> str:
    if standing is None or standing.score is None:
        return "failed" if standing else "--"
    size = abs(standing.score)
    decimals = 1 if size >= 10 or size < 1e-30 else 2 - math.floor(math.log10(size))
    if standing.se and standing.se > 1e-12 * size:  # An error must not be rounded to none.
        decimals = max(decimals, -math.floor(math.log10(standing.se)))
    score, error = (f"{x or 0:,.{decimals}f}" for x in (standing.score, standing.se))
    score = score.replace("-", "$-$")
    score = rf"\textbf{{{score}}}" if standing.rank == 1 and has_rivals else score
    score += r"$^\dagger$" if standing.search and standing.search.unsettled else ""
    score += r"$^\ddagger$" if standing.search_failure else ""
    score += r"$^\ast$" if standing.stale_center else ""
    return rf"{score}\,{{\tiny$\pm${error}}}" if standing.se is not None else score
