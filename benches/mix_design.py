"""The whole mix-design study, cold, beside the same study in Python. Both use the same five folds."""

import csv
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from timing import POZZOLAN, ROOT, compare, seconds

ROUNDS = 3


def scores(folder: Path) -> str:
    with open(folder / "scores.csv", encoding="utf-8") as file:
        return ", ".join(f"{row['learner']} {float(row['rmse [MPa]']):.2f}" for row in csv.DictReader(file))


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    seconds(folder, POZZOLAN, "new", ".", "--from", "mix-design")
    shutil.copy(ROOT / "tests/data/strength-with-folds.csv", folder / "data/strength.csv")
    pipeline = folder / "pipeline.yaml"
    text = pipeline.read_text(encoding="utf-8").replace(
        "target: strength", "target: strength\n      folds: fold"
    )
    pipeline.write_text(text, encoding="utf-8")
    ours, theirs = [], []
    for i in range(ROUNDS):
        ours.append(seconds(folder, POZZOLAN, "run", ".", "--cache", f"cache{i}", "--out", f"results{i}"))
        theirs.append(seconds(folder, sys.executable, str(ROOT / "benches/peers/study.py"), "peer"))
    compare("mix-design, cold", statistics.median(ours), "Python", statistics.median(theirs))
    print(f"RMSE in MPa, Pozzolan: {scores(folder / 'results0')}")
    print(f"RMSE in MPa, Python:   {scores(folder / 'peer')}")
