"""Measures the scores, speed and memory of the crack networks on public photos, beside PyTorch.

The first argument is a folder with `deepcrack`, `crackforest` and `patches`, which are not shipped. The
second is a Python that has PyTorch. Any further ones choose among `speed`, `memory`, `patches` and
`segmentation`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from PIL import Image
from timing import POZZOLAN, ROOT, peak, seconds

PHOTOS = Path(sys.argv[1]).resolve().as_posix()
NODES = f"""
  forest:    {{ uses: image.read, with: {{ path: "{PHOTOS}/crackforest/images", masks: ../masks }} }}
  on_forest: {{ uses: model.score, in: {{ model: segmenter, data: forest }} }}
  in_forest: {{ uses: crack.detect, in: {{ data: forest }} }}
  ridges_on_forest: {{ uses: model.score, in: {{ data: in_forest }} }}
  patches:   {{ uses: image.read, with: {{ path: "{PHOTOS}/patches/train/{{label}}/*" }} }}
  unseen:    {{ uses: image.read, with: {{ path: "{PHOTOS}/patches/test/{{label}}/*" }} }}
  classes:   {{ uses: model.dataset, in: {{ data: patches }}, with: {{ target: label }} }}
  networks:  {{ uses: learn.image_classifier, matrix: {{ network: [small, resnet18] }} }}
  models:    {{ uses: model.fit, in: {{ data: classes, learner: networks }} }}
  on_patches: {{ uses: model.score, in: {{ model: models, data: unseen }} }}
  extra:     {{ uses: image.read, with: {{ path: extra }} }}
  classified: {{ uses: model.predict, in: {{ model: classifier, data: extra }} }}
  mapped:    {{ uses: model.predict, in: {{ model: segmenter, data: extra }} }}
  detected:  {{ uses: crack.detect, in: {{ data: extra }} }}
  measured:  {{ uses: crack.measure, in: {{ data: [mapped, detected] }} }}
outputs:"""
DEEPCRACK = [f"--set={part}={PHOTOS}/deepcrack/{part}" for part in ["train", "test"]]


def edit(study: Path, old: str, new: str) -> None:
    path = study / "pipeline.yaml"
    text = path.read_text(encoding="utf-8")
    if old not in text:
        sys.exit(f"{path} no longer has `{old}`")
    path.write_text(text.replace(old, new), encoding="utf-8")


def scores(study: Path, nodes: list[str], *settings: str) -> None:
    print(f"{seconds(study, POZZOLAN, 'run', '.', *nodes, *settings):.0f} s")
    for node in nodes:
        print(node, pd.read_csv(study / f"results/{node}.csv").round(4).to_string(index=False), sep="\n")


def speed(study: Path) -> None:
    """The difference of two trainings leaves out what they share, such as decoding the photos."""
    times = []
    for old_steps, new_steps in [(300, 20), (20, 220)]:
        edit(study, f"steps: {old_steps} ", f"steps: {new_steps} ")
        seconds(study, POZZOLAN, "run", ".", "masked")
        times.append(seconds(study, POZZOLAN, "run", ".", "segmenter"))
    # The second training has 200 more steps, of 8 crops each.
    ours = 200 * 8 / (times[1] - times[0])
    theirs = float(subprocess.check_output([sys.argv[2], ROOT / "benches/peers/unet.py"]))
    print(f"training: {ours:.0f} crops/s; PyTorch {theirs:.0f}; {ours / theirs:.2f} times as fast")


def memory(study: Path) -> None:
    edit(study, "steps: 300", "steps: 60")
    seconds(study, POZZOLAN, "run", ".", "classifier", "segmenter")
    (study / "extra/first.jpg").unlink()
    Image.open(next(Path(PHOTOS, "deepcrack/test/images").iterdir())).resize((6000, 4000)).save(
        study / "extra/large.jpg"
    )
    print("24 megapixels, mapped both ways and measured:", peak(study, POZZOLAN, "run", ".", "measured"))
    (study / "extra/large.jpg").unlink()
    files = sorted(Path(PHOTOS, "patches").glob("*/*/*"))
    for i in range(10_000):
        (study / f"extra/{i}.jpg").write_bytes(files[i % len(files)].read_bytes() + os.urandom(4))
    print("10,000 patches:", peak(study, POZZOLAN, "run", ".", "classified"))


def patches(study: Path) -> None:
    scores(study, ["on_patches"])


def segmentation(study: Path) -> None:
    scores(study, ["segmentation", "on_forest"], "--set=effort=full", *DEEPCRACK)
    scores(
        study,
        ["untrained", "ridges_on_forest", "classification", "plain_overlap", "augx_overlap"],
        *DEEPCRACK,
    )


for part in [speed, memory, patches, segmentation]:
    if part.__name__ in sys.argv[3:] or len(sys.argv) == 3:
        with tempfile.TemporaryDirectory() as name:
            seconds(Path(name), POZZOLAN, "new", ".", "--from", "crack-inspection")
            edit(Path(name), "\noutputs:", NODES)
            Path(name, "extra").mkdir()
            Image.new("L", (8, 8)).save(Path(name, "extra/first.jpg"))
            part(Path(name))
