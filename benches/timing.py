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
    ours: float
    theirs: float
    accuracy: str


def output(folder: Path, *command: str) -> str:
    """What a command prints. It must succeed."""
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def seconds(folder: Path, *command: str) -> float:
    """The wall time of a command."""
    started = time.perf_counter()
    output(folder, *command)
    return time.perf_counter() - started


def task_seconds(folder: Path, node: str) -> float:
    """The wall time of a node's one task, run afresh."""
    events = map(
        json.loads, output(folder, POZZOLAN, "run", ".", node, "--force", node, "--json").splitlines()
    )
    return float(next(own["seconds"] for own in events if own["event"] == "node" and own["node"] == node))


def peak(folder: Path, *command: str) -> str:
    """The time of a command, and the most memory that it and its children held together."""
    import psutil

    started, most = time.perf_counter(), 0
    run = psutil.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while run.poll() is None:
        try:
            most = max(most, sum(own.memory_info().rss for own in [run, *run.children()]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.02)
    took = f"{time.perf_counter() - started:.1f} s, {most / 1e6:.0f} MB"
    return f"{took}, FAILED" if run.returncode else took
