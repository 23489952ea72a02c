"""What the package declares is what it imports. `make lowest` tests the bounds."""

import ast
import re
import sys
import tomllib
from importlib import metadata

from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
# Dask's `distributed` is declared as its extra.
PARTS = {"distributed": "dask"}


def name_of(requirement):
    name = re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")
    return PARTS.get(name, name)


def imports_in(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module
        elif isinstance(node, ast.Call) and getattr(node.func, "id", None) == "require":
            yield node.args[0].value


def test_every_library_that_is_imported_is_declared_and_no_other():
    paths = (p for top in ("bco_gym", "agents", "adversaries") for p in (ROOT / top).rglob("*.py"))
    modules = {name.split(".")[0] for path in paths for name in imports_in(path.read_bytes())}
    owners = metadata.packages_distributions()
    imported = {name_of(owners[m][0]) for m in modules - sys.stdlib_module_names - {"bco_gym"}}
    extras = PROJECT["optional-dependencies"]
    optional = [r for extra in extras.keys() - {"all", "dev", "benchmarks"} for r in extras[extra]]
    assert imported == set(map(name_of, PROJECT["dependencies"] + optional))
