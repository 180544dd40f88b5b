#!/usr/bin/env python3
"""Run clang-format, clang-tidy, ruff and mypy on the project, or on the files and folders given.

clang-tidy needs a configured build. It takes a folder as one unit, so that its headers are parsed once.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Command = list[str | Path]


def project_files(paths: list[Path]) -> list[Path]:
    listing: Command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def preprocessor_flags(command: str) -> list[str]:
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return [word for word in words if word.startswith(("-I", "-isystem", "-D", "-std"))]


def tidy_commands(files: list[Path], build: Path) -> list[Command]:
    wanted = set(files)
    sources: dict[Path, set[Path]] = defaultdict(set)
    flags: dict[Path, dict[str, None]] = defaultdict(dict)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source in wanted and source.suffix == ".cpp":
            group = source.with_suffix("") if source.stem.endswith("_fuzzer") else source.parent  # one entry point each
            sources[group].add(source)
            flags[group].update(dict.fromkeys(preprocessor_flags(entry["command"])))

    commands: list[Command] = []
    for folder in sorted(sources, key=lambda folder: -len(sources[folder])):
        batch = build / "lint" / ("-".join(folder.relative_to(ROOT).parts) + ".cpp")
        batch.parent.mkdir(exist_ok=True)
        batch.write_text("".join(f'#include "{source}"\n' for source in sorted(sources[folder])))
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        commands.append(["clang-tidy", *options, batch, "--", *flags[folder], "-DHWY_COMPILE_ONLY_STATIC", "-w"])
    return commands


def lint_commands(files: list[Path], build: Path, fix: bool, tidy: bool) -> list[Command]:
    # Programs with recorded results keep their lines as they were measured.
    cpp = [file for file in files if file.suffix in (".cpp", ".hpp") and "programs" not in file.relative_to(ROOT).parts]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    typed = [file for file in python if file.relative_to(ROOT).parts[0] in ("tools", "bench")]
    if any(file.is_relative_to(ROOT / "python") for file in python):
        typed.append(build / "python/lanewise")  # where it lies beside the stub of its compiled core
    commands = tidy_commands(cpp, build) if tidy else []
    if cpp:
        commands.append(["clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *cpp])
    if python:
        commands.append(["ruff", "format", "--quiet", *([] if fix else ["--diff"]), *python])
        commands.append(["ruff", "check", "--quiet", *python])
    if typed:
        commands.append(["mypy", "--no-error-summary", *typed])
    return commands


def passes(command: Command) -> bool:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=lambda path: Path(path).resolve())
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--fix", action="store_true", help="reformat the files")
    parser.add_argument("--quick", action="store_true", help="leave out clang-tidy")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    commands = lint_commands(project_files(args.paths), args.build.resolve(), args.fix, not args.quick)
    with ThreadPoolExecutor(args.jobs) as pool:
        failures = list(pool.map(passes, commands)).count(False)
    print(f"lint: {len(commands) - failures} of {len(commands)} checks are clean")
    sys.exit(failures != 0)


if __name__ == "__main__":
    main()
