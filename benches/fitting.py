"""Times learners beside their peers, on the same five folds of whole mixes.

Pozzolan's time is that of the whole `model.validate` task, which also predicts the training rows and scores
both. The peer's is the better of its two ways to use two cores.
"""

import json
import statistics
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from timing import ROOT, Race, output, task_seconds

PIPELINE = """pozzolan: 1
nodes:
  tests: { uses: table.read, with: { path: tests.parquet } }
  dataset: { uses: model.dataset, in: { data: tests }, with: { target: y, folds: fold, group_by: mix } }
  forest: { uses: learn.forest, with: { trees: 400 } }
  boosting: { uses: learn.boosting }
  gaussian_process: { uses: learn.gaussian_process }
  pso: { uses: optimize.pso, with: { population: 10, generations: 4 } }
  tuned:
    uses: learn.tuned
    in: { learner: boosting, optimizer: pso }
    with: { vary: { rate: { log: [0.01, 0.3] }, depth: [2, 6], trees: [100, 800] }, folds: 3 }
  mlp: { uses: learn.mlp, with: { layers: [64, 64], epochs: 100, dropout: 0, validation_share: 0 } }
  lstm: { uses: learn.lstm, with: { layers: [100], epochs: 20, dropout: 0, validation_share: 0 } }
  scores: { uses: model.validate, in: { data: dataset, learner: LEARNER } }
"""


def yeh() -> pd.DataFrame:
    """Yeh's tests with the features of the mix-design study."""
    raw = pd.read_csv(ROOT / "tests/data/strength-with-folds.csv").to_numpy()
    binder, water = raw[:, :3].sum(axis=1), raw[:, 3]
    table = pd.DataFrame(np.c_[raw[:, :7], np.log(raw[:, 7]), water / binder, water / raw[:, 0], binder])
    mix = np.unique(raw[:, :7].round(-1), axis=0, return_inverse=True)[1]
    return table.add_prefix("x").assign(y=raw[:, 8], fold=raw[:, 9], mix=mix)


def friedman(rows: int) -> pd.DataFrame:
    """Friedman's first problem, with ten features of which five matter."""
    random = np.random.default_rng(0)
    x = random.random((rows, 10))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    table = pd.DataFrame(x).add_prefix("x")
    return table.assign(y=y + random.normal(size=rows), fold=np.arange(rows) % 5, mix=np.arange(rows))


def race(folder: Path, learner: str, table: pd.DataFrame, rounds: int, python: str = sys.executable) -> Race:
    table.to_parquet(folder / "tests.parquet")
    (folder / "pipeline.yaml").write_text(PIPELINE.replace("LEARNER", learner))
    x = table.filter(like="x").to_numpy()
    np.savez(folder / "tests.npz", x=x, y=table.y, folds=table.fold, groups=table.mix)
    ours = statistics.median(task_seconds(folder, "scores") for _ in range(rounds))
    rmse = pd.read_parquet(folder / "results/scores.parquet").rmse[0]

    def peer(processes: int) -> list[float]:
        command = [python, str(ROOT / "benches/peers/fits.py"), learner, "tests.npz", str(processes)]
        return list(statistics.median_low(json.loads(output(folder, *command)) for _ in range(rounds)))

    theirs, their_rmse = min(peer(1), peer(2))
    return Race(ours, theirs, f"RMSE {rmse:.2f}, {their_rmse:.2f}")
