"""Times NSGA-II on ZDT1 with 30 variables, 100 by 250 generations, as medians of five seeds.

Pozzolan's time is that of the whole `design.search` task, with its formula and its history.
"""

import statistics
import time
from pathlib import Path

import pandas as pd
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from timing import Race, task_seconds

NAMES = [f"x{i}" for i in range(1, 31)]
PIPELINE = f"""pozzolan: 1
seed: SEED
nodes:
  zdt1:
    uses: model.formula
    with:
      outputs:
        f1: x1
        g: 1 + 9 * ({" + ".join(NAMES[1:])}) / 29
        f2: g * (1 - sqrt(f1 / g))
  nsga2: {{ uses: optimize.nsga2, with: {{ population: 100, generations: 250 }} }}
  front:
    uses: design.search
    in: {{ models: zdt1, optimizer: nsga2 }}
    with: {{ vary: {{ {", ".join(f"{name}: [0, 1]" for name in NAMES)} }}, minimize: [f1, f2], designs: 100 }}
"""


def race(folder: Path) -> Race:
    hypervolume = HV(ref_point=[1.1, 1.1])
    rounds = []
    for seed in range(5):
        (folder / "pipeline.yaml").write_text(PIPELINE.replace("SEED", str(seed)))
        ours = statistics.median(task_seconds(folder, "front") for _ in range(3))
        front = pd.read_parquet(folder / "results/front.parquet")[["f1", "f2"]].to_numpy()
        started = time.perf_counter()
        found = minimize(get_problem("zdt1"), NSGA2(pop_size=100), ("n_gen", 250), seed=seed)
        rounds.append((ours, time.perf_counter() - started, hypervolume(front), hypervolume(found.F)))
    ours, theirs, our_volume, their_volume = map(statistics.median, zip(*rounds, strict=True))
    return Race(ours, theirs, f"hypervolume {our_volume:.4f}, {their_volume:.4f}")
