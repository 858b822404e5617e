"""What is recorded of an application over the measured part of its run."""

import math
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass

from measuring import observation
from measuring.application import Application
from measuring.cluster import Cluster
from measuring.disks import DATA, Disks
from measuring.system import Command, Document, busy_cpu_seconds, memory_mib, page_cache_mib

RUN_ON_S = 8  # So that every client is still at work when the window and its capture close.
COUNTERS = """select wal_fpi, blks_hit, blks_read, wal_bytes, temp_bytes, xact_commit, xact_rollback
    from pg_stat_wal, pg_stat_database where datname = current_database()"""
RELATIONS = """select relname, relkind, pg_relation_filenode(oid) node,
    pg_relation_size(oid) / 8192 pages, pg_stat_get_blocks_hit(oid) hit,
    pg_stat_get_blocks_fetched(oid) - pg_stat_get_blocks_hit(oid) as read
    from pg_class where oid >= 16384 and relkind in ('r', 'm', 'i', 't')"""
SYSBENCH_REPORT = re.compile(r"\[ (\d+)s \].* tps: ([\d.]+) .* lat \(ms,99%\): ([\d.]+)")


@dataclass(frozen=True)
class Reading:
    time: float
    cpu_s: float
    page_cache_mib: int
    disk: dict[str, int]
    counters: Document
    relations: list[Document]


def read(cluster: Cluster, database: str, disks: Disks) -> Reading:
    counters = cluster.rows(database, COUNTERS)[0]
    host = time.time(), busy_cpu_seconds(), page_cache_mib(memory_mib()), disks.counters(DATA)
    return Reading(*host, counters, cluster.rows(database, RELATIONS))


def rates(first: Reading, last: Reading) -> Document:
    seconds = last.time - first.time

    def per_second(before: Document, after: Document, digits: int) -> Document:
        return {name: round((after[name] - before[name]) / seconds, digits) for name in after}

    return {
        "per_second": per_second(first.counters, last.counters, 2),
        "disk_per_second": per_second(first.disk, last.disk, 1),
        "busy_cores": round((last.cpu_s - first.cpu_s) / seconds, 2),
        "page_cache_mib": last.page_cache_mib,
    }


def pgbench_figures(
    logged: list[observation.Transaction], scripts: list[str], start: float, end: float
) -> Document:
    inside = [each for each in logged if start <= each.end_us / 1e6 < end]
    return {
        "latency_ms": observation.latencies(inside, scripts),
        "client_tps": round(len(inside) / (end - start), 1),
    }


def report_interval_s(setup: Document) -> int:
    return math.gcd(10, setup["lead_in_seconds"], setup["seconds"])


def sysbench_figures(output: str, setup: Document) -> Document:
    inside = [
        (float(tps), float(p99))
        for second, tps, p99 in SYSBENCH_REPORT.findall(output)
        if 0 < int(second) - setup["lead_in_seconds"] <= setup["seconds"]
    ]
    return {
        "client_tps": round(sum(tps for tps, _ in inside) / len(inside), 1),
        f"p99_ms_by_{report_interval_s(setup)}s": [p99 for _, p99 in inside],
    }


def reporting_client(application: Application, setup: Document, cluster: Cluster) -> Command:
    seconds = setup["lead_in_seconds"] + setup["seconds"] + RUN_ON_S
    if application.sysbench:
        words = [f"--report-interval={report_interval_s(setup)}", "--percentile=99"]
    else:
        words = observation.logging_options(cluster.folder)
    return application.timed_client(
        cluster, setup["clients"], seconds, *words, rate=setup.get("rate", 0)
    )


def observe(
    application: Application, setup: Document, cluster: Cluster, disks: Disks
) -> tuple[Document, Document, str]:
    """Run the load. Return `measured`, the relations at both ends, and what the client printed."""
    command = [str(word) for word in reporting_client(application, setup, cluster)]
    readings = []
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(command, stdout=output, stderr=output) as client:
            due = time.monotonic()
            for seconds in (setup["lead_in_seconds"], setup["seconds"]):
                due += seconds
                time.sleep(max(0, due - time.monotonic()))
                readings.append(read(cluster, application.name, disks))
        output.seek(0)
        text = output.read()
    if client.returncode:
        raise RuntimeError(text[-2000:])
    first, last = readings
    if application.sysbench:
        figures = sysbench_figures(text, setup)
    else:
        logged = observation.read_logs(cluster.folder)
        figures = pgbench_figures(logged, list(application.scripts), first.time, last.time)
    return rates(first, last) | figures, {"before": first.relations, "after": last.relations}, text
