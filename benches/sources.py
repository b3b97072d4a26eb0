"""Turns the public tables of mixes into one form, for the benchmarks and for the priors of `learn.concrete`.

python benches/sources.py FOLDER TIDY

FOLDER has `boxcrete/with-folds.csv`, `ready-mix/Data_for_Opt.csv` and `self-compacting/mixes.csv`. Each set
of tests is written to TIDY, with its amounts in kg/m3, the age in days, the mean strength of each mix at each
age in MPa, and a number for each mix.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from timing import ROOT

POWDERS = ["cement", "slag", "fly_ash", "silica_fume", "filler"]
OTHER_MATERIALS = ["water", "superplasticizer", "coarse_aggregate", "fine_aggregate"]
MATERIALS = POWDERS + OTHER_MATERIALS
# Two rows are one mix if no amount differs by more than this share of its range.
ROUNDING = 0.012


def read(path: Path) -> pd.DataFrame:
    """Reads a CSV, and takes the units out of its headings."""
    return pd.read_csv(path).rename(columns=lambda heading: heading.split(" [")[0])


def tidy(tests: pd.DataFrame) -> pd.DataFrame:
    tests = tests.reindex(columns=[*MATERIALS, "age", "strength"], fill_value=0.0)
    tests = tests.apply(pd.to_numeric, errors="coerce").dropna()
    tests = tests.query("strength > 0.5 and water > 0 and cement > 0")
    tests = tests.groupby([*MATERIALS, "age"], as_index=False).strength.mean()
    amounts = tests[MATERIALS].to_numpy()
    are_alike = (np.abs(amounts[:, None] - amounts) <= ROUNDING * np.ptp(amounts, axis=0)).all(axis=2)
    return tests.assign(mix=connected_components(are_alike)[1])


def sets_of_tests(folder: Path) -> dict[str, pd.DataFrame]:
    """Returns each set under its name. Of BOxCrete, only what was cured at room temperature is taken."""
    boxcrete = read(folder / "boxcrete/with-folds.csv").query("temperature == 22")
    boxcrete = boxcrete.eval("superplasticizer = hrwr + mrwr")
    plant = read(folder / "ready-mix/Data_for_Opt.csv").iloc[:, 1:12]
    plant.columns = ["clinker", "slag", "fly_ash", "filler", "gypsum", *OTHER_MATERIALS, "age", "strength"]
    flowing = read(folder / "self-compacting/mixes.csv").iloc[:, [*range(2, 10), 16]]
    flowing.columns = ["cement", "fly_ash", "filler", "silica_fume", *OTHER_MATERIALS, "strength"]
    return {
        "yeh": tidy(read(ROOT / "tests/data/strength-with-folds.csv")),
        "boxcrete-concretes": tidy(boxcrete.query("coarse_aggregate > 0")),
        "boxcrete-mortars": tidy(boxcrete.query("coarse_aggregate == 0")),
        "ready-mix": tidy(plant.eval("cement = clinker + gypsum")),
        "self-compacting": tidy(flowing.assign(age=28)),
    }


def draw(tests: pd.DataFrame, known: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the tests of so many random mixes, and those of up to 80 others."""
    mixes = np.random.default_rng(seed).permutation(tests.mix.unique())
    return tests[tests.mix.isin(mixes[:known])], tests[tests.mix.isin(mixes[known : known + 80])]


if __name__ == "__main__":
    published, target = map(Path, sys.argv[1:])
    target.mkdir(parents=True, exist_ok=True)
    for name, tests in sets_of_tests(published).items():
        tests.to_csv(target / f"{name}.csv", index=False)
