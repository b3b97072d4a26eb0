"""Times the engine on many small files.

Pozzolan reads each file, applies a formula and sums up. Snakemake only copies each.
"""

import shutil
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from campaign import add_file, write_campaign
from timing import POZZOLAN, Race, seconds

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
COMMANDS = [[POZZOLAN, "run", "--jobs", "2"], ["snakemake", "--cores", "2", "--quiet"]]


def race(folder: Path, change: Callable[[int], None], rounds: int) -> Race:
    """After a first run, the median time of each whole command that follows a change."""
    write_campaign(folder, FILES)
    (folder / "Snakefile").write_text(SNAKEFILE)
    # A file's hash is trusted only once the file is three seconds old.
    time.sleep(3)
    times = []
    for number in range(rounds + 1):
        change(number)
        times.append([seconds(folder, *command) for command in COMMANDS])
    ours, theirs = map(statistics.median, zip(*times[1:], strict=True))
    return Race(ours, theirs, "")


def unchanged(folder: Path) -> Race:
    return race(folder, lambda _: None, 9)


def one_new(folder: Path) -> Race:
    return race(folder, lambda number: add_file(folder, FILES + number), 5)


def first(folder: Path) -> Race:
    def forget(_: int) -> None:
        for name in (".pozzolan", "results", ".snakemake", "out"):
            shutil.rmtree(folder / name, ignore_errors=True)

    return race(folder, forget, 3)
