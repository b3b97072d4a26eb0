"""Tree SHAP on the mix-design study's model, beside the shap package on XGBoost with the same settings.

Both explain all 1,030 rows against 100 background rows. Pozzolan's time is that of its whole task, with
reading the model and writing the table.
"""

import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import shap
from timing import POZZOLAN, compare, seconds
from xgboost import XGBRegressor


def ours(folder: Path) -> float:
    seconds(folder, POZZOLAN, "run", ".", "drivers", "--force", "drivers")
    nodes = json.loads((folder / "results/run.json").read_text(encoding="utf-8"))["nodes"]
    return float(next(node["seconds"] for node in nodes if node["node"] == "drivers"))


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    seconds(folder, POZZOLAN, "new", ".", "--from", "mix-design")
    took = statistics.median(ours(folder) for _ in range(5))
    x = pd.read_parquet(folder / "results/drivers.parquet").value.to_numpy().reshape(1030, -1)
    y = pd.read_csv(folder / "data/strength.csv").iloc[:, -1]
model = XGBRegressor(n_estimators=800, learning_rate=0.04, max_depth=4, subsample=0.8, colsample_bytree=0.6)
model.fit(x, y)
started = time.perf_counter()
shap.TreeExplainer(model, np.array(x[::10][:100]), feature_perturbation="interventional").shap_values(x)
compare("tree SHAP", took, "shap", time.perf_counter() - started)
