"""What is recorded during and after a timed command: the `measured` half of a case."""

import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from measuring.cluster import Cluster
from measuring.disks import DATA, WAL, Disks
from measuring.system import Command, Document, busy_cpu_seconds, memory_mib, page_cache_mib

WAITS = """select coalesce(wait_event_type || ':' || wait_event, 'CPU'), count(*)
    from pg_stat_activity
    where backend_type in ('client backend', 'walsender') and pid <> pg_backend_pid() group by 1
    union all select 'samples', 1 \\watch 0.2\n"""
STATISTICS = {
    "pg_stat_io": """select * from pg_stat_io
        where reads > 0 or writes > 0 or fsyncs > 0 or hits > 1000""",
    "pg_stat_wal": "select * from pg_stat_wal",
    "pg_stat_checkpointer": "select * from pg_stat_checkpointer",
    "tables": """select relname, n_tup_ins, n_tup_upd, n_tup_hot_upd, n_dead_tup, autovacuum_count,
        heap_blks_read, heap_blks_hit, idx_blks_read, idx_blks_hit,
        pg_relation_size(relid) / 8192 heap_pages, pg_indexes_size(relid) / 8192 index_pages
        from pg_stat_user_tables join pg_statio_user_tables using (relid, relname)""",
}


@contextmanager
def sampling_waits(cluster: Cluster) -> Iterator[dict[str, float]]:
    """The dictionary holds the mean number of backends in each wait once the block ends."""
    means: dict[str, float] = {}
    command = [str(word) for word in cluster.client("psql", "-XAtq", "postgres")]
    with tempfile.TemporaryFile("w+") as query, tempfile.TemporaryFile("w+") as rows:
        query.write(WAITS)
        query.seek(0)
        with subprocess.Popen(command, stdin=query, stdout=rows) as sampler:
            try:
                yield means
            finally:
                sampler.terminate()
        rows.seek(0)
        counts: Counter[str] = Counter()
        for name, _, count in (row.strip().partition("|") for row in rows if "|" in row):
            counts[name] += int(count)
    samples = counts.pop("samples")
    means.update({name: round(count / samples, 2) for name, count in counts.most_common()})


def watch(job: "subprocess.Popen[bytes]", disks: Disks) -> Document:
    """Sample the data disk and memory once a second until the job ends."""
    series: dict[str, list[int]] = {"dirty_mib": [], "reads": [], "writes": []}
    start, previous, memory = time.monotonic(), disks.counters(DATA), memory_mib()
    while job.poll() is None:
        time.sleep(0.02)
        if time.monotonic() - start < len(series["dirty_mib"]) + 1:
            continue
        counters, latest = disks.counters(DATA), memory_mib()
        # Backends that have left give their memory to the page cache.
        if latest["AnonPages"] > memory["AnonPages"] - 16:
            memory = latest
        series["dirty_mib"].append(latest["Dirty"] + latest["Writeback"])
        for name in ("reads", "writes"):
            series[name].append(counters[name] - previous[name])
        previous = counters
    return {
        "elapsed_s": round(time.monotonic() - start, 2),
        "page_cache_mib": page_cache_mib(memory),
        "per_second": series,
    }


def observe(command: Command, cluster: Cluster, disks: Disks) -> tuple[Document, str]:
    """Run the command, and return the host's counters with what it printed."""
    with sampling_waits(cluster) as waits, tempfile.TemporaryFile("w+") as output:
        first, cpu = {disk: disks.counters(disk) for disk in (DATA, WAL)}, busy_cpu_seconds()
        with subprocess.Popen([str(word) for word in command], stdout=output, stderr=output) as job:
            measured = watch(job, disks)
        measured["host_cpu_s"] = round(busy_cpu_seconds() - cpu, 2)
        for disk, key in ((DATA, "data_disk"), (WAL, "wal_disk")):
            last = disks.counters(disk)
            measured[key] = {name: last[name] - first[disk][name] for name in last}
        output.seek(0)
        text = output.read()
    if job.returncode:
        raise RuntimeError(text[-2000:])
    return measured | {"mean_backends_by_wait": waits}, text


def statistics(cluster: Cluster, database: str) -> Document:
    time.sleep(1.1)  # A process reports its counters at most once a second.
    return {name: cluster.rows(database, query) for name, query in STATISTICS.items()}


def maintenance_log(cluster: Cluster) -> str:
    lines = cluster.log.read_text().splitlines(keepends=True)
    return "".join(
        line for line in lines if "checkpoint " in line or "automatic " in line or line[0] == "\t"
    )


def summarise(latencies: list[float]) -> Document:
    ordered, count = sorted(latencies), len(latencies)
    percentiles = {f"p{p:g}": ordered[int(count * p / 100)] for p in (50, 90, 95, 99, 99.9)}
    return {"count": count, "mean": round(sum(ordered) / count, 3)} | percentiles


class Transaction(NamedTuple):
    script: int
    latency_ms: float
    end_us: int


def logging_options(folder: Path) -> list[str]:
    """Make pgbench write what `read_logs` reads. A failed case may have left its logs."""
    for log in folder.glob("transactions.*"):
        log.unlink()
    return ["-l", f"--log-prefix={folder}/transactions"]


def read_logs(folder: Path) -> list[Transaction]:
    logged = []
    for log in folder.glob("transactions.*"):
        for line in log.read_text().splitlines():
            latency_us, script, second, microsecond = map(int, line.split()[2:6])
            logged.append(Transaction(script, latency_us / 1000, second * 10**6 + microsecond))
        log.unlink()
    return logged


def latencies(logged: list[Transaction], scripts: list[str]) -> Document:
    by_script: dict[str, list[float]] = defaultdict(list)
    for each in logged:
        if len(scripts) > 1:
            by_script[scripts[each.script]].append(each.latency_ms)
        by_script["all"].append(each.latency_ms)
    return {script: summarise(values) for script, values in by_script.items()}


def transactions(folder: Path, setup: Document) -> Document:
    logged = read_logs(folder)
    by_tenth = Counter(each.end_us // 100_000 for each in logged)
    starts = (min(by_tenth) + 10 * second for second in range(setup["seconds"]))
    return {
        "tps": round(len(logged) / setup["seconds"], 1),
        "latency_ms": latencies(logged, setup["scripts"]),
        "tps_per_second": [sum(by_tenth[start + i] for i in range(10)) for start in starts],
    }
