"""Runs the mix-design study with scikit-learn, XGBoost, shap and pymoo.

python benches/peers/study.py OUTPUT_FOLDER
"""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shap
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from xgboost import XGBRegressor

ROOT = Path(__file__).parents[2]
out = Path(sys.argv[1])
out.mkdir(parents=True, exist_ok=True)
plt.switch_backend("Agg")


def features(rows: Any) -> Any:
    binder = rows[:, :3].sum(axis=1)
    water = rows[:, 3]
    return np.c_[rows[:, :7], np.log(rows[:, 7]), water / binder, water / rows[:, 0], binder]


def save(name: str) -> None:
    plt.savefig(out / name)
    plt.close()


table = pd.read_csv(ROOT / "tests/data/strength-with-folds.csv").to_numpy()
materials = pd.read_csv(ROOT / "pipelines/mix-design/data/materials.csv")
co2, cost, density = materials.iloc[:, 1:].to_numpy().T
x = features(table[:, :8])
y = table[:, 8]
folds = PredefinedSplit(table[:, 9])
svr = make_pipeline(StandardScaler(), SVR(C=10, gamma=0.1, epsilon=0.1))
learners = {
    "linear": make_pipeline(StandardScaler(), Ridge()),
    "forest": RandomForestRegressor(400, n_jobs=-1, random_state=0),
    "svr": TransformedTargetRegressor(svr, transformer=StandardScaler()),
    "boosting": XGBRegressor(
        n_estimators=800, learning_rate=0.04, max_depth=4, subsample=0.8, colsample_bytree=0.6
    ),
}
scores = {}
for name, learner in learners.items():
    predicted = cross_val_predict(learner, x, y, cv=folds)
    plt.scatter(y, predicted, s=4, label=name)
    scores[name] = np.sqrt(np.mean((predicted - y) ** 2))
pd.Series(scores, name="rmse [MPa]").rename_axis("learner").to_csv(out / "scores.csv")
save("parity.svg")

model = learners["boosting"].fit(x, y)
values = shap.TreeExplainer(model, x[::10][:100], feature_perturbation="interventional")(x)
shap.plots.beeswarm(values, show=False)
save("shap.svg")


class Mixes(Problem):
    def _evaluate(self, mixes: Any, result: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        rows = features(np.c_[mixes, np.full(len(mixes), 28)])
        result["F"] = np.c_[-model.predict(rows), mixes @ cost, mixes @ co2]
        volume = (mixes / density).sum(axis=1)
        result["G"] = np.c_[np.abs(volume - 1) - 0.01, 0.3 - rows[:, 8], rows[:, 8] - 0.7]


problem = Mixes(n_var=7, n_obj=3, n_ieq_constr=3, xl=table[:, :7].min(0), xu=table[:, :7].max(0))
front = minimize(problem, NSGA2(pop_size=100), ("n_gen", 200), seed=0)
pd.DataFrame(np.c_[front.X, front.F]).to_csv(out / "front.csv", index=False)
plt.scatter(front.F[:, 2], -front.F[:, 0], c=front.F[:, 1])
save("front.svg")
