"""Times the reading of a clean CSV file, beside pandas.

Pozzolan always writes what it has read to its cache, as Parquet. So its task is timed beside `read_csv`
alone, and beside `read_csv` with `to_parquet`. The whole command is timed beside a script that only calls
`read_csv`.
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import POZZOLAN, ROOT, seconds

PIPELINE = """pozzolan: 1
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  none: { uses: table.filter, in: { data: tests }, with: { where: age < 0 } }
"""
ROUNDS = 5


def compare(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{work}: {ours:.3f} s; {peer} {theirs:.2f} s; {theirs / ours:.1f} times as fast", flush=True)


def write_tests(path: Path, rows: int) -> None:
    """Yeh's nine columns, resampled, with noise in the last digit."""
    tests = pd.read_csv(ROOT / "pipelines/mix-design/data/strength.csv").sample(
        rows, replace=True, random_state=0
    )
    noise = np.random.default_rng(0).integers(0, 10, tests.shape) / 100
    (tests + noise * (tests > 0) * (tests.dtypes == "float64").to_numpy()).round(2).to_csv(path, index=False)


def one_round(folder: Path) -> tuple[float, ...]:
    shutil.rmtree(folder / ".pozzolan", ignore_errors=True)
    command = seconds(folder, POZZOLAN, "run")
    task = json.loads((folder / "results/run.json").read_text(encoding="utf-8"))["nodes"][0]["seconds"]
    script = seconds(folder, sys.executable, "-c", "import pandas; pandas.read_csv('tests.csv')")
    started = time.perf_counter()
    table = pd.read_csv(folder / "tests.csv")
    read = time.perf_counter() - started
    table.to_parquet(folder / "tests.parquet")
    return task, read, time.perf_counter() - started, command, script


times = []
for rows in (100_000, 1_000_000, 10_000_000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tests(folder / "tests.csv", rows)
        (folder / "pipeline.yaml").write_text(PIPELINE)
        rounds = [one_round(folder) for _ in range(ROUNDS)]
        task, read, stored, command, script = map(statistics.median, zip(*rounds, strict=True))
        compare(f"{rows:,} rows, the task", task, "read_csv", read)
        compare(f"{rows:,} rows, the task", task, "read_csv and to_parquet", stored)
        compare(f"{rows:,} rows, the command", command, "a script", script)
        times.append(task)
print(f"ten times the rows take {times[1] / times[0]:.1f} and {times[2] / times[1]:.1f} times as long")
