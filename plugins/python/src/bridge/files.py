"""Which files are the user's own, and which of those a call reads."""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import sys
import sysconfig
import time
from pathlib import Path
from typing import Any

STUDY = Path.cwd()
# What lies in these is covered by the versions of Python and its packages. An .egg-info is no such sign,
# since `pip install -e` leaves one beside the sources.
LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib")] + [
    Path(folder) for folder in sys.path if Path(folder) != STUDY and any(Path(folder).glob("*.dist-info"))
]
# The system's own files, such as fonts and time zones, are no data.
SYSTEM = [
    Path(folder) for folder in ("/proc", "/sys", "/dev", "/etc", "/usr", "/System", "/Library", sys.prefix)
]
# Each file that was opened, with its stamp at the time, or None if that was to write it.
OPENED: dict[Path, tuple[int, int] | None] = {}


def is_installed(path: Path) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_packages or any(path.is_relative_to(folder) for folder in LIBRARIES)


def from_study(path: Path) -> str:
    # On Windows there is no relative path to another drive.
    return Path(os.path.relpath(path, STUDY) if path.drive == STUDY.drive else path).as_posix()


def stamp_of(path: Path) -> tuple[int, int]:
    with contextlib.suppress(OSError):
        return (stat := path.stat()).st_mtime_ns, stat.st_size
    return 0, 0


def is_written_since(stamp: tuple[int, int], started: int) -> bool:
    return started <= stamp[0] <= time.time_ns()


def digest_of(path: Path) -> str:
    """Empty where there is no such file."""
    digest = hashlib.sha256()
    with contextlib.suppress(OSError), path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
        return digest.hexdigest()
    return ""


def note_reading(name: str | os.PathLike[str]) -> None:
    path = Path(os.path.abspath(name))
    if path.suffix == ".pyc":
        with contextlib.suppress(ValueError):
            path = Path(importlib.util.source_from_cache(str(path)))
    # Libraries keep their settings and caches under hidden names.
    is_hidden = any(part.startswith(".") and part != ".." for part in Path(from_study(path)).parts)
    is_system = not path.is_relative_to(STUDY) and any(path.is_relative_to(folder) for folder in SYSTEM)
    if not (is_hidden or is_system or is_installed(path) or path.is_dir()):
        OPENED.setdefault(path, stamp_of(path))


def note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            OPENED[Path(os.path.abspath(arguments[0]))] = None
        else:
            note_reading(arguments[0])
