"""Times Tree SHAP on the mix-design study's boosted model, beside the shap package on a like XGBoost model.

Both explain all 1,030 rows against 100 background rows. Pozzolan's time is that of its whole task, with
reading the model and writing the table.
"""

import statistics
import time
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from timing import POZZOLAN, Race, seconds, task_seconds
from xgboost import XGBRegressor


def race(folder: Path) -> Race:
    seconds(folder, POZZOLAN, "new", ".", "--from", "mix-design")
    pipeline = folder / "pipeline.yaml"
    text = pipeline.read_text(encoding="utf-8")
    pipeline.write_text(text.replace("learner: auto", "learner: boosting"), encoding="utf-8")
    ours = statistics.median(task_seconds(folder, "drivers") for _ in range(5))
    drivers = pd.read_parquet(folder / "results/drivers.parquet")
    x = drivers.value.to_numpy().reshape(1030, -1)
    model = XGBRegressor(
        n_estimators=800, learning_rate=0.04, max_depth=4, subsample=0.8, colsample_bytree=0.6
    )
    model.fit(x, pd.read_csv(folder / "data/strength.csv").iloc[:, -1])
    started = time.perf_counter()
    explainer = shap.TreeExplainer(model, np.array(x[::10][:100]), feature_perturbation="interventional")
    values = explainer.shap_values(x)
    theirs = time.perf_counter() - started
    rows = drivers.groupby("row")
    misses = [rows.shap.sum() + rows.base.first() - rows.prediction.first()]
    misses.append(values.sum(axis=1) + explainer.expected_value - model.predict(x))
    return Race(ours, theirs, "sums off by {:.0e}, {:.0e}".format(*(np.abs(miss).max() for miss in misses)))
