"""Holds the mixes that `design.search` and `design.suggest` recommend against a truth that is known.

python benches/simulated_labs.py [LABS]

Each simulated lab has materials of its own. Its strength follows Bolomey's line and the gain of the fib's
model code, with a loss for overdosed additions and for too little paste, so it has no learner's form.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.stats import qmc
from timing import POZZOLAN, ROOT, seconds

PIPELINE = """pozzolan: 1
params: { learner: learn.auto, corrected: true }
nodes:
  tests: { uses: table.read, with: { path: tests.csv } }
  materials: { uses: table.read, with: { path: materials.csv } }
  dataset: { uses: model.dataset, in: { data: tests }, with: { target: strength } }
  strength: { uses: model.fit, in: { data: dataset, learner: $learner } }
  inventory: { uses: mix.inventory, in: { materials: materials } }
  best:
    uses: design.search
    in: { models: [strength, inventory] }
    with:
      vary: &materials [cement, slag, fly_ash, water, superplasticizer, coarse_aggregate, fine_aggregate]
      fix: { age: 28 }
      minimize: co2
      subject_to: [strength_lower >= LEAST]
      corrected: $corrected
  next:
    uses: design.suggest
    in: { models: [strength, inventory] }
    with:
      vary: { cement: [100, 480], slag: [0, 240], fly_ash: [0, 145], water: [150, 200],
              superplasticizer: [0, 8], coarse_aggregate: [950, 1050], fine_aggregate: [500, 1000] }
      fix: { age: 28 }
      minimize: co2
      subject_to: [BOUNDS]
      class: { name: C30/37, specimen: cube }
      batch: 3
