"""Measures what `pgwhatif capture` costs a saturated server in TPS.

Give it a database on this machine that `pgbench -i` has filled and that has both extensions. Runs
with and without a capture alternate, so that drift in the machine's speed falls on both. Drift can
still hide a small cost, so the share of the cores that a capture takes is measured too.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def start_load(conninfo: str, seconds: int) -> subprocess.Popen[str]:
    load = ["pgbench", "-nS", "-Mprepared", "-c8", f"-T{seconds}", conninfo]
    return subprocess.Popen(load, stdout=subprocess.PIPE, text=True)


def capture(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        words = ["-d", arguments.conninfo, f"--duration={arguments.seconds}s"]
        command = [arguments.command, "capture", *words, f"--output={folder}/capture"]
        subprocess.run(command, check=True, capture_output=True)


def tps(arguments: argparse.Namespace, captured: bool) -> float:
    with start_load(arguments.conninfo, arguments.seconds) as client:
        if captured:
            capture(arguments)
        found = re.search(r"tps = ([\d.]+)", client.communicate()[0])
    if not found:
        raise SystemExit("pgbench failed")
    return float(found[1])


def cpu_of_ended_children(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def share_of_cores(arguments: argparse.Namespace) -> float:
    """Of the command and its backend, which end while the load's backends go on."""
    ask = "SELECT split_part(pg_read_file('postmaster.pid'), E'\\n', 1)"
    postmaster = int(subprocess.check_output(["psql", "-XAtc", ask, arguments.conninfo]))
    parents = (postmaster, os.getpid())
    with start_load(arguments.conninfo, arguments.seconds + 5) as client:
        time.sleep(1)
        before = sum(map(cpu_of_ended_children, parents))
        capture(arguments)
        time.sleep(1)
        used = sum(map(cpu_of_ended_children, parents)) - before
        client.communicate()
    return used / int(arguments.seconds) / len(os.sched_getaffinity(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conninfo")
    parser.add_argument("--command", default=Path(__file__).parents[2] / "build/bin/pgwhatif")
    parser.add_argument("--pairs", type=int, default=10)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    if arguments.pairs < 2:
        parser.error("an error bar needs two pairs or more")
    costs = []
    for pair in range(arguments.pairs):
        order = (False, True) if pair % 2 else (True, False)
        rates = {captured: tps(arguments, captured) for captured in order}
        print(f"{rates[False]:,.0f} TPS alone, {rates[True]:,.0f} with a capture", flush=True)
        costs.append(1 - rates[True] / rates[False])
    error = statistics.stdev(costs) / len(costs) ** 0.5
    print(f"Cost: {statistics.mean(costs):.1%} of TPS, with a standard error of {error:.1%}")
    print(f"A capture and its backend take {share_of_cores(arguments):.1%} of the cores")


if __name__ == "__main__":
    main()
