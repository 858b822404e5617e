"""The stored cases, each beside its prediction."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from accuracy.prediction import average, simulate
from accuracy.scenario import RIG, Document, scenario_of

MEASUREMENTS = RIG / "measurements"
# The cases on which host.toml was fitted.
FITTED = {
    "cached-select-local",
    "cached-update-local",
    "cached-tpcb-net3k",
    "update-local-c16",
    "range-net3k",
    "update-net3k-c1",
    "vacuum-dense-local",
    "vacuum-sparse-local",
    "decode-local",
}
PERCENTILES = ("p50", "p95", "p99")
# Below these a count a transaction is noise, and its relative error means nothing.
FLOORS = {"reads": 0.01, "writes": 0.01, "wal": 10, "images": 0.01}

Figures = dict[str, float]


@dataclass(frozen=True)
class Case:
    name: str
    setup: Document
    measured: Document

    @property
    def kind(self) -> str:
        return str(self.setup["kind"])

    @cached_property
    def group(self) -> str:
        """Which set it belongs to: fit, development, stress, validation or replication."""
        if "standbys" in self.setup:
            return "replication"
        for plan in ("validation", "stress"):
            if self.name in tomllib.loads((RIG / f"plans/{plan}.toml").read_text())["cases"]:
                return plan
        return "fit" if self.name in FITTED else "development"

    @cached_property
    def figures(self) -> Figures:
        """Counters are for one transaction of pgbench, or for the whole of any other job."""
        measured, wal = self.measured, self.measured["pg_stat_wal"][0]
        totals = {
            "reads": measured["data_disk"]["reads"],
            "writes": measured["data_disk"]["writes"],
            "wal": wal["wal_bytes"],
            "images": wal["wal_fpi"],
            "cpu_ms": measured["host_cpu_s"] * 1000,
        }
        if self.kind != "pgbench":
            counters = totals if self.kind == "vacuum" else {"reads": totals["reads"]}
            return {"elapsed_s": measured["elapsed_s"], "cpu_ms": totals["cpu_ms"]} | counters
        latency = measured["latency_ms"]["all"]
        figures = {"tps": measured["tps"]} | {key: latency[key] for key in ("mean", *PERCENTILES)}
        if "standbys" in self.setup:  # They share the primary's disk and cores.
            return figures
        each = {key: total / latency["count"] for key, total in totals.items()}
        figures["cores"] = measured["host_cpu_s"] / measured["elapsed_s"]
        return figures | {key: n for key, n in each.items() if n > FLOORS.get(key, 0)}


def read_case(name: str) -> Case:
    return Case(name, **json.loads((MEASUREMENTS / f"cases/{name}.json").read_text()))


def stored_cases() -> list[Case]:
    """All but those with their own schema, which are predicted from snapshots."""
    names = sorted(file.stem for file in MEASUREMENTS.glob("cases/*.json"))
    return [case for case in map(read_case, names) if "schema" not in case.setup]


def predicted_figures(result: Document, kind: str) -> Figures:
    if kind == "pgbench":
        each = result["per_transaction"]
        return dict(result["latency_ms"]) | {
            "tps": result["tps"],
            "cores": result["cpu_busy_cores"],
            "reads": each["device_reads"],
            "writes": each["device_writes"],
            "wal": each["wal_bytes"],
            "images": each["full_page_images"],
            "cpu_ms": each["cpu_ms"],
        }
    job, device = result[kind], result["devices"][0]
    return {
        "elapsed_s": job["elapsed_s"],
        "reads": device["reads"]["iops"] * result["elapsed_s"],
        "writes": device["writes"]["iops"] * result["elapsed_s"],
        "wal": job.get("wal_bytes", 0),
        "images": job.get("wal_full_page_images", 0),
        "cpu_ms": result["cpu_busy_cores"] * result["elapsed_s"] * 1000,
    }


@dataclass(frozen=True)
class Comparison:
    case: Case
    runs: list[Document]

    @cached_property
    def predicted(self) -> Figures:
        return predicted_figures(average(self.runs), self.case.kind)

    @cached_property
    def errors(self) -> Figures:
        """Predicted over measured, less one."""
        return {key: self.predicted[key] / n - 1 for key, n in self.case.figures.items() if n}

    @property
    def headline(self) -> str:
        return "tps" if self.case.kind == "pgbench" else "elapsed_s"


def compare(case: Case, seeds: int, overrides: Sequence[str] = ()) -> Comparison:
    return Comparison(case, simulate(scenario_of(case.setup), seeds, overrides))
