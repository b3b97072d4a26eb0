"""Stores scikit-learn's predictions for the tests of `learn.linear` and `learn.svr`.

python tests/peers/classical.py
"""

import json
from pathlib import Path

import numpy as np
from sklearn import (  # type: ignore[import-untyped]
    compose,
    linear_model,
    pipeline,
    preprocessing,
    svm,
)

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "pipelines/mix-design/data/strength.csv"
FIXTURE = ROOT / "plugins/classical/fixtures/scikit-learn.json"


def main() -> None:
    table = np.loadtxt(DATA, delimiter=",", skiprows=1)
    # The binder is a sum of other features, and the last feature is constant.
    binder = table[:, :3].sum(axis=1).round(6)
    x = np.column_stack([table[:, :8], binder, np.full(len(table), 20.0)])
    training, y, unseen = x[::12], table[::12, 8], x[5::48]
    learners = {
        "ridge": linear_model.Ridge(),
        "least_squares": linear_model.LinearRegression(),
        "svr": svm.SVR(C=10, gamma=0.1, epsilon=0.1),
        "svr_defaults": svm.SVR(),
    }
    predictions = {}
    for name, learner in learners.items():
        model = compose.TransformedTargetRegressor(
            pipeline.make_pipeline(preprocessing.StandardScaler(), learner),
            transformer=preprocessing.StandardScaler(),
        )
        predictions[name] = model.fit(training, y).predict(unseen).tolist()
    stored = {
        "x": training.tolist(),
        "y": y.tolist(),
        "unseen": unseen.tolist(),
        "predictions": predictions,
    }
    FIXTURE.write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    main()
