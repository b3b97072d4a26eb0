"""Many small files, one task each, beside Snakemake and DVC. Then 10,000 files alone."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from campaign import add_file, write_campaign
from timing import POZZOLAN, compare, seconds

FILES = 200
SNAKEFILE = """
NAMES = glob_wildcards("data/{name}.csv").name
rule merge:
    input: expand("out/{name}.csv", name=NAMES)
    output: "out/all/merged.csv"
    shell: "cat {input} > {output}"
rule copy:
    input: "data/{name}.csv"
    output: "out/{name}.csv"
    shell: "cp {input} {output}"
"""
DVC_STAGES = """
stages:
  copy:
    foreach: {names}
    do:
      cmd: cp data/${{item}}.csv out/${{item}}.csv
      deps: ["data/${{item}}.csv"]
      outs: ["out/${{item}}.csv"]
"""


def first_run(folder: Path, command: list[str], leftovers: list[str], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        for name in leftovers:
            shutil.rmtree(folder / name, ignore_errors=True)
        times.append(seconds(folder, *command))
    return statistics.median(times)


def again(folder: Path, command: list[str], rounds: int) -> float:
    return statistics.median(seconds(folder, *command) for _ in range(rounds))


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    write_campaign(folder, FILES)
    (folder / "Snakefile").write_text(SNAKEFILE)
    (folder / "dvc.yaml").write_text(DVC_STAGES.format(names=[str(i) for i in range(FILES)]))
    pozzolan, snakemake = [POZZOLAN, "run", "--jobs", "2"], ["snakemake", "--cores", "2", "--quiet"]

    first = first_run(folder, pozzolan, [".pozzolan", "results"], 5)
    compare(
        f"{FILES} files, first run",
        first,
        "Snakemake",
        first_run(folder, snakemake, [".snakemake", "out"], 3),
    )
    unchanged = again(folder, pozzolan, 9)
    compare(f"{FILES} files, nothing changed", unchanged, "Snakemake", again(folder, snakemake, 5))
    add_file(folder, FILES)
    compare(f"{FILES} files, one new", again(folder, pozzolan, 1), "Snakemake", again(folder, snakemake, 1))

    seconds(folder, "dvc", "init", "--no-scm", "--quiet")
    for setting in ("core.analytics", "core.check_update"):
        seconds(folder, "dvc", "config", setting, "false")
    compare(f"{FILES} files, first run", first, "DVC", again(folder, ["dvc", "repro", "--quiet"], 1))
    compare(
        f"{FILES} files, nothing changed", unchanged, "DVC", again(folder, ["dvc", "repro", "--quiet"], 3)
    )

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    write_campaign(folder, 10_000)
    # A file's hash is trusted only once the file is three seconds old.
    time.sleep(3)
    print(f"10,000 files, first run: {again(folder, pozzolan, 1):.1f} s")
    print(f"10,000 files, nothing changed: {again(folder, pozzolan, 5):.2f} s")
