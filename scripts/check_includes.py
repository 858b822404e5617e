"""Fails if an include in lib/ points the wrong way. docs/architecture.md explains the layers."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The areas of lib/src directly below each one. What is below those may be included too.
BELOW: dict[str, list[str]] = {
    "core": [],
    "access": ["core"],
    "analytic": ["access"],
    "engine": ["core"],
    "hardware": ["engine"],
    "kernel": ["hardware"],
    "postgres": ["kernel", "access"],
    "workload": ["postgres"],
    "replication": ["postgres"],
    "scenario": ["access"],
    "importers": ["results", "analytic"],
    "results": ["scenario"],
    "simulation": ["workload", "replication", "results", "analytic"],
    "studies": ["simulation"],
}
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)


def reachable(area: str) -> set[str]:
    found = [area]
    for each in found:
        found += [below for below in BELOW[each] if below not in found]
    return set(found)


def faults(library: Path) -> Iterator[str]:
    for path in sorted(library.rglob("*.[ch]pp")):
        tree, area = path.relative_to(library).parts[:2]
        if tree == "src" and area not in BELOW:
            yield f"{path}: {area} has no place in the layers"
            continue
        for header in INCLUDE.findall(path.read_text("utf-8")):
            target = header.split("/")[0]
            if tree == "include":
                if target != "pgwhatif" and "." in header:
                    yield f"{path}: a public header may not include {header}"
            elif target == ".." or (target in BELOW and target not in reachable(area)):
                yield f"{path}: {area} may not include {header}"


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "lib"
    sys.exit("\n".join(faults(root)) or None)
