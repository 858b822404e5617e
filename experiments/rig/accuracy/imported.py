"""Each application as `import` makes it from two snapshots, beside its measured cases."""

import tomllib
from concurrent.futures import Executor
from statistics import median

from accuracy.applications import NAMES, SCORED, ApplicationCase, read_case, scenario_of
from accuracy.cases import MEASUREMENTS
from accuracy.prediction import pgwhatif, simulate
from accuracy.scenario import HOST, Document
from pages import table

WATCHED = ("busy", "quiet")
Predictions = dict[tuple[str, str], list[ApplicationCase]]


def import_snapshots(application: str, watched: str) -> Document:
    files = [
        MEASUREMENTS / f"apps/{application}/{watched}-{end}.json" for end in ("before", "after")
    ]
    return tomllib.loads(pgwhatif("import", *files, "--base", HOST))


def predict(imported: Document, application: str, name: str, seeds: int) -> ApplicationCase:
    """The case gives its device, memory, cores and shared buffers, and clients that never pause."""
    case = read_case(application, name)
    known = scenario_of(application, case["setup"])
    del known["host"]["cpu"]
    changes = {
        "host": known["host"],
        "storage": known["storage"],
        "postgres": imported["postgres"] | {"shared_buffers": known["postgres"]["shared_buffers"]},
        "workload": imported["workload"] | {"rate": 0, "think_time": "0s", "duration": "60s"},
    }
    runs = simulate(imported | changes, seeds)
    return ApplicationCase(application, name, case["setup"], case["measured"], runs)


def predictions(pool: Executor, seeds: int, watched: tuple[str, ...] = WATCHED) -> Predictions:
    def row(key: tuple[str, str]) -> list[ApplicationCase]:
        imported = import_snapshots(*key)
        return [predict(imported, key[0], name, seeds) for name in SCORED]

    keys = [(application, each) for application in NAMES for each in watched]
    return dict(zip(keys, pool.map(row, keys), strict=True))


def errors(found: Predictions, figure: str) -> list[float]:
    cases = (case for row in found.values() for case in row)
    return [abs(case.errors[figure]) for case in cases if figure in case.errors]


def section(found: Predictions) -> str:
    rows = (
        [", ".join(key), *(f"{case.errors['tps']:+.0%}" for case in row)]
        for key, row in found.items()
    )
    tps, tail = errors(found, "tps"), errors(found, "p99")
    return (
        f"{table(['Watched', *(f'>`{name}`' for name in SCORED)], rows)}\n\n"
        f"The median error is {median(tps):.0%} and the worst {max(tps):.0%}. "
        f"For p99, where it was measured, the median is {median(tail):.0%}."
    )
