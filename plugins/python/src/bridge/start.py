"""The interpreter's command: it reads the bridge's modules from standard input, and runs them."""

import sys

# A file in the study's folder must not pass for one of the standard modules.
sys.path[:] = filter(None, sys.path)

import json  # noqa: E402
import types  # noqa: E402

package = sys.modules["pozzolan_bridge"] = types.ModuleType("pozzolan_bridge")
for name, text in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[f"pozzolan_bridge.{name}"] = types.ModuleType(f"pozzolan_bridge.{name}")
    module.__package__ = "pozzolan_bridge"
    setattr(package, name, module)
    exec(compile(text, f"<bridge {name}>", "exec"), vars(module))
sys.modules["pozzolan_bridge.serve"].serve()
