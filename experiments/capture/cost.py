"""Measures what `pgwhatif capture` costs a saturated server in TPS.

Give it a database that `pgbench -i` has filled and that has both extensions. Runs with and without
a capture alternate, so that drift in the machine's speed falls on both.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
from pathlib import Path


def tps(arguments: argparse.Namespace, captured: bool) -> float:
    load = ["pgbench", "-nS", "-Mprepared", "-c8", f"-T{arguments.seconds}", arguments.conninfo]
    capture = [arguments.command, "capture", "-d", arguments.conninfo]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(load, stdout=subprocess.PIPE, text=True) as client,
    ):
        if captured:
            words = [f"--duration={arguments.seconds}s", f"--output={folder}/capture"]
            subprocess.run([*capture, *words], check=True, capture_output=True)
        found = re.search(r"tps = ([\d.]+)", client.communicate()[0])
    if not found:
        raise SystemExit("pgbench failed")
    return float(found[1])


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


if __name__ == "__main__":
    main()
