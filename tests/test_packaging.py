import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from support import MY_LEARNER, ROOT

WITHOUT_EXTRAS = """
import sys

class Absent:
    def find_spec(name, *_):
        if name in ("torch", "stable_baselines3", "nevergrad", "distributed", "pettingzoo"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent)
import bco_gym.cli
assert "site" in bco_gym.__file__
bco_gym.cli.main()
"""


def test_a_wheel_from_the_sdist_is_whole_and_runs_with_no_cache_and_no_extras():
    skipped = shutil.ignore_patterns(".*", "__pycache__", "results", "build", "dist", "*.egg-info")
    shutil.copytree(ROOT, "source", symlinks=True, ignore=skipped)
    links = [Path("source/bco_gym", name) for name in ("agents", "adversaries")]
    for link in links:  # As Git checks them out where there are no symlinks.
        link.unlink()
        link.write_text(f"../{link.name}")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", "source"]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        wheel.extractall("site")
        packed = {name for name in wheel.namelist() if "dist-info" not in name}
    expected = {
        "bco_gym/" + path.relative_to("source").as_posix().removeprefix("bco_gym/")
        for top in ("bco_gym", "agents", "adversaries")
        for path in Path("source", top).rglob("*")
        if path.is_file() and path not in links
    }
    assert packed == expected

    # A file where each cache folder would go blocks even root, as permissions would not.
    caches = [package.with_name("__pycache__") for package in Path("site").rglob("__init__.py")]
    for cache in (home := Path("home"), *caches):
        cache.touch()
    blocked = str(home.resolve())
    environment = os.environ | {"PYTHONPATH": "site", "HOME": blocked, "XDG_CACHE_HOME": blocked}

    def command(*words):
        line = [sys.executable, "-c", WITHOUT_EXTRAS, *words, "--horizon", "16", "--workers", "1"]
        return subprocess.run(line, env=environment, capture_output=True, text=True)

    done = command("run", "--learner", MY_LEARNER, "--episodes", "8", "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["vectorised"]

    for cache in caches:
        lend_kernels(cache)
    done = command("stress", "--learner", MY_LEARNER, "--tune-rounds", "2000", "--json")
    assert done.returncode == 0, done.stderr
    assert Path(json.loads(done.stdout)["report"]).is_file()
    refused = command("train")
    assert (refused.returncode, 'pip install ".[rl]"' in refused.stderr) == (2, True)


def lend_kernels(cache):
    """Give a package of the wheel the kernels that other tests compiled from the same files."""
    cache.unlink()
    cache.mkdir()
    ours = ROOT / cache.parent.relative_to("site")
    for compiled in ours.glob("__pycache__/*.nb[ic]"):
        name = f"{compiled.name.partition('.')[0]}.py"
        if (ours / name).exists():
            assert (cache.parent / name).read_bytes() == (ours / name).read_bytes()
            shutil.copystat(ours / name, cache.parent / name)  # Numba goes by the file's time.
            shutil.copy(compiled, cache)
