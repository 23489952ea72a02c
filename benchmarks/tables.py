"""Reading and playing a table: time and memory at ten times the size, and refusals past the limit.

Usage, on Linux: python benchmarks/tables.py [reading] [refusing] [playing] [stress]
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from measuring import main, row, scratch
from pyarrow import csv, parquet

COLUMNS = 54
# A process of its own for each figure, so that its peak memory is that of the work alone. The
# warm-up loads the libraries and the kernels.
MEASURE = """
import json, os, sys, time
import bco_gym

def peak():
    with open("/proc/self/status") as status:  # getrusage would give the parent's peak.
        return next(int(line.split()[1]) / 1e3 for line in status if line.startswith("VmHWM"))

command, warm_up, options = json.loads(sys.argv[1])
function = getattr(bco_gym, command)
if warm_up:
    function(**warm_up)
began, own, before, refused = time.process_time(), os.times().user, peak(), False
try:
    function(**options)
except bco_gym.InputError as error:
    if "past the limit" not in str(error):
        raise
    refused = True
print(json.dumps([time.process_time() - began, peak() - before, refused, os.times().user - own]))
"""


def measure(command, warm_up, options):
    """CPU seconds, the peak's growth in megabytes, whether it was refused, and user seconds."""
    words = [sys.executable, "-c", MEASURE, json.dumps([command, warm_up, options])]
    return json.loads(subprocess.check_output(words))


def save(rows, form):
    """A table like covtype: ten measurements, and flags of which some are rare."""
    rng = np.random.default_rng(0)
    flags = rng.random((rows, COLUMNS - 10)) < np.geomspace(0.3, 1e-4, COLUMNS - 10)
    numbers = np.c_[rng.integers(1, 4000, (rows, 10)), flags]
    labels = ((numbers[:, 0] - numbers[:, 1]) / 1000 + rng.normal(size=rows) > 0) * 1
    table = pa.table({f"x{j}": numbers[:, j] for j in range(COLUMNS)} | {"y": labels})
    path = str(Path(scratch(), f"table.{form}"))
    if form == "libsvm":
        from sklearn.datasets import dump_svmlight_file

        dump_svmlight_file(numbers, labels, path, zero_based=False)
        return {"data": path}
    (csv.write_csv if form == "csv" else parquet.write_table)(table, path)
    return {"data": path, "target": "y"}


def growth(work, small, large, most):
    ratios = large[0] / small[0], large[1] / small[1]
    figures = f"{ratios[0]:.1f}× the time ({large[0]:.1f} s), {ratios[1]:.1f}× the memory"
    own = f"{large[3] / small[3]:.1f}× the time outside the system"
    row(work, f"{figures} ({large[1]:.0f} MB), {own}", f"at most {most}×", max(ratios) <= most)


def reading():
    """The system's share is the cost of fresh pages. A virtual machine may take ten times as long
    for those that it has not used lately, and only the larger table needs any of those."""
    for form in ("csv", "libsvm", "parquet"):
        warm_up, *tables = (save(rows, form) for rows in (100, 50_000, 500_000))
        figures = (measure("make_problem", warm_up, table) for table in tables)
        growth(f"reading {form}, from 50,000 to 500,000 rows", *figures, 12)


def refusing():
    packed, sparse = Path(scratch(), "zeros.csv.gz"), Path(scratch(), "wide.libsvm")
    packed.write_bytes(gzip.compress(b"0,1,0,1,0\n" * 10**6) * 1000)
    sparse.write_text("1 90000:1\n-1 1:1\n" * 10_000)
    for work, options in (
        ("5e9 cells in gzip", {"data": str(packed), "target": "last"}),
        ("2e9 cells in LIBSVM", {"data": str(sparse)}),
    ):
        seconds, megabytes, refused, _ = measure("make_problem", None, options)
        row(
            f"refusing {work}",
            f"{seconds:.1f} s, {megabytes:.0f} MB",
            "10 s",
            refused and seconds < 10,
        )


def playing():
    run = {"horizon": 2000, "episodes": 128, "workers": 1, "quiet": True}
    warm_up, *tables = (
        run | save(rows, "parquet") | {"out": scratch()} for rows in (5000, 50_000, 500_000)
    )
    figures = (
        measure("run", warm_up | {"horizon": 16, "out": scratch()}, table) for table in tables
    )
    growth("`run`, from 50,000 to 500,000 rows", *figures, 12)


def stress():
    options = save(500_000, "csv") | {"workers": 1, "quiet": True, "out": scratch()}
    seconds, megabytes, *_ = measure("stress", None, options)
    figures = f"{seconds:.0f} s on one core, {megabytes:.0f} MB"
    row("`stress` on 500,000 rows", figures, "600 s on two cores", seconds < 1200)


if __name__ == "__main__":
    main([reading, refusing, playing, stress])
