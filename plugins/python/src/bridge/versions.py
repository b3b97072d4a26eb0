"""This program prints the versions of Python and of each installed package, without importing any of them."""

import sys

# The empty entry stands for the study's folder, where a file must not pass for a standard module.
sys.path[:] = [folder for folder in sys.path if folder]

import json  # noqa: E402
from importlib.metadata import distributions  # noqa: E402

versions = {"Python": sys.version.split()[0]}
for distribution in distributions():
    metadata = distribution.metadata
    if metadata and "Name" in metadata:
        # Of two with one name, the first on the path is the one that is imported.
        versions.setdefault(metadata["Name"].lower(), str(metadata["Version"]))
# The host reads the last line, so whatever Python printed as it started must end before this.
print("\n" + json.dumps(versions))
