import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
# With LANEWISE_INSTALLED set, the tests are of the package that pip installed.
if "LANEWISE_INSTALLED" not in os.environ:
    sys.path.insert(0, str(ROOT / "build/python"))
sys.path += [str(ROOT / "examples/triton"), str(ROOT / "tools")]
os.environ.setdefault("TRITON_CACHE_DIR", str(ROOT / "build/test-cache/triton"))
