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
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple, TypedDict

from .channel import Channel, Refusal
from .files import (
    OPENED,
    STUDY,
    digest_of,
    from_study,
    is_installed,
    is_written_since,
    note_reading,
    stamp_of,
)


class Source(TypedDict):
    path: str
    text: str
    is_package: bool


def namespace(folder: Path) -> Source:
    """A package with no `__init__.py`."""
    return Source(path=f"{from_study(folder)}/__init__.py", text="", is_package=True)


class Parsed(NamedTuple):
    code: CodeType
    # The full name of whatever it may import, anywhere in its text.
    imports: frozenset[str]
    texts: frozenset[str]


@functools.lru_cache(maxsize=256)
def parsed(path: str, text: str, package: str) -> Parsed:
    tree = ast.parse(text, path)
    imports: list[str] = []
    texts = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                imports += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.append(node.value)
    return Parsed(compile(tree, path, "exec", dont_inherit=True), frozenset(imports), frozenset(texts))


class Workspace(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """One set of the user's modules. A saved model has its own, from the texts that it was fitted with."""

    def __init__(self, channel: Channel, sources: dict[str, Source], digests: dict[str, str]) -> None:
        self.channel = channel
        self.sources = sources
        # Of the data files that a saved model's fit read.
        self.digests = digests
        self.data: list[Path] = []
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
                self.sources[name] = namespace(STUDY / origin)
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
        code, imports, _ = self.parse(module.__name__)
        names = {name.split(".")[0] for name in imports}
        if self.folder:
            # A module that is written later may be just what the script lacks.
            for name in sorted(names - self.imported):
                self.channel.depend_on(from_study(self.folder / f"{name}.py"))
                self.channel.depend_on(from_study(self.folder / name / "__init__.py"))
        self.imported |= names
        exec(code, vars(module))

    def parse(self, name: str) -> Parsed:
        source = self.sources[name]
        return parsed(
            source["path"], source["text"], name if source["is_package"] else name.rpartition(".")[0]
        )

    def follow_mentions(self, started: int) -> None:
        """Takes in the modules and files that the texts name, which another process or call may use."""
        used, seen = set(self.sources), set[str]()
        while name := min(self.sources.keys() - seen, default=None):
            seen.add(name)
            path = self.sources[name]["path"]
            if name not in used and is_written_since(stamp_of(STUDY / path), started):
                raise Refusal(f"{path} changed while the script ran; run it again")
            with contextlib.suppress(SyntaxError):
                _, imports, texts = self.parse(name)
                for module in sorted(imports):
                    self.find_unused(module)
                for file in filter(os.path.isfile, texts):
                    note_reading(file)

    def find_unused(self, name: str) -> None:
        """As an import would, but runs nothing."""
        parent, _, own = name.rpartition(".")
        if not parent:
            if name not in sys.modules:
                self.find_spec(name, None)
            return
        self.find_unused(parent)
        if name not in self.sources and parent in self.sources and self.sources[parent]["is_package"]:
            path = (STUDY / self.sources[parent]["path"]).with_name(own)
            if (path / "__init__.py").is_file():
                self.read(name, path / "__init__.py", is_package=True)
            elif path.with_suffix(".py").is_file():
                self.read(name, path.with_suffix(".py"), is_package=False)
            elif path.is_dir():
                self.sources[name] = namespace(path)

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
            if self.folder:
                os.chdir(STUDY)
                self.follow_mentions(started)
        finally:
            os.chdir(STUDY)
            sys.meta_path.remove(self)
            self.modules = {name: sys.modules.pop(name) for name in self.sources if name in sys.modules}
            self.path, sys.path[:] = list(sys.path), outer
            self.depend_on_data(started)

    def depend_on_data(self, started: int) -> None:
        """The files that the call has read, but not those that it or its programs wrote."""
        for path, stamp in sorted(OPENED.items()):
            if stamp and not is_written_since(stamp, started):
                name = from_study(path)
                self.channel.depend_on(name)
                if stamp != stamp_of(path):
                    raise Refusal(f"{name} changed while the script read it; run it again")
                if name in self.digests and self.digests[name] != digest_of(path):
                    raise Refusal(f"the model's code reads {name}, which must be here as it was for the fit")
                if self.folder:
                    self.data.append(path)
