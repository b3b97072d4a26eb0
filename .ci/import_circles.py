"""Fails if the Rust files of any crate import each other in a circle.

Run it from the root of the checkout, with folders as arguments to look only at the crates in those. A name
that a file merely re-exports counts as coming from the file that defines it. Test code is left out.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# A path of names, such as ("schedule", "basis") for the module `crate::schedule::basis`.
Names = tuple[str, ...]

COMMENTS_AND_TEXTS = re.compile(r"""//[^\n]*|r(#+)".*?"\1|'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
TESTS_AT_THE_END = re.compile(r"^#\[cfg\(test\)\]\n(pub\S* )?mod \w+ \{.*", re.DOTALL | re.MULTILINE)
TEST_IMPORT = re.compile(r"#\[cfg\(test\)\]\s*(pub\S* )?use [^;]+;")
USE = re.compile(r"(pub(?:\([^)]*\))? )?\buse ([^;]+);")
QUALIFIED_NAME = re.compile(r"(?<![\w:$])\w+(?:::\w+)+")


@dataclass
class Module:
    file: Path
    # The names that it re-exports, each with the path that it has them from.
    exports: dict[str, Names]
    # Every path that its code uses.
    paths: list[Names]


def expand(tree: str) -> Iterator[tuple[str, Names]]:
    """Each name that the tree of a `use` brings in, with its whole path."""
    prefixes: list[Names] = [()]
    path: Names = ()
    alias = None
    for token in re.findall(r"as \w+|\w+|[{},*]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in (",", "}"):
            if path:
                whole = prefixes[-1] if path == ("self",) else prefixes[-1] + path
                yield alias or whole[-1], whole
            path, alias = (), None
            if token == "}":
                prefixes.pop()
        elif token.startswith("as "):
            alias = token.removeprefix("as ")
        else:
            path += (token,)


def read_module(file: Path) -> Module:
    code = COMMENTS_AND_TEXTS.sub("", file.read_text(encoding="utf-8"))
    code = TEST_IMPORT.sub("", TESTS_AT_THE_END.sub("", code))
    body = USE.sub("", code)
    words = set(re.findall(r"\w+", body))
    module = Module(file, {}, [tuple(name.split("::")) for name in QUALIFIED_NAME.findall(body)])
    for visibility, tree in USE.findall(code):
        for name, path in expand(tree):
            # A prelude in the root names the root's own items again.
            if path != ("crate", name):
                module.exports[name] = path
            if not visibility or name in words:
                module.paths.append(path)
    return module


def read_crate(sources: Path) -> dict[Names, Module]:
    modules = {}
    for file in sorted(sources.rglob("*.rs")):
        names = file.relative_to(sources).with_suffix("").parts
        if "tests" not in names:
            is_folder = names[-1] == "mod" or names in [("lib",), ("main",)]
            modules[names[:-1] if is_folder else names] = read_module(file)
    return modules


def defining_module(crate: dict[Names, Module], start: Names, path: Names) -> Names | None:
    """The module that defines what `path` means in the module `start`, unless that is in another crate."""
    if path[0] not in ("crate", "self", "super") and (*start, path[0]) not in crate:
        return None
    current = start
    for name in path:
        if name == "crate":
            current = ()
        elif name == "super":
            current = current[:-1]
        elif (*current, name) in crate:
            current = (*current, name)
        elif name in crate[current].exports:
            return defining_module(crate, current, crate[current].exports[name])
        elif name != "self":
            # The root also holds the exported macros of every module, and those are no import of its file.
            is_defined = re.search(rf"\b{re.escape(name)}\b", crate[current].file.read_text(encoding="utf-8"))
            is_macro = any(
                f"macro_rules! {name} " in module.file.read_text("utf-8") for module in crate.values()
            )
            return current if current or (is_defined and not is_macro) else None
    return current


def circles(sources: Path) -> Iterator[list[Path]]:
    crate = read_crate(sources)
    imports: dict[Path, set[Path]] = {}
    for names, module in crate.items():
        used = {defining_module(crate, names, path) for path in module.paths}
        imports[module.file] = {crate[other].file for other in used if other is not None and other != names}
    while True:
        try:
            graphlib.TopologicalSorter(imports).prepare()
        except graphlib.CycleError as error:
            circle: list[Path] = error.args[1][::-1]
            yield circle
            imports[circle[0]].discard(circle[1])
        else:
            return


def main() -> int:
    found = 0
    for folder in sys.argv[1:] or ["core", "plugins", "fuzz"]:
        for manifest in sorted(Path(folder).rglob("Cargo.toml")):
            sources = manifest.parent / "src"
            for circle in circles(sources):
                print(f"{sources}: " + " -> ".join(str(file.relative_to(sources)) for file in circle))
                found += 1
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
