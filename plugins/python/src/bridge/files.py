"""This module tells which files are the user's, and which of those a call reads.

A result must be computed again when such a file changes. Python's audit hook reports each file that is
opened, so a script need not declare them.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import sys
import sysconfig
import time
from pathlib import Path
from typing import Any, NamedTuple


class Stamp(NamedTuple):
    """What shows that a file has changed, without reading it."""

    modified_ns: int
    size: int


def is_package_folder(folder: Path) -> bool:
    # An .egg-info is no such sign, since `pip install -e` leaves one beside the user's sources.
    return folder != STUDY and any(folder.glob("*.dist-info"))


STUDY = Path.cwd()
STANDARD_LIBRARY = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib")]
# What lies in these is covered by the versions of Python and its packages.
LIBRARY_FOLDERS = STANDARD_LIBRARY + [Path(folder) for folder in sys.path if is_package_folder(Path(folder))]
# The system's files, such as fonts and time zones, are no data.
SYSTEM_FOLDERS = [
    Path(folder) for folder in ("/proc", "/sys", "/dev", "/etc", "/usr", "/System", "/Library", sys.prefix)
]
# This has each file that the current call has opened, with its stamp at the time. A file that was opened for
# writing has None.
OPENED: dict[Path, Stamp | None] = {}
DIGEST_BLOCK_BYTES = 1 << 20


def is_installed(path: Path) -> bool:
    """Whether the file belongs to Python or to an installed package, and not to the user."""
    if "site-packages" in path.parts or "dist-packages" in path.parts:
        return True
    return any(path.is_relative_to(folder) for folder in LIBRARY_FOLDERS)


def relative_to_study(path: Path) -> str:
    # On Windows there is no relative path to another drive.
    if path.drive != STUDY.drive:
        return path.as_posix()
    return Path(os.path.relpath(path, STUDY)).as_posix()


def stamp_of(path: Path) -> Stamp:
    """A missing file has a stamp of zeros."""
    try:
        status = path.stat()
    except OSError:
        return Stamp(0, 0)
    return Stamp(status.st_mtime_ns, status.st_size)


def is_written_since(stamp: Stamp, started_ns: int) -> bool:
    # A time in the future comes from another computer's clock, and not from this call.
    return started_ns <= stamp.modified_ns <= time.time_ns()


def digest_of(path: Path) -> str:
    """Returns the file's SHA-256, or an empty text if it cannot be read."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while block := file.read(DIGEST_BLOCK_BYTES):
                digest.update(block)
    except OSError:
        return ""
    return digest.hexdigest()


def note_reading(name: str | os.PathLike[str]) -> None:
    """Adds a file to OPENED if it is one of the user's. A cached .pyc stands for its source."""
    path = Path(os.path.abspath(name))
    if path.suffix == ".pyc":
        with contextlib.suppress(ValueError):
            path = Path(importlib.util.source_from_cache(str(path)))
    # Libraries keep their settings and caches under hidden names.
    is_hidden = any(part.startswith(".") and part != ".." for part in Path(relative_to_study(path)).parts)
    is_system = not path.is_relative_to(STUDY) and any(
        path.is_relative_to(folder) for folder in SYSTEM_FOLDERS
    )
    if not (is_hidden or is_system or is_installed(path) or path.is_dir()):
        OPENED.setdefault(path, stamp_of(path))


def audit_hook(event: str, arguments: tuple[Any, ...]) -> None:
    """Python calls this for each audited event, once it has been given to `sys.addaudithook`."""
    if event != "open":
        return
    file, _mode, flags = arguments
    # A file may also be opened by its descriptor, which has no path.
    if not isinstance(file, (str, os.PathLike)):
        return
    if flags & (os.O_WRONLY | os.O_RDWR):
        OPENED[Path(os.path.abspath(file))] = None
    else:
        note_reading(file)
