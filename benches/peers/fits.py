"""Fits five folds of one learner as a Python user would, and prints the seconds and the RMSE as JSON.

python fits.py LEARNER DATA.npz PROCESSES

Two cores are used either by two processes with a thread each, or by one with two. Imports are not timed.
"""

import json
import multiprocessing
import os
import sys
import time
import warnings
from typing import Any

LEARNER = sys.argv[1]
DATA = sys.argv[2]
PROCESSES = int(sys.argv[3])
THREADS = 2 // PROCESSES
os.environ["OMP_NUM_THREADS"] = str(THREADS)
warnings.simplefilter("ignore")

import numpy as np  # noqa: E402

X, Y, FOLDS, GROUPS = (np.load(DATA)[name] for name in ("x", "y", "folds", "groups"))


def standardised(fit: Any) -> Any:
    def scaled(train: Any, test: Any) -> Any:
        z, y = (X - X[train].mean(0)) / X[train].std(0), Y[train]
        return fit(z[train], (y - y.mean()) / y.std(), z[test]) * y.std() + y.mean()

    return scaled


def xgboost(**settings: Any) -> Any:
    from xgboost import XGBRegressor

    study = {"n_estimators": 800, "learning_rate": 0.04, "max_depth": 4}
    return XGBRegressor(**study | settings, subsample=0.8, colsample_bytree=0.6, n_jobs=THREADS)


def boosting(train: Any, test: Any) -> Any:
    return xgboost().fit(X[train], Y[train]).predict(X[test])


def forest(train: Any, test: Any) -> Any:
    from sklearn.ensemble import RandomForestRegressor

    return RandomForestRegressor(400, n_jobs=THREADS, random_state=0).fit(X[train], Y[train]).predict(X[test])


def tuned(train: Any, test: Any) -> Any:
    from pymoo.algorithms.soo.nonconvex.pso import PSO
    from pymoo.optimize import minimize
    from pymoo.problems.functional import FunctionalProblem
    from sklearn.model_selection import GroupKFold, cross_val_predict

    x, y = X[train], Y[train]

    def model(point: Any) -> Any:
        return xgboost(
            learning_rate=np.exp(point[0]), max_depth=round(point[1]), n_estimators=round(point[2])
        )

    def error(point: Any) -> float:
        held = cross_val_predict(model(point), x, y, cv=GroupKFold(3), groups=GROUPS[train])
        return float(np.sqrt(np.mean((held - y) ** 2)))

    problem = FunctionalProblem(3, error, xl=[np.log(0.01), 1.51, 100], xu=[np.log(0.3), 6.49, 800])
    return model(minimize(problem, PSO(pop_size=10), ("n_gen", 4), seed=0).X).fit(x, y).predict(X[test])


def process(x: Any, y: Any, unseen: Any) -> Any:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    kernel = ConstantKernel() * Matern(np.full(x.shape[1], 5.0), nu=2.5) + WhiteKernel(0.02)
    return GaussianProcessRegressor(kernel).fit(x, y).predict(unseen)


def network(x: Any, y: Any, unseen: Any) -> Any:
    import torch
    from torch import nn

    torch.manual_seed(0)
    features = x.shape[1]
    if LEARNER == "mlp":
        layers = nn.Sequential(
            nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)
        )
    else:
        layers = nn.ModuleList([nn.LSTM(features, 100, batch_first=True), nn.Linear(100, 1)])

    def forward(rows: Any) -> Any:
        if LEARNER == "mlp":
            return layers(rows)[:, 0]
        # As in `learn.lstm`, each step has one feature, in a place of its own.
        lstm, head = layers
        states, _ = lstm(rows.diag_embed())
        return head(states[:, -1])[:, 0]

    x, y, unseen = (torch.tensor(array, dtype=torch.float32) for array in (x, y, unseen))
    adam = torch.optim.AdamW(layers.parameters(), 0.005, weight_decay=0.05, fused=True)
    for _ in range(100 if LEARNER == "mlp" else 20):
        for rows in torch.randperm(len(y)).split(64):
            adam.zero_grad()
            nn.functional.mse_loss(forward(x[rows]), y[rows]).backward()
            adam.step()
    return forward(unseen).detach().numpy()


FITS = {"boosting": boosting, "forest": forest, "tuned": tuned, "gaussian_process": standardised(process)}


def fold(number: int, rows: Any = True) -> Any:
    return FITS.get(LEARNER, standardised(network))((FOLDS != number) & rows, FOLDS == number)


def warm_up(ready: Any) -> None:
    """A fit on a few rows brings in all the imports."""
    fold(FOLDS[0], np.arange(len(Y)) % (len(Y) // 20) == 0)
    ready.wait()


if __name__ == "__main__":
    barrier = multiprocessing.Barrier(PROCESSES + 1)
    predicted = np.zeros_like(Y)
    with multiprocessing.Pool(PROCESSES, warm_up, [barrier]) as pool:
        barrier.wait(600)
        started = time.perf_counter()
        numbers = np.unique(FOLDS)
        for number, held_out in zip(numbers, pool.map(fold, numbers, 1), strict=True):
            predicted[FOLDS == number] = held_out
        print(json.dumps([time.perf_counter() - started, np.sqrt(np.mean((predicted - Y) ** 2))]))
