"""Measures the accuracy, speed and memory of `dic.correlate` on the DIC Challenge's samples, beside pyvale.

The argument is a folder with `challenge-5`, `challenge-12` and `challenge-14`, which are not shipped.
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from pyvale import dic
from scipy import ndimage
from timing import POZZOLAN, peak, seconds

SAMPLES = Path(sys.argv[1]).resolve()
SINE = [SAMPLES / "challenge-14" / name for name in ["Sample14 Reference.tif", "Sample14 L3 Amp0.1b.tif"]]


def correlate(study: Path, images: list[Path], subset: int, step: int) -> tuple[pd.DataFrame, float]:
    """The field, and the time of the whole command with nothing cached."""
    shutil.rmtree(study / ".pozzolan", ignore_errors=True)
    values = {"reference": images[0], "images": images[1], "subset": subset, "step": step}
    settings = [f"--set={name}={value}" for name, value in values.items()]
    took = seconds(study, POZZOLAN, "run", ".", "field", *settings)
    return pd.read_parquet(study / "results/field.parquet").dropna(), took


def describe(who: str, x: np.ndarray, u: np.ndarray, took: float) -> float:
    commanded = np.loadtxt(SAMPLES / "challenge-14/command.csv", delimiter=",")
    errors = u - np.interp(x, commanded[:, 0], commanded[:, 3])
    rate = float(np.isfinite(errors).sum() / took)
    print(
        f"sample 14, {who}: {rate:.0f} points/s, RMS error {np.sqrt(np.nanmean(errors**2)):.4f} px",
        flush=True,
    )
    return rate


def accuracy(study: Path) -> None:
    folder = SAMPLES / "challenge-5"
    field, _ = correlate(study, [folder / "Sample5 Reference.tif", next(folder.glob("*-001*"))], 31, 5)
    errors = field[["u", "v"]] - 0.1
    print(f"sample 5: bias {errors.mean().abs().max():.4f} px, deviation {errors.std().max():.4f} px")

    folder = SAMPLES / "challenge-12/opencorr"
    field, _ = correlate(study, [folder / "oht_cfrp_0.bmp", folder / "oht_cfrp_4.bmp"], 33, 2)
    theirs = pd.read_csv(folder / "oht_cfrp_4_fftcc_icgn1_r16.csv").query("convergence < 0.001")
    both = field.merge(theirs, on=["x", "y"])
    gaps = np.hypot(both.u_x - both.u_y, both.v_x - both.v_y)
    print(f"sample 12: {np.sqrt(np.mean(gaps**2)):.4f} px RMS from OpenCorr, at {len(both)} of {len(theirs)}")


def speed(study: Path) -> None:
    runs = [correlate(study, SINE, 31, 5) for _ in range(5)]
    ours = describe("Pozzolan", runs[0][0].x, runs[0][0].u, statistics.median(took for _, took in runs))
    region = np.zeros((589, 2048), bool)
    region[20:-20, 20:-20] = True
    started = time.perf_counter()
    dic.calculate_2d(
        *SINE,
        roi_mask=region,
        seed=[1024, 294],
        subset_size=31,
        subset_step=5,
        max_displacement=16,
        num_threads=2,
        output_basepath=study,
        print_level=0,
    )
    took = time.perf_counter() - started
    field = dic.import_2d(data=study / "dic_results_*.csv", delimiter=",")
    print(f"{ours / describe('pyvale', field.ss_x, field.u_px[0], took):.1f} times as fast", flush=True)


def memory(study: Path, frames: int = 200) -> None:
    """The whole study on a speckle pattern of 2,448 by 2,048 pixels that drifts."""
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(2048, 2448 + frames)), 1.5)
    pattern = np.clip(128 + 45 * noise / noise.std(), 0, 255).astype(np.uint8)
    for frame in range(frames + 1):
        name = f"frame_{frame}.png" if frame else "reference.png"
        Image.fromarray(pattern[:, frame // 4 :][:, :2448]).save(study / "data" / name, compress_level=1)
    print(f"{frames} frames:", peak(study, POZZOLAN, "run", ".", "--set", "step=20"))


for part in [accuracy, speed, memory]:
    with tempfile.TemporaryDirectory() as name:
        seconds(Path(name), POZZOLAN, "new", ".", "--from", "dic-images")
        part(Path(name))
