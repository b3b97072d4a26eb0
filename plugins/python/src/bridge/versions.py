"""Prints the version of Python and of each installed package. It imports none of them."""

import sys

sys.path[:] = filter(None, sys.path)

import json  # noqa: E402
from importlib.metadata import distributions  # noqa: E402

versions = {"Python": sys.version.split()[0]}
for distribution in distributions():
    metadata = distribution.metadata
    if metadata and "Name" in metadata:
        # Of two with one name, the first on the path is the one that is imported.
        versions.setdefault(metadata["Name"].lower(), str(metadata["Version"]))
print("\n" + json.dumps(versions))
