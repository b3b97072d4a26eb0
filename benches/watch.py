"""Measures the delay, idle cost and memory of `watch`, and the memory of a run over 2 GB. It needs Linux."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from campaign import HEADING, add_file, rows, write_campaign
from timing import POZZOLAN


def family(pid: int) -> list[Path]:
    """The folders in /proc of a process and its workers."""
    children = [path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    return [Path(f"/proc/{member}") for member in [pid, *sum(children, [])]]


def megabytes(pid: int, field: str) -> float:
    lines = [line for member in family(pid) for line in (member / "status").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    ticks = [(member / "stat").read_text().rsplit(")", 1)[1].split()[11:13] for member in family(pid)]
    return sum(int(user) + int(system) for user, system in ticks) / os.sysconf("SC_CLK_TCK")


def next_run(process: "subprocess.Popen[str]") -> list[dict[str, Any]]:
    events = []
    for line in process.stdout or []:
        events.append(json.loads(line))
        if events[-1]["event"] == "done":
            break
    if not events[-1].get("ok"):
        raise RuntimeError(events)
    return events


@contextmanager
def watching(folder: Path) -> Iterator["subprocess.Popen[str]"]:
    command = [POZZOLAN, "watch", "--json", "--jobs", "2"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            next_run(process)
            yield process
        finally:
            process.kill()


def idle_share(pid: int) -> str:
    time.sleep(12)
    before = cpu_seconds(pid)
    time.sleep(40)
    return f"{(cpu_seconds(pid) - before) / 40:.2%} of a core"


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    write_campaign(folder, 200)
    with watching(folder) as process:
        delays, tasks = [], set()
        for number in range(200, 220):
            add_file(folder, number)
            written = time.perf_counter()
            tasks |= {event["tasks_ran"] for event in next_run(process) if event["event"] == "node"}
            delays.append(time.perf_counter() - written)
        delay = f"{statistics.median(delays):.2f} s (at most {max(delays):.2f})"
        print(f"200 files, last write to fresh results: {delay}; tasks for each node: {tasks}", flush=True)
        for run in range(1, 1001):
            (folder / "data/0.csv").write_text(HEADING + rows(1000 + run, 50))
            next_run(process)
            if run in (100, 500, 1000):
                print(f"memory after {run} runs: {megabytes(process.pid, 'VmRSS'):.1f} MB", flush=True)

with tempfile.TemporaryDirectory() as name:
    write_campaign(Path(name), 10_000)
    with watching(Path(name)) as process:
        print(f"10,000 files, idle: {idle_share(process.pid)}", flush=True)

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    write_campaign(folder, 0)
    body = rows(0, 315_000)
    for number in range(200):
        (folder / f"data/{number}.csv").write_text(HEADING + rows(number, 1) + body)
    size = sum(path.stat().st_size for path in folder.glob("data/*"))
    started = time.perf_counter()
    with watching(folder) as process:
        peak = f"the peaks of the host and its workers add up to {megabytes(process.pid, 'VmHWM'):.0f} MB"
        print(f"{size / 1e9:.2f} GB in 200 files: {time.perf_counter() - started:.1f} s; {peak}")
