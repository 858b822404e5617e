"""Taking one maintenance job of an application from the loaded image to its measurements."""

import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from measuring import observation
from measuring.application import Application
from measuring.case import Outcome, limited_host, reset
from measuring.cluster import Cluster
from measuring.disks import UNLIMITED, Disks
from measuring.system import Document, run
from measuring.window import pgbench_figures

LONGEST_LOAD_S = 3600


@contextmanager
def beside_load(application: Application, load: Document, cluster: Cluster) -> Iterator[Document]:
    """Once the block ends, the dictionary has the clients' figures before it and during it."""
    figures: Document = {}
    words = observation.logging_options(cluster.folder)
    command = application.timed_client(
        cluster, load["clients"], LONGEST_LOAD_S, *words, rate=load["rate"]
    )
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as client:
        try:
            time.sleep(load["lead_in_seconds"])
            start = time.time()
            yield figures
            end = time.time()
        finally:
            client.send_signal(signal.SIGALRM)  # As when its time is up, so that it writes its log.
    if client.returncode:
        raise RuntimeError(f"pgbench ended with status {client.returncode}")
    logged = observation.read_logs(cluster.folder)
    windows = {"before": (start - load["lead_in_seconds"] / 2, start), "during": (start, end)}
    for name, window in windows.items():
        figures[name] = pgbench_figures(logged, list(application.scripts), *window)


def measure_job(
    application: Application, setup: Document, cluster: Cluster, disks: Disks
) -> Outcome:
    """From cold caches on an idle server, or else beside its `load` after a warm-up."""
    reset(setup, disks)
    database, load = application.name, setup.get("load")
    if "before" in setup:
        with disks.mounted(), cluster.running(setup["settings"]):
            cluster.sql(database, setup["before"])
    timed = [setup["timed"]] if isinstance(setup["timed"], str) else setup["timed"]
    statements = (f"-c{statement}" for statement in timed)
    command = cluster.client("psql", "-X", "-vON_ERROR_STOP=1", database, *statements)
    with ExitStack() as stack:
        stack.enter_context(limited_host(setup, disks))
        stack.enter_context(cluster.running(setup["settings"], stop="immediate"))
        if load:
            run(*application.timed_client(cluster, load["clients"], load["warm_seconds"]))
            cluster.sql(database, "checkpoint")
        stack.enter_context(disks.timed_as(setup["device"], UNLIMITED))
        clients = stack.enter_context(beside_load(application, load, cluster)) if load else {}
        first = cluster.sql(database, "select pg_current_wal_insert_lsn()")
        measured, text = observation.observe(command, cluster, disks)
        wal = cluster.sql(database, f"select pg_current_wal_insert_lsn() - '{first}'")
    figures = {key: measured[key] for key in ("elapsed_s", "host_cpu_s")}
    figures |= {"wal_bytes": int(wal), "disk": measured["data_disk"]}
    return figures | clients, {".txt": text}
