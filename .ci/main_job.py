"""The main job in small: `stress` with its report, on a user's learner and on a table."""

import tempfile
from pathlib import Path

import bco_gym
from bco_gym.cli import main

SMALL = ["--horizon", "32", "--episodes", "16", "--tune-rounds", "2000", "--workers", "1"]
JOBS = {
    "learner": ["--learner", "examples/my_learner.py:MyLearner"],
    "table": ["--data", "examples/breast-cancer.csv", "--target", "diagnosis"],
}

with tempfile.TemporaryDirectory() as results:
    for name, options in JOBS.items():
        folder = Path(results, name)
        main(["stress", *options, *SMALL, "--quiet", "--out", str(folder)])
        result = bco_gym.load(folder)
        assert "<svg" in Path(result.report).read_text(encoding="utf-8")
        assert bco_gym.replay(folder).drift is None
        # The vectoriser gives way to plain objects where a library fails it, which would hide that.
        assert name != "learner" or result.worst.hindsight.vectorised
