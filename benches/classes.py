"""Scores and times the learners of classes beside scikit-learn's forest and XGBoost, on the same folds.

python benches/classes.py TABLES [scores] [shuffled] [speed]

TABLES has `beams-frp-strengthened/Database FRP flexural.xlsx` and the tables that `sources.py` reads.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, StratifiedGroupKFold, cross_val_predict
from sources import sets_of_tests
from timing import POZZOLAN, output, task_seconds
from xgboost import XGBClassifier

LEARNERS = ["auto", "forest", "boosting", "linear", "mlp"]
# These are the defaults of `learn.boosting`.
BOOSTING = {"learning_rate": 0.04, "max_depth": 4, "subsample": 0.8, "colsample_bytree": 0.6}
NOT_FEATURES = ["kind", "study", "fold"]


def tables(folder: Path) -> dict[str, pd.DataFrame]:
    """Each has its class under `kind`, and its groups under `study`."""
    sheet = pd.read_excel(folder / "beams-frp-strengthened/Database FRP flexural.xlsx").rename(
        columns=str.strip
    )
    beams = sheet[["b", "h", "L0", "a", "d", "A_s", "f_y", "f_c'", "t_f", "b_f", "E_f", "f_fu"]]
    beams = beams.apply(pd.to_numeric, errors="coerce").rename(columns={"f_c'": "f_c"})
    beams = beams.assign(
        carbon=(sheet.iloc[:, 19] == "C") * 1,
        anchored=(sheet.Anchor == "Y") * 1,
        kind=sheet.iloc[:, 24].str.strip(),
        study=pd.factorize(sheet.Reference.ffill())[0],
    )
    found = {"failure modes": beams.dropna()}
    for name, tests in sets_of_tests(folder).items():
        thirds = pd.qcut(tests.strength, 3, labels=["weak", "middling", "strong"]).astype(str)
        found[name] = tests.drop(columns="strength").assign(kind=thirds).rename(columns={"mix": "study"})
    return found


def write_study(study: Path, table: pd.DataFrame) -> pd.DataFrame:
    """Returns the table with its folds."""
    folds = np.zeros(len(table), dtype=int)
    splitter = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    for fold, (_, rows) in enumerate(splitter.split(table, table.kind, table.study)):
        folds[rows] = fold
    table = table.assign(fold=folds)
    table.to_parquet(study / "tests.parquet", index=False)
    features = ", ".join(table.columns.drop(NOT_FEATURES))
    nodes = "".join(
        f"  {name}: {{ uses: model.validate, in: {{ data: dataset, learner: learn.{name} }} }}\n"
        for name in LEARNERS
    )
    (study / "pipeline.yaml").write_text(
        "pozzolan: 1\nnodes:\n  tests: { uses: table.read, with: { path: tests.parquet } }\n"
        "  dataset:\n    uses: model.dataset\n    in: { data: tests }\n"
        f"    with: {{ target: kind, features: [{features}], group_by: study, folds: fold }}\n"
        f"{nodes}outputs: [{', '.join(LEARNERS)}]\n"
    )
    return table


def peer(estimator: Any, table: pd.DataFrame, processes: int = 1) -> tuple[float, float]:
    """Returns the log loss and the seconds."""
    classes = pd.factorize(table.kind, sort=True)[0]
    features = table.drop(columns=NOT_FEATURES).to_numpy(float)
    started = time.perf_counter()
    folds = PredefinedSplit(table.fold)
    found = cross_val_predict(
        estimator, features, classes, cv=folds, method="predict_proba", n_jobs=processes
    )
    return log_loss(classes, found), time.perf_counter() - started


def compare(study: Path, name: str, table: pd.DataFrame) -> None:
    table = write_study(study, table)
    output(study, POZZOLAN, "run", ".")
    ours = {learner: pd.read_csv(study / f"results/{learner}.csv").iloc[0] for learner in LEARNERS}
    losses = {learner: scores.log_loss for learner, scores in ours.items()}
    losses["frequencies"] = ours["auto"].baseline_log_loss
    losses["scikit-learn's forest"] = peer(RandomForestClassifier(400, random_state=0), table, 2)[0]
    matched = XGBClassifier(n_estimators=800, **BOOSTING)
    losses["XGBoost"] = min(peer(estimator, table)[0] for estimator in [XGBClassifier(), matched])
    print(f"{name}: " + ", ".join(f"{learner} {loss:.3f}" for learner, loss in losses.items()), flush=True)


def scores(study: Path, folder: Path) -> None:
    for name, table in tables(folder).items():
        compare(study, name, table)


def shuffled(study: Path, folder: Path) -> None:
    beams = tables(folder)["failure modes"]
    for seed in range(3):
        compare(study, "shuffled", beams.assign(kind=np.random.default_rng(seed).permutation(beams.kind)))


def speed(study: Path, folder: Path) -> None:
    features, classes = make_classification(20_000, 20, n_informative=10, n_classes=3, random_state=0)
    large = pd.DataFrame(features).add_prefix("x").assign(kind=np.array(["a", "b", "c"])[classes])
    peers: dict[str, Callable[[int], Any]] = {
        "forest": lambda threads: RandomForestClassifier(400, n_jobs=threads, random_state=0),
        "boosting": lambda threads: XGBClassifier(n_estimators=800, n_jobs=threads, **BOOSTING),
    }
    for table in [tables(folder)["failure modes"], large.assign(study=large.index // 4)]:
        table = write_study(study, table)
        runs = 3 if len(table) < 5000 else 1
        for learner, make in peers.items():
            ours = np.median([task_seconds(study, learner) for _ in range(runs)])
            theirs = min(peer(make(3 - processes), table, processes)[1] for processes in [1, 2] * runs)
            print(f"{learner}, {len(table)} rows: {ours:.2f} s against {theirs:.2f} s", flush=True)


for part in [scores, shuffled, speed]:
    if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
        with tempfile.TemporaryDirectory() as temporary:
            part(Path(temporary), Path(sys.argv[1]))
