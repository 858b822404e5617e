"""Reading a plan: the `setup` half of each case."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measuring.application import Application, read_application
from measuring.system import RIG, Document

# The other defaults describe pgbench's own tables and scripts.
APPLICATION_KEYS = ("device", "ram_mib", "nr_requests", "wbt_lat_usec", "settings")
LOAD_KEYS = ("clients", "warm_seconds", "lead_in_seconds")


@dataclass(frozen=True)
class Plan:
    """The cases that start from one disk image."""

    pool_gib: float
    wal_segments: int
    application: Application | None
    databases: dict[str, Document]
    """Loaded when there is no application."""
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


def name_devices(setup: Document, plan: Document) -> None:
    for key in setup.keys() & {"device", "wal_device"}:
        setup[key] = {"name": setup[key]} | plan["devices"][setup[key]]


def expand(case: Document, plan: Document) -> Document:
    setup = layer(plan["defaults"], case)
    setup |= {"fillfactor": 100, "prior_updates": 0} | plan["databases"][setup["database"]]
    setup["wal_segments"] = plan["wal_segments"]
    name_devices(setup, plan)
    if "standby_delays_us" in setup:
        delays = enumerate(setup.pop("standby_delays_us"), start=1)
        setup["standbys"] = [{"name": f"standby{n}", "delay_us": delay} for n, delay in delays]
    if setup["kind"] != "pgbench":
        for key in ("clients", "seconds", "warm"):
            del setup[key]
    return setup


def expand_application(application: Application, plan: Document) -> dict[str, Document]:
    defaults = {key: plan["defaults"][key] for key in APPLICATION_KEYS if key in plan["defaults"]}
    defaults["database"] = application.name
    loads = {name: layer(plan["under_load"], case) for name, case in plan["cases"].items()}
    setups = {}
    for name, case in (loads | application.jobs).items():
        setup = layer(defaults, case)
        if "load" in setup:
            method = {key: plan["under_load"][key] for key in LOAD_KEYS}
            setup["load"] = method | setup["load"]
        for key in ("set", "scenario"):  # They are for the prediction.
            setup.pop(key, None)
        name_devices(setup, plan)
        setup["shared_buffers"] = setup["settings"]["shared_buffers"]
        setups[f"{application.name}/{name}"] = setup
    return setups


def read_document(file: Path) -> Document:
    return layer(*(tomllib.loads(path.read_text()) for path in (RIG / "plans/defaults.toml", file)))


def read_plans(file: Path, wanted: Callable[[str], bool]) -> list[Plan]:
    """Lay the file over plans/defaults.toml, and keep what the wanted cases need."""
    plan = read_document(file)
    applications = [read_application(file.parent / each) for each in plan.get("applications", [])]
    images: list[tuple[Application | None, dict[str, Document]]] = [
        (application, expand_application(application, plan)) for application in applications
    ] or [(None, {name: expand(case, plan) for name, case in plan["cases"].items()})]
    plans = []
    for application, setups in images:
        cases = {name: setup for name, setup in setups.items() if wanted(name)}
        databases = set() if application else {setup["database"] for setup in cases.values()}
        devices = set() if application else {setup["device"]["name"] for setup in cases.values()}
        plans.append(
            Plan(
                pool_gib=plan["pool_gib"],
                wal_segments=plan["wal_segments"],
                application=application,
                databases={name: plan["databases"][name] for name in sorted(databases)},
                profiled={
                    name: plan["devices"][name] for name in sorted(plan.get("profiled", devices))
                },
                settings=plan["defaults"]["settings"],
                cases=cases,
            )
        )
    return [plan for plan in plans if plan.cases]
