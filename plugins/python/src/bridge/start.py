"""This is the interpreter's command. It reads the bridge's modules from standard input, and runs them."""

import sys

# The empty entry stands for the study's folder, where a file must not pass for a standard module.
sys.path[:] = [folder for folder in sys.path if folder]

import json  # noqa: E402
import types  # noqa: E402

package = types.ModuleType("pozzolan_bridge")
sys.modules["pozzolan_bridge"] = package
for name, text in json.loads(sys.stdin.buffer.readline()):
    module = types.ModuleType(f"pozzolan_bridge.{name}")
    module.__package__ = "pozzolan_bridge"
    sys.modules[module.__name__] = module
    setattr(package, name, module)
    # By this file name, `serve` knows the bridge's frames in a traceback.
    exec(compile(text, f"<bridge {name}>", "exec"), vars(module))
sys.modules["pozzolan_bridge.serve"].serve()
