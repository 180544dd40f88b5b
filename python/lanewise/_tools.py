"""The programs that pip installed beside this package."""

import os
import sys
from importlib.util import find_spec


def find_wheel_tools() -> None:
    """Points the core at NVIDIA's wheels. The machine's own compiler is preferred, and the wheel's disassembler."""
    nvidia = find_spec("nvidia")
    for folder in (nvidia.submodule_search_locations if nvidia else None) or []:
        for tool in ("nvdisasm", "nvcc", "ptxas"):
            path = os.path.join(folder, "cu13", "bin", tool)
            on_path = any(os.path.isfile(os.path.join(place, tool)) for place in os.get_exec_path())
            if os.path.isfile(path) and (tool == "nvdisasm" or not on_path):
                os.environ.setdefault(f"LANEWISE_{tool.upper()}", path)


def run_command() -> None:
    """The `lanewise` command."""
    import signal

    find_wheel_tools()
    # Python ignores these, which the command and the program that it profiles would inherit.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "lanewise"), ["lanewise", *sys.argv[1:]])
