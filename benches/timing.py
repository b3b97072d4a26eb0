"""Runs and times the commands of a benchmark."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
POZZOLAN = str(ROOT / "target/release/pozzolan")
# These hold OpenBLAS to older, slower code, which would flatter Pozzolan.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
ENVIRONMENT["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), ENVIRONMENT["PATH"]])


def seconds(folder: Path, *command: str) -> float:
    """The wall time of a command, which must succeed."""
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - started


def compare(work: str, ours: float, peer: str, theirs: float) -> None:
    print(f"{work}: {ours:.3f} s; {peer} {theirs:.2f} s; {theirs / ours:.1f} times as fast", flush=True)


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
    return f"{time.perf_counter() - started:.0f} s, {most / 1e6:.0f} MB, status {run.returncode}"
