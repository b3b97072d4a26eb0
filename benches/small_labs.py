"""Scores `learn.auto` on unseen mixes when it is given only a few mixes of a source, and `mix.forecast` too.

python benches/small_labs.py FOLDER [DRAWS]

FOLDER has the tables that `sources.py` lists. The learner gets the plain amounts and the age, and picks by
itself a prior that has not seen the source.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import sources
from timing import POZZOLAN, seconds

PIPELINE = """pozzolan: 1
nodes:
  known: { uses: table.read, with: { path: known.parquet } }
  unseen: { uses: table.read, with: { path: unseen.parquet } }
  dataset: { uses: model.dataset, in: { data: known }, with: { target: strength } }
  model: { uses: model.fit, in: { data: dataset } }
  predicted: { uses: model.predict, in: { model: model, data: unseen } }
  early: { uses: table.filter, in: { data: unseen }, with: { where: age <= 7 } }
  forecast: { uses: mix.forecast, in: { model: model, data: early }, with: { age: 28 } }
"""
SIZES = [6, 12, 24]
KNOWN_BESIDE_A_FORECAST = 20


def run(known: pd.DataFrame, unseen: pd.DataFrame, node: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        known.drop(columns="mix").to_parquet(folder / "known.parquet", index=False)
        unseen.to_parquet(folder / "unseen.parquet", index=False)
        (folder / "pipeline.yaml").write_text(PIPELINE)
        seconds(folder, POZZOLAN, "run", ".", node)
        return pd.read_parquet(folder / f"results/{node}.parquet")


def rmse(errors: pd.Series) -> float:
    return float(np.sqrt((errors**2).mean()))


def score_predictions(tests: pd.DataFrame, size: int, draws: int) -> tuple[float, float]:
    """Returns the mean of the draws' RMSEs, and the share of all their tests that the intervals hold."""
    results = [run(*sources.draw(tests, size, seed), "predicted") for seed in range(draws)]
    errors = [rmse(rows.strength - rows.strength_measured) for rows in results]
    pooled = pd.concat(results)
    held = pooled.strength_measured.between(pooled.strength_lower, pooled.strength_upper).mean()
    return float(np.mean(errors)), held


def score_forecasts(tests: pd.DataFrame, draws: int) -> str:
    """Compares the error at 28 days with and without a mix's own tests up to 7 days."""
    results = []
    for seed in range(draws):
        known, unseen = sources.draw(tests, KNOWN_BESIDE_A_FORECAST, seed)
        later = unseen[unseen.age == 28][[*sources.MATERIALS, "strength"]]
        later = later.rename(columns={"strength": "measured"})
        results.append(run(known, unseen, "forecast").merge(later, on=sources.MATERIALS))
    rows = pd.concat(results)
    before = rmse(rows.strength_without_tests - rows.measured)
    after = rmse(rows.strength - rows.measured)
    held = rows.measured.between(rows.strength_lower, rows.strength_upper).mean()
    return f"{before:.1f} to {after:.1f} ({held:.0%})"


draws = int(sys.argv[2]) if len(sys.argv) > 2 else 50
print("| Source | 6 mixes | 12 | 24 | 28 days, from tests up to 7 |")
print("|---" * 5 + "|")
errors_by_source = []
for source, tests in sources.sets_of_tests(Path(sys.argv[1])).items():
    scores = [score_predictions(tests, size, draws) for size in SIZES]
    errors_by_source.append([error for error, _ in scores])
    cells = [f"{error:.1f} ({held:.0%})" for error, held in scores]
    cells.append(score_forecasts(tests, max(draws // 5, 1)) if tests.age.min() <= 7 else "")
    print(f"| {source} | {' | '.join(cells)} |", flush=True)
print(f"| Mean | {' | '.join(f'{error:.2f}' for error in np.mean(errors_by_source, axis=0))} | |")
