"""Print the base package's dependencies, each pinned to the lowest release that it allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"]:
    if ">=" not in requirement:
        raise SystemExit(f"{requirement} has no lower bound. Give it one in pyproject.toml.")
    print(requirement.replace(">=", "=="))
