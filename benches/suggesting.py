"""Replays a finished campaign: how many tests `design.suggest` needs to find one of the five strongest mixes.

python benches/suggesting.py BenchmarkingExampleData.csv

The file is BAM's table of 156 alkali-activated mixes, from SLAMD. Each replay starts from 8 mixes drawn from
the weaker half, and tests one suggestion at a time.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import POZZOLAN, seconds

PIPELINE = """pozzolan: 1
nodes:
  tested: { uses: table.read, with: { path: tested.csv } }
  candidates: { uses: table.read, with: { path: candidates.csv } }
  dataset: { uses: model.dataset, in: { data: tested }, with: { target: strength, features: FEATURES } }
  model: { uses: model.fit, in: { data: dataset, learner: learn.gaussian_process } }
  next:
    uses: design.suggest
    in: { models: model, candidates: candidates }
    with: { maximize: strength, batch: 1 }
"""
SEEDS = 20
START = 8
STRONGEST = 5

table = pd.read_csv(sys.argv[1])
features = [f"x{i}" for i in range(13)]
mixes = table.iloc[:, 1:14].set_axis(features, axis=1).assign(mix=table.index, strength=table.iloc[:, -1])
wanted = set(mixes.strength.nlargest(STRONGEST).index)


def replay(folder: Path, seed: int) -> int:
    tested = list(mixes[mixes.strength < mixes.strength.median()].sample(START, random_state=seed).index)
    while tested[-1] not in wanted:
        mixes.loc[tested].to_csv(folder / "tested.csv", index=False)
        seconds(folder, POZZOLAN, "run")
        tested.append(int(pd.read_csv(folder / "results/next.csv").mix[0]))
    return len(tested) - START


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (folder / "pipeline.yaml").write_text(PIPELINE.replace("FEATURES", str(features)))
    mixes.drop(columns="strength").to_csv(folder / "candidates.csv", index=False)
    counts = sorted(replay(folder, seed) for seed in range(SEEDS))
by_chance = (len(mixes) - START + 1) / (STRONGEST + 1)
print(f"{counts}: {statistics.mean(counts):.1f} tests on average; random choice needs {by_chance:.1f}")
