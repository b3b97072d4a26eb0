"""Times the reading of CSV files and of each format that names itself, beside pandas and SciPy.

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
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from timing import POZZOLAN, ROOT, seconds

PIPELINE = """pozzolan: 1
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  none: { uses: table.filter, in: { data: tests }, with: { where: age < -10000 } }
"""
ROUNDS = 5
READINGS = 500_000
NAMES_AND_UNITS = "time\tage\tload\tweg\ns\td\tkN\tmm\n"
HEADERS = {
    "LabVIEW": (
        "LabVIEW Measurement\t\nWriter_Version\t2\n***End_of_Header***\n\nChannels\t3\n"
        "Y_Unit_Label\td\tkN\tmm\n***End_of_Header***\nX_Value\tage\tload\tweg\tComment\n",
        "\t",
    ),
    "TOA5": ("TOA5,Lab\n" + NAMES_AND_UNITS.replace("\t", ",") + ",Smp,Smp,Smp\n", ","),
    "MTS": ("MTS793|MPT|ENU|1|2|.|/\n\nData Acquisition\n" + NAMES_AND_UNITS, "\t"),
    "catman": ("HBM_CATMAN_DATAFILE_40\nSEPARATOR: 9\n" + NAMES_AND_UNITS + "a=1\ta=1\ta=1\ta=1\n\n", "\t"),
}


def compare(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{work}: {ours:.3f} s; {peer} {theirs:.2f} s; {theirs / ours:.1f} times as fast", flush=True)


def write_tests(path: Path, rows: int) -> None:
    """Yeh's nine columns, resampled, with noise in the last digit."""
    tests = pd.read_csv(ROOT / "pipelines/mix-design/data/strength.csv").sample(
        rows, replace=True, random_state=0
    )
    noise = np.random.default_rng(0).integers(0, 10, tests.shape) / 100
    (tests + noise * (tests > 0) * (tests.dtypes == "float64").to_numpy()).round(2).to_csv(path, index=False)


def task_and_command(folder: Path) -> tuple[float, float]:
    shutil.rmtree(folder / ".pozzolan", ignore_errors=True)
    command = seconds(folder, POZZOLAN, "run")
    record = json.loads((folder / "results/run.json").read_text(encoding="utf-8"))
    return record["nodes"][0]["seconds"], command


def one_round(folder: Path, read_peer: Callable[[Path], pd.DataFrame]) -> tuple[float, ...]:
    task, command = task_and_command(folder)
    started = time.perf_counter()
    table = read_peer(folder / "tests.csv")
    read = time.perf_counter() - started
    table.to_parquet(folder / "tests.parquet")
    return task, command, read, time.perf_counter() - started


def measure(work: str, folder: Path, read_peer: Callable[[Path], pd.DataFrame]) -> float:
    """Prints the times of the task beside the peer's, and returns that of the whole command."""
    rounds = [one_round(folder, read_peer) for _ in range(ROUNDS)]
    task, command, read, stored = map(statistics.median, zip(*rounds, strict=True))
    compare(f"{work}, the task", task, "the peer", read)
    compare(f"{work}, the task", task, "the peer and to_parquet", stored)
    return float(command)


def time_tables(folder: Path) -> None:
    path = folder / "tests.csv"
    for rows in (100_000, 1_000_000, 10_000_000):
        write_tests(path, rows)
        command = measure(f"{rows:,} rows", folder, pd.read_csv)
        script = seconds(folder, sys.executable, "-c", "import pandas; pandas.read_csv('tests.csv')")
        compare(f"{rows:,} rows, the command", command, "a script", script)

    write_tests(path, 1_000_000)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines) + "\nMean,74,54,182,6,973,774,46,36\n")
    measure("with a footer", folder, lambda path: pd.read_csv(path, nrows=1_000_000))
    path.write_text("".join(line + "\n" * (row % 1000 == 999) for row, line in enumerate(lines)))
    measure("with empty lines", folder, pd.read_csv)


def time_formats(folder: Path) -> None:
    """A usual log has some 50,000 readings. The peer is told where they start, and how they are separated."""
    path = folder / "tests.csv"
    channels = np.random.default_rng(0).normal(size=(READINGS, 3)).cumsum(axis=0).round(4)
    readings = pd.DataFrame(channels, index=np.arange(READINGS) / 100)
    for name, (header, separator) in HEADERS.items():
        path.write_text(header + readings.to_csv(sep=separator, header=False, lineterminator="\n"))
        read_peer = partial(pd.read_csv, sep=separator, header=None, skiprows=header.count("\n"))
        measure(name, folder, read_peer)
    scipy.io.savemat(path, dict(zip(("age", "load", "weg"), channels.T, strict=True)), appendmat=False)
    measure("MATLAB", folder, read_matlab)


def read_matlab(path: Path) -> pd.DataFrame:
    variables = scipy.io.loadmat(path, appendmat=False, squeeze_me=True)
    return pd.DataFrame({name: values for name, values in variables.items() if not name.startswith("__")})


with tempfile.TemporaryDirectory() as scratch:
    (Path(scratch) / "pipeline.yaml").write_text(PIPELINE)
    time_formats(Path(scratch))
    time_tables(Path(scratch))
