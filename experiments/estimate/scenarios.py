"""Seeded random scenarios of the kinds that people run, small enough to simulate whole."""

import math
from random import Random
from typing import Any

Document = dict[str, Any]
GIB = 1 << 30
BYTES_PER_SCALE = 15.7e6
MIXES = ["select-only", "simple-update", "tpcb-like", "random-update", "read-mostly"]


def between(random: Random, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def device(random: Random) -> Document:
    size = f"{round(between(random, 200, 3000))}GiB"
    choices: list[Document] = [
        {"profile": "gp3"},
        {"profile": "gp3", "iops": random.choice([6000, 12000]), "throughput": "500MiB/s"},
        {"profile": "io2", "iops": random.choice([5000, 10000, 20000])},
        {"profile": random.choice(["gp2", "rds-gp3", "pd-balanced", "pd-ssd"])},
        {"profile": random.choice(["azure-premium-ssd", "azure-premium-ssd-v2"])},
        {"profile": random.choice(["datacenter-nvme", "sata-ssd"])},
    ]
    return random.choice(choices) | {"size": size}


def keys(random: Random) -> Document:
    choices: list[Document] = [
        {},
        {"distribution": "exponential", "parameter": random.uniform(3, 20), "reversed": True},
        {"distribution": "zipfian", "parameter": random.uniform(0.6, 1.05), "permuted": True},
        {"distribution": "gaussian", "parameter": random.uniform(2.5, 8)},
        {"distribution": "recent", "hot_rows": between(random, 0.02, 0.3), "hot_share": 0.85},
        {"distribution": "hot_set", "hot_rows": between(random, 0.005, 0.1), "permuted": True},
    ]
    return random.choice(choices)


def table(random: Random, name: str, size: float) -> Document:
    width = round(between(random, 60, 600))
    order = random.choice(["sequential", "sequential", "random"])
    indexes = [{"name": f"{name}_key", "key_width": "8B", "order": order}]
    if random.random() < 0.6:
        indexes.append({"name": f"{name}_other", "key_width": "16B", "order": "random"})
    return {
        "name": name,
        "rows": round(size / (width + 30 + 28 * len(indexes))),
        "row_width": f"{width}B",
        "fillfactor": random.choice([100, 100, 90]),
        "indexes": indexes,
    }


def operation(random: Random, on: Document, popular: Document, writes: bool) -> Document:
    found = {"table": on["name"], "keys": popular}
    if not writes:
        scan = {"kind": "range_scan", "rows": round(between(random, 3, 30))}
        return found | random.choice([{"kind": "lookup"}, {"kind": "lookup"}, scan])
    choices = [
        found | {"kind": "update"},
        found | {"kind": "update"},
        {"kind": "insert", "table": on["name"], "rows": random.choice([1, 1, 5])},
    ]
    if len(on["indexes"]) > 1:
        choices.append(found | {"kind": "update", "changes_index": on["indexes"][1]["name"]})
    return random.choice(choices)


def application(random: Random, size: float) -> tuple[Document, Document]:
    shares = [between(random, 1, 20) for _ in range(random.randint(1, 4))]
    tables = [table(random, f"t{n}", size * each / sum(shares)) for n, each in enumerate(shares)]
    popular = [(each, keys(random)) for each in tables]
    transactions = []
    for number in range(random.randint(2, 4)):
        writes = random.random() < 0.5
        steps = [(random.choice(popular), False) for _ in range(random.randint(1 - writes, 3))]
        # Tables are changed in one order, as applications do to avoid deadlocks.
        changed = sorted(random.sample(range(len(tables)), min(len(tables), random.randint(1, 2))))
        steps += [(popular[each], True) for each in changed if writes]
        transactions.append(
            {
                "name": f"x{number}",
                "weight": random.randint(1, 10),
                "operations": [operation(random, *on, write) for on, write in steps],
            }
        )
    return {"pgbench_scale": 0, "tables": tables}, {"transactions": transactions}


def random_scenario(seed: int) -> Document:
    random = Random(seed)
    memory = random.choice([2, 3, 4])
    size = memory * GIB * between(random, 0.5, 20)
    if random.random() < 0.35:
        dataset: Document = {"pgbench_scale": round(size / BYTES_PER_SCALE)}
        workload: Document = {"mix": random.choice(MIXES)}
    else:
        dataset, workload = application(random, size)
    storage = {"data": device(random)}
    if random.random() < 0.2:
        storage["wal"] = {"profile": "gp3", "size": "100GiB"}
    workload |= {
        "clients": round(between(random, 4, 200)),
        "protocol": random.choice(["simple", "prepared"]),
        "round_trip": f"{between(random, 0.1, 1):.2f}ms",
    }
    if random.random() < 0.15:
        workload["think_time"] = f"{between(random, 1, 50):.0f}ms"
    return {
        "host": {"vcpus": random.choice([2, 2, 4]), "memory": f"{memory}GiB"},
        "storage": storage,
        "postgres": {
            "max_connections": 250,
            "shared_buffers": f"{round(memory * 1024 * random.choice([0.125, 0.25, 0.25, 0.4]))}MB",
            "max_wal_size": random.choice(["1GB", "2GB", "4GB"]),
            "checkpoint_timeout": random.choice(["30s", "45s", "1min"]),
            "wal_compression": random.choice(["off", "off", "lz4"]),
            "synchronous_commit": "off" if random.random() < 0.1 else "on",
        },
        "dataset": dataset,
        "workload": workload,
    }


def offered_share(seed: int) -> float | None:
    """Three in ten have arrivals, at this share of what they sustain with no pause."""
    random = Random(f"arrivals {seed}")
    return random.uniform(0.3, 0.8) if random.random() < 0.3 else None


def random_vacuum(seed: int) -> Document:
    random = Random(f"vacuum {seed}")
    vacuumed = table(random, "t", GIB * between(random, 0.5, 8))
    stride = round(between(random, 1, 300))
    dead = round(vacuumed["rows"] / stride * random.uniform(0.3, 0.95))
    return {
        "measure": "vacuum",
        "host": {"memory": f"{random.choice([2, 4, 8])}GiB"},
        "storage": {"data": device(random)},
        "postgres": {
            "version": random.choice([16, 17, 18, 18]),
            "shared_buffers": "512MB",
            "max_wal_size": "8GB",
            "maintenance_work_mem": random.choice(["64MB", "1GB"]),
            "vacuum_cost_delay": random.choice(["0ms", "0ms", "0ms", "2ms"]),
        },
        "dataset": {"pgbench_scale": 0, "tables": [vacuumed]},
        "workload": {"transactions": [{"operations": [{"kind": "lookup", "table": "t"}]}]},
        "start": {
            "cache": "cold",
            "dead_rows": {
                "cause": random.choice(["update", "delete"]),
                "count": dead,
                "stride": stride,
            },
        },
    }
