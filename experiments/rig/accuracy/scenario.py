"""A case's `setup` as a scenario. This renames fields, and holds no model of its own."""

import json
import tomllib
from pathlib import Path
from typing import Any

RIG = Path(__file__).resolve().parent.parent
HOST = RIG / "host.toml"

Document = dict[str, Any]


def device(given: Document) -> Document:
    return {
        "read_latency": f"{given['read_us']}us",
        "write_latency": f"{given['write_us']}us",
        "latency_sigma": given["sigma"],
        "iops": given["iops"],
        "throughput": f"{given['mib_per_s']}MiB/s",
        "bucket_depth": f"{given['burst_ms']}ms",
    }


def storage(setup: Document) -> Document:
    queue = {"nr_requests": setup["nr_requests"], "wbt_latency": f"{setup['wbt_lat_usec']}us"}
    devices = {"data": device(setup["device"]) | queue}
    if setup.get("wal_device"):
        overheads = tomllib.loads(HOST.read_text())["storage"]["data"]
        devices["wal"] = overheads | device(setup["wal_device"])
    return devices


def host(setup: Document) -> Document:
    given = setup["host"]
    kernel = {
        "dirty_background_ratio": given["dirty_background_ratio"],
        "dirty_ratio": given["dirty_ratio"],
        "dirty_expire": f"{given['dirty_expire_centisecs'] * 10}ms",
    }
    return {"vcpus": given["vcpus"], "memory": f"{setup['ram_mib']}MiB", "kernel": kernel}


def locate(script: str) -> str:
    """A script is NAME or NAME@WEIGHT: one of the rig's, or else built into pgbench."""
    name, at, weight = script.partition("@")
    file = RIG / f"scripts/{name}.sql"
    return f"{file}{at}{weight}" if file.exists() else script


def standby(given: Document) -> Document:
    return {
        "name": given["name"],
        "round_trip": f"{given['round_trip_us']}us",
        "bandwidth": "0B/s",
        "shares_cores": True,
    }


def add_pgbench(scenario: Document, setup: Document) -> None:
    scenario["workload"] |= {
        "clients": setup["clients"],
        "duration": f"{setup['seconds']}s",
        "rate": setup.get("rate") or 0,
    }
    if "standbys" in setup:
        scenario["replication"] = {"standbys": [standby(given) for given in setup["standbys"]]}
    if setup.get("warm"):
        scenario["start"]["warm_up"] = {
            "script": [locate(setup["warm"])],
            "total_transactions": setup.get("warm_transactions", setup["ram_mib"] * 16 * 8),
            "clients": 8,
            "protocol": "prepared",
        }


def add_vacuum(scenario: Document, setup: Document) -> None:
    rows = setup["dead_rows"]
    scenario["measure"] = "vacuum"
    scenario["start"]["dead_rows"] = {
        "cause": rows["operation"],
        "count": rows["count"],
        "stride": rows["stride"],
    }


def add_decode(scenario: Document, setup: Document) -> None:
    scenario["measure"] = "decode"
    scenario["workload"]["clients"] = 16
    if "backlog_bytes" in setup:
        scenario["decode"] = {"backlog_size": f"{setup['backlog_bytes']}B"}
    else:
        scenario["decode"] = {"backlog_transactions": setup["transactions"]}


KINDS = {"pgbench": add_pgbench, "vacuum": add_vacuum, "decode": add_decode}


def scenario_of(setup: Document) -> Document:
    if "schema" in setup:
        raise ValueError("a case with its own schema is predicted from snapshots, by `report`")
    scenario: Document = {
        "extends": str(HOST),
        "host": host(setup),
        "storage": storage(setup),
        "postgres": {"version": 18} | setup["settings"],
        "dataset": {"pgbench_scale": setup["scale"], "fillfactor": setup["fillfactor"]},
        "workload": {
            "protocol": "simple",
            "script": [locate(script) for script in setup.get("scripts", ["update"])],
        },
        "start": {
            "cache": "cold",
            "wal_size": f"{setup.get('wal_segments', 256) * 16}MiB",
            "prior_updates": setup.get("prior_updates", 0),
            "prior_updates_uniform": True,
        },
    }
    KINDS[setup["kind"]](scenario, setup)
    return scenario


def toml_pairs(table: Document) -> list[str]:
    return [
        f"{key if key.isidentifier() else json.dumps(key)} = {toml_value(value)}"
        for key, value in table.items()
    ]


def toml_value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(toml_pairs(value)) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def to_toml(table: Document, path: str = "") -> str:
    plain = {key: value for key, value in table.items() if not isinstance(value, dict)}
    text = f"\n[{path}]\n" if path and plain else ""
    text += "".join(f"{pair}\n" for pair in toml_pairs(plain))
    for key in (key for key in table if key not in plain):
        text += to_toml(table[key], f"{path}.{key}" if path else key)
    return text
