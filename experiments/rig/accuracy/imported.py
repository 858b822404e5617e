"""Each application as `import` makes it from a capture or two snapshots, beside its cases."""

import json
import lzma
import math
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from accuracy.applications import (
    CAPTURED_ONLY,
    NAMES,
    SCORED,
    UNSEEN,
    ApplicationCase,
    data_device,
    read_case,
)
from accuracy.cases import MEASUREMENTS
from accuracy.prediction import ROOT, SEEDS, pgwhatif, simulate, thread_pool
from accuracy.ranges import METRICS, record_coverage
from accuracy.scenario import Document, host
from pages import table

WATCHED = ("busy", "quiet")
MODEL_ERRORS = ROOT / "models/application_accuracy.toml"
HEADER = """\
# The model's error on applications: the root mean square of log(predicted / measured) over the
# predictions from every application's captures. experiments/rig/report writes this file.
"""
DEGRADED_ERRORS = ROOT / "models/degraded_accuracy.toml"
DEGRADED_HEADER = """\
# The mean error in TPS of predictions from a capture, by the notice of what it lacks.
# experiments/rig/report writes this file.
"""

Predictions = dict[tuple[str, str], list[ApplicationCase]]
Evidence = Callable[[str, str], list[str]]
"""From an application and the case that was watched to the texts of the files to import."""


def snapshots(application: str, watched: str) -> list[str]:
    folder = MEASUREMENTS / "apps" / application
    return [(folder / f"{watched}-{end}.json").read_text() for end in ("before", "after")]


def capture(application: str, watched: str) -> list[str]:
    file = MEASUREMENTS / f"apps/{application}/{watched}-capture.jsonl.xz"
    return [lzma.decompress(file.read_bytes()).decode()]


def capture_without(kinds: Sequence[str], members: Sequence[str] = ()) -> Evidence:
    def files(application: str, watched: str) -> list[str]:
        records = map(json.loads, capture(application, watched)[0].splitlines())
        kept = (
            record | {member: None for member in members if member in record}
            for record in records
            if record["record"] not in kinds
        )
        return ["".join(json.dumps(record) + "\n" for record in kept)]

    return files


def as_captured(application: str, name: str) -> Document:
    """Where a case was run again to capture it, that run's figures go with the capture."""
    again = (MEASUREMENTS / f"apps/{application}/{name}-capture.json").exists()
    return read_case(application, f"{name}-capture" if again else name)


