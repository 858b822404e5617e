"""Taking one case from the loaded image to its measurements."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from measuring import observation, standbys
from measuring.cluster import Cluster
from measuring.disks import DATA, UNLIMITED, WAL, Disks
from measuring.snapshots import taking_snapshots
from measuring.system import RIG, Command, Document, leave_available, memory_mib, run

SNAPSHOT_MARGIN_S = 2

Outcome = tuple[Document, dict[str, str]]
"""`measured`, and the output files by ending."""


def prepare_pgbench(setup: Document, cluster: Cluster) -> Command:
    words = ["-c", setup["clients"], "-T", setup["seconds"], "-P5"]
    words += observation.logging_options(cluster.folder)
    words += ["-R", setup["rate"]] if "rate" in setup else []
    return cluster.pgbench(setup, setup["scripts"], *words)


def prepare_vacuum(setup: Document, cluster: Cluster) -> Command:
    operation, count, stride = (setup["dead_rows"][key] for key in ("operation", "count", "stride"))
    verb = {
        "update": "update pgbench_accounts set abalance = 1",
        "delete": "delete from pgbench_accounts",
    }[operation]
    series = f"in (select generate_series(1, {count * stride}, {stride}))"
    with cluster.running(setup["settings"]):
        cluster.sql(
            setup["database"], f"{verb} where aid {series if stride > 1 else f'<= {count}'}"
        )
    return cluster.client("psql", "-X", setup["database"], "-cVACUUM (VERBOSE) pgbench_accounts")


def prepare_decode(setup: Document, cluster: Cluster) -> Command:
    database = setup["database"]
    with cluster.running(setup["settings"]):
        cluster.sql(database, "create publication everything for all tables")
        cluster.sql(database, "select pg_create_logical_replication_slot('backlog', 'pgoutput')")
        begin = cluster.sql(database, "select pg_current_wal_lsn()")
        run(*cluster.pgbench(setup, setup["scripts"], "-c16", "-t", setup["transactions"] // 16))
        end = cluster.sql(database, "select pg_current_wal_flush_lsn()")
        setup["backlog_bytes"] = int(cluster.sql(database, f"select '{end}'::pg_lsn - '{begin}'"))
    words = ["-d", database, "-Sbacklog", "--start", "-n", "-f/dev/null", "-F0", "-E", end]
    words += ["-oproto_version=1", "-opublication_names=everything"]
    return cluster.client("pg_recvlogical", *words)


PREPARE = {"pgbench": prepare_pgbench, "vacuum": prepare_vacuum, "decode": prepare_decode}


def reset(setup: Document, disks: Disks) -> None:
    disks.control("revert")
    disks.set_queue(DATA, nr_requests=setup["nr_requests"], wbt_lat_usec=setup["wbt_lat_usec"])


@contextmanager
def limited_host(setup: Document, disks: Disks) -> Iterator[None]:
    """The case's memory, and its disks with nothing cached."""
    with ExitStack() as stack:
        if setup["ram_mib"]:
            stack.enter_context(leave_available(setup["ram_mib"]))
        else:
            setup["ram_mib"] = memory_mib()["MemAvailable"]
        stack.enter_context(disks.mounted())
        yield


def prepare(setup: Document, cluster: Cluster, disks: Disks) -> Command:
    """Bring the image to the case's starting state, and return the command to time."""
    reset(setup, disks)
    with disks.mounted():
        if "wal_device" in setup:
            (cluster.data / "pg_wal").rename(cluster.data / "unused_wal")
            (cluster.data / "pg_wal").symlink_to(disks.mounts[WAL] / "pg_wal")
        return PREPARE[setup["kind"]](setup, cluster)


def warm(setup: Document, cluster: Cluster) -> None:
    if setup.get("warm"):
        total = setup.get("warm_transactions", setup["ram_mib"] * 128)
        run(*cluster.pgbench(setup, [setup["warm"]], "-c8", "-Mprepared", "-t", total // 8))


def measure(setup: Document, cluster: Cluster, disks: Disks) -> Outcome:
    """Facts found on the way join `setup`."""
    command, database = prepare(setup, cluster, disks), setup["database"]
    with ExitStack() as stack:
        stack.enter_context(limited_host(setup, disks))
        copies = standbys.clone(cluster, len(setup.get("standbys", [])))
        stack.enter_context(cluster.running(setup["settings"], stop="immediate"))
        stack.enter_context(standbys.streaming(cluster, copies, setup))
        warm(setup, cluster)
        cluster.sql(database, "select pg_stat_reset()", "select pg_stat_reset_shared()")
        stack.enter_context(disks.timed_as(setup["device"], setup.get("wal_device", UNLIMITED)))
        delays_s = SNAPSHOT_MARGIN_S, setup.get("seconds", 0) - SNAPSHOT_MARGIN_S
        with taking_snapshots(cluster, setup, delays_s) as snapshots:
            measured, text = observation.observe(command, cluster, disks)
        measured |= observation.statistics(cluster, database)
        text += observation.maintenance_log(cluster)
    if setup["kind"] == "pgbench":
        measured = observation.transactions(cluster.folder, setup) | measured
    files = {f"-{name}.json": snapshot for name, snapshot in snapshots.items()}
    return measured, files | {".txt": text.replace(f"{RIG}/scripts/", "")}
