"""Making the disk image from which every case starts."""

import shutil
from pathlib import Path

from measuring.cluster import LOADING_SETTINGS, Cluster
from measuring.disks import WAL, Disks
from measuring.plan import Plan
from measuring.store import restore
from measuring.system import RIG, Document, run


def create_database(cluster: Cluster, name: str, database: Document) -> None:
    run(*cluster.client("createdb", name))
    scale = database["scale"]
    if "schema" in database:
        schema = RIG / f"schemas/{database['schema']}.sql"
        cluster.sql_file(name, schema, f"-vscale={scale}")
    else:
        fillfactor = database.get("fillfactor", 100)
        run(*cluster.client("pgbench", "-iq", "-s", scale, "-F", fillfactor, name))
    if updates := database.get("prior_updates"):
        words = ("-c4", "-Mprepared", "-t", updates // 4)
        run(*cluster.pgbench(database | {"database": name}, ["update"], *words))


def make_segments(cluster: Cluster, count: int) -> None:
    """As on a server old enough to recycle its WAL segments."""
    for number in range(1, count + 1):
        segment = cluster.data / f"pg_wal/00000001{number >> 8:08X}{number & 255:08X}"
        if not segment.exists():
            segment.write_bytes(bytes(16 << 20))
            shutil.chown(segment, "postgres")


def create_databases(plan: Plan, cluster: Cluster) -> None:
    cluster.administer("initdb")
    with cluster.running(plan.settings | LOADING_SETTINGS):
        for name, database in plan.databases.items():
            create_database(cluster, name, database)


def load(plan: Plan, cluster: Cluster, disks: Disks, store: Path) -> None:
    with disks.mounted():
        for folder in disks.mounts:
            shutil.chown(folder, "postgres")
        if plan.application:
            restore(plan.application, cluster, plan.settings, store)
        else:
            create_databases(plan, cluster)
        with cluster.running(plan.settings):
            pass  # Leaves a shutdown checkpoint at the usual wal_level.
        make_segments(cluster, plan.wal_segments)
        if any("wal_device" in setup for setup in plan.cases.values()):
            run("cp", "-a", "--sparse=never", cluster.data / "pg_wal", disks.mounts[WAL])
    disks.control("commit")
