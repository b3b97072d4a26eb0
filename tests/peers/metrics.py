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
for case, (measured, predicted) in cases.items():
    rows.append(pd.DataFrame({"case": case, "measured": measured, "predicted": predicted}))
    power = stats.linregress(np.log(measured), np.log(predicted))
    passed = (measured >= 40, predicted >= 40)
    scores.append(
        {
            "case": case,
            "rmse": metrics.root_mean_squared_error(measured, predicted),
            "mse": metrics.mean_squared_error(measured, predicted),
            "mae": metrics.mean_absolute_error(measured, predicted),
            "r2": metrics.r2_score(measured, predicted),
            "adjusted_r2": 1
            - (1 - metrics.r2_score(measured, predicted)) * (len(measured) - 1) / (len(measured) - 3 - 1),
            "mare": metrics.mean_absolute_percentage_error(measured, predicted),
            "pearson": stats.pearsonr(measured, predicted).statistic,
            "bias": HydroErr.me(predicted, measured),
            "mape": HydroErr.mape(predicted, measured),
            "willmott": HydroErr.d(predicted, measured),
            "power_factor": np.exp(power.intercept),
            "power_exponent": power.slope,
            "power_r2": power.rvalue**2,
            "precision": metrics.precision_score(*passed),
            "recall": metrics.recall_score(*passed),
            "f1": metrics.f1_score(*passed),
            "roc_auc": metrics.roc_auc_score(passed[0], predicted),
        }
    )
folder = Path(sys.argv[1])
pd.concat(rows).to_csv(folder / "cases.csv", index=False)
pd.DataFrame(scores).to_csv(folder / "scores.csv", index=False)
