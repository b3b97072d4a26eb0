"""Writes cases of measured and predicted values, and their scores by scikit-learn, SciPy and HydroErr.

python tests/peers/metrics.py tests/data/metrics
"""

import sys
from pathlib import Path

import HydroErr
import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

random = np.random.default_rng(0)
strength = random.uniform(10, 80, 40).round(1)
coarse = random.integers(3, 7, 30) * 10.0
cases = {
    "good": (strength, (strength + random.normal(0, 5, 40)).round(2)),
    "poor": (strength, random.uniform(20, 70, 40).round(2)),
    "tied": (coarse, coarse + random.integers(-1, 2, 30) * 10.0),
}
rows, scores = [], []
for case, (o, p) in cases.items():
    rows.append(pd.DataFrame({"case": case, "measured": o, "predicted": p}))
    power, passed = stats.linregress(np.log(o), np.log(p)), (o >= 40, p >= 40)
    scores.append(
        {
            "case": case,
            "rmse": metrics.root_mean_squared_error(o, p),
            "mse": metrics.mean_squared_error(o, p),
            "mae": metrics.mean_absolute_error(o, p),
            "r2": metrics.r2_score(o, p),
            "adjusted_r2": 1 - (1 - metrics.r2_score(o, p)) * (len(o) - 1) / (len(o) - 3 - 1),
            "mare": metrics.mean_absolute_percentage_error(o, p),
            "pearson": stats.pearsonr(o, p).statistic,
            "bias": HydroErr.me(p, o),
            "mape": HydroErr.mape(p, o),
            "willmott": HydroErr.d(p, o),
            "power_factor": np.exp(power.intercept),
            "power_exponent": power.slope,
            "power_r2": power.rvalue**2,
            "precision": metrics.precision_score(*passed),
            "recall": metrics.recall_score(*passed),
            "f1": metrics.f1_score(*passed),
            "roc_auc": metrics.roc_auc_score(passed[0], p),
        }
    )
folder = Path(sys.argv[1])
pd.concat(rows).to_csv(folder / "cases.csv", index=False)
pd.DataFrame(scores).to_csv(folder / "scores.csv", index=False)
