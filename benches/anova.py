"""Compares `table.anova` with statsmodels and SciPy on random designs, and times it beside them.

python benches/anova.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import tukey_hsd
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from timing import POZZOLAN, output, seconds

DESIGNS = 40


def design(levels: list[int], replicates: int, is_balanced: bool, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    names = list("abc"[: len(levels)])
    cells = pd.MultiIndex.from_product([range(count) for count in levels], names=names).to_frame(index=False)
    counts = replicates if is_balanced else random.integers(2, replicates + 2, len(cells))
    tests = cells.loc[cells.index.repeat(counts)].reset_index(drop=True)
    return tests.assign(y=40 + tests.sum(axis=1) + random.normal(0, 2, len(tests)))


def write_study(study: Path, tests: pd.DataFrame, kind: int) -> None:
    tests.to_parquet(study / "tests.parquet", index=False)
    settings = f"value: y, factors: [{', '.join(tests.columns[:-1])}], type: {kind}"
    (study / "pipeline.yaml").write_text(
        "pozzolan: 1\nnodes:\n  tests: { uses: table.read, with: { path: tests.parquet } }\n"
        f"  anova: {{ uses: table.anova, in: {{ data: tests }}, with: {{ {settings} }} }}\noutputs: [anova]\n"
    )


def peers(tests: pd.DataFrame, kind: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Returns the tests of the terms, and Tukey's p for each pair of cells."""
    factors = list(tests.columns[:-1])
    fit = ols("y ~ " + " * ".join(f"C({factor}, Sum)" for factor in factors), tests).fit()
    terms = anova_lm(fit, typ=kind).drop(["Intercept", "Residual"], errors="ignore")
    cells = [cell.y.to_numpy() for _, cell in tests.groupby(factors)]
    return terms, tukey_hsd(*cells).pvalue[np.triu_indices(len(cells), 1)]


def accuracy(study: Path) -> None:
    worst = np.zeros(3)
    for seed in range(DESIGNS):
        tests = design([[5], [3, 2], [2, 4], [2, 2, 2], [3, 3]][seed % 5], 3, seed % 4 == 0, seed)
        kind = 2 + seed // 20
        write_study(study, tests, kind)
        output(study, POZZOLAN, "run", ".")
        terms = pd.read_parquet(study / "results/anova.parquet").dropna(subset="f")
        pairs = pd.read_parquet(study / "results/anova.pairs.parquet")
        theirs, tukey = peers(tests, kind)
        errors = [terms.f / theirs.F.to_numpy() - 1, terms.p - theirs["PR(>F)"].to_numpy(), pairs.p - tukey]
        worst = np.maximum(worst, [np.abs(error.to_numpy()).max() for error in errors])
    print(f"worst of {DESIGNS} designs: F {worst[0]:.0e}, p {worst[1]:.0e}, Tukey's p {worst[2]:.0e}")


def speed(study: Path) -> None:
    for tests in [design([4, 3], 3, True, 0), design([4, 3, 3], 3000, False, 0)]:
        write_study(study, tests, 2)
        ours = np.median([seconds(study, POZZOLAN, "run", ".", "--force", "anova") for _ in range(3)])
        started = time.perf_counter()
        peers(tests, 2)
        print(f"{len(tests)} rows: {ours:.3f} s against {time.perf_counter() - started:.2f} s", flush=True)


for part in [accuracy, speed]:
    with tempfile.TemporaryDirectory() as temporary:
        part(Path(temporary))
