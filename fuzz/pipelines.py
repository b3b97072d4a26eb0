"""Gives `pozzolan check` the shipped pipelines with a few changes, to their values or to their text."""

import random
import shutil
from pathlib import Path

import yaml
from mutation import ROOT, faults, loop, mutate

STUDIES = [path.parent for path in ROOT.glob("pipelines/*/pipeline.yaml")]
PIECES = [
    "&a ",
    "*a",
    "<<: ",
    "!!str ",
    "? ",
    "- ",
    "|\n",
    "---\n",
    "\t",
    "\r",
    "\ufeff",
    "\0",
    "é",
    *"{}[]:,'\"#\n",
]


def attempt(folder: Path) -> tuple[int, dict[Path, str]]:
    study = random.choice(STUDIES)
    copy = folder / study.name
    if not copy.exists():
        shutil.copytree(study / "data", copy / "data")
    text = (study / "pipeline.yaml").read_text(encoding="utf-8")
    if random.random() < 0.7:
        pipeline = yaml.load(text, yaml.CSafeLoader)
        for _ in range(random.randint(1, 12)):
            mutate(pipeline)
        text = yaml.dump(pipeline, Dumper=yaml.CSafeDumper, default_flow_style=None, allow_unicode=True)
    else:
        for _ in range(random.randint(1, 3)):
            cut = random.randrange(len(text))
            text = text[:cut] + random.choice(PIECES) + text[cut + random.choice([0, 0, 1, 20]) :]
    file = copy / f"{study.name}.yaml"
    file.write_text(text, encoding="utf-8")
    found = faults(copy, "check", file.name)
    return 1, {file: found.popitem()[1]} if found else {}


loop(attempt)
