"""The capture that `pgwhatif import` reads, taken over the measured window of a case."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from accuracy.prediction import CommandError, pgwhatif
from measuring.cluster import Cluster
from measuring.system import Document


def take_capture(cluster: Cluster, database: str, seconds: float) -> str:
    file = cluster.folder / "capture.jsonl"
    file.unlink(missing_ok=True)
    server = f"host={cluster.folder} port={cluster.port} user=postgres dbname={database}"
    try:
        pgwhatif("capture", "-d", server, f"--duration={seconds}s", "--plans", f"--output={file}")
    except CommandError as error:
        raise RuntimeError(error) from error  # Fails this case, and not the rest.
    return file.read_text()


def prepare_capture(cluster: Cluster, setup: Document) -> None:
    if setup.get("capture"):
        cluster.sql(setup["database"], "create extension if not exists pg_buffercache")
        take_capture(cluster, setup["database"], 1)  # Reads the catalog while the disk is idle.


@contextmanager
def capturing(cluster: Cluster, setup: Document) -> Iterator[list[str]]:
    """Once the block ends, the list holds the capture if the case asks for one."""
    taken: list[str] = []
    if not setup.get("capture"):
        yield taken
        return

    def take() -> str:
        time.sleep(setup["lead_in_seconds"])
        return take_capture(cluster, setup["database"], setup["seconds"])

    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(take)
        yield taken
        taken.append(job.result())


def own_commits_per_second(capture: str) -> float:
    """The capture's own transactions, which the server counts among the application's."""
    records = map(json.loads, capture.splitlines())
    first, *_, last = (record for record in records if record["record"] == "snapshot")
    return float((last["own_commits"] - first["own_commits"]) / (last["time"] - first["time"]))