"""
LEAST = 37
MATERIALS = pd.read_csv(ROOT / "pipelines/mix-design/data/materials.csv", index_col=0)
DENSITIES = MATERIALS.filter(like="density").iloc[:, 0]
CARBON = MATERIALS.filter(like="co2").iloc[:, 0]
# A mix is drawn by its binder, its shares of slag and of fly ash, its water and its coarse aggregate.
LOW = np.array([280, 0, 0, 150, 950])
HIGH = np.array([480, 0.5, 0.3, 200, 1050])
BINDER = "(cement + slag + fly_ash)"
BOUNDS = f"280 <= {BINDER} <= 480, slag <= 0.5 * {BINDER}, fly_ash <= 0.3 * {BINDER}"
# A batch and a test each err by this share.
BATCH_ERROR = 0.04
TEST_ERROR = 0.03


def proportion(points: np.ndarray) -> pd.DataFrame:
    """Returns the mixes at some points of the unit cube. The sand fills a cubic metre with 2 % of air."""
    binder, slag, ash, water, coarse = (LOW + points * (HIGH - LOW)).T
    mixes = pd.DataFrame(
        {"cement": binder * (1 - slag - ash), "slag": binder * slag, "fly_ash": binder * ash}
    )
    dose = np.maximum(190 - water, 0) * binder / 2500
    mixes = mixes.assign(water=water, superplasticizer=dose, coarse_aggregate=coarse)
    filled = (mixes / DENSITIES[mixes.columns]).sum(axis=1)
    return mixes.assign(fine_aggregate=(0.98 - filled) * DENSITIES.fine_aggregate).round(1)


class Lab:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.quality = self.random.uniform(24, 32)
        self.slag_efficiency = self.random.uniform(0.6, 1.0)
        self.ash_efficiency = self.random.uniform(0.2, 0.6)

    def truth(self, mixes: pd.DataFrame, age: float = 28) -> pd.Series:
        binder = mixes.cement + mixes.slag + mixes.fly_ash
        replaced = 1 - mixes.cement / binder
        additions = self.slag_efficiency * mixes.slag + self.ash_efficiency * mixes.fly_ash
        effective = mixes.cement + additions * (1 - 2 * np.maximum(replaced - 0.5, 0))
        lean = 1 - 0.002 * np.maximum(480 - binder - mixes.water, 0)
        gain = np.exp((0.2 + 0.4 * replaced) * (1 - np.sqrt(28 / age)))
        return self.quality * np.maximum(effective / mixes.water - 0.45, 0.1) * lean * gain

    def test(self, mixes: pd.DataFrame) -> pd.DataFrame:
        batch = 1 + BATCH_ERROR * self.random.normal(size=len(mixes))
        tests = []
        for age in [7, 28]:
            error = 1 + TEST_ERROR * self.random.normal(size=len(mixes))
            tests.append(mixes.assign(age=age, strength=(self.truth(mixes, age) * batch * error).round(1)))
        return pd.concat(tests)

    def spread_mixes(self, count: int) -> pd.DataFrame:
        return proportion(qmc.LatinHypercube(len(LOW), rng=self.random).random(count))

    def fractile(self, mixes: pd.DataFrame) -> pd.Series:
        return self.truth(mixes) * (1 - 1.645 * np.hypot(BATCH_ERROR, TEST_ERROR))

    def least_carbon(self) -> float:
        """Returns the CO2 of the best mix that truly has the class."""

        def penalised(points: np.ndarray) -> np.ndarray:
            mixes = proportion(points.T)
            return np.asarray(carbon(mixes) + 100 * np.maximum(LEAST - self.fractile(mixes), 0))

        bounds = [(0, 1)] * len(LOW)
        return float(
            differential_evolution(penalised, bounds, vectorized=True, updating="deferred", rng=0).fun
        )


def carbon(mixes: pd.DataFrame) -> pd.Series:
    return (mixes[CARBON.index] * CARBON).sum(axis=1)


def run(folder: Path, tests: pd.DataFrame, node: str, *settings: str) -> pd.DataFrame:
    units = {name: f"{name} [kg/m3]" for name in CARBON.index} | {"strength": "strength [MPa]"}
    tests.rename(columns=units).to_csv(folder / "tests.csv", index=False)
    seconds(folder, POZZOLAN, "run", ".", node, *(f"--set={setting}" for setting in settings))
    return pd.read_parquet(folder / f"results/{node}.parquet")


def score_promises(folder: Path, labs: int, learner: str, corrected: str) -> str:
    """Searches for the least CO2 in labs of 30 mixes, and tests each recommended mix many times."""
    errors = []
    kept = []
    excesses = []
    for seed in range(labs):
        lab = Lab(seed)
        best = run(
            folder, lab.test(lab.spread_mixes(30)), "best", f"learner={learner}", f"corrected={corrected}"
        )
        errors.append(best.strength[0] - lab.truth(best)[0])
        kept.append(
            (lab.test(best.loc[[0] * 1000]).query("age == 28").strength >= best.strength_lower[0]).mean()
        )
        excesses.append(best.co2[0] / lab.least_carbon() - 1)
    cells = [
        learner,
        corrected,
        f"{np.mean(errors):+.1f} MPa",
        f"{np.mean(kept):.1%}",
        f"{np.mean(excesses):+.0%}",
    ]
    return f"| {' | '.join(cells)} |"


def mixes_to_come_near(folder: Path, seed: int, most: int) -> tuple[int, int]:
    """Counts the mixes that suggestions need, and that a space-filling plan needs, until one of them has the
    class with at most 5 % more than the least CO2."""
    lab = Lab(seed)
    near = 1.05 * lab.least_carbon()

    def has_a_good_one(mixes: pd.DataFrame) -> bool:
        return bool(((lab.fractile(mixes) >= LEAST) & (carbon(mixes) <= near)).any())

    tests = lab.test(lab.spread_mixes(6))
    while len(tests) < 2 * most and not has_a_good_one(tests):
        tests = pd.concat([tests, lab.test(run(folder, tests, "next")[CARBON.index])])
    sizes = range(6, 3000, 6)
    return len(tests) // 2, next(
        (size for size in sizes if has_a_good_one(lab.spread_mixes(size))), sizes[-1]
    )


labs = int(sys.argv[1]) if len(sys.argv) > 1 else 30
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    MATERIALS.to_csv(folder / "materials.csv")
    (folder / "pipeline.yaml").write_text(PIPELINE.replace("LEAST", str(LEAST)).replace("BOUNDS", BOUNDS))
    print(
        "| Learner | Corrected | Predicted less true | Tests that reach the lower end | CO2 above the least |"
    )
    print("|---" * 5 + "|")
    for learner in ["learn.auto", "learn.boosting"]:
        for corrected in ["true", "false"]:
            print(score_promises(folder, labs, learner, corrected), flush=True)
    suggested, planned = zip(
        *(mixes_to_come_near(folder, seed, 60) for seed in range(labs // 3)), strict=True
    )
    print(
        f"Mixes to come within 5 % of the least CO2: {sorted(suggested)} suggested, {sorted(planned)} planned"
    )
