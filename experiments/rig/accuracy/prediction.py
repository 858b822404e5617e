"""Running the pgwhatif command on a scenario, and averaging over seeds."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any

from accuracy.scenario import RIG, Document, to_toml

ROOT = RIG.parent.parent
SEEDS = 3
# Their entries do not line up from one seed to the next.
FROM_FIRST_SEED = {"scenario", "latency_histogram", "bottleneck", "symptoms", "warnings"}


class CommandError(Exception):
    """pgwhatif is missing, or failed."""


def find_command() -> str:
    built = ROOT / "build/bin/pgwhatif"
    found = os.environ.get("PGWHATIF") or shutil.which(built) or shutil.which("pgwhatif")
    if not found:
        raise CommandError(f"{built} is missing: run scripts/demo, or set PGWHATIF")
    return str(found)


def pgwhatif(*words: object) -> str:
    command = [find_command(), *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise CommandError(done.stderr.strip() or f"pgwhatif ended with status {done.returncode}")
    return done.stdout


def average(values: Sequence[Any]) -> Any:
    """Average JSON values of one shape. Text, and the length of a list, come from the first."""
    first = values[0]
    if isinstance(first, dict):
        keys = dict.fromkeys(key for value in values for key in value)
        return {key: average_member(key, [v[key] for v in values if key in v]) for key in keys}
    if isinstance(first, list):
        return [average([v[i] for v in values if i < len(v)]) for i in range(len(first))]
    if type(first) in (int, float) and any(value != first for value in values):
        return fmean(value for value in values if value is not None)
    return first


def average_member(key: str, values: list[Any]) -> Any:
    if key == "mean_backends_by_wait":
        waits = dict.fromkeys(wait for value in values for wait in value)
        return {wait: fmean(value.get(wait, 0) for value in values) for wait in waits}
    return values[0] if key in FROM_FIRST_SEED else average(values)


def simulate(
    scenario: Document, seeds: int, overrides: Sequence[str] = (), options: Sequence[str] = ()
) -> list[Document]:
    """Return `pgwhatif run --json` for each seed."""
    with tempfile.NamedTemporaryFile("w", suffix=".toml", encoding="utf-8") as file:
        file.write(to_toml(scenario))
        file.flush()

        def run(seed: int) -> Document:
            sets = (word for pair in (f"seed={seed}", *overrides) for word in ("--set", pair))
            return dict(json.loads(pgwhatif("run", file.name, "--json", *sets, *options)))

        return [run(seed) for seed in range(1, seeds + 1)]


def thread_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seeds", type=int, choices=range(1, 101), default=SEEDS, metavar="N", help="to average"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="as in pgwhatif run"
    )
