"""This module answers the plugin's calls, one at a time: `table`, `fit` and `predict`.

Whatever the user's code raises is sent back as a failure, and the interpreter lives on for the next call.
"""

from __future__ import annotations

import ast
import os
import pickle
import sys
import traceback
from typing import Any, NamedTuple

from . import estimators, frames
from .channel import Channel, Message, Refusal
from .files import audit_hook
from .functions import load_function
from .workspace import Workspace


class LoadedModel(NamedTuple):
    workspace: Workspace
    # There is one for each target.
    estimators: list[Any]


# So many models stay unpickled, which should be more than one search or blend uses at once. More would hold
# more memory, and with too few each prediction would have to unpickle its model again.
MOST_LOADED = 16
# The keys are the plugin's numbers for the models. The one that was used last comes last.
LOADED: dict[int, LoadedModel] = {}
# Frames from files whose names start so belong to the bridge or to importing, and would only distract.
HIDDEN_FRAMES = (
    "<bridge",
    "<frozen importlib",
    os.path.dirname(traceback.__file__) + os.sep + "importlib",
    ast.__file__,
)


def table(channel: Channel, request: dict[str, Any], blobs: list[bytes]) -> Message:
    """Calls the user's function with a frame for each blob, and replies with the table that it returns."""
    workspace = Workspace(channel, sources={}, digests={})
    with workspace.activated():
        function = load_function(workspace, request)
        if function.other_settings:
            unknown = next(iter(function.other_settings))
            raise Refusal(f"`{request['function']}` has no parameter `{unknown}`")
        returned = function.call(*map(frames.read, blobs))
        return Message(None, [frames.write(frames.as_table(returned, request["function"]))])


def fit(channel: Channel, request: dict[str, Any], blobs: list[bytes]) -> Message:
    """Fits an estimator for each target, and replies with their pickle and what unpickling it needs."""
    workspace = Workspace(channel, sources={}, digests={})
    features, targets, groups = map(frames.read, blobs)
    with workspace.activated():
        function = load_function(workspace, request)
        fitted = [estimators.fit(function, features, targets[name], groups["group"]) for name in targets]
        pickled = estimators.pickled(fitted)
    code = {
        "sources": workspace.sources,
        "digests": workspace.digests_of_data(),
        "packages": estimators.packages_providing(workspace.imported_names),
    }
    return Message(code, [pickled])


def predict(channel: Channel, request: dict[str, Any], blobs: list[bytes]) -> Message:
    """Predicts for the features in the first blob. The reply's body says whether the model was at hand.

    If it was not, the plugin asks again with the model's sources, and with its pickle as a second blob.
    """
    model_id = request["id"]
    if "sources" in request:
        workspace = Workspace(channel, request["sources"], request["digests"])
        with workspace.activated():
            LOADED[model_id] = LoadedModel(workspace, pickle.loads(blobs[1]))
    if model_id not in LOADED:
        return Message(False, [])

    # Putting the model back moves it to the end, so that those which are dropped have been idle longest.
    model = LOADED.pop(model_id)
    LOADED[model_id] = model
    for oldest in list(LOADED)[:-MOST_LOADED]:
        del LOADED[oldest]
    with model.workspace.activated():
        features = frames.read(blobs[0])
        if request["classes"]:
            predicted = estimators.probabilities(model.estimators[0], features, request["classes"])
        else:
            predicted = estimators.predict(model.estimators, features)
        return Message(True, [frames.write(predicted)])


def describe_failure(error: BaseException) -> str:
    """Returns the error's first line, and then its traceback through the user's code."""
    if isinstance(error, Refusal):
        return str(error)
    trace = traceback.TracebackException.from_exception(error)
    trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith(HIDDEN_FRAMES)]
    summary = f"{type(error).__name__}: {error}".strip().splitlines()[0]
    text = f"Python raised {summary}\n{''.join(trace.format()).rstrip()}"
    # A message may hold lone surrogates, which the plugin could not read as UTF-8.
    return text.encode(errors="replace").decode()


def serve() -> None:
    handlers = {"table": table, "fit": fit, "predict": predict}
    channel = Channel()
    sys.addaudithook(audit_hook)
    while True:
        call = channel.receive()
        name, request = call.body
        try:
            reply = handlers[name](channel, request, call.blobs)
        # A script that calls `sys.exit` fails like any other.
        except BaseException as error:
            channel.send({"failed": describe_failure(error)})
        else:
            channel.send({"done": reply.body}, reply.blobs)
