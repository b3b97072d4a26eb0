"""Calling the user's function, and fitting, pickling and applying the estimators that it makes."""

from __future__ import annotations

import difflib
import functools
import importlib.metadata
import importlib.util
import inspect
import pickle
import random
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from .channel import Refusal
from .scripts import Workspace


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def hint(wrong: str, known: list[str]) -> str:
    return "".join(f"; did you mean `{meant}`?" for meant in difflib.get_close_matches(wrong, known, 1))


def prepare(workspace: Workspace, request: dict[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
    """The user's function with the settings that it takes, and the other settings."""
    name, seed = request["function"], request["seed"]
    seed_everything(seed)
    script = workspace.script(request["file"])
    seed_everything(seed)
    function = getattr(script, name, None)
    if not callable(function):
        raise Refusal(f"{request['file']} has no function `{name}`{hint(name, dir(script))}")
    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    given = {"seed": seed} if "seed" in parameters else {}
    given.update(
        {key: value for key, value in request["arguments"].items() if takes_any or key in parameters}
    )
    return functools.partial(function, **given), {
        k: v for k, v in request["arguments"].items() if k not in given
    }


def fit(
    make: Callable[[], Any], settings: dict[str, Any], x: pd.DataFrame, y: pd.Series, groups: pd.Series
) -> Any:
    estimator = make()
    if inspect.isclass(estimator) or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
        raise Refusal(f"the function returned {estimator!r}, not an estimator with `fit` and `predict`")
    if settings:
        known = list(estimator.get_params()) if hasattr(estimator, "get_params") else []
        for name in settings:
            if name not in known:
                raise Refusal(f"neither the function nor its estimator takes `{name}`{hint(name, known)}")
        estimator.set_params(**settings)
    tested = y.notna().to_numpy()
    if not tested.any():
        raise Refusal(f"no row has a value for `{y.name}`")
    extra = (
        {"groups": groups[tested].to_numpy()}
        if "groups" in inspect.signature(estimator.fit).parameters
        else {}
    )
    estimator.fit(x[tested].reset_index(drop=True), y[tested].astype(float).reset_index(drop=True), **extra)
    return estimator


def pickled(estimators: list[Any]) -> bytes:
    try:
        return pickle.dumps(estimators, protocol=5)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        # It also takes lambdas and inner classes, but its bytes may differ from run to run.
        if importlib.util.find_spec("cloudpickle"):
            return bytes(importlib.import_module("cloudpickle").dumps(estimators, protocol=5))
        remedy = "define its functions and classes at the top of the file, or install cloudpickle"
        raise Refusal(f"the estimator cannot be saved ({error}): {remedy}") from None


@functools.cache
def packages_by_module() -> dict[str, list[str]]:
    return dict(importlib.metadata.packages_distributions())


def packages(modules: set[str]) -> list[str]:
    return sorted({package.lower() for module in modules for package in packages_by_module().get(module, [])})


def predict(estimators: list[Any], x: pd.DataFrame) -> pa.Table:
    seed_everything(0)
    columns = {}
    for i, estimator in enumerate(estimators):
        values = np.asarray(estimator.predict(x.copy()) if len(x) else [], dtype=float)
        if values.size != len(x):
            raise Refusal(f"the estimator predicted the shape {values.shape} for {len(x)} rows")
        columns[str(i)] = values.reshape(-1)
    return pa.table(columns)
