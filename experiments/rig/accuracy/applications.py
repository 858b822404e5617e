"""Whole applications: each one's written scenario beside its measured cases."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from accuracy.cases import MEASUREMENTS, Figures
from accuracy.prediction import SEEDS, average, simulate, thread_pool
from accuracy.scenario import HOST, RIG, Document, device, host
from pages import beside, table

PLAN = tomllib.loads((RIG / "plans/apps.toml").read_text())
DEFAULTS = tomllib.loads((RIG / "plans/defaults.toml").read_text())["defaults"]
_ALL = [folder.rpartition("/")[2] for folder in PLAN["applications"]]
NAMES = [name for name in _ALL if (RIG / f"apps/{name}/scenario.toml").exists()]
"""Those that have a written scenario."""
UNSEEN = ["shop", "social"]
"""The last pair that was predicted blind."""
CAPTURED_ONLY = [name for name in _ALL if name not in NAMES + UNSEEN]
LABELS = {
    "tps": "Commits per second",
    "reads": "Device reads",
    "writes": "Device writes",
    "wal": "WAL bytes",
    "p99": "p99, ms",
}
SCORED = ("busy", "iops", "latency", "memory")


def read_case(application: str, name: str) -> Document:
    return dict(json.loads((MEASUREMENTS / f"apps/{application}/{name}.json").read_text()))


def data_device(setup: Document) -> Document:
    queue = {"nr_requests": DEFAULTS["nr_requests"], "wbt_latency": f"{DEFAULTS['wbt_lat_usec']}us"}
    return device(setup["device"]) | queue


def scenario_of(application: str, setup: Document) -> Document:
    scenario = tomllib.loads((RIG / f"apps/{application}/scenario.toml").read_text())
    method = PLAN["under_load"] | setup
    clients = {"clients": setup["clients"], "protocol": "prepared"}
    scenario["host"] |= host(setup)
    scenario["workload"] |= clients | {
        "duration": f"{method['seconds']}s",
        "rate": setup.get("rate", 0),
    }
    warm_up = clients | {"duration": f"{method['warm_seconds']}s", "checkpoint": True}
    scenario["start"] = scenario.get("start", {}) | {
        "cache": "cold",
        "lead_in": f"{method['lead_in_seconds']}s",
        "warm_up": warm_up,
    }
    return scenario | {
        "extends": str(HOST),
        "storage": {"data": data_device(setup)},
        "postgres": {"version": 18} | setup["settings"],
    }


def warm_up_commits(application: str) -> float:
    """As measured before `quiet`. Loading updates no row, so updates tell the commits so far."""

    def updates_and_commits(end: str) -> tuple[float, float]:
        snapshot = json.loads((MEASUREMENTS / f"apps/{application}/quiet-{end}.json").read_text())
        updates = sum(table["n_tup_upd"] for table in snapshot["tables"])
        return updates, snapshot["database"]["xact_commit"]

    (updates, commits), (later_updates, later_commits) = map(
        updates_and_commits, ("before", "after")
    )
    so_far = updates * (later_commits - commits) / (later_updates - updates)
    rate = read_case(application, "quiet")["setup"]["rate"]
    return float(so_far - rate * PLAN["under_load"]["lead_in_seconds"])


def fit_speed(application: str) -> float:
    """The CPU speed at which the warm-up, which only the cores limit, commits as many as it did."""
    scenario = scenario_of(application, read_case(application, "busy")["setup"])
    scenario["workload"]["duration"] = scenario["start"].pop("warm_up")["duration"]
    scenario["start"]["lead_in"] = "0s"
    scenario["storage"]["data"] |= device(dict.fromkeys(PLAN["devices"]["plain"], 0))
    speed = 1.0
    for _ in range(3):
        (run,) = simulate(scenario, 1, [f"host.cpu.speed={speed}"])
        speed *= warm_up_commits(application) / run["transactions"]
    return speed


@dataclass(frozen=True)
class ApplicationCase:
    application: str
    name: str
    setup: Document
    measured: Document
    runs: list[Document]

    @cached_property
    def result(self) -> Document:
        return dict(average(self.runs))

    @cached_property
    def figures(self) -> Figures:
        """As measured. Counters are for one commit."""
        rates, disk = self.measured["per_second"], self.measured["disk_per_second"]
        commits = rates["xact_commit"]
        tail = self.measured["latency_ms"].get("all", {}) if "latency_ms" in self.measured else {}
        return {
            "tps": commits,
            "reads": disk["reads"] / commits,
            "writes": disk["writes"] / commits,
            "wal": rates["wal_bytes"] / commits,
            "cores": self.measured["busy_cores"],
        } | {key: tail[key] for key in tail.keys() & {"mean", "p50", "p95", "p99"}}

    @cached_property
    def predicted(self) -> Figures:
        each = self.result["per_transaction"]
        return {
            "tps": self.result["tps"],
            "reads": each["device_reads"],
            "writes": each["device_writes"],
            "wal": each["wal_bytes"],
            "cores": self.result["cpu_busy_cores"],
        } | dict(self.result["latency_ms"])

    @cached_property
    def errors(self) -> Figures:
        return {key: self.predicted[key] / value - 1 for key, value in self.figures.items()}

    def buffer_reads(self) -> dict[str, tuple[float, float]]:
        """Per commit, measured and simulated. Partitions and numbered twins count as one."""

        def family(name: str) -> str:
            return re.sub(r"_?\d+", "", name)

        file = MEASUREMENTS / f"apps/{self.application}/{self.name}-relations.json"
        ends = json.loads(file.read_text())
        commits = self.figures["tps"] * PLAN["under_load"]["seconds"]
        measured: Counter[str] = Counter()
        for end, sign in (("after", 1), ("before", -1)):
            for relation in ends[end]:
                measured[family(relation["relname"])] += sign * relation["read"]
        simulated: Counter[str] = Counter()
        for relation in self.result["relations"]:
            own = {"heap": relation["table"], "index": relation["name"]}
            name = own.get(relation["kind"]) or "pg_" + relation["kind"].replace(" ", "_")
            simulated[family(name)] += relation["buffer_reads"]
        return {
            name: (reads / commits, simulated[name] / self.result["transactions"])
            for name, reads in measured.most_common()
        }


def compare_application(
    application: str, name: str, seeds: int, overrides: Sequence[str] = ()
) -> ApplicationCase:
    case = read_case(application, name)
    runs = simulate(scenario_of(application, case["setup"]), seeds, overrides)
    return ApplicationCase(application, name, case["setup"], case["measured"], runs)


def compare_all(names: Sequence[str] = SCORED) -> list[ApplicationCase]:
    pairs = [(application, name) for application in NAMES for name in names]
    with thread_pool() as pool:
        return list(pool.map(lambda pair: compare_application(pair[0], pair[1], SEEDS), pairs))


def error_sizes(cases: Sequence[ApplicationCase], figure: str) -> list[float]:
    return [abs(case.errors[figure]) for case in cases if figure in case.errors]


def sections() -> dict[str, str]:
    cases = compare_all()
    sizes = {label: error_sizes(cases, figure) for figure, label in LABELS.items()}
    summary = ([label, f"{median(each):.1%}", f"{max(each):.0%}"] for label, each in sizes.items())
    rows = (
        [f"{case.application}, {case.name}"]
        + [
            beside(case.figures[key], case.predicted[key]) if key in case.figures else ""
            for key in LABELS
        ]
        for case in cases
    )
    relations = (
        [case.application, f"`{name}`", f"{measured:.2f}", f"{simulated:.2f}"]
        for case in compare_all(["quiet"])
        for name, (measured, simulated) in case.buffer_reads().items()
        if max(measured, simulated) >= 0.02
    )
    return {
        "applications": table(["Figure", ">Median error", ">Worst"], summary),
        "application-cases": table(["Case", *(f">{label}" for label in LABELS.values())], rows),
        "application-relations": table(
            ["Application", "Relation", ">Measured", ">Simulated"], relations
        ),
    }
