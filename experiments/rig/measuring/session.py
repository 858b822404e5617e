"""The `measure` command: load a plan's databases once, then run its cases."""

import argparse
import json
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from measuring.case import measure
from measuring.cluster import Cluster
from measuring.disks import DATA, Disks
from measuring.loading import load
from measuring.plan import Plan, read_plan
from measuring.system import host_facts, leave_available


def save(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def run_plan(plan: Plan, cluster: Cluster, disks: Disks, output: Path) -> bool:
    """Return whether every case succeeded. One that fails does not stop the rest."""
    for name, device in plan.profiled.items():
        if not (file := output / f"fio/{name}.json").exists():
            save(file, disks.profile(device))
    succeeded = True
    for name, setup in plan.cases.items():
        try:
            measured, files = measure(setup, cluster, disks)
        except RuntimeError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            succeeded = False
            continue
        case = {"setup": setup | {"host": host_facts()}, "measured": measured}
        for ending, text in files.items():
            save(output / f"output/{name}{ending}", text)
        save(output / f"cases/{name}.json", json.dumps(case) + "\n")
        outcome = f"{measured['tps']} TPS" if "tps" in measured else f"{measured['elapsed_s']} s"
        print(f"{name}: {outcome}", flush=True)
    return succeeded


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure real PostgreSQL on emulated disks.")
    parser.add_argument("programs", type=Path, help="PostgreSQL 18's bin folder")
    parser.add_argument("plan", type=Path, help="a file like those in plans/")
    parser.add_argument("output", type=Path, help="a folder; cases already in it are skipped")
    arguments = parser.parse_args()
    if os.geteuid():
        parser.error("mounting the emulated disks needs root")
    done = {file.stem for file in arguments.output.glob("cases/*.json")}
    try:
        plan = read_plan(arguments.plan, done)
    except KeyError as error:
        parser.error(f"{arguments.plan}: {error} is not defined")
    except (OSError, ValueError) as error:
        parser.error(f"{arguments.plan}: {error}")
    if not plan.cases:
        return
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rig")))
        folder.chmod(0o1777)
        disks = Disks(folder, plan.pool_gib, stack)
        cluster = Cluster(arguments.programs.resolve(), disks.mounts[DATA] / "pg", folder)
        load(plan, cluster, disks)
        print("loaded", ", ".join(plan.databases), flush=True)
        if all(sizes := [setup["ram_mib"] for setup in plan.cases.values()]):
            # Taking memory is slow, so most of it is held from one case to the next.
            stack.enter_context(leave_available(max(sizes) + 512))
        succeeded = run_plan(plan, cluster, disks, arguments.output)
    sys.exit(0 if succeeded else 1)
