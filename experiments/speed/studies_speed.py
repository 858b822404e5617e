"""Studies and long jobs. Each takes minutes in release 0.1.0, so it is timed once."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pages import rounded, table
from timing import PROGRAMS, pgwhatif, timed

HERE = Path(__file__).parent
Answer = dict[str, Any]
HEADROOM = 1.2
PLANNED_TPS = 5000
PLANNED_P99_MS = 50


def cheapest(plan: Answer) -> str:
    return ", ".join(f"${each['monthly_cost_usd']:,.0f}" for each in plan["recommended"])


def best_changes(advice: Answer) -> str:
    return ", ".join(f"{each['name']} {each['margin']:+.0%}" for each in advice["changes"][:2])


def worst_residual(calibration: Answer) -> str:
    worst = max(abs(each["sigmas"]) for each in calibration["residuals"])
    return f"{calibration['simulations']} runs, worst residual {worst:.1f} sigma"


def on_another_seed(plan: Answer, tps: float) -> str:
    """The cheapest set-up, at full size."""
    changes = [f"{key}={value}" for key, value in plan["recommended"][0]["changes"].items()]
    capacity, paced = (
        json.loads(
            pgwhatif(
                "run", "posette-gp3", "--full-size", settings=(*changes, "seed=2", load)
            ).output
        )
        for load in ("workload.rate=0", f"workload.rate={tps}")
    )
    return (
        f"At full size and on another seed, the cheapest sustains {rounded(capacity['tps'])} TPS "
        f"({rounded(HEADROOM * tps)} needed), and p99 is {rounded(paced['latency_ms']['p99'])} ms."
    )


def studies(other: Path, size: float) -> str:
    busy, tps = HERE / "near-saturation.toml", PLANNED_TPS * size
    targets = ("--tps", tps, "--p99", f"{PLANNED_P99_MS}ms", "--headroom", f"{HEADROOM - 1:.0%}")
    jobs: dict[str, tuple[tuple[object, ...], Callable[[Answer], str]]] = {
        "Plan": (("plan", "posette-gp3", *targets), cheapest),
        "Advice, `posette-gp3`": (("plan", "posette-gp3", "--advise"), best_changes),
        "Advice, `near-saturation`": (("plan", busy, "--advise"), best_changes),
        "Calibration": (
            ("calibrate", busy, HERE / "near-saturation-observed.toml"),
            worst_residual,
        ),
    }
    rows, answers = [], {}
    for name, (words, describe) in jobs.items():
        theirs, own = (
            timed(program, *words, "--json", "--threads", 2)
            for program in (other, PROGRAMS / "pgwhatif")
        )
        answers[name] = json.loads(own.output)
        figures = map(rounded, (theirs.seconds, own.seconds, theirs.seconds / own.seconds))
        rows.append([name, *figures, describe(json.loads(theirs.output)), describe(answers[name])])
    header = ["Study", ">0.1.0, s", ">Now, s", ">Times as fast", "0.1.0's answer", "Now"]
    return f"{table(header, rows)}\n\n{on_another_seed(answers['Plan'], tps)}"


def long_job(size: float) -> str:
    settings = (
        f"dataset.tables[0].rows={round(2e9 * size)}",
        f"start.dead_rows.count={round(2e8 * size)}",
    )
    rows = []
    for way, flags in {"In part": (), "`--full-size`": ("--full-size",)}.items():
        run = pgwhatif("run", HERE / "terabyte.toml", *flags, settings=settings)
        job = json.loads(run.output)["vacuum"]
        figures = (
            run.seconds,
            job["elapsed_s"] / 3600,
            job["rows_removed"],
            job["wal_bytes"] / 1e9,
        )
        rows.append([way, *map(rounded, figures)])
    return table(["Run", ">Seconds", ">VACUUM, h", ">Rows removed", ">WAL, GB"], rows)
