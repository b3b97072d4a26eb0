"""Writes a study of simulated load logs: a reader and a formula for each file, and then one summary."""

import random
from pathlib import Path

PIPELINE = """pozzolan: 1
nodes:
  logs: { uses: table.read, with: { path: "data/{cube}.csv" } }
  stress: { uses: table.derive, in: { data: logs }, with: { columns: { "stress [MPa]": load / area } } }
  summary: { uses: table.describe, in: { data: stress } }
outputs: [summary]
"""
HEADING = "time [s],load [kN],travel [mm],area [mm2]\n"


def rows(seed: int, count: int) -> str:
    draw = random.Random(seed).uniform
    return "".join(f"{i / 10},{draw(0, 1500):.4f},{draw(0, 3):.6f},22500\n" for i in range(count))


def add_file(folder: Path, number: int) -> None:
    (folder / f"data/{number}.csv").write_text(HEADING + rows(number, 50))


def write_campaign(folder: Path, files: int) -> None:
    (folder / "data").mkdir()
    (folder / "pipeline.yaml").write_text(PIPELINE)
    for number in range(files):
        add_file(folder, number)
