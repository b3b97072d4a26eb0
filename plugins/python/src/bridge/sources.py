"""This module keeps the user's modules as text, and finds what such a text imports and mentions.

A fitted model is saved with these texts, so it needs none of the user's .py files to predict.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import importlib.util
from pathlib import Path
from types import CodeType
from typing import NamedTuple, TypedDict

from .files import relative_to_study

# Each fit imports the modules afresh, so parsed texts are cached. This is more than a study is likely to
# have.
MOST_CACHED = 256


class ModuleSource(TypedDict):
    """One of the user's modules, in the form in which the plugin saves it."""

    # It is relative to the study's folder.
    path: str
    text: str
    is_package: bool


def namespace_package(folder: Path) -> ModuleSource:
    """Returns the source of a package that has no `__init__.py`, as if it had an empty one."""
    return ModuleSource(path=f"{relative_to_study(folder)}/__init__.py", text="", is_package=True)


class ParsedModule(NamedTuple):
    code: CodeType
    # These are the full names of whatever it may import, anywhere in its text.
    imports: frozenset[str]
    # These are its string literals, some of which may name files.
    strings: frozenset[str]


def parse(name: str, source: ModuleSource) -> ParsedModule:
    package = name if source["is_package"] else name.rpartition(".")[0]
    return parse_text(source["path"], source["text"], package)


@functools.lru_cache(maxsize=MOST_CACHED)
def parse_text(path: str, text: str, package: str) -> ParsedModule:
    """Relative imports are resolved from `package`."""
    tree = ast.parse(text, path)
    imports: list[str] = []
    strings = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                imports += [f"{module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.append(node.value)
    code = compile(tree, path, "exec", dont_inherit=True)
    return ParsedModule(code, frozenset(imports), frozenset(strings))
