"""The pipes to the plugin. They are moved aside, so that a script which prints or reads never meets them."""

from __future__ import annotations

import json
import os
import queue
import sys
import threading
from collections.abc import Sequence
from typing import Any


class Refusal(Exception):
    """A failure that needs no traceback."""


class Channel:
    def __init__(self) -> None:
        self.input = os.fdopen(os.dup(0), "rb")
        self.output = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.messages: queue.SimpleQueue[tuple[Any, list[bytes]]] = queue.SimpleQueue()
        self.turn = threading.RLock()
        self.process = os.getpid()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self.let_go)
        threading.Thread(target=self.listen, daemon=True).start()
        self.output.write(b"pozzolan:ready\n")
        self.output.flush()

    def let_go(self) -> None:
        """A child that kept the pipes open would hide this process's end."""
        with open(os.devnull, "r+b") as nothing:
            for pipe in (self.input, self.output):
                os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)

    def listen(self) -> None:
        """Ends the process when the worker has gone, even amid a fit."""
        try:
            for line in self.input:
                message = json.loads(line)
                self.messages.put((message["body"], [self.input.read(size) for size in message["blobs"]]))
        finally:
            os._exit(0)

    def send(self, body: Any, blobs: Sequence[bytes] = ()) -> None:
        with self.turn:
            self.output.write(
                json.dumps({"body": body, "blobs": [len(blob) for blob in blobs]}).encode() + b"\n"
            )
            self.output.writelines(blobs)
            self.output.flush()

    def depend_on(self, path: str) -> None:
        """Makes the task's result depend on a file, as it is now."""
        # A script may fork, and a child would never hear the answer.
        if os.getpid() == self.process:
            with self.turn:
                self.send({"file": path})
                self.messages.get()
