"""Times the whole mix-design study, cold, beside the same study in Python. Both use the same five folds."""

import shutil
import statistics
import sys
from pathlib import Path

import pandas as pd
from timing import POZZOLAN, ROOT, Race, seconds


def race(folder: Path) -> Race:
    seconds(folder, POZZOLAN, "new", ".", "--from", "mix-design")
    shutil.copy(ROOT / "tests/data/strength-with-folds.csv", folder / "data/strength.csv")
    text = (folder / "pipeline.yaml").read_text(encoding="utf-8")
    fixed = text.replace("target: strength", "target: strength\n      folds: fold")
    (folder / "pipeline.yaml").write_text(fixed, encoding="utf-8")
    ours, theirs = [], []
    for i in range(3):
        ours.append(seconds(folder, POZZOLAN, "run", ".", "--cache", f"cache{i}", "--out", f"results{i}"))
        theirs.append(seconds(folder, sys.executable, str(ROOT / "benches/peers/study.py"), "peer"))
    our_rmse = pd.read_csv(folder / "results0/scores.csv", index_col="learner")["rmse [MPa]"]
    peer_rmse = pd.read_csv(folder / "peer/scores.csv", index_col="learner")["rmse [MPa]"]
    scores = [f"{name} {our_rmse[name]:.2f}, {peer_rmse[name]:.2f}" for name in peer_rmse.index]
    scores.insert(0, f"auto {our_rmse['auto']:.2f}")
    return Race(statistics.median(ours), statistics.median(theirs), f"RMSE: {'; '.join(scores)}")
