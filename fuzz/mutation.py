"""Makes random changes to JSON that keep it well-formed, and gives such files to the binary in a loop."""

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
# A message with one of these in it shows a fault in Pozzolan, and not an ordinary refusal of the input.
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
    """Yields each container with each of its keys. Of a long list, it yields only the ends."""
    keys: list[Any] = []
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list):
        keys = [0, 1, len(value) - 1] if len(value) > 12 else list(range(len(value)))
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutate(value: Any) -> None:
    """Deletes, repeats, alters or replaces one random part of a value, in place."""
    known = list(places(value))
    if not known:
        return
    owner, key = random.choice(known)
    donor, donor_key = random.choice(known)
    old = owner[key]
    draw = random.random()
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
        owner[key] = copy.deepcopy(random.choice([donor[donor_key], random.choice(NUMBERS + OTHERS)]))


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (6 << 30, 6 << 30))


def faults(folder: Path, *arguments: str) -> dict[str, str]:
    """Returns what the binary shows of a panic, a crash or a hang, by node. Any ordinary error is fine."""
    command = [POZZOLAN, *arguments, "--json", "--jobs", "1"]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=90, preexec_fn=limit_memory)
    except subprocess.TimeoutExpired:
        return {"": "it hangs"}
    if done.returncode not in (0, 1, 2):
        panic = done.stderr.decode(errors="replace").partition("panicked")[2]
        return {"": f"status {done.returncode}: {panic[:60]}"}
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
    end = time.monotonic() + float(sys.argv[1])
    findings = Path(sys.argv[2])
    tried = 0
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
