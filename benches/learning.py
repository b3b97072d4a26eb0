"""Measures scores and interval coverage on fixed folds, and times `learn.auto` on 1,000 rows.

python benches/learning.py [BOXCRETE]

BOXCRETE is a CSV of the BOxCrete mixes with their 16 inputs, `strength` and `fold`.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import POZZOLAN, ROOT, seconds

YEH = """derive:
        binder: cement + slag + fly_ash
        water_binder: water / binder
        water_cement: water / cement
        log_age: ln(age)
      features: [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate,
                 log_age, water_binder, water_cement, binder]"""
PIPELINE = """pozzolan: 1
params: {{ learner: learn.auto }}
nodes:
  tests: {{ uses: table.read, with: {{ path: tests.csv }} }}
  dataset:
    uses: model.dataset
    in: {{ data: tests }}
    with:
      target: strength
      folds: fold
      {features}
  scores: {{ uses: model.validate, in: {{ data: dataset, learner: $learner }} }}
  model: {{ uses: model.fit, in: {{ data: dataset, learner: $learner }} }}
"""
LEARNERS = [
    "auto",
    "concrete",
    "boosting",
    "gaussian_process",
    "mlp",
    "wide",
    "lstm",
    "cnn",
    "cnn_lstm",
    "evolved",
]


def score(folder: Path, learner: str) -> str:
    took = seconds(folder, POZZOLAN, "run", ".", "scores", "--set", f"learner=learn.{learner}")
    rows = pd.read_parquet(folder / "results/scores.predictions.parquet")
    rmse = ((rows.measured - rows.predicted) ** 2).mean() ** 0.5
    inside = rows.measured.between(rows.lower, rows.upper)
    least = inside.groupby(pd.qcut(rows.predicted, 5), observed=True).mean().min()
    return f"{learner}: RMSE {rmse:.2f}, coverage {inside.mean():.1%}, least fifth {least:.1%}, {took:.1f} s"


tables = [(ROOT / "tests/data/strength-with-folds.csv", YEH)]
tables += [(Path(name), "derive: { log_age: ln(age) }") for name in sys.argv[1:]]
for table, features in tables:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.read_csv(table).to_csv(folder / "tests.csv", index=False)
        (folder / "pipeline.yaml").write_text(PIPELINE.format(features=features))
        print(table.name)
        for learner in LEARNERS:
            print(" ", score(folder, learner), flush=True)
        pd.read_csv(table).head(1000).to_csv(folder / "tests.csv", index=False)
        took = seconds(folder, POZZOLAN, "run", ".", "model")
        print(f"  model.fit of learn.auto, with its calibration, on up to 1,000 rows: {took:.1f} s")
