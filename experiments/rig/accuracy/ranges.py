"""The model error that `pgwhatif run --intervals` uses, and how often its ranges hold the truth."""

import math
import tomllib
from collections.abc import Sequence
from statistics import fmean

from accuracy.cases import Case, Comparison
from accuracy.prediction import ROOT, simulate, thread_pool
from accuracy.scenario import scenario_of
from pages import table

MODEL_ERRORS = ROOT / "models/accuracy.toml"
HEADER = """\
# The model's error: the root mean square of log(predicted / measured) over the rig's development,
# stress and validation cases. experiments/rig/report writes this file.
"""
# A result's metric, and the figures of the cases that measure its error.
METRICS = {
    "tps": "tps",
    "latency_ms.mean": "mean",
    "latency_ms.p50": "p50",
    "latency_ms.p95": "p95",
    "latency_ms.p99": "p99",
    "cpu_busy_cores": "cores",
    "vacuum.elapsed_s": "elapsed_s",
    "decode.elapsed_s": "elapsed_s",
}
GROUPS = ("development", "stress", "validation")


def sigma(comparisons: Sequence[Comparison], figure: str) -> float:
    unfitted = [each for each in comparisons if each.case.group in GROUPS and figure in each.errors]
    return math.sqrt(fmean(math.log1p(each.errors[figure]) ** 2 for each in unfitted))


def write_model_errors(comparisons: Sequence[Comparison]) -> None:
    lines = (
        f'"{metric}" = {{ sigma = {sigma(comparisons, figure):.3f} }}\n'
        for metric, figure in METRICS.items()
    )
    MODEL_ERRORS.write_text(HEADER + "".join(lines))


def record_coverage(name: str, held: int, tried: int) -> None:
    """For the command to state beside its ranges."""
    path = ROOT / "models/ranges_held.toml"
    header = path.read_text().splitlines(keepends=True)[0]
    counts = tomllib.loads(path.read_text()) | {f"{name}_held": held, f"{name}_tried": tried}
    path.write_text(header + "".join(f"{key} = {count}\n" for key, count in counts.items()))


def holds(case: Case) -> dict[str, bool]:
    """By figure, whether the measured value lies within the command's 90% range."""
    ranges = simulate(scenario_of(case.setup), 1, options=["--intervals", "--threads=1"])[0]
    return {
        METRICS[metric]: found["low"] <= case.figures[METRICS[metric]] <= found["high"]
        for metric, found in ranges["intervals"].items()
        if METRICS[metric] in case.figures
    }


def coverage(stored: Sequence[Case]) -> str:
    cases = [case for case in stored if case.group in GROUPS]
    errors = tomllib.loads(MODEL_ERRORS.read_text())
    sigmas = {figure: errors[metric]["sigma"] for metric, figure in METRICS.items()}
    with thread_pool() as pool:
        verdicts = list(zip(cases, pool.map(holds, cases), strict=True))

    unseen = [
        held["tps"] for case, held in verdicts if case.group == "validation" and "tps" in held
    ]
    record_coverage("validation", sum(unseen), len(unseen))

    def count(group: str, figure: str) -> str:
        inside = [held[figure] for case, held in verdicts if case.group == group and figure in held]
        return f"{sum(inside)} of {len(inside)}"

    return table(
        ["Figure", ">Model error, one sigma", *(f">Inside, {group}" for group in GROUPS)],
        (
            [
                ", ".join(f"`{metric}`" for metric in METRICS if METRICS[metric] == figure),
                f"{sigmas[figure]:.1%}",
                *(count(group, figure) for group in GROUPS),
            ]
            for figure in sigmas
        ),
    )
