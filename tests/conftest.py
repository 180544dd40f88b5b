"""Fixtures that the command-line tests share."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("LANEWISE", ROOT / "build/bin/lanewise")).resolve()


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def binary():
    return BINARY


@pytest.fixture(scope="session", autouse=True)
def shared_cache():
    """Keeps the tests out of the user's cache, and lets one run reuse the builds of the last."""
    os.environ.setdefault("LANEWISE_CACHE", str(BINARY.parent.parent / "test-cache"))


@pytest.fixture(scope="session")
def lanewise():
    """Runs the command from the project's root and checks its exit status, unless `status` is None."""

    def run(*arguments, status=0, stdin="", env=None, cwd=ROOT, timeout=300):
        done = subprocess.run(
            [BINARY, *map(str, arguments)],
            input=stdin,
            env={**os.environ, **(env or {})},
            cwd=cwd,
            timeout=timeout,
            capture_output=True,
            text=True,
            check=False,
        )
        assert status is None or done.returncode == status, done.stderr or done.stdout
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def nvcc(tmp_path_factory):
    """Builds `source` with exactly these flags, once for all tests, and gives the product's path."""
    products = {}

    def build(source, *flags, name="program"):
        command = ("nvcc", str(ROOT / source), *map(str, flags))
        if command not in products:
            product = tmp_path_factory.mktemp("nvcc") / name
            subprocess.run([*command, "-o", product], check=True)
            products[command] = product
        return products[command]

    return build
