"""This module finds the user's function, and gives it those of a node's settings that it has parameters for.

It also seeds the common random generators, so that a script which draws numbers is repeatable.
"""

from __future__ import annotations

import difflib
import functools
import inspect
import random
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .channel import Refusal
from .workspace import Workspace


class UserFunction(NamedTuple):
    # This is the function with its settings bound.
    call: Callable[..., Any]
    # These are the settings that it has no parameter for.
    other_settings: dict[str, Any]


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    # Importing torch is slow, so it is seeded only if a script has done that.
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def suggestion(wrong: str, known: list[str]) -> str:
    """Returns the end of a message that offers the name that was meant, or an empty text."""
    closest = difflib.get_close_matches(wrong, known, 1)
    return f"; did you mean `{closest[0]}`?" if closest else ""


def load_function(workspace: Workspace, request: dict[str, Any]) -> UserFunction:
    name = request["function"]
    seed = request["seed"]
    seed_everything(seed)
    script = workspace.import_script(request["file"])
    # A package may draw numbers as it is imported, which happens only in an interpreter's first call.
    seed_everything(seed)
    function = getattr(script, name, None)
    if not callable(function):
        raise Refusal(f"{request['file']} has no function `{name}`{suggestion(name, dir(script))}")

    parameters = inspect.signature(function).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    arguments = {"seed": seed} if "seed" in parameters else {}
    other_settings = {}
    for setting, value in request["arguments"].items():
        if takes_any or setting in parameters:
            arguments[setting] = value
        else:
            other_settings[setting] = value
    return UserFunction(functools.partial(function, **arguments), other_settings)
