"""Runs and times the commands of a benchmark."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
POZZOLAN = str(ROOT / "target/release/pozzolan")
# These hold OpenBLAS to older, slower code, which would flatter Pozzolan.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
ENVIRONMENT["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), ENVIRONMENT["PATH"]])
# `new` would add each temporary study to the user's own trusted folders.
ENVIRONMENT["POZZOLAN_CONFIG_DIR"] = str(ROOT / "target/bench-settings")


class Race(NamedTuple):
    """The seconds that Pozzolan and its peer took for the same work, and a note on their accuracy."""

    ours: float
    theirs: float
    accuracy: str


def output(folder: Path, *command: str) -> str:
    """Runs a command, which must succeed, and returns what it printed."""
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def seconds(folder: Path, *command: str) -> float:
    """Returns the wall time of a command."""
    started = time.perf_counter()
    output(folder, *command)
    return time.perf_counter() - started


def task_seconds(folder: Path, node: str) -> float:
    """Runs a node's one task afresh, and returns its wall time."""
    printed = output(folder, POZZOLAN, "run", ".", node, "--force", node, "--json")
    for event in map(json.loads, printed.splitlines()):
        if event["event"] == "node" and event["node"] == node:
            return float(event["seconds"])
    sys.exit(f"the run said nothing of `{node}`")


def peak(folder: Path, *command: str) -> str:
    """Describes the time of a command, and the most memory that it and its children held together."""
    import psutil

    started = time.perf_counter()
    most = 0
    run = psutil.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        try:
            most = max(most, sum(process.memory_info().rss for process in [run, *run.children()]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.02)
    took = f"{time.perf_counter() - started:.1f} s, {most / 1e6:.0f} MB"
    return f"{took}, FAILED" if run.returncode else took
