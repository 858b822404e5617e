"""Runs clang-tidy on every source file of a build, or on those under the given paths.

Nearly all of clang-tidy's time goes to library headers, so the files of a folder are checked as
one unit. Files whose private names clash with a neighbour's are checked apart from it.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PARSING_FLAGS = ("-D", "-I", "-isystem", "-std=")
PARSE_ONLY = "--checks=-*,readability-duplicate-include"
INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)
COMPILE_ERROR = re.compile(r"^(.+?):\d+:\d+: .*\[clang-diagnostic-error\]$", re.MULTILINE)

Flags = tuple[str, ...]


def units(build: Path, wanted: list[Path]) -> list[tuple[Flags, list[Path]]]:
    """The files that share a folder and flags, largest unit first."""
    found: dict[tuple[Path, Flags], list[Path]] = defaultdict(list)
    # An experiment may compile its own tool.
    commands = dict.fromkeys(ROOT.glob("experiments/**/*.cpp"), "-std=c++20")
    for entry in json.loads((build / "compile_commands.json").read_text("utf-8")):
        file = Path(entry["file"]).resolve()
        united = INCLUDE.findall(file.read_text("utf-8")) if file.parent.name == "Unity" else []
        commands |= dict.fromkeys(map(Path, united or [file]), entry["command"])
    for file, command in commands.items():
        if not file.is_relative_to(build) and any(map(file.is_relative_to, wanted)):
            words = shlex.split(command.replace("-isystem ", "-isystem"))
            flags = tuple(word for word in words if word.startswith(PARSING_FLAGS))
            found[file.parent, flags].append(file)
    return sorted(((key[1], files) for key, files in found.items()), key=lambda u: -len(u[1]))


def tidy(flags: Flags, files: list[Path], *options: str) -> str:
    """What clang-tidy has against the files, or nothing."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", encoding="utf-8") as unit:
        unit.writelines(f'#include "{file}"  // NOLINT\n' for file in files)
        unit.flush()
        command = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", *options]
        command += [unit.name, "--", *flags, "-w", "-ferror-limit=0"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    return (done.stdout or done.stderr or "clang-tidy failed") if done.returncode else ""


def check(flags: Flags, files: list[Path]) -> str:
    errors = tidy(flags, files, PARSE_ONLY) if len(files) > 1 else ""
    clashing = {Path(name) for name in COMPILE_ERROR.findall(errors)}
    if not clashing:
        return tidy(flags, files)
    apart = [file for file in files if file in clashing]
    if len(apart) in (0, len(files)):
        apart = files[::2]
    return check(flags, [file for file in files if file not in apart]) + check(flags, apart)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT])
    given = parser.parse_args()
    work = units(given.build.resolve(), [path.resolve() for path in given.paths])
    if not work:
        sys.exit("The build has no such source file.")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        sys.exit("".join(pool.map(lambda unit: check(*unit), work)) or None)


if __name__ == "__main__":
    main()
