"""This module has the pipes to the plugin.

They start as standard input and output. They are moved aside at once, so that a script which prints or reads
never meets them. A message is a line of JSON, followed by the blobs whose lengths it lists.
"""

from __future__ import annotations

import json
import os
import queue
import sys
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple


class Refusal(Exception):
    """A failure whose message says enough, so that the user is shown no traceback."""


class Message(NamedTuple):
    body: Any
    # Each is an Arrow stream or a pickle.
    blobs: list[bytes]


class Channel:
    def __init__(self) -> None:
        self.input = os.fdopen(os.dup(0), "rb")
        self.output = os.fdopen(os.dup(1), "wb")
        # From now on a script reads nothing from standard input, and prints to standard error.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.received: queue.SimpleQueue[Message] = queue.SimpleQueue()
        # A script's threads may import modules, and so send messages, at the same time.
        self.lock = threading.RLock()
        self.process_id = os.getpid()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self.release_pipes)
        threading.Thread(target=self.listen, daemon=True).start()
        self.output.write(b"pozzolan:ready\n")
        self.output.flush()

    def release_pipes(self) -> None:
        """Runs in a forked child. If that kept the pipes open, the plugin would not see this process end."""
        with open(os.devnull, "r+b") as nothing:
            for pipe in (self.input, self.output):
                os.dup2(nothing.fileno(), pipe.fileno(), inheritable=False)

    def listen(self) -> None:
        """Queues the plugin's messages. It ends the process when the plugin has gone, even amid a fit."""
        try:
            for line in self.input:
                header = json.loads(line)
                blobs = [self.input.read(size) for size in header["blobs"]]
                self.received.put(Message(header["body"], blobs))
        finally:
            os._exit(0)

    def receive(self) -> Message:
        return self.received.get()

    def send(self, body: Any, blobs: Sequence[bytes] = ()) -> None:
        header = {"body": body, "blobs": [len(blob) for blob in blobs]}
        with self.lock:
            self.output.write(json.dumps(header).encode() + b"\n")
            self.output.writelines(blobs)
            self.output.flush()

    def depend_on(self, path: str) -> None:
        """Makes the task's result depend on a file as it is now, and waits until the host has noted that."""
        # A script may fork, and a child would never hear the answer.
        if os.getpid() == self.process_id:
            with self.lock:
                self.send({"file": path})
                self.receive()
