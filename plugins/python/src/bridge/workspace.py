"""This module imports the user's modules afresh for each call, and tells the host what files they use.

Installed packages stay imported between calls, since that is slow. The user's modules are taken out of
`sys.modules` after each, so that an edit takes effect and two models may hold two versions of one script.
"""

from __future__ import annotations

import contextlib
import importlib.abc
import importlib.util
import linecache
import os
import sys
import time
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from .channel import Channel, Refusal
from .files import (
    OPENED,
    STUDY,
    digest_of,
    is_installed,
    is_written_since,
    note_reading,
    relative_to_study,
    stamp_of,
)
from .sources import ModuleSource, namespace_package, parse


class Workspace(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """One set of the user's modules, which Python imports through this while it is `activated`.

    For a script it starts empty and reads the files. For a saved model it starts with the texts that the
    model was fitted with, and the digests of the data files that the fit read.
    """

    def __init__(self, channel: Channel, sources: dict[str, ModuleSource], digests: dict[str, str]) -> None:
        self.channel = channel
        self.sources = sources
        self.expected_digests = digests
        # These are the user's files that the script has read.
        self.files_read: list[Path] = []
        # These are the top-level names that the modules' texts import.
        self.imported_names: set[str] = set()
        # It stays None for a saved model, which runs no script from the disk.
        self.script_folder: Path | None = None
        # These two keep what `sys.modules` and `sys.path` held, until the next activation.
        self.modules: dict[str, ModuleType] = {}
        self.search_path = list(sys.path)

    @contextlib.contextmanager
    def activated(self) -> Iterator[None]:
        """Lets the code within import these modules, and then reports the files that it has read."""
        outer_search_path = list(sys.path)
        sys.path[:] = self.search_path
        sys.modules.update(self.modules)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        if not self.sources:
            # Python caches the listings of folders, in which the user may have made a file since.
            importlib.invalidate_caches()
        OPENED.clear()
        started_ns = time.time_ns()
        try:
            yield
            if self.script_folder:
                # The script may have changed the working folder.
                os.chdir(STUDY)
                self.follow_mentions(started_ns)
        finally:
            os.chdir(STUDY)
            sys.meta_path.remove(self)
            self.modules = {name: sys.modules.pop(name) for name in self.sources if name in sys.modules}
            self.search_path = list(sys.path)
            sys.path[:] = outer_search_path
            self.depend_on_files_read(started_ns)

    def import_script(self, file: str) -> ModuleType:
        """Imports a script under its file's name, unless another module has that or it is no valid name."""
        path = STUDY / file
        self.script_folder = path.parent
        sys.path.insert(0, str(self.script_folder))
        name = path.stem
        if not name.isidentifier() or name in getattr(sys, "stdlib_module_names", ()) or name in sys.modules:
            name = "pozzolan_script"
        self.read_source(name, path, is_package=False)
        return importlib.import_module(name)

    def read_source(self, name: str, path: Path, is_package: bool) -> None:
        relative_path = relative_to_study(path)
        self.channel.depend_on(relative_path)
        if not path.is_file():
            raise Refusal(f"there is no file `{relative_path}`")
        text = importlib.util.decode_source(path.read_bytes())
        self.sources[name] = ModuleSource(path=relative_path, text=text, is_package=is_package)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Python calls this to find a module. The user's are loaded by `exec_module`, and others as usual."""
        if name not in self.sources:
            found = self.ask_later_finders(name, path, target)
            if found:
                self.read_if_users(name, found)
            if name not in self.sources:
                return found
        source = self.sources[name]
        file = STUDY / source["path"]
        folders = [str(file.parent)] if source["is_package"] else None
        return importlib.util.spec_from_file_location(
            name, file, loader=self, submodule_search_locations=folders
        )

    def ask_later_finders(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec"):
                found = finder.find_spec(name, path, target)
                if found:
                    return found
        return None

    def read_if_users(self, name: str, found: ModuleSpec) -> None:
        """Adds a module that another finder has found to the sources, if it is the user's and has a text."""
        package_folders = list(found.submodule_search_locations or [])
        origin = found.origin
        if not origin and package_folders:
            origin = package_folders[0]
        if not origin or not os.path.exists(origin) or is_installed(STUDY / origin):
            return
        if origin.endswith(".py"):
            self.read_source(name, STUDY / origin, is_package=bool(package_folders))
        elif found.origin:
            # A compiled extension has no text to keep, but the result depends on it.
            self.channel.depend_on(relative_to_study(STUDY / origin))
        else:
            self.sources[name] = namespace_package(STUDY / origin)

    def exec_module(self, module: ModuleType) -> None:
        """Runs a module from its text, because a cached .pyc can hide an edit within the same second."""
        source = self.sources[module.__name__]
        path = source["path"]
        text = source["text"]
        # A traceback then shows the lines that ran, whatever the file holds by now.
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
        parsed = parse(module.__name__, source)
        names = {name.split(".")[0] for name in parsed.imports}
        if self.script_folder:
            # A module that the user writes later may be just what the script lacks.
            for name in sorted(names - self.imported_names):
                self.channel.depend_on(relative_to_study(self.script_folder / f"{name}.py"))
                self.channel.depend_on(relative_to_study(self.script_folder / name / "__init__.py"))
        self.imported_names |= names
        exec(parsed.code, vars(module))

    def follow_mentions(self, started_ns: int) -> None:
        """Takes in the modules and files that the texts only name, which another process or call may use."""
        read_during_call = set(self.sources)
        followed: set[str] = set()
        # Following one module may add further sources.
        while remaining := self.sources.keys() - followed:
            name = min(remaining)
            followed.add(name)
            source = self.sources[name]
            if name not in read_during_call and is_written_since(
                stamp_of(STUDY / source["path"]), started_ns
            ):
                raise Refusal(f"{source['path']} changed while the script ran; run it again")
            # A module that nothing has imported need not be valid.
            with contextlib.suppress(SyntaxError):
                parsed = parse(name, source)
                for module in sorted(parsed.imports):
                    self.find_without_running(module)
                for string in parsed.strings:
                    if os.path.isfile(string):
                        note_reading(string)

    def find_without_running(self, name: str) -> None:
        """Reads the user's sources that importing a name would, but runs none of them."""
        parent, _, child = name.rpartition(".")
        if not parent:
            if name not in sys.modules:
                self.find_spec(name, None)
            return
        self.find_without_running(parent)
        if name in self.sources or parent not in self.sources or not self.sources[parent]["is_package"]:
            return
        path = (STUDY / self.sources[parent]["path"]).with_name(child)
        if (path / "__init__.py").is_file():
            self.read_source(name, path / "__init__.py", is_package=True)
        elif path.with_suffix(".py").is_file():
            self.read_source(name, path.with_suffix(".py"), is_package=False)
        elif path.is_dir():
            self.sources[name] = namespace_package(path)

    def depend_on_files_read(self, started_ns: int) -> None:
        """Reports the files that the call has read, but not those that it or its programs wrote."""
        for path, stamp in sorted(OPENED.items()):
            if stamp is None or is_written_since(stamp, started_ns):
                continue
            name = relative_to_study(path)
            self.channel.depend_on(name)
            if stamp != stamp_of(path):
                raise Refusal(f"{name} changed while the script read it; run it again")
            if name in self.expected_digests and self.expected_digests[name] != digest_of(path):
                raise Refusal(f"the model's code reads {name}, which must be here as it was for the fit")
            if self.script_folder:
                self.files_read.append(path)

    def digests_of_data(self) -> dict[str, str]:
        """Returns the digest of each file that the script has read, apart from its modules."""
        module_paths = {source["path"] for source in self.sources.values()}
        digests = {}
        for path in self.files_read:
            name = relative_to_study(path)
            if name not in module_paths:
                digests[name] = digest_of(path)
        return digests
