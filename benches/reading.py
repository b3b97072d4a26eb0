"""Reading a clean CSV, beside pandas.

Pozzolan's time is that of the whole task: reading the file, and writing it to the cache as Parquet. That of
pandas is `read_csv` alone, in a process that has already imported it.
"""

import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import POZZOLAN, ROOT, compare, seconds

PIPELINE = """pozzolan: 1
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  none: { uses: table.filter, in: { data: tests }, with: { where: age < 0 } }
"""
ROUNDS = 5


def write_tests(path: Path, rows: int) -> None:
    """Yeh's nine columns, resampled, with noise in the last digit."""
    tests = pd.read_csv(ROOT / "pipelines/mix-design/data/strength.csv").sample(
        rows, replace=True, random_state=0
    )
    noise = np.random.default_rng(0).integers(0, 10, tests.shape) / 100
    (tests + noise * (tests > 0) * (tests.dtypes == "float64").to_numpy()).round(2).to_csv(path, index=False)


def pozzolan(folder: Path) -> float:
    seconds(folder, POZZOLAN, "run", "--force", "tests")
    nodes = json.loads((folder / "results/run.json").read_text(encoding="utf-8"))["nodes"]
    return float(nodes[0]["seconds"])


def pandas(folder: Path) -> float:
    started = time.perf_counter()
    pd.read_csv(folder / "tests.csv")
    return time.perf_counter() - started


times = []
for rows in (100_000, 1_000_000, 10_000_000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tests(folder / "tests.csv", rows)
        (folder / "pipeline.yaml").write_text(PIPELINE)
        ours, theirs = zip(*[(pozzolan(folder), pandas(folder)) for _ in range(ROUNDS)], strict=True)
        compare(f"{rows:,} rows", statistics.median(ours), "pandas", statistics.median(theirs))
        times.append(statistics.median(ours))
print(f"ten times the rows take {times[1] / times[0]:.1f} and {times[2] / times[1]:.1f} times as long")
