"""The `measure` command: load a plan's databases once, then run its cases."""

import argparse
import json
import os
import sys
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from measuring.application_case import measure_load
from measuring.case import Outcome, measure
from measuring.cluster import Cluster
from measuring.disks import DATA, Disks
from measuring.job_case import measure_job
from measuring.loading import load
from measuring.plan import Plan, read_plans
from measuring.store import DEFAULT_STORE
from measuring.system import Document, host_facts, leave_available, scratch_folder

HEADLINES = {"tps": "TPS", "client_tps": "TPS", "elapsed_s": "s"}


def save(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def file_of(output: Path, name: str, ending: str = ".json") -> Path:
    """The files of an application's cases, which are named APP/CASE, share its folder."""
    folder = "" if "/" in name else "cases" if ending == ".json" else "output"
    return output / folder / f"{name}{ending}"


def resolve_rate(setup: Document, output: Path) -> None:
    if source := setup.get("rate_from"):
        file = file_of(output, f"{setup['database']}/{source['case']}")
        if not file.exists():
            raise RuntimeError(f"its rate comes from {file}, so measure that case first")
        tps = json.loads(file.read_text())["measured"]["client_tps"]
        setup["rate"] = max(1, round(source["share"] * tps))


def measure_case(plan: Plan, setup: Document, cluster: Cluster, disks: Disks) -> Outcome:
    if not plan.application:
        return measure(setup, cluster, disks)
    if "timed" in setup:
        return measure_job(plan.application, setup, cluster, disks)
    return measure_load(plan.application, setup, cluster, disks)


def run_cases(plan: Plan, cluster: Cluster, disks: Disks, output: Path) -> bool:
    """Return whether every case succeeded. One that fails does not stop the rest."""
    for name, device in plan.profiled.items():
        if not (file := output / f"fio/{name}.json").exists():
            save(file, disks.profile(device))
    succeeded = True
    for name, setup in plan.cases.items():
        try:
            resolve_rate(setup, output)
            measured, files = measure_case(plan, setup, cluster, disks)
        except RuntimeError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            succeeded = False
            continue
        case = {"setup": setup | {"host": host_facts()}, "measured": measured}
        for ending, text in files.items():
            save(file_of(output, name, ending), text)
        save(file_of(output, name), json.dumps(case) + "\n")
        headline = next(key for key in HEADLINES if key in measured)
        print(f"{name}: {measured[headline]} {HEADLINES[headline]}", flush=True)
    return succeeded


def run_plan(plan: Plan, programs: Path, store: Path, output: Path) -> bool:
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder())
        disks = Disks(folder, plan.pool_gib, stack)
        cluster = Cluster(programs.resolve(), disks.mounts[DATA] / "pg", folder)
        load(plan, cluster, disks, store)
        names = [plan.application.name] if plan.application else plan.databases
        print("loaded", ", ".join(names), flush=True)
        if all(sizes := [setup["ram_mib"] for setup in plan.cases.values()]):
            # Taking memory is slow, so most of it is held from one case to the next.
            stack.enter_context(leave_available(max(sizes) + 512))
        return run_cases(plan, cluster, disks, output)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure real PostgreSQL on emulated disks.")
    parser.add_argument("programs", type=Path, help="PostgreSQL 18's bin folder")
    parser.add_argument("plan", type=Path, help="a file like those in plans/")
    parser.add_argument("output", type=Path, help="a folder; cases already in it are skipped")
    parser.add_argument(
        "--only", nargs="+", default=["*"], metavar="PATTERN", help="cases to run, such as '*/busy'"
    )
    parser.add_argument(
        "--store",
        type=Path,
        default=DEFAULT_STORE,
        help="keeps applications' loaded databases for later runs (default: %(default)s)",
    )
    arguments = parser.parse_args()
    if os.geteuid():
        parser.error("mounting the emulated disks needs root")

    def chosen(name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in arguments.only)

    def wanted(name: str) -> bool:
        return chosen(name) and not file_of(arguments.output, name).exists()

    try:
        if not read_plans(arguments.plan, chosen):
            parser.error(f"{arguments.plan} has no case named {' or '.join(arguments.only)}")
        plans = read_plans(arguments.plan, wanted)
    except KeyError as error:
        parser.error(f"{arguments.plan}: {error} is not defined")
    except (OSError, ValueError) as error:
        parser.error(f"{arguments.plan}: {error}")
    done = [run_plan(plan, arguments.programs, arguments.store, arguments.output) for plan in plans]
    sys.exit(0 if all(done) else 1)
