"""Times the live page's calls at rest, while a training runs, and on a million rows."""

import json
import os
import random
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from timing import POZZOLAN, seconds

TOKEN = secrets.token_hex(16)
HEADERS = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
NODES = """
  large: { uses: table.read, with: { path: large.csv } }
  long: { uses: learn.forest, with: { trees: 5000 } }
  rows: { uses: model.dataset, in: { data: large }, with: { target: a } }
  training: { uses: model.fit, in: { data: rows, learner: long } }
outputs: [large, training, """


def call(server: HTTPConnection, address: str, body: object = None) -> Any:
    sent = None if body is None else json.dumps(body)
    server.request("POST" if sent else "GET", address, sent, HEADERS)
    reply = server.getresponse()
    answer = json.load(reply)
    if reply.status != 200:
        raise RuntimeError(answer["error"])
    return answer


def measure(name: str, count: int, work: Callable[[], object]) -> None:
    times = []
    for _ in range(count):
        started = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - started))
    times.sort()
    print(
        f"{name}: median {statistics.median(times):.1f} ms, 99th percentile {times[count * 99 // 100]:.1f} ms"
    )


def wait_for(server: HTTPConnection, node: str, states: list[str]) -> None:
    while True:
        cards = call(server, "/api/state")["nodes"]
        if any(card["node"] == node and card["state"] in states for card in cards):
            return
        time.sleep(0.1)


def run(server: HTTPConnection, study: Path) -> None:
    wait_for(server, "pareto", ["ran"])
    fields = call(server, "/api/form")["fields"]

    def ask(address: str) -> object:
        inputs = {field["name"]: random.uniform(*field["range"]) for field in fields}
        return call(server, address, {"inputs": inputs})

    measure("predict", 2000, lambda: ask("/api/predict"))
    measure("explain", 100, lambda: ask("/api/explain"))
    with open(study / "large.csv", "w", encoding="utf-8") as file:
        file.write("a,b,c,d,e,f,g,h\n")
        file.writelines(",".join(f"{random.random():.5f}" for _ in range(8)) + "\n" for _ in range(1_000_000))
    pipeline = study / "pipeline.yaml"
    text = pipeline.read_text(encoding="utf-8")
    pipeline.write_text(text.replace("\noutputs: [", NODES), encoding="utf-8")
    wait_for(server, "training", ["running"])
    measure("while training: predict", 2000, lambda: ask("/api/predict"))
    measure("while training: state", 500, lambda: call(server, "/api/state"))
    table = "/api/table?output=large"
    measure("a million rows: first page", 1, lambda: call(server, table))
    measure("a million rows: sorting", 1, lambda: call(server, f"{table}&sort=b"))
    measure(
        "a million rows: a page", 500, lambda: call(server, f"{table}&sort=b&start={random.randrange(10**6)}")
    )
    wait_for(server, "training", ["running"])


with tempfile.TemporaryDirectory() as name:
    seconds(Path(name), POZZOLAN, "new", ".", "--from", "mix-design")
    with open(Path(name, "events"), "w", encoding="utf-8") as events:
        command = [POZZOLAN, "serve", "--json", "--port", "0"]
        serving = subprocess.Popen(
            command, cwd=name, stdout=events, env=os.environ | {"POZZOLAN_TOKEN": TOKEN}
        )
    try:
        while not (printed := Path(name, "events").read_text(encoding="utf-8")):
            time.sleep(0.1)
        run(HTTPConnection(urlsplit(json.loads(printed.splitlines()[0])["url"]).netloc), Path(name))
    finally:
        serving.kill()
