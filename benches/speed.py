"""Runs the benchmarks beside their peers on two cores, and prints the ratios as a table.

python benches/speed.py [--torch PYTHON] [WORD ...]

Only the rows that have one of the words are run. PYTHON is an interpreter with PyTorch, if this one lacks it.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import engine
import explaining
import fitting
import mix_design
import searching
from timing import Race

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--torch", default=sys.executable)
parser.add_argument("words", nargs="*")
arguments = parser.parse_args()
if sys.platform == "linux":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
yeh = fitting.yeh()
torch = arguments.torch

# Each entry holds the work, the peer, how many times as fast we aim to be (0 for no aim), and the benchmark.
RACES: list[tuple[str, str, float, Callable[[Path], Race]]] = [
    ("mix-design, cold", "study.py", 10, mix_design.race),
    ("Forest", "scikit-learn", 5, lambda at: fitting.race(at, "forest", yeh, 3)),
    ("Boosting, 1,030 rows", "XGBoost", 1.5, lambda at: fitting.race(at, "boosting", yeh, 5)),
    (
        "Boosting, 100,000 rows",
        "XGBoost",
        1,
        lambda at: fitting.race(at, "boosting", fitting.friedman(125_000), 3),
    ),
    ("Tree SHAP", "shap", 50, explaining.race),
    ("NSGA-II on ZDT1", "pymoo", 20, searching.race),
    ("Boosting tuned by PSO", "XGBoost, pymoo", 2, lambda at: fitting.race(at, "tuned", yeh, 1)),
    ("Gaussian process", "scikit-learn", 5, lambda at: fitting.race(at, "gaussian_process", yeh, 1)),
    ("MLP", "PyTorch", 3, lambda at: fitting.race(at, "mlp", yeh, 3, torch)),
    ("LSTM", "PyTorch", 1, lambda at: fitting.race(at, "lstm", yeh, 3, torch)),
    ("200 files, nothing changed", "Snakemake", 50, engine.unchanged),
    ("200 files, one new", "Snakemake", 0, engine.one_new),
    ("200 files, first run", "Snakemake", 0, engine.first),
]

print("| Work | Peer | Pozzolan | The peer | Times as fast | Aim | Accuracy: ours, the peer's |")
print("|---" * 7 + "|")
for work, peer, aim, race in RACES:
    if not arguments.words or any(word.lower() in work.lower() for word in arguments.words):
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs, accuracy = race(Path(folder))
        verdict = f"{aim}, {'met' if theirs / ours >= aim else 'missed'}" if aim else ""
        cells = [
            work,
            peer,
            f"{ours:.3g} s",
            f"{theirs:.3g} s",
            f"{theirs / ours:.1f}",
            verdict,
            accuracy,
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
