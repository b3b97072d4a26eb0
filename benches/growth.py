"""Runs every shipped study on its own data and on ten times that, and names the nodes that grew faster.

python benches/growth.py [STUDY ...]

Tables of tests get nine copies with each amount moved by some 3 %, so that they are new mixes. Logs, fields
and photos get nine copies under new names.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import POZZOLAN, ROOT, peak, seconds

COPIES = range(1, 10)
RANDOM = np.random.default_rng(0)


def more_rows(file: Path, name: str = "") -> None:
    """A copy of a row gets a new name, or else new amounts."""
    table = pd.read_csv(file)
    moved = [] if name else [column for column in table if not column.startswith("age")]
    copies = [table]
    for copy in COPIES:
        mixes = table.groupby(moved[:5]).ngroup() if moved else table.index
        factors = RANDOM.normal(1, 0.03, (len(table), len(moved)))[mixes]
        new = {column: (table[column] * factors[:, i]).round(2) for i, column in enumerate(moved)}
        copies.append(table.assign(**new, **({name: table[name] + f"x{copy}"} if name else {})))
    pd.concat(copies).to_csv(file, index=False)


def more_files(data: Path, pattern: str, name: str = "{stem}x{copy}{suffix}") -> None:
    for path in [path for path in data.glob(pattern) if path.name != "specimens.csv"]:
        for copy in COPIES:
            target = path.with_name(name.format(stem=path.stem, copy=copy, suffix=path.suffix))
            if path.is_dir():
                shutil.copytree(path, target)
            else:
                shutil.copy(path, target)


def enlarge(study: str, data: Path) -> None:
    match study:
        case "ash-concrete":
            more_rows(data / "mixes.csv")
        case "clay-beams":
            more_rows(data / "beams.csv", "specimen")
            more_rows(data / "campaign/specimens.csv", "specimen")
            more_files(data, "campaign/*")
        case "specimen-tests":
            more_rows(data / "mixes.csv", "mix")
            more_files(data, "cubes/*")
            for file in data.glob("cubes/*x?/*/*"):
                file.rename(file.with_stem(file.stem + file.parents[1].name[-2:]))
        case "fibre-mix":
            more_rows(data / "mixes.csv", "mix")
            more_files(data, "photos/*")
        case "crack-inspection":
            more_files(data, "*/*/*")
        case "crack-widths":
            more_files(data, "photos/*", "x{copy}{stem}{suffix}")
        case "dic-images":
            more_files(data, "frame_*", "{stem}{copy}{suffix}")
        case _:
            more_rows(data / "strength.csv")


def measure(study: str, is_large: bool) -> tuple[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds(folder, POZZOLAN, "new", ".", "--from", study)
        if is_large:
            enlarge(study, folder / "data")
        took = peak(folder, POZZOLAN, "run", ".", "--jobs", "2")
        nodes = json.loads((folder / "results/run.json").read_text(encoding="utf-8"))["nodes"]
    return took, {node["node"]: node["seconds"] for node in nodes}


for study in sys.argv[1:] or sorted(path.parent.name for path in ROOT.glob("pipelines/*/pipeline.yaml")):
    small, before = measure(study, is_large=False)
    large, after = measure(study, is_large=True)
    grown = [node for node in after if after[node] > max(0.5, 12 * before[node])]
    nodes = ", ".join(f"`{node}` {before[node]:.2f} to {after[node]:.1f} s" for node in grown)
    print(f"| {study} | {small} | {large} | {nodes} |", flush=True)
