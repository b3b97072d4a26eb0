"""Answers the plugin's calls, one at a time."""

from __future__ import annotations

import ast
import os
import pickle
import sys
import traceback
from typing import Any

from . import estimators, frames
from .channel import Channel, Refusal
from .files import digest_of, from_study, note_opening
from .scripts import Workspace

Reply = tuple[Any, list[bytes]]

# More than one search or blend uses at once.
MOST_LOADED = 16
LOADED: dict[int, tuple[Workspace, list[Any]]] = {}


def table(channel: Channel, request: dict[str, Any], blobs: list[bytes]) -> Reply:
    workspace = Workspace(channel, {}, {})
    with workspace.entered():
        function, others = estimators.prepare(workspace, request)
        for name in others:
            raise Refusal(f"`{request['function']}` has no parameter `{name}`")
        returned = function(*map(frames.read, blobs))
        return None, [frames.write(frames.as_table(returned, request["function"]))]


def fit(channel: Channel, request: dict[str, Any], blobs: list[bytes]) -> Reply:
    workspace = Workspace(channel, {}, {})
    x, targets, groups = map(frames.read, blobs)
    with workspace.entered():
        make, settings = estimators.prepare(workspace, request)
        fitted = [estimators.fit(make, settings, x, targets[name], groups["group"]) for name in targets]
        saved = estimators.pickled(fitted)
    modules = {source["path"] for source in workspace.sources.values()}
    digests = {
        from_study(path): digest_of(path) for path in workspace.data if from_study(path) not in modules
    }
    packages = estimators.packages(workspace.imported)
    return {"sources": workspace.sources, "digests": digests, "packages": packages}, [saved]


def predict(channel: Channel, request: dict[str, Any], blobs: list[bytes]) -> Reply:
    """Says whether it had the model. If not, it is asked again with the pickle."""
    if "sources" in request:
        workspace = Workspace(channel, request["sources"], request["digests"])
        with workspace.entered():
            LOADED[request["id"]] = workspace, pickle.loads(blobs[1])
    if request["id"] not in LOADED:
        return False, []
    workspace, fitted = LOADED[request["id"]] = LOADED.pop(request["id"])
    for oldest in list(LOADED)[:-MOST_LOADED]:
        del LOADED[oldest]
    with workspace.entered():
        return True, [frames.write(estimators.predict(fitted, frames.read(blobs[0])))]


def account(error: BaseException) -> str:
    """The error, then its traceback without the bridge's own frames."""
    if isinstance(error, Refusal):
        return str(error)
    trace = traceback.TracebackException.from_exception(error)
    machinery = (
        "<bridge",
        "<frozen importlib",
        os.path.dirname(traceback.__file__) + os.sep + "importlib",
        ast.__file__,
    )
    trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith(machinery)]
    summary = f"{type(error).__name__}: {error}".strip().splitlines()[0]
    text = f"Python raised {summary}\n{''.join(trace.format()).rstrip()}"
    return text.encode(errors="replace").decode()


def serve() -> None:
    channel = Channel()
    sys.addaudithook(note_opening)
    while True:
        (name, request), blobs = channel.messages.get()
        try:
            reply, blobs = {"table": table, "fit": fit, "predict": predict}[name](channel, request, blobs)
            body = {"done": reply}
        except BaseException as error:
            body, blobs = {"failed": account(error)}, []
        channel.send(body, blobs)
