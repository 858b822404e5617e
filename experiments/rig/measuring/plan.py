"""Reading a plan: the `setup` half of each case."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from measuring.system import RIG, Document


@dataclass(frozen=True)
class Plan:
    pool_gib: float
    wal_segments: int
    databases: dict[str, Document]
    profiled: dict[str, Document]
    """The devices to run fio on."""
    settings: Document
    cases: dict[str, Document]


def layer(below: Document, above: Document) -> Document:
    merged = below | above
    for key in below.keys() & above.keys():
        if isinstance(below[key], dict):
            merged[key] = layer(below[key], above[key])
    return merged


def expand(case: Document, plan: Document) -> Document:
    setup = layer(plan["defaults"], case)
    setup |= {"fillfactor": 100, "prior_updates": 0} | plan["databases"][setup["database"]]
    setup["wal_segments"] = plan["wal_segments"]
    for key in setup.keys() & {"device", "wal_device"}:
        setup[key] = {"name": setup[key]} | plan["devices"][setup[key]]
    if "standby_delays_us" in setup:
        delays = enumerate(setup.pop("standby_delays_us"), start=1)
        setup["standbys"] = [{"name": f"standby{n}", "delay_us": delay} for n, delay in delays]
    if setup["kind"] != "pgbench":
        for key in ("clients", "seconds", "warm"):
            del setup[key]
    return setup


def read_plan(file: Path, done: set[str]) -> Plan:
    """Lay the file over plans/defaults.toml, and keep what the cases not yet `done` need."""
    plan = layer(*(tomllib.loads(path.read_text()) for path in (RIG / "plans/defaults.toml", file)))
    cases = {name: expand(case, plan) for name, case in plan["cases"].items() if name not in done}
    databases = {setup["database"] for setup in cases.values()}
    profiled = plan.get("profiled", {setup["device"]["name"] for setup in cases.values()})
    return Plan(
        pool_gib=plan["pool_gib"],
        wal_segments=plan["wal_segments"],
        databases={name: plan["databases"][name] for name in sorted(databases)},
        profiled={name: plan["devices"][name] for name in sorted(profiled)},
        settings=plan["defaults"]["settings"],
        cases=cases,
    )
