"""Changes to JSON that keep it well-formed, and the loop that gives such files to the binary."""

import copy
import json
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
POZZOLAN = str(ROOT / "target/release/pozzolan")
NUMBERS = [
    0,
    1,
    -1,
    2,
    3,
    64,
    65,
    255,
    4096,
    10**6,
    2**31,
    2**32 - 1,
    2**53,
    2**64 - 1,
    0.5,
    -0.5,
    1e-300,
    1e300,
]
OTHERS: list[Any] = [
    None,
    True,
    "",
    " ",
    "é≥",
    "$",
    "${",
    "a.b",
    "[",
    "{x}",
    "**",
    "1/0",
    "x" * 300,
    [],
    {},
    [[]],
    [None],
]
SIGNS = [
    "panicked",
    "crashed",
    "was killed",
    "timeout of",
    "allocation of",
    "overflowed its stack",
    "gave no answer",
]


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each container with one of its keys. Of a long list, only the ends."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in [*keys[:2], keys[-1]] if isinstance(value, list) and len(value) > 12 else keys:
        yield value, key
        yield from places(value[key])


def mutate(value: Any) -> None:
    if not (known := list(places(value))):
        return
    (owner, key), (donor, own) = random.choice(known), random.choice(known)
    old, draw = owner[key], random.random()
    if draw < 0.15:
        del owner[key]
    elif draw < 0.25 and isinstance(owner, list):
        owner.append(copy.deepcopy(old))
    elif draw < 0.8 and isinstance(old, int | float):
        owner[key] = random.choice([*NUMBERS, old + 1, old - 1, -old])
    elif draw < 0.6 and isinstance(old, str):
        cut = random.randrange(len(old) + 1)
        owner[key] = old[:cut] + random.choice([*"(){}[]$*.,`'/^-é", ""]) + old[cut + random.randrange(3) :]
    else:
        owner[key] = copy.deepcopy(random.choice([donor[own], random.choice(NUMBERS + OTHERS)]))


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (6 << 30, 6 << 30))


def faults(folder: Path, *arguments: str) -> dict[str, str]:
    """What the binary shows of a panic, a crash or a hang, by node. Any ordinary error is fine."""
    command = [POZZOLAN, *arguments, "--json", "--jobs", "1"]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=90, preexec_fn=limit_memory)
    except subprocess.TimeoutExpired:
        return {"": "it hangs"}
    if done.returncode not in (0, 1, 2):
        return {
            "": f"status {done.returncode}: "
            + done.stderr.decode(errors="replace").partition("panicked")[2][:60]
        }
    events = [json.loads(line) for line in done.stdout.splitlines()]
    said = {event.get("node", ""): event.get("reason", event.get("message", "")) for event in events}
    return {
        node: line
        for node, text in said.items()
        for line in text.splitlines()
        if any(sign in line for sign in SIGNS)
    }


def loop(attempt: Callable[[Path], tuple[int, dict[Path, str]]]) -> None:
    """`attempt` makes files in a folder, and returns their number and those that showed a fault."""
    end, findings, tried = time.monotonic() + float(sys.argv[1]), Path(sys.argv[2]), 0
    seen: set[str] = set()
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            count, found = attempt(Path(folder))
            tried += count
            for file, fault in found.items():
                if (kind := "".join(filter(str.isalpha, fault))) not in seen:
                    seen.add(kind)
                    kept = shutil.copytree(file.parent, findings / str(len(seen)), dirs_exist_ok=True)
                    print(Path(kept, file.name), fault, flush=True)
    print(f"{tried} files, {len(seen)} kinds of fault")
    sys.exit(bool(seen))
