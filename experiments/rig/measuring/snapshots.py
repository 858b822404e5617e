"""The statistics snapshots that `pgwhatif import` reads, taken as a user would: under load."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from accuracy.prediction import pgwhatif
from measuring.cluster import Cluster
from measuring.system import Document, run


@contextmanager
def taking_snapshots(
    cluster: Cluster, setup: Document, delays_s: tuple[float, float]
) -> Iterator[dict[str, str]]:
    """Once the block ends, the dictionary holds `before` and `after` if the case asks for them."""
    taken: dict[str, str] = {}
    if not setup.get("snapshots"):
        yield taken
        return
    query = cluster.folder / "snapshot.sql"
    query.write_text(pgwhatif("snapshot-sql"))
    command = cluster.client("psql", "-Xq", "-f", query, setup["database"])
    run(*command)  # Reads the catalog while the disk is idle.

    def take(name: str, delay_s: float) -> None:
        time.sleep(delay_s)
        taken[name] = run(*command)

    with ThreadPoolExecutor(2) as pool:
        jobs = pool.map(take, ("before", "after"), delays_s)
        yield taken
        list(jobs)