def import_watched(evidence: Evidence, application: str, watched: str) -> Document:
    """Of the case's set-up, only the device, the memory and the cores are given."""
    setup = read_case(application, watched)["setup"]
    given = {f"storage.data.{key}": value for key, value in data_device(setup).items()}
    given |= {f"host.{key}": host(setup)[key] for key in ("memory", "vcpus")}
    with TemporaryDirectory() as folder:
        texts = evidence(application, watched)
        files = [Path(folder, str(number)) for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        sets = (f"--set={key}={value}" for key, value in given.items())
        return tomllib.loads(pgwhatif("import", *files, *sets))


def moved_to(imported: Document, setup: Document) -> Document:
    """The case gives its device, host and shared buffers, and clients that never pause."""
    return imported | {
        "host": imported["host"] | host(setup),
        "storage": {"data": data_device(setup)},
        "postgres": imported["postgres"] | {"shared_buffers": setup["shared_buffers"]},
        "workload": imported["workload"] | {"rate": 0, "think_time": "0s", "duration": "60s"},
    }


def predictions(
    evidence: Evidence,
    applications: Sequence[str] = NAMES,
    watched: Sequence[str] = WATCHED,
    seeds: int = SEEDS,
    options: Sequence[str] = (),
) -> Predictions:
    def row(key: tuple[str, str]) -> list[ApplicationCase]:
        imported = import_watched(evidence, *key)
        found = []
        for name in SCORED:
            case = read_case(key[0], name) if evidence is snapshots else as_captured(key[0], name)
            runs = simulate(moved_to(imported, case["setup"]), seeds, options=options)
            found.append(ApplicationCase(key[0], name, case["setup"], case["measured"], runs))
        return found

    keys = [(application, each) for application in applications for each in watched]
    with thread_pool() as pool:
        return dict(zip(keys, pool.map(row, keys), strict=True))


def others(found: Predictions) -> list[ApplicationCase]:
    """The case that was watched is a fit, and no prediction."""
    return [case for (_, watched), row in found.items() for case in row if case.name != watched]


def errors(found: Predictions, figure: str) -> list[float]:
    return [abs(case.errors[figure]) for case in others(found) if figure in case.errors]


def summary(label: str, found: Predictions) -> list[str]:
    tps = errors(found, "tps")
    more_ram = [abs(case.errors["tps"]) for case in others(found) if case.name == "memory"]
    figures = median(tps), max(tps), median(more_ram), median(errors(found, "p99"))
    return [label, *(f"{figure:.0%}" for figure in figures)]


def summaries(by_label: dict[str, Predictions]) -> str:
    headings = ["From", ">TPS, median", ">TPS, worst", ">TPS with more RAM, median", ">p99, median"]
    return table(headings, (summary(label, found) for label, found in by_label.items()))


def cases(found: Predictions) -> str:
    def cell(case: ApplicationCase, watched: str) -> str:
        tail = f", p99 {case.errors['p99']:+.0%}" if "p99" in case.errors else ""
        return f"{case.errors['tps']:+.0%}{tail}{' (fit)' if case.name == watched else ''}"

    rows = ([", ".join(key), *(cell(case, key[1]) for case in row)] for key, row in found.items())
    return table(["Captured", *(f">`{name}`" for name in SCORED)], rows)


def sigma(found: Predictions, figure: str) -> float:
    logs = (math.log1p(case.errors[figure]) for case in others(found) if figure in case.errors)
    return math.sqrt(fmean(each**2 for each in logs))


def write_model_errors(found: Predictions) -> None:
    lines = (
        f'"{metric}" = {{ sigma = {sigma(found, figure):.3f} }}\n'
        for metric, figure in METRICS.items()
        if errors(found, figure)
    )
    MODEL_ERRORS.write_text(HEADER + "".join(lines))


def from_captures() -> dict[str, str]:
    """The ranges count the error on every application, as that on the first few flatters."""
    captured: Predictions = {}
    by_label = {}
    for group in (NAMES, CAPTURED_ONLY):
        found = predictions(capture, group)
        captured |= found
        by_label[f"Captures of {', '.join(group)}"] = found
        by_label[f"Snapshots of {', '.join(group)}"] = predictions(snapshots, group)
    unseen = predictions(capture, UNSEEN)
    write_model_errors(captured | unseen)
    return {
        "imported": summaries(by_label),
        "imported-cases": cases(captured),
        "unseen": summaries({"A capture": unseen, "Two snapshots": predictions(snapshots, UNSEEN)}),
        "unseen-cases": cases(unseen),
    }


def degraded() -> dict[str, str]:
    statements = ("statements", "nested_statements", "statements_version", "statements_info")
    by_code = {
        "complete": capture,
        "no_pg_buffercache": capture_without(["heat"]),
        "no_pg_stat_statements": capture_without(["plans"], statements),
        "no_pg_stat_wal": capture_without([], ["wal", "wal_position"]),
        "not_on_server": capture_without(["host"]),
    }
    found = {
        code: predictions(evidence, NAMES + CAPTURED_ONLY, ["busy"], seeds=1)
        for code, evidence in by_code.items()
    }
    lines = (f"{code} = {fmean(errors(each, 'tps')):.2f}\n" for code, each in found.items())
    DEGRADED_ERRORS.write_text(DEGRADED_HEADER + "".join(lines))
    return {"degraded": summaries({f"`{code}`": each for code, each in found.items()})}


def inside_ranges(found: Predictions, metric: str) -> tuple[int, int]:
    """How many of the measured figures lie within their 90% range, and of how many."""
    pairs = [(case.runs[0]["intervals"][metric], case.figures) for case in others(found)]
    held = [each["low"] <= figures[METRICS[metric]] <= each["high"] for each, figures in pairs]
    return sum(held), len(held)


def coverage() -> str:
    ranged = predictions(capture, UNSEEN, seeds=1, options=["--intervals", "--threads=1"])
    tps, tail = (inside_ranges(ranged, metric) for metric in ("tps", "latency_ms.p99"))
    record_coverage("applications", *tps)
    return (
        f"The 90% ranges of `run --intervals` hold the measured TPS in {tps[0]} "
        f"of {tps[1]} predictions, and p99 in {tail[0]} of {tail[1]}."
    )
