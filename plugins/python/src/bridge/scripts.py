"""The user's own modules: importing them afresh for each call, and telling the host what files they use."""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib.abc
import importlib.machinery
import importlib.util
import linecache
import os
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypedDict

from .channel import Channel, Refusal

STUDY = Path.cwd()
# What lies in these is covered by the versions of Python and its packages.
LIBRARIES = [Path(sysconfig.get_path(name)) for name in ("stdlib", "platstdlib")] + [
    Path(folder) for folder in sys.path if Path(folder) != STUDY and any(Path(folder).glob("*.*-info"))
]


class Source(TypedDict):
    path: str
    text: str
    is_package: bool


def is_installed(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in LIBRARIES) or "site-packages" in path.parts


def from_study(path: Path) -> str:
    # On Windows there is no relative path to another drive.
    return Path(os.path.relpath(path, STUDY) if path.drive == STUDY.drive else path).as_posix()


@functools.lru_cache(maxsize=256)
def compiled(path: str, text: str) -> tuple[CodeType, frozenset[str]]:
    """A module's code, and the top-level names that it imports."""
    tree = ast.parse(text, path)
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.append(node.module)
    return compile(tree, path, "exec", dont_inherit=True), frozenset(name.split(".")[0] for name in names)


class Workspace(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """One set of the user's modules. A saved model has its own, from the texts that it was fitted with."""

    def __init__(self, channel: Channel, sources: dict[str, Source]) -> None:
        self.channel = channel
        self.sources = sources
        self.modules: dict[str, ModuleType] = {}
        self.imported: set[str] = set()
        self.folder: Path | None = None
        self.path = list(sys.path)

    def script(self, file: str) -> ModuleType:
        path = STUDY / file
        self.folder = path.parent
        sys.path.insert(0, str(self.folder))
        is_free = path.stem.isidentifier() and path.stem not in getattr(sys, "stdlib_module_names", ())
        name = path.stem if is_free and path.stem not in sys.modules else "pozzolan_script"
        self.read(name, path, is_package=False)
        return importlib.import_module(name)

    def read(self, name: str, path: Path, is_package: bool) -> None:
        self.channel.depend_on(from_study(path))
        if not path.is_file():
            raise Refusal(f"there is no file `{from_study(path)}`")
        text = importlib.util.decode_source(path.read_bytes())
        self.sources[name] = Source(path=from_study(path), text=text, is_package=is_package)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self.sources:
            finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
            specs = (
                finder.find_spec(name, path, target) for finder in finders if hasattr(finder, "find_spec")
            )
            found = next(filter(None, specs), None)
            folders = list(found.submodule_search_locations or []) if found else []
            origin = (found.origin or next(iter(folders), None)) if found else None
            if not found or not origin or not os.path.exists(origin) or is_installed(STUDY / origin):
                return found
            if origin.endswith(".py"):
                self.read(name, STUDY / origin, bool(folders))
            elif found.origin:
                self.channel.depend_on(from_study(STUDY / origin))
                return found
            else:
                self.sources[name] = Source(
                    path=f"{from_study(STUDY / origin)}/__init__.py", text="", is_package=True
                )
        source = self.sources[name]
        file = STUDY / source["path"]
        within = [str(file.parent)] if source["is_package"] else None
        return importlib.util.spec_from_file_location(
            name, file, loader=self, submodule_search_locations=within
        )

    def exec_module(self, module: ModuleType) -> None:
        """From the text itself: a cached .pyc can hide an edit within the same second."""
        source = self.sources[module.__name__]
        path, text = source["path"], source["text"]
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
        code, names = compiled(path, text)
        if self.folder:
            # A module that is written later may be just what the script lacks.
            for name in sorted(names - self.imported):
                self.channel.depend_on(from_study(self.folder / f"{name}.py"))
        self.imported |= names
        exec(code, vars(module))

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        outer = list(sys.path)
        sys.path[:] = self.path
        sys.modules.update(self.modules)
        sys.meta_path.insert(sys.meta_path.index(importlib.machinery.PathFinder), self)
        if not self.sources:
            importlib.invalidate_caches()
        OPENED.clear()
        started = time.time_ns()
        try:
            yield
        finally:
            os.chdir(STUDY)
            sys.meta_path.remove(self)
            self.modules = {name: sys.modules.pop(name) for name in self.sources if name in sys.modules}
            self.path, sys.path[:] = list(sys.path), outer
            self.depend_on_data(started)

    def depend_on_data(self, started: int) -> None:
        """The files that the call has read, but not those that it or its programs wrote."""
        for path, stamp in sorted(OPENED.items()):
            if stamp and not started <= stamp[0] <= time.time_ns():
                self.channel.depend_on(from_study(path))
                if stamp != stamp_of(path):
                    raise Refusal(f"{from_study(path)} changed while the script read it; run it again")


# Each file that was opened, with its stamp at the time, or None if that was to write it.
OPENED: dict[Path, tuple[int, int] | None] = {}
# The system's own files, such as fonts and time zones, are no data.
SYSTEM = [
    Path(folder) for folder in ("/proc", "/sys", "/dev", "/etc", "/usr", "/System", "/Library", sys.prefix)
]


def stamp_of(path: Path) -> tuple[int, int]:
    with contextlib.suppress(OSError):
        return (stat := path.stat()).st_mtime_ns, stat.st_size
    return 0, 0


def note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
        path = Path(os.path.abspath(arguments[0]))
        # Libraries keep their settings and caches under hidden names.
        is_hidden = any(part.startswith(".") and part != ".." for part in Path(from_study(path)).parts)
        is_system = not path.is_relative_to(STUDY) and any(path.is_relative_to(folder) for folder in SYSTEM)
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            OPENED[path] = None
        elif not (is_hidden or is_system or is_installed(path) or path.suffix == ".pyc" or path.is_dir()):
            OPENED.setdefault(path, stamp_of(path))
