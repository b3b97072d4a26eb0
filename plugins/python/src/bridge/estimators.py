"""This module fits, pickles and applies the estimators that the user's function makes."""

from __future__ import annotations

import functools
import importlib.metadata
import importlib.util
import inspect
import pickle
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .channel import Refusal
from .functions import UserFunction, seed_everything, suggestion

# It is fixed, so that a newer Python with another default saves the same bytes.
PICKLE_PROTOCOL = 5


def make_estimator(function: UserFunction) -> Any:
    """Calls the function, and gives the estimator the settings that the function did not take."""
    estimator = function.call()
    if inspect.isclass(estimator) or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise Refusal(f"the function returned {estimator!r}, not an estimator with `fit` and `predict`")
    if function.other_settings:
        known = list(estimator.get_params()) if hasattr(estimator, "get_params") else []
        for name in function.other_settings:
            if name not in known:
                hint = suggestion(name, known)
                raise Refusal(f"neither the function nor its estimator takes `{name}`{hint}")
        estimator.set_params(**function.other_settings)
    return estimator


def fit(function: UserFunction, features: pd.DataFrame, target: pd.Series, groups: pd.Series) -> Any:
    """Fits a new estimator on the rows that have a value for the target.

    Classes come as whole numbers from 0, since XGBoost takes no others. Measured numbers come as floats.
    """
    is_class = pd.api.types.is_integer_dtype(target)
    estimator = make_estimator(function)
    is_tested = target.notna().to_numpy()
    if not is_tested.any():
        raise Refusal(f"no row has a value for `{target.name}`")
    keywords = {}
    if "groups" in inspect.signature(estimator.fit).parameters:
        keywords["groups"] = groups[is_tested].to_numpy()
    tested_features = features[is_tested].reset_index(drop=True)
    tested_target = target[is_tested].reset_index(drop=True)
    if is_class and not hasattr(estimator, "predict_proba"):
        raise Refusal(
            f"`{target.name}` holds classes, so the estimator must be a classifier with `predict_proba`"
        )
    estimator.fit(tested_features, tested_target.astype(int if is_class else float), **keywords)
    return estimator


def pickled(estimators: list[Any]) -> bytes:
    try:
        return pickle.dumps(estimators, protocol=PICKLE_PROTOCOL)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        # cloudpickle also takes lambdas and inner classes. It comes second, since its bytes may differ from
        # run to run.
        if importlib.util.find_spec("cloudpickle"):
            return bytes(importlib.import_module("cloudpickle").dumps(estimators, protocol=PICKLE_PROTOCOL))
        remedy = "define its functions and classes at the top of the file, or install cloudpickle"
        raise Refusal(f"the estimator cannot be saved ({error}): {remedy}") from None


@functools.cache
def packages_by_module() -> dict[str, list[str]]:
    return dict(importlib.metadata.packages_distributions())


def packages_providing(modules: set[str]) -> list[str]:
    """Returns the installed packages that have these top-level modules, such as scikit-learn for sklearn."""
    packages = set()
    for module in modules:
        for package in packages_by_module().get(module, []):
            packages.add(package.lower())
    return sorted(packages)


def predict(estimators: list[Any], features: pd.DataFrame) -> pa.Table:
    """Returns a column for each estimator. The plugin takes them by position."""
    seed_everything(0)
    rows = len(features)
    columns = {}
    for i, estimator in enumerate(estimators):
        # scikit-learn refuses a frame with no rows, and an estimator may change the frame that it is given.
        predicted = estimator.predict(features.copy()) if rows else []
        values = np.asarray(predicted, dtype=float)
        if values.size != rows:
            raise Refusal(f"the estimator predicted the shape {values.shape} for {rows} rows")
        columns[str(i)] = values.reshape(-1)
    return pa.table(columns)


def probabilities(estimator: Any, features: pd.DataFrame, classes: int) -> pa.Table:
    """Returns a column for each class, in the order of their numbers."""
    seed_everything(0)
    shape = (len(features), classes)
    values = np.asarray(estimator.predict_proba(features), dtype=float) if len(features) else np.zeros(shape)
    if values.shape != shape:
        raise Refusal(f"`predict_proba` gave the shape {values.shape}, where {shape} was due")
    return pa.table({str(i): values[:, i] for i in range(classes)})
