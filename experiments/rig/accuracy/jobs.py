"""Maintenance jobs: a VACUUM predicted from its own report, and the others from their statement."""

import json
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from accuracy import applications
from accuracy.cases import MEASUREMENTS
from accuracy.prediction import SEEDS, average, pgwhatif, simulate, thread_pool
from accuracy.scenario import HOST, RIG, Document, host, to_toml
from pages import beside, table

SETS = ("validation", "development", "fit")


@dataclass(frozen=True)
class Job:
    application: str
    name: str
    described: Document
    """Its entry in app.toml."""

    @property
    def group(self) -> str:
        return str(self.described.get("set", "development"))

    def file(self, ending: str) -> Path:
        return MEASUREMENTS / f"apps/{self.application}/{self.name}{ending}"


@dataclass(frozen=True)
class PredictedJob:
    job: Job
    measured: Document
    result: Document

    @property
    def seconds(self) -> tuple[float, float]:
        return self.measured["elapsed_s"], self.result["elapsed_s"]

    def p99(self, when: str) -> tuple[float, float]:
        return (
            self.measured[when]["latency_ms"]["all"]["p99"],
            self.result["job_impact"][f"p99_{when}_ms"],
        )


def stored_jobs() -> list[Job]:
    jobs = (
        Job(application, name, described)
        for application in applications.NAMES
        for name, described in tomllib.loads((RIG / f"apps/{application}/app.toml").read_text())
        .get("jobs", {})
        .items()
    )
    return [job for job in jobs if job.file(".json").exists()]


def server_of(job: Job, setup: Document) -> Document:
    """An idle server has the rig's own CPU. Under load it has the application's."""
    if load := setup.get("load"):
        scenario = applications.scenario_of(job.application, setup | load)
        scenario["start"].pop("first_autovacuum", None)
        return scenario
    scenario = {
        "extends": str(HOST),
        "host": host(setup),
        "storage": {"data": applications.data_device(setup)},
        "postgres": {"version": 18} | setup["settings"],
        "start": {"cache": "cold"},
    }
    if "scenario" in job.described:
        written = (RIG / f"apps/{job.application}/scenario.toml").read_text()
        scenario["dataset"] = tomllib.loads(written)["dataset"]
    return scenario


def from_report(job: Job, server: Document) -> Document:
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder, "server.toml")
        base.write_text(to_toml(server))
        imported = tomllib.loads(pgwhatif("import", job.file(".txt"), "--base", base))
    return {key: imported[key] for key in imported.keys() & {"dataset", "vacuum"}}


def predict_job(job: Job, seeds: int = SEEDS, overrides: Sequence[str] = ()) -> PredictedJob:
    case = json.loads(job.file(".json").read_text())
    scenario = server_of(job, case["setup"])
    own = job.described.get("scenario") or from_report(job, scenario) | {"measure": "vacuum"}
    scenario |= own | {"start": scenario["start"] | own.get("start", {})}
    under_load = f"{own['measure']}.under_load={json.dumps('load' in case['setup'])}"
    runs = simulate(scenario, seeds, [under_load, *overrides])
    return PredictedJob(job, case["measured"], average(runs))


def error_of(pair: tuple[float, float]) -> float:
    return abs(pair[1] / pair[0] - 1)


def row_of(each: PredictedJob) -> list[str]:
    loaded, wal = "during" in each.measured, each.measured.get("wal_bytes")
    return [
        f"{each.job.application}, {each.job.name}",
        beside(*each.seconds),
        beside(wal / 1e6, each.result["wal"]["bytes"] / 1e6) if wal else "",
        *(beside(*each.p99(when)) if loaded else "" for when in ("before", "during")),
    ]


def sections() -> dict[str, str]:
    with thread_pool() as pool:
        predicted = list(pool.map(predict_job, stored_jobs()))
    header = ["Job", ">Seconds", ">WAL, MB", ">p99 before, ms", ">p99 during, ms"]
    parts, summary = {}, []
    for group in SETS:
        own = [each for each in predicted if each.job.group == group]
        parts[f"jobs-{group}"] = table(header, map(row_of, own))
        times = [error_of(each.seconds) for each in own]
        tails = [error_of(each.p99("during")) for each in own if "during" in each.measured]
        tail = f"{median(tails):.0%}, of {len(tails)}" if tails else ""
        summary.append([group, len(own), f"{median(times):.1%}", f"{max(times):.0%}", tail])
    titles = ["Set", ">Jobs", ">Time: median error", ">Worst", ">p99 during the job: median error"]
    return parts | {"jobs": table(titles, summary)}
